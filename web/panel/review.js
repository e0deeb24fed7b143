import { bulletList, showDialog } from "../dialog.js";
import { chooseFile, element, readBase64 } from "../dom.js";
import { plural, t } from "../i18n.js";
import { cellLabel, changeLabel, serverSentence } from "../server_text.js";
import { startBoardForFile } from "./library.js";
import { isScenarioFile, openScenario } from "./scenarios.js";

const MAX_SHOT_LIST_BYTES = 5e6;
const MAX_CHANGES_LISTED = 200;
const SHOT_LIST_EXTENSIONS = ".txt,.csv,.tsv,.xlsx,.xls,.ods,.md,.fountain,.spmd,.fdx";

export const chooseShotList = (editor) =>
  chooseFile(SHOT_LIST_EXTENSIONS, (file) => reviewShotList(editor, file));

/** Shows what a pasted or dropped shot list would change. With no story to edit, it starts a board. */
export async function reviewShotList(editor, file) {
  const fileName = file.name ?? "";
  if (await editor.runAction(() => isScenarioFile(file))) return openScenario(editor, file);
  const canReview = await editor.runAction(async () => {
    if (file.size > MAX_SHOT_LIST_BYTES)
      throw new Error(
        t("{file} is over {size} MB, which is too large to read. Split it into smaller files.", {
          file: fileName || t("The list"),
          size: MAX_SHOT_LIST_BYTES / 1e6,
        }),
      );
    if (/^(image|video|audio)\//.test(file.type))
      throw new Error(
        t(
          "{file} is not a shot list. Drop it on a shot to use it there, or on a name on the Cast page.",
          { file: fileName },
        ),
      );
    if (!editor.storyContext || editor.graph.readOnlyReason)
      await startBoardForFile(editor, fileName);
    return true;
  });
  if (!canReview || (await editor.storyOpening) === false) return;
  await editor.runAction(async () => {
    const review = new ShotListReview(editor, fileName, await readBase64(file));
    await review.update();
    const choice = await showDialog(fileName || t("Pasted list"), [review.root], review.buttons);
    if (choice) await editor.proposeScript(review.response[choice]);
  });
}

/** The review's body. It asks the server again whenever the artist chooses a column or a shot. */
class ShotListReview {
  response = {};
  root = element("div", { className: "animegamer-review" });
  buttons = [
    { label: t("Cancel") },
    {
      label: t("Add to the end"),
      value: "appended",
      action: () => this.#requireChoice("appended"),
    },
    {
      label: t("Use as the script"),
      value: "replaced",
      primary: true,
      action: () => this.#requireChoice("replaced"),
    },
  ];

  #editor;
  #requestBody;
  #columnsOpen = false;
  #pendingUpdate = Promise.resolve();

  constructor(editor, fileName, base64Content) {
    this.#editor = editor;
    this.#requestBody = { name: fileName, content: base64Content, columns: {}, answers: {} };
    if (!editor.scriptCards.length) this.buttons.splice(1, 1);
  }

  async update() {
    const review = (this.response = await this.#editor.callRoute("review", this.#requestBody));
    const {
      shots: shotCount,
      changes = [],
      additions = [],
      doubts: uncertainMatches = [],
      remarks = [],
      columns,
    } = review;
    if (!columns.length && !review.replaced && !review.appended) throw new Error(review.problem);
    this.#columnsOpen ||= !review.replaced || columns.some(({ cell }) => cell === "field");
    const focusedLabel = this.root.querySelector(":focus")?.ariaLabel;
    const parts = [
      element(
        "p",
        {},
        shotCount !== undefined && `${plural(shotCount, "{count} shot.", "{count} shots.")} `,
        verdictText(review),
      ),
      changes.length > 0 && changeTable(changes),
      uncertainMatches.length > 0 && this.#createShotMatchChoices(uncertainMatches),
      additions.length > 0 &&
        element(
          "details",
          {},
          element("summary", {}, t("If it is added to the end instead")),
          changeTable(additions),
        ),
      columns.length > 0 && this.#createColumnChoices(review),
      bulletList(remarks),
    ];
    this.root.replaceChildren(...parts.filter(Boolean));
    [...this.root.querySelectorAll("select")]
      .find((select) => select.ariaLabel === focusedLabel)
      ?.focus();
  }

  async #requireChoice(choice) {
    await this.#pendingUpdate;
    if (this.response.needs_columns) throw new Error(columnAdvice(this.response.columns));
    if (!this.response[choice]) throw new Error(verdictText(this.response));
  }

  #createSelect(ariaLabel, options, selectedValue, onChoose) {
    const select = element(
      "select",
      { ariaLabel },
      ...options.map((labelAndValue) => new Option(...labelAndValue)),
    );
    select.value = selectedValue;
    select.onchange = () => {
      onChoose(select.value);
      this.#pendingUpdate = this.#pendingUpdate
        .then(() => this.update())
        .catch((error) => {
          this.response = { problem: error.message };
          this.root.firstChild.textContent = error.message;
        });
    };
    return select;
  }

  #createColumnChoices({ columns, cells }) {
    const options = [
      ...cells.filter((cell) => cell && cell !== "field").map((cell) => [cellLabel(cell), cell]),
      [t("keep it as an extra field"), "field"],
      [t("leave it out"), ""],
    ];
    const createChoice = ({ title, example, cell }, index) => {
      const name = title || t("Column {number}", { number: index + 1 });
      const extraOptions = options.some(([, value]) => value === cell) ? [] : [[cell, cell]];
      const onChoose = (value) => {
        this.#requestBody.columns[index] = value;
        this.#requestBody.answers = {}; // other columns may give other shots
      };
      const select = this.#createSelect(
        t("What {column} holds", { column: name }),
        [...extraOptions, ...options],
        cell,
        onChoose,
      );
      return element("label", {}, element("b", {}, name), element("small", {}, example), select);
    };
    const list = element("div", { className: "animegamer-choices" }, ...columns.map(createChoice));
    return element(
      "details",
      { open: this.#columnsOpen },
      element("summary", {}, t("Columns")),
      list,
    );
  }

  #createShotMatchChoices(uncertainMatches) {
    const createChoice = ({ index, label, words, id, candidates }) => {
      const candidateOptions = candidates.map((oldShot) => [
        oldShot.locked
          ? t("was shot {shot} (locked)", { shot: oldShot.label })
          : t("was shot {shot}", { shot: oldShot.label }),
        oldShot.id,
      ]);
      const selectedValue = this.#requestBody.answers[index] ?? id;
      const onChoose = (value) => (this.#requestBody.answers[index] = value);
      const select = this.#createSelect(
        t("Which shot {shot} is", { shot: label }),
        [...candidateOptions, [t("is a new shot"), ""]],
        selectedValue,
        onChoose,
      );
      return element(
        "label",
        {},
        element("b", {}, t("Shot {shot}", { shot: label })),
        element("small", {}, words),
        select,
      );
    };
    return element(
      "div",
      {},
      element(
        "p",
        {},
        t(
          "These shots of the new list could match more than one of your shots. Choose the match for each, and it keeps that shot's takes.",
        ),
      ),
      element("div", { className: "animegamer-choices" }, ...uncertainMatches.map(createChoice)),
    );
  }
}

/** What to change, in columns that the server has refused. */
function columnAdvice(columns) {
  const shotColumns = columns.filter(({ cell }) => cell && cell !== "field");
  for (const column of shotColumns) {
    const first = shotColumns.find(({ cell }) => cell === column.cell);
    if (first !== column)
      return t("“{first}” and “{second}” are both set to “{cell}”. Change one of them.", {
        first: first.title,
        second: column.title,
        cell: cellLabel(column.cell),
      });
  }
  return t("Choose “action” for the column that says what happens.");
}

function verdictText({ needs_columns, problem, appended, replaced, changes }) {
  if (needs_columns)
    return t(
      "Say what each column holds. One must be the action or the prompt, and no two may be the same.",
    );
  if (!replaced)
    return appended
      ? `${t("This list can be added to the end of the script, but can't replace it.")} ${problem}`
      : problem;
  if (problem)
    return `${t("This list can replace the script, but can't be added to its end.")} ${problem}`;
  return changes.length
    ? t("Using this list as the script makes these changes:")
    : t("This list is the same as the script.");
}

function changeTable(changes) {
  const createRow = ({ kind, shot: shotLabel, before, after }) => {
    if (kind === "moved") [before, after] = [before, after].map(serverSentence);
    const wordsCell = element(
      "td",
      {},
      kind === "renumbered"
        ? t("was {number}", { number: before })
        : before && element("del", {}, before),
      kind !== "renumbered" && after && element("ins", {}, after),
    );
    const row = element(
      "tr",
      {},
      element("th", { scope: "row" }, shotLabel),
      element("td", {}, changeLabel(kind)),
      wordsCell,
    );
    row.dataset.kind = kind;
    return row;
  };
  const unlistedCount = changes.length - MAX_CHANGES_LISTED;
  return element(
    "div",
    { className: "animegamer-changes", tabIndex: 0 },
    element("table", {}, ...changes.slice(0, MAX_CHANGES_LISTED).map(createRow)),
    unlistedCount > 0 && element("p", {}, t("And {count} more.", { count: unlistedCount })),
  );
}

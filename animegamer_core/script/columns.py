"""Tells which cell of a shot each column of a table holds, by its title and its values."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..errors import AnimeGamerError, listed, quoted
from .cells import FIELD_NAME, KNOWN_CELLS, is_ditto, is_placeholder, is_undecided
from .durations import parse_duration, parse_range
from .film_terms import known_term
from .shot import MOTION_LEVEL_FIELD

MAX_COLUMNS = 200
LEAVE_OUT, KEEP_AS_FIELD = "", "field"
OWN_FIELD_PREFIX = "field: "  # the prefix of a title that names a field of the user's own
# An exported list adds these columns of results, which are not read back.
RESULT_COLUMNS = ("stamina", "social", "entertainment", "clip", "take seed")

_CELL_TITLES = {
    "action": "actions, what happens, 動作, 动作, アクション",
    "description": "shot description, scene description, visual description, "
    "内容, 內容, 画面内容, 畫面內容, 画面描述, 镜头描述, 描述, ト書き",
    "motion": "",
    "instruction": "instructions",
    "prompt": "prompts, free prompt, positive prompt, プロンプト, 提示词, 提示詞",
    "id": "",
    "scene": "scene number, scene no, sc, シーン, 场景, 場景, 场次, 場次, 场号",
    "shot": "shots, shot number, shot no, shot id, scene shot, カット, カット番号, 镜号, 鏡號, "
    "镜头编号, 鏡頭編號, 镜头号, sh, sh no",
    "cast": "character, characters, who, キャラクター, キャラ, 登場人物, 角色, 人物",
    "location": "background, place, setting, where, 場所, 地点, 地點",
    "time": "time of day, day night, d n, 時間, 时间, 時間帯",
    "size": "shot size, 景别, 景別, サイズ, ショットサイズ",
    "angle": "camera angle, shot angle, 角度, アングル",
    "camera": "camera move, camera moves, camera movement, camera movements, camera motion, "
    "camera work, カメラ, カメラワーク, 运镜, 運鏡, 镜头运动",
    "transition": "转场, 轉場, トランジション",
    "duration": "duration s, duration sec, duration seconds, dur, length, seconds, sec, secs, "
    "秒, 秒数, 秒數, 尺, 时长, 時長",
    "frames": "frame count, duration frames, duration f, length frames, time frames, コマ, "
    "コマ数, 帧数, 幀數",
    "dialogue": "dialog, spoken, セリフ, 台詞, 台词, 对白, 對白",
    "speaker": "話者",
    "voiceover": "vo, ナレーション, 旁白",
    "audio": "音声, 声音, 聲音",
    "notes": "note, 備考, 备注, 備註",
    "seed": "",
    MOTION_LEVEL_FIELD: "level",
    "keys": "",
    "event": "",
    "lock": "",
}
# A column with one of these titles holds the cell only if no other does. The first has priority.
_FALLBACK_TITLES = {
    "prompt": "image prompt, 图片提示词, video prompt, 视频提示词",
    "shot": "cut, cut no, panel, number, no, #, 序号, 编号, 镜头, 番号",
    "cast": "subject",
    "camera": "camera, movement, move, moves, cam",
    "duration": "timing",
    "description": "visual, visuals, 画面, 畫面, what we see, we see, what you see, what is seen, "
    "what is happening, what's happening, what is on screen, what's on screen, on screen, desc",
    "location": "背景",
    "size": "shot type, type of shot, framing",
    "angle": "机位",
    "voiceover": "narration",
    "audio": "sound, what we hear, we hear",
    "notes": "comment, comments, remarks",
}
ASSIGNABLE_CELLS = (*_CELL_TITLES, KEEP_AS_FIELD, LEAVE_OUT)
ACTION_CELLS = frozenset(("action", "description", "motion", "instruction", "prompt"))

_CLOCK_TIME = re.compile(r"(0?[1-9]|1\d|2[0-3]):[0-5]\d")


@dataclass(frozen=True)
class Column:
    title: str
    example: str  # the column's first value
    cell: str  # one of ASSIGNABLE_CELLS


class UnknownColumns(AnimeGamerError):
    """A table can't be read until the user says which column is which."""

    def __init__(self, problem: str, columns: Sequence[Column]) -> None:
        super().__init__(
            f"{problem}, or drop the file on the Play panel and choose there what each column "
            "holds."
        )
        self.columns = tuple(columns)


def _title_key(title: str) -> str:
    folded_title = unicodedata.normalize("NFKC", title).casefold().strip()
    full_title = re.sub(r"^cam(?=[\s_.-]+\w)", "camera", folded_title)
    return re.sub(r"[\s_./()#*'\u2019\ufeff\u200b-]|:$", "", full_title) or folded_title


def _index_titles(titles: Mapping[str, str]) -> dict[str, str]:
    return {_title_key(t): cell for cell, text in titles.items() for t in text.split(", ") if t}


_FALLBACK_KEYS = _index_titles(_FALLBACK_TITLES)
_CELL_BY_KEY = {_title_key(cell): cell for cell in _CELL_TITLES} | _index_titles(_CELL_TITLES)
_CELL_BY_KEY |= _FALLBACK_KEYS


def cell_for_title(title: str) -> str:
    """Gives the cell that a title names, or nothing if the title is unknown."""
    if field_name := _own_field_name(title):
        return field_name if field_name in KNOWN_CELLS else KEEP_AS_FIELD
    return _CELL_BY_KEY.get(_known_title_key(title), "")


def count_known_titles(titles: Sequence[str], is_table: bool) -> int:
    """Counts a header's known titles, and gives 0 for a row that is no header.

    Unless the text is known to be a table, a header must be unlike any typed line.
    """
    filled_titles = list(filter(None, titles[:MAX_COLUMNS]))
    known_cells = [cell for title in filled_titles if (cell := cell_for_title(title))]
    other_titles = [title for title in filled_titles if not cell_for_title(title)]
    # "Dialogue: lights, camera, action" is no header, and nor are a prompt's tags.
    has_label = any(re.search(r'[:：].|= "', title) for title in other_titles)
    if is_table:
        has_values = has_label or any(map(looks_like_value, other_titles))
        return 0 if has_values and len(known_cells) < 3 else len(set(known_cells))
    is_comment = any(re.match(r"#\s*\w", title) for title in titles[:1])
    has_action = not ACTION_CELLS.isdisjoint(known_cells)
    is_header = has_action and len(known_cells) > min(len(other_titles), 2)
    return len(known_cells) if is_header and not (has_label or is_comment) else 0


def looks_like_value(text: str) -> bool:
    """Tells whether a cell is a number or a sentence, which a column's title hardly ever is."""
    is_sentence = len(text.split()) > 5 or re.search(r"\s.*\w{4}[.!]$|[。！]$", text[-60:])
    return text[:1].isdigit() or bool(is_sentence)


def recognise_columns(
    titles: Sequence[str], rows: Sequence[Sequence[str]], chosen_cells: Mapping[int, str]
) -> tuple[Column, ...]:
    """Says what each column holds. `chosen_cells` has the user's own choices, by column index."""
    if bad_cells := [cell for cell in chosen_cells.values() if cell not in ASSIGNABLE_CELLS]:
        raise AnimeGamerError(
            f"A column can't hold {quoted(str(bad_cells[0]))}. "
            f"Choose from: {listed(_CELL_TITLES, 40)}."
        )
    values = [[row[n] for row in rows if _is_value(row[n])] for n in range(len(titles))]
    is_export = RESULT_COLUMNS[-1] in map(str.casefold, titles)
    cells = {index: cell for index, cell in chosen_cells.items() if 0 <= index < len(titles)}
    fallbacks = []
    for index, title in enumerate(titles):
        if index in cells:
            continue
        title_cell = cell_for_title(title)
        cell = title_cell if _own_field_name(title) else _cell_by_values(title_cell, values[index])
        if (is_export and title.casefold() in RESULT_COLUMNS) or not (title or values[index]):
            cells[index] = LEAVE_OUT
        elif (key := _known_title_key(title)) in _FALLBACK_KEYS:
            fallbacks.append((list(_FALLBACK_KEYS).index(key), index, cell))
        elif cell != title_cell:
            fallbacks.append((len(_FALLBACK_KEYS), index, cell))
        else:
            cells[index] = cell or KEEP_AS_FIELD
    for _, index, cell in sorted(fallbacks):
        cells[index] = KEEP_AS_FIELD if cell in cells.values() else cell
    if "action" not in cells.values():
        cells = {n: "action" if cell == "description" else cell for n, cell in cells.items()}
    return tuple(
        Column(title or f"Column {index + 1}", "".join(values[index][:1])[:80], cells[index])
        for index, title in enumerate(titles)
    )


def check_columns(columns: Sequence[Column], header_line: int) -> None:
    """Raises UnknownColumns unless one column says what happens and no two mean the same."""
    shot_columns = [column for column in columns if column.cell not in (LEAVE_OUT, KEEP_AS_FIELD)]
    for column in shot_columns:
        titles = [quoted(each.title) for each in shot_columns if each.cell == column.cell]
        if len(titles) > 1:
            raise UnknownColumns(
                f"Line {header_line}: the columns {' and '.join(titles[:3])} mean the same thing. "
                "Rename or remove one",
                columns,
            )
    if ACTION_CELLS.isdisjoint(column.cell for column in shot_columns):
        raise UnknownColumns(
            f"None of the columns {listed(quoted(each.title, 30) for each in columns)} says what "
            "happens in a shot. Name one 'action' or 'prompt' in a header row",
            columns,
        )


def cell_names(columns: Sequence[Column]) -> list[str]:
    """Gives the name that each column's values are kept under, which for a field is its title."""
    names: list[str] = []
    for number, column in enumerate(columns, start=1):
        name = column.cell
        if name == KEEP_AS_FIELD:
            words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", column.title).casefold())
            name = _own_field_name(column.title) or " ".join(words)[:31].strip()
            if name == "time":  # The column is neither a time of day nor the only duration.
                name = "timecode"
            taken_names = {*names, *KNOWN_CELLS, *(each.cell for each in columns)}
            if name in taken_names or not re.fullmatch(FIELD_NAME, name):
                name = f"column {number} {name}"[:31].strip()
        names.append(name)
    return names


def unknown_titles(columns: Sequence[Column]) -> list[str]:
    """Gives the titles of the columns that are kept as fields without being marked as such."""
    return [c.title for c in columns if c.cell == KEEP_AS_FIELD and not _own_field_name(c.title)]


def _is_value(text: str) -> bool:
    return bool(text) and not (is_placeholder(text) or is_undecided(text) or is_ditto(text))


def _own_field_name(title: str) -> str:
    match = re.fullmatch(f"{OWN_FIELD_PREFIX}({FIELD_NAME})", title.casefold())
    return match[1] if match else ""


def _known_title_key(title: str) -> str:
    """Finds the known part of a title such as `Length (sec.)` or `Action / Blocking`."""
    full_title = unicodedata.normalize("NFKC", title[:80])
    bare_title = re.sub(r"[(\[](?:[^:]*|[hmsfHMSF:]+)[)\]]$", "", full_title)
    keys = [_title_key(part) for part in (full_title, bare_title, *re.split("[/&\n]", bare_title))]
    known_keys = [key for key in keys if key in _CELL_BY_KEY]
    # "Dialogue / Sound" holds both, as an audio column does.
    return min(known_keys, key=lambda key: _CELL_BY_KEY[key] != "audio", default="")


def _cell_by_values(cell: str, values: Sequence[str]) -> str:
    """Settles the titles that lists use for different things, which are Shot and Time."""
    if cell == "shot" and values and not any(value[0].isdigit() for value in values):
        if sum(bool(known_term("size", value)) for value in values) * 2 > len(values):
            return "size"
        if all(len(value.split()) > 2 for value in values):
            return "description"
    if cell == "time" and values and not all(map(_CLOCK_TIME.fullmatch, values)):
        lengths = [parse_duration(value) for value in values]
        timings = [n is not None or parse_range(v) for n, v in zip(lengths, values, strict=True)]
        if sum(map(bool, timings)) * 2 > len(values):
            # Times that start from zero say when each shot begins, and not how long it is.
            return KEEP_AS_FIELD if lengths[0] == 0 else "duration"
    return cell

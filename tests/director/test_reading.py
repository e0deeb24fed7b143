"""How a command is read: by its own words, by a model's form, and with its events."""

from dataclasses import replace

import pytest
import torch

from animegamer_core.director.causal_model import CausalLanguageModel
from animegamer_core.director.director import Director
from animegamer_core.director.forms import FormField, fill_form
from animegamer_core.director.language_model import FewShotPrompt
from animegamer_core.director.memory import StoryMemory, parts_of_turn, scene_context
from animegamer_core.director.narration import narrate
from animegamer_core.script.english import base_form, third_person
from animegamer_core.script.events import split_event
from animegamer_core.script.people import Person
from animegamer_core.script.sentences import ParsedSentence, SceneContext
from animegamer_core.script.shot_list import parse_script
from animegamer_core.script.vocabulary import Vocabulary
from animegamer_core.story.stats import StatChanges
from animegamer_core.story.story import Story
from tests.director.grading import TRAINING, commands, totals

FREE = scene_context(
    None,
    (Person("Ana", "a girl", ("安娜",)), Person("Ben", "a boy"), Person("Chie", "", ("千絵",))),
)


class FormFiller:
    """Stands in for a model that wants the given answers. Its tokens are letters."""

    def __init__(self, **answers):
        self.answers, self.pass_count = answers, 0

    def tokenize(self, text):
        return list(text.encode())

    def is_word(self, word):
        return True

    def continuation_log_probs(self, prompt, token_ids):
        self.pass_count += 1
        log_probs = torch.full((len(token_ids), 256), -20.0)
        for index in range(len(token_ids)):
            name, _, written = bytes(token_ids[:index]).decode().rpartition(";")[2].partition(":")
            default = "same" if name == " action" else "unknown"
            wanted = f" {self.answers.get(name.strip(), default)};"
            if wanted.startswith(written) and wanted != written:
                log_probs[index, ord(wanted[len(written)])] = 0
        return log_probs


@pytest.fixture(scope="module")
def context(starter):
    return scene_context(starter)


def after(director, *commands):
    memory = StoryMemory()
    for command in commands:
        memory = memory.after(director.read(memory, command), StatChanges())
    return memory


def read(director, *commands):
    return after(director, *commands).turns[-1]


def summary(turn):
    return " / ".join(vars(turn.instruction()).values())


def test_a_form_tells_apart_choices_that_begin_alike():
    model = FormFiller(action="sit up", place="dock")
    fields = [
        FormField("action", ("run", "sit", "sit down", "sit up"), "run"),
        FormField("place", ("deck", "dock"), "deck"),
    ]
    assert fill_form(model, FewShotPrompt("", ""), fields) == {"action": "sit up", "place": "dock"}


@pytest.mark.parametrize(
    ("command", "wanted"),
    [
        ("Kiko sleeps and dreams of the mountains", "Kiko / sleep / night beach"),
        ("Tomo eats yesterday's picnic", "Tomo / eat / night beach"),
        ("Kiko tells Tomo about her day while they talk", "Kiko and Tomo / talk / night beach"),
        ("Yuki, not Tomo, flies", "Yuki / fly / night beach"),
        ("don't eat, dance", "Mira / dance / night beach"),
        ("Kiko jumps so she can see the town", "Kiko / jump / night beach"),
        ("The night is over", "Mira / walk / day beach"),
        ("琪可睡着了，梦见自己在爬山", "Kiko / sleep / night beach"),
    ],
)
def test_what_is_only_spoken_of_is_not_played(context, command, wanted):
    assert summary(read(Director(context), "Mira walks on the beach at night", command)) == wanted


def test_known_words_need_no_pass_and_others_need_one(context):
    model = FormFiller(action="run", place="beach", time="night")
    director = Director(context, model)
    read(director, "Tomo walks in the town", "again, faster", "It starts raining", "he waves")
    assert model.pass_count == 0
    assert summary(read(director, "Tomo legs it to the moonlit sea")) == "Tomo / run / night beach"
    assert model.pass_count == 1


def test_a_model_chooses_among_any_worlds_words():
    vocabulary = Vocabulary(("Ro", "Roa", "Vex"), {"weld": 1, "duel": 2}, ("bridge", "brig"))
    context = SceneContext(tuple(map(Person, vocabulary.characters)), vocabulary)
    model = FormFiller(action="duel", place="brig", who="Roa", **{"with": "Vex"})
    turn = read(Director(context, model), "the pilot crosses swords with the robot in the cells")
    assert summary(turn) == "Roa and Vex / duel / brig"


@pytest.mark.slow
def test_the_small_model_reads_training_commands(context, small_model):
    director = Director(context, CausalLanguageModel(str(small_model), torch.device("cpu")))
    rows = commands(TRAINING, "en")[:160:16]
    assert totals(director, rows)["all four"] >= 8 > totals(Director(context), rows)["all four"]


def test_an_empty_set_has_no_score(context):
    with pytest.raises(ValueError, match="no commands"):
        totals(Director(context), [])


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("アナが走る", ("Ana",)),
        ("あなちゃんは歌う", ("Ana",)),
        ("安娜在厨房做饭", ("Ana",)),
        ("千絵とAnaが話す", ("Chie", "Ana")),
        ("チエがバナナを食べる", ("Chie",)),
        ("彼女は笑う", ("Ana",)),
        ("あなたの番だ、走れ", ("Ben",)),
    ],
)
def test_with_no_world_japanese_and_chinese_find_the_character(command, names):
    assert read(Director(FREE), "Ana sings", "Ben reads in the park", command).names == names


def test_a_world_finds_a_name_in_kana_with_no_model(context):
    assert read(Director(context), "Mira walks", "ユキが歩く").names == ("Yuki",)


@pytest.mark.parametrize(
    ("action", "base", "inflected"),
    [
        ("have lunch", "have lunch", "has lunch"),
        ("has lunch", "have lunch", "has lunch"),
        ("flew away", "fly away", "flies away"),
        ("watches", "watch", "watches"),
        ("is late", "be late", "is late"),
        ("can swim", "can swim", "can swim"),
        ("走る", "走る", "走る"),
    ],
)
def test_a_verb_is_inflected_once_and_rightly(action, base, inflected):
    assert (base_form(action), third_person(action)) == (base, inflected)


def test_an_order_agrees_with_its_subject():
    turn = read(Director(FREE), "Ana sits in the park", "have lunch")
    assert narrate(turn, FREE) == "Ana has lunch in the park"
    assert narrate(replace(turn, text=""), FREE) == "Ana has lunch in the park"


@pytest.mark.parametrize(
    ("event", "texts"),
    [
        ("rain", "It starts raining|it's pouring|Rain begins to fall.|雨が降り始めた|开始下雨了"),
        ("rain", "suddenly it's pouring with rain|A storm breaks out"),
        ("snow", "It snows|Snowflakes start falling|雪が降ってきた|下雪了"),
        ("clear", "The rain stops|it stops snowing|The sky clears|雨がやんだ|雨停了"),
        ("nightfall", "Night falls|It gets dark|The sun goes down|The stars come out|天黑了"),
        ("sunrise", "Morning comes|Dawn breaks|The sun rises|The night ends|朝になった"),
        ("", "at night|It is night|in the rain|she falls|Snow White sings|小雪在跑|雨の中を走る"),
    ],
)
def test_events_are_told_from_other_words(event, texts):
    for text in texts.split("|"):
        assert split_event(text) == (event, "" if event else text), text


def test_an_event_may_name_its_place(context):
    turn = read(Director(context), "Kiko dances on the beach", "Snow begins to fall over the town")
    assert (turn.event, turn.place) == ("snow", "town")


@pytest.mark.parametrize("has_world", [True, False])
def test_an_event_is_no_action_and_night_lasts_until_morning(context, has_world):
    director = Director(context if has_world else scene_context(None, context.people))
    script = ["Kiko dances in the town", "It starts raining", "Night falls", "she waves"]
    turns = after(director, *script, "The sun rises and she eats").turns
    assert [turn.event for turn in turns] == ["", "rain", "nightfall", "", "sunrise"]
    assert {(turn.names, turn.action) for turn in turns[:3]} == {(("Kiko",), turns[0].action)}
    assert [turn.time for turn in turns[2:]] == ["night", "night", "day"]
    assert "night" in director.prose(turns[3])


def test_a_models_event_becomes_cells_where_the_world_can_draw_it(context):
    memory = StoryMemory(
        (parts_of_turn("Character: Kiko; Motion: eat; Background: town", context),)
    )
    turn = Director(context, FormFiller(action="rain")).read(memory, "The heavens open")
    assert (summary(turn), turn.event) == ("Kiko / eat / day town", "rain")
    cells = Director(context).direct(memory, "It starts raining", 0).cells
    assert (cells["transition"], cells["event"]) == ("continue", "rain")
    assert "event" not in Director(replace(context, events=())).direct(memory, "It rains", 0).cells
    assert "event" not in Director(context).direct(memory, "It rains and she runs", 0).cells


@pytest.mark.parametrize("nightfall", ["Night falls", "Continue; Event: night falls"])
def test_a_list_keeps_the_night(starter, nightfall):
    lines = "Kiko waves in the meadow", nightfall, "Tomo runs on the beach", "Dawn breaks"
    script = parse_script("\n".join(lines), starter.lexicon)
    assert script[1].continuation_cells["event"]
    assert ["night" in shot.instruction for shot in script[2:]] == [True, False]


def test_live_play_that_was_saved_as_day_keeps_its_locks(starter):
    lines = (
        "Kiko waves in the meadow",
        "Continue; Event: nightfall",
        f"Continue; Lock: 003-{'a' * 16}",
    )
    assert "day meadow" in parse_script("\n".join(lines), starter.lexicon)[2].instruction


def test_a_directed_script_draws_its_events(command, tmp_path):
    lines = (
        "Kiko waves in the meadow",
        "It starts raining",
        "Continue; Event: nightfall",
        "she eats",
    )
    (script := tmp_path / "script.txt").write_text("\n".join(lines))
    options = "--director", "none", "--story", tmp_path / "story", "--quality", "draft"
    command("play", script, *options)
    _, rain, _, meal = Story.open(tmp_path / "story", "latest").turns()
    assert rain.shot.continuation_cells == {"transition": "continue", "event": "rain"}
    assert meal.instruction == "Character: Kiko; Motion: eat; Background: night meadow."
    assert all(turn["reused"] for turn in command("play", script, *options)["turns"])


@pytest.mark.parametrize(
    ("command", "parts"),
    [
        ("トモが朝の砂浜を走る", ("run", "beach", "day")),
        ("Tomo朝山上走去", ("walk", "mountain", "night")),
        ("Tomo在草地上跳舞", ("dance", "meadow", "night")),
        ("Tomo中午跳过小溪", ("jump", "town", "day")),
        ("Tomo ambles from the beach through the streets", ("walk", "town", "night")),
    ],
)
def test_everyday_words_need_no_model(starter, command, parts):
    director = Director(scene_context(starter))
    memory = StoryMemory((ParsedSentence("Mira", "", "eat", "town", "night"),))
    turn = director.read(memory, command)
    assert (turn.names, turn.action, turn.place, turn.time) == (("Tomo",), *parts)

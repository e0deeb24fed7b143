from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from animegamer_core.director.director import Director
from animegamer_core.errors import AnimeGamerError
from animegamer_core.script.script_writer import ScriptWriter
from animegamer_core.script.sentences import SceneContext
from animegamer_core.script.shot import Shot
from animegamer_core.script.shot_list import parse_list
from animegamer_core.starter.actions import ACTIONS, ADVERBS
from animegamer_core.starter.stories import VOCABULARY
from animegamer_core.story.inputs import keep_scenario
from animegamer_core.story.run import Run
from animegamer_core.story.scenario import (
    check_is_playable,
    scenario_of,
    scenario_progress,
    with_opening,
    with_starting_stats,
)
from animegamer_core.story.scenario_file import bundled_scenarios, parse_scenario, read_scenario
from animegamer_core.story.stats import StatRules
from animegamer_core.story.story import Story
from animegamer_core.storyboard.archive import unpack_archive, write_archive
from tests import flat_colours
from tests.web_pages import ExportedPage, play_words

SAMPLE_PATH = Path(__file__).parents[1] / "fixtures/scenario-format-1.txt"
SAMPLE = SAMPLE_PATH.read_text("utf-8")
LANTERN = read_scenario(bundled_scenarios()["The Star Lantern"])
TAKE, GIVE = (goal.moves[0] for goal in LANTERN.goals[::2])
RUN, FLY, SLEEP = LANTERN.goals[1].moves
WALK, EAT = "Mira walks", "Mira eats"
OWN_WORDS = (
    *("I grab the star lantern from Tomo", "fly up the mountain", "take a nap"),
    *("Mira soars to the summit", "I have a snack", "hand it to Kiko"),
)


def played(folder, scenario, *commands):
    """Plays with no model at all: the stats change as the starter was taught to change them."""
    story = with_starting_stats(Story(folder), scenario)
    script = with_opening(parse_list("\n".join(commands)), scenario, story, None).read(None).script
    run = Run.begin(story, script, 0, flat_colours.FlatColours())
    director = Director(SceneContext(scenario.sheets.people, VOCABULARY))
    for index, shot in enumerate(script):
        story = run.advance(story, index)
        if story.current:
            decision = director.direct_turn(story, shot.instruction)
            adverb, name = VOCABULARY.split_motion(decision.effect.action)
            level = ADVERBS.index(adverb) + 1 if adverb else ACTIONS[name].usual_motion_level
            effect = replace(decision.effect, changes=ACTIONS[name].changes(level))
            stats = story.stats_after(effect, StatRules(life=scenario.rules))
            story = story.record(decision.instruction, stats=stats, direction=decision)
            story = story.after_current()
    return story


@pytest.mark.parametrize(
    ("commands", "title"),
    [
        ((TAKE, FLY, SLEEP, FLY, EAT, GIVE), "Dancing with the stars"),
        ((TAKE, RUN, RUN, SLEEP, WALK, WALK, GIVE), "Dancing with the stars"),
        ((TAKE, RUN, RUN, SLEEP, RUN, GIVE), "A star for a pillow"),
        (OWN_WORDS, "Dancing with the stars"),
        ((FLY, SLEEP, FLY), "Empty-handed"),
        ((TAKE, FLY, SLEEP, FLY, SLEEP), "Just resting her eyes"),
        ((TAKE, RUN, RUN, RUN, RUN), "Out of puff"),
        ((TAKE, *[WALK] * 5, GIVE), "The stars don't wait"),
    ],
)
def test_the_star_lantern_reaches_each_ending_with_no_model(tmp_path, commands, title):
    ending = scenario_progress(LANTERN, played(tmp_path, LANTERN, *commands)).ending
    assert (ending.title, ending.turn) == (title, len(commands) + 1)
    assert ending.is_win == (title in ("Dancing with the stars", "A star for a pillow"))


def test_progress_belongs_to_the_branch_and_an_ending_is_final(tmp_path):
    scenario = parse_scenario(SAMPLE)
    take = scenario.goals[0].moves[0]
    opening = "Tomo talks with Mira"
    won = played(tmp_path, scenario, opening, take, "Mira sleeps", "Mira dances", "Mira waves")
    progress = scenario_progress(scenario, won)
    assert [goal.turn for goal in progress.goals] == [3, 5]
    assert (progress.ending.title, progress.ending.turn) == ("Home and dry", 5)
    before = scenario_progress(scenario, replace(won, head=won.turn_at(2).id))
    assert (before.ending, before.goals[0].done, before.moves) == (None, False, (take,))
    # She dances herself below 20 stamina here, which the goal's `unless` rules out.
    lost = played(tmp_path, scenario, opening, take, "Mira dances", "Mira waves", "Mira waves")
    progress = scenario_progress(scenario, lost)
    assert (progress.ending.title, progress.goals[1].done) == ("High tide", False)


@pytest.fixture(scope="module")
def after_a_talk(tmp_path_factory):
    commands = "Mira runs", "Mira talks with Tomo on the beach at night"
    return played(tmp_path_factory.mktemp("story"), parse_scenario(SAMPLE), *commands)


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("Tomo has the Brass Key.", "Mira has the brass key"),
        ("Nobody has the map", "Nobody has the brass key"),
        ("Mira is on the beach", "Mira is in the town"),
        ("It is night", "It is day"),
        ("Tomo has the key", "Nobody has the key"),
        ("Mira is on the beach at night", "Mira is on the beach by day"),
        ("Mira’s stamina is below 11", "Tomo's stamina is below 11"),
        ("hunger above 54", "Tomo's hunger > 54"),
        ("turn over 2", "The turn is above 3"),
        ("Tomo talks", "Mira runs"),
        ("Mira is talking with Tomo on the beach", "Mira talks with Tomo in the town"),
    ],
)
def test_a_condition_is_a_plain_sentence(after_a_talk, true, false):
    goals = f"[Goal: A]\nwhen: {true}\n[Goal: B]\nwhen: {false}\n  turn above 2\n"
    scenario = parse_scenario(SAMPLE.partition("[Goal")[0] + goals)
    assert [goal.done for goal in scenario_progress(scenario, after_a_talk).goals] == [True, False]


def test_an_action_that_the_world_lacks_is_refused_before_play():
    def check(action, vocabulary=VOCABULARY):
        check_is_playable(parse_scenario(SAMPLE.replace("Mira dances", action)), vocabulary)

    check("Mira runs quickly on the beach at night")
    for action in ("Mira gives Tomo the key", "Mira swims", "Mira sleeps in the cave"):
        check(action, None)
        with pytest.raises(AnimeGamerError, match=f"condition '{action}'.* sleep"):
            check(action)


def test_a_number_sign_in_a_word_starts_no_comment():
    text = SAMPLE.replace("swings open.", "swings open.\n  # aside\n#aside\n  #1 home!")
    assert parse_scenario(text).endings[0].text == "The door swings open. #1 home!"


def test_a_finished_game_is_no_draft_of_one_that_closes_alike(tmp_path):
    keep_scenario(Story(folder := tmp_path / "a").store, SAMPLE)
    opening = Shot("Mira waves", "opening", action="Mira waves")
    for move in ("Mira flies", "Mira walks"):
        play_words(folder, opening, move, *["Mira eats"] * 4)
    last_turns = [turn for turn in ExportedPage(folder).story["turns"] if not turn["choices"]]
    assert [turn["ending"]["title"] for turn in last_turns] == ["High tide"] * 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_format_1_is_read_whole_as_notepad_saves_it(tmp_path, encoding):
    (path := tmp_path / "鍵.txt").write_text(SAMPLE, encoding, newline="\r\n")
    scenario = read_scenario(path)
    assert scenario.premise == (
        "The tide is coming in: Mira's 100% sure that Tomo has her key.\n灯台へ急ごう。"
    )
    assert (scenario.title, scenario.starting_stats) == ("The Brass Key", {"stamina": 30})
    mira = scenario.sheets.characters[0]
    assert (mira.aliases, mira.height) == (("Mimi", "the courier"), 1.5)
    assert (mira.example_lines, mira.trigger_words) == (("Hurry up!", "Is it far?"), "mira_v1")
    assert len(scenario.sheets.all_sheets) == 4
    assert scenario.rules.splitlines()[-2:] == ["when hunger above 70: eats", "hunger starts at 10"]
    assert [ending.is_win for ending in scenario.endings] == [True, False]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[Win: Home", "[Ending: Home", "no such heading"),
        ("when: Celebrate", "wen: Celebrate", "in [Win: Home and dry]: This section has no key"),
        ("when: Celebrate", "when: Celebrat", "can't be read as a condition"),
        ("  Mira dances", "Mira dances", "start it with two spaces"),
        ("  Mira dances", "  Mira is tired", "can't be read as a condition"),
        ("  Mira dances", "  Mira has no key", "under 'unless'"),
        ("  Mira dances", "  Mira doesn't dance", "under 'unless'"),
        ("  Mira dances", "  Mira has the key and Tomo is in the town", "joins two conditions"),
        ("  Mira dances", "  Mira dances or sleeps", "joins two conditions"),
        ("  Mira dances", "  Mira is with Tomo", "Name the place"),
        ("  Mira dances", "  Mira's hunger is at least 90", "with 'above' or 'below'"),
        ("  Mira dances", "  Mira has the brsas key", "Write 'brass'"),
        ("moves: Tomo", "  moves: Tomo", "make it a part of 'words'"),
        ("Mira has the brass", "Mria has the brass", "no character 'Mria'"),
        ("Mira's hunger is above 99", "Mira's thirst is above 9", "no stat 'thirst'"),
        ("hunger is above 99", "hunger is above 100", "never be true"),
        ("hunger -60 on eat", "hunger down a bit", "Can't read the rule"),
        ("stamina starts at 30", "stamina starts at 300", "Use a number from 0 to 100"),
        ("Tomo is on the beach.", "Tomo, probably.", "can't be read as a fact"),
        ("tags: 1girl", "pictures: ../me.png", "no key 'pictures'"),
        ("[Character: Tomo]", "[character: mira]", "same heading"),
        ("words: The door", "when: The door", "'when' twice"),
        ("Impatient", "x" * 2001, "Shorten it"),
        ("format: 1", "format: one", "format must be a number"),
    ],
    ids=lambda text: text[:24],
)
def test_a_mistake_is_named_with_its_line(old, new, message):
    line = SAMPLE[: SAMPLE.index(old)].count("\n") + 1
    with pytest.raises(AnimeGamerError) as error:
        parse_scenario(SAMPLE.replace(old, new, 1), "key.txt")
    assert str(error.value).startswith(f"Can't read key.txt. Line {line}")
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<scenario>\nformat: 2\n", "It has format 2, and this version reads up to format 1"),
        ("", "no section \\[Scenario]"),
        ("Mira waves", "begins with the heading"),
        (SAMPLE.replace("height: 1.5", "height: tall"), r"\[Character: Mira]: 'height' should be"),
        (SAMPLE + "\n" * 100_000, "over 100,000 characters"),
        (SAMPLE + "".join(f"[Prop: p{n}]\n" for n in range(200)), "over 200 sections"),
    ],
    ids=range(6),
)
def test_what_is_no_scenario_of_this_version_is_refused(text, message):
    with pytest.raises(AnimeGamerError, match=message):
        parse_scenario(text)


@given(st.integers(0, len(SAMPLE)), st.integers(0, 40), st.text("[]:# \n\r'a1.\0;", max_size=6))
def test_a_damaged_scenario_is_read_or_explained(start, length, insertion):
    with suppress(AnimeGamerError):
        assert parse_scenario(SAMPLE[:start] + insertion + SAMPLE[start + length :]).title


def test_the_opening_stays_out_of_the_script_until_it_is_edited(tmp_path):
    def script_of(text):
        return with_opening(parse_list(text), LANTERN, Story(tmp_path), None).read(None).script

    text = "# my try\nMira waves; Id: a"
    opening, wave = script = script_of(text)
    assert ScriptWriter(None).rewrite(script, script, text) == text
    edited = replace(opening, notes="rain"), wave
    assert script_of(ScriptWriter(None).rewrite(edited, script, text)) == edited


def test_the_scenario_travels_in_the_zip(tmp_path):
    story = Story(tmp_path / "a")
    script = with_opening(parse_list(""), LANTERN, story, None).read(None).script
    story, _ = flat_colours.play(story.folder, script)
    keep_scenario(story.store, LANTERN.text)
    write_archive(story, tmp_path / "a.zip", None, lambda done, total: None)
    unpack_archive(tmp_path / "a.zip", tmp_path / "b", "a.zip")
    assert scenario_of(Story.open(tmp_path / "b")) == LANTERN

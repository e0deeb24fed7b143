"""Takes, picks and locks stay with their shot, whatever is done to the list around it."""

from dataclasses import replace
from itertools import count
from unittest.mock import patch

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from animegamer_core import AnimeGamerError
from animegamer_core.script.ids import shot_seed, with_ids
from animegamer_core.script.numbering import numbered_after, shot_labels, shot_numbers
from animegamer_core.script.revision import changes_between, revised_script
from animegamer_core.script.script_edits import ScriptEntry, edited_script
from animegamer_core.script.script_writer import ScriptWriter
from animegamer_core.script.shot import Shot
from animegamer_core.script.shot_list import parse_list, parse_script
from animegamer_core.script.shot_matching import ShotMatching
from animegamer_core.story.known_shots import assign_shot_ids, save_shot_ids
from animegamer_core.story.run import parse_turn_numbers
from animegamer_core.story.stills import Stills
from animegamer_core.story.story import Story
from tests.flat_colours import forecast, play

WRITER = ScriptWriter(None)
LOCK = f"001-{'a' * 16}"


def revise(old, text, answers=None):
    reading = parse_list(text).read(None)
    matching = ShotMatching(old, reading.script, answers)
    return revised_script(old, matching, reading.given_cells, 0), matching.doubts


def listed(text):
    return with_ids(parse_script(text))


def table(rows):
    return "shot,prompt\n" + "\n".join(f"{number},{words}" for number, words in rows)


class Artist:
    """Edits a script as the panel's routes do. `marks` follow the shots by no id of the pack's."""

    def __init__(self, folder, words, remembers):
        self.folder, self.remembers, self.new_marks = folder, remembers, count()
        self.text = table(enumerate(words, start=1))
        self.marks = [next(self.new_marks) for _ in words]
        self.undo_steps = []

    @property
    def script(self):
        return assign_shot_ids(Story(self.folder), parse_script(self.text))

    def set(self, text, marks):
        save_shot_ids(Story(self.folder), parse_script(self.text), self.script)
        self.undo_steps.append((self.text, self.marks))
        self.text, self.marks = text, marks

    def edit(self, rearrange):
        old = self.script
        pairs = [(ScriptEntry(shot.id), mark) for shot, mark in zip(old, self.marks, strict=True)]
        rearrange(pairs)
        entries, marks = zip(*pairs, strict=True)
        script, _ = edited_script(old, entries, WRITER.reader(old))
        self.set(WRITER.write(script), list(marks))

    def drop(self, rows, marks):
        """Answers truthfully where the review asks."""
        old, ids = self.script, dict(zip(self.marks, (s.id for s in self.script), strict=True))
        _, doubts = revise(old, table(rows))
        answers = {index: ids.get(marks[index], "") for index in doubts}
        self.set(WRITER.write(revise(old, table(rows), answers)[0]), marks)

    def do(self, kind, at, to, words):
        """Gives the mark of the shot that it changed on purpose, if any."""
        script = self.script
        at, to = at % len(script), to % len(script)
        rows = list(zip(shot_numbers(script), (shot.instruction for shot in script), strict=True))
        marks, mark = list(self.marks), self.marks[at]
        if kind == "insert":
            self.edit(
                lambda pairs: pairs.insert(at, (ScriptEntry(typed=words), next(self.new_marks)))
            )
        elif kind == "delete" and len(script) > 1:
            self.edit(lambda pairs: pairs.pop(at))
        elif kind == "move":
            self.edit(lambda pairs: pairs.insert(to, pairs.pop(at)))
        elif kind == "retype":
            self.edit(
                lambda pairs: pairs.__setitem__(at, (ScriptEntry(script[at].id, words), mark))
            )
            return mark
        elif kind == "lock":
            cells = {"lock": self.cards()[at].turn.id}
            self.edit(
                lambda pairs: pairs.__setitem__(at, (ScriptEntry(script[at].id, cells=cells), mark))
            )
            return mark
        elif kind == "renumber":
            self.drop([((to + 1) * n + at, row[1]) for n, row in enumerate(rows, start=1)], marks)
        elif kind == "revise":
            self.drop([*rows[:at], (rows[at][0], words), *rows[at + 1 :]], marks)
            return mark
        elif kind == "cut from the list" and len(script) > 1:
            self.drop(rows[:at] + rows[at + 1 :], marks[:at] + marks[at + 1 :])
        elif kind == "undo" and self.undo_steps:
            before = dict(zip(self.marks, script, strict=True))
            self.text, self.marks = self.undo_steps.pop()
            after = zip(self.marks, self.script, strict=True)
            undone = (m for m, s in after if m in before and shown(s) != shown(before[m]))
            return next(undone, None)
        return None

    def cards(self):
        return forecast(self.folder, parse_script(self.text), remembers=self.remembers)

    def run(self, retake=""):
        return play(self.folder, parse_script(self.text), retake, remembers=self.remembers)


def shown(shot):
    return shot.instruction, shot.lock


WORDS = st.sampled_from(["a match", "a match", "a door", "rest"])
KINDS = [
    *("insert", "delete", "move", "retype", "lock", "renumber", "revise", "cut from the list"),
    *("undo", "undo", "retake"),
]
EDITS = st.tuples(st.sampled_from(KINDS), st.integers(0, 5), st.integers(0, 5), WORDS)


@pytest.fixture(scope="module")
def no_fsync():
    """Skips waiting for the disk, which matters only in a power cut."""
    with patch("os.fsync", lambda descriptor: None):
        yield


@pytest.mark.slow
@pytest.mark.usefixtures("no_fsync")
@settings(max_examples=120, phases=[Phase.generate])  # shrinking a failure takes minutes
@given(
    st.lists(WORDS, min_size=2, max_size=5), st.lists(EDITS, min_size=2, max_size=7), st.booleans()
)
def test_no_edit_costs_another_shot_its_pick_or_lock_and_the_forecast_is_exact(
    tmp_path_factory, words, edits, remembers
):
    artist = Artist(tmp_path_factory.mktemp("story"), words, remembers)
    artist.run()
    artist.run(retake=str(len(words)))
    files = set()
    for kind, at, to, text in edits:
        if kind == "retake":
            assert artist.run(str(at % len(artist.marks) + 1))[1] == [at % len(artist.marks) + 1]
            continue
        before = dict(zip(artist.marks, artist.cards(), strict=True))
        touched = artist.do(kind, at, to, text)
        pending = [n for n, card in enumerate(artist.cards(), start=1) if card.state == "pending"]
        story, drawn = artist.run()
        assert drawn == pending
        for mark, card, turn in zip(artist.marks, artist.cards(), story.turns(), strict=True):
            assert (card.state, card.turn.id) == ("saved", turn.id)
            if mark in before and mark != touched:
                was = before[mark]
                assert (card.shot.id, card.locked) == (was.shot.id, was.locked)
                if was.locked or not remembers:  # with history, it may rightly be drawn again
                    assert turn.take == was.turn.take
        assert files <= (files := set(artist.folder.rglob("*.mp4")))


@pytest.mark.parametrize(
    "revised",
    [[(2, "a match"), (3, "a door")], [(2, "a match"), (1, "a match"), (3, "a door")]],
    ids=["delete", "move"],
)
def test_a_file_that_is_edited_by_hand_keeps_the_pick_of_a_repeated_shot(tmp_path, revised):
    first = parse_script(table(enumerate(["a match", "a match", "a door"], start=1)))
    play(tmp_path, first, remembers=False)
    picked = play(tmp_path, first, retake="2", remembers=False)[0].turns()[1].take
    story, drawn = play(tmp_path, parse_script(table(revised)), remembers=False)
    assert (drawn, story.turns()[0].take) == ([], picked)
    story, drawn = play(tmp_path, first, remembers=False)
    assert (drawn, story.turns()[1].take) == ([], picked)


def test_an_edited_shot_keeps_its_id_and_its_neighbours_are_not_drawn(tmp_path):
    rows = [(number, f"view {number}") for number in range(1, 21)]
    before, _ = play(tmp_path, parse_script(table(rows)), remembers=False)
    rows[11] = 12, "rest"
    after, drawn = play(tmp_path, parse_script(table(rows)), remembers=False)
    assert drawn == [12]
    assert [turn.shot.id for turn in after.turns()] == [turn.shot.id for turn in before.turns()]
    assert (
        after.turns()[13].stats.of_lead["stamina"] == 0 < after.turns()[11].stats.of_lead["stamina"]
    )


@given(st.lists(st.sampled_from(["a", "b"]), min_size=1), st.integers(0, 20))
def test_inserting_a_line_shifts_no_other_seed(texts, place):
    def seeds(script, loop_seed=5):
        return [shot_seed(shot, loop_seed) for shot in with_ids(script)]

    script, place = list(map(Shot, texts)), min(place, len(texts))
    after = seeds([*script[:place], Shot("c"), *script[place:]])
    del after[place]
    assert after == seeds(script) != seeds(script, 6)
    assert len(set(after)) == len(after)


def test_a_line_that_is_copied_with_its_id_becomes_a_shot_of_its_own():
    first, second = listed("a cat; Id: x\na cat; Id: x")
    assert (first.id, second.id != "x") == ("x", True)
    assert shot_seed(first, 0) != shot_seed(second, 0)


def test_a_line_that_is_copied_above_itself_leaves_the_original_its_takes(tmp_path):
    story, _ = play(tmp_path, parse_script("Tomo bows"), remembers=False)
    original = story.last_turn()
    text = f"Tomo jumps; Id: {original.shot.id}\nTomo bows; Id: {original.shot.id}"
    story, drawn = play(tmp_path, parse_script(text), remembers=False)
    assert (drawn, story.last_turn().take) == ([1], original.take)


def test_a_list_that_gains_ids_keeps_its_takes_and_is_then_matched_by_them(tmp_path):
    story, _ = play(tmp_path, parse_script("prompt\na match\na match"), remembers=False)
    takes = [turn.take for turn in story.turns()]
    for ids, wanted in (("AB", takes), ("BA", takes[::-1]), ("B", takes[1:])):
        rows = "".join(f"\n{each},a match" for each in ids)
        story, drawn = play(tmp_path, parse_script(f"id,prompt{rows}"), remembers=False)
        assert (drawn, [turn.take for turn in story.turns()]) == ([], wanted)


def test_a_shot_that_is_added_to_a_story_twice_has_a_pick_for_each_time(tmp_path):
    first = play(tmp_path, parse_script("cat\ndog"), remembers=False)[0].turns()[0].take
    play(tmp_path, parse_script("cat"), at="latest", remembers=False)
    story, _ = play(tmp_path, parse_script("cat"), "3", at="latest", remembers=False)
    assert story.turns()[0].take == first != story.turns()[2].take


def test_a_retake_under_a_lock_is_not_passed_off_as_the_old_renderers(tmp_path):
    turn = play(tmp_path, [Shot("cat")])[0].last_turn()
    locked = [Shot("cat", lock=turn.id)]
    assert play(tmp_path, locked, "1", checkpoint="new")[0].last_turn().take != turn.take
    story, drawn = play(tmp_path, [Shot("cat")])
    assert (drawn, story.last_turn().take) == ([], turn.take)


def test_a_retyped_prompt_keeps_the_artists_action():
    old = listed("action,prompt\nNao hesitates,1girl")
    (shot,), _ = edited_script(old, [ScriptEntry(old[0].id, "1girl, rain")], WRITER.reader(old))
    assert (shot.instruction, shot.action) == ("1girl, rain", "Nao hesitates")


def test_stills_are_found_although_two_stories_gave_repeated_shots_other_ids(tmp_path):
    rows = [(10, "rain"), (20, "dog"), (30, "rain")]
    play(tmp_path, parse_script(table(rows)), remembers=False)
    story, _ = play(tmp_path, parse_script(table([(5, "rain"), *rows])), remembers=False)
    found = [Stills(story).take_for(shot, 1) for shot in listed(table([(5, "rain"), *rows]))]
    assert found == [turn.take for turn in story.turns()]


def test_a_revised_list_is_matched_by_content_and_then_by_number():
    old = listed(
        "shot,prompt,notes,lock\n" + "\n".join(f"0{n}0,p{n},n{n},{LOCK}" for n in range(1, 6))
    )
    script, doubts = revise(
        old, "shot,prompt,dialogue\n50,p5,\n10,p1,Hi\n15,new,\n20,other,\n30,p3,"
    )
    assert [(change.shot, change.kind) for change in changes_between(old, script)] == [
        ("50", "moved"),
        ("10", "reworded"),
        ("15", "added"),
        ("20", "changed"),
        ("040", "removed"),
    ]
    assert [shot.lock for shot in script] == [LOCK, LOCK, None, None, LOCK]
    assert (script[3].id, script[3].cells, doubts) == (old[1].id, {"shot": "20", "notes": "n2"}, {})


def test_a_list_without_numbers_is_matched_by_its_words():
    old = listed("a\nb\nc")
    changes = changes_between(old, revise(old, "x\na\ny\nc")[0])
    assert [(change.shot, change.kind) for change in changes] == [("1", "added"), ("3", "changed")]


def test_an_id_outweighs_words_and_numbers():
    old = listed("id,shot,prompt\nA,1,a cat\nB,2,a dog")
    assert ShotMatching(old, parse_script("id,shot,prompt\nB,1,a cat\nA,2,a dog")).matches == {
        0: 1,
        1: 0,
    }


def test_renumbering_keeps_every_lock():
    old = listed(
        "shot,prompt,lock\n" + "\n".join(f"{n},{w},{LOCK}" for n, w in enumerate("abbc", 1))
    )
    script, doubts = revise(old, table(enumerate("xabbc", start=1)))
    assert [(shot.id, shot.lock) for shot in script[1:]] == [(shot.id, LOCK) for shot in old]
    assert {change.kind for change in changes_between(old, script)} == {"added", "renumbered"}
    assert doubts == {}


def test_the_review_asks_which_of_two_equal_shots_is_left():
    old, text = listed(table(enumerate("abbc", start=1))), table(enumerate("abc", start=1))
    assert revise(old, text)[1] == {1: (1, 2)}
    assert revise(old, text, {1: old[2].id})[0][1].id == old[2].id
    assert revise(old, table([(1, "a"), (3, "b"), (4, "c")]))[1] == {}


@pytest.mark.parametrize(
    ("words", "doubts"), [("A lizard blinks.", {1: (1,)}), ("Tak slowly dies.", {})]
)
def test_the_review_asks_before_other_words_take_over_a_shot_by_its_place(words, doubts):
    old = listed(table(enumerate(["Ren runs.", "Tak dies.", "Ren weeps."], start=1)))
    assert revise(old, table([(10, "Ren runs."), (15, words), (30, "Ren weeps.")]))[1] == doubts


def test_an_emptied_column_is_cleared_and_a_missing_one_is_kept():
    old = listed("prompt,dialogue,notes,duration,seed,lens\na cat,Hi,Soft,2,7,35mm")
    (shot,), _ = revise(old, "prompt,dialogue,seed,lens\na cat,,,")
    assert (shot.cells, shot.seed) == ({"notes": "Soft", "duration": "2"}, None)
    assert revise(listed("cast,prompt\nNao,Nao runs"), "cast,prompt\n,Nao runs")[0][0].cast == ()


@pytest.mark.parametrize(
    ("old", "added", "labels"),
    [
        ("shot,prompt\n1,a\n2,b", "shot,prompt\n1,c\n2,d", "1 2 3 4"),
        ("a\nb", "shot,prompt\n1,c", "1 2 3"),
        ("shot,prompt\n1,a", "shot,prompt\n10,c", "1 10"),
        ("scene,shot,prompt\n1,1,a\n2,1,b", "scene,shot,prompt\n1,1,c\n1,2,d", "1-1 2-1 3-1 3-2"),
        ("scene,shot,prompt\n1,1,a", "scene,shot,prompt\n2,1,c", "1-1 2-1"),
        ("scene,shot,prompt\n1,10,a\n2,10,b", "scene,shot,prompt\n1,1,c", "1-10 2-10 3-1"),
    ],
)
def test_shots_that_are_added_to_the_end_repeat_no_number(old, added, labels):
    old = parse_script(old)
    assert shot_labels([*old, *numbered_after(old, parse_script(added))]) == labels.split()


@pytest.mark.parametrize(
    ("numbers", "labels"),
    [
        ("1,,2", "1 1A 2"),
        (",,", "1 2 3"),
        ("1,2,", "1 2 3"),
        (",1", "0A 1"),
        ("10,,,20", "10 10A 10B 20"),
    ],
)
def test_a_shot_without_a_number_gets_a_free_one(numbers, labels):
    assert (
        shot_labels([Shot("a", number=number) for number in numbers.split(",")]) == labels.split()
    )


@pytest.mark.parametrize(
    ("scene", "numbers", "labels"),
    [
        ("1", "1A,1b,,1C", "1A 1b 1bA 1C"),
        ("12", "12,12A,1A", "12-12 12A 12-1A"),
        ("1", "12A,1.2", "1-12A 1.2"),
        ("2", "1,2,,3", "2-1 2-2 2-2A 2-3"),  # 2A is only the shot after shot 2.
        ("A", "AB", "A-AB"),
    ],
)
def test_a_label_has_its_scene_once(scene, numbers, labels):
    shots = [Shot("a", scene=scene, number=number) for number in numbers.split(",")]
    assert shot_labels(shots) == labels.split()


def test_a_still_is_found_for_its_own_shot_when_numbers_restart_in_each_scene(tmp_path):
    story, _ = play(tmp_path, parse_script("scene,shot,prompt\n1,1,a\n1,2,b\n2,1,b\n2,2,c"))
    stills, takes = Stills(story), [turn.take for turn in story.turns()]

    def found(text):
        return [
            takes.index(stills.take_for(s, n)) for n, s in enumerate(parse_script(text), start=1)
        ]

    assert found("scene,shot,prompt\n2,1,it moves\n1,1,it turns\n2,2,x") == [2, 0, 3]
    assert found("scene,shot,prompt\n2,1,b\n7,7,c") == [2, 3]
    assert found("x\ny") == [0, 1]
    with pytest.raises(AnimeGamerError, match="several stills numbered '1': 1-1, 2-1"):
        found("x; Shot: 1")


def test_a_retyped_shot_keeps_its_id_and_its_cells_and_loses_its_lock():
    old = listed(f"a cat; Scene: 2; Dialogue: Hi; Lock: {LOCK}")
    (shot,), _ = edited_script(old, [ScriptEntry(old[0].id, "a dog")], WRITER.reader(old))
    assert shot == replace(old[0], instruction="a dog", action="a dog", lock=None)


def test_turn_numbers():
    assert parse_turn_numbers(" 2, 5 - 7 9", 1, 9) == {2, 5, 6, 7, 9}
    assert parse_turn_numbers("", 1, 9) == set()
    for text in ("0", "10", "7-5", "two", "1-999999999"):
        with pytest.raises(AnimeGamerError, match="turns 1 to 9"):
            parse_turn_numbers(text, 1, 9)

import csv
import time
from copy import copy
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from animegamer_core import AnimeGamerError
from animegamer_core.script.formats.typed import typed_row
from animegamer_core.script.people import Person
from animegamer_core.script.reader import ShotReader
from animegamer_core.script.rows import Row
from animegamer_core.script.shot import EMPTY_CELL
from animegamer_core.script.shot_list import parse_list, parse_script, read_list
from animegamer_core.script.vocabulary import Lexicon
from animegamer_core.starter.stories import VOCABULARY
from tests.lines import RUN, SCREENPLAY, SLEEP, WAVE

CASES = Path(__file__).parents[1] / "cases"
STARTER, OPEN = Lexicon(VOCABULARY.characters, VOCABULARY), Lexicon(("Qiqi",))


def short(script):
    return [
        shot.instruction.replace("Character: ", "")
        .replace("; Motion:", " |")
        .replace("; Background:", " |")[:-1]
        for shot in script
    ]


@pytest.mark.parametrize(
    ("sentence", "meaning"),
    [
        ("Mira runs quickly on the beach at night", "Mira | quickly run | night beach"),
        ("At night, ＫＩＫＯ is FLYING over the mountains!", "Kiko | fly | night mountain"),
        ("She slept.", "Tomo | sleep | day town"),
        ("wildly", "Tomo | wildly walk | day town"),
        ("tonight", "Tomo | gently walk | night town"),
        ("Yuki", "Yuki | gently walk | day town"),
        ("talks with Kiko", "Tomo and Kiko | talk | day town"),
        ("Mira and Yuki with a blue scarf talk", "Mira and Yuki with blue scarf | talk | day town"),
        ("Mira waves at Tomo", "Mira | wave | day town"),
        ("Mira dances by the waves", "Mira | dance | day town"),
        ("Kiko goes for a walk", "Kiko | walk | day town"),
        ('Tomo waves and says "Good night, beach!"', "Tomo | wave | day town"),
        ("Tomo runs. Note: at night maybe; Scene: 2", "Tomo | run | day town"),
        ("Character: Kiko; Action: run; Location: beach; Time: night", "Kiko | run | night beach"),
        ("# character, action, location\nKiko", "Kiko | gently walk | day town"),
        ("Motion: jump", "Tomo | jump | day town"),
        ("Continue", "Tomo | gently walk | day town"),
        ("Goes to sleep", "Tomo | sleep | day town"),
        ("He is about to jump", "Tomo | jump | day town"),
        ("Tomo finishes eating and dances", "Tomo | dance | day town"),
        ("Tomo gives up running to wave", "Tomo | wave | day town"),
        ("Instead of running, Kiko flies", "Kiko | fly | day town"),
        ("Tomo doesn't run but walks", "Tomo | walk | day town"),
        ("Tomo stops to eat", "Tomo | eat | day town"),
        ("Tomo eats at dusk", "Tomo | eat | night town"),
        ("Tomo sleeps at night until dawn", "Tomo | sleep | night town"),
        ("Background: evening beach", "Tomo | gently walk | night beach"),
        ("Mira takes her red scarf off and runs", "Mira with no scarf | run | day town"),
        ("Mira removes the scarf", "Mira with no scarf | gently walk | day town"),
        ("Mira runs off with a red scarf", "Mira with red scarf | run | day town"),
        ("Kiko's asleep", "Kiko | sleep | day town"),
        ("Mira waves good night to Tomo.", "Mira | wave | day town"),
        ("Mira runs from the town to the beach", "Mira | run | day beach"),
        ("Mira walks to the meadow from the beach", "Mira | walk | day meadow"),
        ("Waves crash as Mira walks on the beach.", "Mira | walk | day beach"),
        ("Waves crash as he runs.", "Tomo | run | day town"),
        ("Mira eats while birds fly", "Mira | eat | day town"),
    ],
)
def test_a_sentence_takes_what_it_leaves_out_from_the_line_before(sentence, meaning):
    assert short(parse_script(f"Tomo walks gently in town\n{sentence}", STARTER))[1] == meaning


@pytest.mark.parametrize(
    ("sentence", "meaning"),
    [
        ("qiqi flies on a broomstick in the sky", "Qiqi | flies on a broomstick | sky"),
        ("Jiji sleeps in the bakery at night.", "Jiji | sleeps | night bakery"),
        ("Qiqi looks at the sea", "Qiqi | looks at the sea | street"),
        ("Suddenly Qiqi flies on a broom", "Qiqi | flies on a broom | street"),
        ("The old man walks in the park", "The old man | walks | park"),
        ("Qiqi's cat jumps", "Qiqi's cat | jumps | street"),
        ("Runs quickly", "Tombo | Runs quickly | street"),
        ("She quickly rides a bicycle", "Tombo | quickly rides a bicycle | street"),
        ("Qiqi with a red bow smiles", "Qiqi with a red bow | smiles | street"),
        ("Qiqi runs to the beach", "Qiqi | runs to the beach | beach"),
        ("Qiqi flew back into the old town", "Qiqi | flew back into the old town | old town"),
        ("Qiqi enters the bakery and waves", "Qiqi | enters the bakery and waves | bakery"),
        ("Qiqi runs to the door", "Qiqi | runs to the door | street"),
        ("Qiqi talks to the baker", "Qiqi | talks to the baker | street"),
        ("Qiqi looks up at the tower", "Qiqi | looks up at the tower | street"),
        ("Qiqi sits in the park and eats", "Qiqi | sits and eats | park"),
        ("Qiqi sits in the old, ruined castle", "Qiqi | sits | old, ruined castle"),
        ("Osono ran home", "Osono | ran home | street"),
        ("Lanterns go out", "nobody | Lanterns go out | street"),
        ("Qiqi looks up in horror", "Qiqi | looks up in horror | street"),
        ("Qiqi falls in slow motion", "Qiqi | falls in slow motion | street"),
        ("Qiqi lands in a hurry", "Qiqi | lands in a hurry | street"),
        ("Qiqi dances in a red dress", "Qiqi | dances in a red dress | street"),
        ("Qiqi sits at the table", "Qiqi | sits at the table | street"),
        ("Qiqi waits in the rain near the pier", "Qiqi | waits in the rain near the pier | street"),
        ("Qiqi sits in the park in silence", "Qiqi | sits in silence | park"),
        ("Qiqi runs to the beach in tears", "Qiqi | runs to the beach in tears | beach"),
        ("Qiqi shops in town", "Qiqi | shops | town"),
        ("Qiqi lands in New York", "Qiqi | lands | New York"),
        ("Qiqi sleeps in the dark, damp cave", "Qiqi | sleeps | dark, damp cave"),
        ("Qiqi waits on the street corner", "Qiqi | waits | street corner"),
        ("Qiqi stands in front of the bakery", "Qiqi | stands | front of the bakery"),
        ("Thunder rolls", "nobody | Thunder rolls | street"),
        ("Camera pans left", "nobody | Camera pans left | street"),
        ("Smoke rises in the distance", "nobody | Smoke rises in the distance | street"),
        ("Tears fall", "nobody | Tears fall | street"),
        ("Truck swerves", "nobody | Truck swerves | street"),
        ("The sun sets", "nobody | The sun sets | street"),
        ("Rose smiles", "Rose | smiles | street"),
        ("Jack opens the door", "Jack | opens the door | street"),
        ("The baker waves", "The baker | waves | street"),
        ("Picks flowers", "Tombo | Picks flowers | street"),
    ],
)
def test_a_world_that_takes_any_words_gets_who_what_and_where(sentence, meaning):
    assert short(parse_script(f"Tombo walks on the street\n{sentence}", OPEN))[1] == meaning


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Mira runs", "Line 1: The shot has no Background.*Places: meadow"),
        (f"{RUN}\n\nBob runs", "Line 3: .*character 'Bob'. It knows: Mira"),
        (f"{RUN}\nMira and Bob talk", "Line 2: .*character 'Bob'"),
        (f"{RUN}\nKiko, Mira, Tomo and Yuki dance.", "Line 2: .*room for 3 characters, not 4"),
        (f"{RUN}\nMira walks while eating a peach", "Line 2: .*more than one action"),
        (f"{RUN}\nMira swims", "Line 2: .*no action .*Actions: walk"),
        (f"{RUN}\nMira runs in the forest", "Line 2: .*place 'forest'"),
        (f"{RUN}\nMira runs and jumps", r"Line 2: .*more than one action \(run, jump\)"),
        (f"{RUN}\nMira runs in the town and on the beach", "Line 2: .*more than one place"),
        (f"{RUN}\nMira doesn’t run", "Line 2: .*only what happens"),
        (f'instruction,place\n"{RUN}",town', "Line 2: The shot's background is given as both"),
        ('who,action,place,notes\nMira,run,town,"a\nb"\nMira,run,moon,', "Line 4: .*place 'moon'"),
        ("who,action,place\nMira,Tomo runs,town", "Line 2: The shot's cast is Mira"),
        ("who,action,place,level\nMira,runs wildly,town,1", "Line 2: .*motion level 1"),
        ("INT. KITCHEN - DAY\n\nMira eats.", "(?i)Line 3: .*place 'kitchen'"),
        ("EXT. TOWN\n\nRain.\n\nMIRA\nHello.", "Line 3: this scene has dialogue"),
        (f"{RUN}\nMira stops running", "Line 2: .*'stops running', and only what happens"),
        (f"{RUN}\nMira's cat runs", 'Line 2: .*character "Mira\'s"'),
        (f"{RUN}\nHer cat runs", "Line 2: .*character 'cat'"),
        (f'{RUN}; Time = "night"', "Line 1: The shot's time is given as both"),
        (f'{RUN}; Location = "town"', "Line 1: The shot's background is given as both"),
        (f'{RUN}; Cast = "Tomo"', "Line 1: The shot's character is given as both"),
        ("cast,action,place\nN/A,runs,town", "Line 2: The shot's cast is empty"),
    ],
    ids=lambda text: text[-30:],
)
def test_an_ambiguous_list_is_refused_with_its_line_and_cause(text, message):
    with pytest.raises(AnimeGamerError, match=message):
        parse_script(text, STARTER)


def test_the_sentence_cases_are_read_as_their_columns_say(starter):
    with (CASES / "sentences.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    texts = ("\n".join([*row["before"].split(" / "), row["sentence"]]) for row in rows)
    assert [short(parse_script(text, starter.lexicon))[-1] for text in texts] == [
        f"{row['character'].replace(',', '')} | {row['action']} | {row['time']} {row['place']}"
        for row in rows
    ]


def test_a_pronoun_brings_back_someone_in_their_outfit(starter):
    text = "Tomo with blue scarf walks in town\nMira waves\nHe talks to her\nShe eats"
    assert short(parse_script(text, starter.lexicon))[2:] == [
        "Tomo with blue scarf and Mira | talk | day town",
        "Mira | eat | day town",
    ]


def test_a_fixed_vocabulary_takes_an_empty_cast_from_the_action():
    reading = parse_list(
        "Character,Action,Location,Time,Motion level\nMira with red scarf,wave,town,day,\n"
        "MIRA,runs,The Beach,,4\n,sleeps gently,meadow,Night,"
    ).read(STARTER)
    assert [shot.instruction for shot in reading.script] == [WAVE, RUN, SLEEP]
    assert [(s.names, s.location, s.time, s.fields) for s in reading.script[1:]] == [
        (("Mira",), "The Beach", "day", {}),
        (("Mira",), "meadow", "night", {}),
    ]
    assert [remark[:30] for remark in reading.remarks] == ["Line 4: the cast is empty, and"]


def test_what_was_ignored_is_shown():
    reading = parse_list("Mira eats a peach in the meadow").read(STARTER)
    assert reading.remarks == ("Line 1: 'peach' was ignored, because this world can't draw it.",)
    assert reading.script[0].ignored_words == ("peach",)


def test_what_an_open_world_guesses_is_shown():
    text = "EXT. PARK - DAY\n\nRain falls. JIJI hides.\n\nQIQI\nLights, camera, action"
    script = parse_script(text, OPEN)
    assert short(script) == ["nobody | Rain falls | day park", "Jiji | hides | day park"]
    assert [shot.names for shot in script] == [(), ("Jiji", "Qiqi")]
    assert parse_list("Jiji sleeps in the bakery").read(OPEN).remarks == (
        "Line 1: read 'Jiji' as a character and 'bakery' as the place.",
    )
    assert parse_list("Qiqi sings").read(OPEN).remarks == (
        "Line 1: the shot gives no background, so 'open air' is used.",
    )


@pytest.mark.parametrize(
    "text",
    [
        "Scene,Shot,Description,Time\nTown trip,1,Mira runs quickly on the beach,0:03",
        "Scene,Description,Motion\nBeach,Mira runs,quickly",
        "instruction,location,time\nCharacter: Mira; Motion: quickly run,beach,day",
        "| who | action | place |\n|---|:---:|---|\n| Mira | quickly run | beach |",
    ],
)
def test_other_layouts_of_columns(text):
    assert [shot.instruction for shot in parse_script(text, STARTER)] == [RUN]


def test_a_prompt_is_the_instruction_with_no_world_and_a_field_with_one():
    text = "who,action,place,prompt\nMira,quickly run,beach,1. A  b"
    (shot,) = parse_script(text, STARTER)
    assert (shot.instruction, shot.fields) == (RUN, {"prompt": "1. A  b"})
    (shot,) = parse_script(text)
    assert (shot.instruction, shot.action, shot.fields) == ("1. A  b", "quickly run", {})


def test_a_screenplay_gives_a_shot_for_each_action_with_its_dialogue():
    reading = parse_list(SCREENPLAY.replace("\n", "\r\n")).read(STARTER)
    assert short(reading.script) == [
        "Mira with red scarf | wave | day town",
        "Mira | quickly run | day beach",
        "Mira | eat | day beach",
    ]
    said = [[(each.speaker, each.text) for each in shot.speeches] for shot in reading.script]
    assert said == [
        [("Mira", "(softly) Over here!"), ("Tomo", "Coming.")],
        [("Mira", "Race you.")],
        [],
    ]
    assert [(shot.scene, shot.transition) for shot in reading.script] == [
        ("1A", "fade in"),
        ("2", "cut"),
        ("2", ""),
    ]
    assert reading.remarks == (
        "Line 8: 'Gulls circle.' was ignored, because it is not a shot that can be drawn.",
        "Line 23: 'The waves roll in.' was ignored, because it is not a shot that can be drawn.",
    )
    assert parse_script(SCREENPLAY)[-1].instruction == "Mira runs quickly, then eats."


@pytest.mark.parametrize("lexicon", [None, OPEN])
def test_a_real_table_has_only_those_whom_it_lists(lexicon):
    script = read_list(CASES / "shots.csv").read(lexicon).script
    shots = {f"{shot.scene}-{shot.number}": shot for shot in script}
    assert [key for key in shots if not shots[key].cast] == ["1-1", "1-4", "2-2", "4-4", "5-1"]
    assert all(shot.cast_is_listed for shot in script)
    assert (shots["2-1"].names, shots["2-1"].location, shots["2-1"].time) == (
        ("Nao",),
        "Workshop",
        "night",
    )
    assert shots["3-3"].cell("cast") == "Bolt & Nao (raincoat)"
    assert shots["4-1"].action == "Nao strikes a match. It goes out."
    assert shots["5-1"].instruction.startswith("Character: nobody" if lexicon else "Fishing boats")


def test_a_real_screenplay_shows_its_people_and_keeps_its_scenery():
    shot_list = read_list(CASES / "last_lantern.fountain")
    paragraphs, sentences = (shot_list.read(lexicon).script for lexicon in (None, OPEN))
    casts = ["", "Nao & Dr. Imai", "Nao", "", "Nao", "", "Bolt", ""]
    assert [shot.cell("cast") for shot in paragraphs] == casts
    assert [shot.cell("cast") for shot in sentences] == ["", "Nao", "Dr. Imai", *casts[2:]]
    assert short(sentences)[2:5] == [
        "Dr. Imai | waves from a doorway | dusk harbour town",
        "Nao | stops running and looks up | dusk harbour town",
        "nobody | FADED POSTERS cover every wall | night bolt's workshop",
    ]
    assert paragraphs[-1].time == sentences[-1].time == "morning"


def test_a_new_scene_inherits_neither_location_nor_time():
    text = "Mira runs in the town at night; Scene: 1\nMira eats\nMira waves; Scene: 2\non the beach"
    reading = parse_list(text).read(STARTER)
    assert [(shot.scene, shot.location, shot.time) for shot in reading.script] == [
        *[("1", "town", "night")] * 2,
        ("2", "", ""),
        ("2", "beach", ""),
    ]
    assert short(reading.script)[2:] == ["Mira | wave | night town", "Mira | wave | day beach"]
    assert reading.remarks == ("Line 3: the scene names no place, so the shot stays in 'town'.",)


def test_with_no_world_who_and_where_are_found_and_the_words_are_untouched():
    lines = ["Ana runs to the beach at dusk.", "Bolt waves", "she stands in the rain", "Rain falls"]
    script = parse_list("\n".join(lines)).read(None, [Person("Ana", "a girl")]).script
    assert [shot.instruction for shot in script] == [shot.action for shot in script] == lines
    assert [shot.names for shot in script] == [("Ana",), ("Bolt",), ("Ana",), ()]
    assert {(shot.location, shot.time) for shot in script} == {("beach", "dusk")}


@pytest.mark.parametrize("lexicon", [None, OPEN])
@pytest.mark.parametrize("scenery", ["Thunder rolls.", "Truck swerves.", "The car hits a wall."])
def test_a_thing_takes_no_pronoun_and_a_manner_is_no_location(lexicon, scenery):
    text = f"Ren runs on the beach.\n{scenery}\nShe looks up in horror."
    shot = parse_script(text, lexicon)[-1]
    assert (shot.names, shot.location) == (("Ren",), "beach")


@pytest.mark.parametrize(
    "framing", ["Close on", "CLOSE-UP ON", "Tight on", "Zoom in on", "The camera lingers on"]
)
def test_what_the_camera_is_aimed_at_is_no_location(framing):
    script = parse_script(f"Nao cooks in the kitchen\n{framing} the kettle, boiling over")
    assert [shot.location for shot in script] == ["kitchen", "kitchen"]


def test_with_no_world_a_guess_never_replaces_a_given_location():
    text = 'Ren runs; Location = "Pier"\nRen sits in the boat\nRen eats in the inn; Scene: 2'
    assert [shot.location for shot in parse_script(text)] == ["Pier", "Pier", "inn"]


@pytest.mark.parametrize("lexicon", [None, OPEN])
def test_a_voice_in_a_cast_cell_is_not_on_screen(lexicon):
    text = "cast,action,place\nRen (O.S.),Rain.,pier\nRen (V.O.) & Ana (hat off),waves,pier"
    script = parse_script(text, lexicon)
    assert [shot.cell("cast") for shot in script] == ["", "Ana (hat off)"]
    assert not any("Ren" in shot.instruction for shot in script)


@pytest.mark.parametrize("lexicon", [None, OPEN])
@pytest.mark.parametrize(
    ("introduced", "sheets", "names"),
    [
        ("REN OKADA", [], {"Ren"}),
        ("OKADA REN", [], {"Ren"}),
        ("REN OKADA", [Person("Ren Okada")], {"Ren Okada"}),
        ("YOUNG REN", [], {"Young Ren", "Ren"}),
    ],
)
def test_a_full_name_and_its_cue_are_one_person(lexicon, introduced, sheets, names):
    text = f"EXT. PIER - DAY\n\n{introduced} (17, wet) drags a trunk.\n\nREN\nHi.\n\nRen sits."
    script = parse_list(text).read(lexicon, sheets).script
    assert {name for shot in script for name in shot.names} == names


@pytest.mark.parametrize(
    ("cell", "meaning"),
    [
        *((cell, "night") for cell in ("11 pm", "23:00", "12:30 a.m.", "N", "NITE", "夜", "晚上")),
        *((cell, "day") for cell in ("11am", "14:00", "12 PM", "D", "昼", "白天", "朝")),
    ],
)
def test_a_time_cell_may_be_a_clock_time_or_a_short_form(cell, meaning):
    other = "day" if meaning == "night" else "night"
    text = f"cast,action,place,time\nMira,runs,town,{other}\nMira,eats,town,{cell}\nMira,eats,town,"
    script = parse_script(text, STARTER)
    assert short(script)[1:] == [f"Mira | eat | {meaning} town"] * 2
    assert script[1].time == cell.lower()


def test_cells_keep_their_letter_case_in_an_instruction():
    """Saved stories are matched by their instructions, which have always kept it."""
    row = Row(1, {"cast": "NAO", "action": "Runs.", "location": "Pier", "time": "Dusk"}, "table")
    shot = ShotReader(None).shot(row)
    assert shot.instruction == "Character: NAO; Motion: Runs; Background: Dusk Pier."
    assert (shot.names, shot.location, shot.time) == (("Nao",), "Pier", "dusk")


def test_a_copy_of_a_reader_keeps_its_place(starter):
    reader = ShotReader(starter.lexicon)
    reader.shot(typed_row("Kiko runs in town"))
    copy(reader).shot(typed_row("Yuki eats on the beach"))
    assert short([reader.shot(typed_row("She jumps"))]) == ["Kiko | jump | day town"]


phrases = st.sampled_from(
    [
        *(
            "Mira ",
            "Bolt's ",
            "she ",
            "they ",
            "and ",
            "Tomo ",
            "NAO ",
            "Dr. ",
            "the ",
            "to ",
            "not ",
        ),
        *("runs ", "talk ", "in town ", "at dusk ", "with red scarf ", "takes off her scarf "),
        *("Motion: ", "background: ", '"Hi" ', ". ", "; ", ", ", "(", "-", "東", "Continue"),
    ]
)
sentences = st.lists(phrases, min_size=1, max_size=6).map("".join).map(str.strip)
optional_cells = {
    "cast": st.sampled_from(["Mira", "MIRA (red scarf) & Tomo", "小直、老王", EMPTY_CELL]),
    "location": st.sampled_from(["The Beach", "night market", "TOWN - PIER.", EMPTY_CELL]),
    "time": st.sampled_from(["night", "morning", "magic hour", EMPTY_CELL]),
    "scene": st.sampled_from(["1", "2", "Town at night"]),
}
rows = st.builds(
    Row,
    st.just(1),
    st.fixed_dictionaries({"action": sentences}, optional=optional_cells),
    st.sampled_from(["typed", "table", "paragraph"]),
)


@given(st.lists(rows, min_size=1, max_size=4), st.sampled_from([None, OPEN, STARTER]))
def test_any_rows_are_read_and_their_cells_pin_them(rows, lexicon):
    """Only a fixed vocabulary may refuse a row."""
    opening = Row(1, {"instruction": RUN})
    try:
        script = list(ShotReader(lexicon).shots([opening, *rows]))
    except AnimeGamerError as error:
        assert (lexicon, len(str(error).splitlines())) == (STARTER, 1)  # noqa: PT017
        return
    reader = ShotReader(lexicon)
    reader.add_people(name for shot in script for name in shot.names)
    for shot in script:
        is_form = lexicon or shot.instruction != shot.action
        cells = {
            name: shot.cell(name) or EMPTY_CELL for name in ("cast", "location", "time", "scene")
        }
        cells |= {"instruction" if is_form else "prompt": shot.instruction, "action": shot.action}
        assert reader.shot(Row(1, shot.cells | cells)) == shot


@pytest.mark.parametrize("lexicon", [None, OPEN, STARTER])
def test_two_thousand_shots_are_read_quickly(lexicon):
    lines = "Mira runs quickly on the beach at night", "She waves at Tomo", "Tomo eats in the town"
    rows = [Row(n, {"action": lines[n % 3]}) for n in range(2000)]
    list(ShotReader(lexicon).shots(rows[:3]))  # This loads the dictionary.
    start = time.process_time()
    assert len(list(ShotReader(lexicon).shots(rows))) == 2000
    assert time.process_time() - start < 5

"""Shot lists as CSV, workbooks and Markdown tables."""

import csv
import datetime
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from animegamer_core import AnimeGamerError
from animegamer_core.script.columns import RESULT_COLUMNS, Column, UnknownColumns
from animegamer_core.script.shot import Speech
from animegamer_core.script.shot_list import parse_file, parse_list, parse_script, read_list
from animegamer_core.script.vocabulary import Lexicon
from animegamer_core.starter.stories import VOCABULARY
from animegamer_core.story.stats import STAT_NAMES
from tests.lines import RUN, SLEEP, WAVE

CASES = Path(__file__).parents[1] / "cases"
STARTER = Lexicon(VOCABULARY.characters, VOCABULARY)
TABLE = [
    ["Shot", "Character", "Action", "Location", "Time", "Motion level", "Duration", "Dialogue"],
    ["1", "Mira with red scarf", "wave", "town", "day", "", "2.5", 'Wait, "you"; café!\nPlease.'],
    ["2", "MIRA", "runs", "The Beach", "", "4", "", ""],
    ["3", "", "sleeps gently", "meadow", "Night", "", "0:03", ""],
]


def saved(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue()


def workbook(merged=(), **worksheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in worksheets.items():
        worksheet = book.create_sheet(name.replace("_", " "))
        worksheet.sheet_state = "hidden" if name == "Hidden" else "visible"
        for row in rows:
            worksheet.append(row)
        for cells in merged:
            worksheet.merge_cells(cells)
    book.save(data := io.BytesIO())
    return data.getvalue()


def cells_of(shot_list):
    return [row.cells for row in shot_list.rows if row.kind != "aside"]


def case(name):
    return read_list(CASES / name).read(None).script


def test_a_list_reads_the_same_from_csv_and_from_a_workbook():
    script = case("shots.csv")
    assert case("shots.xlsx") == script
    assert len(script) == 20
    shots = {f"{shot.scene}-{shot.number}": shot for shot in script}
    assert [label for label, shot in shots.items() if not shot.cast] == (
        ["1-1", "1-4", "2-2", "4-4", "5-1"]
    )
    first = script[0]
    assert (first.size, first.angle, first.camera) == ("extreme wide", "high", "slow pan right")
    assert (first.location, first.time, first.transition) == ("Harbour town", "dusk", "fade in")
    assert shots["2-1"].names == ("Nao",)
    assert [speech.speaker for speech in shots["2-4"].speeches] == ["Nao", "Bolt"]
    assert shots["2-2"].speeches == (Speech("Bolt", "Mind the springs.", True),)


def test_a_chatbots_table_gives_shots_and_its_chat_gives_none():
    first, second = case("chatbot_table.md")
    assert (first.scene, first.number, first.size, first.duration) == ("1", "1", "wide", 2.5)
    assert (first.fields, first.dialogue) == ({"sound": "Gulls"}, "")
    assert (second.size, second.duration) == ("close-up", 3)
    assert second.speeches == (Speech("Nao", "Not tonight."),)


def test_image_prompts_chinese_titles_and_anime_timing():
    first, second = case("image_prompts.csv")
    assert (first.id, first.instruction) == ("1", "a courier on a sea wall, dusk")
    assert first.fields == {"video prompt": "she starts to run"}
    assert first.speeches == (Speech("Narrator", "Every night the lamps went out.", True),)
    assert second.speeches == ()
    assert [(s.number, s.size, s.action, s.duration) for s in case("chinese.csv")] == [
        ("1", "wide", "小直沿着海堤奔跑", 3),
        ("2", "close-up", "她抬头望向灯塔", 2),
    ]
    assert [shot.duration for shot in case("timing.csv")] == [3.5, 2.5, 1.5]


@given(
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
    st.permutations(range(len(TABLE[0]))),
    st.sampled_from([str.upper, str.lower, lambda title: f" {title.replace(' ', '_')} "]),
    st.sampled_from([[], [["Episode 1: the shot list"], []], [["sep=;"]], [["Description", "X"]]]),
    st.sampled_from([[], [[]], [[""] * 8]]),
)
def test_a_table_as_a_spreadsheet_saves_it_reads_like_a_clean_one(
    delimiter, encoding, order, spelling, title, empty
):
    header, *rows = ([row[column] for column in order] for row in TABLE)
    text = saved([*title, map(spelling, header), *empty, rows[0], *empty, *rows[1:]], delimiter)
    script = parse_file(text.encode(encoding), "list.csv").read(STARTER).script
    assert script == parse_script(saved(TABLE), STARTER)
    assert [(s.instruction, s.number, s.duration, s.dialogue, s.fields) for s in script] == [
        (WAVE, "1", 2.5, TABLE[1][-1], {}),
        (RUN, "2", None, "", {}),
        (SLEEP, "3", 3, "", {}),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Scene,Shot,Description,Time\nTown trip,1,Mira runs quickly on the beach,0:03",
        "Scene,Description,Motion\nBeach,Mira runs,quickly",
        "instruction,location,time\nCharacter: Mira; Motion: quickly run,beach,day",
        "| who | action | place |\n|---|:---:|---|\n| Mira | quickly run | beach |",
        'who,action,"Place\n(set)"\nMira,quickly run,beach\n,Total,',
    ],
)
def test_other_layouts_of_columns(text):
    assert [shot.instruction for shot in parse_script(text, STARTER)] == [RUN]


@pytest.mark.parametrize(
    ("text", "name", "values"),
    [
        ("action,time\na,2.5s\nb,3+12", "duration", ["2.5", "3.5"]),
        ("action,time\na,0:00-0:03\nb,0:03-0:05", "duration", ["3", "2"]),
        ("action,time\na,0-3s\nb,3-5s", "duration", ["3", "2"]),
        ("action,time\na,0:00\nb,0:03", "timecode", ["0:00", "0:03"]),
        ("action,time,duration\na,0:03,1", "timecode", ["0:03"]),
        ("action,time\na,06:00\nb,18:30", "time", ["06:00", "18:30"]),
        ("action,time\na,6 PM", "time", ["6 PM"]),
        ("action,Duration (frames)\na,36", "duration", ["1.5"]),
        ("action,Length (f)\na,48\nb,3s\nc,24-72", "duration", ["2", "3", "2"]),
        ("内容,尺（コマ）\na,48", "duration", ["2"]),
        ("action,Duration (ms)\na,500", "duration", ["0.5"]),
        ("action,Time [min]\na,1.5", "duration", ["90"]),
        ("action,Duration (m:ss)\na,4", "duration", ["4"]),
        ("action,time\na,TBD\nb,3–5 seconds\nc,?", "duration", [None, "4", None]),
        ("action,time\na,0-3s\nb,4-6s", "duration", ["3", "2"]),
        ('action,cast\na,Ren\nb,same\nc,""""\nd,TBD', "cast", ["Ren", "Ren", "Ren", None]),
        ('action\tsize\na\tCU\nb\t"\nc\t〃', "size", ["close-up"] * 3),
        ("action,place\na,ditto\nb,Dock\nc,\nd,同上", "location", [None, "Dock", None, "Dock"]),
        ("action,dialogue\na,?\nb,Same.", "dialogue", ["?", "Same."]),
        ("Sh. #,action\n1,a\n2,OMITTED", "shot", ["1"]),
        ("action,D/N\na,Night", "time", ["Night"]),
        ("action,Move\na,Pan", "camera", ["pan"]),
        ("Cam Move,What we see\nPan,a", "camera", ["pan"]),
        ("Cam,We see\nPan,a", "camera", ["pan"]),
        ("Camera,Cam. movement,On-screen\nB,Pan,a", "camera", ["pan"]),
        ("Cam Angle,What\u2019s happening\nLow,a", "angle", ["low"]),
        ("On screen,What we see\nNao,a", "action", ["a"]),
        ("action,秒數\na,3", "duration", ["3"]),
        ("内容,秒,コマ\na,3,12\nb,,6\nc,2,48", "duration", ["3.5", "0.25", "2"]),
        ("#,Shot,Visual\n1,Wide shot,a\n2,CU,b", "size", ["wide", "close-up"]),
        ("#,Shot,Visual\n1,1A,a", "shot", ["1A"]),
        ("shot,action\n2,a", "shot", ["2"]),
        ("action,Shot Type,Shot Size,Notes,Remarks\na,OTS,CU,b,c", "shot type", ["OTS"]),
        ("action,description\na,b", "description", ["b"]),
        ("action,description\n,b", "action", ["b"]),
        ("video_prompt,seed\na,1", "prompt", ["a"]),
        ("action,speaker,dialogue\na,Nao,Hi.", "dialogue", ["Nao: Hi."]),
        ("action,VO\na,NAO: Hi.", "dialogue", ["Nao (V.O.): Hi."]),
        ("action,audio\na,Gulls. NAO: Hi.; SFX: wind", "sound", ["Gulls.\nSFX: wind"]),
        (
            "action,audio\na,Gulls. NAO: Hi.\nb,VO: Once.",
            "dialogue",
            ["NAO: Hi.", "Narrator (V.O.): Once."],
        ),
        ("shot,action\nScene 2: Town,\n1,a\n2,b", "scene", ["2", "2"]),
        ("action,Lens (mm)\na,35", "lens mm", ["35"]),
        ("action,field: lens\na,'=35", "lens", ["=35"]),
        ('a cat\n"a dog, running; Seed: 2"\n', "action", ["a cat", "a dog, running"]),
    ],
)
def test_a_column_is_read_by_its_title_and_its_values(text, name, values):
    assert [cells.get(name) for cells in cells_of(parse_list(text, "a.csv"))] == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'instruction,place\n"{RUN}",town', "Line 2: The shot's background is given as both"),
        ("action,location,Place\nrun,town,town", "Line 1: the columns 'location' and 'Place'"),
        ('who,action,place,notes\nMira,run,town,"a\nb"\nMira,run,moon,', "Line 4: .*place 'moon'"),
        ('who,action,place\nMira,"run,town\n', "Line 2: a quotation mark"),
        ("who,action,place\nMira,run,town,now", "Line 2: there are more cells"),
        ("|who|action|\n|-|-|\n|Mira|run|now|", "Line 3: there are more cells"),
        ("who,action,place,duration\nMira,run,town,soon", "Line 2: The duration is 'soon'"),
        ("who,action,place,seed\nMira,run,town,1.2E+15", "Line 2: The shot's seed is"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_line_and_cause(text, message):
    with pytest.raises(AnimeGamerError, match=message):
        parse_script(text, STARTER)


def test_what_was_ignored_is_shown():
    text = "Episode 1,,\nArtist,Action,Notes\nJo,Mira eats a peach in the meadow,\n,,Hold on black"
    reading = parse_list(text, "a.csv").read(STARTER)
    assert reading.remarks == (
        "These columns are unknown, so they were kept with each shot as fields: 'Artist'.",
        "Line 1: 'Episode 1' was ignored, because it is not a shot that can be drawn.",
        "Line 3: 'peach' was ignored, because this world can't draw it.",
        "Line 4: 'Hold on black' was ignored, because it is not a shot that can be drawn.",
    )
    assert (reading.ignored_columns, reading.script[0].fields) == (("Artist",), {"artist": "Jo"})


def test_a_list_speaks_for_its_empty_columns_and_not_for_exported_results():
    assert RESULT_COLUMNS[:3] == STAT_NAMES
    reading = parse_list(
        saved([["prompt", "notes", "audio", *RESULT_COLUMNS], ["a", "", "", *"12345"]])
    )
    assert reading.read(None).given_cells == {"prompt", "notes", "dialogue", "sound"}
    assert cells_of(reading) == [{"prompt": "a"}]
    assert parse_list("a; Seed: 1\nb").read(None).given_cells == {"action", "seed"}


def test_a_prompt_is_the_instruction_with_no_world_and_a_field_with_one():
    text = saved(
        [["who", "action", "place", "prompt"], ["Mira", "quickly run", "beach", "1. A  b"]]
    )
    (shot,) = parse_script(text, STARTER)
    assert (shot.instruction, shot.fields) == (RUN, {"prompt": "1. A  b"})
    assert parse_script(text)[0].instruction == "1. A  b"


ROWS = [["1", "Nao runs along the wall.", "35"], ["2", "Nao stops.", "50"]]


@pytest.mark.parametrize("header", [[], [["Nr", "Bild", "Optik"]]])
@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.csv", lambda rows: saved([["My film"], *rows], ";").encode()),
        ("", lambda rows: saved(rows, "\t").encode()),
        ("a.xlsx", lambda rows: workbook(Shots=[["My film"], *rows])),
    ],
)
def test_the_user_says_which_unknown_column_is_which(header, name, save):
    data, titles = save(header + ROWS), header[0] if header else [f"Column {n}" for n in "123"]
    with pytest.raises(UnknownColumns, match=f"'{titles[1]}'.*Play panel") as caught:
        parse_file(data, name)
    assert caught.value.columns == tuple(map(Column, titles, ROWS[0], ["field"] * 3))
    assert cells_of(parse_file(data, name, {0: "", 1: "action"})) == [
        {"action": action, titles[2].lower(): lens} for _, action, lens in ROWS
    ]


def test_the_users_choice_overrides_a_title():
    text = "action,location,Place\nrun,town,beach"
    shot_list = parse_list(text, columns={0: "prompt", 1: "field"})
    assert cells_of(shot_list) == [
        {"prompt": "run", "column 2 location": "town", "location": "beach"}
    ]
    with pytest.raises(AnimeGamerError, match="can't hold 'colour'"):
        parse_list(text, columns={0: "colour"})


@pytest.mark.parametrize("path", [*CASES.glob("*.csv"), *CASES.glob("*.md")], ids=lambda p: p.name)
def test_choosing_the_columns_that_were_recognised_changes_nothing(path):
    found = read_list(path)
    assert read_list(path, dict(enumerate(column.cell for column in found.columns))) == found


def test_several_markdown_tables_take_their_scenes_from_their_headings():
    text = """Sure!

| Character | Description |
|---|---|
| Nao | A courier |

## Scene 1: The harbour
| Shot | Visual | Dialogue |
|:-|:-|:-|
| 1 | **Nao** [runs](x) \\| trips <lora:nao:1> | NAO: Oh.<br>BOLT: Up! |
Shall I go on?

**Scene 2 – The workshop**

Shot | Visual
--- | ---
1 | Bolt *waits*.
"""
    shot_list = parse_list(text)
    first = {"action": "Nao runs | trips <lora:nao:1>", "dialogue": "NAO: Oh.\nBOLT: Up!"}
    assert cells_of(shot_list) == [
        {"scene": "1", "shot": "1"} | first,
        {"scene": "2", "shot": "1", "action": "Bolt waits."},
    ]
    assert "left out" in shot_list.remarks[0]


def test_what_excel_makes_of_typed_values_is_undone():
    rows = [
        ["Shot", "Action", "Duration", "Seed"],
        [datetime.date(2025, 1, 2), "a", datetime.time(0, 4), 123456789012345],
        [2.0, "b", datetime.timedelta(hours=1, minutes=30), 7.0],
    ]
    shot_list = parse_file(workbook(Shots=rows), "misnamed.csv")
    assert cells_of(shot_list) == [
        {"shot": "1-2", "action": "a", "duration": "4", "seed": "123456789012345"},
        {"shot": "2", "action": "b", "duration": "90", "seed": "7"},
    ]
    assert "was read as 1-2" in shot_list.remarks[0]
    data = workbook(Shots=[["Action", "Time"], ["a", datetime.time(0, 0, 2, 500_000)]])
    assert cells_of(parse_file(data, "a.xlsx")) == [{"action": "a", "duration": "2.5"}]


@pytest.mark.parametrize(("number_format", "seconds"), [("h:mm", "4"), ("h:mm:ss", "240")])
def test_a_time_in_a_workbook_is_read_as_it_is_shown(number_format, seconds):
    book = openpyxl.Workbook()
    for row in (["Action", "Duration"], ["a", datetime.time(0, 0, 3)], ["b", datetime.time(0, 4)]):
        book.active.append(row)
    book.active["B3"].number_format = number_format
    book.save(data := io.BytesIO())
    assert [c["duration"] for c in cells_of(parse_file(data.getvalue(), "a.xlsx"))] == [
        "3",
        seconds,
    ]


@pytest.mark.parametrize(
    "layout",
    [
        "Shot,Action\nSCENE 1 - {},\n1,a\n2,b\nSCENE 2 - {},\n1,c",
        "{}\nShot,Action\n1,a\n2,b\n,{}\n1,c",
        "Scene,Action\n{},a\nsame,b\n{},c",
        "## Scene 1: {}\n|Action|\n|-|\n|a|\n|b|\n\n## Scene 2: {}\n|Action|\n|-|\n|c|",
    ],
)
def test_a_scene_heading_gives_the_location_and_time(layout):
    text = layout.format("INT. KITCHEN - NIGHT", "EXT. YARD - CONTINUOUS")
    script = parse_list(text, "a.csv").read(None).script
    assert [(shot.location.lower(), shot.time) for shot in script] == (
        [("kitchen", "night"), ("kitchen", "night"), ("yard", "night")]
    )


def test_a_timeline_runs_across_tables_and_an_estimate_is_remarked_on():
    table = "|Action|Time|\n|-|-|\n|a|{}|\n\n"
    shot_list = parse_list("".join(map(table.format, ["0-10s", "10-14s", "2-3s"])))
    assert [cells["duration"] for cells in cells_of(shot_list)] == ["10", "4", "2.5"]
    assert shot_list.remarks == (
        "A duration that is an estimate, such as '2-3s', was read as the middle of its range.",
    )


def test_a_shot_that_spans_merged_rows_is_one_shot():
    rows = [
        ["Shot", "Action", "Cast", "Dialogue"],
        [1, "a", "Nao", "Hi."],
        [None] * 3 + ["Bye."],
        [2, "b"],
    ]
    assert cells_of(parse_file(workbook(["A2:A3", "B2:B3", "C2:C4"], Shots=rows), "a.xlsx")) == [
        {"shot": "1", "action": "a", "cast": "Nao", "dialogue": "Hi.\nBye."},
        {"shot": "2", "action": "b", "cast": "Nao"},
    ]


def test_every_visible_worksheet_of_shots_is_read():
    header = ["Shot", "Action"]
    data = workbook(
        Cast=[["Character", "Description"], ["Nao", "A courier"]],
        Scene_1=[header, [1, "a"]],
        Empty=[],
        Scene_2=[header, [1, "b"]],
        Hidden=[header, [1, "c"]],
    )
    shot_list = parse_file(data, "a.xlsx")
    assert [(cells["scene"], cells["action"]) for cells in cells_of(shot_list)] == [
        ("1", "a"),
        ("2", "b"),
    ]
    assert shot_list.remarks == (
        "These tables were left out, because their columns differ from the shot list's: 'Cast'.",
    )


def test_a_small_workbook_that_would_fill_the_memory_is_refused():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "action"
    book.save(sparse := io.BytesIO())
    with pytest.raises(AnimeGamerError, match="can't be read as a workbook"):
        parse_file(sparse.getvalue(), "a.xlsx")
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("xl/sharedStrings.xml", bytes(10**8 + 1))
    with pytest.raises(AnimeGamerError, match="unpacks to over 100 MB"):
        parse_file(packed.getvalue(), "a.xlsx")


def test_limits_count_shots_and_not_lines():
    rows = [["prompt", "dialogue"], *[["a cat", "NAO: Hi.\n" * 8]] * 2000]
    script = parse_script(saved(rows))
    assert (len(script), len(script[-1].speeches)) == (2000, 8)

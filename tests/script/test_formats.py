"""Typed lines, cells, encodings, and the formats that are refused."""

import io
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from animegamer_core import AnimeGamerError
from animegamer_core.script.cells import KNOWN_CELLS, checked_cells, with_cells
from animegamer_core.script.formats.typed import typed_row
from animegamer_core.script.instruction import parse_instruction
from animegamer_core.script.shot import EMPTY_CELL, Shot, Speech, parse_speeches
from animegamer_core.script.shot_list import (
    MAX_BYTES,
    MAX_SHOTS,
    looks_typed,
    parse_file,
    parse_list,
    parse_script,
    read_list,
)
from animegamer_core.script.vocabulary import Lexicon
from animegamer_core.starter.stories import VOCABULARY
from tests.lines import RUN, WAVE
from tests.story.strategies import instructions

STARTER, OPEN = Lexicon(VOCABULARY.characters, VOCABULARY), Lexicon(("Qiqi",))
FORM = {"instruction": RUN[:-1]}
LOCK = f"001-{'a' * 16}"


@given(
    instructions,
    st.permutations(["character", "motion", "background"]),
    st.sampled_from([str.title, str.upper, str.lower]),
    st.sampled_from([(": ", "; "), (":", ";"), ("：", "；"), (" : ", " | "), (":\xa0", ", ")]),
    st.sampled_from(["", "1. ", "12) ", "- ", "• ", "\t", "1.\t"]),
)
def test_any_way_of_typing_a_line_reads_the_same(instruction, order, case, marks, bullet):
    colon, separator = marks
    typed = separator.join(f"{case(part)}{colon}{getattr(instruction, part)}" for part in order)
    assert parse_script(bullet + typed) == parse_script(str(instruction))
    assert [shot.instruction for shot in parse_script(bullet + typed)] == [str(instruction)]
    assert parse_instruction(str(instruction)) == instruction


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        (
            f"{RUN} Seed: 7; Dialogue: Wait. Look; see: a bird!",
            FORM | {"seed": "7", "dialogue": "Wait. Look; see: a bird!"},
        ),
        (f"{RUN[:-1]}; Lens Type: 35mm; Id: a-1", FORM | {"lens type": "35mm", "id": "a-1"}),
        (f"# title\n\nShot 3: {RUN}", FORM),
        (f"```text\n{RUN}\n```", FORM),
        (
            f'{RUN} Notes: a; Dialogue = "b;\\nseed: 1"',
            FORM | {"notes": "a", "dialogue": "b;\nseed: 1"},
        ),
        ("Character: Mira; Action: quickly run; Location: beach; Time: day", FORM),
        ("Motion: jump", {"instruction": "Motion: jump"}),
        (
            "1girl; style: anime, (rain:1.2); Seed: 3",
            {"action": "1girl; style: anime, (rain:1.2)", "seed": "3"},
        ),
        ("2.5D cat, background: a lake", {"action": "2.5D cat, background: a lake"}),
        ("a cat; angle: low; location: beach", {"action": "a cat; angle: low; location: beach"}),
        ('a cat; Id: x; Size = "CU"', {"action": "a cat", "id": "x", "size": "close-up"}),
        ('Prompt = "1. A  b"; Cast = ""', {"prompt": "1. A  b", "cast": EMPTY_CELL}),
        (
            "Tomo runs. Note: late; Scene: 2",
            {"action": "Tomo runs.", "notes": "late", "scene": "2"},
        ),
        ("# character, action, location\nKiko", {"action": "Kiko"}),
        ("Continue", {"action": "Continue", "transition": "continue"}),
        ("none", {"action": "none"}),
        ("<lora:nao:0.8> a girl", {"action": "<lora:nao:0.8> a girl"}),
        ("{red|blue} cat, [a:b:0.5]", {"action": "{red|blue} cat, [a:b:0.5]"}),
    ],
)
def test_fields_comments_and_free_prompts(text, cells):
    shot_list = parse_list(text)
    assert shot_list.is_typed
    assert [row.cells for row in shot_list.rows] == [cells]


@pytest.mark.parametrize("name", [*sorted(KNOWN_CELLS), "lens type"])
@pytest.mark.parametrize("opening", ["", "a cat; ", f"{RUN}; "])
def test_any_cell_can_be_given_exactly_on_any_line(name, opening):
    value = LOCK if name == "lock" else "3"
    line = f'{opening}{name.capitalize()} = "{value}"'
    if opening and name in typed_row(opening[:-2]).cells:
        with pytest.raises(AnimeGamerError, match="given twice"):
            typed_row(line)
    else:
        assert typed_row(line).cells[name] == value


@pytest.mark.parametrize(
    ("name", "spellings", "value"),
    [
        ("size", "CU|Close Up|c.u.|Close-up (CU)|closeup shot|特写|アップ|ＣＵ", "close-up"),
        ("size", "EWS|Extreme Long Shot|大远景", "extreme wide"),
        ("size", "Two shot|2-shot", "two shot"),
        ("size", "Choker on Nao", "Choker on Nao"),
        ("angle", "Low Angle|LOW|アオリ|仰拍", "low"),
        ("camera", "FIX|Static shot|固定", "static"),
        ("camera", "Slow Pan right", "slow pan right"),
        ("transition", "DISSOLVE TO:|O.L.|叠化", "dissolve"),
        ("duration", '2.5|2,5 s|2.5s|2+12|2 + 12|00:00:02:12|60f|60 frames|2秒12コマ|2.5"', "2.5"),
        ("duration", "0:03|00:00:03|0:00-0:03|0:10 – 0:13|0-3s|~3 sec.|３秒|3000ms", "3"),
        ("duration", "1:30|1m30s|1.5 min", "90"),
        ("duration", ".5|0+12", "0.5"),
        ("duration", "2-3s|2–3 seconds|2 to 3|~2-3s|2～3秒|48-72f", "2.5"),
        ("seed", "7|007|7.0", "7"),
        ("cast", "N/A|n/a|-|—|None|无|なし|(none)|nobody", EMPTY_CELL),
        ("dialogue", "N/A|-|—|无", None),
        ("duration", "-|N/A| ", None),
        ("lens", "-", "-"),
    ],
)
def test_each_value_has_one_normal_form(name, spellings, value):
    assert {checked_cells({name: text}).get(name) for text in spellings.split("|")} == {value}


@pytest.mark.parametrize("opening", [f"{RUN} Id: a; ", "Mira runs; ", 'Prompt = "A pier"; '])
def test_a_cell_can_be_added_by_hand_after_a_quoted_one(opening):
    cells = typed_row(f'{opening}Cast = "Kiko"; Dialogue: Hi; Time = "dusk"').cells
    assert [cells[name] for name in ("cast", "dialogue", "time")] == ["Kiko", "Hi", "dusk"]
    assert cells.get("id", "a") == "a"


def test_cells_set_and_clear_the_parts_of_a_shot():
    cells = {"id": "a", "shot": "2", "seed": "0", "duration": "36f", "lock": LOCK, "lens": "35"}
    shot = with_cells(Shot("x"), cells | {"cast": "Nao", "action": "runs"})
    assert shot == Shot(
        "x", "a", number="2", seed=0, duration=1.5, lock=LOCK, fields={"lens": "35"}
    )
    assert with_cells(shot, dict.fromkeys(cells, "")) == Shot("x")
    assert with_cells(shot, dict.fromkeys(cells, EMPTY_CELL)) == Shot("x")
    with pytest.raises(AnimeGamerError, match="can't be named"):
        with_cells(shot, {"a;b": "x"})
    with pytest.raises(AnimeGamerError, match="Can't read the keys"):
        with_cells(with_cells(shot, {"keys": "sideways"}), {"transition": "continue"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# only a comment", "script is empty"),
        (f"{RUN}\nCharacter: Mira; Motion: ; Background: x", "Line 2: .* has no Motion"),
        (f"{RUN}\nNotes: Tomo should run", "Line 2: .*is not a shot"),
        (f"{RUN} {RUN}", "Character twice"),
        (f"{RUN} Seed: lucky", "whole number"),
        (f"{RUN} Seed: 1; seed: 2", "twice"),
        (f"{RUN} Duration: 3-2s", "Give one length"),
        (f"{RUN} Duration: 601", "up to 600"),
        (f"{RUN} Lock: x", "not the id of a saved turn"),
        (f"{RUN} Id: {'x' * 81}", "Shorten it to 80"),
        ("x" * 2001, "Shorten it"),
        ("x\n" * (MAX_SHOTS + 1), "over 10,000 shots"),
        ("prompt\n" + "x\n" * (MAX_SHOTS + 1), "over 10,000 shots"),
        ("#" * (MAX_BYTES + 1), "over 5 MB"),
    ],
    ids=range(14),
)
def test_mistakes_are_named(text, message):
    with pytest.raises(AnimeGamerError, match=message):
        parse_script(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, encoding, newline):
    text = f"{WAVE} Dialogue: Café?\n{RUN}\n"
    (tmp_path / "script.txt").write_bytes(text.replace("\n", newline).encode(encoding))
    assert read_list(tmp_path / "script.txt").read(None).script == parse_script(text)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp932", "待って！海へ行こう"),
        ("gbk", "等等我！我们去海边吧"),
        ("cp950", "等等我！我們去海邊吧"),
        ("cp949", "기다려! 바다에 가자"),
        ("cp1251", "Подожди меня!"),
        ("cp1250", "Cześć! Gdzie byłeś?"),
        ("cp1252", "Ça va très bien. Merci et à bientôt !"),
        pytest.param(
            "cp1252",
            "Ça va très bien",
            marks=pytest.mark.xfail(strict=True, reason="chardet takes so little text for Slovak."),
        ),
        ("cp1252", "¡Mañana!"),
        ("cp1252", "“Grüße” – très bien…"),
    ],
)
def test_a_windows_code_page_is_recognised_and_named(encoding, words):
    reading = parse_file(f"prompt,dialogue\na cat,{words}".encode(encoding), "s.csv").read(None)
    assert reading.script[0].dialogue == words
    assert reading.remarks[0].startswith("The file was read as ")


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", "等等我！我们去海边吧"),
        ("cp932", "待って！海へ行こう"),
        ("cp949", "기다려! 바다에 가자"),
    ],
)
def test_one_line_of_dialogue_tells_the_code_page_of_an_english_list(encoding, words):
    text = (
        (Path(__file__).parents[1] / "cases/shots.csv")
        .read_text("utf-8")
        .replace("Not tonight. Please.", words)
    )
    assert words in parse_file(text.encode(encoding), "s.csv").read(None).script[2].dialogue


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("%PDF-1.4\n1 0 obj", "PDF"),
        ("{\\rtf1\\ansi Nao runs.}", "RTF"),
        ("<!DOCTYPE html>\n<p>Nao runs.</p>", "HTML"),
        ("<table><tr><td>Nao runs.</td></tr></table>", "HTML"),
        ('<?xml version="1.0"?>\n<document/>', "XML"),
        ("<shots>\n<shot>Nao runs.</shot>", "XML"),
        ('```json\n[\n  {"action": "Nao runs."}\n]\n```', "JSON"),
        ('["Nao runs.", "Nao stops."]', "JSON"),
        ("shots:\n  - action: Nao runs.\n    size: wide", "YAML"),
        ("1\r\n00:00:01,000 --> 00:00:02,000\r\nHello.", "subtitle"),
        ('Here is the JSON:\n```json\n[\n {"shot": 1}\n]\n```\nEnjoy!', "JSON"),
        ('Here is the JSON:\n[\n {"shot": 1}\n]', "JSON"),
        ("0:00:01.000,0:00:03.000\nHi", "subtitle"),
        ("WEBVTT\n\n00:01.000 --> 00:02.000\nHello.", "subtitle"),
    ],
)
def test_text_in_another_format_is_refused_by_name(text, kind):
    with pytest.raises(AnimeGamerError, match=f"^The text is .*{kind}"):
        parse_list(text)
    for name in ("list.txt", "list.csv", "list.fountain", "list.fdx"):
        with pytest.raises(AnimeGamerError, match=f"(?i)^{name} is .*{kind}"):
            parse_file(text.encode(), name)


@pytest.mark.parametrize(
    "text",
    [
        "**Shot 1: Wide**\n- **Action:** Mira runs.\n- **Duration:** 3s",
        "### Shot 1\nAction: Mira runs.\nDuration: 3s",
        "1. **Wide** – Mira runs. (3s)\n2. **Close-up** – Tomo waves. (2s)",
        "好的，分镜如下：\n\n1. Mira runs.\n2. Tomo waves.",
        "Sure! Here's your shot list.\nMira runs.",
        "- Mira runs.\n- Tomo waves.\n\nHope this helps!",
    ],
)
def test_chat_that_is_no_table_is_refused_by_name(text):
    with pytest.raises(AnimeGamerError, match=r"^a.md is a chatbot's answer or an outline"):
        parse_list(text, "a.md")


def test_typed_lines_are_not_taken_for_chat():
    text = "# Here are the shots:\n1. Here is Mira.\n- **very** tall tower\nCamera: low, a cat"
    assert len(parse_script(text)) == 3
    assert len(parse_script(f"{RUN}\n```\n{WAVE}\n```")) == 2


@pytest.mark.parametrize(
    "fenced", ["Shot,Action\n1,Mira runs\n2,Tomo waves", "Mira runs\nTomo waves"]
)
def test_only_the_fence_is_read_from_chat(fenced):
    reading = parse_list(f"Here:\n\n```csv\n{fenced}\n```\nMore, or fewer?").read(None)
    assert [shot.action for shot in reading.script] == ["Mira runs", "Tomo waves"]
    assert (
        reading.remarks[0]
        == "Line 1: 'Here:' was ignored, because it is not a shot that can be drawn."
    )


@pytest.mark.parametrize(
    ("dialogue", "speeches"),
    [
        ("ハル「待って！」アキ（OFF）「遅いよ」", [("ハル", "待って！"), ("アキ", "遅いよ", True)]),
        ("REN: No. TAK: Yes.", [("Ren", "No."), ("Tak", "Yes.")]),
        ("Ren: No. / Tak (O.S.): Yes.", [("Ren", "No."), ("Tak", "Yes.", True)]),
        ("小明：你好！ 小红：早。", [("小明", "你好！"), ("小红", "早。")]),
        ("（画外音）老师：上课了", [("老师", "上课了", True)]),
        ("(V.O.) It was cold.", [("", "It was cold.", True)]),
        ("REN\nNo way.\nTAK (V.O.)\nYes.", [("Ren", "No way."), ("Tak", "Yes.", True)]),
        (
            "A (ON RADIO): a\nB (FILTERED): b\nC: (on phone) c",
            [(n, n.lower(), True) for n in "ABC"],
        ),
        ("REN (INTO PHONE): Stop. Look: A bird!", [("Ren", "Stop. Look: A bird!")]),
        ("(takes off hat) We go at 5:30.", [("", "(takes off hat) We go at 5:30.")]),
        ("We go at 5:30.\nSTOP", [("", "We go at 5:30."), ("", "STOP")]),
    ],
)
def test_dialogue_is_split_into_speeches(dialogue, speeches):
    assert parse_speeches(dialogue) == tuple(Speech(*speech) for speech in speeches)


def archive(member):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as file:
        file.writestr(member, "Nao runs.")
    return data.getvalue()


def picture():
    Image.new("RGB", (4, 4)).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


@pytest.mark.parametrize(
    ("data", "name", "message"),
    [
        (archive("word/document.xml"), "list.xlsx", "a Word document"),
        (archive("Index/Document.iwa"), "list.csv", "a Pages"),
        (archive("project.rdf"), "list", "a Celtx project"),
        (archive("a.txt"), "list.zip", "a ZIP archive"),
        (archive("xl/workbook.xml")[:40], "list.xlsx", "damaged"),
        (archive("xl/workbook.xml"), "list.xlsx", "can't be read as a workbook"),
        (b"\xd0\xcf\x11\xe0" + "WordDocument".encode("utf-16-le"), "list.xls", "a Word document"),
        (picture(), "list.txt", "image/png"),
        (picture(), "list.PNG", "a picture"),
        (b"Nao runs.", "list.srt", "a subtitle file"),
    ],
    ids=range(10),
)
def test_a_file_in_another_format_is_refused_by_name(data, name, message):
    with pytest.raises(AnimeGamerError, match=message):
        parse_file(data, name)


def test_a_line_that_would_pass_for_another_format_is_told_apart():
    others = ["action", "EXT. BEACH", "shot, camera, action", '{"a": 1}', "a\tb", "<p>a", "```"]
    assert [line for line in others if looks_typed(line)] == []
    assert all(map(looks_typed, [RUN, "a cat, running", 'Prompt = "action"', "a | b"]))


FRAGMENTS = [
    *("Character:", "Motion:", "Background:", "Seed:", "; Notes: ", ' = "', "\\", "# ", "1. "),
    *(";", ".", "\n", "\n\n", "1", " ", '"', "\t", ",", "|", "/*", "*/", "[[", "-", "0:03"),
    *("action", ", camera, action", "who,action\n", "shot,action,time,audio,frames\n"),
    *("EXT. A\n\n", "MIRA\n", "CLOSE ON ", "Mira ", "runs ", "in town", "|a|action|\n|-|-|\n"),
]


@given(
    st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=14).map("".join),
    st.sampled_from([None, STARTER, OPEN]),
    st.sampled_from(["", "a.csv", "a.fountain", "a.md"]),
)
def test_any_text_is_read_or_refused_in_one_line(text, lexicon, name):
    try:
        shot_list = parse_list(text, name)
        reading = shot_list.read(lexicon)
        outcome = [*reading.remarks]
        outcome += [shot.instruction for shot in reading.script if shot_list.is_typed]
    except AnimeGamerError as error:
        outcome = [str(error)]
    assert all(len(item.splitlines()) == 1 for item in outcome)

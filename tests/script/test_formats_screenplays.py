"""Screenplays in Fountain and Final Draft."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from animegamer_core import AnimeGamerError
from animegamer_core.script.shot import Speech
from animegamer_core.script.shot_list import parse_list, parse_script, read_list
from animegamer_core.script.vocabulary import Lexicon
from animegamer_core.starter.stories import VOCABULARY
from tests.lines import RUN, SCREENPLAY, WAVE

CASES = Path(__file__).parents[1] / "cases"
STARTER, OPEN = Lexicon(VOCABULARY.characters, VOCABULARY), Lexicon(("Qiqi",))


def cells_of(text, name="a.fountain"):
    return [row.cells for row in parse_list(text, name).rows if row.kind == "paragraph"]


def test_a_screenplay_gives_a_shot_for_each_action_with_its_dialogue():
    reading = parse_list(SCREENPLAY.replace("\n", "\r\n")).read(STARTER)
    assert [(s.instruction, s.scene, s.dialogue) for s in reading.script] == [
        (WAVE, "1A", "MIRA (O.S.): (softly) Over here!\nTOMO: Coming."),
        (RUN, "2", "MIRA: Race you."),
        (RUN.replace("quickly run", "eat"), "2", ""),
    ]
    assert reading.remarks == (
        "Line 8: 'Gulls circle.' was ignored, because it is not a shot that can be drawn.",
        "Line 23: 'The waves roll in.' was ignored, because it is not a shot that can be drawn.",
    )
    assert "dialogue" in reading.given_cells
    assert parse_script(SCREENPLAY)[-1].instruction == "Mira runs quickly, then eats."


def test_directions_and_transitions_go_with_the_next_shot_and_a_fade_out_with_the_last():
    harbour = {"scene": "1", "location": "HARBOUR TOWN", "time": "dusk"}
    workshop = {"scene": "2", "location": "BOLT'S WORKSHOP", "time": "night"}
    rows = read_list(CASES / "last_lantern.fountain").rows
    assert [row.cells for row in rows] == [
        harbour
        | {"action": "Lanterns go out one by one along the sea wall.", "transition": "fade in"},
        harbour | {"action": "NAO (12) sprints past with a parcel. Dr. Imai waves from a doorway."},
        harbour
        | {"action": "She stops running and looks up.", "size": "close-up", "subject": "NAO"}
        | {"dialogue": "NAO: Not tonight. Please."},
        workshop | {"action": "FADED POSTERS cover every wall.", "transition": "dissolve"},
        workshop
        | {"action": "Nao bursts in, dripping wet.", "dialogue": "BOLT (O.S.): Mind the springs."},
        workshop
        | {"action": "It lies in pieces on the bench.", "size": "insert", "subject": "THE LANTERN"},
        workshop
        | {"action": "Bolt rolls out from under the bench."}
        | {"dialogue": "NAO'S AUNT (V.O.): (on the radio) Come home, Nao."},
        harbour
        | {"scene": "3", "time": "morning", "action": "Fishing boats come home."}
        | {"transition": "fade out"},
    ]
    assert [row.line for row in rows] == [7, 9, 13, 22, 24, 31, 35, 43]


@pytest.mark.parametrize(
    ("heading", "location", "time"),
    [
        ("INT. HOUSE - KITCHEN - NIGHT", "HOUSE - KITCHEN", "night"),
        ("INT. HOUSE - DAY ROOM", "HOUSE - DAY ROOM", None),
        ("int./ext. Nao's van -- early morning (1985)", "Nao's van", "early morning"),
        ("EXT. ST. MARY'S. NIGHT.", "ST. MARY'S", "night"),
        ("2 EXT. PIER – MOMENTS LATER 2", "PIER", "dusk"),
        ("INT. BEDROOM NIGHT", "BEDROOM", "night"),
        ("INT. HALL EARLY MORNING (1985)", "HALL", "early morning"),
        ("EXT. PIER CONTINUOUS", "PIER", "dusk"),
        ("INT. CAFE SUNSET - DAY", "CAFE SUNSET", "day"),
        ("EXT. TEMPLE OF DAWN", "TEMPLE OF DAWN", None),
        (".THE VOID", "THE VOID", None),
        ("**EXT. PIER - DAY**", "PIER", "day"),
    ],
)
def test_a_heading_gives_the_location_and_time(heading, location, time):
    cells = cells_of(f"EXT. TOWN - DUSK\n\nRain.\n\n{heading}\nNao runs.")[1]
    assert (cells["scene"], cells["location"], cells.get("time")) == ("2", location, time)
    assert cells["action"] == "Nao runs."


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("CUT FLOWERS LIE ABOUT.", [{"action": "CUT FLOWERS LIE ABOUT."}]),
        ("Close on her heels, a dog runs.", [{"action": "Close on her heels, a dog runs."}]),
        ("WIDE SHOT\nNao runs.", [{"size": "wide", "action": "Nao runs."}]),
        ("LOW ANGLE\n\nNao runs.", [{"angle": "low", "action": "Nao runs."}]),
        ("NAO'S POV\n\nThe sea.", [{"size": "point of view", "action": "The sea."}]),
        (
            "CLOSE ON her hand as it shakes.",
            [{"size": "close-up", "action": "her hand as it shakes."}],
        ),
        (
            "INSERT: A MAP\n\nBACK TO SCENE",
            [{"size": "insert", "subject": "A MAP", "action": "A MAP"}],
        ),
        ("NAO (CONT'D)\nHi.\n\nBOLT ^\nHo.", [{"dialogue": "NAO: Hi.\nBOLT: Ho."}]),
        ("# Act 1\n\n= An outline.\n\n===\n\n> THE END <\n\n[[a\n\nb]]", []),
        ("Nao runs. /* never closed", [{"action": "Nao runs. /* never closed"}]),
    ],
)
def test_each_kind_of_paragraph(text, rows):
    assert cells_of(text) == rows


def summary_of(text, name=""):
    return [(s.location, s.action, s.dialogue) for s in parse_list(text, name).read(None).script]


@pytest.mark.parametrize("name", ["a.txt", "a.fountain"])
@pytest.mark.parametrize("opening", ["", "FADE IN:\n", "Title: Soup\n"])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("case", [str.upper, str.title, str.lower])
def test_a_screenplay_needs_no_blank_lines_or_capital_headings(name, opening, gap, case):
    text = (
        f"{opening}{case('INT. KITCHEN - DAY')}\nRen stirs the\nsoup.\nTAK\n(low)\nSmells good.\n"
        f"Ren shrugs.{gap}{case('EXT. YARD - NIGHT')}\nTak digs.\n"
    )
    assert [(place.lower(), *rest) for place, *rest in summary_of(text, name)] == [
        ("kitchen", "Ren stirs the soup.", "TAK: (low) Smells good."),
        ("kitchen", "Ren shrugs.", ""),
        ("yard", "Tak digs.", ""),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "INT. KITCHEN - DAY\nEXT. YARD - NIGHT",
        "INT. KITCHEN - DAY. Ren stirs.\nTak digs.",
        "Int. kitchen, warm light, anime\n\nExt. shot of a castle at night\n\na cat",
        "a cat on a roof\nEXT. BEACH - NIGHT\na dog in the surf",
    ],
)
def test_prompts_that_resemble_headings_stay_typed(text):
    assert parse_list(text, "a.txt").is_typed


@pytest.mark.parametrize(
    ("text", "location", "action", "dialogue"),
    [
        ("THE DOOR OPENS.\nMcCoy runs in.", "BARN", "THE DOOR OPENS. McCoy runs in.", ""),
        ("THE DOOR BURSTS OPEN\nRen runs.", "BARN", "THE DOOR BURSTS OPEN Ren runs.", ""),
        ("BOOM!\nRen falls.", "BARN", "BOOM! Ren falls.", ""),
        (
            "Rain.\n\nTOM JR.\nHi.\nHo.\n\nMcCOY\nNo.",
            "BARN",
            "Rain.",
            "TOM JR.: Hi. Ho.\nMcCOY: No.",
        ),
        ("KITCHEN\n\nRen eats.", "KITCHEN", "Ren eats.", ""),
        ("REN'S ROOM - LATER\n\nRen eats.", "REN'S ROOM", "Ren eats.", ""),
        ("AT THE SHED\nRen eats.", "SHED", "Ren eats.", ""),
        (
            "Rain.\n\nTAK: Hi.\n\nREN (O.S.): Ho.\nTAK: No.",
            "BARN",
            "Rain.",
            "TAK: Hi.\nREN (O.S.): Ho.\nTAK: No.",
        ),
        (
            "Rain.\n\nTAK\nHi.\n(MORE)\n\n(CONTINUED)\n\n2.\n\n"
            "1   CONTINUED: (2)   1\nTAK (CONT'D)\nHo.",
            "BARN",
            "Rain.",
            "TAK: Hi.\nTAK: Ho.",
        ),
    ],
)
def test_capitals_may_be_action_a_place_a_speaker_or_a_page_break(text, location, action, dialogue):
    (cells,) = cells_of(f"INT. BARN - DAY\n\n{text}")
    assert (cells["location"], cells["scene"], cells["time"]) == (location, "1", "day")
    assert (cells["action"], cells.get("dialogue", "")) == (action, dialogue)


@pytest.mark.parametrize(
    "line",
    ["BOOM!", "SILENCE", "REN", "REN RUNS", "HER HANDS", "A GUNSHOT", "!KITCHEN", "SFX: A bell."],
)
def test_capitals_that_name_no_place_stay_action(line):
    cells = cells_of(f"INT. BARN - DAY\n\nRen waits.\n\n{line}")[1]
    assert (cells["location"], cells["action"]) == ("BARN", line.lstrip("!"))


@pytest.mark.parametrize(
    "title", ["MONTAGE - REN TRAVELS\n", "SERIES OF SHOTS:", "Montage: a trip"]
)
@pytest.mark.parametrize("mark", ["-- ", "—", "A) "])
def test_a_montage_has_a_shot_for_each_line_and_no_location(title, mark):
    items = f"{mark}Ren changes\na tyre.\n{mark}Tak sleeps."
    text = f"INT. VAN - DAY\n\nRen drives.\n\n{title}\n{items}\n\nEND MONTAGE\n\nRen stops."
    assert [(place.upper(), action) for place, action, _ in summary_of(text)] == [
        ("VAN", "Ren drives."),
        ("", "Ren changes a tyre."),
        ("", "Tak sleeps."),
        ("VAN", "Ren stops."),
    ]


def test_a_long_speech_or_paragraph_is_kept_whole():
    rows = cells_of(f"{'*Rain* falls. ' * 500}\n\n" + "NAO\nNot tonight.\n\n" * 500)
    assert " ".join(row.get("action", "") for row in rows).count("Rain falls.") == 500
    assert sum(row.get("dialogue", "").count("NAO: Not tonight.") for row in rows) == 500


STRAY_LINES = [
    "EXT. PIER",
    "NAO",
    "Nao runs.",
    "CLOSE ON",
    "CUT TO:",
    "",
    "",
    "-",
    "(beat)",
    "/*",
    "12.",
    "@",
    "!",
    ".",
]


@given(st.lists(st.sampled_from(STRAY_LINES), max_size=12), st.sampled_from([None, OPEN]))
def test_a_screenplay_is_never_refused_for_a_stray_line(lines, lexicon):
    text = "\n".join(["EXT. TOWN - DAY\n\nQiqi waves.\n", *lines])
    assert parse_script(text, lexicon)[0].action == "Qiqi waves."


def test_final_draft_is_read_from_a_file_or_pasted():
    path = CASES / "last_lantern.fdx"
    first, second = script = read_list(path).read(None).script
    assert parse_script(f"\n{path.read_text()}") == script
    assert (first.action, first.time) == ("Nao sprints past with a parcel.", "dusk")
    assert first.speeches == (Speech("Nao", "Not tonight. Please."),)
    assert (second.scene, second.line, second.time) == ("2", 9, "night")


def test_final_drafts_notes_and_title_page_are_no_shots():
    def paragraph(kind, text, inner=""):
        return f'<Paragraph Type="{kind}">{inner}<Text>{text}</Text></Paragraph>'

    note = f"<ScriptNote>{paragraph('Action', 'Fix this.')}</ScriptNote>"
    speech = paragraph("Character", "NAO") + paragraph("Parenthetical", "(low)")
    speech += paragraph("Dialogue", "Hi.")
    text = (
        f"<FinalDraft><Content>{paragraph('Shot', 'CLOSE ON NAO')}"
        f"{paragraph('Action', 'She runs.', note)}"
        f"<Paragraph><DualDialogue>{speech}</DualDialogue></Paragraph></Content>"
        f"<TitlePage><Content>{paragraph('Action', 'A title')}</Content></TitlePage></FinalDraft>"
    )
    assert cells_of(text, "") == [
        {"size": "close-up", "subject": "NAO", "action": "She runs.", "dialogue": "NAO: (low) Hi."}
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE a [<!ENTITY b "c">]><FinalDraft>&b;</FinalDraft>', "DOCTYPE"),
        ("<FinalDraft><Content>", "Save it again"),
        ("<FinalDraft>" + "<a>" * 100, "nested too deeply"),
    ],
)
def test_damaged_final_draft_is_refused(text, message):
    with pytest.raises(AnimeGamerError, match=message):
        parse_list(text)

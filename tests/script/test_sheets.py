import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from animegamer_core.errors import AnimeGamerError
from animegamer_core.script.families import FAMILY_NAMES
from animegamer_core.script.ids import with_ids
from animegamer_core.script.script_edits import ScriptEntry, edited_script, text_to_edit
from animegamer_core.script.script_writer import ScriptWriter
from animegamer_core.script.sheets import CharacterSheet, Outfit, Sheet, SheetLora, Sheets, Style
from animegamer_core.script.sheets_file import parse_sheets, read_sheets, sheets_text
from animegamer_core.script.shot_list import parse_list, read_list

FORMAT_1 = Path(__file__).parents[1] / "cases/sheets.json"

words = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12)
names = st.text(st.characters(categories=["L"]), min_size=1, max_size=8)
loras = st.builds(SheetLora, st.sampled_from(FAMILY_NAMES), names, st.floats(-10, 10), words)
characters = st.builds(
    CharacterSheet,
    names,
    st.tuples(names),
    words,
    loras=st.tuples(loras),
    height=st.none() | st.floats(0.01, 100),
    outfits=st.dictionaries(names, st.builds(Outfit, words, words, st.tuples(names)), max_size=1),
)
keys = st.sampled_from(["name", "aliases", "tags", "loras", "family", "file", "height", "outfits"])
any_json = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(keys, values, max_size=4),
)


@given(st.builds(Style, words, words, words), characters, st.builds(Sheet, names))
def test_sheets_read_back_as_they_were_written(style, character, prop):
    sheets = Sheets(style=style, characters=(character,), props=(prop,))
    assert parse_sheets(sheets_text(sheets)) == sheets


@given(st.dictionaries(keys, any_json, max_size=4))
def test_any_sheet_is_read_or_refused_in_one_line(sheet):
    try:
        sheets = parse_sheets(json.dumps({"characters": [{"name": "Nao"} | sheet]}))
    except AnimeGamerError as error:
        outcome = str(error)
    else:
        outcome = sheets.characters[0].name
    assert len(outcome.splitlines()) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_format_1_is_read_whole_however_it_was_saved(tmp_path, encoding):
    text = FORMAT_1.read_text()
    (tmp_path / "sheets.json").write_text(text, encoding, newline="\r\n")
    assert json.loads(sheets_text(read_sheets(tmp_path / "sheets.json"))) == json.loads(text)


def test_loose_spellings_read_like_tidy_ones():
    loose = {"name": " Nao ", "aliases": "courier", "tags": ["1girl", "bob"], "voice": None}
    loose |= {"height": "1.5", "loras": [{"family": "illustrious", "file": "a"}]}
    tidy = CharacterSheet(
        "Nao", ("courier",), "", "1girl, bob", (), (SheetLora("SDXL", "a"),), "", 1.5
    )
    assert parse_sheets(json.dumps({"characters": [loose]})).characters == (tidy,)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "sheets.json is empty"),
        ('{"format": 2}', "It has format 2"),
        ('[{"name": "Nao"}]', "It should begin with {"),
        ('{"props": [\n{"name": "a"},]}', "It is not JSON at line 2"),
        ('{"props": [{"name": "a", "pictures": ["art\\key.png"]}]}', "Write / in a picture's path"),
        ('{"props": [{"name": "a"}, {}]}', "'props 2, name' is missing"),
        ('{"props": [{"name": "a", "picture": "a.png"}]}', "'props 1, picture' is not a key"),
        ('{"props": [], "props": []}', "It has 'props' twice"),
        ('{"props": [{"name": "Key"}, {"name": "b", "aliases": ["the key"]}]}', "is on two sheets"),
        ('{"characters": [{"name": "Nao", "height": 150}]}', "Give it in metres"),
        ('{"props": [{"name": "a", "loras": [{"family": "XL", "file": "a"}]}]}', "named 'XL'"),
        ('{"props": [{"name": "a", "pictures": ["gone.png"]}]}', "'gone.png', which is not in"),
        ('{"props": [{"name": "a", "pictures": ["../secret.png"]}]}', "which is outside"),
        ('{"props": [{"name": "a", "pictures": ["C:/secret.png"]}]}', "which is outside"),
        ('{"props": [{"name": "a", "pictures": ["link.png"]}]}', "which is outside"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    (tmp_path / "secret.png").touch()
    (folder := tmp_path / "cast").mkdir()
    (folder / "link.png").symlink_to(tmp_path / "secret.png")
    (folder / "sheets.json").write_text(text)
    with pytest.raises(AnimeGamerError) as error:
        read_sheets(folder / "sheets.json")
    assert message in str(error.value)


def test_the_reader_knows_the_sheets_aliases_and_pronouns():
    text = "The courier meets the robot.\nHe waves; Size: CU"
    first, second = parse_list(text).read(None, read_sheets(FORMAT_1).people).script
    assert (first.names, second.names, second.size) == (("Nao", "Bolt"), ("Bolt",), "close-up")


def test_retyping_a_rows_action_keeps_its_cast_outfit_and_place():
    people = read_sheets(FORMAT_1).people
    script = with_ids(read_list(FORMAT_1.with_name("shots.csv")).read(None, people).script)
    writer, old_shot = ScriptWriter(None, people), script[9]
    assert text_to_edit(old_shot, has_world=False) == old_shot.action
    entries = [ScriptEntry(old_shot.id, "She dreams of Bolt on the beach at noon.")]
    edited = edited_script(script, entries, writer.reader(script))[0]
    (shot,) = parse_list(writer.write(edited)).read(None, people).script
    assert shot.action == entries[0].typed
    for cell in ("cast", "location", "time", "size", "notes"):
        assert shot.cell(cell) == old_shot.cell(cell)

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from animegamer_core.prompts.shot_prompt import shot_prompt
from animegamer_core.script.families import FAMILY_NAMES, family_named
from animegamer_core.script.ids import with_ids
from animegamer_core.script.sheets import CharacterSheet, Sheet, SheetLora, Sheets
from animegamer_core.script.sheets_file import read_sheets
from animegamer_core.script.shot_list import parse_list, read_list

CASES = Path(__file__).parents[1] / "cases"
SHEETS = read_sheets(CASES / "sheets.json")
SCRIPT = read_list(CASES / "shots.csv").read(None, SHEETS.people).script
WITH_RAINCOAT = ["2-6", "3-1", "3-3", "3-4", "4-1", "4-2"]
LOOKS = {"Nao": "short black", "Bolt": "copper"}
PLACES = {"Harbour town": "white houses", "Workshop": "gears", "Cliff path": "stone st"}
PLACES |= {"Lighthouse": "headland"}


def prompts_of(text, family, sheets=SHEETS):
    script = with_ids(parse_list(text).read(None, sheets.people).script)
    return [shot_prompt(shot, sheets, family_named(family)) for shot in script]


def words_of(text, family="Flux", sheets=SHEETS):
    return prompts_of(text, family, sheets)[-1].prompt


@pytest.mark.parametrize("family", ["sdxl", "FLUX", "Wan 2.2 5B", "ltx"])
def test_each_prompt_of_the_case_has_its_own_shot_and_no_one_else(command, family):
    arguments = "check", CASES / "shots.csv", "--sheets", CASES / "sheets.json", "--family", family
    shots = command(*arguments)["shots"]
    assert len(shots) == 20
    for shot in shots:
        label = f"{shot['scene']}-{shot['number']}"
        picture_words = re.sub('".*"', "", shot["prompt"])
        for part in (shot["size"], shot["angle"], shot["location"], PLACES[shot["location"]]):
            assert part.casefold() in picture_words.casefold(), label
        assert shot["time"] in picture_words
        for name, looks in LOOKS.items():
            assert (looks in picture_words) == (name in shot["cast"]), label
            assert name in shot["cast"] or name not in picture_words, label
        assert not re.search(r"\w+ ?[:=]|;", picture_words), label
        assert ("yellow raincoat" in picture_words) == (label in WITH_RAINCOAT)
        assert not ("green jacket" in picture_words and label in WITH_RAINCOAT)
        assert ("blue glass" in picture_words) == (label in ("2-2", "2-6"))
        assert bool(re.search("no humans|no people", picture_words)) == (not shot["cast"])
        has_lora = family == "sdxl" and "Nao" in shot["cast"]
        assert shot["loras"] == ["nao.safetensors"] * has_lora
        assert ("nao_courier" in shot["prompt"]) == has_lora
        assert shot["negative"].startswith("text, watermark")


@pytest.mark.parametrize("name", FAMILY_NAMES)
def test_only_a_video_has_camera_moves_and_only_one_with_sound_has_dialogue(name):
    family = family_named(name)
    for shot in SCRIPT:
        prompt = shot_prompt(shot, SHEETS, family).prompt
        assert (shot.camera in prompt) == (family.prompt_kind == "video")
        for speech in shot.speeches:
            assert (speech.text in prompt) == (name == "LTX")


def test_speech_and_camera_moves_in_the_action_stay_out_of_a_still():
    line = 'The camera pans left. Nao shouts "Wait for me!" and runs past a sign that reads "SHUT".'
    assert 'Nao shouts and runs past a sign that reads "SHUT".' in words_of(line)
    assert "camera" not in words_of(line)
    assert "The camera pans left." in words_of(line, "LTX")
    assert 'Nao says, "Wait for me!"' in words_of(line, "LTX")


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("Nao waits, and the camera pushes in.", "Nao waits."),
        ("As the camera pans left, Nao waits.", "Nao waits."),
        ("The camera tracks left as Nao runs.", "Nao runs."),
        ("Nao blinks. Slow push in on her eyes.", "Nao blinks. Her eyes."),
        ("We pull back to reveal Nao.", "Nao."),
        ("Nao cooks. Pan on fire, smoke.", "Nao cooks. Pan on fire, smoke."),
        ("Nao drops the camera, and sighs.", "Nao drops the camera, and sighs."),
    ],
)
def test_a_still_loses_a_camera_move_and_keeps_the_rest_of_its_sentence(action, expected):
    text = f'Cast,Action\nNao,"{action}"'
    assert words_of(text, "Flux", Sheets()).partition(" The setting")[0] == expected
    assert action in words_of(text, "Wan 2.1", Sheets())


def test_a_scene_heading_in_the_location_column_becomes_plain_words():
    text = "Cast,Location,Action\nNao,INT. WORKSHOP - NIGHT,Wait.\nNao,EXT. BOLT'S YARD,Wait."
    inside, outside = (each.prompt for each in prompts_of(text, "Flux"))
    assert re.search("setting is the Workshop, .*gears.*, indoors, at night", inside)
    assert outside.endswith("The setting is the Yard, outdoors.")
    tags = prompts_of(text, "SDXL")[0].prompt
    assert {"Workshop", "indoors", "night"} <= set(tags.split(", "))
    assert not re.search(r"(?i)\bint\b", tags)


def test_the_count_of_people_is_of_the_shot_and_not_of_one_sheet():
    sheets = Sheets(
        characters=(
            CharacterSheet("Ana", tags="1girl, solo, red hair"),
            CharacterSheet("Doc", tags="lab coat", pronoun="he/him"),
            CharacterSheet("Rex", tags="no humans, robot", pronoun="he"),
        )
    )
    text = "Cast,Action\nAna & Doc & Rex,They wait.\nRex,He waits."
    together, alone = prompts_of(text, "SDXL", sheets)
    assert together.prompt.startswith("1girl, 1boy, red hair, lab coat, robot,")
    assert not any("no humans" in region.prompt for region in together.regions)
    assert alone.prompt.startswith("no humans, solo, robot,")
    assert "is Ana, a girl, red hair." in prompts_of(text, "Flux", sheets)[0].prompt


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("Nao glares at Bolt.", "Nao glares at someone off screen."),
        ("Nao waves to the robot.", "Nao waves to someone off screen."),
        ("Bolt's hammer falls beside Nao.", "The hammer falls beside Nao."),
        ("Nao tightens a bolt.", "Nao tightens a bolt."),
        ("Rose petals settle on Nao.", "Rose petals settle on Nao."),
        ("Nao enters the Rose Garden.", "Nao enters the Rose Garden."),
    ],
)
def test_someone_who_is_off_screen_is_not_named(action, expected):
    more = Sheets(characters=(CharacterSheet("Rose"),), locations=(Sheet("Rose Garden"),))
    assert expected in words_of(f"{action}; Cast: Nao", sheets=SHEETS.joined(more))


@pytest.mark.parametrize(
    ("text", "is_deserted"),
    [
        ("Rain falls on the roofs.", True),
        ("The door slams.", True),
        ("Cast,Action\n,The tower falls.", True),
        ("Cast,Action\n,A crowd cheers.", False),
        ("Cast,Action\n,Villagers haul in the nets.", False),
        ("a courier on a sea wall, dusk", False),
        ("1girl, red hair, beach", False),
        ("Kiko waves.", False),
    ],
)
def test_no_humans_is_said_only_of_a_shot_without_people(text, is_deserted):
    assert ("no humans" in words_of(text, "SDXL", Sheets())) == is_deserted


@pytest.mark.parametrize("note", ["crying", "wet", "age 8", "holding a map", "injured"])
def test_a_note_on_the_cast_is_not_taken_for_clothing(note):
    assert f"jacket, {note}. " in words_of(f"Cast,Action\nNao ({note}),She waits.")
    assert "jacket, wearing pyjamas. " in words_of("Cast,Action\nNao (pyjamas),She waits.")


def test_an_instruction_becomes_a_sentence():
    prompt = words_of("Character: Nao with red scarf; Motion: quickly run; Background: day beach.")
    assert "jacket, with red scarf. Nao quickly runs. The setting is the beach, by day." in prompt


def test_a_lists_own_prompts_take_the_actions_place():
    text = (CASES / "image_prompts.csv").read_text()
    assert "A courier on a sea wall" in prompts_of(text, "Flux")[0].prompt
    assert "She starts to run" in prompts_of(text, "Wan 2.1")[0].prompt


def test_tags_count_the_people_and_keep_brackets_as_text():
    twins = Sheets(
        characters=(
            CharacterSheet("Ana", tags="1girl, solo, (red hair, bob:1.2)"),
            CharacterSheet("Eve", description="a tall woman (40)"),
        )
    )
    prompt = words_of("Ana and Eve dance (slowly), (rain:1.3)", "SDXL", twins)
    assert prompt.startswith(
        r"2girls, (red hair, bob:1.2), a tall woman \(40\), "
        r"Ana and Eve dance \(slowly\), (rain:1.3)"
    )


def test_two_characters_get_regions_in_cast_order_under_a_prompt_for_the_scene():
    place = replace(SHEETS.locations[2], loras=(SheetLora("sdxl", "cliff.safetensors"),))
    prompt = shot_prompt(SCRIPT[12], replace(SHEETS, locations=(place,)), family_named("SDXL"))
    bolt, nao = prompt.regions
    assert (bolt.name, bolt.loras, nao.loras) == ("Bolt", (), SHEETS.characters[0].loras)
    assert [lora.file for lora in prompt.scene_loras] == ["cliff.safetensors"]
    for text, has_looks in (
        (bolt.prompt, "copper"),
        (nao.prompt, "nao_"),
        (prompt.scene_prompt, 0),
    ):
        assert "stone stairs" in text
        assert re.findall("copper|nao_", text) == [has_looks] * bool(has_looks)
    prose = shot_prompt(SCRIPT[12], SHEETS, family_named("Flux"))
    assert not prose.regions
    assert re.search("seen from behind, is Bolt.*Facing the camera is Nao", prose.prompt)
    assert re.search("On the left is Bolt.*On the right is Nao", words_of("Bolt greets Nao."))


def test_an_override_is_for_one_kind_of_model_and_keeps_the_trigger_words():
    line = 'Nao runs; Tags override = "1girl, (running:1.2)"'
    assert words_of(line, "SDXL") == "nao_courier, 1girl, (running:1.2)"
    assert "Nao runs." in words_of(line, "Wan 2.2 5B")


@pytest.mark.parametrize(
    ("family", "lengths"),
    [("Wan 2.2 5B", [121, 5, 49, 61, 121]), ("Wan 2.1", [81, 5, 33, 41, 81])],
)
def test_a_clip_is_as_long_as_its_shot_within_what_the_model_takes(family, lengths):
    lines = ["Rain", *(f"Rain; Duration: {seconds}" for seconds in (0.01, 2, 2.5, 60))]
    assert [prompt.length for prompt in prompts_of("\n".join(lines), family)] == lengths


def test_each_shot_gets_its_own_pictures_and_names_them_by_number(command, tmp_path):
    data = json.loads((CASES / "sheets.json").read_text())
    nao, bolt = data["characters"]
    nao["pictures"], bolt["pictures"] = (
        ["絵/nao.png", "絵\\nao 2.png", "絵/nao 3.png"],
        "絵/bolt.png",
    )
    nao["outfits"]["raincoat"]["pictures"] = ["絵/wet.png"]
    data["locations"][1]["pictures"] = ["絵/shop.png"]
    (tmp_path / "絵").mkdir()
    for name in ("nao", "nao 2", "nao 3", "bolt", "wet", "shop"):
        (tmp_path / f"絵/{name}.png").touch()
    (sheets := tmp_path / "sheets.json").write_text(json.dumps(data))
    arguments = "check", CASES / "shots.csv", "--sheets", sheets, "--family", "flux.2 klein"
    result = command(*arguments)
    names = [[Path(file).stem for file in shot["references"]] for shot in result["shots"]]
    assert names[:2] == [[], ["nao", "nao 2", "nao 3"]]
    assert names[7:10] == [["nao", "nao 2", "bolt", "shop"], ["bolt", "shop"], ["wet", "shop"]]
    assert "blue eye, as in image 3." in result["shots"][7]["prompt"]
    assert result["remarks"] == [
        "These sheets have LoRAs, but none for FLUX.2 klein, so they are drawn without one: Nao."
    ]


def test_an_unknown_family_is_refused_with_the_choices(command):
    assert "Use one of: Wan 2.2 high" in command("check", CASES / "shots.csv", "--family", "SD9")

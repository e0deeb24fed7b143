"""The page's sentences and their translations agree, and the server still says the fixed ones."""

import ast
import json
import re
from functools import cache
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

from animegamer_core.play.decode import TILED_APPROXIMATION
from animegamer_core.play.solos import SPLIT_SCREEN_APPROXIMATION
from animegamer_core.script.columns import ASSIGNABLE_CELLS, KEEP_AS_FIELD, LEAVE_OUT
from animegamer_core.script.revision import Change
from animegamer_core.script.sheets import SHEET_KINDS
from animegamer_core.story.stats import STAT_NAMES
from animegamer_core.storyboard.export import FORMATS, STILLS
from animegamer_core.weights.spec import Quality

ROOT = Path(__file__).parents[1]
LANGUAGES = ("zh", "ja")
SERVER_TEXT = ROOT / "web/server_text.js"
VIEWS = sorted({*ROOT.glob("web/**/*.js")} - {SERVER_TEXT, ROOT / "web/i18n.js"})

_STRING = r'"([^"\n]*)"'
_TRANSLATING_CALL = re.compile(
    rf'\bt(?:Parts)?\(\s*{_STRING}(?=\s*[,)])|\bplural\([^"]+{_STRING},\s*{_STRING}(?=\s*[,)])'
)
_PLACEHOLDER = re.compile(r"\{\w*\}")


def code_of(path):
    return re.sub(r"^\s*(//|/?\*).*|\s// .*", "", path.read_text("utf-8"), flags=re.MULTILINE)


def server_list(name):
    return re.findall(
        _STRING, re.search(rf"const {name} = (.*?);\n", code_of(SERVER_TEXT), re.S)[1]
    )


def sentences_in_use():
    calls = (call for path in VIEWS for call in _TRANSLATING_CALL.findall(code_of(path)))
    list_names = re.findall(r"const (\w+) = (?:labelsOf\()?\[", code_of(SERVER_TEXT))
    return {text for texts in (*calls, *map(server_list, list_names)) for text in texts if text}


def translations_of(language):
    return json.loads((ROOT / f"locales/{language}/main.json").read_text("utf-8"))[
        "animegamerPanel"
    ]


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_sentence_has_a_translation_and_every_translation_is_used(language):
    sentences, translations = sentences_in_use(), translations_of(language)
    assert sentences - translations.keys() == set(), "These have no translation."
    assert translations.keys() - sentences == set(), "These translations are not used."


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_translation_has_words_of_its_own_and_the_same_placeholders(language):
    for sentence, translation in translations_of(language).items():
        assert sorted(_PLACEHOLDER.findall(translation)) == sorted(_PLACEHOLDER.findall(sentence))
        has_words = re.search(r"[a-z]{5}", _PLACEHOLDER.sub("", sentence))
        assert translation.strip(), sentence
        assert not (has_words and translation.isascii()), sentence


def untranslated_text_in(path):
    """Sentences that are outside `t`, and calls of it whose sentence is not one literal."""
    code = _TRANSLATING_CALL.sub("", code_of(path))
    sentences = re.findall(r'["`]((?:[A-Z][a-z]*|\$\{[^}]*\}) [a-z]+\b[^"`]*)', code)
    return sentences + re.findall(r"\b(?:t|tParts|plural)\(.*", code)


def test_no_english_sentence_goes_around_the_translations():
    found = {(path.name, text) for path in VIEWS for text in untranslated_text_in(path)}
    assert found == {("director.js", "Life goes on")}  # which is a command for the server


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("statLabel", STAT_NAMES),
        ("cellLabel", {*ASSIGNABLE_CELLS} - {KEEP_AS_FIELD, LEAVE_OUT}),
        ("changeLabel", get_args(get_type_hints(Change)["kind"])),
        ("takeDetail", (*get_args(Quality), TILED_APPROXIMATION, SPLIT_SCREEN_APPROXIMATION)),
        ("sheetKindLabel", (*map(str.title, SHEET_KINDS), "Style")),
    ],
)
def test_the_page_knows_each_of_the_servers_labels(name, labels):
    assert set(server_list(name)) == set(labels)


@cache
def python_sentences():
    """Every sentence in the pack's strings, with `{}` for each value that is filled in."""
    texts = set()
    for path in (*ROOT.glob("animegamer_core/**/*.py"), *ROOT.glob("nodes/**/*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.JoinedStr):
                parts = (p.value if isinstance(p, ast.Constant) else "{}" for p in node.values)
                texts.add("".join(parts))
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                texts.add(node.value)
    return {sentence for text in texts for sentence in re.split(r"(?<=[.?]) ", text)}


def is_said_in_python(sentence):
    """It may also be a sentence with one value, filled in with another of the pack's strings."""
    sentences, wanted = python_sentences(), _PLACEHOLDER.sub("{}", sentence)
    frames = (each.split("{}") for each in sentences if each.count("{}") == 1)
    return wanted in sentences or any(
        wanted.removeprefix(start).removesuffix(end) in sentences
        for start, end in frames
        if start and wanted.startswith(start) and wanted.endswith(end)
    )


def test_the_server_still_says_the_sentences_that_the_page_translates():
    sentences = server_list("SENTENCES")
    assert [sentence for sentence in sentences if not is_said_in_python(sentence)] == []
    assert {f"Writing the {name}" for name in (*FORMATS.values(), STILLS)} <= set(sentences)

"""Cuts a screenplay's paragraphs into shots, once a world can tell action from scenery."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from ...errors import AnimeGamerError, quoted
from .draft import Draft

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？])|,? (?:and )?(?=then )")


def people(drafts: Sequence[Draft]) -> set[str]:
    """Those who speak, and those whom the action introduces in capitals."""
    prose = [draft for draft in drafts if draft.kind == "prose"]
    speeches = (line for draft in prose for line in draft.fields.get("dialogue", "").splitlines())
    capitals = (name for draft in prose for name in re.findall(r"\b[A-Z]{3,}\b", draft.text))
    return {*(line.partition(":")[0] for line in speeches), *map(str.title, capitals)}


def cut_into_shots(drafts: Sequence[Draft], is_shot: Callable[[str], bool]) -> Iterator[Draft]:
    for _, scene in groupby(drafts, key=lambda draft: draft.heading):
        paragraphs = list(scene)
        yield from _shots(paragraphs, is_shot) if paragraphs[0].kind == "prose" else paragraphs


def _shots(scene: list[Draft], is_shot: Callable[[str], bool]) -> Iterator[Draft]:
    """Dialogue stays with the shot before it, or failing that, with the scene's first."""
    sentences: list[Draft] = []
    speeches: list[list[str]] = [[]]  # before the first shot, and after each
    for paragraph in scene:
        fields = {name: text for name, text in paragraph.fields.items() if name != "dialogue"}
        for text in filter(None, _SENTENCE_END.split(paragraph.text)):
            sentences.append(replace(paragraph, text=text, fields=fields))
            if is_shot(text):
                speeches.append([])
            else:
                sentences[-1] = replace(sentences[-1], kind="aside")
        speeches[-1] += paragraph.fields.get("dialogue", "").splitlines()
    opening, *after = speeches
    if opening and not after:
        raise AnimeGamerError(
            f"Line {scene[0].number}: this scene has dialogue ({quoted(opening[0], 30)}), but no "
            "action that the world can draw. Add a sentence that says what someone does."
        )
    for sentence in sentences:
        spoken = [] if sentence.kind == "aside" else opening + after.pop(0)
        opening = opening if sentence.kind == "aside" else []
        dialogue = {"dialogue": "\n".join(spoken)} if spoken else {}
        yield replace(sentence, fields=sentence.fields | dialogue)

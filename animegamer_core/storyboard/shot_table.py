"""The shot list as a spreadsheet, which reads back in as the same script."""

from contextlib import suppress
from pathlib import Path

from ..errors import AnimeGamerError
from ..story.instruction import parse_instruction
from ..story.lists.columns import OWN_FIELD, RESULTS
from ..story.script import LEVEL_FIELD
from ..story.spreadsheet import write_sheet
from .reel import Cut, Reel

_ALWAYS = ("shot", "character", "action", "location", "duration", "dialogue", "notes", "seed")
_WHEN_USED = ("scene", "prompt", "time", "description", "camera", "keys", LEVEL_FIELD, "lock")


def write_shot_table(reel: Reel, path: Path) -> None:
    used = dict.fromkeys(name for cut in reel for name, cell in _cells(cut).items() if cell != "")
    columns = [*_ALWAYS, *(name for name in _WHEN_USED if name in used)]
    own = [name for name in used if name not in (*columns, *RESULTS)]
    header = [*columns, *(OWN_FIELD + name for name in own), *RESULTS]
    rows = (_cells(cut) for cut in reel)
    write_sheet(
        path, header, ([row.get(n, "") for n in (*columns, *own, *RESULTS)] for row in rows)
    )


def _cells(cut: Cut) -> dict[str, object]:
    turn, fields = cut.turn, dict(cut.turn.fields)
    cells: dict[str, object] = {"character": fields.pop("cast", ""), **fields, "shot": cut.label}
    cells |= {"seed": "" if turn.seed is None else turn.seed, "lock": turn.origin or ""}
    cells |= {name: value for name, value, _ in cut.stats}
    cells["clip"] = f"turns/{cut.video.name}" if cut.video else ""
    return cells | _instruction_cells(turn.line or turn.instruction)


def _instruction_cells(text: str) -> dict[str, str]:
    with suppress(AnimeGamerError):
        if str(parts := parse_instruction(text)) == text:
            return {
                "character": parts.character,
                "action": parts.motion,
                "location": parts.background,
            }
    return {"prompt": text}

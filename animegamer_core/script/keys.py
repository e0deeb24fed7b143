"""A key track: which key is held in each frame, written as `right x6, jump`."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

from ..errors import AnimeGamerError, listed, quoted

WAIT = "wait"
KEYS = (WAIT, "left", "right", "up", "down", "jump")
MAX_FRAMES = 240

Keys = tuple[str, ...]  # one for each frame

_KEY_ALIASES = {
    **{"a": "left", "d": "right", "w": "up", "s": "down", "space": "jump", "none": WAIT},
    **{"←": "left", "→": "right", "↑": "up", "↓": "down"},
}
_KEY_PRESS = re.compile(r"(?:(\d+) ?[x×*] ?)?([^\W\d]+?|[←→↑↓])(?: ?[x×*]? ?(\d+))?(?: |$)")
_MAX_TEXT_LENGTH = 20 * MAX_FRAMES


def parse_keys(text: str) -> Keys:
    size_error = AnimeGamerError(
        f"The keyboard keys last for over {MAX_FRAMES} frames, which is too long for one shot. "
        "Split them between several shots."
    )
    if len(text) > _MAX_TEXT_LENGTH:
        raise size_error
    folded_text = unicodedata.normalize("NFKC", text).casefold()
    unread_text = " ".join(re.sub("[,;、.。\ufeff\u200b]", " ", folded_text).split())
    keys: list[str] = []
    while unread_text:
        match = _KEY_PRESS.match(unread_text)
        key = _KEY_ALIASES.get(match[2], match[2]) if match else ""
        count = int((match[1] or match[3] or "1")[:9]) if match else 0
        if not (match and key in KEYS and count) or (match[1] and match[3]):
            raise AnimeGamerError(
                f"Can't read the keys at {quoted(unread_text, 20)}. Write the keyboard keys that "
                "move the character like 'right x6, jump', where x6 holds a key for six frames. "
                f"The keys are: {listed(KEYS)}."
            )
        if len(keys) + count > MAX_FRAMES:
            raise size_error
        keys += [key] * count
        unread_text = unread_text[match.end() :]
    return tuple(keys)


def held_key_presses(key: str, frame_count: int) -> Keys:
    """Returns the track of one key held for these frames. One press of jump is one jump."""
    return (key or WAIT, *[WAIT if key in ("", "jump") else key] * (frame_count - 1))


def write_keys(keys: Sequence[str]) -> str:
    runs = ((key, len(list(run))) for key, run in groupby(keys))
    return ", ".join(f"{key} x{count}" if count > 1 else key for key, count in runs)

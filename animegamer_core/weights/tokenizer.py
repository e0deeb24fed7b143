"""SentencePiece, used so that a control token typed in the text stays text."""

from pathlib import Path

from sentencepiece import SentencePieceProcessor

from ..errors import AnimeGamerError, first_line

PREDICTOR_TOKENIZER = "tokenizer.model"
ACTION_TOKENIZER = "action_tokenizer.model"
_PAD = 0


class Tokenizer:
    def __init__(self, path: Path) -> None:
        try:
            # From bytes, because SentencePiece can't open every Unicode path on Windows.
            self._pieces = SentencePieceProcessor(model_proto=path.read_bytes())
            self._pieces.encode("check")
        except (OSError, RuntimeError, ValueError) as error:
            raise AnimeGamerError(
                f"Can't read the tokenizer {path} ({first_line(error)}). Restore the file, or "
                "import the world again."
            ) from error

    def __len__(self) -> int:
        return int(self._pieces.vocab_size())

    def instruction(self, text: str) -> list[int]:
        # An instruction follows a control token, so it gets no leading space. The newline
        # takes that space, and both are dropped.
        return list(self._pieces.encode("\n" + text)[2:])

    def action(self, text: str, length: int) -> list[int]:
        """As T5 takes it: cut to fit, ended, and padded."""
        ids = [*self._pieces.encode(text)[: length - 1], self._pieces.eos_id()]
        return ids + [_PAD] * (length - len(ids))

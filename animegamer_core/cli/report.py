"""What a command has to say, for people and for programs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Report:
    data: dict[str, object]
    lines: list[str]
    status: int = 0

"""The manual's links lead somewhere, and its commands are ones that the program takes."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt
from markdown_it.token import Token

from animegamer_core.cli.parser import build_parser

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page: Path) -> list[Token]:
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def spans(page: Path) -> Iterator[Token]:
    for block in blocks(page):
        yield from block.children or [block]


def links(page: Path) -> Iterator[tuple[Path, str]]:
    """Yields the file and the anchor of each relative link and picture."""
    for span in spans(page):
        addresses = [str(span.attrs[key]) for key in ("href", "src") if key in span.attrs]
        if span.type.startswith("html"):
            addresses = re.findall(r'(?:href|src)="([^"]+)"', span.content)
        for url in map(urlsplit, addresses):
            if not url.scheme:
                target = page.parent / unquote(url.path) if url.path else page
                yield target.resolve(), unquote(url.fragment)


def anchors(page: Path) -> set[str]:
    """Names each heading as GitHub does."""
    tokens = blocks(page)
    return {
        re.sub(r"[^\w\- ]", "", tokens[index + 1].content.lower()).replace(" ", "-")
        for index, token in enumerate(tokens)
        if token.type == "heading_open"
    }


@each_page
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_readme_lists_every_page():
    listed = {target for target, _ in links(ROOT / "README.md")}
    assert not set(ROOT.glob("docs/*.md")) - listed


def test_every_picture_is_shown():
    shown = {target for page in PAGES for target, _ in links(page)}
    assert not set(ROOT.glob("docs/images/*")) - shown


def test_the_example_commands_parse():
    commands = [
        line
        for page in PAGES
        for block in blocks(page)
        if block.type == "fence"
        for line in block.content.splitlines()
        if line.startswith("animegamer ")
    ]
    assert commands
    for command in commands:
        build_parser().parse_args(shlex.split(command, comments=True)[1:])


def test_every_template_in_bold_exists():
    named = {
        name
        for page in PAGES
        for name in re.findall(r"\*\*(\d\d [A-Z][^*]+)\*\*", page.read_text("utf-8"))
    }
    assert named
    templates = {path.stem for path in ROOT.glob("workflows/*.json")}
    assert not {" ".join(name.split()) for name in named} - templates

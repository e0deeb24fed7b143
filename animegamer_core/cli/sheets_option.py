"""Turns --sheets into sheets."""

from argparse import Namespace

from ..script.sheets import Sheets
from ..script.sheets_file import SheetsFile, read_sheets_file


def open_sheets(options: Namespace) -> SheetsFile:
    return read_sheets_file(options.sheets) if options.sheets else SheetsFile(Sheets())

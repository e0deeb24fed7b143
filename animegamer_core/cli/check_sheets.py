"""What `animegamer check` adds when it is given sheets or a family of models."""

from argparse import Namespace
from dataclasses import replace

from ..prompts.remarks import sheet_remarks
from ..prompts.shot_prompt import shot_prompt
from ..script.families import family_named
from .checked_script import CheckedScript, ScriptReader
from .sheets_option import open_sheets


def read_with_sheets(options: Namespace, read: ScriptReader) -> CheckedScript:
    sheets = (sheets_file := open_sheets(options)).sheets
    family = None if options.family is None else family_named(options.family)
    checked = read(options, None, sheets.people)
    script = checked.script
    added_remarks = sheet_remarks(script, sheets, family) if options.sheets else ()
    remarks = (*sheets_file.remarks, *checked.remarks, *added_remarks)
    prompts = [shot_prompt(shot, sheets, family) for shot in script] if family else []
    return replace(checked, remarks=remarks, prompts=prompts)

"""Joins PDFs straight onto the disk. pypdf's own writer would hold them all in memory."""

from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from pypdf import PdfReader
from pypdf.generic import (
    ArrayObject,
    DictionaryObject,
    IndirectObject,
    NameObject,
    NumberObject,
    PdfObject,
    TextStringObject,
)

from ..files import atomic_path


class _Output:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._offsets: list[int] = []
        file.write(b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n")

    def reserve(self) -> IndirectObject:
        self._offsets.append(0)
        return IndirectObject(len(self._offsets), 0, None)

    def write(self, value: PdfObject, reference: IndirectObject | None = None) -> IndirectObject:
        reference = self.reserve() if reference is None else reference
        self._offsets[reference.idnum - 1] = self._file.tell()
        self._file.write(b"%d 0 obj\n" % reference.idnum)
        value.write_to_stream(self._file)
        self._file.write(b"\nendobj\n")
        return reference

    def copy(self, value: PdfObject, copied: dict[int, IndirectObject]) -> PdfObject:
        """Writes all that `value` refers to, and gives it with the new numbers in."""
        if isinstance(value, IndirectObject):
            if value.idnum not in copied:
                reference = copied[value.idnum] = self.reserve()
                target = value.get_object()
                assert target is not None
                self.write(self.copy(target, copied), reference)
            return copied[value.idnum]
        if isinstance(value, DictionaryObject):
            value.update({key: self.copy(item, copied) for key, item in dict.items(value)})
        elif isinstance(value, ArrayObject):
            value[:] = [self.copy(item, copied) for item in value]
        return value

    def finish(self, root: IndirectObject, info: IndirectObject) -> None:
        start, size = self._file.tell(), len(self._offsets) + 1
        self._file.write(b"xref\n0 %d\n0000000000 65535 f \n" % size)
        self._file.writelines(b"%010d 00000 n \n" % offset for offset in self._offsets)
        self._file.write(b"trailer\n")
        _dictionary(Size=NumberObject(size), Root=root, Info=info).write_to_stream(self._file)
        self._file.write(b"\nstartxref\n%d\n%%%%EOF\n" % start)


def write_joined(path: Path, parts: Iterable[bytes], title: str) -> None:
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        output = _Output(file)
        tree, pages = output.reserve(), ArrayObject()
        for part in parts:
            copied: dict[int, IndirectObject] = {}
            for page in PdfReader(BytesIO(part)).pages:
                entries = {k: output.copy(v, copied) for k, v in dict.items(page) if k != "/Parent"}
                pages.append(output.write(DictionaryObject(entries | _dictionary(Parent=tree))))
        count = NumberObject(len(pages))
        output.write(_dictionary(Type=NameObject("/Pages"), Kids=pages, Count=count), tree)
        root = output.write(_dictionary(Type=NameObject("/Catalog"), Pages=tree))
        output.finish(root, output.write(_dictionary(Title=TextStringObject(title))))


def _dictionary(**entries: PdfObject) -> DictionaryObject:
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

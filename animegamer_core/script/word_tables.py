"""LemmInflect, reading only the rows of its tables that are asked for.

By itself it parses all 120,000 rows on first use, which takes longer than reading a script.
"""

import gzip
from bisect import bisect_left, bisect_right
from functools import cache
from pathlib import Path

from lemminflect import Inflections, Lemmatizer
from lemminflect.codecs.InflectionLUCodec import InflectionLUCodec
from lemminflect.codecs.LemmaLUCodec import LemmaLUCodec
from lemminflect.core.LexicalUtils import categoryToUPos

Forms = dict[str, tuple[str, ...]]  # the spellings, by part of speech or by Penn Treebank tag


class OnDemandLemmatizer(Lemmatizer):
    def _getLemmaDict(self) -> "OnDemandLemmatizer":
        return self

    def get(self, word: str, default: Forms) -> Forms:
        rows = map(LemmaLUCodec.fromString, _rows_of(word, self.lemma_lu_fn))
        return {categoryToUPos(category): lemmas for _, category, lemmas in rows} or default


class OnDemandInflections(Inflections):
    def _getInflDict(self) -> "OnDemandInflections":
        return self

    def get(self, lemma: str, default: Forms) -> Forms:
        rows = map(InflectionLUCodec.fromString, _rows_of(lemma, self.infl_lu_fn))
        forms = {tag: spellings for *_, by_tag in rows for tag, spellings in by_tag.items()}
        return InflectionLUCodec.updateForAuxMod({}).get(lemma) or forms or default


def _rows_of(word: str, table_path: str) -> list[str]:
    rows = _sorted_rows(table_path)
    return rows[bisect_left(rows, word, key=_word_of) : bisect_right(rows, word, key=_word_of)]


def _word_of(row: str) -> str:
    return row.partition(",")[0]


@cache
def _sorted_rows(table_path: str) -> list[str]:
    """The library keeps its tables in the order of their words."""
    return gzip.decompress(Path(table_path).read_bytes()).decode().splitlines()

import pytest
from lemminflect import Inflections, Lemmatizer

from animegamer_core.script.word_tables import OnDemandInflections, OnDemandLemmatizer


@pytest.mark.parametrize(
    ("on_demand", "library", "table"),
    [
        (OnDemandLemmatizer, Lemmatizer, "_getLemmaDict"),
        (OnDemandInflections, Inflections, "_getInflDict"),
    ],
)
def test_every_word_has_the_forms_that_the_library_gives_it(on_demand, library, table):
    ours, theirs = (getattr(each(), table)() for each in (on_demand, library))
    words = [*theirs, "", "zzzz", "run,verb", "走る"]
    assert [word for word in words if ours.get(word, {}) != theirs.get(word, {})] == []

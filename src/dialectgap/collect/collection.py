"""The collection file: the standard set, the informants, and who rewrites what."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import model_validator

from dialectgap.errors import InputError
from dialectgap.storage.files import read_versioned, replace_file
from dialectgap.storage.hashing import digest
from dialectgap.storage.text import clean
from dialectgap.storage.toml import Section
from dialectgap.storage.writing import NOT_IN_XLSX
from dialectgap.tasks.example import Example
from dialectgap.tasks.kinds import StoredTask
from dialectgap.tasks.task import NO_PROMPT_DEFAULTS

FORMAT = 3
"""Format 2 adds the choice and answer tasks and the `[asking]` table, and 3 plain sentences."""
FILE = "collection.json"
WORKBOOKS = "workbooks"


class Informant(Section):
    """One person, and the ids of the sentences that they are asked to rewrite."""

    id: str
    dialect: str
    demographics: dict[str, str]
    sentences: tuple[str, ...] = ()


class Sentence(NamedTuple):
    """A first text as informants see it, and the positions of the examples that have it."""

    text: str
    examples: tuple[int, ...]


class Collection(Section):
    """What `status` and `build` need besides the workbooks."""

    format: Literal[1, 2, 3] = 1
    origin: str
    """The name of the standard set."""
    language: str | None
    notes: tuple[str, ...]
    task: StoredTask
    change_types: tuple[str, ...]
    informants: tuple[Informant, ...]
    standard: tuple[Example, ...]

    @cached_property
    def sentences(self) -> dict[str, Sentence]:
        """The sentences to rewrite, by id."""
        return find_sentences(self.standard)

    @cached_property
    def key(self) -> str:
        """A hash of the sentences and their ids. It links a workbook to its collection."""
        return digest({name: sentence.text for name, sentence in self.sentences.items()})[:16]

    @model_validator(mode="after")
    def _knows_its_sentences(self) -> Self:
        for informant in self.informants:
            if unknown := set(informant.sentences) - self.sentences.keys():
                raise ValueError(f'{informant.id} has the unknown sentence "{min(unknown)}"')
        return self


def cell_text(text: str) -> str:
    """Return text with spaces in place of tabs and of characters that xlsx cannot store."""
    return clean(NOT_IN_XLSX.sub(" ", text.replace("\r\n", "\n").replace("\t", " ")))


def one_line(text: str) -> str:
    """Normalise a cell for comparison, since spreadsheet programs change its white space."""
    return " ".join(cell_text(text).split())


def find_sentences(standard: Sequence[Example]) -> dict[str, Sentence]:
    """Return each source's sentence under the source's id.

    First texts that differ only in case, spaces or punctuation count as one sentence, in its
    commonest spelling, unless they have different labels. If a source has several sentences, they
    get the ids `ID/1`, `ID/2` and so on, so that a rewrite never gets another sentence's labels.
    """
    sources: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    labels = defaultdict(set)
    for e in standard:
        labels[e.source, _letters(e.texts[0]), e.texts[1:]].add(e.label)
    exact = {(source, letters) for (source, letters, _), given in labels.items() if len(given) > 1}
    for position, example in enumerate(standard):
        letters = _letters(example.texts[0])
        wording = example.texts[0] if (example.source, letters) in exact else letters
        sources[example.source][wording].append(position)
    sentences = {}
    for source, wordings in sources.items():
        for number, (_, positions) in enumerate(sorted(wordings.items()), 1):
            name = one_line(f"{source}/{number}" if len(wordings) > 1 else source)
            if name in sentences:
                raise InputError(f'Two sentences would have the id "{name}". Rename that source.')
            spellings = Counter(standard[position].texts[0] for position in positions)
            text = max(sorted(spellings), key=spellings.__getitem__)
            sentences[name] = Sentence(cell_text(text), tuple(positions))
    return sentences


def _letters(text: str) -> str:
    return "".join(c for c in text if unicodedata.category(c)[0] not in "PZ").casefold()


def save(collection: Collection, folder: Path) -> None:
    """Write the collection file, in the oldest format that can hold its task."""
    unused = {"translation", "occurrence"}
    exclude: dict[str, Any] = {"standard": {"__all__": unused}}
    fits_first = collection.task.has_classes and collection.task.asking == NO_PROMPT_DEFAULTS
    if fits_first:
        exclude = {"standard": {"__all__": {*unused, "alternatives"}}, "task": {"asking"}}
    needed = FORMAT if not collection.standard[0].label else 1 if fits_first else 2
    stamped = collection.model_copy(update={"format": needed})
    replace_file(folder / FILE, stamped.model_dump_json(indent=1, exclude=exclude).encode())


def load(folder: Path) -> Collection:
    """Return a folder's collection. Raises InputError if it is absent, damaged or too new."""
    path = folder / FILE
    if not path.is_file():
        raise InputError(f"{folder} has no {FILE}. Name the --out folder of `collect assign`.")
    remedy = "Delete it and repeat `collect assign`, which keeps the workbooks."
    return read_versioned(path, Collection, FORMAT, remedy)

"""The collection file: the standard set, the informants, and who rewrites what."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import model_validator

from dialectgap.errors import InputError
from dialectgap.storage.files import digest, read_versioned
from dialectgap.storage.folder import OutputFolder
from dialectgap.storage.text import clean
from dialectgap.storage.toml import TomlTable
from dialectgap.storage.writing import NOT_IN_XLSX
from dialectgap.tasks.example import Example
from dialectgap.tasks.kinds import StoredTask

FORMAT = 4
"""Format 2 adds the choice and answer tasks, 3 sentences without labels, and 4 `rewritten`."""
FILE = "collection.json"
WORKBOOKS = "workbooks"


class Informant(TomlTable):
    """One person, and the ids of the sentences that they are asked to rewrite."""

    id: str
    dialect: str
    demographics: dict[str, str]
    sentences: tuple[str, ...] = ()


class Sentence(NamedTuple):
    """The first text that informants rewrite, and the positions of the examples that have it.

    It is the unit of allocation: those examples' further texts go to the same informant.
    """

    text: str
    examples: tuple[int, ...]


class Collection(TomlTable):
    """What `status` and `build` need besides the workbooks."""

    format: Literal[1, 2, 3, 4] = 4
    origin: str
    """The name of the standard set."""
    language: str | None
    notes: tuple[str, ...]
    task: StoredTask
    rewritten: tuple[int, ...] = (0,)
    """The positions of the texts that informants rewrite."""
    change_types: tuple[str, ...]
    informants: tuple[Informant, ...]
    standard: tuple[Example, ...]

    @cached_property
    def sentences(self) -> dict[str, Sentence]:
        """The sentences, by id."""
        return find_sentences(self.standard, self.rewritten[0])

    @cached_property
    def further_rows(self) -> dict[str, dict[str, str]]:
        """For each sentence, its further texts with the ids of their rows: `ID+1`, `ID+2`…

        Items and options are ordered by a hash, since a file's order often gives the answer away.
        A text without letters, such as the option `12`, has no row.
        """
        questions = len(self.task.questions)
        further = {}
        for name, sentence in self.sentences.items():
            ordered = []
            for texts in sorted((self.standard[at].texts for at in sentence.examples), key=digest):
                ordered += [texts[n] for n in self.rewritten[1:] if n < questions]
                options = (texts[n] for n in self.rewritten[1:] if n >= questions)
                ordered += sorted(options, key=digest)
            worded = dict.fromkeys(text for text in ordered if any(map(str.isalpha, text)))
            further[name] = {text: f"{name}+{number}" for number, text in enumerate(worded, 1)}
        return further

    @cached_property
    def rows(self) -> dict[str, str]:
        """The text of every row that a workbook may have, by the row's id."""
        rows = {name: sentence.text for name, sentence in self.sentences.items()}
        for further in self.further_rows.values():
            if taken := rows.keys() & further.values():
                raise InputError(f'Two texts would have the id "{min(taken)}". Rename that source.')
            rows |= {name: cell_text(text) for text, name in further.items()}
        return rows

    @cached_property
    def key(self) -> str:
        """A hash of the rows and their ids. It links a workbook to its collection."""
        return digest(self.rows)[:16]

    def rows_of(self, informant: Informant) -> list[str]:
        """Return the ids of an informant's rows: each sentence, followed by its further texts."""
        return [row for s in informant.sentences for row in (s, *self.further_rows[s].values())]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.rewritten or not set(self.rewritten) <= set(range(len(self.task.fields))):
            raise ValueError("the task lacks a text that is to be rewritten")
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


def find_sentences(standard: Sequence[Example], field: int = 0) -> dict[str, Sentence]:
    """Return each source's text at position `field`, under the source's id.

    Texts that differ only in case, spaces or punctuation count as one sentence, in its commonest
    spelling, unless they have different labels. If a source has several sentences, they get the
    ids `ID/1`, `ID/2` and so on, so that a rewrite never gets another sentence's labels.
    """
    sources: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    labels = defaultdict(set)
    for e in standard:
        others = e.texts[:field] + e.texts[field + 1 :]
        labels[e.source, _letters(e.texts[field]), others].add(e.label)
    exact = {(source, letters) for (source, letters, _), given in labels.items() if len(given) > 1}
    for position, example in enumerate(standard):
        letters = _letters(example.texts[field])
        wording = example.texts[field] if (example.source, letters) in exact else letters
        sources[example.source][wording].append(position)
    sentences = {}
    for source, wordings in sources.items():
        for number, (_, positions) in enumerate(sorted(wordings.items()), 1):
            name = one_line(f"{source}/{number}" if len(wordings) > 1 else source)
            if name in sentences:
                raise InputError(f'Two sentences would have the id "{name}". Rename that source.')
            spellings = Counter(standard[position].texts[field] for position in positions)
            text = max(sorted(spellings), key=spellings.__getitem__)
            sentences[name] = Sentence(cell_text(text), tuple(positions))
    return sentences


def _letters(text: str) -> str:
    return "".join(c for c in text if unicodedata.category(c)[0] not in "PZ").casefold()


def save(collection: Collection, folder: OutputFolder) -> None:
    """Write the collection file. One that may have been edited is set aside."""
    if not folder.may_replace(FILE):
        folder.set_aside([FILE])
    unused = {"standard": {"__all__": {"translation", "occurrence"}}}
    folder.write({FILE: collection.model_dump_json(indent=1, exclude=unused).encode()})


def load(folder: Path) -> Collection:
    """Return a folder's collection. Raises InputError if it is absent, damaged or too new."""
    path = folder / FILE
    if not path.is_file():
        raise InputError(f"{folder} has no {FILE}. Name the --out folder of `collect assign`.")
    remedy = "Move it away and repeat `collect assign`, which keeps the workbooks."
    return read_versioned(path, Collection, FORMAT, remedy)

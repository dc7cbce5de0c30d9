"""The built-in benchmarks, which the TOML files beside this module describe."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, Self

from pydantic import Field, field_validator

from dialectgap.data.catalogue.corrections import CorrectedPart, Correction, split_file
from dialectgap.data.catalogue.downloads import Source
from dialectgap.data.columns import Vocabulary
from dialectgap.data.layout import Layout, Part, Tables
from dialectgap.data.reading import Reading, read
from dialectgap.errors import suggestion
from dialectgap.storage.toml import TomlTable, read_record, read_toml, validate
from dialectgap.tasks.example import Example

TEST = "test"
_HERE = Path(__file__).parent
VOCABULARY = read_record(Vocabulary, _HERE / "vocabulary.toml")
SOURCES = {p.stem: read_record(Source, p) for p in sorted(_HERE.glob("sources/*.toml"))}


class Split(TomlTable):
    """A part of a built-in benchmark that is read on its own."""

    published_as: tuple[str, ...] = (TEST,)
    """What `{split}` stands for in the files' names. Several files are read as one table."""
    items: int
    pairs: int = 0
    notes: tuple[str, ...] = ()
    accept: tuple[str, ...] = ()
    """The checks whose doubts are false alarms here. A note should say why."""


class BuiltIn(Layout):
    """One split of a built-in benchmark: a benchmark file with more keys.

    Its paths start from the root of its source.
    """

    reviewed: ClassVar[bool] = True

    description: str
    task_name: str
    language_name: str
    varieties: tuple[str, ...] = ()
    """The names of its dialects, if its tables do not each name one."""
    splits: dict[str, Split]
    split: str = TEST
    corrections: tuple[Correction, ...] = ()
    patterns: dict[str, str] = Field(default_factory=dict)
    """For a column, a regular expression that takes it apart. Its named groups become columns."""
    standard_patterns: dict[str, str] = Field(default_factory=dict)
    """The same, for the standard table alone."""
    unused_columns: tuple[str, ...] = ()
    """Columns that would only clutter the results."""
    position: int = 1000
    """Its place in `data list`. Entries with the same position are in order of name."""
    source: Source | None = None
    """Written as the name of a file in `sources/`. Without one, the tables are bundled."""
    ablations: dict[str, Part] = Field(default_factory=dict)
    """Tables that each hold a subset of the variants, by title."""
    translations: Tables | None = None
    """The English translations that its authors released."""

    @field_validator("source", mode="before")
    @classmethod
    def _find_source(cls, name: str) -> Source:
        return SOURCES[name]

    @property
    def licence(self) -> str:
        """The source's licence, or for bundled tables this package's."""
        return self.source.licence if self.source else "MIT"

    @property
    def dialects(self) -> tuple[str, ...]:
        """The names of its dialects, known without its files."""
        return self.varieties or tuple(part.dialect for part in self.variants if part.dialect)

    @property
    def files(self) -> list[str]:
        """The path of each of its tables."""
        parts = [self.standard, *self.variants, *self.ablations.values()]
        if self.translations:
            parts += [self.translations.standard, *self.translations.variants]
        splits = self.splits[self.split].published_as
        files = [part.file for part in parts] + [j.file for part in parts for j in part.join]
        return [split_file(file, split).as_posix() for file in files for split in splits]

    def each_split(self) -> Iterator[Self]:
        """Yield its splits, each with its own name and the notes that concern it."""
        for key, split in self.splits.items():
            reasons = [
                correction.reason
                for correction in self.corrections
                for name in split.published_as
                for part in (self.standard, *self.variants)
                if correction.concerns(split_file(part.file, name), name)
            ]
            name = self.name if key == TEST else f"{self.name}:{key}"
            notes = (*self.notes, *split.notes, *dict.fromkeys(reasons))
            keys = {"name": name, "split": key, "notes": notes, "accept": split.accept}
            yield self.model_copy(update=keys)

    def state(self) -> str:
        """Return `absent` if reading needs a download, or else `bundled`, `local` or `cached`."""
        if not self.source:
            return "bundled"
        if self.source.missing(self.files, self.source.folder):
            return "absent"
        return "local" if self.source.local_copy else "cached"

    def read(self, **keys: object) -> Reading:
        """Return the benchmark with its ablations. Raises InputError if a download fails."""
        reading = self.read_with(**keys)
        index = {(author_key(v), v.texts): at for at, v in enumerate(reading.benchmark.variants)}
        ablations = {}
        for title, part in self.ablations.items():
            subset = self.read_with(variants=(part,)).benchmark.variants
            ablations[title] = tuple(sorted(index[author_key(v), v.texts] for v in subset))
        return replace(reading, benchmark=replace(reading.benchmark, ablations=ablations))

    def read_with(self, **keys: object) -> Reading:
        """Return the benchmark with other keys, such as other tables of its source."""
        folder = self.source.fetch(self.files) if self.source else _HERE / "benchmarks"
        layout = self.model_copy(update=keys).in_folder(folder)
        parts = {
            "standard": self._corrected(layout.standard, self.patterns | self.standard_patterns),
            "variants": tuple(self._corrected(part, self.patterns) for part in layout.variants),
        }
        return read(layout.model_copy(update=parts), VOCABULARY)

    def _corrected(self, part: Part, patterns: dict[str, str]) -> CorrectedPart:
        return CorrectedPart(
            **dict(part),
            splits=self.splits[self.split].published_as,
            corrections=self.corrections,
            id_column=self.columns.id or "id",
            patterns=patterns,
            unused_columns=self.unused_columns,
        )


def author_key(example: Example) -> tuple[str, ...]:
    """Identify a row without its texts: by informant, change type, source and label."""
    who = (example.columns.get(name, "") for name in ("informant", "change_type"))
    return (*who, example.source, example.label)


def _read_entry(path: Path) -> BuiltIn:
    own = read_toml(path, newest_format=1)
    shared = SOURCES[own["source"]].benchmarks if "source" in own else {}
    if "extends" in own:  # Another task on that entry's files, so the source's keys do not fit.
        base = read_toml(path.with_stem(own.pop("extends")), newest_format=1)
        shared = {}
        own = base | own | {"notes": [*base.get("notes", ()), *own.get("notes", ())]}
    notes = [*own.get("notes", ()), *shared.get("notes", ())]
    return validate(BuiltIn, {"name": path.stem, **shared, **own, "notes": notes}, path)


_entries = map(_read_entry, sorted(_HERE.glob("benchmarks/*.toml"), key=lambda path: path.stem))
ENTRIES = {s.name: s for e in sorted(_entries, key=lambda e: e.position) for s in e.each_split()}
"""Every built-in name. The test split is `NAME`, and another is `NAME:dev` or `NAME:train`."""
TEST_SETS = {name: entry for name, entry in ENTRIES.items() if entry.split == TEST}
DOWNLOADED = {name: entry for name, entry in TEST_SETS.items() if entry.source}
"""The test sets that are not bundled."""


def unknown_benchmark(name: str) -> str:
    """Return the message for a name that is not built in."""
    if entry := TEST_SETS.get(name.partition(":")[0]):
        names = ", ".join(each.name for each in splits_of(entry))
        return f'Unknown benchmark "{name}". The splits of {entry.name} are: {names}.'
    hint = suggestion(name, ENTRIES)
    return f'Unknown benchmark "{name}".{hint} `dialectgap data list` shows the built-in ones.'


def splits_of(entry: BuiltIn) -> list[BuiltIn]:
    """Return a test set with its other splits, and any other split alone."""
    return [e for name, e in ENTRIES.items() if entry.name in (name, name.partition(":")[0])]

"""The built-in benchmarks, which the TOML files beside this module describe."""

from dataclasses import replace
from pathlib import Path

from pydantic import Field, field_validator

from dialectgap.data.catalogue.downloads import Source
from dialectgap.data.columns import Vocabulary
from dialectgap.data.layout import Layout, Part, Tables
from dialectgap.data.reading import Reading, read
from dialectgap.storage.toml import read_record
from dialectgap.tasks.example import Example

_HERE = Path(__file__).parent
VOCABULARY = read_record(Vocabulary, _HERE / "vocabulary.toml")
SOURCES = {p.stem: read_record(Source, p) for p in sorted(_HERE.glob("sources/*.toml"))}


class Entry(Layout):
    """A built-in benchmark: a benchmark file with more keys, whose paths are in its source."""

    description: str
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
    def files(self) -> list[str]:
        """The path of each of its tables."""
        parts = [self.standard, *self.variants, *self.ablations.values()]
        if self.translations:
            parts += [self.translations.standard, *self.translations.variants]
        return [part.file.as_posix() for part in parts]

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
        return read(self.model_copy(update=keys).in_folder(folder), VOCABULARY)


def author_key(example: Example) -> tuple[str, ...]:
    """Identify a row without its texts: by informant, change type, source and label."""
    who = (example.columns.get(name, "") for name in ("informant", "change_type"))
    return (*who, example.source, example.label)


_entries = (read_record(Entry, p, name=p.stem) for p in _HERE.glob("benchmarks/*.toml"))
ENTRIES = {entry.name: entry for entry in sorted(_entries, key=lambda e: (e.position, e.name))}
DOWNLOADED = {name: entry for name, entry in ENTRIES.items() if entry.source}
"""The entries that are not bundled."""

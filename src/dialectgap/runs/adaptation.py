"""The record in a folder that `adapt` wrote: what it learned from, and where its runs are."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from dialectgap.storage.files import read_versioned, replace_file

FORMAT = 1
RECORD, RUNS, MODEL, WORD_LIST = "adaptation.json", "runs", "model", "words.tsv"


@dataclass(frozen=True, kw_only=True)
class MeasurementRuns:
    """The runs of one system on the same held-out items. Paths start from the record's folder."""

    before: str
    after: str
    normalised: str | None = None
    """If `after` is a distilled model's: the run of the original model with the normaliser."""
    curve: Mapping[int, str] = field(default_factory=dict)
    """The runs of normalisers that learned from fewer pairs, by their number."""
    pairs: int
    """How many pairs the normaliser of `after` learned from: in cross-validation, the fewest."""
    folds: int | None = None
    word_list: str
    """The SHA-256 of the normaliser's word list at the time."""


@dataclass(frozen=True, kw_only=True)
class Unpaired:
    """What a fix that had no pairs learned from. It counts distinct texts."""

    messages: int
    in_dialect: int
    """The messages that look like dialect. Only those were learned from."""
    standard_sentences: int
    unplaced: Mapping[str, int]
    """The commonest dialect words for which no standard word was found, with their counts."""


@dataclass(frozen=True, kw_only=True)
class AdaptationRecord:
    """The contents of `RECORD`, which docs/reference.md describes."""

    format: int = FORMAT
    origin: str
    """The name of the benchmark that the pairs come from, or else of the dialects."""
    pairs: int
    data: str
    """A hash of the pairs and of any further standard text."""
    dialect_sample: tuple[str, ...] = ()
    """A sample of the hashes of the dialect sentences, for a benchmark that imitates them."""
    unpaired: Unpaired | None = None
    trial: MeasurementRuns | None = None

    def save(self, folder: Path) -> None:
        """Write the record into its folder."""
        replace_file(folder / RECORD, TypeAdapter(AdaptationRecord).dump_json(self, indent=2))


def read_adaptation_record(folder: Path) -> AdaptationRecord | None:
    """Return a folder's record, if it has one. Raises InputError if it is damaged or too new."""
    if not (folder / RECORD).is_file():
        return None
    remedy = "Restore it, or run `dialectgap adapt` into a new folder."
    return read_versioned(folder / RECORD, AdaptationRecord, FORMAT, remedy)

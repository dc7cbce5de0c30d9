"""What a fix learns from when there are no pairs: dialect messages, and other standard text."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self, TypeAlias

from dialectgap.adapting.inputs import read_lines
from dialectgap.adapting.training_pairs import not_in_test
from dialectgap.data.catalogue import read_benchmark
from dialectgap.errors import InputError
from dialectgap.evaluation.evaluate import results_of
from dialectgap.evaluation.prepare import Evaluation
from dialectgap.report.adaptation import Adaptation
from dialectgap.rewriters.normaliser.guessing import Guessed, learn_unpaired
from dialectgap.rewriters.normaliser.normaliser import Normaliser
from dialectgap.runs.adaptation import RUNS, AdaptationRecord, Unpaired
from dialectgap.stats.intervals import Estimate
from dialectgap.storage.files import StrPath, digest
from dialectgap.storage.model_folder import sentence_hash
from dialectgap.storage.tables import plain_sentences, read_table
from dialectgap.storage.text import Encodings
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Variant
from dialectgap.tasks.label import LabelTask

Lines: TypeAlias = StrPath | Iterable[str]
"""A file with one text on each line, or the texts."""
_STORED_WORDS = 200
_MESSAGES = "messages"
_COLUMNS = "message", "text", "utterance", "sentence"


@dataclass(frozen=True)
class RawText:
    """Each dialect's distinct messages, and standard sentences that need not match them."""

    messages: Mapping[str, tuple[str, ...]]
    standard_text: tuple[str, ...]
    benchmark: Benchmark
    """The table that the standard text is from, or else an empty one. It gives the task."""

    @classmethod
    def read(
        cls, dialect: Lines | Mapping[str, Lines], standard: Lines | Benchmark, encoding: Encodings
    ) -> Self:
        """Return the texts in files, lists or a table. Raises InputError if they are unreadable."""
        named = dialect if isinstance(dialect, Mapping) else {"": dialect}
        messages = {name: read_messages(named[name], encoding) for name in sorted(named)}
        if isinstance(standard, str | PathLike):
            path = Path(standard).expanduser()
            is_plain = path.suffix.lower() == ".txt"
            standard = path if is_plain else read_benchmark(path, labelled=None, encoding=encoding)
        empty = Benchmark(name=_MESSAGES, task=LabelTask(("text",), ()), standard=())
        table = standard if isinstance(standard, Benchmark) else empty
        if not (lines := read_lines(standard, encoding)) or not messages:
            raise InputError(
                "--dialect-text needs both dialect messages and --standard-text: sentences in the "
                "standard language on the same topics, such as your model's training data."
            )
        return cls(messages, _distinct(lines), table)

    @cached_property
    def all_messages(self) -> tuple[str, ...]:
        """The distinct messages of all dialects."""
        return _distinct(text for own in self.messages.values() for text in own)

    @cached_property
    def hashes(self) -> frozenset[str]:
        """The hash of every message and sentence."""
        return frozenset(map(sentence_hash, (*self.all_messages, *self.standard_text)))

    @cached_property
    def guessed(self) -> Guessed:
        """What was learned. Raises InputError for too little or too much text."""
        return learn_unpaired(self.messages, self.standard_text)

    def learn(self) -> Normaliser:
        """Return the normaliser. Raises as `guessed` does."""
        return self.guessed.normaliser

    def without_text_of(self, test: Benchmark) -> Self:
        """Return this without the standard sentences that a test set has too."""
        return replace(self, standard_text=not_in_test(self.standard_text, test))

    def fingerprint(self) -> str:
        """Return a hash of all that a normaliser learns from."""
        return digest([self.messages, self.standard_text])

    def record(self) -> AdaptationRecord:
        """Return the record of a fix that was learned from this text. Raises as `guessed` does."""
        found = Unpaired(
            messages=sum(map(len, self.messages.values())),
            in_dialect=self.guessed.in_dialect,
            standard_sentences=len(self.standard_text),
            unplaced=dict(self.guessed.unplaced.most_common(_STORED_WORDS)),
        )
        origin = ", ".join(filter(None, self.messages)) or "dialect text"
        return AdaptationRecord(origin=origin, pairs=0, data=self.fingerprint(), unpaired=found)

    def as_benchmark(self) -> Benchmark:
        """Return the messages as items. Raises InputError if the task needs more than a text."""
        task = self.benchmark.task
        if any(len(example.texts) > 1 for example in self.benchmark.standard) or task.has_tokens:
            raise InputError(
                f"A message is one text, which is not what the items of {self.benchmark.name} are. "
                "Pass --test to measure the fix, or leave the system out."
            )
        texts = enumerate(self.all_messages, 1)
        items = (Example(texts=(text,), label="", source=str(n), id=str(n)) for n, text in texts)
        return Benchmark(name=_MESSAGES, task=task, standard=tuple(items))


def read_messages(
    given: Lines, encoding: Encodings, columns: Sequence[str] = ()
) -> tuple[str, ...]:
    """Return the distinct messages. Raises InputError if a file mixes them with other fields."""
    if isinstance(given, str | PathLike):
        lines = plain_sentences(path := Path(given).expanduser(), encoding)
        if lines is None:
            table = read_table(path, names := [*columns, *_COLUMNS], encoding=encoding)
            at = table.column(names, "Name the column of the messages with --text-column.")
            lines = [cells[at] for _, cells in table.rows]
        elif 2 * sum(bool(re.match(r"\W*\d", line)) for line in lines) > len(lines):
            raise InputError(
                f"Most lines of {path} begin with a number, as an export with ids or times does. "
                'Save the messages alone, or as a .csv table with the column "message".'
            )
        given = lines
    return _distinct(read_lines(given, encoding))


def with_rewrites(messages: Benchmark, fix: Callable[[str], str]) -> Benchmark:
    """Return each message paired with what a fix makes of it."""
    variants = (
        Variant(texts=(fix(e.texts[0]),), label="", source=e.source, dialect="fixed", standard=at)
        for at, e in enumerate(messages.standard)
    )
    return replace(messages, variants=tuple(variants))


def with_answers_changed(
    found: Adaptation, asked: Evaluation, folder: Path, *, fresh: bool, reuse: bool
) -> Adaptation:
    """Return a result with the share of a system's answers to the messages that the fix changes."""
    if not asked.benchmarks[0].by_agreement:
        raise InputError(
            "On plain messages this system gives no answers. Pass --test, or no system."
        )
    run = folder / RUNS / f"{_MESSAGES}-{asked.key[:8]}"
    [result] = results_of(asked, run, fresh=fresh, reuse=reuse)
    gap = result.gap
    changed = Estimate(gap.points, gap.low, gap.high, None) if gap else None
    return replace(found, system=result.system, answers_changed=changed)


def with_corrections(found: Adaptation, folder: Path) -> Adaptation:
    """Return a result without the unplaced words that the stored fix now rewrites."""
    if found.unpaired is None:
        return found
    fix = Normaliser.load(folder)
    left = {word: count for word, count in found.unpaired.unplaced.items() if fix(word) == word}
    return replace(found, unpaired=replace(found.unpaired, unplaced=left))


def _distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(texts)))

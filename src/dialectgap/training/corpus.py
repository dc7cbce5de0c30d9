"""Read the training data, and set development rows aside that share no sentence with it."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dialectgap.data.catalogue import NAMES, load_labelled, read_benchmark
from dialectgap.data.catalogue.entries import TEST, TEST_SETS, splits_of, unknown_benchmark
from dialectgap.errors import InputError, counted, suggestion
from dialectgap.storage.files import digest
from dialectgap.storage.model_folder import sentence_hash
from dialectgap.storage.text import Encodings, check_encodings
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example
from dialectgap.tasks.label import NLI
from dialectgap.tasks.task import Task
from dialectgap.training.hub import HUB_SETS, read_hub
from dialectgap.training.options import Training

log = logging.getLogger(__name__)

_IN_A_BENCHMARK_FILE = "`train` takes such options as keys of a .toml benchmark file."


@dataclass(frozen=True)
class Corpus:
    """The rows to learn from, and the rows that choose the best checkpoint."""

    task: Task
    train: Sequence[Example]
    dev: Sequence[Example]
    notes: tuple[str, ...] = ()

    def fingerprint(self) -> str:
        """Return a hash of everything in the data that affects the weights."""
        sides = [[(e.texts, e.label) for e in side] for side in (self.train, self.dev)]
        return digest([self.task.labels, sides])

    @cached_property
    def hashes(self) -> list[str]:
        """The hash of each row's first text: the training rows, then the development rows."""
        return [sentence_hash(example.texts[0]) for example in (*self.train, *self.dev)]


def read_corpus(options: Training) -> Corpus:
    """Return the rows that the options name. They depend on neither the seed nor any order.

    Raises InputError if they cannot be read whole, do not agree, or are too few to learn from.
    """
    tables = (*options.data_names, options.dev, *options.benchmarks)
    check_encodings(options.encoding, (Path(name).expanduser() for name in tables if name))
    parts: dict[str, Benchmark] = {}
    dev: list[Example] = []
    for name in options.data_names:
        if name in HUB_SETS:
            rows, own_dev = read_hub(name)
            parts[name] = Benchmark(name=name, task=NLI, standard=tuple(rows))
            dev += own_dev
        else:
            parts[name] = _read_for_training(name, options.encoding)
    task = _common_task(parts)
    if options.side != "standard" and not any(part.variants for part in parts.values()):
        raise InputError(
            f"--side {options.side} does not apply: no --data has variants. Name a benchmark "
            "file, or a built-in benchmark's NAME:train or NAME:dev."
        )
    train = [example for part in parts.values() for example in _side(part, options.side)]
    if options.dev:
        dev = _read_dev(options.dev, options, task)
    if not dev:
        # Variants of one sentence belong together even if its standard row is not trained on.
        standard = [e for part in parts.values() if part.variants for e in part.standard]
        used = min(len(train), options.max_rows or len(train))
        size = max(min(max(used // 20, 100), 2500, used // 5), 1)  # 5%, and at most a fifth.
        train, dev = hold_out(train, size, standard)
    notes = tuple(dict.fromkeys(note for part in parts.values() for note in part.notes))
    corpus = Corpus(task, _draw(train, options.max_rows), _draw(dev, options.max_rows), notes)
    _check_labels(corpus, ", ".join(parts))
    return corpus


def read_rows(name: str, encoding: Encodings) -> Benchmark:
    """Return a built-in benchmark, a benchmark file, or a table with the usual column names."""
    path = Path(name).expanduser()
    if name in NAMES:
        return load_labelled(name)
    if path.suffix.lower() == ".toml":
        return load_labelled(path)
    if path.is_dir():
        raise InputError(f"{name} is a folder. Name the table in it.")
    try:
        return read_benchmark(path, encoding=encoding)
    except InputError as error:
        if not re.search(r" --(?!encoding)\w", str(error)):
            raise
        raise InputError(f"{error} {_IN_A_BENCHMARK_FILE}") from error


def _read_for_training(name: str, encoding: Encodings) -> Benchmark:
    if _is_test_set(name):
        others = [each.name for each in splits_of(TEST_SETS[name.partition(":")[0]])]
        usable = [*(other for other in others if other not in TEST_SETS), *HUB_SETS]
        raise InputError(f"{name} is a test set. Train on a file, or {', '.join(usable)}.")
    if name not in NAMES and not Path(name).suffix and not Path(name).expanduser().exists():
        if name.partition(":")[0] in TEST_SETS:
            raise InputError(unknown_benchmark(name))
        raise InputError(
            f'Unknown data "{name}".{suggestion(name, (*HUB_SETS, *NAMES))} Use a table, a .toml '
            f"benchmark file, NAME:train or NAME:dev, or one of {', '.join(HUB_SETS)}."
        )
    data = read_rows(name, encoding)
    if not data.task.has_classes:
        raise InputError(f"`train` makes classifiers, and {name} has no fixed labels.")
    for doubt in data.doubts:
        if doubt.check == "label-typo":  # The model would learn the typo as a class of its own.
            raise InputError(f"{doubt.message} {_IN_A_BENCHMARK_FILE}")
        log.warning(doubt.message)
    if data.variants and name not in NAMES:  # A built-in split is there to be learned from.
        log.warning(
            f"{name} is a benchmark with variants. `evaluate` leaves out the items that a model "
            "was trained on, so measure this model's gap on other sentences."
        )
    return data


def _is_test_set(name: str) -> bool:
    return name.removesuffix(f":{TEST}") in TEST_SETS


def _side(data: Benchmark, side: str) -> list[Example]:
    """Return the rows of a side. A table without variants has no sides, and gives all its rows."""
    if side == "both":
        return list(data.examples())
    return list(data.variants if side == "variant" and data.variants else data.standard)


def _common_task(parts: Mapping[str, Benchmark]) -> Task:
    """Return the task with the most labels. Raises InputError if another does not fit in it."""
    fullest = min(parts, key=lambda name: (-len(parts[name].task.labels), parts[name].task.labels))
    task = parts[fullest].task
    for name, part in parts.items():
        _check_agreement(name, part, set(part.task.labels), fullest, task)
    return task


def _read_dev(name: str, options: Training, task: Task) -> list[Example]:
    if _is_test_set(name):
        raise InputError(f"--dev {name} is a test set, and must not choose the checkpoint.")
    dev = read_rows(name, options.encoding)
    rows = _side(dev, options.side)
    _check_agreement(name, dev, {e.label for e in rows}, "the training data", task)
    return rows


def _check_agreement(name: str, data: Benchmark, labels: set[str], other: str, task: Task) -> None:
    if len(data.task.fields) != len(task.fields):
        raise InputError(
            f"{name} has {counted(len(data.task.fields), 'text column')} and {other} has "
            f"{len(task.fields)}. Give both the same."
        )
    if unknown := sorted(labels - set(task.labels)):
        raise InputError(
            f'{name}: the label "{unknown[0]}" is not in {other}.'
            f"{suggestion(unknown[0], task.labels)} Name the labels alike in both."
        )


def _draw(examples: Sequence[Example], most: int | None) -> list[Example]:
    """Return a fixed random sample, in an order that does not depend on the file's."""
    return sorted(examples, key=lambda e: digest([e.texts, e.label]))[:most]


def _check_labels(corpus: Corpus, name: str) -> None:
    counts = Counter(example.label for example in corpus.train)
    if len(counts) < 2:
        raise InputError(
            f'{name}: every training row has the label "{corpus.train[0].label}", so there is '
            "nothing to learn. Add rows with other labels."
        )
    if absent := [label for label in corpus.task.labels if label not in counts]:
        log.warning(f"No training row has the label {', '.join(absent[:12])}.")


def without_case_or_spaces(text: str) -> str:
    """Return the form in which texts that differ only in case and spacing are equal.

    Unlike `sentence_hash`, it keeps punctuation. The splits of stored trainings depend on that.
    """
    return "".join(text.casefold().split())


def hold_out(
    examples: Sequence[Example], size: int, unused: Sequence[Example] = ()
) -> tuple[list[Example], list[Example]]:
    """Return training rows and about `size` development rows that share no first text.

    Rows with one source id stay together too, and so do those that `unused` rows connect.
    """
    from scipy.cluster.hierarchy import DisjointSet

    sources = DisjointSet(example.source for example in (*examples, *unused))
    first_source: dict[str, str] = {}
    for e in (*examples, *unused):
        text = without_case_or_spaces(e.texts[0])
        sources.merge(e.source, first_source.setdefault(text, e.source))
    groups = defaultdict(list)
    for example in examples:
        groups[sources[example.source]].append(example)
    train: list[Example] = []
    dev: list[Example] = []
    for group in sorted(groups.values(), key=lambda rows: digest(min(e.source for e in rows))):
        fits = len(dev) < size and len(dev) + len(group) <= len(examples) // 2
        (dev if fits else train).extend(group)
    if not dev:
        raise InputError(
            "The training rows all share one first text or source, so none can be set aside to "
            "choose the best checkpoint. Add rows, or pass --dev."
        )
    return train, dev

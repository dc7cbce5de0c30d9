"""Read the training data, and set development data aside."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dialectgap.data.catalogue import NAMES, load_benchmark, read_benchmark
from dialectgap.data.catalogue.entries import TEST_SETS
from dialectgap.errors import InputError, counted, suggestion
from dialectgap.storage.hashing import digest
from dialectgap.storage.text import Encodings, check_encodings
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example
from dialectgap.tasks.label import NLI, LabelTask
from dialectgap.tasks.task import Task
from dialectgap.training.hub import HUB_SETS, read_hub
from dialectgap.training.options import Training

log = logging.getLogger(__name__)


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


def read_corpus(options: Training) -> Corpus:
    """Return the rows that the options name. They depend on neither the seed nor a file's order.

    Raises InputError if they cannot be read whole, or are too few to learn from.
    """
    tables = (options.data, options.dev, *options.benchmarks)
    check_encodings(options.encoding, (Path(name).expanduser() for name in tables if name))
    train: Sequence[Example]
    dev: Sequence[Example] = ()
    notes: tuple[str, ...] = ()
    if options.data in HUB_SETS:
        task, (train, dev) = NLI, read_hub(options.data)
    else:
        data = _read_for_training(options.data, options.encoding)
        if not isinstance(data.task, LabelTask):
            raise InputError(f"`train` makes classifiers, and {options.data} has no fixed labels.")
        task, train, notes = data.task, data.standard, data.notes
        if data.variants:
            log.warning(
                f"{options.data} is a benchmark with variants. A model that is trained on its "
                "standard side has seen half of every pair, so its gap there means nothing."
            )
    if options.dev:
        dev = _read_dev(options.dev, options.encoding, task)
    if not dev:
        train, dev = hold_out(train, dev_size(min(len(train), options.max_rows or len(train))))
    corpus = Corpus(task, _draw(train, options.max_rows), _draw(dev, options.max_rows), notes)
    _check_labels(corpus, options.data)
    return corpus


def read_rows(name: str, encoding: Encodings) -> Benchmark:
    """Return a built-in benchmark, a benchmark file, or a table with the usual column names."""
    path = Path(name).expanduser()
    if name in NAMES:
        return load_benchmark(name)
    if path.suffix.lower() == ".toml":
        return load_benchmark(path)
    if path.is_dir():
        raise InputError(f"{name} is a folder. Name the table in it.")
    return read_benchmark(path, encoding=encoding)


def dev_size(rows: int) -> int:
    """Return 5% of the rows, within 100 to 2,500, but never over a fifth of them."""
    return max(min(max(rows // 20, 100), 2500, rows // 5), 1)


def wording(text: str) -> str:
    """Return the form in which texts that differ only in case and spacing are equal."""
    return "".join(text.casefold().split())


def hold_out(examples: Sequence[Example], size: int) -> tuple[list[Example], list[Example]]:
    """Return training rows and about `size` development rows that share no first text.

    Rows with one source id stay together too.
    """
    train: list[Example] = []
    dev: list[Example] = []
    for group in sorted(_linked(examples), key=lambda rows: digest(min(e.source for e in rows))):
        fits = len(dev) < size and len(dev) + len(group) <= len(examples) // 2
        (dev if fits else train).extend(group)
    if not dev:
        raise InputError(
            "The training rows all share one first text or source, so none can be set aside to "
            "choose the best checkpoint. Add rows, or pass --dev."
        )
    return train, dev


def _linked(examples: Sequence[Example]) -> list[list[Example]]:
    """Return the groups of rows that a chain of shared first texts and source ids connects."""
    from scipy.cluster.hierarchy import DisjointSet

    sources = DisjointSet(example.source for example in examples)
    first_source: dict[str, str] = {}
    for e in examples:
        sources.merge(e.source, first_source.setdefault(wording(e.texts[0]), e.source))
    groups = defaultdict(list)
    for example in examples:
        groups[sources[example.source]].append(example)
    return list(groups.values())


def _read_for_training(name: str, encoding: Encodings) -> Benchmark:
    if name in TEST_SETS:
        raise InputError(f"{name} is a test set. Train on a file, or {', '.join(HUB_SETS)}.")
    if name not in NAMES and not Path(name).suffix and not Path(name).expanduser().exists():
        raise InputError(
            f'Unknown data "{name}".{suggestion(name, HUB_SETS)} '
            f"Use a table, a .toml benchmark file, or one of {', '.join(HUB_SETS)}."
        )
    return read_rows(name, encoding)


def _read_dev(name: str, encoding: Encodings, task: Task) -> Sequence[Example]:
    if name in TEST_SETS:
        raise InputError(f"--dev {name} is a test set, and must not choose the checkpoint.")
    dev = read_rows(name, encoding)
    if len(dev.task.fields) != len(task.fields):
        raise InputError(
            f"{name} has {counted(len(dev.task.fields), 'text column')} and the training data has "
            f"{len(task.fields)}. Give both the same."
        )
    if unknown := sorted({e.label for e in dev.standard} - set(task.labels)):
        raise InputError(
            f'{name}: the label "{unknown[0]}" is not in the training data.'
            f"{suggestion(unknown[0], task.labels)} Name the labels alike in both."
        )
    return dev.standard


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

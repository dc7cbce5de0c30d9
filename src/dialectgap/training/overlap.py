"""Find training and development rows that a test set also has."""

import logging
from collections.abc import Iterator

from dialectgap.data.catalogue import with_released_translations
from dialectgap.data.catalogue.entries import DOWNLOADED, BuiltIn
from dialectgap.errors import InputError, counted, quoted
from dialectgap.storage.model_folder import LEARNED, sentence_hash
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Texts
from dialectgap.tasks.label import label_key
from dialectgap.training.corpus import Corpus, read_rows, without_case_or_spaces
from dialectgap.training.options import Training

log = logging.getLogger(__name__)


def find_overlap(corpus: Corpus, options: Training) -> list[str]:
    """Return a warning for each test set that shares a first text with the corpus.

    Raises InputError if most of a `dev` file is a test set's items.
    """
    dev = [_hashes(example.texts) for example in corpus.dev]
    warnings = []
    for benchmark in _test_sets(corpus, options):
        items = {_hashes(t) for e in benchmark.examples() for t in (e.texts, e.item.texts)}
        if options.dev and 2 * sum(row in items for row in dev) > len(dev):
            raise InputError(
                f"--dev {options.dev} is mostly items of the test set {benchmark.name}, which "
                "must not choose the checkpoint. Leave --dev out to split the training data."
            )
        firsts = {item[0] for item in items}
        rows = zip((*corpus.train, *corpus.dev), corpus.hashes, strict=True)
        if shared := [example for example, first in rows if first in firsts]:
            # The warning goes into the model card, which must quote no private text.
            log.info(f"{benchmark.name} also has {quoted(shared[0].texts[0])}.")
            warnings.append(
                f"{benchmark.name} has the {corpus.task.fields[0]} of "
                f"{counted(len(shared), 'training or development row')}. `evaluate` leaves such "
                f"items out, going by the model's {LEARNED}. Results from other tools may be too "
                "good."
            )
    learned = {without_case_or_spaces(example.texts[0]) for example in corpus.train}
    if repeated := sum(without_case_or_spaces(e.texts[0]) in learned for e in corpus.dev):
        warnings.append(
            f"The training data has the {corpus.task.fields[0]} of "
            f"{counted(repeated, 'development row')}, so development accuracy may be too good."
        )
    return warnings


def _hashes(texts: Texts) -> Texts:
    return tuple(map(sentence_hash, texts))


def _test_sets(corpus: Corpus, options: Training) -> Iterator[Benchmark]:
    """Yield the test sets that were named, and the built-in ones that need no download."""
    named = dict.fromkeys(options.benchmarks)
    yield from (read_rows(name, options.encoding) for name in named if name not in DOWNLOADED)
    absent = []
    for name, entry in DOWNLOADED.items():
        if name not in named and not _may_be_tested_on(corpus, entry):
            continue
        if name in named or entry.state() != "absent":
            benchmark = entry.read().checked()
            yield with_released_translations(benchmark) if entry.translations else benchmark
        else:
            absent.append(name)
    if absent and len(corpus.task.fields) == 2:
        log.info(
            f"Overlap with {', '.join(absent)} was not checked: they are not downloaded. "
            "`dialectgap data fetch` gets them."
        )


def _may_be_tested_on(corpus: Corpus, entry: BuiltIn) -> bool:
    """Tell, without reading a built-in set, whether a classifier of this corpus could fit it."""
    task = corpus.task
    if not entry.kind.has_classes or len(entry.columns.texts or task.fields) != len(task.fields):
        return False
    theirs = set(map(label_key, entry.labels or task.labels))
    return any(label in theirs or label.isdecimal() for label in task.labels)

"""Rewrite a standard test set in the dialects of other pairs, so that its gap can be forecast."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from dialectgap.adapting.folder import LICENCE
from dialectgap.adapting.inputs import own_splits, read_pairs
from dialectgap.adapting.training_pairs import TrainingPairs
from dialectgap.data.catalogue import load_labelled
from dialectgap.data.catalogue.entries import ENTRIES
from dialectgap.data.checks import CHECKS
from dialectgap.data.export import BENCHMARK_FILES, LAYOUT, benchmark_files, with_ids
from dialectgap.data.layout import read_layout
from dialectgap.data.reading import as_variant
from dialectgap.edits.words import words
from dialectgap.errors import InputError
from dialectgap.evaluation.prepare import BenchmarkLike
from dialectgap.progress import progress
from dialectgap.rewriters.normaliser.normaliser import Normaliser
from dialectgap.rewriters.normaliser.simulation import Simulator, other_language
from dialectgap.runs.adaptation import read_adaptation_record
from dialectgap.storage.files import StrPath
from dialectgap.storage.folder import OutputFolder
from dialectgap.storage.model_folder import LEARNED, read_learned, sample_of
from dialectgap.storage.text import read_text
from dialectgap.tasks.benchmark import SIMULATED, Benchmark, Simulation
from dialectgap.tasks.example import Example, Variant, field_name
from dialectgap.tasks.task import Task

_CHECKS_OF_PAIRS = "misaligned", "unchanged", "dialect-typo"
"""They look for mistakes in real variants. Simulated ones cannot be in the wrong row."""


@dataclass(frozen=True)
class _Dialects:
    """What `--like` names."""

    name: str
    normaliser: Normaliser
    learned: tuple[str, ...]
    language: str | None
    terms: Sequence[str]
    pairs: Benchmark | None = None


def simulate(
    benchmark: BenchmarkLike,
    *,
    like: BenchmarkLike,
    out: StrPath,
    seed: int = 0,
    rewrite_only: str | Sequence[str] = (),
) -> Benchmark:
    """Write a benchmark with simulated variants into the folder `out`, and return it.

    Each standard item of `benchmark` is rewritten in each dialect of `like`, which is a benchmark
    or the folder of a fix. `rewrite_only` names the texts to rewrite, such as "premise" or
    "options". Raises InputError if the items have no labels, or are in another language.
    """
    output = OutputFolder(folder := Path(out).expanduser())
    _check_folder(output)
    test = _read_test(benchmark)
    dialects = _read_dialects(like)
    only = [rewrite_only] if isinstance(rewrite_only, str) else rewrite_only
    positions = _positions(test.task, only, dialects.pairs)
    _check_language(test, dialects, positions)
    standard = with_ids(test.standard)
    fields = dict.fromkeys(_text_names(test.task)[at] for at in positions)
    origin = (
        f"No speaker wrote these variants: a program rewrote each item's {' and '.join(fields)} "
        f"with the words and spellings of {dialects.name}."
    )
    simulated = Benchmark(
        name=f"{test.name}-{SIMULATED}",
        task=test.task,
        standard=standard,
        variants=tuple(_variants(test.task, standard, positions, dialects.normaliser, seed)),
        language=test.language or dialects.language,
        notes=tuple(dict.fromkeys([origin, *dialects.terms, *_notes_on_standard(test)])),
        simulation=Simulation(dialects.name, seed, dialects.learned),
    )
    accept = list(dict.fromkeys([*_CHECKS_OF_PAIRS, *_accepted(test.notes)]))
    files = benchmark_files(simulated, folder, accept)
    with output.locked():
        output.write(files)
    return load_labelled(folder / LAYOUT)


def _check_folder(output: OutputFolder) -> None:
    """Raise InputError unless the folder is new, or holds an earlier simulation as it was."""
    output.require_empty_or(LAYOUT)
    output.check(BENCHMARK_FILES)
    if (layout := output.path / LAYOUT).exists() and not read_layout(layout).simulation:
        raise InputError(f"{output.path} holds a real benchmark. Choose a new folder as --out.")


def _read_test(benchmark: BenchmarkLike) -> Benchmark:
    test = load_labelled(benchmark)
    test.task.check_use("simulate")
    if not test.task.can_be_asked:
        raise InputError(f"{test.name} holds imported scores. Pass the test set's own table.")
    if test.simulation:
        raise InputError(f"{test.name} is already simulated. Pass the test set it was made from.")
    # The new benchmark file names its columns and labels, which would hide these doubts.
    for doubt in (doubt for doubt in test.doubts if doubt.check not in _CHECKS_OF_PAIRS):
        raise InputError(f"{test.name}: {doubt.message}")
    return test


def _read_dialects(like: BenchmarkLike) -> _Dialects:
    is_folder = not isinstance(like, Benchmark) and Path(like).expanduser().is_dir()
    if isinstance(like, Benchmark) or like in ENTRIES or not is_folder:
        pairs = read_pairs(own_splits(like)[0])
        training = TrainingPairs(pairs)
        # A set that `collect` built has its credit in its notes.
        terms = _terms(pairs.name) or [f"{pairs.name}: {note}" for note in pairs.notes]
        learned = sample_of(training.dialect_hashes)
        return _Dialects(pairs.name, training.learn(), learned, pairs.language, terms, pairs)
    folder = Path(like).expanduser()
    if not (record := read_adaptation_record(folder)):
        raise InputError(
            f"{folder} is not a fix. --like takes a name from `dialectgap data list`, a .toml "
            "benchmark file, or a folder that `dialectgap adapt` wrote."
        )
    if record.unpaired:
        raise InputError(
            f"{folder} was learned without pairs, and knows too little of the dialect to imitate "
            "it. Pass --like a benchmark, or a fix that was learned from pairs."
        )
    name, terms = f"the fix {folder.resolve().name}", _terms(record.origin)
    if (licence := folder / LICENCE).exists():
        terms.append(f"The licence of {name}, as its maker states it: {read_text(licence).strip()}")
    learned = record.dialect_sample or sample_of(read_learned(folder / LEARNED))
    language = ENTRIES[record.origin].language if record.origin in ENTRIES else None
    return _Dialects(name, Normaliser.load(folder), learned, language, terms)


def _terms(name: str) -> list[str]:
    """Return a note with the licence and the credit of a built-in set, or else none."""
    if not (entry := ENTRIES.get(name)):
        return []
    whole, credit = name.partition(":")[0], f" {entry.source.credit}" if entry.source else ""
    return [f"This holds words of {whole}, which is under {entry.licence}.{credit}"]


def _notes_on_standard(test: Benchmark) -> list[str]:
    """Return a test set's licence and notes, without those on its own variants."""
    dialects = map(re.escape, {variant.dialect for variant in test.variants})
    on_variants = re.compile("|".join([*dialects, "variant|variet|dialect|misaligned"]))
    notes = [note for note in test.notes if not (test.variants and on_variants.search(note))]
    return [*_terms(test.name), *notes]


def _accepted(notes: Sequence[str]) -> list[str]:
    """Return the checks whose doubts a user has accepted, which the reader says in a note."""
    starts = {name: f"Some rows {check.fault}:" for name, check in CHECKS.items() if check.fault}
    return [name for name, start in starts.items() if any(n.startswith(start) for n in notes)]


def _text_names(task: Task) -> list[str]:
    return [name if name in task.questions else "options" for name in task.fields]


def _positions(task: Task, only: Sequence[str], pairs: Benchmark | None) -> list[int]:
    """Return the positions of the texts to rewrite."""
    names = _text_names(task)
    allowed = [at for at, may in enumerate(task.rewritable(task.fields)) if may]
    known = dict.fromkeys(names[at] for at in allowed)
    for name in (name for name in only if field_name(name) not in known):
        raise InputError(
            f"--rewrite-only {name} is not a text that may be rewritten. Choose among "
            f"{', '.join(known)}."
        )
    if only:
        return [at for at in allowed if names[at] in map(field_name, only)]
    if pairs and task.convention and task.convention == pairs.task.convention:
        sides = [(v.texts, pairs.standard[v.standard].texts) for v in pairs.variants]
        changed = [sum(new[at] != old[at] for new, old in sides) for at in range(len(names))]
        return [at for at in allowed if 2 * changed[at] > max(changed)]
    return allowed


def _check_language(test: Benchmark, dialects: _Dialects, positions: Sequence[int]) -> None:
    ours, theirs = (re.split("[-_]", x.language or "")[0].lower() for x in (test, dialects))
    texts = {example.texts[at] for example in test.standard for at in positions}
    if ours and theirs and ours != theirs:
        reason: str | None = f'it is in "{ours}", not "{theirs}"'
    else:
        reason = other_language(dialects.normaliser.model, texts, is_stated=bool(ours and theirs))
    if reason:
        raise InputError(
            f"{test.name} does not seem to be in the standard language of {dialects.name}: "
            f"{reason}. Choose a --like in the test set's language; `dialectgap data list` shows "
            "the built-in ones."
        )


def _variants(
    task: Task,
    standard: Sequence[Example],
    positions: Sequence[int],
    normaliser: Normaliser,
    seed: int,
) -> Iterator[Variant]:
    # A passage gets one rewrite, in which the answers to all of its questions must still stand.
    kept: dict[str, set[str]] = defaultdict(set)
    for example in standard if task.has_open_answers else ():
        for text in example.texts:
            kept[text].update(words(" ".join([example.label, *example.alternatives]).casefold()))
    simulators = {name: Simulator(normaliser, name) for name in normaliser.dialects}
    rewrite = cache(lambda name, text: simulators[name].rewrite(text, seed, kept[text]))
    first_option = len(task.questions)
    with progress("Simulating", len(standard), "items") as advance:
        for number, example in enumerate(standard):
            old = example.texts
            for name in simulators:
                new = tuple(rewrite(name, t) if at in positions else t for at, t in enumerate(old))
                if len({option.casefold() for option in new[first_option:]}) < len(
                    {option.casefold() for option in old[first_option:]}
                ):
                    new = (*new[:first_option], *old[first_option:])  # They must stay distinct.
                variant = replace(example, texts=new, columns={"change_type": SIMULATED})
                yield as_variant(variant, name or "dialect", number)
            advance(1)

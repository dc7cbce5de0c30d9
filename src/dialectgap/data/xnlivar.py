"""The benchmarks of the XNLIvar release, with its ablation subsets and English translations."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from dialectgap.data import release
from dialectgap.data.layout import Layout, Part
from dialectgap.data.reading import Reading, read
from dialectgap.errors import InputError
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Texts
from dialectgap.tasks.label import NLI

_NUMBERS = {str(number): label for number, label in enumerate(NLI.labels)}


@dataclass(frozen=True)
class ReleasedSet:
    """Where the release keeps one benchmark."""

    description: str
    language: str
    standard: str
    variant: str | None = None
    ablations: Mapping[str, str] = field(default_factory=dict)
    english: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def files(self) -> list[str]:
        """Every file of the release that this benchmark uses."""
        variants = [self.variant] if self.variant else []
        return [self.standard, *variants, *self.ablations.values(), *self.english]


SETS = {
    "xnlivar-eu": ReleasedSet(
        "Basque: 894 pairs in 3 dialects",
        "eu",
        "data/eu/xnli-eu-native.tsv",
        "data/eu/xnli-eu-var.tsv",
        ablations={
            "Less-western": "data/ablation-eu/xnli-native-var-eu-less-biz.tsv",
            "Less-central": "data/ablation-eu/xnli-native-var-eu-less-gip.tsv",
            "No repetitions": "data/ablation-eu/xnli-native-var-eu-NO-REPETITION.tsv",
        },
        english=("data/translations/xnli-eu2en-native.tsv", "data/translations/xnli-eu2en-var.tsv"),
    ),
    "xnlivar-es": ReleasedSet(
        "Spanish: 666 pairs in 5 dialects",
        "es",
        "data/es/xnli-eu2es-native.tsv",
        "data/es/xnli-es-var.tsv",
        ablations={"No repetitions": "data/ablation-es/xnli-native-var-es-no-rep.tsv"},
        english=("data/translations/xnli-es2en-native.tsv", "data/translations/xnli-es2en-var.tsv"),
        notes=("The standard side is a machine translation from Basque, reviewed by the authors.",),
    ),
    "xnli-eu": ReleasedSet(
        "Basque XNLI: 5,010 items, no variants", "eu", "data/eu/xnli-eu-original.tsv"
    ),
    "xnli-es": ReleasedSet(
        "Spanish XNLI: 5,010 items, no variants", "es", "data/es/xnli-es-original.tsv"
    ),
}


def read_released(name: str) -> Reading:
    """Return one of `SETS`, downloading it if need be. Raises InputError if it cannot be had."""
    entry = SETS[name]
    folder = release.fetch(entry.files)
    reading = read(_layout(name, folder, entry.standard, entry.variant))
    positions = {_row_key(v): at for at, v in enumerate(reading.benchmark.variants)}
    ablations = {}
    for title, file in entry.ablations.items():
        subset = read(_layout(name, folder, entry.standard, file)).checked()
        ablations[title] = tuple(sorted(positions[_row_key(v)] for v in subset.variants))
    return replace(reading, benchmark=replace(reading.benchmark, ablations=ablations))


def with_released_english(benchmark: Benchmark) -> Benchmark:
    """Return a whole XNLIvar benchmark with the authors' English row beside each example.

    Raises InputError for any other benchmark.
    """
    entry = SETS.get(benchmark.name)
    if not entry or not entry.english or benchmark != read_released(benchmark.name).benchmark:
        raise InputError(
            f"The release has English translations of xnlivar-eu and xnlivar-es only, "
            f"not of {benchmark.name}. Choose another --translate engine."
        )
    english = read(_layout(benchmark.name, release.fetch(entry.english), *entry.english)).checked()
    rows: dict[tuple[str, ...], list[Texts]] = defaultdict(list)
    for example in english.examples():
        rows[_author_key(example)].append(example.texts)
    notes = benchmark.notes
    if shared := sum(len(texts) for texts in rows.values() if len(texts) > 1):
        notes += (
            f"For {shared} English rows the release does not say which of one informant's "
            "rewrites they translate. They are matched in file order, which can affect the "
            "examples, distances and ablations but no total.",
        )
    return replace(
        benchmark,
        standard=tuple(
            replace(e, translation=rows[_author_key(e)].pop(0)) for e in benchmark.standard
        ),
        variants=tuple(
            replace(v, translation=rows[_author_key(v)].pop(0)) for v in benchmark.variants
        ),
        notes=notes,
    )


def _layout(name: str, folder: Path, standard: str, variant: str | None = None) -> Layout:
    return Layout(
        name=name,
        language=SETS[name].language,
        notes=SETS[name].notes,
        standard=Part(file=folder / standard),
        variants=(Part(file=folder / variant),) if variant else (),
        label_names=_NUMBERS,
    )


def _author_key(example: Example) -> tuple[str, ...]:
    """Identify a row without its text: each source has one hypothesis for each label."""
    who = (example.columns.get(name, "") for name in ("informant", "change_type"))
    return (*who, example.source, example.label)


def _row_key(example: Example) -> tuple[str, ...]:
    return (*_author_key(example), *example.texts)

"""The headline result of one system on one benchmark."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dialectgap.analysis.conclusion import (
    conclude,
    constant_answer,
    informant_notes,
    unchanged_variants,
)
from dialectgap.analysis.gap import Gap, gaps_by, measure_gap
from dialectgap.analysis.pairs import pair_frame
from dialectgap.analysis.signature import signature
from dialectgap.errors import counted
from dialectgap.runs.run import Run
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example

_FEW_UNREADABLE = 0.01


@dataclass(frozen=True)
class Score:
    """Counts over the rows of one side, as the paper reports them."""

    n: int
    correct: int
    unanswered: int

    @property
    def accuracy(self) -> float:
        """The share of rows that are right, in percent."""
        return 100 * self.correct / self.n


@dataclass(frozen=True, kw_only=True)
class Result:
    """Its fields are the keys of a result in `--json`, which docs/commands.md describes."""

    benchmark: str
    system: str
    signature: str
    standard: Score
    variant: Score | None
    gap: Gap | None
    dialects: Mapping[str, Gap]
    unpaired_dialects: Mapping[str, Score]
    """Accuracy by dialect, for a set that has a dialect column and no standard side."""
    truncated: Mapping[str, int]
    """How many inputs of each side were cut to fit the model."""
    tokens: Mapping[str, int] | None
    """The prompt and reply tokens that a server counted."""
    conclusion: str
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def result_of(run: Run, benchmark: Benchmark) -> Result:
    """Return the result of a run on one of its benchmarks."""
    sides = {"standard": benchmark.standard, "variant": benchmark.variants}
    truncated = {s: sum(run.prediction(e).truncated for e in rows) for s, rows in sides.items()}
    constant, copies = constant_answer(run, benchmark), unchanged_variants(benchmark)
    gap, dialects, unpaired = None, {}, {}
    if benchmark.variants:
        pairs = pair_frame(run, benchmark)
        gap, dialects = measure_gap(pairs), gaps_by(pairs, "dialect")
        conclusion = constant or copies or conclude(gap, dialects)
    elif unpaired := _scores_by_dialect(run, benchmark.standard):
        conclusion = (
            "These accuracies are not gaps: each dialect has its own sentences and no standard "
            "originals, so a difference may come from the sentences."
        )
    else:
        conclusion = "This benchmark has no variants, so it gives accuracy and no gap."
    notes = [*benchmark.notes, *informant_notes(dialects)]
    if benchmark.sampling:
        notes.append(f"This is a sample of {counted(benchmark.sampling[0], 'source sentence')}.")
    return Result(
        benchmark=benchmark.name,
        system=run.manifest.system.name,
        signature=signature(run, benchmark),
        standard=score(run, benchmark.standard),
        variant=score(run, benchmark.variants) if benchmark.variants else None,
        gap=gap,
        dialects=dialects,
        unpaired_dialects=unpaired,
        truncated=truncated,
        tokens=_tokens(run, benchmark),
        conclusion=conclusion,
        notes=tuple(notes),
        warnings=tuple(
            filter(
                None,
                (
                    constant,
                    copies,
                    _cuts(truncated),
                    _unreadable(run, benchmark),
                    _spent(run, benchmark),
                ),
            )
        ),
    )


def score(run: Run, examples: Sequence[Example]) -> Score:
    """Return the counts for some examples of a run."""
    answers = [(run.prediction(example).label, example.label) for example in examples]
    return Score(
        n=len(answers),
        correct=sum(answer == gold for answer, gold in answers),
        unanswered=sum(answer is None for answer, _ in answers),
    )


def _scores_by_dialect(run: Run, examples: Sequence[Example]) -> dict[str, Score]:
    groups = defaultdict(list)
    for example in examples:
        groups[example.columns.get("dialect", "(none)")].append(example)
    named = set(groups) != {"(none)"}
    return {dialect: score(run, groups[dialect]) for dialect in sorted(groups)} if named else {}


def _tokens(run: Run, benchmark: Benchmark) -> dict[str, int] | None:
    asked = {example.item.texts: run.prediction(example).tokens for example in benchmark.examples()}
    counts = [tokens for tokens in asked.values() if tokens]
    totals = {"prompt": sum(p for p, _ in counts), "reply": sum(r for _, r in counts)}
    return totals if counts else None


def _cuts(truncated: Mapping[str, int]) -> str | None:
    if not any(truncated.values()):
        return None
    return (
        f"{truncated['standard']:,} standard and {truncated['variant']:,} variant inputs were too "
        "long for the model and were cut. Cuts on one side can pass for a gap."
    )


def _unreadable(run: Run, benchmark: Benchmark) -> str | None:
    standard, variant = (
        sum(run.prediction(example).unreadable for example in side)
        for side in (benchmark.standard, benchmark.variants)
    )
    if standard + variant <= _FEW_UNREADABLE * (len(benchmark.standard) + len(benchmark.variants)):
        return None
    return (
        f"The tokenizer cannot read some characters of {standard:,} standard and {variant:,} "
        "variant inputs, so part of a gap may be lost characters."
    )


def _spent(run: Run, benchmark: Benchmark) -> str | None:
    answers = map(run.prediction, benchmark.examples())
    spent = sum(answer.label is None and answer.out_of_tokens for answer in answers)
    if not spent:
        return None
    return (
        f"For {counted(spent, 'item')} the reply reached the token limit before it gave a label. "
        "A higher --max-new-tokens may help."
    )

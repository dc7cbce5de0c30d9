"""Check and open all that an evaluation needs, before any weights are loaded or files written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.data.catalogue import load_benchmark
from dialectgap.errors import InputError
from dialectgap.evaluation.judge import Judge
from dialectgap.evaluation.scorers import FunctionScorer, ScoreFunction, Scorer
from dialectgap.evaluation.unseen import without_learned
from dialectgap.rewriters.protocol import Rewriter
from dialectgap.rewriters.translation import open_rewriter
from dialectgap.rewriters.translators.options import Translate
from dialectgap.runs.records import SystemCard
from dialectgap.storage.files import StrPath, digest
from dialectgap.systems.opening import SystemLike, as_posed, open_systems
from dialectgap.systems.prediction_file import Predictions
from dialectgap.systems.protocol import System
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.task import Task

BenchmarkLike = StrPath | Benchmark


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """One call's work: a system, behind a rewriter, on benchmarks of one or several tasks."""

    systems: Mapping[Task, System]
    rewriter: Rewriter
    cards: Mapping[Task, SystemCard]
    """Each task's system together with the rewriter, under the name that results show."""
    benchmarks: Sequence[Benchmark]
    unsampled: Sequence[Benchmark]
    """The same benchmarks before any limit."""
    scorer: Scorer | None = None
    precision: float | None = None
    """The points to within which each gap must be known, if fewer items than all may do."""
    sample_seed: int = 0
    gated: bool = False
    """Whether a gate will judge it, so that it never goes on from earlier answers unasked."""
    dry_run: bool = False
    """Whether nothing may be asked, not even to check a function's saved answers."""

    @property
    def pinned(self) -> bool:
        """Whether the identity pins the weights of everything that has a part in an answer."""
        return self.rewriter.pinned and all(system.pinned for system in self.systems.values())

    @cached_property
    def key(self) -> str:
        """A hash that is the same only for the same systems on the same rows."""
        cards = [(each.name, self.cards[each.task], each.fingerprint()) for each in self.benchmarks]
        return digest(sorted(digest([name, c.name, c.identity, rows]) for name, c, rows in cards))

    def benchmarks_of(self, task: Task) -> list[Benchmark]:
        """Return the benchmarks that have a task."""
        return [each for each in self.benchmarks if each.task == task]


def prepare(
    benchmarks: BenchmarkLike | Sequence[BenchmarkLike],
    system: SystemLike,
    *,
    translate: str | Translate | None = None,
    normalise: StrPath | None = None,
    name: str | None = None,
    limit: int | None = None,
    sample_seed: int = 0,
    no_labels: bool = False,
    metric: str | None = None,
    scorer: ScoreFunction | None = None,
    judge: StrPath | None = None,
    precision: float | None = None,
    checkpoint: Checkpoint | None = None,
) -> Evaluation:
    """Return the work that `evaluate`'s arguments describe. Raises InputError for bad input.

    `checkpoint` stands in for the model's own, so that a study can check one that is not trained.
    """
    by_place = isinstance(system, Predictions) and system.match_by != "text"
    if by_place and (translate or normalise):
        raise InputError(
            "With --match-by id or position, nothing shows that the predictions are for the "
            "rewritten texts. Leave --translate and --normalise out, and say so with --name."
        )
    opened = open_scorer(scorer, judge)
    loaded = [as_scored(b, system, no_labels, metric, opened) for b in _load_benchmarks(benchmarks)]
    if precision is not None:
        _check_precision(precision, loaded)
        if isinstance(system, Predictions):
            raise InputError("--precision saves requests, and a file of predictions needs none.")
    for benchmark in loaded if translate else ():
        benchmark.task.check_use("--translate")
    systems = open_systems(system, (benchmark.task for benchmark in loaded), checkpoint)
    rewriter = open_rewriter(translate, normalise)
    unseen = [_unseen(rewriter.prepare(each), systems[each.task], rewriter) for each in loaded]
    return Evaluation(
        systems=systems,
        rewriter=rewriter,
        cards={task: named(rewriter.card(each.card), name) for task, each in systems.items()},
        benchmarks=[each if limit is None else each.sample(limit, sample_seed) for each in unseen],
        unsampled=unseen,
        scorer=opened,
        precision=precision,
        sample_seed=sample_seed,
    )


def open_scorer(function: ScoreFunction | None, judge: StrPath | None) -> Scorer | None:
    """Return the scorer that a user names, if any. Raises InputError for two."""
    if function and judge:
        raise InputError("--scorer and --judge both score the replies. Use one.")
    return FunctionScorer(function) if function else Judge(judge) if judge else None


def as_scored(
    benchmark: Benchmark,
    system: SystemLike,
    no_labels: bool,
    metric: str | None,
    scorer: Scorer | None,
) -> Benchmark:
    """Return a benchmark with the way to score it. Raises InputError if that cannot work."""
    if metric and scorer:
        raise InputError("--scorer or --judge takes the place of --metric. Use one.")
    if benchmark.simulation and (no_labels or scorer):
        raise InputError(
            f"{benchmark.name} is simulated, and a forecast's error is known only for answers that "
            "are scored against their labels. Leave out --no-labels, --scorer and --judge."
        )
    benchmark = benchmark.without_labels() if no_labels else benchmark
    if metric:
        benchmark = replace(benchmark, task=benchmark.task.with_metric(metric))
    if scorer:
        if not benchmark.task.has_open_answers:
            raise InputError(
                f"--scorer and --judge are for --task text or answer, and {benchmark.name} has "
                f"the task {benchmark.task.kind}."
            )
        benchmark = replace(benchmark, scorer=scorer.rules(benchmark))
    return as_posed(benchmark, system)


def _check_precision(points: float, benchmarks: Sequence[Benchmark]) -> None:
    if not 0 < points <= 100:
        raise InputError(f"--precision is in points, above 0 and up to 100, not {points:g}.")
    for benchmark in (each for each in benchmarks if each.simulation or not each.variants):
        raise InputError(f"--precision does not apply: {benchmark.name} has no real variants.")


def named(card: SystemCard, name: str | None) -> SystemCard:
    """Return a card with the user's name for it, if any. Raises InputError for a blank one."""
    if name is None:
        return card
    if not name.strip():
        raise InputError("--name is empty. Give the system a name, or leave the flag out.")
    return replace(card, name=" ".join(name.split()))


def _load_benchmarks(names: BenchmarkLike | Sequence[BenchmarkLike]) -> list[Benchmark]:
    if hasattr(names, "columns") or hasattr(names, "features"):
        raise InputError("That is a table. Pass dialectgap.read_benchmark(table) in its place.")
    listed = [names] if isinstance(names, str | PathLike | Benchmark) else names
    by_name: dict[str, Benchmark] = {}
    for benchmark in map(load_benchmark, listed):
        if by_name.setdefault(benchmark.name, benchmark) != benchmark:
            raise InputError(f'Two different benchmarks are named "{benchmark.name}". Rename one.')
    if not by_name:
        raise InputError("Name at least one benchmark.")
    return list(by_name.values())


def _unseen(benchmark: Benchmark, system: System, rewriter: Rewriter) -> Benchmark:
    benchmark = without_learned(benchmark, system.learned, system.card.name)
    return without_learned(benchmark, rewriter.learned, "the normaliser")

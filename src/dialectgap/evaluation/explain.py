"""Ask a run's system about each broken pair again, with one edit at a time put back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from dialectgap.analysis.diagnosis import diagnose, questions
from dialectgap.analysis.scored import ScoredRun, scored_in
from dialectgap.errors import InputError
from dialectgap.evaluation.asking import require_answers
from dialectgap.evaluation.reopening import reopen
from dialectgap.evaluation.reuse import spread_sample
from dialectgap.progress import progress
from dialectgap.report.explanation import Explanations, explanation_of
from dialectgap.rewriters.protocol import Rewriter
from dialectgap.runs.records import Prediction
from dialectgap.runs.resuming import Call
from dialectgap.runs.run import (
    EXPLAIN_TRANSLATIONS,
    EXPLANATIONS,
    Run,
    all_predictions,
    explanation_key,
    load_runs,
)
from dialectgap.runs.writer import require_same_model, served_models
from dialectgap.storage.files import Journal, StrPath, digest
from dialectgap.storage.folder import OutputFolder
from dialectgap.systems.opening import SystemLike
from dialectgap.systems.protocol import System
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Item, Texts
from dialectgap.tasks.imported import NOT_ASKABLE

# Even at temperature 0, a server changes a few answers from one request to the next.
_MOST_CHANGED = 0.1


def explain(
    run: StrPath,
    system: SystemLike | None = None,
    *,
    device: str | None = None,
    allow_pickle: bool = False,
    base_url: str | None = None,
    api_key_env: str | Sequence[str] = (),
    translate_base_url: str | None = None,
    translate_api_key_env: str | None = None,
    fresh: bool = False,
    reuse: bool = False,
) -> Explanations:
    """Return the edits that break a run's answers, and keep what was asked in the run.

    The run's model is opened again, on `device` if given. `system` takes its place: the function
    that made the run, or the same model where it has moved. A server's address and key must be
    given again. A function or a server that is given is asked anew, unless the call was interrupted
    or `reuse` is set. Without one, a finished explanation is only read.

    Raises InputError if the system cannot be asked or does not repeat the run's answers, and
    IncompleteError if it stopped early; calling again resumes.
    """
    folder = Path(run)
    runs = load_runs(folder, partly=True)
    if not runs[0].manifest.task.can_be_asked:
        raise InputError(f"The run in {folder} {NOT_ASKABLE}")
    for each in runs:
        each.manifest.task.check_use("explain")
    if not any(each.benchmark.variants for each in scored_in(runs).values()):
        raise InputError(f"The run in {folder} has no variants, so it has no edits to explain.")
    if any(each.benchmark.scorer for each in scored_in(runs).values()):
        raise InputError(
            f"The replies in {folder} were scored by a scorer or a judge, which `explain` cannot "
            "ask about new ones. Explain a run that is scored against references."
        )
    servers = {
        "--": {"base_url": base_url, "api_key_env": _one_variable(api_key_env)},
        "--translate-": {"base_url": translate_base_url, "api_key_env": translate_api_key_env},
    }
    local = {"allow_pickle": allow_pickle, **({"device": device} if device else {})}
    given = system is not None or bool(base_url or translate_base_url)

    def must_open(stored: Run) -> bool:
        return fresh or (given and not reuse) or any(_unasked(stored))

    if any(map(must_open, runs)):
        with OutputFolder(folder).locked():
            runs = load_runs(folder, partly=True)  # They may have changed before we had the lock.
            for stored in filter(must_open, runs):
                opened, rewriter = reopen(stored, system, servers, local)
                _Explainer(stored, opened, rewriter).complete(fresh=fresh, reuse=reuse)
    found = {name: diagnose(each) for name, each in scored_in(runs).items()}
    return Explanations({name: explanation_of(each) for name, each in found.items() if each})


def _one_variable(names: str | Sequence[str]) -> str | None:
    distinct = {names} if isinstance(names, str) else set(names or ())
    if len(distinct) > 1:
        raise InputError(
            "--api-key-env is given twice, so one server might get another's key. Give the "
            "translator's key with --translate-api-key-env."
        )
    return next(iter(distinct), None)


def _questions(run: Run, benchmark: Benchmark) -> list[Example]:
    return list({each.texts: each for each in questions(ScoredRun(run, benchmark))}.values())


def _unasked(run: Run) -> Iterator[tuple[Benchmark, list[Example]]]:
    """Yield each benchmark that has unanswered questions, with those questions."""
    saved = run.explanations()
    for benchmark in run.benchmarks.values():
        examples = [each for each in _questions(run, benchmark) if not saved(each.texts)]
        if examples and not diagnose(ScoredRun(run, benchmark)):
            yield benchmark, examples


class _Explainer:
    """Asks a system for the explanation of one locked run."""

    def __init__(self, run: Run, system: System, rewriter: Rewriter) -> None:
        self._run, self._system, self._rewriter = run, system, rewriter
        self._served = served_models(all_predictions(run.root))

    def complete(self, *, fresh: bool, reuse: bool) -> None:
        """Save an answer to every question, after setting aside those that may not be used."""
        run, keep = self._run, not fresh
        rows = [benchmark.fingerprint() for benchmark in run.benchmarks.values()]
        call = Call(run.folder, digest(rows), ".unfinished-explanation")
        if not (self._system.pinned and self._rewriter.pinned):
            self._require_the_runs_answers()
            keep &= reuse or (call.was_interrupted() and self._repeats_the_saved_answers())
        # A server's translations for `explain` are kept apart, so that they can be set aside too.
        memory = run.folder if self._rewriter.pinned else run.folder / EXPLAIN_TRANSLATIONS
        with call.working([EXPLANATIONS, EXPLAIN_TRANSLATIONS], keep=keep):
            originals: dict[Item, list[Texts]] = defaultdict(list)
            for benchmark, examples in _unasked(run):
                for example in self._rewritten(benchmark, examples, memory):
                    originals[example.item].append(example.texts)
            if originals:
                self._save_answers(originals)

    def _save_answers(self, originals: dict[Item, list[Texts]]) -> None:
        journal = Journal(self._run.folder / EXPLANATIONS, Prediction)
        predictions = self._ask(list(originals))
        with journal.appending() as save, progress("Explaining", len(originals)) as advance:
            for prediction in predictions:
                for texts in originals.pop(prediction.item):
                    save(replace(prediction, texts=explanation_key(texts)))
                advance(1)
        require_answers(originals, self._run.folder)

    def _require_the_runs_answers(self) -> None:
        """Raise InputError unless the system answers a sample of the run's items as it did."""
        run = self._run
        for benchmark in run.benchmarks.values():
            if not (asked := {each.texts for each in _questions(run, benchmark)}):
                continue
            # The broken pairs are checked on their own, since they may be few among the rest.
            broken = [each for each in benchmark.examples() if each.texts in asked]
            rest = [each for each in benchmark.examples() if each.texts not in asked]
            for examples in (broken, rest):
                expected = [(each, run.prediction(each)) for each in examples]
                if not self._repeats(benchmark, expected):
                    raise InputError(
                        f"{self._system.card.name} does not repeat the answers in {run.folder}: "
                        f"over {_MOST_CHANGED:.0%} of a sample from {benchmark.name} differ. "
                        "Nothing was saved. Give the system that made the run, or evaluate this "
                        "one and explain its run."
                    )

    def _repeats_the_saved_answers(self) -> bool:
        """Tell whether an interrupted explanation was this system's, and not a similar one's."""
        run, saved = self._run, self._run.explanations()
        return all(
            self._repeats(each, [(q, a) for q in _questions(run, each) if (a := saved(q.texts))])
            for each in run.benchmarks.values()
        )

    def _repeats(self, benchmark: Benchmark, expected: list[tuple[Example, Prediction]]) -> bool:
        if not (sample := spread_sample(expected)):
            return True
        with TemporaryDirectory() as unsaved:
            examples = self._rewritten(benchmark, [each for each, _ in sample], Path(unsaved))
        items = list(dict.fromkeys(example.item for example in examples))
        labels = {prediction.item: prediction.label for prediction in self._ask(items)}
        require_answers(set(items) - labels.keys(), self._run.folder)
        pairs = zip(examples, sample, strict=True)
        changed = sum(labels[example.item] != earlier.label for example, (_, earlier) in pairs)
        sampled_replies = self._run.manifest.system.identity.get("temperature")
        return bool(sampled_replies) or changed <= _MOST_CHANGED * len(sample)

    def _rewritten(
        self, benchmark: Benchmark, examples: list[Example], memory: Path
    ) -> tuple[Example, ...]:
        own = tuple(replace(each, translation=None, occurrence=0) for each in examples)
        memory.mkdir(exist_ok=True)
        asked = replace(benchmark, standard=own, variants=(), ablations={})
        return self._rewriter.rewrite(asked, memory).standard

    def _ask(self, items: list[Item]) -> Iterator[Prediction]:
        self._system.load()
        for prediction in self._system.predict(items):
            remedy = "evaluate this one and explain its run"
            require_same_model(prediction.served_model, self._served, self._run.root, remedy)
            yield prediction

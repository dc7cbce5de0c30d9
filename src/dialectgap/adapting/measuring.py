"""Run a system on held-out pairs: without the fix, with it, and with fixes from fewer pairs."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from dialectgap.adapting.training_pairs import HeldOut
from dialectgap.evaluation.evaluate import complete_run
from dialectgap.evaluation.reuse import spread_sample
from dialectgap.evaluation.scorers import Scorer
from dialectgap.rewriters.normaliser.pairs import MIN_PAIRS
from dialectgap.rewriters.normalising import Normalising
from dialectgap.rewriters.protocol import InTurn, Rewriter
from dialectgap.runs.adaptation import RUNS, WORD_LIST, AdaptationRecord, MeasurementRuns
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.runs.resuming import Call
from dialectgap.runs.run import Run, read_predictions
from dialectgap.runs.writer import require_same_model, served_models
from dialectgap.storage.files import digest, file_digest
from dialectgap.systems.protocol import System
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Item

log = logging.getLogger(__name__)

_FIRST_CURVE_SIZE = 50


class _FunctionChangedError(Exception):
    """A function no longer gives the answers that an earlier call saved."""


@dataclass(frozen=True)
class Experiment:
    """The runs that measure a fix, in a folder that `adapt` has locked."""

    folder: Path
    held_out: HeldOut
    system: System
    normalising: Normalising
    student: System | None
    curve: bool
    scorer: Scorer | None

    def complete(self, record: AdaptationRecord, *, fresh: bool, reuse: bool) -> None:
        """Make the runs, and enter them in the folder's record.

        All earlier runs are set aside, unless the system's identity pins its weights, this call
        was interrupted before, or `reuse` is set.
        """
        call = Call(self.folder, digest([self._basis, self.system.card.identity]))
        keep = not fresh and (self.system.pinned or reuse or call.was_interrupted())
        reuse = reuse or call.was_interrupted()
        replace(record, trial=None).save(self.folder)
        try:
            with call.working([RUNS], keep=keep):
                record = replace(record, trial=self._run_all(reuse))
        except _FunctionChangedError:
            log.info(f"{self.system.card.name} has changed, so every item is asked again.")
        else:
            return
        finally:
            # Unless this call has replaced the earlier runs, their measurement still holds.
            if not call.was_interrupted():
                record.save(self.folder)
        self.complete(record, fresh=True, reuse=False)

    @property
    def _basis(self) -> list[object]:
        """What a run's folder is named after, besides the system: the items and their folds."""
        test = self.held_out.test
        return [test.name, test.fingerprint(), asdict(test.task.as_asked), self.held_out.fold_of]

    def _run_all(self, reuse: bool) -> MeasurementRuns:
        held_out, basis, card = self.held_out, self._basis, self.system.card
        word_list = file_digest(self.folder / WORD_LIST)

        def place(stage: str, card: SystemCard) -> str:
            return f"{RUNS}/{stage}-{digest([basis, card.identity])[:8]}"

        def run(stage: str, card: SystemCard, system: System, rewriter: Rewriter) -> Run:
            log.info(f"Asking {card.name}.")
            folder = self.folder / place(stage, card)
            return complete_run(folder, card, system, rewriter, held_out.test, self.scorer, reuse)

        def path(done: Run) -> str:
            return done.folder.relative_to(self.folder).as_posix()

        cached = _CachedSystem(self.system, self.folder / place("before", card))
        before = run("before", card, cached, InTurn())
        cached.remember(before.predictions)
        # So that no stored run is ever paired with another `before` than its own.
        answers = (before.prediction(example) for example in held_out.test.examples())
        basis.append([(answer.label, answer.probabilities) for answer in answers])
        fix = self.normalising
        after = normalised = run("normalised", fix.card(card), cached, fix)
        if self.student:
            distilled = replace(self.student.card, name=f"{card.name} distilled")
            after = run("distilled", fix.card(distilled), self.student, fix)
        curve = {}
        for size in _curve_sizes(held_out) if self.curve else ():
            smaller = held_out.normalising(size)
            both = smaller.card(card)
            both = replace(both, name=f"{both.name} from {size:,} pairs")
            curve[size] = path(run(f"pairs-{size}", both, cached, smaller))
        return MeasurementRuns(
            before=path(before),
            after=path(after),
            normalised=path(normalised) if self.student else None,
            curve=curve,
            pairs=held_out.pairs,
            word_list=word_list,
            folds=len(held_out.training) if held_out.fold_of else None,
        )


class _CachedSystem(System):
    """Asks a system about each text only once, and checks that one model gives all the answers.

    That saves most of the standard side, and an unchanged text cannot get another answer by chance.
    """

    def __init__(self, system: System, before: Path) -> None:
        self._system, self._before = system, before
        self.card, self.pinned = system.card, system.pinned
        self._answers: dict[Item, Prediction] = {}
        self._served_models: set[str] = set()
        self._unchecked = read_predictions(before) if system.card.is_function else {}

    def remember(self, answers: Mapping[Item, Prediction]) -> None:
        """Give these answers again, and take new ones only from the model that gave them."""
        self._answers |= answers
        self._served_models = served_models(answers.values())

    def load(self) -> Mapping[str, str]:
        return self._system.load()

    def match(self, benchmark: Benchmark) -> Benchmark:
        return self._system.match(benchmark)

    def predict(self, items: Sequence[Item]) -> Iterator[Prediction]:
        known = [self._answers[item] for item in items if item in self._answers]
        yield from sorted(known, key=lambda answer: bool(answer.refused))  # Refusals come last.
        if not (new := [item for item in items if item not in self._answers]):
            return
        # A function names no model, so it must repeat a sample of its saved answers.
        saved, self._unchecked = self._unchecked, {}
        sample = spread_sample(list(saved))
        if sample and _rounded(self._system.predict(sample)) != _rounded(saved[i] for i in sample):
            raise _FunctionChangedError
        for prediction in self._system.predict(new):
            require_same_model(prediction.served_model, self._served_models, self._before)
            self._answers[prediction.item] = prediction
            yield prediction


def _rounded(predictions: Iterable[Prediction]) -> dict[Item, object]:
    return {
        each.item: (each.label, {k: round(p, 3) for k, p in (each.probabilities or {}).items()})
        for each in predictions
    }


def _curve_sizes(held_out: HeldOut) -> Iterator[int]:
    """Yield 50, 100, 200 and so on, as far as there are more pairs and enough of them differ."""
    size = _FIRST_CURVE_SIZE
    if size >= held_out.pairs:
        log.warning(f"There is no curve, since that takes more than {size} pairs.")
    while size < held_out.pairs:
        firsts = (part.pairs[:size] for part in held_out.training)
        if all(sum(p.standard != p.variant for p in pairs) >= MIN_PAIRS for pairs in firsts):
            yield size
        size *= 2

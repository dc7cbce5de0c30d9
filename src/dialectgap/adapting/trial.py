"""Run a system on held-out pairs: without the fix, with it, and with fixes from fewer pairs."""

import logging
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

from dialectgap.adapting.material import Split
from dialectgap.adapting.systems import Remembering
from dialectgap.evaluation.evaluate import complete_run
from dialectgap.rewriters.normaliser.pairs import MIN_PAIRS
from dialectgap.rewriters.normalising import Normalising
from dialectgap.rewriters.protocol import InTurn, Rewriter
from dialectgap.runs.adaptation import RUNS, WORD_LIST, Trial
from dialectgap.runs.records import SystemCard
from dialectgap.runs.run import Run
from dialectgap.storage.hashing import digest, file_digest
from dialectgap.systems.protocol import System

log = logging.getLogger(__name__)

_FIRST_SIZE = 50


def run_trial(
    folder: Path,
    split: Split,
    system: System,
    normalising: Normalising,
    student: System | None,
    *,
    curve: bool,
    fresh: bool,
) -> Trial:
    """Complete the runs in a folder that `adapt` has locked, and return where they are."""
    test, word_list = split.test, file_digest(folder / WORD_LIST)
    # Each run's folder is named after the items, the folds and the system's identity.
    basis: list[object] = [test.name, test.fingerprint(), asdict(test.task), split.fold_of]

    def run(stage: str, asked: System, rewriter: Rewriter, card: SystemCard) -> Run:
        log.info(f"PromptDefaults {card.name}.")
        place = folder / RUNS / f"{stage}-{digest([basis, card.identity])[:8]}"
        return complete_run(place, card, asked, rewriter, [test], fresh=fresh)

    def path(done: Run) -> str:
        return done.folder.relative_to(folder).as_posix()

    before = run("before", system, InTurn(), system.card)
    # A function or a server can change behind its name, which then shows in these answers.
    answers = (before.prediction(example) for example in test.examples())
    basis.append([(answer.label, answer.probabilities) for answer in answers])
    same = Remembering(system, before.predictions)
    after = normalised = run("normalised", same, normalising, normalising.card(system.card))
    if student:
        card = normalising.card(replace(student.card, name=f"{system.card.name} distilled"))
        after = run("distilled", student, normalising, card)
    points = {}
    for size in _sizes(split) if curve else ():
        smaller = split.normalising(size)
        card = smaller.card(system.card)
        card = replace(card, name=f"{card.name} from {size:,} pairs")
        points[size] = path(run(f"pairs-{size}", same, smaller, card))
    return Trial(
        before=path(before),
        after=path(after),
        normalised=path(normalised) if student else None,
        curve=points,
        pairs=split.pairs,
        word_list=word_list,
        folds=len(split.parts) if split.fold_of else None,
    )


def _sizes(split: Split) -> Iterator[int]:
    """Yield 50, 100, 200 and so on, as far as there are more pairs and enough of them differ."""
    size = _FIRST_SIZE
    if size >= split.pairs:
        log.warning(f"There is no curve, since that takes more than {size} pairs.")
    while size < split.pairs:
        firsts = (part.pairs[:size] for part in split.parts)
        if all(sum(p.standard != p.variant for p in pairs) >= MIN_PAIRS for pairs in firsts):
            yield size
        size *= 2

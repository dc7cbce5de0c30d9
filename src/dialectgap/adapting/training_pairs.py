"""What a fix learns from, and how it is kept apart from what the fix is scored on."""

import logging
from dataclasses import astuple, dataclass, replace
from functools import cache, cached_property
from typing import Self

from dialectgap.errors import InputError, counted
from dialectgap.evaluation.unseen import own_sentences
from dialectgap.rewriters.normaliser.learning import learn
from dialectgap.rewriters.normaliser.normaliser import Normaliser
from dialectgap.rewriters.normaliser.pairs import Pair
from dialectgap.rewriters.normalising import Normalising
from dialectgap.runs.adaptation import AdaptationRecord
from dialectgap.storage.files import digest
from dialectgap.storage.model_folder import sample_of, sentence_hash
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Texts

log = logging.getLogger(__name__)

FOLDS = 5


@dataclass(frozen=True)
class TrainingPairs:
    """A benchmark's pairs, whose labels are never read, and further text in the standard."""

    benchmark: Benchmark
    standard_text: tuple[str, ...] = ()

    @cached_property
    def pairs(self) -> list[Pair]:
        """The distinct pairs of sentences, source by source in a fixed random order."""
        benchmark, found = self.benchmark, []
        for variant in benchmark.variants:
            original = benchmark.standard[variant.standard].texts
            free = benchmark.task.rewritable(original)
            texts = [both for *both, may in zip(original, variant.texts, free, strict=True) if may]
            # A text that stays beside one that changes, as a hypothesis does, was not rewritten.
            for standard, text in [both for both in texts if both[0] != both[1]] or texts[:1]:
                found.append((digest(variant.source), standard, text, variant.dialect))
        return list(dict.fromkeys(Pair(*row[1:]) for row in sorted(found)))

    @cached_property
    def vocabulary(self) -> list[str]:
        """The standard sentences that are in no pair."""
        texts = {text for example in self.benchmark.standard for text in example.texts if text}
        return sorted(texts.union(self.standard_text) - {pair.standard for pair in self.pairs})

    @cached_property
    def hashes(self) -> frozenset[str]:
        """The hash of every sentence."""
        texts = {text for example in self.benchmark.examples() for text in example.texts if text}
        return frozenset(map(sentence_hash, texts.union(self.standard_text)))

    @property
    def dialect_hashes(self) -> set[str]:
        """The hash of each dialect sentence that is not also a standard one."""
        standard = {sentence_hash(pair.standard) for pair in self.pairs}
        return {sentence_hash(pair.variant) for pair in self.pairs} - standard

    def fingerprint(self) -> str:
        """Return a hash of all that a normaliser learns from."""
        return digest([sorted(map(astuple, self.pairs)), self.vocabulary])

    def record(self) -> AdaptationRecord:
        """Return the record of a fix that was learned from these pairs."""
        return AdaptationRecord(
            origin=self.benchmark.name,
            pairs=len(self.pairs),
            data=self.fingerprint(),
            dialect_sample=sample_of(self.dialect_hashes),
        )

    def learn(self, most: int | None = None) -> Normaliser:
        """Return the normaliser of all pairs, or of `most`. Raises InputError for too few."""
        return learn(self.pairs[:most], standard_text=self.vocabulary)

    def without_text_of(self, test: Benchmark) -> Self:
        """Return these pairs without the lines of standard text that a test set has too."""
        return replace(self, standard_text=not_in_test(self.standard_text, test))

    def in_folds(self, test: Benchmark, folds: int) -> "HeldOut":
        """Return a cross-validation in which each source of `test` is held out once."""
        sources = sorted({variant.source for variant in test.variants}, key=digest)
        if not 2 <= folds <= len(sources):
            raise InputError(
                f"Cross-validation cannot make {counted(folds, 'fold')} of "
                f"{counted(len(sources), 'source sentence')}. It needs at least 2 folds, and a "
                "source for each."
            )
        fold_of = {source: n % folds for n, source in enumerate(sources)}
        test = test.only(example.source in fold_of for example in test.standard)
        own, hashed = own_sentences(self.benchmark), cache(sentence_hash)
        parts = []
        for fold in range(folds):
            held = [fold_of.get(example.source) == fold for example in self.benchmark.standard]
            # One sentence may stand under two sources, so the held-out ones go by wording too.
            theirs = set().union(*(own[at] for at, is_held in enumerate(held) if is_held))
            rest = self.benchmark.only(
                not is_held and own[at].isdisjoint(theirs) for at, is_held in enumerate(held)
            )
            text = tuple(line for line in self.standard_text if hashed(line) not in theirs)
            parts.append(TrainingPairs(rest, text))
        return HeldOut(test, tuple(parts), fold_of)

    def distillation_pairs(self) -> list[tuple[Texts, Texts]]:
        """Return each pair's standard texts with its variant, as written and as normalised.

        A normaliser makes hardly any mistake on its own pairs, and the student must learn to read
        its mistakes. So each variant is rewritten by one that has not seen it.
        """
        held_out = self.in_folds(self.benchmark, FOLDS)
        done = held_out.normalising().normalised(held_out.test)
        pairs = ((done.standard[variant.standard].texts, variant) for variant in done.variants)
        return [(standard, texts) for standard, v in pairs for texts in (v.texts, v.seen)]


def not_in_test(standard_text: tuple[str, ...], test: Benchmark) -> tuple[str, ...]:
    """Return the lines of standard text that a test set does not have."""
    theirs = set().union(*own_sentences(test).values())
    kept = tuple(line for line in standard_text if sentence_hash(line) not in theirs)
    if dropped := len(standard_text) - len(kept):
        lines = counted(dropped, "line")
        log.info(f"Not learned from, since {test.name} has them: {lines} of --standard-text.")
    return kept


@dataclass(frozen=True)
class HeldOut:
    """Items to score and, for each fold of them, the pairs that its fix may learn from."""

    test: Benchmark
    training: tuple[TrainingPairs, ...]
    """Empty for a fix that was learned without pairs."""
    fold_of: dict[str, int]
    """Each source's fold. It is empty without cross-validation."""

    @property
    def pairs(self) -> int:
        """The fewest pairs that any fold learns from."""
        return min(len(part.pairs) for part in self.training) if self.training else 0

    def normalising(self, most: int | None = None) -> Normalising:
        """Learn each fold's normaliser, from at most some pairs, and return them as a rewriter."""
        try:
            return Normalising([part.learn(most) for part in self.training], self.fold_of)
        except InputError as error:
            raise InputError(f"Some pairs are held out, which leaves too few. {error}") from error

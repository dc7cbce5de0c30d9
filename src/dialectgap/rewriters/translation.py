"""Translate-test: the step that puts a translation beside each example, before any prediction."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TypeVar

from dialectgap.data.catalogue.translations import with_released_translations
from dialectgap.errors import InputError, quoted
from dialectgap.rewriters.translators.languages import language_code, language_name
from dialectgap.rewriters.translators.memory import faults, translate_once
from dialectgap.rewriters.translators.opening import open_translator
from dialectgap.rewriters.translators.options import RELEASED, Translate
from dialectgap.rewriters.translators.protocol import Translation
from dialectgap.runs.records import SystemCard
from dialectgap.runs.writer import TRANSLATIONS
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Texts

log = logging.getLogger(__name__)

E = TypeVar("E", bound=Example)


class TranslateTest:
    """A translation in front of a system. Raises InputError if there is no such engine."""

    def __init__(self, options: str | Translate) -> None:
        options = Translate(options) if isinstance(options, str) else options
        released = options.engine == RELEASED and options.base_url is None
        if released:
            options.take_only(engine="the released translations")
            if options.source or options.target != "en":
                raise InputError(
                    "The released translations go from each benchmark's own language into "
                    "English. Leave out --translate-from and --translate-to."
                )
        self._engine = None if released else open_translator(options)
        self._options = self._engine.options if self._engine else options

    def card(self, system: SystemCard) -> SystemCard:
        """Return the card of a system with this translation in front of it."""
        engine, options = self._engine, self._options
        identity = dict(engine.identity if engine else {"translate": RELEASED})
        identity |= {"from": options.source} if options.source else {}
        name = engine.name.rpartition("/")[2] if engine else RELEASED
        return SystemCard(
            f"{system.name} + {name} to {options.target}",
            {**system.identity, **identity, "to": options.target},
            {**(system.recipe or {}), "translate": asdict(options)},
        )

    def prepare(self, benchmark: Benchmark) -> Benchmark:
        """Check a whole benchmark, before it is sampled, and add its released translations.

        Raises InputError if the engine is known not to translate it.
        """
        if self._engine is None:
            english = with_released_translations(benchmark)
            return _noted(english, "The model read the English translations of the release.")
        self._engine.route(self._source(benchmark))
        return benchmark

    def apply(self, benchmark: Benchmark, folder: Path) -> Benchmark:
        """Return a prepared benchmark with every translation, using those in a locked run."""
        if self._engine is None:
            return benchmark
        source = self._source(benchmark)
        texts = (text for example in benchmark.examples() for text in example.texts)
        made = translate_once(self._engine, texts, source, folder / TRANSLATIONS)
        translated = replace(
            benchmark,
            standard=tuple(_translated(example, made) for example in benchmark.standard),
            variants=tuple(_translated(variant, made) for variant in benchmark.variants),
        )
        how = f"from {source} to {self._options.target} by {self._engine.route(source)}"
        warnings = [_warning(benchmark, *found) for found in faults(made).items()]
        for warning in warnings:
            log.warning(f"{benchmark.name}: {warning}")
        return _noted(translated, f"The model read translations {how}.", *warnings)

    def items(self, items: Sequence[Texts], benchmark: Benchmark, folder: Path) -> list[Texts]:
        """Return what the model would see of new items in a benchmark's language.

        The caller holds the run's lock. Raises InputError for the released translations.
        """
        engine = self._engine or open_translator(self._options)
        texts = (text for item in items for text in item)
        made = translate_once(engine, texts, self._source(benchmark), folder / TRANSLATIONS)
        return [tuple(made[text].text for text in item) for item in items]

    def _source(self, benchmark: Benchmark) -> str:
        source = self._options.source or benchmark.language
        if not source:
            raise InputError(
                f"The language of {benchmark.name} is not known. Name it with --translate-from, "
                'or with language = "…" in a benchmark file.'
            )
        given, own = (
            language_code((each or source).partition("_")[0])
            for each in (source, benchmark.language)
        )
        if given != own and language_name(own) != own:
            raise InputError(
                f'{benchmark.name} is in {language_name(own)}, but --translate-from is "{source}". '
                "Evaluate each language on its own."
            )
        return language_code(source)


def stored_translation(card: SystemCard) -> TranslateTest | None:
    """Return the translation that a run was made with, if any, to translate more text alike.

    Raises InputError if the engine is gone or has changed.
    """
    if not card.recipe or "translate" not in card.recipe:
        return None
    step = TranslateTest(Translate(**card.recipe["translate"]))
    if step.card(card).identity != card.identity:
        raise InputError(f"The translation engine of {card.name} has changed. Evaluate it again.")
    return step


def _translated(example: E, made: Mapping[str, Translation]) -> E:
    return replace(example, translation=tuple(made[text].text for text in example.texts))


def _noted(benchmark: Benchmark, *notes: str) -> Benchmark:
    return replace(benchmark, notes=(*benchmark.notes, *notes))


def _warning(benchmark: Benchmark, fault: str, texts: set[str]) -> str:
    sides = {"standard": benchmark.standard, "variant": benchmark.variants}
    counts = " and ".join(
        f"{sum(not texts.isdisjoint(e.texts) for e in side):,} of {len(side):,} {name} items"
        for name, side in sides.items()
        if side
    )
    return (
        f"A translation is {fault} in {counts}, such as that of {quoted(min(texts))}. "
        "They are scored as they are."
    )

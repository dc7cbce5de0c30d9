"""Translate-test, and the choice of the rewriters that stand in front of a system."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from itertools import compress
from pathlib import Path

from dialectgap.data.catalogue import with_released_translations
from dialectgap.errors import InputError, quoted
from dialectgap.rewriters.normalising import Normalising
from dialectgap.rewriters.protocol import InTurn, Rewriter, rewritten
from dialectgap.rewriters.translators.languages import contradicts, language_name, stored_code
from dialectgap.rewriters.translators.opening import open_translator
from dialectgap.rewriters.translators.options import RELEASED, Translate
from dialectgap.rewriters.translators.translator import faults, saved_translations, translate_once
from dialectgap.runs.records import SystemCard
from dialectgap.runs.run import TRANSLATIONS
from dialectgap.storage.files import StrPath
from dialectgap.tasks.benchmark import Benchmark

log = logging.getLogger(__name__)


def open_rewriter(translate: str | Translate | None, normalise: StrPath | None = None) -> Rewriter:
    """Return the normaliser, the translator, both or neither, with no weights loaded.

    Raises InputError if there is no such engine or normaliser.
    """
    steps: list[Rewriter] = [] if normalise is None else [Normalising.stored_in(normalise)]
    if translate is None:
        return InTurn(*steps)
    options = Translate(translate) if isinstance(translate, str) else translate
    if options.is_normaliser:
        raise InputError(f"{options.engine} is a normaliser. Pass it as --normalise.")
    if options.engine != RELEASED or options.base_url is not None:
        return InTurn(*steps, TranslateTest(options))
    if steps:
        raise InputError("The released translations are fixed, so --normalise would do nothing.")
    return ReleasedTranslations(options)


class TranslateTest(Rewriter):
    """A translation engine as a rewriter. Raises InputError if there is no such engine."""

    def __init__(self, options: Translate) -> None:
        self._engine = open_translator(options)
        self.pinned = options.base_url is None

    def card(self, system: SystemCard) -> SystemCard:
        engine = self._engine
        return _card(system, engine.name.rpartition("/")[2], engine.identity, engine.options)

    def prepare(self, benchmark: Benchmark) -> Benchmark:
        self._engine.version(self._source(benchmark))  # Refuses a language that it lacks.
        return benchmark

    def rewrite(self, benchmark: Benchmark, folder: Path) -> Benchmark:
        engine, source = self._engine, self._source(benchmark)
        made = translate_once(engine, _texts(benchmark), source, folder / TRANSLATIONS)
        warnings = [_warning(benchmark, *found) for found in faults(made).items()]
        if not benchmark.task.answers_survive_translation:
            warnings.append(
                "The gold answers are not translated, so an answer in "
                f"{language_name(engine.options.target)} counts only if they list it."
            )
        for warning in warnings:
            log.warning(f"{benchmark.name}: {warning}")
        how = f"from {source} to {engine.options.target} by {engine.version(source)}"
        return replace(
            rewritten(benchmark, lambda _, text: made[text].text),
            notes=(*benchmark.notes, f"The model read translations {how}.", *warnings),
        )

    def preview(self, benchmark: Benchmark, folder: Path | None) -> tuple[Benchmark, set[str]]:
        source = self._source(benchmark)
        saved = saved_translations(self._engine, source, folder / TRANSLATIONS) if folder else {}
        known = rewritten(benchmark, lambda _, text: saved[text].text if text in saved else text)
        return known, set(filter(None, _texts(benchmark))) - saved.keys()

    def _source(self, benchmark: Benchmark) -> str:
        return source_language(self._engine.options, benchmark.name, benchmark.language)


def _texts(benchmark: Benchmark) -> Iterator[str]:
    for example in benchmark.examples():
        yield from compress(example.seen, benchmark.task.rewritable(example.texts))


def source_language(options: Translate, benchmark: str, own: str | None) -> str:
    """Return the language to translate a benchmark from. Raises InputError if it is in doubt."""
    if not (source := options.source or own):
        raise InputError(
            f"The language of {benchmark} is not known. Name it with --translate-from, "
            'or with language = "…" in a benchmark file.'
        )
    if own and contradicts(own := own.partition("_")[0], source.partition("_")[0]):
        raise InputError(
            f'{benchmark} is in {language_name(own)}, but --translate-from is "{source}". '
            "Evaluate each language on its own."
        )
    return stored_code(source)


class ReleasedTranslations(Rewriter):
    """The English translations that a built-in benchmark's authors published with it."""

    def __init__(self, options: Translate) -> None:
        options.take_only(engine="the released translations")
        if options.source or options.target != "en":
            raise InputError(
                "The released translations go from each benchmark's own language into English. "
                "Leave out --translate-from and --translate-to."
            )
        self._options = options

    def card(self, system: SystemCard) -> SystemCard:
        return _card(system, RELEASED, {"translate": RELEASED}, self._options)

    def prepare(self, benchmark: Benchmark) -> Benchmark:
        return with_released_translations(benchmark)

    def rewrite(self, benchmark: Benchmark, folder: Path) -> Benchmark:
        note = "The model read the English translations of the release."
        return replace(benchmark, notes=(*benchmark.notes, note))


def _card(
    system: SystemCard, engine: str, identity: Mapping[str, object], options: Translate
) -> SystemCard:
    source = {"from": options.source} if options.source else {}
    return SystemCard(
        f"{system.name} + {engine} to {options.target}",
        {**system.identity, **identity, **source, "to": options.target},
        {**(system.recipe or {}), "translate": asdict(options)},
    )


def _warning(benchmark: Benchmark, fault: str, texts: set[str]) -> str:
    sides = {"standard items": benchmark.standard, "variant items": benchmark.variants}
    sides = sides if benchmark.variants else {"items": benchmark.standard}
    counts = " and ".join(
        f"{sum(not texts.isdisjoint(e.seen) for e in side):,} of {len(side):,} {name}"
        for name, side in sides.items()
    )
    return (
        f"A translation is {fault} in {counts}, such as that of {quoted(min(texts))}. "
        "They are scored as they are."
    )

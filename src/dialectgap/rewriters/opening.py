"""Turn what a user names, or a run has stored, into the rewriter of the right kind."""

from collections.abc import Mapping
from typing import Any

from dialectgap.errors import InputError
from dialectgap.rewriters.normalising import RECIPE_KEY, Normalising
from dialectgap.rewriters.protocol import InTurn, Rewriter
from dialectgap.rewriters.translation import ReleasedTranslations, TranslateTest
from dialectgap.rewriters.translators.options import RELEASED, Translate
from dialectgap.storage.files import StrPath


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


def reopen_rewriter(recipe: Mapping[str, Any], **overrides: Any) -> Rewriter:
    """Return a run's rewriter, for new texts. Raises InputError if it cannot rewrite those."""
    steps: list[Rewriter] = []
    if RECIPE_KEY in recipe:
        if recipe[RECIPE_KEY] is None:
            raise InputError(
                "`adapt` made this run with normalisers that it did not keep, so it cannot be "
                "explained. Explain a run of `evaluate --normalise` on other sentences."
            )
        steps.append(Normalising.stored_in(recipe[RECIPE_KEY]))
    if "translate" in recipe:
        steps.append(TranslateTest(Translate(**{**recipe["translate"], **overrides})))
    return InTurn(*steps)

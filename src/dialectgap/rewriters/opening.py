"""Turn what a user names, or a run has stored, into the rewriter of the right kind."""

from collections.abc import Mapping
from typing import Any

from dialectgap.rewriters.protocol import Rewriter, Unchanged
from dialectgap.rewriters.translation import ReleasedTranslations, TranslateTest
from dialectgap.rewriters.translators.options import RELEASED, Translate


def open_rewriter(translate: str | Translate | None) -> Rewriter:
    """Return the rewriter, with nothing loaded. Raises InputError if there is no such engine."""
    if translate is None:
        return Unchanged()
    options = Translate(translate) if isinstance(translate, str) else translate
    released = options.engine == RELEASED and options.base_url is None
    return ReleasedTranslations(options) if released else TranslateTest(options)


def reopen_rewriter(recipe: Mapping[str, Any], **overrides: Any) -> Rewriter:
    """Return a run's rewriter, for new texts. Raises InputError if it cannot rewrite those."""
    if "translate" not in recipe:
        return Unchanged()
    return TranslateTest(Translate(**{**recipe["translate"], **overrides}))

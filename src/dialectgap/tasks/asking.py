"""How a benchmark wants its items put to a model."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Asking:
    """The `[asking]` table of a benchmark file. A model's own options override it."""

    prompt: str | None = None
    """An LLM's default template. `{text}` alone sends an item's text as it is."""
    answer_tag: str | None = None
    """The tag in which the items ask for the answer, as in `<answer>…</answer>`."""
    hypothesis: str | None = None
    """The template with which an NLI model is asked about each label or option."""
    names: tuple[tuple[str, str], ...] = ()
    """Each label with its name in plain words, for prompts and hypotheses."""
    untranslated: tuple[str, ...] = ()
    """The texts that are codes, such as `cause` and `effect`, which no rewriter may change."""


USUAL_ASKING = Asking()

"""Spans, such as slots and named entities: each token of an item gets a BIO tag.

An item's one text is its tokens, and an answer is their tags, both joined by single spaces.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, ClassVar, Self

from dialectgap.errors import InputError, counted, quoted
from dialectgap.storage.cells import words_in
from dialectgap.tasks.example import Example, Texts
from dialectgap.tasks.metric import Metric
from dialectgap.tasks.task import (
    NO_GOLD,
    NO_PROMPT_DEFAULTS,
    Gold,
    GoldTable,
    OpenTask,
    PromptDefaults,
    Use,
)

if TYPE_CHECKING:
    from dialectgap.stats.intervals import Floats

OUTSIDE = "O"
_TAG = re.compile(r"O|[BI]-\S+")
_NO_TAGS_FOR_IT = "and nothing says which tags its tokens should have"


@lru_cache(1 << 16)
def spans_in(tags: str) -> frozenset[tuple[str, int, int]]:
    """Return each span's type, first token and end. An `I-` tag may begin one, as in conlleval."""
    spans: list[tuple[str, int, int]] = []
    for at, tag in enumerate(tags.split()):
        if tag[0] == "I" and spans and (spans[-1][0], spans[-1][2]) == (tag[2:], at):
            spans[-1] = tag[2:], spans[-1][1], at + 1
        elif tag != OUTSIDE:
            spans.append((tag[2:], at, at + 1))
    return frozenset(spans)


@dataclass(frozen=True)
class SpanF1(Metric):
    """Micro F1 over spans whose type and both ends are right, as in seqeval's default mode."""

    compares_answers: ClassVar[bool] = False

    span_type: str | None = None
    """If set, only the spans of this type count."""

    def statistics(self, reference: Example, answer: str | None) -> Sequence[float]:
        """Return the numbers of right, gold and predicted spans."""
        gold, predicted = spans_in(reference.label), spans_in(answer or "")
        if self.span_type is None:
            return len(gold & predicted), len(gold), len(predicted)
        gold = frozenset(span for span in gold if span[0] == self.span_type)
        return len(gold & predicted), len(gold), sum(s[0] == self.span_type for s in predicted)

    def aggregate(self, sums: "Floats") -> "Floats":
        spans = sums[..., 1] + sums[..., 2]
        none: Floats = spans == 0  # It is right to find no span where there is none.
        return (2 * sums[..., 0] + none) / (spans + none)


@dataclass(frozen=True)
class SpanTask(OpenTask):
    """The types of span that the gold tags have."""

    kind: ClassVar[str] = "spans"
    run_format: ClassVar[int] = 5
    own_keys: ClassVar[tuple[str, ...]] = ("labels",)
    has_tokens: ClassVar[bool] = True
    variants_keep_gold: ClassVar[bool] = False
    refusals: ClassVar[Mapping[Use, str]] = {
        "--translate": f"a translation has other tokens, {_NO_TAGS_FOR_IT}.",
        "explain": f"undoing an edit makes a new sentence, {_NO_TAGS_FOR_IT}.",
        "simulate": f"a simulated sentence has other tokens, {_NO_TAGS_FOR_IT}.",
        "collect": f"a speaker's rewrite has other tokens, {_NO_TAGS_FOR_IT}. Collect rewrites of "
        "the plain sentences, and then have them tagged.",
        "--distil": "it trains a classifier of whole texts, not of tokens.",
        "--no-labels": "the two sides have different tokens, so their tags cannot be compared.",
    }

    span_types: tuple[str, ...]
    asking: PromptDefaults = NO_PROMPT_DEFAULTS

    @property
    def fields(self) -> tuple[str, ...]:
        return ("tokens",)

    @classmethod
    def from_tables(cls, standard: GoldTable, variants: Sequence[GoldTable]) -> Self:
        tables = standard, *variants
        for table in tables:
            if table.texts[1:] and not any(" " in text for text, *_ in table.texts):
                raise InputError(
                    f"{table.file}: every item has only one token. Give each sentence one row, "
                    "with lists of its tokens and tags, or write a CoNLL file, which has no header."
                )
        tags = {tag for table in tables for cell in table.cells for tag in _named(cell, table)}
        if tags <= {OUTSIDE, NO_GOLD}:
            raise InputError(f"{standard.file} has no span, only O tags. Check --label-column.")
        return cls(tuple(sorted({tag[2:] for tag in tags - {OUTSIDE} if _TAG.fullmatch(tag)})))

    def read_golds(self, table: GoldTable, standard: GoldTable) -> list[Gold]:
        golds = []
        for cell, texts in zip(table.cells, table.texts, strict=True):
            tags = _named(cell, table)
            numbers = "List all tags, in the order of their numbers from 0, with --labels."
            problem = _fault(tags, texts, numbers)
            gold = Gold(problem=problem) if problem else Gold((" ".join(tags),))
            golds.append(Gold() if cell == NO_GOLD else gold)
        return golds

    def benchmark_keys(self) -> dict[str, object]:
        return {"task": self.kind}

    def description(self) -> str:
        some = " and ".join(f"“{name}”" for name in self.span_types[:2])
        return f"was asked to mark spans in each text, such as {some}"

    def read_given(self, given: object, texts: Texts) -> str | None:
        """Return the tags in a list or a cell. Raises InputError unless each token has one."""
        if not isinstance(given, Iterable) or isinstance(given, Mapping):
            raise InputError(f"{quoted(repr(given))} is not a list of tags.")
        tags = words_in(given) if isinstance(given, str) else list(map(str, given))
        if problem := _fault(tags, texts):
            raise InputError(problem)
        return self.by_name(" ".join(tags))

    def by_name(self, raw: str) -> str | None:
        """Return BIO tags with their types in the benchmark's own case, or None for others."""
        tags, spelled = raw.split(), self._spellings
        if not (tags and all(map(_TAG.fullmatch, tags))):
            return None
        types = (spelled.get(tag[2:]) or spelled.get(tag[2:].casefold(), tag[2:]) for tag in tags)
        return " ".join(tag[:2] + name for tag, name in zip(tags, types, strict=True))

    @cached_property
    def _spellings(self) -> dict[str, str]:
        folded = {name.casefold(): name for name in self.span_types}
        return folded | {name: name for name in self.span_types}

    def unknown_label(self, raw: str) -> str:
        return _not_bio(raw)

    def types_in(self, answer: str) -> list[str]:
        return [span[0] for span in spans_in(answer)]

    def unknown_in(self, answer: str | None) -> list[str]:
        return sorted(set(self.types_in(answer or "")).difference(self.span_types))

    def shape_of(self, texts: Texts) -> object:
        return len(texts[0].split())

    def gist(self, answer: str | None) -> str | None:
        return answer if answer is None or spans_in(answer) else OUTSIDE

    def for_own_texts(self, example: Example, answer: str) -> str:
        """Return a tag for each of the user's tokens, from those of the tokens that were read.

        A token joins the first span that has any part of it. A dropped one joins a span around it.
        """
        spans, tags, last = sorted(spans_in(answer), key=lambda span: span[1]), [], None
        for first, end in example.token_map:
            span = next((s for s in spans if s[1] < end and first < s[2]), None)
            tags.append(f"{'I' if span == last else 'B'}-{span[0]}" if span else OUTSIDE)
            last = span
        return " ".join(tags)

    @property
    def metric(self) -> Metric:
        return SpanF1("span F1")

    @property
    def sub_metrics(self) -> dict[str, Metric]:
        return {name: SpanF1("span F1", name) for name in self.span_types}


def _named(cell: str, table: GoldTable) -> list[str]:
    """Return a gold cell's tags, with the declared names in place of numbers."""
    names = {str(n): name.strip() for n, name in enumerate(table.keys.get("labels", ()))}
    return [names.get(tag, tag) for tag in words_in(cell)]


def _fault(tags: Sequence[str], texts: Texts, for_numbers: str = "") -> str:
    """Return why these are not a BIO tag for each token, or nothing if they are."""
    for tag in (tag for tag in tags if not _TAG.fullmatch(tag)):
        return _not_bio(tag, for_numbers)
    if len(tags) == (tokens := len(texts[0].split())):
        return ""
    return (
        f"there are {counted(len(tags), 'tag')} for the {counted(tokens, 'token')} of "
        f"{quoted(texts[0])}. Each token needs one tag."
    )


def _not_bio(tag: str, for_numbers: str = "") -> str:
    remedy = ""
    if re.match("[ESLU]-", tag):
        remedy = " To convert BIOES or BILOU, turn S- and U- into B-, and E- and L- into I-."
    elif tag.lstrip("-").isdecimal():
        remedy = f" {for_numbers or 'Give its name, since models number their tags differently.'}"
    return f"the tag {quoted(tag)} is not O, B-TYPE or I-TYPE.{remedy}"

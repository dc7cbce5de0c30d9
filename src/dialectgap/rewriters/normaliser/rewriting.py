"""Rewrite a text: choose the likeliest standard words in context, and keep everything else."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dialectgap.rewriters.normaliser.detection import Detector
from dialectgap.rewriters.normaliser.language import StandardModel
from dialectgap.rewriters.normaliser.lexicon import Lexicon
from dialectgap.rewriters.normaliser.model import Model
from dialectgap.rewriters.normaliser.tokens import Token, as_written, phrase, sentences

_CONTEXT = 0.7
_CHANGE = 0.0
_NAME = 2.0
_FIRST = 0.0


class _Step(NamedTuple):
    score: float
    previous: "_Step | None"
    tokens: Sequence[Token]
    standard: str


class Decoder:
    def __init__(self, model: Model) -> None:
        self._standard = StandardModel(model.bigrams)
        self._detector = Detector(model, self._standard)
        self._lexicon = Lexicon(model, self._standard)
        self._capitalised = frozenset(model.capitalised)
        self._seen = {old for dialect in model.dialects.values() for old in dialect.phrases}
        self._longest = {}
        for old in self._seen:
            first, *rest = old.split()
            self._longest[first] = max(self._longest.get(first, 1), 1 + len(rest))

    def rewrite(self, text: str) -> str:
        split = list(sentences(text))
        varieties = self._detector.detect([[t.folded for t in s if t.is_word] for s in split])
        pieces, done = [], 0
        for sentence, variety in zip(split, varieties, strict=True):
            if isinstance(variety, str):
                for step in self._best_path(text, sentence, variety):
                    if step.standard != phrase(step.tokens):
                        pieces += text[done : step.tokens[0].start], _in_case(step, sentence)
                        done = step.tokens[-1].end
        return "".join(pieces) + text[done:]

    def _best_path(self, text: str, sentence: list[Token], dialect: str) -> list[_Step]:
        paths: list[dict[str, _Step]] = [{} for _ in range(len(sentence) + 1)]
        paths[0][""] = _Step(0.0, None, (), "")
        first = next((t for t in sentence if t.is_word), None)
        for start in range(len(sentence)):
            for tokens, new, score in self._options(
                text, sentence, start, dialect, sentence[start] is first
            ):
                words = new.split() if tokens[0].is_word else [""]
                total, before = max(
                    (step.score + _CONTEXT * self._standard.affinity(last, words[0]), last)
                    for last, step in paths[start].items()
                )
                ahead = paths[start + len(tokens)]
                if words[-1] not in ahead or total + score > ahead[words[-1]].score:
                    ahead[words[-1]] = _Step(total + score, paths[start][before], tokens, new)
        step = max(paths[-1].values(), key=lambda step: step.score)
        steps = []
        while step.previous:
            steps.append(step)
            step = step.previous
        return steps[::-1]

    def _options(
        self, text, sentence, start, dialect, first
    ) -> Iterator[tuple[Sequence[Token], str, float]]:
        token = sentence[start]
        if not token.is_word:
            yield [token], token.folded, 0.0
            return
        for end in range(
            start + 1, min(start + self._longest.get(token.folded, 1), len(sentence)) + 1
        ):
            tokens = sentence[start:end]
            old = phrase(tokens)
            if len(tokens) > 1 and old not in self._seen:
                continue
            capital = token.text != token.text.lower()
            for new, score in self._lexicon.choices(old, dialect).items():
                if new != old:
                    score -= _CHANGE
                    if capital and not first and new not in self._capitalised:
                        continue
                    if capital and old not in self._seen:
                        score -= _FIRST if first else _NAME
                elif len(tokens) > 1:
                    continue
                yield tokens, new, score


def _in_case(step: _Step, sentence) -> str:
    new, old = as_written(step.standard), step.tokens[0].text
    if old.isupper() and len(old) > 1:
        return new.upper()
    return new[0].title() + new[1:] if old[0].isupper() else new

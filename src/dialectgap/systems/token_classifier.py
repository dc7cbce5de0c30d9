"""Run a token classifier with torch. A long text is read in overlapping windows, so none is cut."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from transformers import AutoModelForTokenClassification

from dialectgap.backends.weights import has_unknown_token
from dialectgap.errors import InputError
from dialectgap.systems.classifier import Classifier, Encoded
from dialectgap.tasks.example import Item

_ITEMS_AT_ONCE = 1024


class _Window(NamedTuple):
    encoded: Encoded
    first_subwords: dict[int, int]
    """For each token that this window tags, the position of its first subword in the input."""


class TokenClassifier(Classifier):
    """Gives each token the likeliest output at its first subword, as such models are trained."""

    auto_class = AutoModelForTokenClassification

    def tag(self, items: Sequence[Item]) -> Iterator[tuple[Item, dict[int, int], bool]]:
        """Yield each item, the output for each token by its position, and if some were unreadable.

        A token of which the tokenizer keeps nothing has no output.
        """
        for start in range(0, len(items), _ITEMS_AT_ONCE):
            some = items[start : start + _ITEMS_AT_ONCE]
            texts = [item.texts[0] for item in some]
            tokens = self._tokenizer(texts, split_special_tokens=True, return_offsets_mapping=True)
            windows = {item: self._windows(item, tokens, row) for row, item in enumerate(some)}
            inputs = (window.encoded for own in windows.values() for window in own)
            best = {
                id(encoded): logits.argmax(dim=-1).tolist()
                for encoded, logits in self._in_batches(inputs)
            }
            for item, own in windows.items():
                outputs = {
                    token: best[id(window.encoded)][position]
                    for window in own
                    for token, position in window.first_subwords.items()
                }
                is_lost = len(outputs) < len(item.texts[0].split())
                yield item, outputs, is_lost or any(window.encoded.unreadable for window in own)

    def _prepare(self, model: Any, tokenizer: Any) -> None:
        if not tokenizer.is_fast:
            raise InputError(
                f"The tokenizer of {self._name} cannot say which subwords belong to a token. Pass "
                "a function that calls the model, with --function."
            )
        tokenizer.padding_side = "right"

    def _windows(self, item: Item, tokens: Any, row: int) -> list[_Window]:
        [text] = item.texts
        whole = {name: rows[row] for name, rows in tokens.items()}
        offsets, parts = whole.pop("offset_mapping"), tokens.sequence_ids(row)
        unreadable = has_unknown_token(self._tokenizer, whole["input_ids"])
        if not (inner := [at for at, part in enumerate(parts) if part is not None]):
            return []
        begin, end = inner[0], inner[-1] + 1
        size = self._max_length - (len(offsets) - len(inner))
        windows: dict[int, _Window] = {}
        tagged, token, done = -1, 0, 0
        for at in inner:
            # A subword that is only a space belongs to the token after it.
            token += text.count(" ", done, offsets[at][1])
            done = max(done, offsets[at][1])
            if token == tagged:
                continue
            # Windows overlap by half. A token is tagged in the one that has it nearest the middle.
            step = max(size // 2, 1)
            start = begin + round((at - begin - size / 2) / step) * step
            start = max(begin, min(start, end - size))
            if start not in windows:
                stop = min(start + size, end)
                inputs = {key: v[:begin] + v[start:stop] + v[end:] for key, v in whole.items()}
                windows[start] = _Window(Encoded(item, inputs, unreadable), {})
            windows[start].first_subwords[token], tagged = begin + at - start, token
        return list(windows.values())

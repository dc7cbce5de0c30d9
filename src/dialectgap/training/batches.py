"""The rows of each epoch, as a pure function of the seed, so that a resumed training sees them too.

The Trainer's own grouping by length draws on torch's global generator, and so gives another order
after resuming in the middle of an epoch.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from dialectgap.tasks.example import Example, Texts
from dialectgap.training.lessons import Lesson
from dialectgap.training.noise import Noise
from dialectgap.training.options import Training

Row = Example | Lesson
_BATCHES_SORTED_TOGETHER = 50
_TOKENISED_TOGETHER = 1000


@dataclass(frozen=True)
class Collator:
    """Turns texts into the model's inputs, padded to the longest of the batch."""

    tokenizer: Any
    max_length: int

    def __call__(self, items: Sequence[Texts], **targets: object) -> Any:
        batch = self._tokenise(items, max_length=self.max_length, truncation=True, padding=True)
        batch.update(targets)
        return batch.convert_to_tensors("pt")

    def lengths(self, items: Sequence[Texts]) -> list[int]:
        """Return each item's number of tokens before any cut."""
        starts = range(0, len(items), _TOKENISED_TOGETHER)
        parts = (self._tokenise(items[at : at + _TOKENISED_TOGETHER]) for at in starts)
        return [len(ids) for part in parts for ids in part["input_ids"]]

    def _tokenise(self, items: Sequence[Texts], **settings: object) -> Any:
        return self.tokenizer(*map(list, zip(*items, strict=True)), **settings)


class Epoch:
    """A data set to read in sequence: shuffled batches of similar lengths, with fresh noise."""

    def __init__(self, rows: Sequence[Row], lengths: Sequence[int], options: Training) -> None:
        self._rows, self._lengths, self._options = rows, lengths, options
        texts = (text for row in rows for text in row.texts)
        self._noise = Noise(options.noise, texts) if options.noise else None
        self.begin(0)

    def begin(self, epoch: int) -> None:
        """Switch to the order and noise of this epoch."""
        self._seed = f"{self._options.seed} {epoch}"
        self._order = grouped_order(self._lengths, self._options.batch_size, Random(self._seed))

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, position: int) -> Row:
        row = self._rows[self._order[position]]
        if self._noise is None:
            return row
        random = Random(f"{self._seed} {position}")
        return replace(row, texts=tuple(self._noise.apply(text, random) for text in row.texts))


def grouped_order(lengths: Sequence[int], batch_size: int, random: Random) -> list[int]:
    """Return every position once, so that each run of `batch_size` has similar lengths."""
    order = random.sample(range(len(lengths)), len(lengths))
    whole = len(order) - len(order) % batch_size
    # Sorting a small set all at once would give the same batches in every epoch.
    window = batch_size * min(_BATCHES_SORTED_TOGETHER, max(whole // batch_size // 4, 1))
    batches = []
    for start in range(0, whole, window):
        alike = sorted(order[start : min(start + window, whole)], key=lengths.__getitem__)
        batches += [alike[at : at + batch_size] for at in range(0, len(alike), batch_size)]
    random.shuffle(batches)
    return [position for batch in batches for position in batch] + order[whole:]

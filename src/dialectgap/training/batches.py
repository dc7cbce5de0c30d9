"""The batches, noise and evaluations of each epoch. They depend only on the options and the seed.

So a resumed training sees the same rows. The Trainer's own grouping by length draws on torch's
global generator, and gives another order after resuming in the middle of an epoch.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from math import ceil
from random import Random
from typing import Any

from dialectgap.tasks.example import Example, Texts
from dialectgap.training.options import Training

_BATCHES_SORTED_TOGETHER = 50
_TOKENISED_TOGETHER = 1000
_PAPER_INTERVAL, _FEWEST_EVALUATIONS = 5000, 4


@dataclass(frozen=True, slots=True)
class TeacherRow:
    """A row of a distillation: the student reads `texts`, and the teacher `standard`."""

    texts: Texts
    standard: Texts
    weight: float
    """Its part in the loss. The weights of all rows average 1."""


Row = Example | TeacherRow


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


class Noise:
    """Inserts, deletes or replaces one letter in a share of the words (Aepli and Sennrich, 2022).

    New letters are drawn by their frequency in `texts`, so they suit its language and script.
    """

    def __init__(self, rate: float, texts: Iterable[str]) -> None:
        counts = Counter(character for text in texts for character in text.lower())
        self._rate = rate
        self._letters = sorted(filter(str.isalpha, counts))
        self._weights = list(accumulate(counts[letter] for letter in self._letters))

    def apply(self, text: str, random: Random) -> str:
        """Return the text with noise. Its spaces, digits and punctuation stay as they are."""
        return re.sub(r"\S+", lambda word: self._misspell(word[0], random), text)

    def _misspell(self, word: str, random: Random) -> str:
        if random.random() >= self._rate:
            return word
        positions = [at for at, character in enumerate(word) if character.isalpha()]
        if not positions:
            return word
        at = random.choice(positions)
        old, new = word[at], random.choices(self._letters, cum_weights=self._weights)[0]
        edits = [random.choice([new + old, old + new])]
        if new != old.lower():
            edits.append(new.upper() if old.isupper() else new)
        if len(positions) > 1:
            edits.append("")
        return word[:at] + random.choice(edits) + word[at + 1 :]


def evaluation_steps(rows: int, options: Training) -> list[int]:
    """Return the steps after which to evaluate. Every epoch's last step is among them."""
    steps = ceil(rows / options.batch_size)
    often_enough = ceil(steps / ceil(_FEWEST_EVALUATIONS / options.epochs))
    interval = options.eval_every or min(_PAPER_INTERVAL, often_enough)
    within = [*range(interval, steps, interval), steps]
    return [epoch * steps + step for epoch in range(options.epochs) for step in within]


def rows_seen(step: int, rows: int, options: Training) -> int:
    """Return how many rows have been through the model after a step, over all epochs."""
    epochs, steps = divmod(step, ceil(rows / options.batch_size))
    return epochs * rows + steps * options.batch_size

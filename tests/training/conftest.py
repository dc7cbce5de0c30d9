"""A task that a tiny model can learn in seconds."""

import random
from contextlib import contextmanager, nullcontext
from itertools import count

import pytest

from dialectgap import progress
from dialectgap.training.options import Training

CLUES = {"entailment": "eee", "neutral": "nnn", "contradiction": "ccc"}


@pytest.fixture
def nli_rows():
    """Rows whose hypothesis gives the label away; three share each premise."""

    def make(premises, seed=0):
        draw = random.Random(seed)
        rows = [("premise", "hypothesis", "label")]
        for number in range(premises):
            premise = f"{''.join(draw.choices('abdfg', k=draw.randint(1, 6)))} {seed}{number}"
            rows += [(premise, f"{clue} {clue}", label) for label, clue in CLUES.items()]
        return rows

    return make


@pytest.fixture
def data(write_table, nli_rows):
    """120 rows: 24 for development, and 96 for 6 steps of 16 an epoch."""
    return write_table("train.tsv", *nli_rows(40))


@pytest.fixture
def options(tiny_encoder, data):
    def make(**changes):
        usual = {"model": str(tiny_encoder), "data": str(data), "epochs": 1, "batch_size": 16}
        return Training(**{**usual, "learning_rate": 1e-2, **changes})

    return make


@pytest.fixture
def flags():
    """Return the command line for some options."""

    def spell(options, out):
        words = ["train", "--out", str(out)]
        for name, value in options.model_dump(exclude_defaults=True).items():
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
        return words

    return spell


@pytest.fixture
def ctrl_c():
    """Return a context in which Ctrl-C is pressed after some steps of training."""

    @contextmanager
    def pressed(after):
        steps = count(1)

        def advance(_):
            if next(steps) == after:
                raise KeyboardInterrupt

        def display(title, *_):
            return nullcontext(advance if title == "Training" else lambda _: None)

        token = progress.display.set(display)
        try:
            with pytest.raises(KeyboardInterrupt):
                yield
        finally:
            progress.display.reset(token)

    return pressed

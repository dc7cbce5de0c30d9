from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialectgap.tasks.example import Example
from dialectgap.training.batches import Epoch, evaluation_steps, grouped_order
from dialectgap.training.options import Training


@given(st.lists(st.integers(1, 200), max_size=300), st.integers(1, 40), st.integers())
def test_an_epoch_has_every_row_once(lengths, batch_size, seed):
    assert sorted(grouped_order(lengths, batch_size, Random(seed))) == list(range(len(lengths)))


def test_grouping_leaves_little_padding():
    lengths = Random(0).choices(range(10, 129), k=6400)
    order = grouped_order(lengths, 32, Random(0))
    padded = sum(32 * max(lengths[n] for n in order[at : at + 32]) for at in range(0, 6400, 32))
    assert padded < 1.05 * sum(lengths)  # Random batches would give about 1.8.


def test_noise_is_fresh_each_epoch_and_fixed_by_the_seed():
    rows = [Example(texts=("etxera joan naiz gaur goizean",) * 2, label="a", source="1")]

    def texts(epoch, seed=0):
        data = Epoch(rows, [1], Training(model="m", data="x", noise=1, seed=seed))
        data.begin(epoch)
        return data[0].texts

    assert texts(1) == texts(1)
    assert len({texts(0), texts(1), texts(1, seed=1), rows[0].texts}) == 4


@pytest.mark.parametrize(
    ("rows", "changes", "steps"),
    [
        (392_702, {"epochs": 2}, [5000, 10_000, 12_272, 17_272, 22_272, 24_544]),
        (320, {"epochs": 4}, [10, 20, 30, 40]),
        (2000, {"epochs": 1}, [16, 32, 48, 63]),
        (320, {"epochs": 2, "eval_every": 7}, [7, 10, 17, 20]),
        (3, {"epochs": 1}, [1]),
    ],
)
def test_every_epoch_and_a_short_training_often_are_evaluated(rows, changes, steps):
    assert evaluation_steps(rows, Training(model="m", data="x", **changes)) == steps

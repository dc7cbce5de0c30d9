"""A made-up dialect of English whose rules are known, and a normaliser learned from it."""

import random

import pytest

from dialectgap.rewriters.normaliser.learning import learn
from dialectgap.rewriters.normaliser.pairs import Pair

VERBS = ["walk", "talk", "look", "paint", "count", "clean", "watch", "pull", "kick", "lift"]
NOUNS = ["table", "window", "garden", "basket", "letter", "bottle", "river", "candle", "wagon"]
FRAMES = [
    "We are {verb}ing the {noun} today.",
    "They will not {verb} the little {noun}.",
    "The children want to {verb} a {noun} on Monday.",
    "Is somebody {verb}ing your {noun} with Anna?",
    "You said that they are {verb}ing there, near the {noun}.",
    "I {verb} their {noun} and you {verb} my little {noun}.",
]
REPLACED = {
    "the ": "de ",
    "The ": "De ",
    "little": "wee",
    "children": "bairns",
    "want to": "wanto",
    "somebody": "sum body",
    "Monday": "Mundy",
    "there": "dere",
    "their": "dere",
    "ing ": "in ",
    "not ": "na",
}


def in_dialect(text):
    for old, new in REPLACED.items():
        text = text.replace(old, new)
    return text


@pytest.fixture(scope="session")
def sentences():
    chance = random.Random(0)
    return [
        frame.format(verb=chance.choice(VERBS), noun=chance.choice(NOUNS))
        for _ in range(30)
        for frame in FRAMES
    ]


@pytest.fixture(scope="session")
def pairs(sentences):
    return [Pair(text, in_dialect(text), "North") for text in sentences]


@pytest.fixture(scope="session")
def normaliser(pairs):
    return learn(pairs)


@pytest.fixture
def folder(normaliser, tmp_path):
    normaliser.save(tmp_path / "fix")
    return tmp_path / "fix"

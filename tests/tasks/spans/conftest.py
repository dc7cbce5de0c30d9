"""A small model-written set of slots. Its dialect respells, merges and splits words."""

import json
import random
from pathlib import Path

import pytest

import dialectgap

CITIES = {"new town": "newtoon", "harbour": "herbor", "oldbridge": "auld brig", "lakeside": "loch"}
DAYS = {"monday": "monanday", "tomorrow": "the morn", "next week": "neist week"}


def _tagged(parts):
    tokens, tags = [], []
    for words, kind in parts:
        for n, word in enumerate(words.split()):
            tokens.append(word)
            tags.append(f"{'BI'[n > 0]}-{kind}" if kind else "O")
    return {"tokens": tokens, "tags": tags}


@pytest.fixture
def sides(sentences):
    """The rows of s.jsonl and v.jsonl, which this writes."""
    choose, rows = random.Random(0), ([], [])
    for n, sentence in enumerate(sentences[:60]):
        city, day = choose.choice([*CITIES]), choose.choice([*DAYS])
        for side, (to, c, d) in zip(
            rows, [("to", city, day), ("tae", CITIES[city], DAYS[day])], strict=True
        ):
            parts = [(f"{sentence} {to}", None), (c, "city"), ("on", None), (d, "day")]
            side.append({"id": n, **_tagged(parts)})
    for name, side in zip("sv", rows, strict=True):
        Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, side)))
    return rows


@pytest.fixture
def trips(sides):
    return dialectgap.read_benchmark("s.jsonl", "v.jsonl", task="spans")


@pytest.fixture
def tagger():
    """A function that knows the standard's cities and days, and any word after "on" as a day."""

    def tag(tokens):
        tags = ["O"] * len(tokens)
        for city in map(str.split, CITIES):
            for at in range(len(tokens)):
                if tokens[at : at + len(city)] == city:
                    tags[at : at + len(city)] = ["B-city", "I-city"][: len(city)]
        at = tokens.index("on") + 1
        return [*tags[:at], "B-day", *["I-day"] * (len(tokens) - at - 1)]

    return tag

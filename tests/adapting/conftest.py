"""A made-up language, in which one word of each sentence decides its label."""

import random
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

CUES = {"yes": ["talo", "temi", "sotu"], "no": ["tanu", "pito", "lute"]}
FILLERS = ["mana", "lisu", "pole", "nemo", "suma", "lopi", "meli", "nusa", "pemu", "sali"]
LABEL_OF = {cue: label for label, cues in CUES.items() for cue in cues}


def keywords(text):
    """Answer by the cue word. Without one, guess by the sentence's first letter."""
    cues = (LABEL_OF[word] for word in text.split() if word in LABEL_OF)
    return next(cues, "yes" if text[0] in "lmn" else "no")


def planted(cue, _):
    return cue.replace("t", "dh")


def private(_, rng):
    """Return a dialect word that no other sentence has, and that looks like no standard one."""
    return "".join(rng.choices("bcfgjkqrvwxz", k=8))


@pytest.fixture
def module(monkeypatch):
    """Write the keyword rule as a module in the working folder, and return its --function."""
    monkeypatch.setattr("sys.path", [*sys.path])
    Path("made_up_rules.py").write_text(Path(__file__).read_text())
    return "--function", "made_up_rules:keywords"


@pytest.fixture
def language(write_table):
    def tables(name, count, respell=planted, *, labels=True, skip=0, dialects=("North",), m="m"):
        """`m` is how the dialect spells that letter, which marks its sentences as dialect."""
        rng, seen, standard, variants = random.Random(0), set(), [], []
        while len(seen) < skip + count:
            cue, words = rng.choice(sorted(LABEL_OF)), rng.sample(FILLERS, 4)
            text = " ".join([*words[:2], cue, *words[2:]])
            if text in seen:
                continue
            seen.add(text)
            rewrite = text.replace(cue, respell(cue, rng)).replace("m", m)
            if len(seen) > skip:
                label = [LABEL_OF[cue]] * labels
                standard.append([len(seen), text, *label])
                variants += [[len(seen), rewrite, dialect, *label] for dialect in dialects]
        heading = ["label"] * labels
        first = write_table(f"{name}.csv", ["id", "text", *heading], *standard)
        second = write_table(f"{name}-v.csv", ["id", "text", "dialect", *heading], *variants)
        toml = first.with_suffix(".toml")
        keys = "" if labels else "labelled = false\n"
        toml.write_text(f'{keys}standard.file = "{first}"\nvariants = [{{file = "{second}"}}]\n')
        flags = "--standard", first, "--variant", second
        return SimpleNamespace(toml=toml, flags=flags, standard=standard, variants=variants)

    return SimpleNamespace(tables=tables, keywords=keywords, private=private)

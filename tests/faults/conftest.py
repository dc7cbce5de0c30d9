"""Small paired sets with made-up sentences, and a system whose answers the test decides."""

import random

import pytest

import dialectgap


@pytest.fixture(scope="session")
def sentences():
    """Distinct sentences of invented words. Their variants end each word in "h"."""
    choose = random.Random(0)

    def word():
        return "".join(choose.choice("bdgklmnprst") + choose.choice("aeiou") for _ in range(3))

    return [" ".join(word() for _ in range(choose.randint(3, 9))) for _ in range(1000)]


@pytest.fixture
def write_set(write_table, sentences):
    """Write s.csv and v.csv with these gold labels, and return the rows of v.csv."""

    def write(labels, change=lambda rows: rows, **columns):
        standard = [[n, sentences[n], label] for n, label in enumerate(labels)]
        write_table("s.csv", ("id", "text", "label"), *standard)
        rows = [
            [n, text.replace(" ", "h ") + "h", label, *(cells[n] for cells in columns.values())]
            for n, text, label in standard
        ]
        write_table("v.csv", ("id", "text", "label", *columns), *change(rows))
        return rows

    return write


@pytest.fixture
def write_answers(write_table, sentences):
    """Write p.csv with the answers to the standard sentences and to their variants."""

    def write(standard, variant):
        rows = [*zip(sentences, standard, strict=False)]
        rows += [(t.replace(" ", "h ") + "h", a) for t, a in zip(sentences, variant, strict=False)]
        return dialectgap.Predictions(write_table("p.csv", ("text", "prediction"), *rows))

    return write


@pytest.fixture
def evaluate_files(cli):
    """Run `evaluate --json` on s.csv, v.csv and p.csv."""

    def run(*flags):
        files = "--standard", "s.csv", "--variant", "v.csv", "--predictions", "p.csv"
        return cli("evaluate", *files, "--json", *flags)

    return run

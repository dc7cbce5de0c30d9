"""A benchmark whose items are numbered, and systems that fail on chosen numbers."""

import pytest

import dialectgap
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Variant
from dialectgap.tasks.label import LabelTask

LABELS = "even", "odd"


@pytest.fixture(scope="session")
def numbers():
    """Make a benchmark with texts such as `standard item 7` and `North item 7`."""

    def make(items=range(100), name="town", dialects=("North", "South"), word="item"):
        standard, variants = [], []
        for at, n in enumerate(items):
            shared = {"label": LABELS[n % 2], "source": f"s{n}"}
            standard.append(Example(texts=(f"standard {word} {n}",), **shared))
            variants += [
                Variant(texts=(f"{side} {word} {n}",), dialect=dialect, standard=at, **shared)
                for side, dialect in zip(("North", "South"), dialects, strict=False)
            ]
        task = LabelTask(("text",), LABELS)
        return Benchmark(name=name, task=task, standard=tuple(standard), variants=tuple(variants))

    return make


@pytest.fixture(scope="session")
def run(numbers):
    """Store the run of a system that is wrong on the numbers below a limit for each side."""

    def make(out, standard=0, north=0, south=0, benchmark=None, name=None, **options):
        limits = {"standard": standard, "North": north, "South": south}

        def system(text):
            side, _, n = text.split()
            return LABELS[(int(n) + (int(n) < limits[side])) % 2]

        name = name or str(out).rpartition("/")[2]
        return dialectgap.evaluate(benchmark or numbers(), system, name=name, out=out, **options)

    return make

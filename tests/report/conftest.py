"""One small report on two runs, whose texts and names are all that a format could misread."""

import pytest

import dialectgap
from dialectgap.report.report import write_report
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Variant
from dialectgap.tasks.label import LabelTask

DIALECTS = "</script><b>", "=1+1", "50% & $x_1$"
SENTENCE = "😀 </script><img src=x onerror=alert(1)> <!-- =1+1 50% & $x_1$"


def keyword(text):
    return {"yes": 0.9, "no": 0.1} if "casa" in text else {"yes": 0.2, "no": 0.8}


def tolerant(text):
    return None if "piho" in text else "yes" if "casa" in text or "caha" in text else "no"


@pytest.fixture(scope="session")
def awkward():
    """The dialects' names, and the end of every sentence."""
    return DIALECTS, SENTENCE


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """Twenty sources in three dialects. The first dialect turns `s` into `h` in ten of them."""
    standard, variants = [], []
    for n in range(20):
        word, label = ("casa", "yes") if n % 2 else ("piso", "no")
        text = f"{SENTENCE} {word} número{n}"
        standard.append(Example(texts=(text,), label=label, source=str(n)))
        for dialect in DIALECTS:
            changed = dialect == DIALECTS[0] and n < 10
            rewrite = text.replace(word, word.replace("s", "h")) if changed else f"{text} pues"
            variants.append(
                Variant(
                    texts=(rewrite,),
                    translation=(f"{rewrite} in English",) if n == 19 else None,
                    label=label,
                    source=str(n),
                    dialect=dialect,
                    standard=n,
                    columns={"informant": "@ana", "change_type": "[a]_b"},
                )
            )
    task = LabelTask(("text",), ("yes", "no"))
    data = Benchmark(name="a&b", task=task, standard=tuple(standard), variants=tuple(variants))
    folder = tmp_path_factory.mktemp("runs")
    return [
        dialectgap.evaluate(data, f, out=folder / f.__name__).folder for f in (keyword, tolerant)
    ]


@pytest.fixture(scope="session")
def report(runs, tmp_path_factory):
    from dialectgap.evaluation.explain import explain

    explain(runs[0], keyword)
    return write_report(runs, tmp_path_factory.mktemp("report"))

"""One small report on two runs, whose texts and names are all that a format could misread."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

import dialectgap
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
    dialectgap.explain(runs[0], keyword)
    return dialectgap.write_report(runs, tmp_path_factory.mktemp("report"))


def paired(name, rows, dialects=("North",), **keys):
    """Return a benchmark from `(standard text, label, one rewrite for each dialect)`."""
    standard = [Example(texts=(r[0],), label=r[1], source=f"{name}{n}") for n, r in enumerate(rows)]
    variants = [
        Variant(texts=(text,), label=label, source=f"{name}{n}", dialect=dialect, standard=n)
        for n, (_, label, *rewrites) in enumerate(rows)
        for dialect, text in zip(dialects, rewrites, strict=True)
    ]
    task = LabelTask(("text",), ("yes", "no"))
    return Benchmark(
        name=name, task=task, standard=tuple(standard), variants=tuple(variants), **keys
    )


@pytest.fixture(scope="session")
def make_benchmark():
    return paired


@pytest.fixture(scope="session")
def arabic(tmp_path_factory):
    """The report on a system that knows the standard word for "want", but not the dialect's."""

    def system(text):
        return "yes" if "أريد" in text else "no"

    rows = [(f"أريد كِتاب {n}", "yes", f"بغيت كتاب {n}") for n in range(15)]
    rows += [(f"هذا قلم {n}", "no", f"هادا قلم {n}") for n in range(15)]
    data = paired("shop", rows, ["الدارجة"], language="ar")
    run = dialectgap.evaluate(data, system, out=tmp_path_factory.mktemp("arabic") / "run").folder
    dialectgap.explain(run, system)
    return dialectgap.write_report(run)


@pytest.fixture(scope="session")
def adaptation(tmp_path_factory):
    """A folder that `adapt` wrote, with a normaliser that has learned `caha → casa`."""

    def rows(numbers):
        words = (("casa", "yes", "caha") if n % 2 else ("piso", "no", "piho") for n in numbers)
        return [
            (f"la {old} número {n}", label, f"la {new} número {n}")
            for n, (old, label, new) in zip(numbers, words, strict=True)
        ]

    pairs, test = paired("pairs", rows(range(60))), paired("test", rows(range(100, 130)))
    folder = tmp_path_factory.mktemp("adaptation") / "fix"
    dialectgap.adapt(pairs, keyword, test=test, out=folder)
    return folder


@pytest.fixture(scope="session")
def fix_report(adaptation, tmp_path_factory):
    return dialectgap.write_report(adaptation, tmp_path_factory.mktemp("fix-report"))


@pytest.fixture(scope="module")
def tab(need):
    """One tab for all tests. Any error, dialog or request for another file fails the last one."""
    need(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab, events = browser.new_page(offline=True), []
        tab.on("request", lambda r: r.url.endswith("alone.html") or events.append(r.url))
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, lambda what: events.append(str(what)))
        yield tab
        assert events == []


@pytest.fixture
def visit(tab, tmp_path):
    """Open a page alone, away from its folder."""

    def visit(report, address="", width=1280, height=800):
        alone = shutil.copy(report, tmp_path / "alone.html")
        tab.emulate_media(media="screen", color_scheme="light")
        tab.set_viewport_size({"width": width, "height": height})
        tab.goto("about:blank")
        tab.goto(alone.as_uri() + address)
        return tab

    return visit

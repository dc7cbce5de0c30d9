"""Each kind of result is put in its own words, on every page and in the terminal."""

import html
import json
import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import dialectgap
from dialectgap.report.advice import steps_for
from dialectgap.report.results import headlines_of
from dialectgap.systems.embedding import as_retrieval
from dialectgap.tasks.benchmark import Simulation

pytestmark = pytest.mark.slow

DIALECTS = "Central Basque", "Navarrese"
NO_ACCURACY = r"accura\w+|right(ly)?|wrong|gold"
SHARES = (
    r"[\d.]+% (of|in) |% of length|(edits|overlap|shares?) \(%\)|95%|(furthest|nearest) \(.*?\)"
)
FORBIDDEN = {
    "forecast": r"rewrit\w+|measured|clear(ly)?|chance|Holm",
    "agreement": NO_ACCURACY + r"|gaps?|worse|los[est]\w*|broken?|breaks?",
    "retrieval": "gold",
    "spans": NO_ACCURACY,
    "chrF": NO_ACCURACY,
    "BLEU": NO_ACCURACY,
    "scorer": NO_ACCURACY,
}
ALLOWED = r"--[a-z-]+|upper bound on the gap|Lost in Variation|How it was measured"


def number(text):
    return int(re.search(r"\d+", text)[0])


def rewritten(text, n, every):
    text = text.replace(" ", "h ", 1 + n % 2)
    return text.replace("gut", "guad") if n % every == 1 else text


def labeller(text):
    return "good" if text.endswith("gut") else "bad"


def shouter(text):
    return text.upper()


def tagger(tokens):
    return ["B-mood" if token in ("gut", "mies") or token[0] in "bd" else "O" for token in tokens]


def same_end(item, reply, gold):
    return reply.endswith(item["text"][-3:].upper())


@pytest.fixture
def tables(sentences, write_table):
    """Write labels.csv, texts.csv and spans, with two dialects. Return the standard sentences."""
    standard = [f"{n} {s} {'gut' if n % 2 else 'mies'}" for n, s in enumerate(sentences[:60])]
    rows = [(s, rewritten(s, n, 2), rewritten(s, n, 10)) for n, s in enumerate(standard)]
    header = "text", *DIALECTS
    write_table("labels.csv", (*header, "label"), *((*r, labeller(r[0])) for r in rows))
    write_table("texts.csv", (*header, "reference"), *((*r, r[0].upper()) for r in rows))
    write_table("chats.csv", header, *rows)
    for at, name in enumerate(("standard", *DIALECTS)):
        tagged = (
            {"id": number(r[0]), "tokens": r[at].split(), "tags": tagger(r[0].split())}
            for r in rows
        )
        Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, tagged)))
    return standard


def read(name, **options):
    return dialectgap.read_benchmark(name, dialect_columns=DIALECTS, **options)


def kind_of_run(kind, standard):
    """Return a benchmark, a system and the further options of `evaluate`."""
    match kind:
        case "forecast":
            return replace(read("labels.csv"), simulation=Simulation("x", 0, ())), labeller, {}
        case "agreement":
            return read("labels.csv").without_labels(), labeller, {}
        case "retrieval":
            data = as_retrieval(read("labels.csv").without_labels())
            return data, lambda text: standard[number(text) - ("guad" in text)], {}
        case "spans":
            files = [f"{name}.jsonl" for name in DIALECTS]
            return dialectgap.read_benchmark("standard.jsonl", files, task="spans"), tagger, {}
        case "scorer":
            return read("chats.csv", task="text", labelled=False), shouter, {"scorer": same_end}
    return read("texts.csv", task="text"), shouter, {"metric": kind.lower()}


def text_of(page):
    """Return what a page shows without its script. The example browser has its own tests."""
    markup = Path(page).read_text("utf-8")
    markup = re.sub(r"(?s)<(script|style)\b.*?</\1>", " ", markup)
    markup = re.sub(r'(?s)<section[^>]*id="examples".*?</section>', " ", markup)
    return html.unescape(re.sub(r"<[^>]*>", " ", markup))


@pytest.mark.parametrize("kind", FORBIDDEN)
def test_no_output_has_a_word_that_is_untrue_of_its_kind(kind, tables, cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    data, system, options = kind_of_run(kind, tables)

    def sturdy(given):
        if isinstance(given, list):
            return system([token.replace("guad", "gut") for token in given])
        return system(given.replace("guad", "gut") if number(given) % 3 else given)

    dialectgap.evaluate(data, system, out="runs/a", name="a", **options)
    dialectgap.evaluate(data, sturdy, out="runs/b", name="b", **options)
    commands = ["report runs/a --full --out one", "report runs/a runs/b --out two"]
    commands.append("compare runs/a runs/b")
    if kind not in ("spans", "scorer"):
        dialectgap.explain("runs/a", system)
        commands.append("explain runs/a")
    if kind != "forecast":
        commands += ["leaderboard runs --out board", "gate runs/b --max-gap 90"]
    outcomes = {command: cli(*command.split()) for command in commands}
    assert [each.err for each in outcomes.values() if each.code] == []
    said = {command: each.out for command, each in outcomes.items()}
    for printed in (text for command, text in said.items() if not command.startswith("gate")):
        assert max(len(line) for line in printed.splitlines() if "dialectgap " not in line) <= 80
        assert not re.findall(r"(?m)^ *Central(?! Basque) .*", printed)
    said |= {str(page): text_of(page) for page in Path().glob("*/*.html")}
    said |= {str(file): file.read_text("utf-8") for file in Path().glob("*/tables/*.md")}
    said |= {str(f): f.read_text("utf-8") for f in Path().glob("board/tables/*.tex")}
    found = set()
    for where, text in said.items():
        text = re.sub(ALLOWED, "", " ".join(text.replace("\\%", "%").split()))
        found |= {
            m[0] for m in re.finditer(rf"(?i).{{0,30}}\b({FORBIDDEN[kind]})\b.{{0,20}}", text)
        }
        if kind in ("chrF", "BLEU", "spans", "scorer"):
            found |= set(re.findall(r".{0,30}%.{0,20}", re.sub(SHARES, "", text)))
        if kind == "forecast" and not where.endswith(".md"):
            assert re.search("(?i)forecast|simulated", text), where
    assert sorted(found) == []


@pytest.mark.parametrize(
    ("kind", "data", "flags"),
    [
        ("agreement", "labels.csv", ["--no-labels"]),
        ("BLEU", "texts.csv --task text", ["--metric", "bleu"]),
        ("scorer", "chats.csv --task text", ["--no-labels", "--scorer", "SCORER_MODULE:NAME"]),
    ],
)
def test_the_command_to_learn_a_fix_scores_as_the_run_did(kind, data, flags, tables, cli):
    benchmark, system, options = kind_of_run(kind, tables)
    results = dialectgap.evaluate(benchmark, system, **options)
    *_, step = steps_for(headlines_of(results)[0], 2, is_explained=True)
    words = shlex.split(step.commands[0])[1:]
    assert words[2 : 2 + len(flags)] == flags
    sys.modules["own_functions"] = sys.modules[__name__]
    columns = [word for name in DIALECTS for word in ("--dialect-column", name)]
    blanks = {
        "BENCHMARK": ["--standard", *data.split(), *columns],
        "MODULE:NAME": [f"own_functions:{system.__name__}"],
        "SCORER_MODULE:NAME": ["own_functions:same_end"],
    }
    fixed = cli(*(new for word in words for new in blanks.get(word, [word])), "--json").json
    assert fixed["adaptation"]["metric"] == results[0].metric
    assert fixed["adaptation"]["before"]["points"] == pytest.approx(results[0].gap.points)


@pytest.mark.parametrize("kind", ["forecast", "agreement", "retrieval", "chrF", "scorer"])
def test_the_command_to_collect_sentences_runs(kind, tables, cli, write_table):
    benchmark, system, options = kind_of_run(kind, tables)
    few = benchmark.only(n < 3 for n in range(60))
    results = dialectgap.evaluate(few, system, **options)
    step = steps_for(headlines_of(results)[0], 2, is_explained=True)[0]
    gold = "expected answers" in step.hint
    column = "reference" if kind == "chrF" else "label"
    write_table("new.csv", *(row[: 1 + gold] for row in [("text", column), "xa", "yb"]))
    write_table("informants.csv", ("id", "dialect"), ("ana", "North"))
    outcome = cli(*shlex.split(step.commands[0])[1:])
    assert (step.commands[0].split()[1], outcome.code) == ("collect", 0), outcome.err

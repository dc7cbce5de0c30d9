"""The example browser reads correctly for each kind of result. The sentences are model-written."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect

import dialectgap
from dialectgap.systems.embedding import as_retrieval
from dialectgap.tasks.benchmark import Simulation

pytestmark = pytest.mark.slow

JUDGEMENTS = re.compile(r"right|wrong|gold|expected|accura", re.IGNORECASE)


@pytest.fixture
def houses(make_benchmark):
    rows = [(f"la casa {n}", "yes", f"la caha {n}") for n in range(12)]
    rows += [(f"el piso {n}", "no", f"el piho {n}") for n in range(12)]
    return make_benchmark("houses", rows)


@pytest.fixture
def browse(visit):
    def browse(benchmark, system, width=1280, **options):
        run = dialectgap.evaluate(benchmark, system, out="run", **options).folder
        page = visit(dialectgap.write_report(run), "#examples", width)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        return page

    return browse


def keyword(text):
    return "yes" if "casa" in text else "no"


def outcomes(page):
    return page.locator("#outcome option").all_text_contents()[1:]


def cells(page, row):
    """Return the cells of the first pair's row of some name, which must stand side by side."""
    name = page.locator(".pair").first.locator(f"dt:text-is('{row}')")
    left, right = name.locator("xpath=following-sibling::dd[position() < 3]/div").all()
    assert left.bounding_box()["x"] + left.bounding_box()["width"] < right.bounding_box()["x"]
    return left, right


def test_without_labels_an_answer_is_the_same_or_changed(browse, houses):
    page = browse(houses, keyword, no_labels=True)
    assert outcomes(page) == ["Answer changed in dialect", "Same answer"]
    assert [cell.inner_text() for cell in cells(page, "answer")] == ["yes", "≠ no"]
    assert not JUDGEMENTS.findall(page.inner_text("#examples"))


def test_a_retrieved_sentence_is_shown_if_it_is_another_one(browse, houses):
    def nearest(text):
        return text.replace("piho", "piso").replace("la caha", "el piso")

    page = browse(as_retrieval(houses.without_labels()), nearest)
    assert outcomes(page) == ["Missed in dialect", "Found in both"]
    assert cells(page, "answer")[1].locator(".sentence").inner_text() == "el piso 0"
    assert not JUDGEMENTS.findall(page.inner_text("#examples"))


def test_each_simulated_pair_says_so(browse, houses):
    page = browse(replace(houses, simulation=Simulation("houses", 0, ())), keyword, 390)
    assert page.locator(".pair strong").all_inner_texts() == ["Simulated North"] * 5
    assert not re.findall(r"(?<!simulated )dialect", page.inner_text("#pairs").lower())


def test_spans_are_drawn_on_each_sides_own_tokens(browse):
    sides = {
        "s": (["to", "New", "Town", "<b>"], ["O", "B-city", "I-city", "O"]),
        "v": (["tae", "Newtoon", "<b>"], ["O", "B-city", "O"]),
    }
    for name, (tokens, tags) in sides.items():
        rows = ({"id": n, "tokens": [*tokens, f"n{n}"], "tags": [*tags, "O"]} for n in range(12))
        Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def tagger(tokens):
        return ["O", "B-city", "I-city", *["O"] * (len(tokens) - 3)]

    page = browse(dialectgap.read_benchmark("s.jsonl", "v.jsonl", task="spans"), tagger)
    expected = [cell.locator(".span").all_inner_texts() for cell in cells(page, "expected")]
    assert expected == [["New Town city"], ["Newtoon city"]]
    assert [cell.inner_text().split() for cell in cells(page, "answer")] == [
        ["to", "New", "Town", "✓", "city", "<b>", "n0", "span", "F1", "100.0"],
        ["tae", "Newtoon", "<b>", "✗", "city", "n0", "span", "F1", "0.0"],
    ]


@pytest.mark.parametrize(
    ("scorer", "scores"),
    [
        (None, "chrF 100.0|chrF "),
        (lambda item, reply, gold: reply == gold, "score 100.0|score 0.0"),
    ],
)
def test_replies_stand_side_by_side_with_their_scores(browse, scorer, scores):
    for name, words in {"s": "la casa", "v": "la caha", "r": "<i>the house"}.items():
        Path(f"{name}.txt").write_text("\n".join(f"{words} {n}" for n in range(12)))

    def translate(text):
        return text.replace("la", "<i>the").replace("casa", "house")

    benchmark = dialectgap.read_benchmark("s.txt", "v.txt", references="r.txt")
    page = browse(benchmark, translate, scorer=scorer)
    page.fill("#search", '"house 3"')
    expect(page.locator(".pair .both .sentence")).to_have_text("<i>the house 3")
    replies = zip(cells(page, "reply"), ("house", "caha"), scores.split("|"), strict=True)
    for cell, word, score in replies:
        assert cell.locator(".sentence").inner_text() == f"<i>the {word} 3"
        assert cell.locator(".score").inner_text().startswith(score)
    assert not JUDGEMENTS.findall(page.inner_text("#examples"))


def test_arabic_runs_right_to_left_and_is_found_behind_its_prefixes(browse, make_benchmark):
    texts = "BBC News قالت الحكومة", "وللحكومة قلم", "هذه حكومة", "هذا قلم"
    rows = [(text, ("yes", "no")[n % 2], f"{text} برشا") for n, text in enumerate(texts)]
    page = browse(make_benchmark("news", rows), lambda text: "yes")
    assert set(page.eval_on_selector_all(".sentence", "all => all.map(e => e.dir)")) == {"rtl"}
    for query, found in {"حكومة": "3 of", '"قالت حكومة"': "1 of", "لم": "No pair"}.items():
        page.fill("#search", query)
        expect(page.locator("#count")).to_contain_text(found)

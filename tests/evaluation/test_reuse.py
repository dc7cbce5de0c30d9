"""Saved answers are used again only if they are sure to be the system's own, or on request."""

import json
import random
from pathlib import Path

import pytest

from dialectgap import (
    IncompleteError,
    InputError,
    Model,
    Predictions,
    evaluate,
    explain,
    load,
    read_benchmark,
)

LABELS = "red", "blue"


@pytest.fixture
def make_set(write_table, sentences):
    """Return a benchmark whose texts begin with their label, and whose variants end in "eh"."""

    def make(name="west", start=0, size=12, labels=LABELS):
        rows = [
            (n, f"{labels[n % 2]} {sentences[n]}", labels[n % 2])
            for n in range(start, start + size)
        ]
        header = "id", "text", "label"
        variants = [(n, f"{text} eh", label) for n, text, label in rows]
        standard = write_table("standard.csv", header, *rows)
        return read_benchmark(standard, write_table(f"{name}.csv", header, *variants))

    return make


def answer(text, weak=False):
    return "red" if weak and text.endswith(" eh") else text.split()[0]


@pytest.fixture
def served(server):
    """Return a served model. It can be made weak on variants, or to fail on some texts."""

    def serve(weak=False, fails=lambda text: False, name="v1"):
        def respond(prompt, _):
            text = prompt.partition("Text: ")[2].partition("\n")[0]
            return (503, {}) if fails(text) else answer(text, weak)

        server.respond, server.extra, server.requests = respond, {"model": name}, []
        return Model("chat", base_url=server.url, retries=0)

    return serve


def interrupt(benchmarks, served, fails=lambda text: text.startswith("blue"), **options):
    with pytest.raises(IncompleteError):
        evaluate(benchmarks, served(fails=fails), **options)


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("out", [None, "run"])
def test_a_server_is_asked_again_and_its_earlier_run_still_opens(make_set, served, server, out):
    west = make_set()
    first = evaluate(west, served(), out=out).folder
    assert evaluate(west, served(weak=True), out=out)[0].gap.points == 50
    [earlier] = first.glob("set-aside/*") if out else [first]
    assert load(earlier)[0].gap.points == 0
    assert evaluate(west, served(), out=out, reuse=True)[0].gap.points == 50
    assert server.requests == []


@pytest.mark.parametrize("out", [None, "run"])
def test_the_same_call_resumes_once(make_set, served, server, out):
    west = make_set(size=6)
    interrupt(west, served, out=out)
    evaluate(west, served(), out=out)
    assert len(server.requests) == 6
    evaluate(west, served(), out=out)
    assert len(server.requests) == 12


def test_a_report_is_set_aside_with_the_run_that_it_shows(make_set):
    evaluate(make_set(), answer, out="run")
    Path("run/report").mkdir()
    Path("run/report/report.html").touch()
    evaluate(make_set(), answer, out="run")
    [page] = Path("run").rglob("report.html")
    assert page.parent.with_name("predictions.jsonl").exists()
    assert "set-aside" in page.parts


def test_another_unfinished_call_lets_no_old_answer_through(make_set, served):
    west, east = make_set(), make_set("east", start=50, size=6)
    evaluate(west, served(), out="run")
    interrupt(east, served, out="run", reuse=True)
    assert evaluate(west, served(weak=True), out="run")[0].gap.points == 50


def test_a_call_that_was_told_to_reuse_is_not_resumed_by_one_that_is_not(make_set, served):
    both = make_set(), make_set("east", start=50, size=6)
    evaluate(both[0], served(), out="run")
    interrupt(both, served, out="run", reuse=True)
    assert [each.gap.points for each in evaluate(both, served(weak=True), out="run")] == [50, 50]


def test_a_call_with_two_tasks_resumes_or_starts_over_as_a_whole(make_set, served, server):
    both = make_set(), make_set("east", start=50, size=6, labels=("red", "green"))
    second = {example.texts[0] for example in both[1].examples()}
    interrupt(both, served, fails=second.__contains__, out="run")
    with pytest.raises(IncompleteError):
        load("run")
    evaluate(both, served(), out="run")
    assert len(server.requests) == 12
    evaluate(both[::-1], served(weak=True), out="run")
    assert [each.gap.points for each in load("run")] == [50, 50]
    [earlier] = Path("run/set-aside").iterdir()
    assert [each.gap.points for each in load(earlier)] == [0, 0]


@pytest.mark.parametrize("reuse", [False, True])
def test_resuming_stops_if_the_server_names_another_model(make_set, served, reuse):
    west = make_set(size=6)
    interrupt(west, served, out="run")
    saved = Path("run/predictions.jsonl").read_bytes()
    with pytest.raises(InputError, match=r"v2.*v1.*--fresh"):
        evaluate(west, served(name="v2"), out="run", reuse=reuse)
    assert Path("run/predictions.jsonl").read_bytes() == saved
    [result] = evaluate(west, served(name="v2"), out="run", fresh=True)
    assert "served_model:v2 " in result.signature


def test_a_second_task_gets_no_answers_from_another_model_than_the_first(make_set, served):
    evaluate(make_set(size=4), served(), out="run")
    other = make_set("east", start=50, size=4, labels=("red", "green"))
    with pytest.raises(InputError, match=r"v2.*v1"):
        evaluate(other, served(name="v2"), out="run", reuse=True)
    assert [each.benchmark for each in load("run")] == ["west"]


def test_an_attempt_that_gets_no_answer_leaves_the_run_as_it_was(make_set, served, server):
    west = make_set()
    evaluate(west, served(), out="run")
    before = files_in("run")
    interrupt(west, served, fails=lambda text: True, out="run")
    with pytest.raises(InputError, match="UNSET_KEY"):
        evaluate(west, Model("chat", base_url=server.url, api_key_env="UNSET_KEY"), out="run")
    assert files_in("run") == before | {Path("run/.outdated"): b""}
    assert evaluate(west, served(weak=True), out="run")[0].gap.points == 50


class Classifier:
    """All its objects have one identity."""

    def __init__(self, weak, patience=None):
        self.weak, self.patience = weak, patience

    def __call__(self, text):
        if self.patience is not None and (patience := self.patience - 1) < 0:
            raise KeyboardInterrupt
        self.patience = self.patience and patience
        return answer(text, self.weak)


@pytest.mark.parametrize("out", [None, "run"])
def test_an_object_does_not_resume_the_run_of_another_of_its_class(make_set, out):
    west = make_set()
    with pytest.raises(KeyboardInterrupt):
        evaluate(west, Classifier(weak=False, patience=22), out=out)
    assert evaluate(west, Classifier(weak=True), out=out)[0].gap.points == 50


def test_reuse_finds_each_objects_own_run_with_the_benchmark(make_set):
    west = make_set()
    folders = [evaluate(west, Classifier(weak), reuse=True).folder for weak in (False, True)]
    evaluate(make_set("east", start=50), Classifier(weak=True))
    again = [evaluate(west, Classifier(weak), reuse=True) for weak in (False, True)]
    assert [(each.folder, each[0].gap.points) for each in again] == [
        *zip(folders, (0, 50), strict=True)
    ]


@pytest.mark.slow
def test_whatever_came_before_a_call_gives_the_present_models_gap(make_set, served):
    choose, sets = random.Random(4), (make_set(size=4), make_set("east", start=50, size=4))
    version = 0
    for _ in range(16):
        chosen, out = choose.sample(sets, choose.randint(1, 2)), choose.choice([None, "run"])
        version += choose.random() < 0.5
        weak, breaks = bool(version % 2), choose.random() < 0.4
        system = served(weak, lambda text, b=breaks: b and text.startswith("blue"), f"v{version}")
        try:
            results = evaluate(chosen, system, out=out)
        except (IncompleteError, InputError):
            continue
        assert {each.gap.points for each in results} == {50 * weak}


@pytest.fixture
def pinned(write_table, sentences):
    """A file with a right answer to every text of the sets."""
    texts = [
        f"{label} {text}{end}" for text in sentences[:70] for label in LABELS for end in ("", " eh")
    ]
    rows = [(text, answer(text)) for text in texts]
    return Predictions(write_table("answers.csv", ("text", "prediction"), *rows))


def test_another_benchmark_of_one_name_replaces_no_result(make_set, pinned):
    first, second = make_set(), make_set(start=50, size=8)
    folders = [evaluate(each, pinned).folder for each in (first, second, first, second)]
    assert folders[:2] == folders[2:]
    assert [load(folder)[0].gap.pairs for folder in folders[:2]] == [12, 8]
    before = files_in(folders[0])
    with pytest.raises(InputError, match='another benchmark named "west"'):
        evaluate(second, pinned, out=folders[0])
    assert files_in(folders[0]) == before | {folders[0] / ".outdated": b""}


def test_a_corrected_benchmark_stays_in_its_run_and_its_earlier_result_is_kept(make_set, pinned):
    folder = evaluate(make_set(), pinned).folder
    assert evaluate(make_set(size=14), pinned).folder == folder
    assert not (folder / "set-aside").exists()
    assert evaluate(make_set(start=4), pinned).folder == folder
    [earlier] = folder.glob("set-aside/*")
    assert (load(earlier)[0].gap.pairs, load(folder)[0].gap.pairs) == (14, 12)


@pytest.mark.parametrize(
    ("readers", "parser"), [([], "1"), (["2"], "2"), (["1", "2-ab"], "1+2-ab")]
)
@pytest.mark.slow
def test_a_run_of_an_earlier_reader_opens_and_is_never_continued(
    make_set, served, server, readers, parser
):
    west, file = make_set(), Path("run/manifest.json")
    evaluate(west, served(weak=True), out="run")
    manifest = json.loads(file.read_bytes()) | {"format": 1, "readers": readers}
    manifest["system"]["identity"] |= {"parser": 1, "max_new_tokens": 7}
    file.write_text(json.dumps(manifest))
    assert f"parser:{parser} " in load("run")[0].signature
    with pytest.raises(InputError, match="another version"):
        explain("run", base_url=server.url)
    with pytest.raises(InputError, match="another system"):
        evaluate(west, Model("other", base_url=server.url), out="run")

    # Its finished result can be shown, but it gets no new answer.
    assert evaluate(west, served(), out="run", reuse=True)[0].gap.points == 50
    assert evaluate(make_set(size=14), served(), out="run", reuse=True)[0].gap.points == 0
    [earlier] = Path("run/set-aside").iterdir()
    assert json.loads((earlier / "manifest.json").read_bytes()) == manifest

"""Which runs make a row, on which items, and with which figures."""

import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean, stdev

import pytest

import dialectgap
from dialectgap import InputError, Model, leaderboard
from dialectgap.tasks.answer import AnswerTask
from dialectgap.tasks.benchmark import Doubt


def sizes(board):
    return {(row.benchmark, row.system): row.gap.pairs for row in board}


def test_systems_are_ranked_by_accuracy_in_dialect_and_not_by_their_gap(run, cli):
    strong = run("runs/strong", standard=2, north=20, south=4)
    run("runs/deep/down/weak", standard=50, north=50, south=50)
    run("runs/near", standard=2, north=20, south=6)
    printed = cli("leaderboard", "runs", "--json").json
    rows = printed["leaderboard"]
    assert [(r["system"], r["rank"], r["worst_rank"], r["accuracy"]) for r in rows] == [
        ("strong", 1, 2, pytest.approx(88)),
        ("near", 1, 2, pytest.approx(87)),
        ("weak", 3, 3, pytest.approx(50)),
    ]
    alone = strong.to_dict()["results"][0]
    assert (rows[0]["gap"], rows[0]["dialects"]) == (alone["gap"], alone["dialects"])
    assert (rows[0]["worst_dialect"], rows[0]["better_than"]) == ("North", ["weak"])
    assert printed == json.loads(json.dumps(leaderboard("runs").to_dict()))

    shown = cli("leaderboard", "runs").out
    interval = "[{low:.1f}, {high:.1f}]".format(**alone["gap"])
    assert f"1–2 strong 98.0 88.0 10.0 {interval} 1–2" in " ".join(shown.split())
    assert "strong and near: the gap is largest in North." in shown
    assert max(map(len, shown.splitlines())) <= 80
    frame = leaderboard([strong]).to_frame()
    assert dict(zip(frame.dialect, frame.points, strict=True)) == pytest.approx(
        {"all": 10, "North": 18, "South": 2}
    )


def test_items_are_matched_by_content_whatever_their_order_and_names(run, numbers):
    run("a", north=30)
    run("b", north=30, benchmark=numbers(range(99, -1, -1), "a-copy", ("n", "s")))
    run("c", north=30, benchmark=numbers(range(10, 100)))
    board = leaderboard(["a", "b", "c"])
    assert [(r.benchmark, r.rank, r.gap.broken, r.items_left_out) for r in board] == [
        ("town", 1, 20, 20),
        ("town", 1, 20, 20),
        ("town", 1, 20, 0),
    ]
    assert all(list(row.dialects) == ["North", "South"] for row in board)
    notes = " ".join(board.to_dict()["benchmarks"][0]["notes"])
    assert "(c lacks 20). All are compared on the 180 pairs in common" in notes
    assert "another name: a-copy" in notes


def test_a_sample_or_other_data_of_the_same_name_shrinks_nobody(run, numbers, caplog):
    for name in "ab":
        run(f"runs/{name}")
    run("runs/trial", limit=10)
    run("runs/other", benchmark=numbers(range(150), word="thing"))
    assert sizes(leaderboard("runs")) == {
        ("town", "a"): 200,
        ("town", "b"): 200,
        ("town (other data, 300 pairs)", "other"): 300,
        ("town (20 pairs)", "trial"): 20,
    }
    assert "town (20 pairs): This table is for runs that have under half" in caplog.text


def test_a_full_run_is_also_ranked_on_the_sample_that_the_others_have(run):
    run("runs/full")
    for name in "ab":
        run(f"runs/{name}", limit=10)
    assert sizes(leaderboard("runs")) == {
        ("town", "full"): 200,
        **{("town (20 pairs)", name): 20 for name in ("a", "b", "full")},
    }


def test_runs_that_score_by_different_rules_are_not_ranked_together(run, numbers):
    for match in ("exact", "f1"):
        run(match, benchmark=replace(numbers(), task=AnswerTask(("text",), match)))
    rows = [(row.benchmark, row.metric) for row in leaderboard(["exact", "f1"])]
    assert rows == [("town", "accuracy"), ("town (match f1)", "F1")]


def test_no_run_counts_twice_and_those_that_cannot_be_read_are_named(run, cli):
    run("runs/a", north=50)
    run("runs/a", north=10, fresh=True)
    run("runs/a-sample", north=10, name="a", limit=60)
    shutil.copytree("runs/a", "runs/copy")
    Path("runs/link").symlink_to(Path("runs").resolve())
    for name in ("cut", "damaged"):
        run(f"runs/{name}")
    saved = Path("runs/cut/predictions.jsonl")
    saved.write_text(saved.read_text()[:500])
    Path("runs/damaged/manifest.json").write_text("{")
    done = cli("leaderboard", "runs", "runs/a", *Path("runs/a").iterdir(), "--json")
    assert [(r["system"], r["accuracy"]) for r in done.json["leaderboard"]] == [("a", 95)]
    reasons = {Path(each["run"]).name: each["reason"] for each in done.json["left_out"]}
    words = {"cut": "incomplete", "damaged": "damaged", "copy": "repeat", "a-sample": "repeat"}
    assert reasons.keys() == words.keys()
    assert all(words[name] in reasons[name] and name in done.err for name in words)
    assert (cli("leaderboard", "runs/cut").code, cli("leaderboard", "runs/damaged").code) == (1, 2)


@pytest.mark.parametrize(
    ("runs", "message"), [([], "at least one"), ("absent", "no folder absent"), (".", "no run in")]
)
def test_a_call_without_runs_says_so(runs, message):
    with pytest.raises(InputError, match=message):
        leaderboard(runs)


def test_two_systems_of_one_name_and_one_code_stay_two_rows(run):
    run("first/run", north=10, name="model")
    run("second/run", north=40, name="model")
    rows = [(row.system, row.accuracy) for row in leaderboard(".")]
    assert rows == [("model (first/run)", 95), ("model (second/run)", 80)]


def test_a_constant_answer_and_a_doubt_are_marked(run, numbers, cli):
    dialectgap.evaluate(numbers(), lambda text: "odd", name="constant", out="runs/constant")
    run("runs/doubted", benchmark=replace(numbers(), doubts=(Doubt("garbled", "Look."),)))
    run("runs/sound")
    rows = {row.system: (row.nothing_measured, len(row.warnings)) for row in leaderboard("runs")}
    assert rows == {"constant": (True, 1), "doubted": (False, 1), "sound": (False, 0)}
    shown = cli("leaderboard", "runs").out
    assert all(text in shown for text in ("constant †", "doubted ‡", "doubted: Look."))


def test_a_benchmark_without_variants_is_ranked_by_its_accuracy(run, numbers):
    for name, wrong in (("a", 40), ("b", 5)):
        run(name, standard=wrong, benchmark=numbers(dialects=()))
    board = leaderboard(["a", "b"], out="out")
    assert [(r.system, r.rank, r.accuracy, r.gap) for r in board] == [
        ("b", 1, 95, None),
        ("a", 2, 60, None),
    ]


def test_seeds_of_sampled_replies_are_one_row_and_other_settings_are_not(numbers, server):
    server.respond = lambda prompt, body: ("even", "odd")[body.get("seed", 0) % 2]

    def sampled(out, **options):
        model = Model("chat", base_url=server.url, **options)
        return dialectgap.evaluate(numbers(range(12)), model, out=f"runs/{out}")[0]

    seeds = [sampled(seed, temperature=1, seed=seed) for seed in (1, 2, 3)]
    sampled("cooler", temperature=0.5, seed=4)
    rows = {len(row.runs): row for row in leaderboard("runs")}
    assert [rows[n].system.partition(" (")[2] for n in (3, 1)] == [
        "temperature 1.0)",
        "temperature 0.5)",
    ]
    gaps = [each.gap.points for each in seeds]
    assert [each.seed for each in rows[3].runs] == ["1", "2", "3"]
    assert (rows[3].gap.points, rows[3].gap_sd) == pytest.approx((fmean(gaps), stdev(gaps)))
    assert (rows[3].gap.pairs, rows[3].gap.sources) == (24, 12)
    compared = dialectgap.compare("runs/cooler", [f"runs/{n}" for n in (1, 2, 3)])[0]
    assert rows[3].accuracy == pytest.approx(asdict(compared.variant)["b"]["mean"])


def test_seeds_of_one_training_are_one_row_and_other_trainings_are_not(make_encoder):
    def record(folder, seed, epochs):
        Path(folder, "training.toml").write_text(
            f'data = "d"\nsettings = {{ seed = {seed}, epochs = {epochs} }}\nresult.steps = {seed}'
        )

    for name, seed, epochs in (("bert-seed-1", 1, 2), ("bert-seed-2", 2, 2), ("longer", 3, 9)):
        record(make_encoder(Path(name), seed=seed), seed, epochs)
        dialectgap.evaluate("sample", name, limit=3, out=f"runs/{name}")

    def rows():
        return {row.system: [each.seed for each in row.runs] for row in leaderboard("runs")}

    expected = {"bert": ["1", "2"], "longer": ["3"]}
    Path("bert-seed-1").rename("away")
    assert rows() == expected
    Path("away").rename("bert-seed-1")

    # A run of an earlier release does not record the training, so its model's folder is asked.
    for file in Path("runs").glob("*/manifest.json"):
        file.write_text(file.read_text().replace('"training', '"unknown'))
    assert rows() == expected
    record(make_encoder(Path("longer"), seed=4), 4, 2)
    assert rows() == {"bert": ["1", "2"], "longer": [None]}


@pytest.fixture
def imported(write_table):
    """Import a system that is right on 40 standard items, and wrong on the first few in dialect."""

    def make(out, wrong, size=40, dialect="Scots", column="score", low=0, **options):
        header = "id", column
        standard = write_table("s.csv", header, *((f"q{n}", 1) for n in range(size)))
        rows = ((f"q{n}", low if n < wrong else 1) for n in range(size))
        variant = write_table("v.csv", header, *rows)
        options = {"benchmark": "quiz", "name": Path(out).name} | options
        dialectgap.import_logs(standard, {dialect: variant}, out=out, **options)

    return make


def test_imports_are_seeds_only_where_the_user_says_so(imported, cli):
    for out, wrong in {"bert/first": 2, "bert/second": 4, "third": 12, "other": 20}.items():
        imported(f"runs/{out}", wrong)
    assert len(leaderboard("runs")) == 4
    shutil.copytree("runs/bert/first", "runs/bert/first-copy")
    flags = "--seeds", "bert=runs/bert", "--seeds", f"bert={Path('runs/third').resolve()}"
    bert, other = cli("leaderboard", "runs", *flags, "--json").json["leaderboard"]
    assert (bert["system"], len(bert["runs"]), other["system"]) == ("bert", 3, "other")
    assert (bert["accuracy"], bert["accuracy_sd"]) == pytest.approx((85, stdev([95, 90, 70])))
    assert (bert["gap"]["points"], bert["gap"]["sources"]) == (pytest.approx(15), 40)
    assert "bert (3 seeds)" in cli("leaderboard", *flags).out
    assert "is not NAME=RUN" in cli("leaderboard", "--seeds", "runs/bert").err
    with pytest.raises(InputError, match="a seed of a and of b"):
        leaderboard(seeds={"a": "runs", "b": ["runs/third"]})


def test_scores_that_happen_to_be_whole_are_ranked_with_fractions(imported):
    imported("runs/a", 4)
    imported("runs/b", 4, low=0.5)
    rows = leaderboard("runs").to_dict()["leaderboard"]
    assert [(row["benchmark"], row["metric"]) for row in rows] == [("quiz", "mean score")] * 2
    assert dialectgap.compare("runs/a", "runs/b")[0].metric == "mean score"


def test_an_import_of_part_of_a_systems_scores_shrinks_nobody(imported):
    imported("runs/a", 4)
    imported("runs/b", 4)
    imported("runs/trial", 4, size=30, name="a")
    assert sizes(leaderboard("runs")) == {("quiz", "a"): 40, ("quiz", "b"): 40}


def test_an_import_joins_the_run_of_its_name_on_another_benchmark(imported, run):
    imported("runs/quiz", 4, name="bert")
    run("runs/town", name="bert")
    assert sizes(leaderboard("runs")).keys() == {("quiz", "bert"), ("town", "bert")}


def test_tables_with_another_metric_or_dialect_are_apart_and_say_why(imported):
    imported("runs/a", 4)
    imported("runs/b", 8, column="correct")
    imported("runs/c", 8, column="F1")
    imported("runs/d", 8, dialect="Irish")
    boards = leaderboard("runs").to_dict()["benchmarks"]
    notes = {each["benchmark"]: " ".join(each["notes"]) for each in boards}
    assert "another rule" in notes.pop("quiz (metric f1)")
    assert "under the same names" in notes.pop("quiz (other data, 40 pairs)")
    assert list(notes) == ["quiz"]


def test_an_import_shares_its_items_with_a_run_whatever_the_case_of_its_labels(run, write_table):
    def table(side):
        rows = ((n, f"{side} item {n}", ("EVEN", "odd")[n % 2], 1) for n in range(100))
        return write_table(f"{side}.csv", ("id", "text", "label", "score"), *rows)

    run("runs/own")
    variants = [table("North"), table("South")]
    dialectgap.import_logs(table("standard"), variants, out="runs/b", name="b", benchmark="town")
    assert sizes(leaderboard("runs")) == {("town", "own"): 200, ("town", "b"): 200}


def test_ids_alone_do_not_pair_two_dialects_and_imported_f1_is_called_f1(imported):
    imported("a", 4, column="f1")
    imported("b", 8, column="f1", dialect="Irish")
    assert dialectgap.compare("a", "b")[0].variant is None
    assert [row.metric for row in leaderboard("a")] == ["F1"]

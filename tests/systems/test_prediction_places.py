"""Prediction files that are matched by id or by position."""

from pathlib import Path

import pytest

import dialectgap
from dialectgap import InputError, Predictions, read_benchmark

HEADER = "id", "text", "label"
LABELS = ["yes", "no", "yes", "no"]
TEXTS = ["open the door", "buy some milk", "call my sister", "turn off the lamp"]
PUBLISHED = {
    "ltg": (98.00, 97.20, 98.27, 98.20),
    "mailab": (97.80, 96.90, 98.00, 97.68),
    "hitz": (97.40, 95.40, 96.93, 96.04),
    "cufe": (96.40, 93.30, 95.80, 93.56),
    "baseline": (86.40, 82.60, 83.33, 84.80),
}
"""The intent accuracies of VarDial 2025's NorSID task: Bokmål, North, Trøndersk and West."""
RIGHT, ONE_WRONG, TWO_WRONG = LABELS, ["no", *LABELS[1:]], ["no", "yes", *LABELS[2:]]


def rows_of(ending):
    return [(f"i{n}", TEXTS[n] + ending, LABELS[n]) for n in range(4)]


@pytest.fixture
def benchmark(write_table):
    files = {"std": "", "north": " noo", "south": " like"}
    standard, *variants = (write_table(f"{n}.tsv", HEADER, *rows_of(e)) for n, e in files.items())
    return read_benchmark(standard, variants)


@pytest.fixture
def evaluate(benchmark, write_table):
    def run(files, header=("prediction",), by="position", on=benchmark, **options):
        """A name that ends in `=` is the file's side."""
        given = []
        for name, rows in files.items():
            rows = [row if isinstance(row, tuple) else (row,) for row in rows]
            path = write_table(f"{name.rstrip('=')}.out.tsv", header, *rows)
            given.append(f"{name}{path}" if name.endswith("=") else path)
        return dialectgap.evaluate(on, Predictions(*given, match_by=by), **options)[0]

    return run


def right_answers(result):
    return result.standard.correct, {n: g.variant_correct for n, g in result.dialects.items()}


@pytest.fixture(scope="module")
def xsid(outside_data):
    from dialectgap.data.catalogue import load_benchmark

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DIALECTGAP_DATA", str(outside_data / "catalogue"))
        return {name: load_benchmark(name) for name in ("xsid-no", "xsid-de")}


@pytest.mark.slow
@pytest.mark.parametrize("team", PUBLISHED)
def test_the_norsid_files_give_the_published_table(xsid, outside_data, team):
    file = outside_data / "corpora" / "norsid" / f"{team}.conll"
    [result] = dialectgap.evaluate(xsid["xsid-no"], Predictions(file, match_by="position"))
    dialects = [100 * gap.variant_correct / gap.pairs for gap in result.dialects.values()]
    assert [result.standard.accuracy, *dialects] == pytest.approx(PUBLISHED[team], abs=0.005)


@pytest.mark.slow
def test_norwegian_ids_are_those_of_the_published_file(xsid, outside_data):
    file = outside_data / "corpora" / "norsid" / "norsid_test.conll"
    [result] = dialectgap.evaluate(xsid["xsid-no"], Predictions(file, match_by="id"))
    assert (result.standard.correct, result.variant.correct) == (500, 5000)


@pytest.mark.slow
def test_positions_are_those_before_the_catalogues_corrections(xsid, outside_data, evaluate):
    folder, files = outside_data / "catalogue/mainlp+xsid/data/xSID-0.7", {}
    sides = "Bavarian=", "Munich=", "South Tyrolean=", "standard=", "Swiss German="
    for name, side in zip(("de-ba", "de-muc", "de-st", "de", "gsw"), sides, strict=True):
        lines = (folder / f"{name}.test.conll").read_text("utf-8").splitlines()
        files[side] = [line.split()[-1] for line in lines if line.startswith("# intent")]
    result = evaluate(files, on=xsid["xsid-de"])
    assert (result.standard.correct, result.variant.correct) == (500, 2000)
    with_ids = {name: list(enumerate(labels, 1)) for name, labels in files.items()}
    with pytest.raises(InputError, match="corrects the ids of de-ba"):
        evaluate(with_ids, ("id", "prediction"), by="id", on=xsid["xsid-de"])


@pytest.mark.parametrize(
    "files",
    [
        {"all": RIGHT + ONE_WRONG + TWO_WRONG},
        {"South=": TWO_WRONG, "standard=": RIGHT, "north=": ONE_WRONG},
        {"the-rest": ONE_WRONG + TWO_WRONG, "standard=": RIGHT},
    ],
)
def test_a_column_of_predictions_follows_the_benchmarks_files(evaluate, files):
    assert right_answers(evaluate(files)) == (4, {"north": 3, "south": 2})


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a": RIGHT * 3 + ["yes"]}, "13 predictions, but standard has 4, north has 4"),
        ({"a": RIGHT}, "could answer standard or north or south.* standard="),
        ({"standard": RIGHT, "north": RIGHT, "south": RIGHT}, "could answer"),
        ({"south=": RIGHT, "a": RIGHT, "b": RIGHT}, "could answer standard or north[.]"),
        ({"north=": RIGHT * 3}, "12 predictions, but north has 4"),
        ({"nort=": RIGHT}, 'Did you mean "north"'),
        ({"standard=": RIGHT}, "no prediction for 8 items"),
    ],
)
def test_positions_are_never_guessed(evaluate, files, message):
    with pytest.raises(InputError, match=message):
        evaluate(files)


def test_texts_decide_the_side_and_check_the_order(evaluate):
    def file(ending, labels):
        return [(text + ending, label) for text, label in zip(TEXTS, labels, strict=True)]

    files = {"a": file(" like", TWO_WRONG), "b": file("", RIGHT), "c": file(" NOO!", ONE_WRONG)}
    assert right_answers(evaluate(files, ("text", "prediction"))) == (4, {"north": 3, "south": 2})
    files["c"][2:] = files["c"][:1:-1]
    with pytest.raises(InputError, match=r"2 of 4 texts are not those of north: row 4"):
        evaluate(files, ("text", "prediction"))


def test_gold_labels_check_the_order(evaluate):
    rows = [(label, label) for label in LABELS[::-1] * 3]
    with pytest.raises(InputError, match="12 of 12 gold labels"):
        evaluate({"a": rows}, ("label", "prediction"))


def test_a_sample_and_rows_that_are_left_out_keep_the_files_positions(evaluate, write_table):
    standard = write_table("s.tsv", HEADER, ("x", "no gold", "-"), *rows_of(""))
    variant = write_table("v.tsv", HEADER, ("y", "unpaired", "no"), *rows_of(" noo"))
    on = read_benchmark(standard, variant, skip_bad_rows=True)
    files = {"standard=": ["other", *RIGHT], "v=": ["other", *RIGHT]}
    assert right_answers(evaluate(files, on=on)) == (4, {"v": 4})
    assert right_answers(evaluate(files, on=on, limit=2, out="sample")) == (2, {"v": 2})


def test_a_wide_file_has_a_run_of_positions_for_each_column(evaluate, write_table):
    rows = [(*row, "" if n == 1 else row[1] + " noo") for n, row in enumerate(rows_of(""))]
    on = read_benchmark(write_table("w.tsv", (*HEADER, "scots"), *rows), dialect_columns=["scots"])
    assert right_answers(evaluate({"a": RIGHT + TWO_WRONG}, on=on)) == (4, {"scots": 2})


def test_the_dialects_alone_give_accuracies_and_no_gap(evaluate):
    result = evaluate({"north=": ONE_WRONG, "south=": TWO_WRONG})
    assert {n: s.correct for n, s in result.unpaired_dialects.items()} == {"north": 3, "south": 2}
    assert result.gap is None
    assert "leave out the standard side" in result.doubts[0].message


def test_a_dialect_without_predictions_is_left_out_with_a_doubt(evaluate):
    result = evaluate({"standard=": RIGHT, "south=": TWO_WRONG})
    assert right_answers(result) == (4, {"south": 2})
    assert "leave out north" in result.doubts[0].message


def with_ids(labels, *more):
    return [(f"i{n}", label, *more) for n, label in enumerate(labels)][::-1]


def test_ids_find_their_side_by_the_file_or_by_a_column(evaluate):
    sides = {"standard": RIGHT, "north": ONE_WRONG, "south": TWO_WRONG}
    expected, header = (4, {"north": 3, "south": 2}), ("id", "prediction")
    files = {f"{side}=": with_ids(labels) for side, labels in sides.items()}
    assert right_answers(evaluate(files, header, by="id")) == expected
    joined = [row for name, labels in sides.items() for row in with_ids(labels, name)]
    assert right_answers(evaluate({"a": joined}, (*header, "dialect"), by="id")) == expected
    for rows, message in [
        (joined[1:], r'no prediction for 1 item.*\(standard, id "i3"\)'),
        ([*joined, ("i0", "yes", "north")], "row 9, and .* row 14, .* differ"),
        ([(*row[:2], "") for row in joined], "Add a dialect column"),
        ([("7", "yes", "")], 'ids are like "i0"'),
    ]:
        with pytest.raises(InputError, match=message):
            evaluate({"a": rows}, (*header, "dialect"), by="id")


def test_an_option_may_be_named_by_its_text(evaluate, write_table):
    header = "question", "a", "b", "answer"
    standard = write_table("s.tsv", header, ("Which one flies?", "owl", "mouse", "A"))
    variant = write_table("v.tsv", header, ("Whit yin flees?", "houlet", "moose", "A"))
    on = read_benchmark(standard, variant, task="choice", pair_by="position")
    assert right_answers(evaluate({"a": ["owl", "moose"]}, on=on)) == (1, {"v": 0})


def test_the_command_has_the_flag_and_suggests_it(cli, benchmark):
    Path("p.txt").write_text("\n".join(["prediction", *RIGHT, *ONE_WRONG]))
    command = "evaluate", "--standard", "std.tsv", "--variant", "north.tsv"
    assert "--match-by position" in cli(*command, "--predictions", "p.txt").err
    assert "there is no --predictions" in cli(*command, "--match-by", "id").err
    outcome = cli(*command, "--predictions", "p.txt", "--match-by", "position", "--json")
    assert outcome.json["results"][0]["gap"]["points"] == 25


def test_the_command_takes_sides_and_naming_them_keeps_the_run(cli, benchmark):
    Path("a=1.txt").write_text("\n".join(["prediction", *RIGHT]))
    Path("b.txt").write_text("\n".join(["prediction", *ONE_WRONG]))
    command = "evaluate", "--standard", "std.tsv", "--variant", "north.tsv", "--json"

    def result(first, second):
        flags = "--predictions", first, "--predictions", second, "--match-by", "position"
        return cli(*command, *flags).json["results"][0]

    both, one = result("standard=a=1.txt", "north=b.txt"), result("a=1.txt", "north=b.txt")
    assert (both["gap"]["points"], both["run"]) == (25, one["run"])


def test_a_dialect_that_shares_its_file_may_be_answered_alone(evaluate, write_table):
    endings = {"north": " noo", "south": " like"}
    rows = [(*rows_of(endings[d])[n], d) for n in range(4) for d in endings]
    variants = write_table("v.tsv", (*HEADER, "dialect"), *rows)
    on = read_benchmark(write_table("s.tsv", HEADER, *rows_of("")), variants)
    result = evaluate({"standard=": RIGHT, "south=": TWO_WRONG}, on=on)
    assert right_answers(result) == (4, {"south": 2})

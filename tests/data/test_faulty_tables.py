"""A table that would give a wrong number is refused, or its result carries a doubt."""

import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import dialectgap
from dialectgap import InputError, read_benchmark

ABC = ["a", "b", "c", "b", "a", "a", "c"] * 30


def renumbered(rows):
    return [[n, *row[1:]] for n, row in enumerate(rows)]


def doubts(*files, **options):
    return [doubt.check for doubt in read_benchmark(*files, **options).doubts]


def test_ids_that_only_number_a_subset_give_no_conclusion(write_set, write_answers, evaluate_files):
    write_set(["a"] * 200 + ["b"] * 10, lambda rows: renumbered(rows[:200:3]))
    write_answers(ABC, ABC)
    outcome = evaluate_files("--max-gap", "100", "--min-accuracy", "1")
    document = json.loads(outcome.out)
    [result] = document["results"]
    assert [check["outcome"] for check in document["gate"]["checks"]] == ["doubtful_data"] * 2
    assert [doubt["check"] for doubt in result["doubts"]] == ["misaligned"]
    assert result["conclusion"].startswith("No conclusion")
    assert dialectgap.load(result["run"])[0].conclusion == result["conclusion"]
    assert dialectgap.compare(result["run"], result["run"])[0].conclusion == result["conclusion"]
    assert evaluate_files("--min-accuracy", "1", "--accept", "misaligned").code == 0
    assert 'Did you mean "misaligned"' in evaluate_files("--accept", "misalined").err


def test_shifted_rows_give_one_message_that_names_the_first(write_set, cli):
    write_set(ABC, lambda rows: renumbered(rows[:50] + rows[51:]))
    outcome = cli("data", "check", "--standard", "s.csv", "--variant", "v.csv", "--json")
    findings = json.loads(outcome.out)["benchmarks"][0]["findings"]
    [error] = [finding["message"] for finding in findings if finding["level"] == "error"]
    assert error.startswith("v.csv, row 52: from here to row 210, the rows are shifted by 1.")
    assert len(read_benchmark("s.csv", "v.csv", skip_bad_rows=True).variants) == 50


def test_one_cause_in_many_rows_gives_one_message(write_set):
    write_set(ABC, lambda rows: [[n, text, gold.replace("c", "see")] for n, text, gold in rows])
    with pytest.raises(InputError, match=r"row 4: .* 59 more rows: 8, 11, .*…\. --skip"):
        read_benchmark("s.csv", "v.csv")


def test_bad_pairs_are_skipped_on_both_sides_and_counted(write_set, write_answers, evaluate_files):
    def spoil(rows):
        return [[0, rows[0][1], "b"], [1, "", "b"], *rows[2:], [999, "No partner", "a"]]

    write_set(ABC, spoil)
    write_answers(ABC, ABC)
    assert "--skip-bad-rows" in evaluate_files().err
    [result] = json.loads(evaluate_files("--skip-bad-rows").out)["results"]
    assert (result["standard"]["n"], result["variant"]["n"]) == (208, 208)
    assert (result["skipped"], result["doubts"]) == ({"standard": 2, "variant": 3}, [])


def test_skipping_leaves_a_doubt_where_only_the_labels_show_mispairing(write_set):
    write_set(ABC, lambda rows: [[n, f"句子{'一' * n}", "abc"[n * n % 11 % 3]] for n, _, _ in rows])
    assert "skipped" in doubts("s.csv", "v.csv", skip_bad_rows=True)


def test_a_minus_beside_a_plus_is_a_label(write_set):
    write_set(["+", "0", "-"] * 10)
    benchmark = read_benchmark("s.csv", "v.csv")
    assert (benchmark.task.labels, len(benchmark.variants)) == (("+", "-", "0"), 30)
    write_set(["good", "bad", "-"] * 10)
    assert doubts("s.csv", "v.csv") == ["no-gold"]


def test_the_source_is_the_text_that_was_rewritten(write_table, sentences, cli):
    for name, ending in (("s.csv", ""), ("v.csv", " eh")):
        rows = [(n, f"Question {n % 3}", sentences[n] + ending, ABC[n]) for n in range(90)]
        write_table(name, ("id", "text1", "text2", "label"), *rows)
    Path("mine.py").write_text("def answer(question, reply): return 'abc'[len(reply) % 3]")
    outcome = cli("evaluate", "--standard", "s.csv", "--variant", "v.csv", "--function=mine:answer")
    assert "Each of 90 sources" in outcome.out


@pytest.mark.parametrize("text", ["Ça coûte {}", "Это стоит {}", "这个{}块", "यह {} है", "Kaç {}"])
def test_a_side_that_is_garbled_gives_no_conclusion(write_table, text):
    rows = [(n, text.format(n), "ab"[n % 2]) for n in range(20)]
    for name in ("s.csv", "v.csv"):
        write_table(name, ("id", "text", "label"), *rows)
    assert doubts("s.csv", "v.csv") == []
    assert "garbled" in doubts("s.csv", "v.csv", encoding="v.csv=latin-1")


def test_windows_1252_that_is_also_valid_utf8_is_not_garbled():
    Path("s.csv").write_bytes("text,label\nA MINHA IRMÃ»,a\n«A MINHA IRMÃ»,b\n".encode("cp1252"))
    assert doubts("s.csv", encoding="cp1252") == []
    Path("v.csv").touch()
    with pytest.raises(InputError, match=r"--encoding names .*v\.csv"):
        read_benchmark("s.csv", encoding=["cp1252", "v.csv=latin-1"])


def test_a_mistyped_label_is_said_beside_the_number(write_set, write_answers, cli):
    gold = ["refund", "cancel"] * 20 + ["refnud"]
    write_set(gold)
    write_answers(gold, gold)
    outcome = cli("evaluate", "--standard", "s.csv", "--variant", "v.csv", "--predictions", "p.csv")
    assert 'Did you mean "refund"' in " ".join(outcome.out.split())


@pytest.mark.parametrize(
    "row", [{"text": {"body": "Hi"}, "label": "a"}, {"text": "Hi", "label": []}]
)
def test_a_nested_value_is_refused_with_its_cell(row):
    Path("s.jsonl").write_text(json.dumps(row))
    with pytest.raises(InputError, match=r"s.jsonl, row 1: .* which is not one text"):
        read_benchmark("s.jsonl")


def test_a_dotted_path_names_a_nested_field():
    rows = [{"in": {"body": text}, "tags": [text[0]]} for text in ("aye", "bairn")]
    Path("s.json").write_text(json.dumps({"data": rows}))
    layout = 'standard.file = "s.json"\ncolumns = { texts = ["in.body"], label = "tags.0" }'
    Path("b.toml").write_text(layout)
    assert dialectgap.evaluate("b.toml", lambda text: text[0])[0].standard.correct == 2


@pytest.mark.parametrize(
    ("other", "texts"),
    [("Fine", ('"Yes, sir"', '"Aye sir"')), ('"A ""B"""', ("Yes, sir", "Aye sir"))],
)
def test_the_quotes_of_a_benchmarks_files_are_read_alike(other, texts):
    Path("s.tsv").write_text(f'id\ttext\tlabel\n1\t"Yes, sir"\ta\n2\t{other}\tb\n')
    Path("v.tsv").write_text('id\ttext\tlabel\n1\t"Aye sir"\ta\n')
    benchmark = read_benchmark("s.tsv", "v.tsv")
    assert (*benchmark.standard[0].texts, *benchmark.variants[0].texts) == texts


def test_an_id_pairs_however_a_spreadsheet_writes_it(write_set):
    write_set(ABC, lambda rows: [[f"{n}.0", *rest] for n, *rest in rows])
    assert len(read_benchmark("s.csv", "v.csv").variants) == len(ABC)


@pytest.mark.slow
def test_frames_and_data_sets_are_read_as_their_files_are(write_set):
    import datasets

    write_set(ABC)
    standard, variant = pd.read_csv("s.csv"), pd.read_csv("v.csv")
    encoded = datasets.Dataset.from_pandas(variant).class_encode_column("label")
    expected = read_benchmark("s.csv", "v.csv").fingerprint()
    for table in (variant, encoded, "v.csv"):
        assert read_benchmark(standard, {"v": table}).fingerprint() == expected
    with pytest.raises(InputError, match="is a set"):
        read_benchmark({1})


def test_excels_escape_for_a_carriage_return_is_not_text():
    book = openpyxl.Workbook()
    for row in [("text", "label"), ("One_x000D_\nTwo", "a"), ("Three", "b")]:
        book.active.append(row)
    book.save("s.xlsx")
    assert "_x000D_" not in read_benchmark("s.xlsx").standard[0].texts[0]


def test_conll_comments_are_a_table_and_an_inspect_log_is_named():
    Path("s.conll").write_text(
        "# text = Hi\n# intent: greet\n1\tHi\n\n# text = Bye\n# intent = go\n"
    )
    assert [example.label for example in read_benchmark("s.conll").standard] == ["greet", "go"]
    Path("log.eval").write_bytes(b"PK\x03\x04\xff")
    with pytest.raises(InputError, match="Inspect log"):
        read_benchmark("log.eval")


def test_a_wrong_value_in_a_benchmark_file_is_described_plainly(cli):
    Path("b.toml").write_text('standard.file = "s.csv"\ncolumns.texts = []')
    error = cli("data", "check", "b.toml").err
    assert "columns.texts" in error
    assert "Tuple" not in error


def test_an_escape_in_a_cell_does_not_reach_the_terminal(write_set, cli):
    write_set(["a", "b"], lambda rows: [[0, rows[0][1], "\x1b[2Jb"]])
    Path("x.csv").write_text("\x1b[2Jwords,label\nHi,a\n")
    for files in (["--standard", "s.csv", "--variant", "v.csv"], ["--standard", "x.csv"]):
        outcome = cli("evaluate", *files)
        assert "[2" in outcome.err
        assert "\x1b" not in outcome.err


def test_an_informants_citizenship_is_not_taken_for_a_name(write_set, write_table, cli):
    write_set(ABC[:6])
    write_table("i.csv", ("id", "dialect", "citizenship"), ("i1", "North", "Andorran"))
    flags = "--informants", "i.csv", "--publish-column", "citizenship", "--out", "c"
    cli("collect", "assign", "--standard", "s.csv", *flags)
    assert "Andorran" in Path("c/collection.json").read_text()

from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialectgap.errors import InputError
from dialectgap.tasks.example import Example
from dialectgap.tasks.label import NLI
from dialectgap.training.corpus import hold_out, read_corpus
from dialectgap.training.hub import HUB_SETS
from dialectgap.training.options import Training


def read(data, **more):
    return read_corpus(Training(model="m", data=data, **more))


@given(st.lists(st.tuples(st.integers(0, 30), st.booleans()), max_size=80), st.integers(1, 30))
def test_a_split_keeps_a_premise_on_one_side_whatever_its_case_or_id(drawn, size):
    rows = [
        Example(texts=(f"P  {n}" if loud else f"p {n}", "h"), label="a", source=f"{n}{loud}")
        for n, loud in [*drawn, (98, False), (99, False)]
    ]
    train, dev = hold_out(rows, size)
    assert dev and train and len(train) + len(dev) == len(rows)
    assert not {e.texts[0].split()[1] for e in train} & {e.texts[0].split()[1] for e in dev}


def test_a_split_keeps_the_rewrites_of_a_source_together():
    rows = [Example(texts=(f"text {n}",), label="a", source=str(n % 10)) for n in range(100)]
    train, dev = hold_out(rows, 15)
    assert len(dev) == 20
    assert not {e.source for e in train} & {e.source for e in dev}


def test_a_split_keeps_sources_together_that_share_a_text():
    links = [("p", "a"), ("p", "b"), ("q", "b")]
    rows = [
        Example(texts=(f"{text}{n}",), label="x", source=f"{source}{n}")
        for n in range(40)
        for text, source in links
    ]
    train, dev = hold_out(rows, 40)
    assert not {e.source[1:] for e in train} & {e.source[1:] for e in dev}


def test_neither_the_seed_nor_the_order_of_the_file_moves_the_rows(write_table, nli_rows):
    header, *rows = nli_rows(100)
    first = read(write_table("a.tsv", header, *rows), max_rows=90, seed=1)
    second = read(write_table("b.csv", header, *reversed(rows)), max_rows=90, seed=2)
    assert (len(first.train), len(first.dev)) == (90, 18)
    assert first.fingerprint() == second.fingerprint()


def test_a_dev_file_takes_the_place_of_the_split(data, write_table):
    dev = write_table("dev.tsv", ("premise", "hypothesis", "label"), ("p", "h", "Contradiction"))
    corpus = read(data, dev=str(dev))
    assert len(corpus.train) == 120
    assert [(e.texts, e.label) for e in corpus.dev] == [(("p", "h"), "contradiction")]


def test_a_benchmark_file_names_the_columns_and_labels(write_table):
    write_table("t.csv", ("q", "y"), *((f"text {n}", n % 2) for n in range(10)))
    Path("t.toml").write_text(
        'labels = ["no", "yes"]\nstandard.file = "t.csv"\ncolumns = {texts = ["q"], label = "y"}'
    )
    corpus = read("t.toml")
    assert {e.texts[0]: e.label for e in (*corpus.train, *corpus.dev)}["text 3"] == "yes"


def test_training_on_one_side_of_a_benchmark_gets_a_warning(data, caplog):
    Path("b.toml").write_text(
        'pair_by = "position"\nstandard.file = "train.tsv"\nvariants = [{file = "v.tsv"}]'
    )
    Path("v.tsv").write_bytes(data.read_bytes())
    read("b.toml")
    assert "gap on other sentences" in caplog.text


@pytest.fixture
def benchmark(write_table):
    """Forty sentences, each under two source ids, and each of those with a variant of its own."""
    rows = [(f"{n}", f"sentence {n % 40}", "ab"[n % 2]) for n in range(80)]
    variants = [(source, f"sentenz {int(source) % 40} {source}", y) for source, _, y in rows]
    write_table("s.tsv", ("source_id", "text", "label"), *rows)
    write_table("v.tsv", ("source_id", "text", "label"), *variants)
    Path("b.toml").write_text(
        'pair_by = "position"\nstandard.file = "s.tsv"\nvariants = [{file = "v.tsv"}]'
    )
    return "b.toml"


@pytest.mark.parametrize(
    ("data", "side", "words"),
    [
        ("b.toml", "standard", {"sentence": 80}),
        ("b.toml", "variant", {"sentenz": 80}),
        ("b.toml", "both", {"sentence": 80, "sentenz": 80}),
        (["s.tsv", "v.tsv"], "standard", {"sentence": 80, "sentenz": 80}),
        (["b.toml", "s.tsv"], "variant", {"sentence": 80, "sentenz": 80}),
    ],
)
def test_no_sentence_is_split_across_sides_or_files(benchmark, data, side, words):
    corpus = read(data, side=side)
    train, dev = ([e.texts[0].split() for e in rows] for rows in (corpus.train, corpus.dev))
    assert Counter(text[0] for text in train + dev) == words
    assert not {text[1] for text in train} & {text[1] for text in dev}


def test_the_side_applies_to_the_development_rows_and_needs_variants(benchmark):
    corpus = read(benchmark, side="variant", dev=benchmark)
    assert {e.texts[0].split()[0] for e in corpus.dev} == {"sentenz"}
    with pytest.raises(InputError, match="no --data has variants"):
        read("s.tsv", side="both")


def test_several_files_give_what_one_file_with_their_rows_does(write_table, nli_rows):
    header, *rows = nli_rows(40)
    whole = read(write_table("whole.tsv", header, *rows))
    a, b = write_table("a.tsv", header, *rows[::2]), write_table("b.csv", header, *rows[1::2])
    assert read([a, b]).fingerprint() == read((b, a, b)).fingerprint() == whole.fingerprint()


def test_one_file_is_recorded_alike_however_it_is_given():
    plain, listed = Training(model="m", data="a"), Training(model="m", data=["a"], side="standard")
    assert listed.model_dump()["data"] == "a"
    assert "side" not in plain.settings()
    assert Training(model="m", data="a", side="both").settings()["side"] == "both"
    with pytest.raises(InputError, match="--data is wrong: name at least one file"):
        Training(model="m", data=[])


def test_the_labels_and_columns_of_several_files_must_agree(data, write_table):
    def table(name, *labels):
        rows = [(f"{name} {n} {label}", label) for label in labels for n in range(5)]
        return write_table(name, ("text", "label"), *rows)

    full = table("full.tsv", "good", "bad", "mixed")
    assert read([table("part.tsv", "good", "bad"), full]).task.labels == ("bad", "good", "mixed")
    with pytest.raises(InputError, match=r'typo.tsv: the label "god" is not in .*full.tsv'):
        read([table("typo.tsv", "god", "bad"), full])
    with pytest.raises(InputError, match=r"has \d text columns? and .* Give both the same"):
        read([data, full])


@pytest.mark.slow
def test_the_splits_of_a_built_in_benchmark_serve_without_a_warning(catalogue, caplog):
    corpus = read("nusax:train", dev="nusax:dev", side="both")
    assert (len(corpus.train), len(corpus.dev)) == (500 + 4978, 100 + 995)
    assert "other sentences" not in caplog.text
    with pytest.raises(InputError, match="Train on a file, or nusax:dev, nusax:train"):
        read("nusax:test")
    with pytest.raises(InputError, match="The splits of nusax are"):
        read("nusax:valid")


@pytest.mark.parametrize(
    ("rows", "dev", "message"),
    [
        ([("a", "x"), ("b", "x"), ("c", "x")], None, 'every training row has the label "x"'),
        ([("a", "x"), ("a", "y")], None, "none can be set aside"),
        ([("a", "good"), ("b", "bad")], [("c", "god")], 'Did you mean "good"'),
    ],
)
def test_data_that_cannot_train_is_refused(write_table, rows, dev, message):
    dev = dev and str(write_table("dev.tsv", ("text", "label"), *dev))
    with pytest.raises(InputError, match=message):
        read(write_table("t.tsv", ("text", "label"), *rows), dev=dev)


def test_an_option_that_train_lacks_is_said_to_go_in_a_benchmark_file(write_table):
    rows = ((f"first {n}", f"second {n}", n % 3) for n in range(9))
    with pytest.raises(InputError, match=r"--labels .* benchmark file"):
        read(write_table("t.csv", ("text_a", "text_b", "label"), *rows))


def test_a_mistyped_label_does_not_become_a_class(write_table):
    rows = [(f"text {n}", ("happy", "angry")[n % 2]) for n in range(30)]
    with pytest.raises(InputError, match='Did you mean "angry"'):
        read(write_table("t.csv", ("text", "label"), *rows, ("one more", "angry.")))


def test_a_wrong_name_gets_its_cause(data):
    with pytest.raises(InputError, match='Did you mean "mnli-eu"'):
        read("mnli_eu")
    with pytest.raises(InputError, match="xnli-es is a test set"):
        read("xnli-es")
    with pytest.raises(InputError, match="must not choose the checkpoint"):
        read(data, dev="xnlivar-eu")
    with pytest.raises(InputError, match="is a folder"):
        read(data.parent)


@pytest.fixture
def local_hub(tmp_path, monkeypatch):
    """Point mnli-es at a folder laid out like a Hub data set, with its labels in another order."""
    import datasets

    label = datasets.ClassLabel(names=["contradiction", "neutral", "entailment"])
    for split in ("train", "validation", "test"):
        cells = {
            "premise": [f" {split} {n}" for n in range(5)],
            "hypothesis": ["a", "b", "c", "d", ""],
            "label": [0, 1, 2, -1, 0],
        }
        table = datasets.Dataset.from_dict(cells).cast_column("label", label)
        table.to_parquet(tmp_path / "hub" / "es" / f"{split}.parquet")
    (tmp_path / "hub" / "README.md").write_text(
        "---\nconfigs:\n- config_name: es\n  data_dir: es\n---\n"
    )
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    local = replace(HUB_SETS["mnli-es"], repository=str(tmp_path / "hub"))
    monkeypatch.setitem(HUB_SETS, "mnli-es", local)
    return tmp_path / "hub"


def test_a_hub_set_gives_its_train_and_validation_splits_by_label_name(local_hub):
    corpus = read("mnli-es")
    assert corpus.task == NLI
    for rows, split in ((corpus.train, "train"), (corpus.dev, "validation")):
        assert {e.texts[0]: e.label for e in rows} == {
            f"{split} 0": "contradiction",
            f"{split} 1": "neutral",
            f"{split} 2": "entailment",
        }


def test_a_hub_set_joins_a_table_and_its_validation_split_chooses(local_hub, data):
    corpus = read(["mnli-es", data])
    assert (len(corpus.train), len(corpus.dev)) == (3 + 120, 3)


def test_a_hub_set_that_does_not_load_is_an_input_error(local_hub):
    (local_hub / "es" / "validation.parquet").unlink()
    with pytest.raises(InputError, match="pass a file as --data"):
        read("mnli-es")

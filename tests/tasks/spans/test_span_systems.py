"""Functions and token classifiers on spans, and what is refused."""

from pathlib import Path

import pytest

import dialectgap
from dialectgap import Batched, InputError, Model, evaluate

TAGS = "O", "B-CITY", "I-CITY", "B-DAY", "I-DAY"


def test_a_batched_function_and_types_in_capitals_change_nothing(trips, tagger):
    batched = Batched(
        lambda batch: [[tag.upper() for tag in tagger(each)] for each in batch], size=7
    )
    assert evaluate(trips, batched)[0].gap == evaluate(trips, tagger)[0].gap


def test_an_unanswered_item_predicts_no_span(trips, tagger):
    [result] = evaluate(trips, lambda tokens: None if "tae" in tokens else tagger(tokens))
    assert (result.variant.unanswered, result.variant.accuracy) == (60, 0)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda tokens: ["O"], "1 tag for the"),
        (lambda tokens: [0] * len(tokens), "Give its name"),
        (lambda tokens: [{"entity": "B-city"}], "is not O, B-TYPE or I-TYPE"),
        (lambda tokens: 1, "not a list of tags"),
        (lambda tokens: ["B-LOC"] * len(tokens), 'the type "LOC" is not the benchmark'),
    ],
)
def test_a_function_that_gives_no_tag_for_each_token_is_refused(trips, answer, message):
    with pytest.raises(InputError, match=message):
        evaluate(trips, answer)


def test_a_type_that_the_benchmark_lacks_is_wrong_and_is_named(trips, tagger):
    [result] = evaluate(trips, lambda tokens: ["B-MISC", *tagger(tokens)[1:]])
    assert result.standard.accuracy == pytest.approx(80)
    assert any('"MISC"' in note for note in result.notes)


def test_the_gate_passes_no_tagger_that_ignores_the_words(sides, trips):
    golds = {tuple(row["tokens"]): row["tags"] for side in sides for row in side}
    right = evaluate(trips, lambda tokens: golds[tuple(tokens)])
    assert right.gate(max_gap=30)
    assert right[0].gap.changed == 0
    nothing = evaluate(trips, lambda tokens: ["O"] * len(tokens))
    assert nothing[0].verdict == "nothing_measured"
    assert not nothing.gate(max_gap=30)
    last = evaluate(trips, lambda tokens: ["O"] * (len(tokens) - 1) + ["B-day"])
    assert last[0].standard.accuracy > 30
    assert last[0].gap.high < 50
    assert not last.gate(max_gap=50)


@pytest.fixture(scope="module")
def token_classifier(make_encoder, tmp_path_factory):
    import torch
    from transformers import AutoConfig, BertForTokenClassification

    folder = make_encoder(tmp_path_factory.mktemp("models") / "tagger", TAGS)
    torch.manual_seed(0)
    BertForTokenClassification(AutoConfig.from_pretrained(folder)).save_pretrained(folder)
    return folder


def plain_tags(folder, sentences):
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForTokenClassification.from_pretrained(folder)
    for tokens in map(str.split, sentences):
        inputs = tokenizer(tokens, is_split_into_words=True, return_tensors="pt")
        best, words = model(**inputs).logits[0].argmax(-1), inputs.word_ids()
        yield " ".join(TAGS[best[words.index(n)]] for n in range(len(tokens)))


@pytest.mark.slow
def test_a_token_classifier_tags_each_token_as_plain_transformers_does(trips, token_classifier):
    pairs = evaluate(trips, token_classifier).pairs()
    expected = [*plain_tags(token_classifier, pairs["variant_tokens"])]
    assert pairs["variant_prediction"].str.upper().tolist() == expected
    assert {"B-city", "I-day"} <= set(" ".join(pairs["variant_prediction"]).split())


@pytest.mark.slow
def test_windows_give_every_token_of_a_long_text_its_tag(trips, token_classifier, tmp_path):
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    # Without positions or layers, a tag depends on its subword alone, so no window may change it.
    model = AutoModelForTokenClassification.from_pretrained(token_classifier, num_hidden_layers=0)
    model.bert.embeddings.position_embeddings.weight.data.zero_()
    model.save_pretrained(folder := tmp_path / "no-context")
    AutoTokenizer.from_pretrained(token_classifier).save_pretrained(folder)
    pairs = evaluate(trips, Model(folder, max_length=9)).pairs()
    expected = [*plain_tags(folder, pairs["variant_tokens"])]
    assert pairs["variant_prediction"].str.upper().tolist() == expected
    assert len(set(" ".join(expected).split())) > 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": "O,B-PER,I-PER,B-LOC,I-LOC"}, "none of these types is the benchmark's"),
        ({"labels": "O,B-city,E-city,S-city,O"}, "BIOES"),
        ({"labels": "O,B-city"}, "--model-labels names 2"),
        ({"zero_shot": True}, "--zero-shot"),
    ],
)
def test_a_head_that_does_not_fit_is_refused(trips, token_classifier, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(trips, Model(token_classifier, **options))
    assert not Path("runs").exists()


@pytest.mark.slow
def test_what_cannot_work_is_refused_before_any_work(
    cli, trips, tagger, tiny_encoder, token_classifier, server
):
    tables = "--standard", "s.jsonl", "--variant", "v.jsonl", "--task", "spans"
    Path("set.toml").write_text('task = "spans"\nstandard = { file = "s.jsonl" }')
    Path("informants.csv").write_text("id,dialect\na,North\n")
    model = "--model", token_classifier
    commands = {
        "not a token classifier": ("evaluate", *tables, "--model", tiny_encoder),
        "only generates text": ("evaluate", *tables, "--model", "m", "--base-url", server.url),
        "needs a benchmark with --task spans": ("evaluate", "sample", *model),
        "`--translate` does not": ("evaluate", *tables, *model, "--translate", "apertium"),
        "`--no-labels` does not": ("evaluate", *tables, *model, "--no-labels"),
        "cannot be compared": ("evaluate", "set.toml", *model, "--no-labels"),
        "`--distil` does not": ("adapt", *tables, *model, "--distil"),
        "`simulate` does not": ("simulate", "set.toml", "--like", "sample"),
        "`collect` does not": ("collect", "assign", "set.toml", "--informants", "informants.csv"),
        "no fixed labels": ("train", "--model", tiny_encoder, "--data", "set.toml"),
    }
    for message, command in commands.items():
        outcome = cli(*command, "--out", "out")
        assert outcome.code == 2
        assert message in " ".join(outcome.err.split())
        assert not Path("out").exists()
    assert not server.requests
    with pytest.raises(InputError, match="`explain` does not work"):
        dialectgap.explain(evaluate(trips, tagger), tagger)

"""An NLI model on label and choice tasks, and the remedies for a model that does not fit."""

import json
import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dialectgap
from dialectgap import InputError, Model, read_benchmark
from dialectgap.systems.hypotheses import hypotheses_for, readable
from dialectgap.systems.model import DEFAULT_MODEL
from dialectgap.systems.opening import open_system
from dialectgap.tasks.choice import ChoiceTask
from dialectgap.tasks.example import Item
from dialectgap.tasks.label import LabelTask
from dialectgap.tasks.task import PromptDefaults

pytestmark = pytest.mark.slow

LLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOPICS = LabelTask(("text",), ("food", "sports", "travel"))
# Model-written.
INTENTS = [
    ("play some jazz", "spiel a weng jazz", "PlayMusic"),
    ("no alarm tomorrow", "nae alarm the morn", "alarm/cancel_alarm"),
    ("will it rain", "wull it rain", "weather"),
]
NAMES = {"playmusic": "play music", "alarm/cancel_alarm": "cancel alarm", "weather": "weather"}


@pytest.fixture
def intents(write_table):
    for side, name in enumerate(("s.tsv", "v.tsv")):
        rows = [(n, row[side], row[2]) for n, row in enumerate(INTENTS)]
        write_table(name, ("id", "text", "label"), *rows)
    return "--standard", "s.tsv", "--variant", "v.tsv"


@pytest.fixture
def choices(write_table):
    rows = ("a bird?", "dog", "crow", "cow", "B"), ("a bird?", "owl", "dog", "", "A")
    write_table("my quiz.tsv", ("question", "A", "B", "C", "answer"), *rows)
    return "--standard", "my quiz.tsv", "--task", "choice"


@pytest.fixture
def sums(write_table):
    write_table("sums.tsv", ("question", "answer"), ("one and one", 2), ("two and two", 4))
    Path("sums.toml").write_text('task = "answer"\nstandard.file = "sums.tsv"')
    return ("sums.toml",)


def pipeline_of(model):
    from transformers import pipeline

    classify = pipeline("zero-shot-classification", str(model), device="cpu", dtype="float32")

    def scores(premise, names, template="This example is {}."):
        found = classify(premise, list(names.values()), hypothesis_template=template)
        by_name = dict(zip(found["labels"], found["scores"], strict=True))
        return pytest.approx({key: by_name[name] for key, name in names.items()}, abs=1e-4)

    return scores


@pytest.fixture(scope="module")
def nli(make_encoder, tmp_path_factory):
    """A model whose entailment output is neither the first nor the last."""
    labels = "contradiction", "ENTAILMENT", "neutral"
    folder = make_encoder(tmp_path_factory.mktemp("models") / "nli", labels, positions=64)
    for file, keys in {
        "config.json": {"label2id": {label: n for n, label in enumerate(labels)}},
        "tokenizer_config.json": {"model_max_length": 64},
    }.items():
        (folder / file).write_text(json.dumps(json.loads((folder / file).read_text()) | keys))
    return folder


def predictions(model, task, items, **options):
    system = open_system(Model(str(model), zero_shot=True, **options), task)
    found = list(system.predict([*map(Item, items)]))
    assert sorted(p.texts for p in found) == sorted(items)
    return {p.texts: p for p in found}


def offered(outcome):
    """Return the arguments of the command that ends an error message."""
    program, *arguments = shlex.split(outcome.err.splitlines()[-1])
    assert (outcome.code, program) == (2, "dialectgap")
    return arguments


def test_labels_get_the_pipelines_probabilities_under_readable_names(nli, intents):
    results = dialectgap.evaluate(read_benchmark("s.tsv", "v.tsv"), Model(nli, zero_shot=True))
    lines = (results.folder / "predictions.jsonl").read_text().splitlines()
    expected = pipeline_of(nli)
    assert len(lines) == 6
    for saved in map(json.loads, lines):
        assert saved["probabilities"] == expected(saved["texts"][0], NAMES)
        assert saved["probabilities"][saved["label"]] == max(saved["probabilities"].values())
    assert "This example is {label}." in results[0].notes[-1]


@pytest.mark.parametrize("batch_size", [None, 2])
def test_an_item_gets_the_pipelines_probabilities_for_its_own_options(nli, batch_size, monkeypatch):
    monkeypatch.setattr("dialectgap.systems.encoder._PAIRS_AT_ONCE", 9)
    task = ChoiceTask(("premise", "asks"), 3, PromptDefaults(hypothesis="the {asks} is {label}"))
    items = [
        ("it is wet", "cause", "rain", "sun", "a {label} 1"),
        ("it is wet", "cause", "rain", "wind", ""),
        ("it is wet", "effect", "rain", "wind", ""),
        ("it is very dry " * 9, "cause", "sun", "a long and hot summer", ""),
    ]
    expected = pipeline_of(nli)
    for item, found in predictions(nli, task, items, batch_size=batch_size).items():
        options = {letter: text for letter, text in zip("ABC", item[2:], strict=True) if text}
        assert found.probabilities == expected(item[0], options, f"the {item[1]} is {{}}")
        assert found.truncated == (item == items[-1])


def test_equal_options_tie_and_no_options_give_no_answer(nli):
    items = [("q", "same", "same"), ("q", "", "")]
    found = predictions(nli, ChoiceTask(("question",), 2), items)
    assert found[items[0]].probabilities == {"A": 0.5, "B": 0.5}
    assert found[items[1]].label is None


def test_the_default_model_gives_the_pipelines_probabilities():
    texts = "Der Torwart hielt den Elfmeter.", "Die Suppe braucht mehr Salz."
    found = predictions(DEFAULT_MODEL, TOPICS, [(text,) for text in texts], device="cpu")
    expected = pipeline_of(DEFAULT_MODEL)
    for text in texts:
        assert found[text,].probabilities == expected(text, {n: n for n in TOPICS.labels})
    assert [found[text,].label for text in texts] == ["sports", "food"]


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("alarm/cancel_alarm", "cancel alarm"),
        ("alarm/show_alarms", "show alarms"),
        ("weather/checkSunrise", "weather/check sunrise"),
        ("science/technology", "science/technology"),
        ("AddToPlaylist", "add to playlist"),
        ("FindATMNearby", "find atm nearby"),
        ("ÜberweisungÄndern", "überweisung ändern"),
        ("体育", "体育"),
    ],
)
def test_a_label_is_made_readable(label, name):
    assert readable(label) == name


@given(*[st.lists(st.sampled_from(["{", "}", "{label}", "a"]), min_size=1).map("".join)] * 3)
def test_braces_in_an_items_texts_stay_text(premise, asks, option):
    hypotheses = hypotheses_for(ChoiceTask(("premise", "asks"), 2), "{{{asks}}} {}")
    assert hypotheses.pairs((premise, asks, option, "")) == {
        "A": (premise, "{" + asks + "} " + option)
    }


def test_the_flag_overrides_the_benchmarks_template(nli, intents, cli):
    asking = 'asking = { hypothesis = "I want {label}.", names.PlayMusic = "a song" }'
    Path("b.toml").write_text(f'standard.file = "s.tsv"\n{asking}')
    command = "evaluate", "b.toml", "--model", nli, "--zero-shot", "--show-prompt"
    assert cli(*command).out.splitlines() == [
        "Premise: play some jazz",
        "alarm/cancel_alarm: I want cancel alarm.",
        "playmusic: I want a song.",
        "weather: I want weather.",
    ]
    assert "playmusic: Give me a song" in cli(*command, "--hypothesis", "Give me {}").out


def test_the_wording_is_part_of_the_identity(nli):
    def identity(hypothesis=None, **asking):
        task = LabelTask(TOPICS.fields, TOPICS.labels, PromptDefaults(**asking))
        return open_system(Model(nli, zero_shot=True, hypothesis=hypothesis), task).card.identity

    assert identity() == identity("This example is {}.")
    assert identity() != identity("On {label}")
    assert identity() != identity(names=(("food", "cooking"),))


def test_an_nli_set_is_asked_as_without_the_flag(nli, intents, cli):
    plain = cli("evaluate", "sample", "--model", nli, "--limit", 2, "--json").json["results"]
    refused = cli("evaluate", "sample", *intents, "--model", nli, "--limit=2", "--json")
    mixed = cli(*offered(refused))
    assert mixed.json["results"][0] == plain[0]
    assert mixed.json["results"][1]["system"].endswith("+ zero-shot")


def test_explain_asks_with_the_runs_own_hypotheses(nli, write_table):
    texts = [f"{a}{b} {b}{a}{a}" for a in "abcdef" for b in "uvwxyz"]
    task = LabelTask(("text",), ("get weather", "play music"))
    options = {"hypothesis": "do {label}"}
    said = predictions(nli, task, [(t,) for t in [*texts, *(f"q{t}" for t in texts)]], **options)
    gold = {text: said[text,].label.title().replace(" ", "") for text in texts}
    for name, prefix in (("s.tsv", ""), ("v.tsv", "q")):
        write_table(name, ("id", "text", "label"), *((t, prefix + t, gold[t]) for t in texts))
    model = Model(nli, zero_shot=True, **options)
    results = dialectgap.evaluate(read_benchmark("s.tsv", "v.tsv"), model)
    broken = sum(said[text,].label != said[f"q{text}",].label for text in texts)
    [explanation] = dialectgap.explain(results.folder)
    assert explanation.restored == broken > 0


def test_a_study_takes_the_option(nli, intents, cli):
    Path("b.toml").write_text('standard.file = "s.tsv"')
    entry = (
        f'name = "s"\nbenchmarks = ["b.toml"]\n[encoders.nli]\nmodel = "{nli}"\nfine_tune = false\n'
    )
    Path("study.toml").write_text(entry)
    refused = cli("study", "study.toml", "--dry-run")
    assert (refused.code, "zero_shot" in refused.err) == (2, True)
    Path("study.toml").write_text(entry + 'options = { zero_shot = true, hypothesis = "a {}" }')
    assert cli("study", "study.toml", "--dry-run").code == 0


def test_an_unnamed_head_is_named_with_model_labels(nli, make_encoder):
    unnamed = make_encoder("unnamed", "012", positions=64)
    with pytest.raises(InputError, match=r"one output named entailment.*--model-labels"):
        predictions(unnamed, TOPICS, [("a",)])
    named = predictions(unnamed, TOPICS, [("a",)], labels="no,entailment,no")
    assert named == predictions(nli, TOPICS, [("a",)])


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        (LabelTask(("text",), ("0", "1")), {}, r'asking.names = \{ "0" = "…", "1" = "…" \}'),
        (LabelTask(("text",), ("label_0", "label_1")), {}, '"label_0" is not a word'),
        (LabelTask(("text",), ("0", "1")), {"zero_shot": False}, "NLI model.*asking.names"),
        (LabelTask(("text",), ("a b", "a_b")), {}, 'both called "a b"'),
        (TOPICS, {"hypothesis": ""}, r"lacks \{label\}"),
        (TOPICS, {"hypothesis": "{lable}"}, 'Did you mean "label"'),
        (TOPICS, {"hypothesis": "{label.title}"}, "unknown field"),
        (TOPICS, {"hypothesis": "{label"}, "lone brace"),
        (TOPICS, {"hypothesis": "{text} {label}"}, "none is left for the premise"),
        (TOPICS, {"hypothesis": "{label}", "zero_shot": False}, "there is no --zero-shot"),
        (TOPICS, {"labels": "food,sports,travel"}, "does not name the task's labels"),
        (TOPICS, {"base_url": "http://127.0.0.1:9/v1"}, "--zero-shot does not apply.*server"),
    ],
)
def test_what_cannot_be_asked_is_refused(task, options, message, nli):
    with pytest.raises(InputError, match=message):
        open_system(Model(nli, **{"zero_shot": True} | options), task)


def test_an_llm_is_refused_the_flag():
    with pytest.raises(InputError, match=r"--zero-shot does not apply.*leave the flag out"):
        open_system(Model(LLM, zero_shot=True), TOPICS)


@pytest.mark.parametrize("kind", ["intents", "choices"])
@pytest.mark.parametrize("flags", [(), ("--model-labels", "A,B,C"), ("--model-labels=A,B,C",)])
def test_an_nli_model_gets_a_command_that_runs(kind, flags, nli, cli, request):
    command = ["evaluate", *request.getfixturevalue(kind), "--model", str(nli), "--json"]
    refused = cli(*command, *flags)
    assert "is an NLI model" in refused.err
    assert offered(refused) == [*command, "--zero-shot"]
    assert cli(*offered(refused)).json["results"][0]["standard"]["unanswered"] == 0


@pytest.mark.parametrize("flags", [(), ("--model-labels", "A,B,C")])
def test_a_head_is_never_matched_to_letters(flags, choices, make_encoder, cli):
    refused = cli("evaluate", *choices, "--model", make_encoder("m", "ABC"), *flags)
    assert "each item has its own options" in refused.err
    assert offered(refused) == ["evaluate", *choices, "--model", LLM]


@pytest.mark.parametrize("flags", [(), ("--zero-shot", "--hypothesis", "a {label}")])
def test_an_llm_is_offered_if_any_task_has_open_answers(flags, nli, intents, sums, cli):
    Path("b.toml").write_text('standard.file = "s.tsv"')
    refused = cli("evaluate", *flags, "--model", nli, "--", "b.toml", *sums)
    assert "the answer is a number or a text" in refused.err
    assert offered(refused) == ["evaluate", "--model", LLM, "--", "b.toml", *sums]


def test_another_classifier_is_offered_the_default_model(intents, make_encoder, cli):
    refused = cli("evaluate", *intents, "--zero-shot", "--model", make_encoder("m", ("bad", "ok")))
    assert offered(refused) == ["evaluate", *intents, "--zero-shot"]

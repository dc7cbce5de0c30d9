from dataclasses import replace
from pathlib import Path

import pytest
from pydantic import TypeAdapter, ValidationError

from dialectgap import IncompleteError, InputError, Predictions, evaluate
from dialectgap.data.catalogue import load_benchmark
from dialectgap.rewriters.translators.options import Translate
from dialectgap.runs.run import load_runs
from dialectgap.storage.tables import read_table
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Variant
from dialectgap.tasks.label import LabelTask

ENGLISH = {"ona da": "good", "ona dok": "bad", "txarra da": "bad", "txarra dok": "bad"}
BASQUE = Benchmark(
    name="basque",
    task=LabelTask(("text",), ("good", "bad")),
    language="eus",
    standard=(
        Example(texts=("ona da",), label="good", source="1"),
        Example(texts=("txarra da",), label="bad", source="2"),
    ),
    variants=(
        Variant(texts=("ona dok",), label="good", source="1", dialect="W", standard=0),
        Variant(texts=("txarra dok",), label="bad", source="2", dialect="W", standard=1),
        Variant(texts=("txarra da",), label="bad", source="2", dialect="C", standard=1),
    ),
)


def reads_english(text):
    return text if text in ("good", "bad") else None


@pytest.fixture
def llm(server):
    server.respond = lambda prompt, body: ENGLISH[prompt.partition("\n\n")[2]]
    return Translate("org/llm", base_url=server.url)


def run(translate, benchmarks=BASQUE, system=reads_english, **more):
    results = evaluate(benchmarks, system, translate=translate, out="run", **more)
    return results.to_dict()["results"][0]


def test_both_sides_are_translated_once_and_the_originals_stay_in_the_run(llm, server):
    result = run(llm)
    assert (result["standard"]["correct"], result["variant"]["correct"]) == (2, 2)
    assert len(server.requests) == 4
    variant = load_runs(Path("run"))[0].benchmarks["basque"].variants[0]
    assert (variant.texts, variant.translation) == (("ona dok",), ("bad",))
    assert result["system"].endswith(" + llm to en")
    assert "translate:org/llm" in result["signature"]


def test_a_served_translator_is_asked_again_in_front_of_a_pinned_system(llm, server, write_table):
    answers = Predictions(
        write_table("p.tsv", ["text", "prediction"], *[[w, w] for w in ("good", "bad")])
    )
    assert run(llm, system=answers)["standard"]["correct"] == 2
    server.respond, server.requests = lambda prompt, body: "good", []
    assert run(llm, system=answers, reuse=True)["standard"]["correct"] == 2
    assert server.requests == []
    assert run(llm, system=answers)["standard"]["correct"] == 1
    [aside] = Path("run/set-aside").iterdir()
    assert load_runs(aside)[0].benchmarks["basque"].standard[1].seen == ("bad",)


def test_a_translator_that_names_another_model_on_resuming_adds_nothing(llm, server):
    working, server.extra = server.respond, {"model": "llm-1"}
    server.respond = lambda prompt, body: (429, {}) if "dok" in prompt else working(prompt, body)
    with pytest.raises(IncompleteError):
        run(llm)
    saved = Path("run/translations.jsonl").read_bytes()
    server.respond, server.extra = working, {"model": "llm-2"}
    with pytest.raises(InputError, match=r"llm-2.*llm-1"):
        run(llm)
    assert Path("run/translations.jsonl").read_bytes() == saved
    assert run(llm, fresh=True)["variant"]["correct"] == 2


def test_a_failed_request_leaves_the_run_incomplete_and_it_resumes(llm, server):
    working = server.respond
    server.respond = lambda prompt, body: (429, {}) if "dok" in prompt else working(prompt, body)
    with pytest.raises(IncompleteError, match=r"translating server .* no answer to 2 requests"):
        run(llm)
    with pytest.raises(IncompleteError):
        load_runs(Path("run"))[0]
    server.respond, server.requests = working, []
    assert run(llm)["variant"]["correct"] == 2
    assert len(server.requests) == 2


def test_two_languages_share_a_run_but_no_translation(llm, server):
    server.respond = lambda prompt, body: "good" if "from Basque" in prompt else "bad"
    run(llm, [BASQUE, replace(BASQUE, name="spanish", language="es")])
    stored = load_runs(Path("run"))[0].benchmarks
    assert [b.standard[0].translation for b in stored.values()] == [("good",), ("bad",)]


def test_a_benchmarks_own_language_is_not_overridden(llm):
    with pytest.raises(InputError, match='is in Basque, but --translate-from is "es"'):
        run(replace(llm, source="es"))


def test_only_the_sample_is_translated(llm, server):
    run(llm, limit=1)
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    "change",
    [None, {"engine": "other"}, {"target": "es"}, {"max_new_tokens": 9}, {"source": "eus_Latn"}],
)
def test_another_translation_is_another_system(llm, change):
    run(llm)
    with pytest.raises(InputError, match="another system"):
        run(change and replace(llm, **change))


@pytest.mark.parametrize("target", ["standard", "eu"])
def test_the_target_may_be_the_languages_own_standard_form(llm, server, target):
    run(replace(llm, target=target))
    assert all(
        prompt.startswith("Rewrite this text in standard Basque.") for prompt in server.prompts
    )


def test_empty_translations_are_counted_for_each_side_and_never_replaced(llm, server):
    working = server.respond
    server.respond = lambda prompt, body: None if "dok" in prompt else working(prompt, body)
    result = run(llm)
    assert "empty in 0 of 2 standard items and 2 of 3 variant items" in " ".join(result["notes"])
    assert load_runs(Path("run"))[0].benchmarks["basque"].variants[0].seen == ("",)


def test_predictions_are_looked_up_by_the_translation(llm, write_table):
    wrong = write_table("wrong.tsv", ["text", "prediction"], ["ona da", "good"])
    with pytest.raises(InputError, match="no prediction for"):
        run(llm, system=Predictions(wrong))
    table = write_table("p.tsv", ["text", "prediction"], ["good", "good"], ["bad", "good"])
    result = run(llm, system=Predictions(table))
    assert (result["standard"]["correct"], result["variant"]["correct"]) == (1, 1)


def test_no_secret_reaches_the_run(llm, monkeypatch, server):
    monkeypatch.setenv("MY_KEY", "secret-1")
    run(replace(llm, base_url=f"{server.url}?key=secret-2", api_key_env="MY_KEY"))
    assert server.requests[0]["headers"]["Authorization"] == "Bearer secret-1"
    assert not any(b"secret-" in path.read_bytes() for path in Path("run").rglob("*.json*"))


@pytest.mark.parametrize(
    ("translate", "message"),
    [
        ("apertium", "language of sample is not known"),
        ("released", "xnlivar-eu and xnlivar-es only"),
        (Translate("released", target="es"), "into English"),
        (Translate("apertium", target="standard"), "takes an LLM"),
        (Translate("apertium", max_new_tokens=5), "does not apply: .* for Apertium"),
    ],
)
def test_a_translation_that_cannot_be_is_refused_before_any_run(translate, message):
    with pytest.raises(InputError, match=message):
        run(translate, "sample")
    assert not Path("run").exists()


def test_the_options_can_be_read_from_a_table_of_a_study_file():
    adapter = TypeAdapter(Translate)
    assert adapter.validate_python({"engine": "apertium", "source": "Basque"}).source == "eu"
    with pytest.raises(ValidationError, match="taget"):
        adapter.validate_python({"engine": "apertium", "taget": "es"})


@pytest.mark.parametrize("language", ["eu", "es"])
@pytest.mark.slow
def test_released_gives_the_model_the_authors_english_rows(release, language):
    run("released", f"xnlivar-{language}", lambda premise, hypothesis: "neutral")
    benchmark = load_runs(Path("run"))[0].benchmarks[f"xnlivar-{language}"]
    for side, examples in (("native", benchmark.standard), ("var", benchmark.variants)):
        file = release / f"data/translations/xnli-{language}2en-{side}.tsv"
        table = read_table(file, ["premise", "hypothesis"])
        at = [table.column([name]) for name in ("premise", "hypothesis")]
        rows = [(cells[at[0]], cells[at[1]]) for _, cells in table.rows]
        assert sorted(example.seen for example in examples) == sorted(rows)
    assert benchmark.fingerprint() == load_benchmark(f"xnlivar-{language}").fingerprint()


@pytest.mark.slow
def test_released_can_be_sampled(release):
    result = run("released", "xnlivar-eu", lambda premise, hypothesis: "neutral", limit=5)
    assert result["gap"]["sources"] == 5

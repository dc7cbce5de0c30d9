import json
import shutil
from pathlib import Path

import pytest

from dialectgap import InputError, Model, Translate, evaluate, explain, read_benchmark
from dialectgap.storage.folder import OutputFolder

PAIRS = [
    ("Hoy el autobús está lleno", "Hoy la guagua ehtá llena"),
    ("Los niños van en autobús", "Illo, lo niño van en Guagua"),
    ("El tren está lleno", "El tren ehtá lleno"),
]


@pytest.fixture
def benchmark(write_table):
    def write(pairs=PAIRS):
        header = "id", "premise", "hypothesis", "label"
        standard, variant = (
            write_table(
                name, header, *[(n, p[side], "Hay gente", "neutral") for n, p in enumerate(pairs)]
            )
            for side, name in enumerate(["standard.tsv", "Tenerife.tsv"])
        )
        return read_benchmark(standard, [variant])

    return write


class Planted:
    """Right unless it meets one of some words."""

    def __init__(self, *words, patience=None):
        self.words, self.patience, self.asked = words, patience, []

    def __call__(self, premise, hypothesis):
        if len(self.asked) == self.patience:
            raise KeyboardInterrupt
        self.asked.append(premise)
        if any(word in f"{premise} {hypothesis}".lower() for word in self.words):
            return {"entailment": 0.7, "neutral": 0.2, "contradiction": 0.1}
        return {"entailment": 0.1, "neutral": 0.8, "contradiction": 0.1}


def test_the_one_word_that_a_planted_system_depends_on_is_found(benchmark):
    results = evaluate(benchmark(), Planted("guagua"))
    explanations = explain(results, Planted("guagua"))
    [found] = explanations
    assert (found.broken, found.restored, found.unrestored, found.unstable) == (2, 2, 0, 0)
    assert explanations.to_frame().drop(columns="benchmark").to_dict("records") == [
        {
            **{"kind": "replacement", "standard": "autobús", "variant": "guagua"},
            **{"tried": 2, "restored": 2, "sources": 2},
            **{"gain": pytest.approx(60), "dialects": ("Tenerife",)},
        }
    ]
    assert (found.kinds["respelling"].tried, found.kinds["respelling"].restored) == (4, 0)


def test_a_planted_word_is_found_among_real_edits(release):
    def system(premise, hypothesis):
        return None if "dehde" in premise.split() else "neutral"

    [found] = explain(evaluate("xnlivar-es", system), system)
    assert [(edit.standard, edit.variant) for edit in found.edits] == [("desde", "dehde")]
    assert list(found.patterns) == ["s→h"]


def test_pairs_that_no_single_edit_restores_are_counted(benchmark):
    system = Planted("guagua", "ehtá", "!")
    [found] = explain(evaluate(benchmark([*PAIRS, ("Ya voy.", "¡Ya voy!")]), system), system)
    assert (found.broken, found.restored, found.unrestored) == (4, 2, 2)
    only_edit, only_punctuation = found.notes
    assert ("In 1 " in only_edit, "In 1 " in only_punctuation) == (True, True)
    assert "punctuation" in only_punctuation


def test_an_edit_that_restores_more_sources_ranks_above_one_repeated_in_a_source(write_table):
    header = "id", "source", "premise", "hypothesis", "label"
    rows = [("a", "casa", "caha")] * 3 + [("b", "un bus", "un guagua"), ("c", "bus", "guagua")]
    files = [
        write_table(
            f"{side}.tsv", header, *[(n, r[0], r[side], n, "neutral") for n, r in enumerate(rows)]
        )
        for side in (1, 2)
    ]
    system = Planted("caha", "guagua")
    [found] = explain(evaluate(read_benchmark(files[0], files[1:]), system), system)
    assert [(e.variant, e.restored, e.sources) for e in found.edits] == [
        ("guagua", 2, 2),
        ("caha", 3, 1),
    ]


def test_a_system_that_does_not_repeat_the_run_is_refused_and_replaces_nothing(benchmark):
    folder = evaluate(benchmark(), Planted("guagua")).folder
    right = explain(folder, Planted("guagua")).to_dict()
    # The second one breaks the same pairs, and one more.
    for other in (Planted(), Planted("guagua", "ehtá")):
        with pytest.raises(InputError, match="does not repeat the answers"):
            explain(folder, other)
    assert explain(folder).to_dict() == right


def test_a_few_changed_answers_leave_their_pairs_out(benchmark):
    pairs = [(f"El autobús {n}a", f"El guagua {n}a") for n in range(10, 22)]
    folder = evaluate(benchmark(pairs), Planted("guagua")).folder
    [found] = explain(folder, Planted(*(f"guagua {n}a" for n in range(11, 22))))
    assert (found.broken, found.unstable, found.restored) == (12, 1, 11)


ALIKE = [(f"Voy en bus a casa {n}", f"Voy en guagua a caha {n}") for n in ("ya", "hoy", "solo")]


def blamed(explanations):
    return [edit.variant for edit in explanations[0].edits]


def test_a_function_that_is_given_is_asked_again_unless_its_answers_are_reused(benchmark):
    folder = evaluate(benchmark(ALIKE), Planted("caha")).folder
    assert blamed(explain(folder, Planted("guagua"))) == ["guagua"]
    assert blamed(explain(folder, Planted("caha", patience=0), reuse=True)) == ["guagua"]
    assert blamed(explain(folder, Planted("caha"))) == ["caha"]
    assert len(list(folder.glob("set-aside/*/explanations.jsonl"))) == 1


@pytest.mark.parametrize(("first", "set_aside"), [("caha", False), ("guagua", True)])
def test_an_interrupted_explanation_resumes_only_for_its_own_function(benchmark, first, set_aside):
    folder = evaluate(benchmark(ALIKE), Planted("caha")).folder
    with pytest.raises(KeyboardInterrupt):
        explain(folder, Planted(first, patience=13))
    with (folder / "explanations.jsonl").open("a") as journal:
        journal.write('{"texts": ["torn')
    [found] = explain(folder, Planted("caha"))
    assert [(edit.variant, edit.restored) for edit in found.edits] == [("caha", 3)]
    assert (folder / "set-aside").exists() == set_aside
    assert len((folder / "explanations.jsonl").read_bytes().splitlines()) == 12


def test_the_command_shows_a_finished_explanation_without_the_system(cli, benchmark):
    results = evaluate(benchmark(), Planted("guagua"))
    refused = cli("explain", results.folder)
    assert refused.code == 2
    assert "system=function" in refused.err

    expected = explain(results, Planted("guagua")).to_dict()
    assert cli("explain", results.folder, "--json").json == json.loads(json.dumps(expected))
    assert "autobús → guagua 2 2 2 60.0" in " ".join(cli("explain", results.folder).out.split())


def test_a_run_with_nothing_broken_needs_no_system(cli, benchmark):
    outcome = cli("explain", evaluate(benchmark(), Planted()).folder)
    assert outcome.code == 0
    assert "nothing to explain" in outcome.out


@pytest.mark.slow
def test_a_model_is_opened_again_with_its_options(cli, make_encoder, tmp_path):
    folder = make_encoder(tmp_path / "model", labels=("0", "1", "2"))
    model = Model(str(folder), labels=("neutral", "contradiction", "entailment"))
    [result] = evaluate("sample", model, out="run")
    shutil.copytree("run", "copy")
    [found] = cli("explain", "run", "--json").json["explanations"]
    assert found["broken"] == result.gap.broken > 0
    assert found["unstable"] == 0

    make_encoder(folder, labels=("0", "1", "2"), seed=1)
    outcome = cli("explain", "copy")
    assert outcome.code == 2
    assert "it differs in: weights" in outcome.err


def test_another_function_is_refused(benchmark):
    with pytest.raises(InputError, match="is not the system that made"):
        explain(evaluate(benchmark(), Planted("guagua")), lambda premise, hypothesis: "neutral")


def test_a_run_that_is_being_written_is_left_alone(benchmark):
    folder = evaluate(benchmark(), Planted("guagua")).folder
    with OutputFolder(folder).locked(), pytest.raises(InputError, match="Another process"):
        explain(folder, Planted("guagua"))
    assert not (folder / "explanations.jsonl").exists()


def test_a_file_of_predictions_cannot_be_explained(cli, reference):
    cli("evaluate", "xnlivar-eu", "--predictions", reference, "--out", "run")
    outcome = cli("explain", "run")
    assert outcome.code == 2
    assert "file of predictions" in outcome.err


def test_a_run_without_variants_is_refused(benchmark):
    benchmark()
    with pytest.raises(InputError, match="no variants"):
        explain(evaluate(read_benchmark(Path("standard.tsv")), Planted()))


def test_a_servers_failed_requests_leave_the_explanation_incomplete(cli, benchmark, server):
    def reply(prompt, body):
        return "entailment" if "guagua" in prompt.lower() else "neutral"

    server.respond = reply
    evaluate(benchmark(), Model("llm", base_url=server.url, retries=0), out="run")
    server.respond = lambda prompt, body: (
        (503, {}) if "la autobús" in prompt else reply(prompt, body)
    )
    assert cli("explain", "run", "--base-url", server.url).code == 1

    server.respond = reply
    [found] = cli("explain", "run", "--base-url", server.url, "--json").json["explanations"]
    assert [(edit["variant"], edit["restored"]) for edit in found["edits"]] == [("guagua", 2)]
    assert not Path("run/set-aside").exists()


def test_each_server_gets_only_what_is_typed_for_it(cli, benchmark, start_server, monkeypatch):
    for variable in ("STORED", "FIRST", "SECOND"):
        monkeypatch.setenv(variable, f"key-{variable}")
    model, engine = start_server(), start_server()
    model.respond = lambda prompt, _: "entailment" if "guagua" in prompt.lower() else "neutral"
    engine.respond = lambda prompt, _: prompt.partition("\n\n")[2]
    urls = f"{model.url}?deployment=blue", f"{engine.url}?deployment=green"
    translate = Translate("t", source="es", base_url=urls[1], api_key_env="STORED")
    system = Model("llm", base_url=urls[0], api_key_env="STORED")
    evaluate(benchmark(), system, translate=translate, out="run")
    model.requests, engine.requests = [], []

    first = "--base-url", urls[0], "--api-key-env", "FIRST"
    second = "--translate-base-url", urls[1], "--translate-api-key-env", "SECOND"
    for flags in ((), first, second, first[2:], (*first, "--translate-base-url", model.url)):
        assert cli("explain", "run", *flags).code == 2
    assert cli("explain", "run", *first, *second[:2], "--api-key-env", "SECOND").code == 2
    assert model.requests == engine.requests == []
    assert cli("explain", "run", *first, *second).code == 0
    for server, key in ((model, "Bearer key-FIRST"), (engine, "Bearer key-SECOND")):
        assert {request["headers"]["Authorization"] for request in server.requests} == {key}


def test_a_server_that_names_another_model_is_refused(cli, benchmark, server):
    server.respond = lambda prompt, _: "entailment" if "guagua" in prompt.lower() else "neutral"
    server.extra = {"model": "llm-old"}
    evaluate(benchmark(), Model("llm", base_url=server.url), out="run")
    server.extra = {"model": "llm-new"}
    refused = cli("explain", "run", "--base-url", server.url)
    assert (refused.code, "llm-old" in refused.err) == (2, True)
    assert not Path("run/explanations.jsonl").exists()


def test_edits_are_put_back_before_the_translation(benchmark, server):
    def translated(prompt, body):
        return "A baby is there" if "guagua" in prompt.lower() else "A bus is there"

    server.respond = translated
    translate = Translate("llm", source="es", base_url=server.url)
    results = evaluate(benchmark(), Planted("baby"), translate=translate)
    system = Planted("baby")
    [found] = explain(results, system, translate_base_url=server.url)
    assert [(e.standard, e.variant, e.restored) for e in found.edits] == [("autobús", "guagua", 2)]
    assert sorted(set(system.asked)) == ["A baby is there", "A bus is there"]

    server.respond = lambda prompt, body: "A bus is there"
    with pytest.raises(InputError, match="does not repeat the answers"):
        explain(results, system, translate_base_url=server.url)


def test_the_released_translations_cannot_be_explained(release):
    def system(premise, hypothesis):
        return "neutral" if len(premise) % 2 else "entailment"

    with pytest.raises(InputError, match="released translations"):
        explain(evaluate("xnlivar-eu", system, translate="released", limit=20), system)

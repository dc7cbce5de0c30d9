"""The flags, Python names and JSON keys that the release's manual showed. More may come.

The tests of stored runs and folders check the keys of `evaluate`, `import`, `compare`, `explain`,
`leaderboard` and `data check`, together with their values.
"""

import inspect
import json
import os
import pickle
import re
from pathlib import Path

import pytest
from typer.core import TyperGroup

import dialectgap
from dialectgap import Batched, Model, Predictions, Training, Translate

from ..test_interface import commands

# Each function's positional parameters, in their order, and its keywords.
PARAMETERS = {
    "evaluate": ("benchmarks system", "translate normalise name limit sample_seed out fresh"),
    "import_logs": (
        "standard variants",
        "out metric filter scorer reducer id_field source_field dialect_field text_fields name "
        "benchmark skip_bad_rows accept encoding",
    ),
    "load": ("run", ""),
    "read_benchmark": (
        "standard variants",
        "dialect_columns task text_columns label_column labelled choice_columns gold match pair_by "
        "encoding skip_bad_rows accept",
    ),
    "write_report": ("runs out", "by detect"),
    "compare": ("a b", ""),
    "leaderboard": ("runs", "seeds out"),
    "explain": ("run system", "device allow_pickle api_key_env"),
    "adapt": (
        "benchmark system",
        "out test folds standard_text encoding distil epochs curve licence name limit fresh",
    ),
    "train": ("options out", ""),
    "translate_file": ("file options out", "columns encoding"),
    "run_study": ("file", "overrides out dry_run slurm"),
    "Model": (
        "name",
        "revision allow_pickle labels max_length device dtype batch_size zero_shot hypothesis "
        "prompt answer chat_template max_new_tokens temperature seed device_map base_url "
        "api_key_env concurrency timeout retries request_options",
    ),
    "Batched": ("function", "size labels"),
    "Translate": (
        "engine",
        "source target max_new_tokens base_url api_key_env request_options concurrency revision "
        "device allow_pickle",
    ),
    "Training": (
        "",
        "model revision allow_pickle data side dev benchmarks epochs learning_rate warmup "
        "batch_size max_length seed eval_every max_rows freeze_embeddings low_memory noise device "
        "dtype strategy",
    ),
}
CLASSES = "DialectgapError IncompleteError InputError Leaderboard Normaliser Predictions Results"
GAP = (
    "pairs sources informants standard_correct variant_correct broken repaired changed "
    "standard_accuracy variant_accuracy points low high p p_holm pooled"
)
RESULT = (
    "benchmark system signature metric standard variant gap dialects unpaired_dialects "
    "truncated refused skipped learned doubts tokens verdict conclusion notes warnings"
)
EFFECTS = "before after gain closed standard_change"
ADAPTATION = (
    f"{EFFECTS} recommended dialects normaliser_alone curve folder model learned_from pairs "
    "benchmark system metric learned folds runs signatures conclusion notes warnings"
)
CHECK = "benchmark system option limit value outcome reason dialect learned"


def assert_has(value, names):
    """Assert that a JSON object has these keys, or another object these attributes."""
    has = value.__contains__ if isinstance(value, dict) else lambda name: hasattr(value, name)
    assert [name for name in names.split() if not has(name)] == []


def documented_flags(found):
    """Return the flags that the manual beside the released source names."""
    root = Path(dialectgap.__file__).parents[2]
    manual = " ".join(f.read_text("utf-8") for f in [root / "README.md", *root.glob("docs/*.md")])
    shown = set(re.findall(r"--[a-z-]+", manual)) - {"--add-hashes"}
    return {
        command: {flag: about for flag, about in flags.items() if flag in shown or flag[0] != "-"}
        for command, flags in found.items()
        if command != "dialectgap study-job"
    }


def test_every_command_keeps_its_flags_and_requires_no_more(as_released, cli, monkeypatch):
    parsers, main = [], TyperGroup.main

    def watched(self, *arguments, **more):
        parsers.append(self)
        return main(self, *arguments, **more)

    monkeypatch.setattr(TyperGroup, "main", watched)
    assert cli("--version").code == 0
    new = {
        command: {
            flag: {key: each for key, each in about.items() if key != "default"}
            | ({"optional": True} if "default" in about else {})
            for flag, about in flags.items()
        }
        for command, flags in commands(parsers[0])
    }
    old = as_released(
        "flags", documented_flags(new) if os.environ.get("DIALECTGAP_RECORD") else new
    )
    for command, flags in old.items():
        assert {flag for flag, about in new[command].items() if "optional" not in about} <= {*flags}


def test_every_name_is_public():
    assert {*PARAMETERS, *CLASSES.split()} <= set(dialectgap.__all__) & set(dir(dialectgap))


@pytest.mark.parametrize("name", PARAMETERS)
def test_a_function_keeps_its_parameters(name):
    positional, keywords = (names.split() for names in PARAMETERS[name])
    signature = inspect.signature(getattr(dialectgap, name))
    assert list(signature.parameters)[: len(positional)] == positional
    signature.bind(*positional, **dict.fromkeys(keywords))


def test_the_manuals_options_are_accepted():
    assert Model(zero_shot=True, hypothesis="About {label}.").zero_shot
    assert Model("m", base_url="http://127.0.0.1/v1", request_options={"seed": None}).name == "m"
    assert Translate("apertium", target="es").target == "es"
    assert Training(model="m", data=["a.csv", "b.csv"], side="both", epochs=3).epochs == 3


def test_results_have_the_json_keys_as_attributes(stored):
    answers = Predictions("strong-1.tsv", encoding="utf-8", match_by="text")
    results = dialectgap.evaluate("errands.toml", answers, name="mine", out="new")
    assert (results.folder, results["errands"], len(results.to_frame())) == (
        Path("new"),
        results[0],
        3,
    )
    assert_has(results[0], RESULT)
    assert_has(results[0].standard, "n correct unanswered")
    for gap in (results[0].gap, results[0].dialects["North"]):
        assert_has(gap, GAP)
        assert_has(gap.pooled, "points low high p")
    assert len(results.pairs()) == 40
    assert list(results.analyses(detect=5)["power"].attrs["findings"]) == ["errands"]


@pytest.mark.slow
def test_import_leaderboard_compare_and_explain_return_what_the_manual_says(stored):
    variants = {"North": "binary-north.csv"}
    imported = dialectgap.import_logs("binary-standard.csv", variants, out="imported")
    assert isinstance(imported, dialectgap.Results)
    board = dialectgap.leaderboard([imported], out="board")
    assert isinstance(board, dialectgap.Leaderboard)
    assert [row.rank for row in board] == [1]
    assert list(board.to_frame()["dialect"]) == ["all", "North"]
    assert_has(board.to_dict(), "format leaderboard benchmarks left_out")
    for name in (
        "leaderboard.html",
        *(f"tables/leaderboard.{s}" for s in ("tex", "csv", "md", "json")),
    ):
        assert Path("board", name).is_file()
    for each in (
        dialectgap.compare("runs/served", "runs/explained"),
        dialectgap.explain("runs/explained"),
    ):
        assert each["errands"].benchmark == "errands"
        assert len(each.to_frame())


def test_a_normaliser_can_be_sent_to_a_worker_process(stored):
    fix = pickle.loads(pickle.dumps(dialectgap.Normaliser.load("fix")))
    assert fix("I do not ken whaur the kirk is") == "I do not know where the church is"


def test_the_keys_of_the_gate(stored, cli):
    limits = "--max-gap", "1", "--min-accuracy", "99", "--gate-dialects", "--json"
    for command in (["gate", "runs/explained"], stored["choice"], stored["binary"]):
        outcome = cli(*command, *limits)
        gate = json.loads(outcome.out)["gate"]
        assert (outcome.code, gate["passed"]) == (3, False)
        assert {"max_gap", "min_accuracy"} <= {check["option"] for check in gate["checks"]}
        assert_has(gate["checks"][0], CHECK)
    verdict = dialectgap.load("runs/explained").gate(max_gap=1, min_accuracy=99, dialects=True)
    assert (bool(verdict), verdict.passed) == (False, False)
    assert_has(verdict.checks[0], CHECK)


def test_the_keys_of_adapt(stored):
    def classify(texts):
        return ["find" if "where" in text else "buy" for text in texts]

    system = Batched(classify, size=8)
    found = dialectgap.adapt("pairs.toml", system, out="new", test="errands.toml", curve=True)
    assert_has(found, ADAPTATION)
    assert len(found.to_frame())
    adaptation = found.to_dict()["adaptation"]
    assert_has(adaptation, ADAPTATION)
    assert_has(adaptation["before"], GAP)
    assert_has(adaptation["gain"], "points low high p")
    assert_has(adaptation["dialects"]["North"], f"{EFFECTS} p_holm")
    assert_has(adaptation["curve"][0], f"{EFFECTS} pairs")
    assert_has(adaptation["runs"], "before after")
    assert_has(adaptation["signatures"], "before after")


@pytest.mark.slow
def test_the_keys_of_report(stored, cli):
    printed = cli("report", "runs/fractional", "--json").json
    assert_has(printed, "format report results gate")
    assert_has(printed["results"][0], f"{RESULT} run analyses")
    assert_has(printed["results"][0]["analyses"]["by_dialect"], "title finding rows")


def test_the_keys_of_data_list(cli):
    printed = cli("data", "list", "--json").json
    assert_has(printed, "format folder benchmarks")
    [nusax] = [each for each in printed["benchmarks"] if each["name"] == "nusax"]
    assert_has(
        nusax, "state licence description notes task task_name language varieties items pairs"
    )
    assert_has(nusax["splits"][0], "name state items pairs notes")
    assert_has(nusax["source"], "repository commit citation")


def test_the_keys_of_findings_and_doubts(stored, cli, write_table):
    rows = [(n, f"The caf\u00c3\u00a9 has table {n}", "ab"[n % 2]) for n in range(6)]
    garbled = write_table("garbled.tsv", ("id", "text", "label"), *rows)
    [checked] = cli("data", "check", "--standard", garbled, "--json").json["benchmarks"]
    assert_has(checked["findings"][0], "level check message")
    assert_has(checked["doubts"][0], "check message voids_gap")
    assert_has(cli("collect", "status", "collection-2", "--json").json, "informants findings")


def test_the_keys_of_study(stored, cli):
    [job, *_] = cli(*stored["study"], "--dry-run", "--json").json["jobs"]
    assert_has(job, "name kind model needs state outputs log error warnings slurm_id")


@pytest.mark.slow
def test_the_keys_of_train(stored, cli):
    command = "train --model teacher --data errands.toml --side both --epochs 1 --max-length 64"
    keys = "format model train_rows dev_rows steps best_step dev_accuracy warnings"
    assert_has(cli(*command.split(), "--out", "new", "--json").json, keys)

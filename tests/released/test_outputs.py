"""The JSON, the data frames, the files and the hashes that the release gave."""

import csv
import json
import re
import zlib
from pathlib import Path

import pytest

import dialectgap

PROMPTS = ["nli-zero", "nli-few", "qa-zero", "qa-few", "chain"]
_HASH = r"\.signature\.(data|prompt|answer|temperature|seed)$"


def files_in(folder):
    return {p.relative_to(folder).as_posix(): True for p in Path(folder).rglob("*") if p.is_file()}


def describe_frame(frame, rows=0):
    # Text is `object` before pandas 3.
    columns = {name: re.sub("^str$", "object", str(kind)) for name, kind in frame.dtypes.items()}
    first = json.loads(frame.head(rows).to_json(orient="records", double_precision=15))
    return {"columns": columns, "length": len(frame), "first": first}


@pytest.mark.slow
def test_the_report_gives_every_analysis_and_file(stored, as_released, cli):
    folder = stored["function"]["folder"]
    printed = cli("report", folder, "--by", "genre", "--detect", "5", "--json").json
    old = as_released("report", printed)
    assert all(table["rows"] for table in old["results"][0]["analyses"].values())
    as_released("report-files", files_in(f"{folder}/report"))
    headers = {
        file.name: dict.fromkeys(next(csv.reader(file.read_text("utf-8-sig").splitlines())), True)
        for file in Path(folder, "report").rglob("*.csv")
    }
    as_released("report-columns", headers)


def test_a_report_on_several_runs(stored, as_released, cli):
    folders = [stored[name]["folder"] for name in ("unpaired", "server-query")]
    as_released("report-several", cli("report", *folders, "--json").json)
    as_released("report-several-files", files_in("report"))


@pytest.mark.parametrize("name", ["encoder", "translated", "predictions", "benchmark-files"])
def test_the_analyses_of_each_kind_of_run(stored, as_released, name):
    frames = dialectgap.load(stored[name]["folder"]).analyses()
    # The report above checks every cell. Here a sum for each column keeps the files small.
    sums = {
        table: {"rows": len(frame)}
        | {column: float(frame[column].sum()) for column in frame.select_dtypes("number")}
        for table, frame in frames.items()
    }
    as_released(f"analyses/{name}", sums)


def test_data_frames_keep_their_columns_and_types(stored, as_released, function):
    folder = stored["function"]["folder"]
    results, unpaired = dialectgap.load(folder), dialectgap.load(stored["unpaired"]["folder"])
    served = dialectgap.load(stored["translated"]["folder"])
    analyses = results.analyses(by="genre")
    frames = {
        "results": results.to_frame(),
        "unpaired": unpaired.to_frame(),
        "pairs": results.pairs(),
        "translated pairs": served.pairs(),
        "compare": dialectgap.compare(stored["encoder"]["folder"], served).to_frame(),
        "explain": dialectgap.explain(results).to_frame(),
    }
    described = {name: describe_frame(frame, rows=4) for name, frame in frames.items()}
    described["analyses"] = {name: describe_frame(frame) for name, frame in analyses.items()}
    old = as_released("frames", described)
    for name in (*frames, *old["analyses"]):  # Later releases may add analyses.
        frame = (frames | analyses)[name]
        columns = list((old | old["analyses"])[name]["columns"])
        assert [column for column in frame if column in columns] == columns, name
    assert all(isinstance(frame.attrs["findings"]["town"], str) for frame in analyses.values())
    assert function.calls == []


@pytest.mark.parametrize(
    ("name", "runs"),
    [("two", "encoder server"), ("seeds", "encoder local-llm vs server translated")],
)
def test_compare(stored, as_released, cli, name, runs):
    folders = [stored[word]["folder"] if word != "vs" else word for word in runs.split()]
    as_released(f"compare-{name}", cli("compare", *folders, "--json").json)


def test_the_gate(stored, as_released, cli, server):
    verdicts = {}
    for name, limits in {
        "passed": "--max-gap 99 --min-accuracy 1",
        "failed": "--max-gap 0.5 --min-accuracy 99",
        "unclear": "--max-gap 15",
    }.items():
        outcome = cli(*stored["predictions"]["command"], *limits.split(), "--json")
        verdicts[name] = {"code": outcome.code, "gate": json.loads(outcome.out)["gate"]}
    as_released("gate", verdicts, only=r"^\.(failed|unclear)|\.(limit|value|option)$")
    # These predictions are random, and a system at chance no longer passes.
    outcomes = [check["outcome"] for check in verdicts["passed"]["gate"]["checks"]]
    assert (verdicts["passed"]["code"], outcomes) == (3, ["at_chance", "passed"])


def test_data_list_and_check(stored, as_released, cli):
    listed = cli("data", "list", "--json").json
    as_released("data-list", listed | {"benchmarks": listed["benchmarks"][:5]})  # More may follow.
    files = "sample", "town.toml", "every-key.toml", "wide.toml"
    few = "--standard", "few-standard.tsv", "--variant", "few-variants.tsv"
    as_released("data-check", cli("data", "check", *files, *few, "--json").json)


def test_data_export(stored, as_released, cli):
    for name, flags in {"pairs.tsv": [], "items.tsv": ["--items"]}.items():
        assert cli("data", "export", "every-key.toml", *flags, "--out", name).code == 0
    as_released("data-export", {n: read_rows(n) for n in ("pairs.tsv", "items.tsv")})


def read_rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def prompt_identity(server, prompt):
    model = dialectgap.Model("chat", base_url=server.url, prompt=prompt)
    return {"signature": dialectgap.evaluate("sample", model, limit=1)[0].signature}


def test_the_built_in_prompts_keep_their_hashes(as_released, server):
    as_released(
        "prompts", {p: prompt_identity(server, p) for p in [*PROMPTS, "reason"]}, only=_HASH
    )


def test_the_papers_prompts_keep_their_hashes(as_released, server, release):
    as_released(
        "prompts-paper",
        {p: prompt_identity(server, f"paper:{p}") for p in PROMPTS},
        only=rf"{_HASH}|max_new_tokens",
    )


@pytest.mark.parametrize(
    ("name", "translate"),
    [
        *((name, None) for name in ("sample", "xnlivar-eu", "xnlivar-es", "xnli-eu", "xnli-es")),
        *((name, "released") for name in ("xnlivar-eu", "xnlivar-es")),
    ],
)
@pytest.mark.slow
def test_a_built_in_benchmark_keeps_its_fingerprint(as_released, request, name, translate):
    def by_hash(*texts):
        return ("entailment", "neutral", "contradiction")[zlib.crc32("".join(texts).encode()) % 3]

    if name != "sample":
        request.getfixturevalue("release")
    [result] = dialectgap.evaluate(name, by_hash, translate=translate).to_dict()["results"]
    # A function's hash, and so its folder, depends on the version of Python.
    result["signature"] = re.sub(r" \| (function|code):\S+", "", result["signature"])
    del result["run"], result["system"]
    as_released(f"built-in/{name}{'-released' * bool(translate)}", result)

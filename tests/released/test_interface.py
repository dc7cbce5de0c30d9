"""The names, parameters, attributes and flags of the release. More may come; none may go."""

import dataclasses
import inspect
import os
import re
from collections.abc import Mapping
from pathlib import Path

import pydantic
import pytest
from typer import Context
from typer.core import TyperGroup

import dialectgap
from dialectgap import Model, Predictions, Training, Translate

NAMES = [
    "DialectgapError",
    "IncompleteError",
    "InputError",
    "Model",
    "Predictions",
    "Results",
    "Training",
    "Translate",
    "compare",
    "evaluate",
    "explain",
    "load",
    "read_benchmark",
    "run_study",
    "train",
    "translate_file",
    "write_report",
]
ERRORS = NAMES[:3]
SEEDS = "encoder local-llm", "server translated"
PROTOCOLS = {"__fspath__", "__getitem__", "__iter__", "__len__"}
OF_PYDANTIC = set(dir(pydantic.BaseModel))


def parameters(function):
    found = {}
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        found[each.name] = {"kind": each.kind.name}
        if each.kind is not each.KEYWORD_ONLY:
            found[each.name]["position"] = position
        if each.default is not each.empty:
            found[each.name]["default"] = each.default
    return found


def required(described):
    return {n for n, p in described.items() if "default" not in p and "VAR_" not in p["kind"]}


def outline(value, within=()):
    """Return the attributes and methods of an object, and of the first of each thing it holds."""
    if any(value is outer for outer in within):
        return "cycle"
    if inspect.isroutine(value):
        return {"parameters": parameters(value)}
    if isinstance(value, Path):
        return "Path"
    for kind in (bool, int, float, str, set, type(None)):
        if isinstance(value, kind):
            return kind.__name__
    if isinstance(value, Mapping):
        return {"mapping of": outline(next(iter(value.values()), None))}
    if type(value) in (tuple, list) and all(isinstance(each, str) for each in value):
        return type(value).__name__
    if type(value) in (tuple, list):
        return {f"{type(value).__name__} of": outline(value[0])}
    names = [name for name in dir(value) if not name.startswith("_") and name not in OF_PYDANTIC]
    return (
        {name: outline(getattr(value, name), (*within, value)) for name in names}
        | {name: True for name in sorted(PROTOCOLS) if hasattr(value, name)}
        | ({"is a dataclass": True} if dataclasses.is_dataclass(value) else {})
        | ({"is a pydantic model": True} if isinstance(value, pydantic.BaseModel) else {})
    )


def test_every_name_is_public_and_keeps_its_parameters(as_released):
    assert set(NAMES) <= set(dialectgap.__all__) & set(dir(dialectgap))
    # Only the library makes a Results, from a record that is private.
    called = [name for name in NAMES if name not in (*ERRORS, "Results")]
    new = {name: parameters(getattr(dialectgap, name)) for name in called}
    old = as_released("parameters", new)
    for name in called:
        assert required(new[name]) <= set(old[name]), name


def test_the_errors_keep_their_bases():
    assert issubclass(dialectgap.DialectgapError, Exception)
    assert issubclass(dialectgap.InputError, dialectgap.DialectgapError)
    assert issubclass(dialectgap.IncompleteError, dialectgap.DialectgapError)
    with pytest.raises(dialectgap.InputError):
        Model("m", concurrency=0)
    with pytest.raises(dialectgap.InputError):
        Translate("apertium", max_new_tokens=0)
    with pytest.raises(dialectgap.InputError):
        Training(model="m", data="d", epochs=0)


def test_what_is_returned_keeps_its_attributes_and_methods(stored, as_released):
    results = dialectgap.load(Path(stored["function"]["folder"]))
    seeds = [[stored[name]["folder"] for name in side.split()] for side in SEEDS]
    comparisons, explanations = dialectgap.compare(*seeds), dialectgap.explain(results)
    training = Training(
        model="models/encoder", data="town-standard.tsv", epochs=1, noise=0.1, batch_size=16
    )
    objects = {
        "load": results,
        "load[0]": results["town"],
        "compare": comparisons,
        "compare[0]": comparisons["sample"],
        "explain": explanations,
        "explain[0]": explanations["town"],
        "read_benchmark": dialectgap.read_benchmark(Path("town-standard.tsv"), "town-variants.tsv"),
        "run_study": dialectgap.run_study("study.toml", dry_run=True),
        "train": dialectgap.train(training, Path("trained")),
        "Model": Model(),
        "Predictions": Predictions("a.tsv"),
        "Training": training,
        "Translate": Translate("apertium"),
    }
    as_released("attributes", {name: outline(each) for name, each in objects.items()})
    assert isinstance(results, dialectgap.Results)
    assert os.fspath(results) == stored["function"]["folder"]
    for each in (results, comparisons, explanations):
        assert (len(each), list(each)) == (1, [each[0]])


@pytest.mark.parametrize("options", [Model("m", seed=1), Translate("t", source="eus")])
def test_options_are_frozen_dataclasses(as_released, options):
    kind = type(options)
    values = dataclasses.asdict(options)
    as_released(f"options-{kind.__name__}", values)
    assert kind(**values) == options
    assert hash(kind(**values)) == hash(options)
    changed = dataclasses.replace(options, concurrency=2)
    assert dataclasses.asdict(changed) == values | {"concurrency": 2}
    with pytest.raises(dialectgap.InputError):
        dataclasses.replace(options, concurrency=0)
    with pytest.raises(dataclasses.FrozenInstanceError):
        options.concurrency = 2


@pytest.mark.slow
def test_python_callers_find_the_runs_of_the_command_line(stored, server):
    """With paths, lists and whole numbers where the release took them."""
    encoder, url = Path("models/encoder"), server.url
    few = dialectgap.read_benchmark(Path("few-standard.tsv"), [Path("few-variants.tsv")])
    answers = Predictions(Path("answers-variants.tsv"), "answers-standard.tsv")
    labels = ["neutral", "contradiction", "entailment"]
    chat, translate = Model("chat", base_url=url), Translate("translator", base_url=url)
    for name, benchmarks, system, more in [
        ("encoder", "sample", encoder, {"limit": 4}),
        ("encoder", ["sample"], Model(encoder), {"limit": 4}),
        (
            "encoder-options",
            "sample",
            Model(str(encoder), labels=labels, max_length=32),
            {"limit": 2, "sample_seed": 5},
        ),
        ("predictions", few, answers, {}),
        ("benchmark-files", (Path("every-key.toml"), "wide.toml"), chat, {}),
        (
            "prompt-file",
            "sample",
            dataclasses.replace(chat, prompt=Path("prompt.toml")),
            {"limit": 1},
        ),
        (
            "translated",
            "sample",
            chat,
            {"limit": 4, "translate": dataclasses.replace(translate, source="spa")},
        ),
    ]:
        folder = Path(stored[name]["folder"])
        saved = (folder / "predictions.jsonl").read_bytes()
        more["reuse"] = getattr(system, "base_url", None) is not None
        assert dialectgap.evaluate(benchmarks, system, **more).folder == folder
        assert dialectgap.evaluate(benchmarks, system, **more, out=folder).folder == folder
        assert (folder / "predictions.jsonl").read_bytes() == saved
    assert server.requests == []
    page = dialectgap.write_report([Path(stored["unpaired"]["folder"])], Path("out"))
    assert page == Path("out/report.html")
    assert page.is_file()


def flags(command):
    found, position = {}, 0
    for each in command.params:
        # To a flag's user, a default of 0.0 is the same as 0.
        whole = isinstance(each.default, float) and each.default.is_integer()
        about = {} if each.required else {"default": int(each.default) if whole else each.default}
        about |= {"repeatable": True} if each.multiple or each.nargs == -1 else {}
        usage, _ = each.get_help_record(Context(command)) or ("", "")
        if choices := re.search(r"[\w-]+(\|[\w-]+)+", usage):
            about["choices"] = dict.fromkeys(choices[0].split("|"), True)
        if each.param_type_name == "argument":
            position += 1
            found[f"argument {position}"] = about
        else:
            about["takes a value"] = not each.is_flag
            found |= dict.fromkeys([*each.opts, *each.secondary_opts], about)
    return found


def commands(command, name="dialectgap"):
    yield name, flags(command)
    for word, each in getattr(command, "commands", {}).items():
        yield from commands(each, f"{name} {word}")


def test_every_command_keeps_its_flags_and_their_defaults(as_released, cli, monkeypatch):
    # --help hides some commands and defaults, so read them from the parser as it starts.
    parsers, main = [], TyperGroup.main

    def watched(self, *arguments, **more):
        parsers.append(self)
        return main(self, *arguments, **more)

    monkeypatch.setattr(TyperGroup, "main", watched)
    assert cli("--version").code == 0
    new = dict(commands(parsers[0]))
    old = as_released("flags", new)
    for name in old:
        assert {flag for flag, about in new[name].items() if "default" not in about} <= set(
            old[name]
        )

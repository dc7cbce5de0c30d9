"""Released behaviour that a later release may correct on purpose. No other file checks it.

Whoever corrects one of these changes its test here, and leaves `stored/` as it is.
"""

import sys

import pytest

import dialectgap


def test_the_signature_names_the_reader_that_gave_the_labels(stored, cli, server):
    folder = stored["server"]["folder"]
    assert " | parser:1 | " in dialectgap.load(folder)[0].signature
    [result] = cli(*stored["server"]["command"], "--reuse", "--json").json["results"]
    assert " | parser:1 | " in result["signature"]
    assert (result["run"], server.requests) == (folder, [])


def test_hard_replies_keep_the_labels_that_the_reader_gave(stored, as_released, cli, server):
    as_released("runs/hard-replies", dialectgap.load(stored["hard-replies"]["folder"]).to_dict())
    as_released(
        "runs/hard-replies", cli(*stored["hard-replies"]["command"], "--reuse", "--json").json
    )
    assert server.requests == []


def test_a_functions_answers_are_reused_on_request(stored, as_released, function, snapshot):
    if sys.version_info[:2] != (3, 11):
        pytest.skip("the stored function's hash covers Python 3.11's bytecode")
    before = snapshot(f"{stored['function']['folder']}/*.jsonl")
    results = dialectgap.evaluate(
        "town.toml", function, out=stored["function"]["folder"], reuse=True
    )
    as_released("runs/function", results.to_dict())
    assert snapshot(*before) == before
    assert function.calls == []


def test_the_pooled_interval_is_slightly_wider(stored, as_released):
    results = dialectgap.load(stored["function"]["folder"])
    old = as_released("runs/function", results.to_dict())["results"][0]["gap"]["pooled"]
    new = results[0].gap.pooled
    assert 0 < old["low"] - new.low < 0.1
    assert 0 < new.high - old["high"] < 0.1


def test_informants_are_counted_as_before_unless_some_rows_name_none(stored, as_released):
    results = dialectgap.load(stored["function"]["folder"])
    as_released("runs/function", results.to_dict(), only=r"\.informants$")
    assert dialectgap.load(stored["benchmark-files"]["folder"])[0].gap.informants is None


def test_a_translating_servers_query_is_part_of_its_identity(stored, as_released, cli, server):
    """The release did not record which deployment translated, so its run opens but is not used."""
    old = stored["translator-query"]
    as_released("runs/translator-query", dialectgap.load(old["folder"]).to_dict() | {"gate": None})
    [result] = cli(*old["command"], "--reuse", "--json").json["results"]
    assert result["run"] != old["folder"]
    assert "translate_query:" in result["signature"]
    assert server.requests[0]["path"].endswith("?deployment=a")

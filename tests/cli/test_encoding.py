from pathlib import Path

import pytest

FILES = {
    "s.csv": ("id,text,label\n1,El año,a\n2,La niña,b\n", "utf-8"),
    "v.csv": ("id,text,label\n1,Er año,a\n2,La ñiña,b\n", "cp1252"),
    "p.csv": ("text,prediction\nEl año,a\nLa niña,b\nEr año,a\nLa ñiña,a\n", "utf-16"),
    "i.csv": ("id,dialect\ni1,Cádiz\n", "cp1252"),
}
PAIR = "--standard", "s.csv", "--variant", "v.csv"


@pytest.fixture(autouse=True)
def _files(tmp_path):
    for name, (text, encoding) in FILES.items():
        (tmp_path / name).write_bytes(text.encode(encoding))


def test_the_flag_that_the_error_suggests_reads_each_file_rightly(cli):
    export = "data", "export", *PAIR, "--out", "out.tsv"
    assert "--encoding v.csv=cp1252" in " ".join(cli(*export).err.split())
    assert cli(*export, "--encoding", "v.csv=cp1252").code == 0
    assert "El año\tEr año" in Path("out.tsv").read_text("utf-8")


def test_a_prediction_file_has_its_own_encoding(cli):
    flags = "--encoding", "v.csv=cp1252", "--encoding", "p.csv=utf-16"
    [result] = cli("evaluate", *PAIR, "--predictions", "p.csv", *flags, "--json").json["results"]
    assert result["gap"]["points"] == 50


def test_a_table_of_informants_has_its_own_encoding(cli):
    flags = "--informants", "i.csv", "--encoding", "i.csv=cp1252", "--out", "set"
    assert "Cádiz" in cli("collect", "assign", "--standard", "s.csv", *flags).out


@pytest.mark.parametrize(
    "command",
    [
        "data check --standard s.csv",
        "evaluate --standard s.csv --predictions p.csv",
        "collect assign sample --informants i.csv --out set",
        "translate s.csv --engine apertium --from es --to en --out t.csv",
    ],
)
def test_a_file_that_the_command_does_not_read_is_an_error(cli, command):
    outcome = cli(*command.split(), "--encoding", "v.csv=cp1252")
    assert outcome.code == 2
    assert "not one of this command's tables" in " ".join(outcome.err.split())

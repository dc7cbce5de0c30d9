import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

HEADER = ["id", "premise", "hypothesis", "label", "genre"]
ROWS = [["007", 'say "hi", ana', "NA", "0", "null"], ["008", 'say "hi", ana', "", "-", "news"]]
TRANSLATED = [
    ["007", 'SAY "HI", ANA', "NA", "0", "null"],
    ["008", 'SAY "HI", ANA', "", "-", "news"],
]


def text_of(prompt):
    return prompt.partition("\n\n")[2]


@pytest.fixture
def translate(cli, server, write_table):
    """Run `translate` on in.tsv, with a server that writes capitals."""
    write_table("in.tsv", HEADER, *ROWS)
    server.respond = lambda prompt, body: text_of(prompt).upper()
    engine = ["--engine", "caps", "--base-url", server.url, "--from", "en", "--to", "eu"]
    return lambda *more: cli("translate", "in.tsv", *engine, "--out", "out.tsv", *more)


def rows_of(name, delimiter="\t"):
    with Path(name).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=delimiter))


def test_ids_labels_and_other_columns_are_kept_and_each_text_is_sent_once(translate, server):
    assert translate().code == 0
    assert rows_of("out.tsv") == [HEADER, *TRANSLATED]
    assert sorted(map(text_of, server.prompts)) == ["NA", 'say "hi", ana']
    assert "from English into Basque" in server.prompts[0]


def test_the_suffix_chooses_the_format(translate):
    translate("--out", "deep/out.csv")
    translate("--out", "out.jsonl")
    assert rows_of("deep/out.csv", ",") == [HEADER, *TRANSLATED]
    objects = map(json.loads, Path("out.jsonl").read_text().splitlines())
    assert list(objects) == [dict(zip(HEADER, row, strict=True)) for row in TRANSLATED]


def test_named_columns_take_the_place_of_the_usual_ones(translate):
    translate("--column", "Genre")
    assert rows_of("out.tsv")[1] == [*ROWS[0][:4], "NULL"]


def test_columns_of_one_name_are_all_kept(translate, write_table):
    write_table("in.tsv", ["null", "text", "null"], ["1", "bai", "2"])
    translate()
    assert rows_of("out.tsv") == [["null", "text", "null_3"], ["1", "BAI", "2"]]


def test_an_interrupted_translation_writes_no_output_and_resumes(translate, server):
    working = server.respond
    server.respond = lambda prompt, body: (503, {}) if "ana" in prompt else working(prompt, body)
    assert translate().code == 1
    assert not Path("out.tsv").exists()
    server.respond, server.requests = working, []
    assert translate().code == 0
    assert list(map(text_of, server.prompts)) == ['say "hi", ana']
    assert rows_of("out.tsv") == [HEADER, *TRANSLATED]


@pytest.mark.slow
def test_a_reused_output_asks_nothing_and_loads_nothing(translate, server):
    translate()
    script = f"""
import sys
from dialectgap import Translate, translate_file
engine = Translate("caps", source="eng", target="Basque", base_url="{server.url}")
translate_file("in.tsv", engine, "out.tsv", reuse=True)
print(sorted({{"openai", "torch", "transformers"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
    assert len(server.requests) == 2


def test_a_corrected_input_translates_only_what_is_new(translate, server, write_table):
    translate()
    write_table("in.tsv", HEADER, *ROWS, ["009", "NA", "new", "1", ""])
    translate("--reuse")
    assert list(map(text_of, server.prompts[2:])) == ["new"]
    assert rows_of("out.tsv")[-1] == ["009", "NA", "NEW", "1", ""]


@pytest.mark.parametrize("change", [["--engine", "other"], ["--to", "es"], ["--from", "es"]])
def test_another_engine_or_language_shares_no_translation(translate, server, change):
    translate()
    server.respond = lambda prompt, body: "anew"
    translate(*change)
    assert rows_of("out.tsv")[1][1:3] == ["anew", "anew"]


def test_corrections_made_in_the_output_are_never_overwritten(translate):
    translate()
    Path("out.tsv").write_text("reviewed")
    assert translate("--reuse").code == 0
    for refused in (translate("--engine", "other"), translate()):
        assert (refused.code, Path("out.tsv").read_text()) == (2, "reviewed")
        assert "was edited" in refused.err


def test_a_server_is_asked_again_and_the_earlier_output_is_kept(translate, server):
    translate()
    earlier = Path("out.tsv").read_bytes()
    server.respond = lambda prompt, body: (401, {"error": "no"})
    assert translate().code == 2
    assert not Path("out.tsv.translation/set-aside").exists()
    server.respond = lambda prompt, body: (503, {}) if "ana" in prompt else "anew"
    assert (translate().code, Path("out.tsv").read_bytes()) == (1, earlier)
    server.respond, server.requests = lambda prompt, body: "anew", []
    assert translate("--reuse").code == 0
    assert (rows_of("out.tsv")[1][1:3], len(server.requests)) == (["anew", "anew"], 1)
    [kept] = Path("out.tsv.translation/set-aside").glob("*/*out.tsv")
    assert kept.read_bytes() == earlier


def test_empty_and_cut_off_translations_are_reported_each_time(translate, server):
    cut = {"choices": [{"message": {"content": "SAY"}, "finish_reason": "length"}]}
    server.respond = lambda prompt, body: (200, cut) if "ana" in prompt else "<think>hm"
    for done in (translate(), translate("--reuse")):
        assert 'empty in 1 cell. The first is from in.tsv, row 2: "NA"' in done.err
        assert "cut off in 2 cells" in done.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--out", "./in.tsv"], "is the file to translate"),
        (["--out", "link.tsv"], "is the file to translate"),
        (["--out", "mine.tsv"], "was not written by this command"),
        (["--out", "out.txt"], "end the name in .tsv"),
        (["--column", "premis"], 'Did you mean "premise"'),
        (["--revision", "main"], "revision does not apply"),
        (["--to", " "], "target must not be empty"),
        (["--concurrency", "0"], "at least 1"),
    ],
)
def test_bad_input_is_refused_and_changes_no_file(translate, tmp_path, flags, message):
    Path("link.tsv").symlink_to("in.tsv")
    Path("mine.tsv").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    refused = translate(*flags)
    assert refused.code == 2
    assert message in refused.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(("card", "message"), [('{"format": 2}', "Upgrade"), ("[", "damaged")])
def test_a_newer_or_damaged_card_is_refused(translate, card, message):
    translate()
    Path("out.tsv.translation/card.json").write_text(card)
    assert message in translate().err

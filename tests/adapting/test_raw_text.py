"""A fix from dialect messages and standard text that are no translations of each other."""

import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import dialectgap
from dialectgap import InputError, Normaliser
from dialectgap.data.catalogue import load_benchmark

# Model-written. An entry is "standard/dialect", or the same in both.
ASKING = ["bitte/bittschee", "heute/heit", "morgen/morgn", "später/spada", "jetzt/jetzad"]
VERBS = {
    "buy": ["bestelle/bschtelle", "kaufe/koufe", "besorge/bsorge"],
    "cancel": ["storniere/schtorniere", "lösche/leschä", "entferne/entfeane"],
}
WHOSE = [*["meine/moine", "unsere/unsare", "diese/diase"] * 5, "keine/koine"]
THINGS = ["Karten/Kartn", "Blumen/Bluamen", "Bücher/Biacher", "Kartoffeln/Grumbian", "Lampen/Lampn"]
WHERE = ["für Anna/fiar Anna", "für Montag/fiar Mondag", "im Laden/im Lodn", "wieder/wiada"]


def sentences():
    chance, found = random.Random(0), {}
    while len(found) < 500:
        label = chance.choice(sorted(VERBS))
        entries = list(map(chance.choice, (ASKING, VERBS[label], WHOSE, THINGS, WHERE)))
        both = (" ".join(entry.split("/")[side] for entry in entries) for side in (0, -1))
        found[tuple(both)] = label
    return [(*both, label) for both, label in found.items()]


ALL = sentences()
STANDARD = [standard for standard, _, _ in ALL[:200] if "Kartoffeln" not in standard]
MESSAGES = [dialect for _, dialect, _ in ALL[200:350]]
HELD_OUT = ALL[400:]
pytestmark = pytest.mark.slow


def intent(text):
    return "cancel" if {"storniere", "lösche", "entferne"} & set(text.split()) else "buy"


def lines(name, texts):
    Path(name).write_text("\n".join(texts), encoding="utf-8")
    return name


@pytest.fixture
def flags(write_table):
    table = write_table(
        "train.csv", ["text", "label"], *([text, intent(text)] for text in STANDARD)
    )
    return "--dialect-text", f"South={lines('south.txt', MESSAGES)}", "--standard-text", table


@pytest.fixture
def function(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    return "--function", "test_raw_text:intent"


def test_it_finds_respelled_words_and_leaves_negations_names_and_the_standard():
    dialectgap.adapt(dialect_text=MESSAGES, standard_text=STANDARD, out="fix")
    fix = Normaliser.load("fix")
    assert fix("morgn leschä unsare Bluamen fiar Anna") == "morgen lösche unsere Blumen für Anna"
    assert fix("morgn koufe koine Kartn fiar Karl") == "morgen kaufe koine Karten für Karl"
    assert all(fix(standard) == standard for standard, _, _ in HELD_OUT)


def test_standard_and_foreign_messages_are_counted_and_not_learned_from():
    english = [f"please send me the {n} tickets that we have already paid for" for n in range(50)]
    mixed = [*MESSAGES, *(standard for standard, _, _ in HELD_OUT), *english]
    found = dialectgap.adapt(dialect_text=mixed, standard_text=STANDARD, out="fix")
    assert found.dialect_share == pytest.approx(50, abs=2)
    assert "please" not in found.unpaired.unplaced
    assert Normaliser.load("fix")(english[0]) == english[0]


def test_without_a_test_set_it_reports_changed_answers_and_claims_no_gain(cli, flags, function):
    found = cli("adapt", *flags, *function, "--out", "fix", "--json").json
    found, fix = found["adaptation"], Normaliser.load("fix")
    changed = sum(intent(fix(text)) != intent(text) for text in MESSAGES)
    assert changed > 50
    assert found["answers_changed"]["points"] == pytest.approx(100 * changed / len(MESSAGES))
    assert (found["gain"], found["recommended"], found["dialect_share"]) == (None, False, 100)
    card = Path("fix/README.md").read_text(encoding="utf-8")
    assert all(part in card for part in ("no pairs", "of the answers", "grumbian", "not measured"))


def test_a_word_that_it_could_not_place_can_be_added_to_the_word_list(cli, flags):
    assert "grumbian" in cli("adapt", *flags, "--out", "fix").out
    with Path("fix/words.tsv").open("a", encoding="utf-8") as file:
        file.write("grumbian\tKartoffeln\nkoine\tkeine\tSouth\n")
    assert Normaliser.load("fix")("koufe koine Grumbian wiada") == "kaufe keine Kartoffeln wieder"
    assert "grumbian" not in cli("adapt", *flags, "--out", "fix").out


def test_a_test_set_shows_the_gain_without_the_messages_that_were_learned(
    cli, flags, function, write_table
):
    test = write_table("test.csv", ["text", "South", "label"], *map(list, ALL[340:]))
    measure = "--test", test, "--dialect-column", "South", *function
    found = cli("adapt", *flags, *measure, "--out", "fix", "--json").json["adaptation"]
    assert found["before"]["pairs"] == 150
    assert found["recommended"]
    assert found["after"]["variant_accuracy"] > 95
    assert "150 messages" in " ".join(cli("report", "fix", "--out", "page").out.split())
    assert "its words are guesses" in Path("page/report.html").read_text(encoding="utf-8")


def test_the_report_does_not_ask_for_a_word_that_was_added(cli, flags, function, write_table):
    cli("adapt", *flags, "--out", "fix")
    with Path("fix/words.tsv").open("a", encoding="utf-8") as file:
        file.write("grumbian\tKartoffeln\n")
    test = write_table("test.csv", ["text", "South", "label"], *map(list, HELD_OUT))
    cli("adapt", *flags, "--test", test, "--dialect-column", "South", *function, "--out", "fix")
    said = cli("report", "fix").out
    assert "words.tsv" in said
    assert "grumbian" not in said


def test_a_stored_fix_can_be_measured_later_on_a_test_set_that_overlaps_its_text(
    cli, flags, function, write_table
):
    cli("adapt", *flags, "--out", "fix")
    seen = [row for row in ALL[:40] if row[0] in STANDARD]
    test = write_table("test.csv", ["text", "South", "label"], *map(list, [*seen, *HELD_OUT]))
    measure = "--test", test, "--dialect-column", "South", *function
    found = cli("adapt", *flags, *measure, "--out", "fix", "--json").json["adaptation"]
    assert found["before"]["pairs"] == len(HELD_OUT)


@pytest.mark.parametrize("name", ["export.txt", "export.csv", "export.xlsx", "export.jsonl"])
def test_messages_in_a_table_give_the_same_fix(cli, name):
    table = pd.DataFrame({"ID": range(len(MESSAGES)), "User": "Reto", "Message": MESSAGES})
    if name.endswith("xlsx"):
        table.to_excel(name, index=False)
    elif name.endswith("jsonl"):
        table.to_json(name, orient="records", lines=True)
    else:
        table.to_csv(name, sep=";", index=False)
    cli("adapt", "--dialect-text", name, "--standard-text", lines("s.txt", STANDARD), "--out", "a")
    dialectgap.adapt(dialect_text=MESSAGES, standard_text=STANDARD, out="b")
    assert Normaliser.load("a").identity == Normaliser.load("b").identity


@pytest.mark.parametrize(
    ("name", "first", "said"),
    [
        ("chat.txt", "[04.03.26, 10:00:11] Reto: hoi", "begin with a number"),
        ("tickets.csv", "Ticket,Anfrage", 'no column "message"'),
    ],
)
def test_messages_that_are_mixed_with_other_fields_are_refused(name, first, said):
    export = lines(name, [first, *(f"{n},{text}" for n, text in enumerate(MESSAGES))])
    with pytest.raises(InputError, match=said):
        dialectgap.adapt(dialect_text=export, standard_text=STANDARD, out="fix")


def test_the_order_of_the_texts_and_of_sets_makes_no_difference():
    for out, step in ("one", 1), ("two", -1):
        texts = "--dialect-text", lines("d.txt", MESSAGES[::step])
        texts += "--standard-text", lines("s.txt", STANDARD[::step])
        command = sys.executable, "-m", "dialectgap", "adapt", *texts, "--out", out
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": str(step + 2)}, check=True)
    assert Normaliser.load("one").identity == Normaliser.load("two").identity


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"standard_text": ()}, "--standard-text"),
        ({"standard_text": STANDARD[:10]}, "10 distinct standard sentences"),
        ({"dialect_text": [standard for standard, _, _ in HELD_OUT]}, "0 look like dialect"),
        ({"dialect_text": STANDARD, "standard_text": MESSAGES + STANDARD}, "swapped"),
        (
            {"standard_text": [t[::-1] for t in STANDARD]},
            "no language that has a published word list",
        ),
        ({"benchmark": "xsid-de"}, "--test"),
        ({"system": intent, "scorer": lambda item, answer: 1}, "--task text"),
        ({"system": intent, "folds": 3}, "--folds needs pairs"),
    ],
)
def test_what_cannot_be_learned_from_is_refused(options, said):
    given = {"dialect_text": MESSAGES, "standard_text": STANDARD} | options
    with pytest.raises(InputError, match=said):
        dialectgap.adapt(**given, out="fix")
    assert not Path("fix/normaliser.json").exists()


def test_such_a_fix_is_no_model_for_a_simulation(flags):
    dialectgap.adapt(dialect_text=MESSAGES, standard_text=flags[-1], out="fix")
    with pytest.raises(InputError, match="without pairs"):
        dialectgap.simulate(dialectgap.read_benchmark(flags[-1]), like="fix", out="simulated")


def test_a_word_stays_if_it_stands_where_a_negation_does():
    # The dialect's "kaufa" negates, though it looks like "kaufen" and stands where that does.
    standard = [f"{text} {('nicht', 'kaufen')[n % 2]}" for n, text in enumerate(STANDARD)]
    messages = [f"{text} {('kaufa', 'poln')[n % 2]}" for n, text in enumerate(MESSAGES)]
    dialectgap.adapt(dialect_text=messages, standard_text=standard, out="fix")
    assert Normaliser.load("fix")("morgn leschä unsare Kartn kaufa").endswith("unsere Karten kaufa")


def sundanese_guesses(messages):
    """Return the word list of a fix from a slice of NusaX, past the standard text's 300."""
    pairs, dialect = load_benchmark("nusax:train"), "Sundanese"
    wanted = range(len(pairs.standard))[messages]
    dialectgap.adapt(
        dialect_text=[
            v.texts[0] for v in pairs.variants if v.dialect == dialect and v.standard in wanted
        ],
        standard_text=[example.texts[0] for example in pairs.standard[:300]],
        out="fix",
    )
    rows = Path("fix/words.tsv").read_text(encoding="utf-8").splitlines()[1:]
    return dict(row.split("\t")[:2] for row in rows)


def test_a_frequent_word_is_found_though_it_is_spelled_unlike_the_standard(catalogue):
    guesses = sundanese_guesses(slice(300, 500))
    expected = {"sareng": "dan", "ieu": "ini", "tuang": "makan", "rasana": "rasanya"}
    assert expected.items() <= guesses.items()
    assert not {"teu", "henteu", "moal"} & guesses.keys()


@pytest.mark.parametrize("messages", [slice(300, 400), slice(400, 500)])
def test_a_rare_negation_stays_when_there_are_few_messages(catalogue, messages):
    sundanese_guesses(messages)
    fixed = Normaliser.load("fix")("abdi henteu resep, rasana teu raos, moal ka dieu deui")
    assert {"henteu", "teu", "moal", "rasanya"} <= set(fixed.split())


def test_a_common_standard_word_is_not_replaced_by_an_unlike_one():
    # The messages have "mach" wherever the standard text has "bitte".
    messages = [text.replace("bittschee", "mach") for text in MESSAGES]
    dialectgap.adapt(dialect_text=messages, standard_text=STANDARD, out="fix")
    assert Normaliser.load("fix")("mach leschä unsare Kartn") == "mach lösche unsere Karten"


def test_a_name_is_not_replaced_by_another_that_stands_in_its_places():
    messages = [text.replace("Anna", "Uschi") for text in MESSAGES]
    dialectgap.adapt(dialect_text=messages, standard_text=STANDARD, out="fix")
    assert Normaliser.load("fix")("leschä unsare Kartn fiar Uschi").endswith("Karten für Uschi")


@pytest.mark.parametrize(
    ("in_standard_text", "in_messages", "every"),
    [
        ("Montag", "Sonntag", 1),  # It is spelled alike, and about as frequent in German.
        ("Karten", "Kerzen", 1),
        ("wieder", "nochmals", 1),
        ("wieder", "lieda", 1),  # It only rhymes.
        ("Karten", "Karte", 1),
        ("Karten", "Unkarten", 1),
        ("Karten", "Päckli", 1),  # It is in no list, and the other things fit its places too.
        ("Laden", "Gschäftle", 2),  # It is in no list, but the messages have "Laden" too.
    ],
)
def test_a_word_is_not_replaced_just_because_another_stands_in_its_places(
    in_standard_text, in_messages, every
):
    forms = {"Montag": "Mondag", "Karten": "Kartn", "wieder": "wiada", "Laden": "Lodn"}
    usual = forms[in_standard_text]
    messages = [
        text.replace(usual, in_standard_text if n % every else in_messages).lower()
        for n, text in enumerate(MESSAGES)
    ]
    dialectgap.adapt(dialect_text=messages, standard_text=map(str.lower, STANDARD), out="fix")
    fix, word = Normaliser.load("fix"), in_messages.lower()
    fixed = [fix(text) for text in messages if word in text.split()]
    assert all(word in text.split() for text in fixed)
    assert any("unsere" in text for text in fixed)


def test_numbers_units_and_commands_keep_their_meaning_in_norwegian(catalogue):
    messages = [variant.texts[0] for variant in load_benchmark("xsid-no").variants]
    dialectgap.adapt(dialect_text=messages, standard_text=load_benchmark("xsid-no:dev"), out="fix")
    rows = Path("fix/words.tsv").read_text(encoding="utf-8").splitlines()[1:]
    guesses = dict(row.split("\t")[:2] for row in rows)
    assert guesses["kordan"] == "hvordan"
    assert not {"null", "tretten", "avlys"} & guesses.keys()
    assert guesses.get("tima") != "minutter"


def test_a_word_does_not_become_its_opposite_which_is_spelled_almost_alike():
    # The standard text has only "anmelden" (sign up), and the messages "abmelden" (cancel).
    standard = [text.replace("besorge", "anmelden") for text in STANDARD]
    messages = [text.replace("bsorge", "abmeldn") for text in MESSAGES]
    dialectgap.adapt(dialect_text=messages, standard_text=standard, out="fix")
    assert Normaliser.load("fix")("morgn abmeldn unsare Kartn").startswith("morgen ab")


def test_a_common_german_word_is_not_taken_for_a_clipped_one():
    standard = [text.replace("wieder", "lange") for text in STANDARD]
    messages = [text.replace("wiada", "lang") for text in MESSAGES]
    dialectgap.adapt(dialect_text=messages, standard_text=standard, out="fix")
    assert Normaliser.load("fix")("morgn koufe unsare Kartn lang").endswith("unsere Karten lang")


def test_text_column_names_the_messages_beside_plain_standard_text(cli, write_table):
    table = write_table("export.csv", ["Ticket", "Anfrage"], *map(list, enumerate(MESSAGES)))
    texts = "--dialect-text", table, "--standard-text", lines("s.txt", STANDARD)
    assert "150 messages" in cli("adapt", *texts, "--text-column", "Anfrage", "--out", "fix").out


def test_rare_standard_words_of_arabic_messages_are_left_alone(catalogue):
    pairs = load_benchmark("sib200-ar:train")
    standard = [example.texts[0] for example in pairs.standard]
    messages = [variant.texts[0] for variant in pairs.variants if variant.standard >= 300]
    dialectgap.adapt(dialect_text=messages, standard_text=standard[:300], out="fix")
    fix = Normaliser.load("fix")
    assert sum(fix(text) != text for text in standard[300:]) <= 0.02 * len(standard[300:])


def test_standard_text_on_other_topics_is_refused(catalogue, outside_data):
    # Swiss oral history, and commands to a voice assistant.
    corpus = (outside_data / "corpora/normalisation/archimob/train.norm").read_text("utf-8")
    sentences = (part.strip().splitlines() for part in re.split(r"\n\s*\n", corpus)[:4000])
    messages = [" ".join(line.split("\t")[0] for line in lines) for lines in sentences]
    with pytest.raises(InputError, match="on the same topics"):
        dialectgap.adapt(
            dialect_text=messages, standard_text=load_benchmark("xsid-de:dev"), out="f"
        )

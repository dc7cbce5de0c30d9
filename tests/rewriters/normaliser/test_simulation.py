"""The normaliser's model, run backwards. conftest.py has the dialect's rules."""

import pytest

from dialectgap import Normaliser
from dialectgap.rewriters.normaliser.learning import learn
from dialectgap.rewriters.normaliser.pairs import Pair
from dialectgap.rewriters.normaliser.simulation import Simulator

SEEDS = range(40)


def rewrites(normaliser, text, dialect="North"):
    simulator = Simulator(normaliser, dialect)
    return [simulator.rewrite(text, seed) for seed in SEEDS]


def with_more(pairs, *more):
    return learn([*pairs, *(Pair(*both, "North") for both in more)])


def test_seen_words_take_their_dialect_forms(normaliser):
    found = rewrites(normaliser, "The children  are walking there, near somebody!")
    assert set(found) == {"De bairns  are walkin dere, near sum body!"}


def test_two_words_may_become_one(normaliser):
    found = rewrites(normaliser, "They want to walk.")
    assert found.count("They wanto walk.") > 30


def test_a_word_with_two_forms_takes_each_as_often_as_the_pairs_do(pairs):
    mixed = [
        Pair(p.standard, p.variant.replace("wee", "peerie") if n % 5 == 0 else p.variant, "North")
        for n, p in enumerate(pairs)
    ]
    simulator = Simulator(learn(mixed), "North")
    found = simulator.rewrite(" ".join(["little"] * 1000)).split()
    wee, peerie = (sum(word in p.variant for p in set(mixed)) for word in ("wee", "peerie"))
    assert set(found) == {"wee", "peerie"}
    assert found.count("peerie") / 1000 == pytest.approx(peerie / (wee + peerie), abs=0.05)


@pytest.fixture(scope="module")
def with_rare_words(pairs):
    verbs = ["jump", "cook", "melt", "bend", "hunt", "fold", "mend", "pack", "rest", "wash"]
    return with_more(pairs, *((f"We are {v}ing today.", f"We are {v}in today.") for v in verbs))


def test_an_unseen_word_is_respelled_as_rare_words_were(with_rare_words):
    assert rewrites(with_rare_words, "We are drifting.").count("We are driftin.") > 30


def test_an_unseen_word_stays_if_rare_words_did(pairs):
    nouns = ["ceiling", "pudding", "herring", "sibling", "morning"]
    plain = with_more(pairs, *((f"I kick the {n}.", f"I kick de {n}.") for n in nouns))
    assert set(rewrites(plain, "I kick the dumpling.")) == {"I kick de dumpling."}


@pytest.mark.parametrize(
    "kept",
    [
        *("12.5", "3rd", "Reading", "Little Rock", "THE", "{walking}", "[the walking]", "$walking"),
        *(
            "<walking>",
            "`the walking`",
            "https://the.example/walking",
            "walking.txt",
            "the_walking",
        ),
    ],
)
def test_numbers_names_placeholders_and_code_stay(with_rare_words, kept):
    found = rewrites(with_rare_words, f"We are walking near {kept} today.")
    assert set(found) == {f"We are walkin near {kept} today."}


def test_an_unseen_first_word_may_be_a_name_and_stays(with_rare_words):
    assert set(rewrites(with_rare_words, "Fleming is walking.")) == {"Fleming is walkin."}


def test_a_misaligned_pair_neither_drops_nor_invents_a_negation(pairs):
    faulty = with_more(
        pairs,
        ("We never paint the table.", "We gladly paint de table."),
        ("We often paint the wagon.", "We not paint de wagon."),
    )
    assert set(rewrites(faulty, "We never paint.")) == {"We never paint."}
    assert not any("not" in text.split() for text in rewrites(faulty, "We often paint."))


def test_a_word_does_not_become_another_standard_word_because_of_one_pair(pairs):
    faulty = with_more(pairs, ("We paint the cupboard today.", "We paint de children today."))
    assert not any("children" in text for text in rewrites(faulty, "We paint the cupboard."))


def test_german_nouns_change_and_names_do_not():
    nouns = ["Wecker", "Kalender", "Fernseher", "Computer", "Drucker", "Koffer", "Teller", "Keller"]
    frames = ["Ich sehe den {} heute nicht.", "Wo ist mein {} jetzt?", "Das ist ein {} für Peter."]
    texts = [frame.format(noun) for frame in frames for noun in nouns]
    texts += [f"Ich habe den {noun}." for noun in ("Bagger", "Hammer", "Sommer", "Winter")]
    ends = {"er ": "a ", "er.": "a."}
    pairs = [
        Pair(text, text.replace("er ", ends["er "]).replace("er.", ends["er."]), "Süd")
        for text in texts
    ]
    found = rewrites(learn(pairs), "Wecker und den Becher für Peter und Werner.", "Süd")
    assert {text.replace("Becha", "Becher") for text in found} == {
        "Wecka und den Becher für Peter und Werner."
    }
    assert any("Becha" in text for text in found)


def test_changes_to_the_word_list_are_followed(normaliser, tmp_path):
    normaliser.save(tmp_path / "fix")
    listed = tmp_path / "fix" / "words.tsv"
    lines = [line for line in listed.read_text().splitlines() if not line.startswith("bairns")]
    listed.write_text("\n".join([*lines, "burn\tbrook\t\t", ""]))
    [text] = set(rewrites(Normaliser.load(tmp_path / "fix"), "the brook"))
    assert text == "de burn"
    assert "bairns" not in "".join(rewrites(Normaliser.load(tmp_path / "fix"), "the children"))

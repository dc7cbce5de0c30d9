from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from dialectgap.collect.collection import Informant, find_sentences
from dialectgap.collect.informants import Design, confounds, deal
from dialectgap.tasks.example import Example


def person(name, dialect, *sentences):
    return Informant(id=name, dialect=dialect, demographics={}, sentences=sentences)


@given(
    st.lists(st.sampled_from("ABC"), min_size=1, max_size=8),
    st.integers(8, 60),
    st.integers(0, 8),
    st.booleans(),
    st.integers(0, 5),
)
def test_a_deal_is_even_and_complete_whatever_the_order_of_the_rows(
    dialects, size, shared, every_dialect, seed
):
    people = [person(f"i{n}", dialect) for n, dialect in enumerate(dialects)]
    sentences = [f"s{n}" for n in range(size)]
    design = Design(informants="i.csv", shared=shared, every_dialect=every_dialect, seed=seed)
    dealt = deal(sentences, people, design)
    assert dealt == deal(reversed(sentences), people, design)
    for dialect in set(dialects) if every_dialect else [None]:
        hands = [dealt[p.id] for p in people if dialect in (None, p.dialect)]
        copies = Counter(name for hand in hands for name in hand)
        assert sorted(copies.values()) == [1] * (size - shared) + [len(hands)] * shared
        assert max(map(len, hands)) - min(map(len, hands)) <= 1
    assert len(set.intersection(*dealt.values())) >= shared


def test_the_seed_changes_the_deal():
    people, sentences = [person("a", "A"), person("b", "B")], [f"s{n}" for n in range(30)]
    deals = [deal(sentences, people, Design(informants="i.csv", seed=n)) for n in (0, 1)]
    assert deals[0] != deals[1]


def test_a_crossed_design_with_two_informants_a_dialect_has_no_confound():
    people = [person("a", "A", "1"), person("b", "A", "2"), person("c", "B", "1", "2")]
    assert confounds([*people, person("d", "B", "2")]) == []
    [alone] = confounds(people)
    assert "(B)" in alone
    [apart] = confounds([*people, person("d", "B", "3")])
    assert "2 of 3 sentences in common" in apart


def test_spellings_of_a_source_are_one_sentence_and_other_wordings_are_not():
    rows = [
        ("p1", "The take-off was rough."),
        ("p1", "The takeoff was rough"),
        ("p1", "The take-off was rough."),
        ("p2", "The take-off was rough."),
        ("p3", "It was rough."),
        ("p3", "It was not rough."),
    ]
    standard = [Example(texts=(text, "h"), label="neutral", source=s) for s, text in rows]
    assert find_sentences(standard) == {
        "p1": ("The take-off was rough.", (0, 1, 2)),
        "p2": ("The take-off was rough.", (3,)),
        "p3/1": ("It was not rough.", (5,)),
        "p3/2": ("It was rough.", (4,)),
    }

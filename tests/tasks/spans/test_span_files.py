"""Tagged tokens are read alike from every layout, and bad ones are refused."""

import json
from pathlib import Path

import pytest

from dialectgap import InputError, Predictions, evaluate, read_benchmark

READ = [("# one in New York", "O O O B-LOC I-LOC"), ('#go " Ann', "B-TAG O I-PER")]
NAMES = ["O", "B-LOC", "I-LOC", "B-TAG", "I-PER"]
LISTS = [(tokens.split(), tags.split()) for tokens, tags in READ]
NUMBERED = [{"tokens": words, "ner_tags": [*map(NAMES.index, tags)]} for words, tags in LISTS]


def conll(line, above=""):
    blocks = (
        above + "".join(line.format(n, *both) for n, both in enumerate(zip(*each, strict=True), 1))
        for each in LISTS
    )
    return "\n".join(blocks)


def read(table, **options):
    benchmark = read_benchmark(table, task="spans", **options)
    return [(*example.texts, example.label) for example in benchmark.standard]


LAYOUTS = {
    "xsid.conll": conll("{}\t{}\tintent\t{}\n", "# text = one in York\n# a remark\n"),
    "two.tsv": conll("{1}\t{2}\n"),
    "two.bio": conll("{1} {2}\n"),
    "conll2003.txt": "-DOCSTART- -X- -X- O\n\n" + conll("{1} NN I-NP {2}\n"),
    "lists.jsonl": "\n".join(json.dumps({"text": "raw", "tokens": a, "tags": b}) for a, b in LISTS),
    "lists.tsv": "words\tlabels\n" + "".join(f"{a}\t{b}\n" for a, b in LISTS),
    "joined.tsv": "tokens\ttags\n" + "".join(f"{a}\t{b}\n" for a, b in READ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_tokens_and_tags(name):
    Path(name).write_text(LAYOUTS[name])
    assert read(name) == READ


def test_another_conll_column_is_named_by_its_number():
    Path("s.iob2").write_text(conll("{}\t{}\t{}\t-\n"))
    assert read("s.iob2", label_column="column3") == READ


def test_numbers_need_the_tags_names():
    Path("s.jsonl").write_text("\n".join(map(json.dumps, NUMBERED)))
    assert read("s.jsonl", labels=NAMES) == READ
    with pytest.raises(InputError, match=r'row 1: the tag "0" is not O.*--labels'):
        read("s.jsonl")


@pytest.mark.slow
def test_a_hugging_face_data_set_names_its_own_numbers():
    from datasets import ClassLabel, Dataset, Sequence

    data = Dataset.from_list(NUMBERED).cast_column("ner_tags", Sequence(ClassLabel(names=NAMES)))
    data.to_parquet("s.parquet")
    data.to_csv("s.csv")
    assert read(data) == read("s.parquet") == read("s.csv", labels=NAMES) == READ


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.tsv", "tokens\ttags\nin York\tB-LOC", "row 2: there are 1 tag for the 2 tokens"),
        ("s.conll", "in O\nYork S-LOC", '"S-LOC" is not O.*BIOES'),
        ("s.conll", "in O\nYork LOC", '"LOC" is not O, B-TYPE or I-TYPE'),
        ("s.conll", "in O\nYork\nnow O", "row 2: 1 column, but the first token has 2"),
        ("s.conll", "in\tO\nNew York\tB-LOC", '"New York" is empty or has a space'),
        ("s.tsv", "tokens\ttags\n['in', 'York'\tO B-LOC", "is empty or has a space"),
        ("s.conll", "in O\nYork O", "has no span"),
        ("s.tsv", "tokens\ttags\nNew\tB-LOC\nYork\tI-LOC", "every item has only one token"),
    ],
)
def test_a_bad_file_is_refused(name, content, message):
    Path(name).write_text(content)
    with pytest.raises(InputError, match=message):
        read(name)


def test_shifted_rows_are_found_although_the_sides_have_their_own_tags(sides, trips):
    assert not trips.doubts
    shifted = [row | {"id": n} for n, row in enumerate(sides[1][:20] + sides[1][21:])]
    Path("v.jsonl").write_text("\n".join(map(json.dumps, shifted)))
    [doubt] = read_benchmark("s.jsonl", "v.jsonl", task="spans").doubts
    assert doubt.voids_gap
    assert "shifted by 1" in doubt.message


def predictions(rows, answer, name="p.jsonl"):
    lines = (json.dumps(row | {"prediction": answer(row["tokens"])}) for row in rows)
    Path(name).write_text("\n".join(lines))
    return name


def test_a_file_matched_by_text_or_id_gives_the_functions_result(sides, trips, tagger):
    expected = evaluate(trips, tagger)[0].gap
    files = [predictions(rows[::-1], tagger, f"p{n}.jsonl") for n, rows in enumerate(sides)]
    for match_by in ("text", "id"):
        assert evaluate(trips, Predictions(*files, match_by=match_by))[0].gap == expected


def test_a_file_with_too_few_tags_or_other_types_is_refused(sides, trips, tagger):
    rows = [*sides[0], *sides[1]]
    with pytest.raises(InputError, match=r"p.jsonl, row 1: there are \d+ tags for"):
        evaluate(trips, Predictions(predictions(rows, lambda tokens: tagger(tokens)[1:])))
    renamed = predictions(
        sides[1], lambda tokens: [t.replace("day", "date") for t in tagger(tokens)]
    )
    with pytest.raises(InputError, match='the type "date" is not the benchmark'):
        evaluate(trips, Predictions(predictions(sides[0], tagger, "standard.jsonl"), renamed))

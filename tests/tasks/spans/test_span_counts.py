"""Gold tags that differ too much between the sides."""

import pytest

import dialectgap


@pytest.mark.parametrize(
    ("last", "doubts"), [("B-city", []), ("O", ["span-counts"]), ("B-town", ["span-counts"])]
)
def test_a_dialect_that_lacks_many_spans_of_a_type_is_in_doubt(
    write_table, sentences, last, doubts
):
    for name, ending in {"s.csv": "", "v.csv": "h"}.items():
        rows = []
        for n, text in enumerate(sentences[:60]):
            tag = last if ending and n >= 30 else "B-city"
            rows.append((n, text + ending, "O " * text.count(" ") + tag))
        write_table(name, ("id", "tokens", "tags"), *rows)
    benchmark = dialectgap.read_benchmark("s.csv", "v.csv", task="spans")
    assert [doubt.check for doubt in benchmark.doubts] == doubts

"""A benchmark of each kind of task, and one function that answers them all."""

import json
from pathlib import Path

import pandas as pd
import pytest

SIZE = 24
"""Sources in each set. The dialect spells `house` as `hoose` in the first half of them."""
_LAYOUTS = {
    "choice": """task = "choice"
        columns.texts = ["premise", "question"]
        asking = { untranslated = ["question"], hypothesis = "So: {label}" }""",
    "number": 'match = "number"',
    "exact": 'match = "exact"',
    "f1": 'match = "f1"',
    "label": "",
}


def _row(kind, n, house):
    """Model-written."""
    if kind == "choice":
        options = [f"a red door {n}", f"a blue gate {n}"] + [f"a tall tree {n}"] * (n % 3 == 0)
        options[n % 2] = f"the {house} {n}"
        texts = {"premise": f"Ann walked home on day {n}.", "question": ("cause", "effect")[n % 2]}
        return texts | dict(zip("ABC", options, strict=False)) | {"answer": "AB"[n % 2]}
    if kind == "number":
        return {"question": f"A {house} has {n} rooms. And two?", "answer": 2 * n}
    if kind == "label":
        return {"text": f"My {house} is number {n}", "label": ("even", "odd")[n % 2]}
    golds = [f"the old house {n}", f"number {n}"] + [f"the auld hoose {n}"] * (house == "hoose")
    texts = {"context": f"Ann lives in the old {house} {n}.", "question": f"Where, on day {n}?"}
    return texts | {"answer": json.dumps(golds)}


@pytest.fixture(autouse=True)
def sets(_isolated):
    """Write KIND.toml and its two tables for each kind, and return the benchmark files."""
    for kind, keys in _LAYOUTS.items():
        for side, word in (("s", "house"), ("v", "hoose")):
            rows = [
                {"id": n, **_row(kind, n, word if n < SIZE / 2 else "house")} for n in range(SIZE)
            ]
            pd.DataFrame(rows).to_csv(f"{kind}-{side}.csv", index=False)
        files = f"""standard.file = "{kind}-s.csv"
            variants = [{{ file = "{kind}-v.csv", dialect = "Scots" }}]"""
        Path(f"{kind}.toml").write_text(f'language = "en"\n{keys}\n{files}\n')
    return [f"{kind}.toml" for kind in _LAYOUTS]


@pytest.fixture
def system():
    """Right on the standard. On `hoose` it is wrong or, by token F1, scores 0.4."""

    def answer(text, *more):
        n = int("".join(filter(str.isdigit, text)))
        if more[1:]:
            question, options = more
            assert question in ("cause", "effect")
            assert all(options)
            knows = any("house" in option.lower() for option in options)
            return {
                options[n % 2]: 0.8 if knows else 0.3,
                options[1 - n % 2]: 0.2 if knows else 0.7,
            }
        knows = "house" in text.lower()
        if more:
            return f"The old house {n}." if knows else "house"
        return (
            2 * n + (not knows) if "rooms" in text.lower() else ("even", "odd")[(n + 1 - knows) % 2]
        )

    return answer

"""A run's benchmark as one table with a row for each pair: what every analysis starts from."""

from collections.abc import Sequence

import pandas as pd

from dialectgap.runs.run import Run
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example

_OF_A_REWRITE = ("informant", "change_type")


def pair_frame(run: Run, benchmark: Benchmark) -> pd.DataFrame:
    """Return a row for each variant, in the benchmark's order.

    The columns are `source`, `dialect` and `label`; then, for each of `standard_` and `variant_`,
    the task's texts, `prediction` ("" if unanswered), `correct` and `p_gold` (NaN if unknown);
    then the benchmark's own columns ("" where a row has none), such as `informant`.
    """
    variants = benchmark.variants
    standard = [benchmark.standard[variant.standard] for variant in variants]
    columns: dict[str, Sequence[object]] = {
        "source": [variant.source for variant in variants],
        "dialect": [variant.dialect for variant in variants],
        "label": [variant.label for variant in variants],
    }
    for side, examples in (("standard", standard), ("variant", variants)):
        columns |= {f"{side}_{name}": cells for name, cells in _side(run, examples).items()}
    # Whoever labelled the standard item did not write its variant.
    inherited = ({k: c for k, c in s.columns.items() if k not in _OF_A_REWRITE} for s in standard)
    own = [{**cells, **v.columns} for cells, v in zip(inherited, variants, strict=True)]
    for name in sorted({name for cells in own for name in cells} - {"dialect"}):
        columns[f"column_{name}" if name in columns else name] = [c.get(name, "") for c in own]
    return pd.DataFrame(columns)


def _side(run: Run, examples: Sequence[Example]) -> dict[str, Sequence[object]]:
    answers = [(example.label, run.prediction(example)) for example in examples]
    fields = enumerate(run.manifest.task.fields)
    return {
        **{field: [example.texts[n] for example in examples] for n, field in fields},
        "prediction": [answer.label or "" for _, answer in answers],
        "correct": [answer.label == gold for gold, answer in answers],
        "p_gold": [
            (answer.probabilities or {}).get(gold, float("nan")) for gold, answer in answers
        ],
    }

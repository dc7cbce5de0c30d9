import pandas as pd
import pytest

import dialectgap


@pytest.fixture
def results():
    """A system that is always right, except on 30% of the sentences of a small dialect."""
    texts = [f"{'yes' if n % 2 else 'no'} says number {n} of {n * 7919}" for n in range(400)]
    standard = pd.DataFrame({"id": range(400), "text": texts, "label": ["no", "yes"] * 200})
    large, small = standard.assign(text=[f"{text} eh" for text in texts]), standard[:60].copy()
    small["text"] += [" hard"] * 18 + [" easy"] * 42
    benchmark = dialectgap.read_benchmark(standard, {"Large": large, "Small": small})
    return dialectgap.evaluate(
        benchmark, lambda t: None if "hard" in t else t.split()[0], out="run"
    )


def test_a_gate_in_python_is_false_when_it_fails(results):
    assert results.gate(max_gap=5, min_accuracy=90)
    assert not results.gate(max_gap=1)
    assert str(results.gate(max_gap=1)).startswith("FAIL")
    with pytest.raises(dialectgap.InputError, match="needs a limit"):
        results.gate()


def test_a_small_dialect_cannot_hide_in_the_total(results, cli, tmp_path):
    decision = results.gate(max_gap=5, min_accuracy=90, dialects=True)
    failed = {(c.dialect, c.outcome) for c in decision.checks if c.outcome != "passed"}
    assert failed == {("Small", "proven_gap"), ("Small", "low_accuracy")}
    files = set(tmp_path.rglob("*"))
    assert cli("gate", "run", "--max-gap", 5).code == 0
    outcome = cli("gate", "run", "--max-gap", 5, "--gate-dialects")
    assert (outcome.code, "FAIL standard · Small" in outcome.out) == (3, True)
    assert set(tmp_path.rglob("*")) == files
    assert cli("gate", "run").code == cli("gate", "run", "--gate-dialects").code == 2

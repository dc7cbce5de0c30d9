"""What is said of a result does not depend on a list of known metrics."""

import re
from pathlib import Path

import pytest

import dialectgap
from dialectgap.tasks.label import LabelTask
from dialectgap.tasks.metric import ACCURACY, MeanScore


@pytest.mark.slow
def test_a_new_metric_is_named_as_it_is_written(make_benchmark, monkeypatch, cli):
    monkeypatch.setattr(LabelTask, "metric", MeanScore("chrF {2}", ACCURACY.scorer))
    labels = "yes", "no"
    rows = [(f"{labels[n % 2]} {n}", labels[n % 2], f"{labels[n % 3 % 2]} {n}h") for n in range(30)]
    dialectgap.evaluate(make_benchmark("own", rows), lambda text: text.split()[0], out="run")
    outcomes = [cli("report", "run", "--full", "--out", "out"), cli("compare", "run", "run")]
    outcomes.append(cli("leaderboard", "run", "--out", "out"))
    said = [" ".join(each.out.split()) for each in outcomes]
    said += [Path("out", name).read_text("utf-8") for name in ("report.html", "leaderboard.html")]
    for text in said:
        assert "chrF {2}" in text
        assert not re.findall(r"\b(?:Chrf|ChrF|(?<!-)[Aa]ccurac(?:y|ies))\b", text)

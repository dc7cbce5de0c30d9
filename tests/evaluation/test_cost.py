"""`--dry-run` counts requests, and `--precision` saves them."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from dialectgap.evaluation.precision import until_precise
from dialectgap.stats.intervals import mean_difference

TABLES = "--standard", "s.csv", "--variant", "v.csv"


@pytest.fixture
def served(cli, write_set, sentences, server):
    """`evaluate` on 1,000 pairs, with a server that gets every tenth wrong in dialect."""
    write_set(["a", "b"] * 500)
    numbers = {text: n for n, text in enumerate(sentences)}

    def respond(prompt, body):
        text = prompt.splitlines()[-2].removeprefix("Text: ")
        n = numbers[text.replace("h", "")]
        return "ab"[(n + ("h" in text and n % 10 == 0)) % 2]

    server.respond = respond
    model = "--model", "m", "--base-url", server.url, "--out", "run", "--json"
    return lambda *flags: cli("evaluate", *TABLES, *model, *flags).json


@pytest.mark.slow
def test_a_dry_run_counts_what_the_real_one_sends(served, server):
    [cost] = served("--limit", 30, "--dry-run")["dry_run"]
    assert not server.requests and not Path("run").exists()
    served("--limit", 30)
    assert cost["requests"] == len(server.requests) == 60
    assert cost["prompt_tokens"] == round(sum(map(len, server.prompts)) / 4)
    assert served("--limit", 50, "--dry-run")["dry_run"][0]["requests"] == 100
    assert served("--limit", 50, "--dry-run", "--reuse")["dry_run"][0]["requests"] == 40
    assert len(server.requests) == 60


def test_a_dry_run_counts_a_translator_and_a_judge(cli, sentences, server):
    Path("s.txt").write_text("\n".join(sentences[:10]))
    Path("v.txt").write_text("\n".join(f"{text}h" for text in sentences[:10]))
    Path("j.toml").write_text(f'model="j"\nbase_url="{server.url}"\nscale=[0,1]\nrubric="Good?"')
    flags = "--standard", "s.txt", "--variant", "v.txt", "--model", "m", "--base-url", server.url
    translator = "--translate", "t", "--translate-from", "de", "--translate-base-url", server.url
    said = cli("evaluate", *flags, *translator, "--judge", "j.toml", "--dry-run").out
    assert "translator, t: 20 requests" in said and said.count("at most 20 requests") == 2
    assert not server.requests


@pytest.mark.slow
def test_precision_stops_early_and_a_smaller_one_continues(served, server):
    [rough] = served("--precision", 6)["results"]
    assert len(server.requests) == 2 * rough["gap"]["sources"] < 600
    [fine] = served("--precision", 3.5)["results"]
    gap = fine["gap"]
    assert rough["gap"]["sources"] < gap["sources"] == len(server.requests) / 2 < 1000
    assert max(gap["high"] - gap["points"], gap["points"] - gap["low"]) <= 3.5
    assert served("--precision", 3.5, "--fresh")["results"][0]["gap"] == gap
    [whole] = served("--precision", 0.5, "--limit", 120)["results"]
    assert whole["gap"]["sources"] == 120 and "is not known to within" in " ".join(whole["notes"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("worse", "better", "points"),
    [(0.15, 0.05, 5), (0.06, 0.04, 3), (0.3, 0.05, 4), (0.1, 0.01, 3)],
)
def test_stopping_on_the_width_keeps_the_intervals_coverage(worse, better, points, monkeypatch):
    monkeypatch.setattr("dialectgap.evaluation.precision.replace", lambda kept, **changes: kept)
    generator, covered = np.random.default_rng(0), 0
    sources = [SimpleNamespace(source=n) for n in range(2000)]
    benchmark = SimpleNamespace(variants=sources, sample=lambda size, seed: size)
    for _ in range(1000):
        drops = generator.choice([1, -1, 0], 2000, p=[worse, better, 1 - worse - better])

        def answer(size, drops=drops):
            found = mean_difference(drops[:size])
            gap = SimpleNamespace(**vars(found), pooled=found)
            return SimpleNamespace(gap=gap, benchmark=SimpleNamespace(gap=gap, notes=()))

        gap = until_precise(benchmark, points, 0, answer).gap
        covered += gap.low <= 100 * (worse - better) <= gap.high
    assert 930 <= covered <= 970, covered

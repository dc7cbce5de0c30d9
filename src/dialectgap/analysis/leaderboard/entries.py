"""A run's result on one benchmark, cut down to what a leaderboard needs, so that many fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from dialectgap.analysis.caveats import Caveat, find_caveats, voids_gap
from dialectgap.analysis.scored import Metric, Scored
from dialectgap.analysis.seeds import item_key
from dialectgap.analysis.signature import identify
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.storage.hashing import digest
from dialectgap.storage.model_folder import TRAINING_KEYS, training_of, weights_digest
from dialectgap.tasks.example import Example
from dialectgap.tasks.task import Task

ANSWER_HASHES = frozenset({"predictions", "scores"})
"""The settings by which prediction files and imports are known. They change with the items."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Entry:
    """One run on one benchmark."""

    run: Path
    name: str
    signature: str
    settings: Mapping[str, Any]
    """All that the run says about its system and that affects the answers, apart from the seed."""
    seed: str | None
    """The seed of the training or of the sampled replies, if the system has one."""
    stated_system: str | None = None
    """The system that the user or a study says this is a run of, whatever its name and settings."""
    benchmark: str
    task: Task
    metric: Metric
    matching: Mapping[str, str]
    items: pd.DataFrame
    """The columns of `Scored.items` that a gap needs. `key` is a hash of an item's content, which
    lasts for this process, and `rewritten` tells whether a pair's two sides differ."""
    caveats: tuple[Caveat, ...]
    notes: tuple[str, ...]

    @property
    def paired(self) -> bool:
        """Whether the items are pairs."""
        return "variant_score" in self.items

    @property
    def nothing_measured(self) -> bool:
        """Whether its gap is meaningless."""
        return self.paired and any(map(voids_gap, self.caveats))

    @property
    def known_by_name(self) -> bool:
        """Whether only its name can show which system it is on another benchmark."""
        return bool(self.stated_system or ANSWER_HASHES & self.settings.keys())

    @cached_property
    def system(self) -> str:
        """A key that the seeds of one system share, whatever they are called."""
        if self.stated_system:
            return digest([self.stated_system])
        return digest([self.settings, self.name if self.seed is None else None])


def entry_of(scored: Scored) -> Entry:
    """Return a run's result on a benchmark as an entry."""
    signed = identify(scored)
    settings, seed = _settings_and_seed(scored)
    return Entry(
        run=scored.run.root,
        name=signed.system,
        signature=signed.signature,
        settings=settings,
        seed=seed,
        benchmark=signed.benchmark,
        task=scored.benchmark.task,
        metric=scored.metric,
        matching=scored.matching,
        items=_items(scored),
        caveats=tuple(find_caveats(scored)),
        notes=scored.benchmark.notes,
    )


def _items(scored: Scored) -> pd.DataFrame:
    # `Scored.items` has many more columns, and would take most of a leaderboard's time.
    benchmark, variants = scored.benchmark, scored.benchmark.variants

    def side(name: str, examples: Sequence[Example], answers: Sequence[Prediction]) -> pd.DataFrame:
        labels = [answer.label for answer in answers]
        columns = {
            "source": [example.source for example in examples],
            "key": [hash(item_key(example)) for example in examples],
            f"{name}_score": list(map(float, map(benchmark.task.metric.score, examples, labels))),
            f"{name}_prediction": [label or "" for label in labels],
        }
        return pd.DataFrame(columns)

    standard = side("standard", benchmark.standard, scored.predictions[0])
    if not variants:
        return standard.assign(dialect="", rewritten=False)
    pairs = side("variant", variants, scored.predictions[1])
    originals = standard.iloc[[variant.standard for variant in variants]].reset_index(drop=True)
    return pairs.join(originals.filter(like="standard_")).assign(
        key=list(map(hash, zip(originals["key"].tolist(), pairs["key"].tolist(), strict=True))),
        rewritten=(originals["key"] != pairs["key"]) & bool(benchmark.task.fields),
        dialect=[variant.dialect for variant in variants],
        informant=[variant.columns.get("informant", "") for variant in variants],
    )


def _settings_and_seed(scored: Scored) -> tuple[dict[str, Any], str | None]:
    manifest = scored.run.manifest
    predictions = [each for side in scored.predictions for each in side]
    sittings = [manifest.sittings[n].settings for n in sorted({p.sitting for p in predictions})]
    used: dict[str, set[str | None]] = {
        "dtype": {each.get("dtype") for each in sittings},
        "served_model": {each.served_model for each in predictions},
        "parser": set(manifest.readers if "parser" in manifest.system.identity else ()),
    }
    settings = dict(manifest.system.identity)
    settings |= {k: "+".join(sorted(filter(None, v))) for k, v in used.items() if any(v)}
    if settings.get("temperature") and "seed" in settings:
        return settings, str(settings.pop("seed"))
    if "weights" in settings and (training := _training(manifest.system, sittings)):
        del settings["weights"]
        return settings | {"training": training["training"]}, training["training_seed"]
    return settings, None


def _training(card: SystemCard, sittings: list[Mapping[str, str]]) -> Mapping[str, str]:
    """Return how `train` made a run's model, or nothing if that is not known for sure."""
    for settings in sittings:
        if all(key in settings for key in TRAINING_KEYS):
            return settings
    # Earlier releases did not record it. The model's folder does, if it still has these weights.
    folder = Path(str((card.recipe or {}).get("name", "")))
    training = training_of(folder) if folder.is_absolute() else {}
    try:
        return training if training and weights_digest(folder) == card.identity["weights"] else {}
    except OSError:
        return {}

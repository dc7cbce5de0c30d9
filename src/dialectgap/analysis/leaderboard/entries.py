"""A run's result on one benchmark, cut down to what a leaderboard needs, so that many fit."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from dialectgap.analysis.caveats import Caveat, find_caveats, voids_gap
from dialectgap.analysis.gate import beats_chance
from dialectgap.analysis.scored import ScoredRun
from dialectgap.analysis.scores import Scores
from dialectgap.storage.files import digest
from dialectgap.storage.model_folder import TRAINING_KEYS, training_of, weights_digest
from dialectgap.tasks.metric import ACCURACY, MEAN_SCORE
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
    scoring_rules: Mapping[str, str]
    scores: Scores
    caveats: tuple[Caveat, ...]
    notes: tuple[str, ...]
    at_chance: bool
    """Whether it has pairs, and is not clearly above chance in the standard."""

    @cached_property
    def keys(self) -> Counter[int]:
        """How often it has each item, by a hash of the item's content."""
        return Counter(self.scores.items["key"].tolist())

    @property
    def scoring(self) -> tuple[str, Mapping[str, str]]:
        """What must be equal for two runs' figures to be compared."""
        name = self.scores.metric.name  # An imported score may be an accuracy.
        return ACCURACY.name if name == MEAN_SCORE else name, self.scoring_rules

    @property
    def nothing_measured(self) -> bool:
        """Whether its gap is meaningless."""
        return self.scores.paired and any(map(voids_gap, self.caveats))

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


def entry_of(scored: ScoredRun) -> Entry:
    """Return a run's result on a benchmark as an entry."""
    signed = scored.signed
    settings, seed = _settings_and_seed(scored)
    return Entry(
        run=scored.run.root,
        name=signed.system,
        signature=signed.signature,
        settings=settings,
        seed=seed,
        benchmark=signed.benchmark,
        task=scored.benchmark.task,
        scoring_rules=scored.benchmark.scoring_rules,
        scores=scored.scores,
        caveats=tuple(find_caveats(scored)),
        notes=scored.benchmark.notes,
        at_chance=scored.scores.paired and not beats_chance(scored),
    )


def _settings_and_seed(scored: ScoredRun) -> tuple[dict[str, Any], str | None]:
    settings = dict(scored.settings)
    if settings.get("temperature") and "seed" in settings:
        return settings, str(settings.pop("seed"))
    if "weights" in settings and (training := _training(scored)):
        del settings["weights"]
        return settings | {"training": training["training"]}, training["training_seed"]
    return settings, None


def _training(scored: ScoredRun) -> Mapping[str, str]:
    """Return how `train` made a run's model, or nothing if that is not known for sure."""
    for settings in scored.recorded_settings:
        if all(key in settings for key in TRAINING_KEYS):
            return settings
    # Some stored runs do not record it. The model's folder does, if it still has these weights.
    card = scored.run.manifest.system
    folder = Path(str((card.recipe or {}).get("name", "")))
    training = training_of(folder) if folder.is_absolute() else {}
    try:
        return training if training and weights_digest(folder) == card.identity["weights"] else {}
    except OSError:
        return {}

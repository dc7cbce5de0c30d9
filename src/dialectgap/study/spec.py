"""The study file: a grid of systems, strategies, seeds and prompts over some benchmarks."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from dialectgap.errors import InputError
from dialectgap.rewriters.translators.languages import stored_code
from dialectgap.rewriters.translators.options import RELEASED, Translate
from dialectgap.storage.toml import TomlTable, read_toml, validate
from dialectgap.systems.model import Model
from dialectgap.systems.prediction_file import MatchBy, Predictions

GridStrategy = Literal["model-transfer", "translate-train", "translate-test"]
PREDICTED, FUNCTION = "predictions", "function"
"""The settings of the systems that have neither a strategy nor a prompt."""
DEFAULT_PROMPT = "default"
"""Stands for the prompt that `evaluate` gives each benchmark when none is named."""
_DURATION = re.compile(r"(\d+-)?\d+:[0-5]\d:[0-5]\d")


def _made_of(pattern: str, allowed: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value, re.ASCII):
            raise ValueError(f"use only {allowed}")
        return value

    return AfterValidator(check)


Name = Annotated[str, _made_of(r"\w[\w.-]{0,59}", "up to 60 letters, digits, dots and hyphens")]
Word = Annotated[str, _made_of(r"[\w.,:|&=@+-]+", "one word, as sbatch takes it")]
Language = Annotated[Name, AfterValidator(stored_code)]
Percent = Annotated[float, Field(ge=0, le=100)]


class Resources(TomlTable):
    """What a job asks of Slurm. Apart from the time, a key left out gets the cluster's default."""

    partition: Word | None = None
    account: Word | None = None
    gpus: int | None = Field(default=None, ge=0)
    cpus: int | None = Field(default=None, ge=1)
    memory: str | None = None
    time: str = "24:00:00"
    sbatch: dict[Word, Word] = Field(default_factory=dict)
    """Further options, such as `qos` or `constraint`."""

    @field_validator("memory")
    @classmethod
    def _has_a_unit(cls, memory: str | None) -> str | None:
        if memory is not None and not re.fullmatch(r"\d+[MGT]B?", memory):
            raise ValueError('write it like "64G"')
        return memory and memory.removesuffix("B")

    @field_validator("time", mode="before")
    @classmethod
    def _is_a_duration(cls, time: object) -> str:
        if not _DURATION.fullmatch(str(time)):
            raise ValueError('write it like "12:00:00" or "2-00:00:00"')
        return str(time)  # Unquoted, TOML reads it as a time of day.

    @property
    def minutes(self) -> int:
        """The time limit, rounded up."""
        days, _, clock = self.time.rpartition("-")
        hours, minutes, seconds = map(int, clock.split(":"))
        return 60 * (24 * int(days or 0) + hours) + minutes + (seconds > 0)

    def overridden(self, other: "Resources") -> "Resources":
        """Return these resources, with those that `other` states in their place."""
        return self.model_copy(update=other.model_dump(exclude_unset=True))

    def without_gpus(self) -> "Resources":
        """Return these resources with no request for a GPU, in any of sbatch's spellings."""
        kept = {
            option: value
            for option, value in self.sbatch.items()
            if "gpu" not in (value if option == "gres" else option)
        }
        return self.model_copy(update={"gpus": 0, "sbatch": kept})


class SystemSection(TomlTable):
    """What all the systems of a study have in common."""

    benchmarks: tuple[str, ...] | None = None
    limit: int | None = Field(default=None, ge=1)
    slurm: Resources = Resources()


class PredictionsEntry(SystemSection):
    """Files of predictions that were made elsewhere."""

    files: tuple[str, ...] = ()
    seeds: tuple[str | Annotated[tuple[str, ...], Field(min_length=1)], ...] = ()
    """In place of `files`: each seed's file, or its files."""
    match_by: MatchBy | None = None
    encoding: str | tuple[str, ...] | None = None

    @model_validator(mode="after")
    def _has_files_or_seeds(self) -> Self:
        if bool(self.files) == bool(self.seeds):
            raise ValueError("give either files, for one run, or seeds, with a file for each seed")
        if len(set(map(frozenset, self.files_by_seed))) < len(self.seeds):
            raise ValueError("a seed's file is listed twice")
        return self

    @property
    def files_by_seed(self) -> list[tuple[str, ...]]:
        """The files of each run."""
        return [(each,) if isinstance(each, str) else each for each in self.seeds or [self.files]]

    @property
    def options(self) -> dict[str, Any]:
        """The options of `Predictions` that are set."""
        return self.model_dump(include={"match_by", "encoding"}, exclude_none=True)

    def opened(self) -> Predictions:
        """Return its `files` as `evaluate` takes them."""
        return Predictions(*self.files, **self.options)


class FunctionEntry(SystemSection):
    """A Python function."""

    function: Annotated[str, _made_of(r"[^\0]+:[^:/\\]+", "MODULE:NAME, such as my_model:predict")]
    normalise: str | None = None


class ModelSection(SystemSection):
    """What encoders and LLMs have in common."""

    model: str = Field(min_length=1)
    options: Model = Model()
    normalise: str | None = None

    @field_validator("options")
    @classmethod
    def _has_no_name_or_prompt(cls, options: Model) -> Model:
        if (options.name, options.prompt) != (Model.name, None):
            raise ValueError("give the name as model = and the prompts as prompts =")
        return options


class EncoderEntry(ModelSection):
    """An encoder, fine-tuned once for each training language and seed."""

    strategies: tuple[GridStrategy, ...] = Field(default=("model-transfer",), min_length=1)
    fine_tune: bool = True
    training: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _train_only_if_fine_tuned(self) -> Self:
        if not self.fine_tune and (self.training or "translate-train" in self.strategies):
            raise ValueError("training and translate-train need fine_tune = true")
        if self.fine_tune and (self.options.revision or self.options.allow_pickle):
            raise ValueError("put revision and allow_pickle under training, which loads the base")
        return self


class LLMEntry(ModelSection):
    """An LLM, asked with each of its prompts."""

    prompts: tuple[str, ...] = Field(default=(DEFAULT_PROMPT,), min_length=1)


class Figures(TomlTable):
    """Published accuracies on one benchmark."""

    standard: Percent | None = None
    variant: Percent | None = None
    dialects: dict[str, Percent] = Field(default_factory=dict)
    ablations: dict[str, Percent] = Field(default_factory=dict)


class Published(TomlTable):
    """Figures from elsewhere, by model, then strategy or prompt, then benchmark."""

    source: str = ""
    notes: tuple[str, ...] = ()
    accuracy: dict[str, dict[str, dict[str, Figures]]] = Field(default_factory=dict)


class Study(TomlTable):
    """A whole study file. docs/reference.md describes each key."""

    format: Literal[1] = 1
    name: str = Field(min_length=1)
    benchmarks: tuple[str, ...] = ()
    limit: int | None = Field(default=None, ge=1)
    seeds: tuple[int, ...] = Field(default=(23,), min_length=1)
    data: dict[Language, str] = Field(default_factory=dict)
    translate_train: dict[Language, Translate] = Field(default_factory=dict)
    translate_test: Translate = Translate(RELEASED)
    training: dict[str, Any] = Field(default_factory=dict)
    encoders: dict[Name, EncoderEntry] = Field(default_factory=dict)
    llms: dict[Name, LLMEntry] = Field(default_factory=dict)
    predictions: dict[Name, PredictionsEntry] = Field(default_factory=dict)
    functions: dict[Name, FunctionEntry] = Field(default_factory=dict)
    runs: tuple[str, ...] = ()
    """Finished runs, or folders of them, that join the leaderboard."""
    slurm: Resources = Resources()
    cpu_slurm: Resources = Resources()
    report_slurm: Resources = Resources()
    published: Published = Published()

    @property
    def systems(self) -> list[tuple[str, SystemSection]]:
        """Each system that the study evaluates, after its name."""
        tables = self.encoders, self.llms, self.predictions, self.functions
        return [each for table in tables for each in table.items()]

    @model_validator(mode="after")
    def _has_a_grid(self) -> Self:
        names = [name.casefold() for name, _ in self.systems]
        if not (names or self.runs):
            raise ValueError(
                "add a model, as [encoders.NAME] or [llms.NAME], or [predictions.NAME], "
                "[functions.NAME] or runs"
            )
        if not all(entry.benchmarks or self.benchmarks for _, entry in self.systems):
            raise ValueError('benchmarks is needed, such as benchmarks = ["sample"]')
        if len(set(names)) < len(names) or len(set(self.seeds)) < len(self.seeds):
            raise ValueError("a model's name or a seed is listed twice")
        entries = (*self.encoders.values(), *self.llms.values())
        engines = (self.translate_test, *self.translate_train.values())
        urls = [*(e.options.base_url for e in entries), *(engine.base_url for engine in engines)]
        if any(re.search("[@?]", url) for url in urls if url):
            raise ValueError(
                "a study stores its base_url, so put the secret in api_key_env instead"
            )
        if both := sorted(set(self.data) & set(self.translate_train)):
            raise ValueError(f"data.{both[0]} and translate_train.{both[0]} clash; remove one")
        return self


def read_study(path: Path, overrides: Sequence[str] = ()) -> Study:
    """Return a study, after each `KEY=VALUE` of `overrides`. Raises InputError for a wrong key."""
    values = {"name": path.stem, **read_toml(path, newest_format=1)}
    for override in overrides:
        _override(values, override)
    return validate(Study, values, f"{path} with --set" if overrides else path)


def _override(values: dict[str, Any], override: str) -> None:
    key, equals, text = override.partition("=")
    try:
        # TOML itself splits the key, so that quoted parts may hold dots.
        nested: Any = tomllib.loads(f"{key} = 0" if equals and "#" not in key else "=")
    except tomllib.TOMLDecodeError as error:
        raise InputError(f'--set "{override}" is not KEY=VALUE, such as seeds=[1,2].') from error
    while True:
        [(part, nested)] = nested.items()
        if not isinstance(nested, dict):
            break
        values = values.setdefault(part, {})
        if not isinstance(values, dict):
            raise InputError(f'--set {key}: "{part}" is a value, not a table of keys.')
    if text.strip():
        values[part] = _value(text)
    elif values.pop(part, None) is None:
        raise InputError(f"--set {key}= has nothing to remove: the study has no such key.")


def _value(text: str) -> object:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError as error:
        if text.lstrip().startswith(("[", "{")):
            raise InputError(
                f"--set: {text} is not a TOML value. Quote each name in it."
            ) from error
        return text

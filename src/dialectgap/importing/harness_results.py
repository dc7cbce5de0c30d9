"""Read the results file that lm-evaluation-harness writes beside its sample logs."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dialectgap.errors import InputError
from dialectgap.importing.log import MAX_BYTES_AT_ONCE, check_bytes
from dialectgap.storage.records import follow

_LOG_NAME = re.compile(r"samples_(?P<task>.+?)(?:_(?P<time>\d{4}-\d\d-\d\dT[\d.-]+))?")
_MODEL_ARGUMENTS = (
    "pretrained",
    "model",
    "path",
    "engine",
    "subfolder",
    "gguf_file",
    "peft",
    "delta",
)
"""The only model arguments that are kept, with `revision`. Others may hold an API key."""
_SETTING_ARGUMENTS = "dtype", "load_in_8bit", "load_in_4bit", "quantization", "max_length"


@dataclass(frozen=True)
class HarnessResults:
    """What a results file says about one of its tasks."""

    path: Path
    task: str
    content: Any

    @property
    def model(self) -> str | None:
        """The model's name with any adapter and revision, or else the name of its back end."""
        arguments = self._arguments
        name = "+".join(str(arguments[key]) for key in _MODEL_ARGUMENTS if arguments.get(key))
        if name and arguments.get("revision") not in (None, "main"):
            name += f"@{arguments['revision']}"
        # Not `model_name`: for a back end without arguments, that is random.
        return name or str(self._get("config", "model") or "") or None

    @property
    def settings(self) -> dict[str, object]:
        """The options of the call that can move a score."""
        return {
            "number of examples": self._get("n-shot", self.task),
            "chat template": self._get("chat_template_sha"),
            "system instruction": self._get("system_instruction_sha"),
            "gen_kwargs": self._get("config", "gen_kwargs") or None,
            **{key: str(self._arguments.get(key)) for key in _SETTING_ARGUMENTS},
        }

    @property
    def documents(self) -> int | None:
        """How many documents were scored."""
        count = self._get("n-samples", self.task, "effective")
        return count if isinstance(count, int) else None

    def figure(self, metric: str, filter_name: str) -> float | None:
        """Return the harness's own figure for a metric."""
        value = self._get("results", self.task, f"{metric},{filter_name}")
        return value if isinstance(value, int | float) else None

    def lower_is_better(self, metric: str) -> bool:
        """Tell whether a metric is an error rate or the like."""
        return self._get("higher_is_better", self.task, metric) is False

    @property
    def _arguments(self) -> dict[str, Any]:
        given = self._get("config", "model_args")
        if isinstance(given, dict):
            return given
        pairs = (each.strip().partition("=") for each in str(given).split(","))
        return {key: value for key, _, value in pairs}

    def _get(self, *steps: str) -> object:
        return follow(self.content, steps)


def task_name(log: Path) -> str | None:
    """Return the task that a log's file name gives, unless the file was renamed."""
    named = _LOG_NAME.fullmatch(log.stem)
    return named["task"] if named else None


def find_results(log: Path) -> HarnessResults | None:
    """Return the results with a log's time stamp, if any. Raises InputError if they are damaged."""
    named = _LOG_NAME.fullmatch(log.stem)
    if not (named and named["time"]):
        return None
    for path in sorted(log.resolve().parent.glob(f"*_{named['time']}.json")):
        check_bytes(path, path.stat().st_size, MAX_BYTES_AT_ONCE, "Move it to another folder.")
        try:
            content = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is damaged. Restore it, or move it away.") from error
        if follow(content, ["results", named["task"]]):
            return HarnessResults(path, named["task"], content)
    return None

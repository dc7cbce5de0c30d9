"""Add to a log what lm-evaluation-harness says of it in the results file that lies beside it."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from dialectgap.errors import InputError, counted
from dialectgap.importing.log import MAX_BYTES_AT_ONCE, Log, check_bytes, settings_in
from dialectgap.storage.records import follow

_LOG_NAME = re.compile(r"samples_(?P<task>.+?)(?:_(?P<time>\d{4}-\d\d-\d\dT[\d.-]+))?")
_MODEL_ARGUMENTS = "pretrained|model|path|engine|subfolder|gguf_file|peft|delta"
"""The only model arguments that are kept, with `revision`. Others may hold an API key."""
_NOT_SETTINGS = (
    # Figures, records of the call, and texts whose hashes are compared in their place.
    r"results|groups|group_subtasks|configs|versions|n-shot|n-samples|higher_is_better|\w*hash(es)?"
    r"|date|\w*time\w*|pretty_env_info|\w*_version|chat_template|system_instruction"
    r"|config\.(limit|bootstrap_iters)"
    # The model, which is compared by its name.
    rf"|model_name\w*|config\.model|config\.model_args\.({_MODEL_ARGUMENTS}|revision)"
    # Which data is read, since that is meant to differ.
    r"|task\.(task|task_alias|tag|group|metadata|\w*dataset\w*|doc_to_decontamination_query)"
    r"|task\.(fewshot_config\.)?(\w*split|process_docs|samples)"
)
_WITHOUT_RESULTS = (
    "Not every log has the harness's results file beside it, so nothing shows that they are whole "
    "and of one model."
)


def with_results(log: Log, metric: str, filter_name: str) -> Log:
    """Return a log with its task, model and settings. Raises InputError if it is not whole."""
    named = _LOG_NAME.fullmatch(log.path.stem)
    found = _find(log.path, named["task"], named["time"]) if named and named["time"] else None
    if not (named and found):
        # The harness writes the logs of `owner/model` to a folder named `owner__model`.
        folder = log.path.resolve().parent.name
        model = folder.replace("__", "/") if re.fullmatch(r".*[^_]__[^_].*", folder) else None
        return replace(
            log, task=named["task"] if named else None, model=model, notes=(_WITHOUT_RESULTS,)
        )
    task, (path, results) = named["task"], found
    # The harness counts the documents of the metric that has the most.
    documents = follow(results, ["n-samples", task, "effective"])
    scored = sum(item.score is not None for item in log.items)
    if isinstance(documents, int) and not scored <= documents <= len(log.items):
        raise InputError(
            f"{log.path} has {counted(len(log.items), 'document')}, but {path.name} says that "
            f"{documents:,} were scored. The log may have been cut off. If you removed rows on "
            "purpose, give it another name."
        )
    call = _object(results, "config")
    if not isinstance(arguments := call.get("model_args"), dict):
        pairs = (each.strip().partition("=") for each in str(arguments).split(","))
        arguments = {key: value for key, sign, value in pairs if sign}
    recorded = results | {
        "config": call | {"model_args": arguments},
        "number of examples": follow(results, ["n-shot", task]),
        "task": _task_settings(_object(results, "configs", task), metric, filter_name),
    }
    figure = follow(results, ["results", task, f"{metric},{filter_name}"])
    higher_is_better = follow(results, ["higher_is_better", task, metric])
    return replace(
        log,
        task=task,
        # Not `model_name`: for a back end without arguments, that is random.
        model=_model(arguments) or str(call.get("model") or "") or None,
        settings={**log.settings, "results": settings_in(recorded, _NOT_SETTINGS)},
        lower_is_better=None if higher_is_better is None else not higher_is_better,
        own_mean=figure if isinstance(figure, int | float) else None,
    )


def _find(log: Path, task: str, time: str) -> tuple[Path, dict[str, Any]] | None:
    """Return the results file that has a log's time stamp and its task, and what it holds."""
    for path in sorted(log.resolve().parent.glob(f"*_{time}.json")):
        check_bytes(path, path.stat().st_size, MAX_BYTES_AT_ONCE, "Move it to another folder.")
        try:
            content = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is damaged. Restore it, or move it away.") from error
        if follow(content, ["results", task]):
            return path, content
    return None


def _object(results: object, *steps: str) -> dict[str, Any]:
    return found if isinstance(found := follow(results, steps), dict) else {}


def _model(arguments: dict[str, Any]) -> str:
    """Return the model's name, with any adapter and revision."""
    name = "+".join(str(arguments[k]) for k in _MODEL_ARGUMENTS.split("|") if arguments.get(k))
    revision = arguments.get("revision")
    return f"{name}@{revision}" if name and revision not in (None, "main") else name


def _task_settings(config: dict[str, Any], metric: str, filter_name: str) -> dict[str, Any]:
    """Return a task's settings, without other metrics and filters, or the names of its fields."""
    own: dict[str, Any] = {}
    for key, value in config.items():
        if key in ("metric_list", "filter_list") and isinstance(value, list):
            wanted = {"metric": metric, "name": filter_name}
            own[key] = [v for v in value if any(follow(v, [k]) == wanted[k] for k in wanted)]
        elif key.startswith("doc_to_") and isinstance(value, str):
            # Two sides may be two fields of one data set, so only a template's wording counts.
            own[key] = re.sub(r"{{.*?}}|\A\w+\Z", "{}", value)
        elif isinstance(value, dict):
            own[key] = _task_settings(value, metric, filter_name)
        else:
            own[key] = value
    return own

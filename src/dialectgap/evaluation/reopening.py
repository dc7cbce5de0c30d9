"""Open the system of a stored run again, to ask it about new texts.

The run may be someone else's. So their device may be absent, their consent to load pickles is not
ours, and their manifest must not choose which of our keys goes to which host.
"""

from collections.abc import Collection, Mapping
from typing import Any

from dialectgap.errors import InputError
from dialectgap.rewriters.opening import reopen_rewriter
from dialectgap.rewriters.protocol import Rewriter
from dialectgap.runs.run import MANIFEST, Run
from dialectgap.systems.model import Model
from dialectgap.systems.opening import SystemLike, open_system
from dialectgap.systems.protocol import System


def reopen(
    run: Run,
    named: SystemLike | None,
    keys: Collection[str],
    *,
    device: str | None,
    allow_pickle: bool,
) -> tuple[System, Rewriter]:
    """Return a run's system, or the one `named` in its place, and its rewriter.

    `keys` are the environment variables that may be sent. Raises InputError if the system cannot
    answer new texts, needs another key, or is not the one that made the run.
    """
    card = run.manifest.system
    recipe = card.recipe or {}
    if "predictions" in card.identity:
        raise InputError(
            f"The run in {run.folder} was made from a file of predictions, which cannot answer "
            "new sentences. Evaluate the model itself, with --model, and explain that run."
        )
    ours = {"allow_pickle": allow_pickle, **({"device": device} if device else {})}
    rewriter = reopen_rewriter(recipe, **ours)
    _check_key(recipe.get("translate", {}), keys)
    if named is None:
        _check_key(recipe, keys)
        named = _recorded_model(run, recipe, ours)
    system = open_system(named, run.manifest.task)
    if changed := card.differences(rewriter.card(system.card)):
        raise InputError(
            f"{system.card.name} is not the system that made {run.folder} (it differs in: "
            f"{', '.join(changed)}). Restore that one, or evaluate this one and explain its run."
        )
    return system, rewriter


def _check_key(options: Mapping[str, Any], allowed: Collection[str]) -> None:
    if (variable := options.get("api_key_env")) and variable not in allowed:
        raise InputError(
            f"This run sends the key in {variable} to {options.get('base_url')}. "
            f"To agree, pass --api-key-env {variable}."
        )


def _recorded_model(run: Run, recipe: Mapping[str, Any], ours: Mapping[str, Any]) -> Model:
    if function := run.manifest.system.identity.get("function"):
        raise InputError(
            f"The run in {run.folder} was made by the Python function {function}. Name it "
            "with --function MODULE:NAME or, in Python, as explain(run, system=function)."
        )
    options = {name: value for name, value in recipe.items() if name in Model.flags()}
    if not options.get("base_url"):
        options |= {**ours, **({"device_map": None} if "device" in ours else {})}
    try:
        return Model(options.pop("name", None), **options)
    except InputError as error:
        raise InputError(
            f"{run.folder / MANIFEST} is damaged. Repeat the `dialectgap evaluate` command that "
            "made the run: it rewrites the file and keeps the predictions."
        ) from error

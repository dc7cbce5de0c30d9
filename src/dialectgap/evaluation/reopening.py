"""Open the system of a stored run again, to ask it about new texts.

The run may be someone else's. So their device may be absent, their consent to load pickles is not
ours, and their manifest chooses neither a server to send to nor one of our keys.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from dialectgap.errors import InputError, quoted
from dialectgap.rewriters.normalising import RECIPE_KEY
from dialectgap.rewriters.protocol import Rewriter
from dialectgap.rewriters.translation import open_rewriter
from dialectgap.rewriters.translators.options import RELEASED, Translate
from dialectgap.runs.run import MANIFEST, Run
from dialectgap.systems.model import Model
from dialectgap.systems.opening import SystemLike, open_system
from dialectgap.systems.protocol import System

Values = Mapping[str, Any]


def reopen(
    run: Run, named: SystemLike | None, servers: Mapping[str, Values], local: Values
) -> tuple[System, Rewriter]:
    """Return a run's system, or the one `named` in its place, and its rewriter.

    `servers` has the `base_url` and `api_key_env` that were given for the model and then for the
    translator, each under the start of its flags. `local` has our options for a local model.

    Raises InputError if the system cannot answer new texts, needs an address, or is another one.
    """
    card = run.manifest.system
    _require_askable(run, named)
    recipe = card.recipe or {}
    model = {} if named is not None else {k: v for k, v in recipe.items() if k in Model.flags()}
    engine = recipe.get("translate", {})
    _require_addresses(run, servers, [model, engine])
    for_model, for_engine = (
        {**given, **({} if given["base_url"] else local)} for given in servers.values()
    )
    if "device" in local:
        for_model["device_map"] = None
    try:
        translate = Translate(**engine | for_engine) if engine else None
        if named is None:
            named = Model(**model | for_model)
    except InputError as error:
        raise InputError(f"{run.folder / MANIFEST} is damaged: {error}") from error
    rewriter = open_rewriter(translate, recipe.get(RECIPE_KEY))
    system = open_system(named, run.manifest.task)
    if changed := card.differences(rewriter.card(system.card)):
        raise InputError(
            f"{system.card.name} is not the system that made {run.folder} (it differs in: "
            f"{', '.join(changed)}). Restore that one, or evaluate this one and explain its run."
        )
    return system, rewriter


def _require_addresses(run: Run, servers: Mapping[str, Values], stored: Sequence[Values]) -> None:
    """Raise InputError unless an address is given for each server of the run, and for no other."""
    needed = []
    for (flag, given), options in zip(servers.items(), stored, strict=True):
        address = options.get("base_url")
        if address and not given["base_url"]:
            key = f" and {flag}api-key-env NAME" if options.get("api_key_env") else ""
            needed.append(f"{flag}base-url URL{key} (the run used {quoted(str(address), 200)})")
        elif not address and any(given.values()):
            raise InputError(
                f"{flag}base-url and {flag}api-key-env do not apply: there is no such server to "
                f"open for {run.folder}. Leave them out."
            )
    if needed:
        raise InputError(
            "Texts and keys go only to an address that you give, and never to one stored in a "
            f"run. Pass {', and '.join(needed)}."
        )


def _require_askable(run: Run, named: SystemLike | None) -> None:
    card = run.manifest.system
    recipe = card.recipe or {}
    if "predictions" in card.identity:
        raise InputError(
            f"The run in {run.folder} was made from a file of predictions, which cannot answer "
            "new sentences. Evaluate the model itself, with --model, and explain that run."
        )
    if card.identity.get("translate") == RELEASED and not recipe["translate"].get("base_url"):
        raise InputError(
            f"The run in {run.folder} read the released translations, which cover no new "
            "sentences. Evaluate with another engine, and explain that run."
        )
    if RECIPE_KEY in recipe and recipe[RECIPE_KEY] is None:
        raise InputError(
            "`adapt` made this run with normalisers that it did not keep, so it cannot be "
            "explained. Explain a run of `evaluate --normalise` on other sentences."
        )
    if run.manifest.read_only:
        raise InputError(
            f"The answers in {run.folder} were read or scored by another version of dialectgap, "
            "so new ones cannot be compared with them. Evaluate again, and explain that run."
        )
    if card.is_function and named is None:
        raise InputError(
            f"The run in {run.folder} was made by the Python function {card.identity['function']}. "
            "Name it with --function MODULE:NAME or, in Python, as explain(run, system=function)."
        )

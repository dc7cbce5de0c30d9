"""Open the system of a stored run again, to ask it about new texts.

The run may be someone else's. So their device may be absent, their consent to load pickles is not
ours, and their manifest chooses neither a server to send to nor one of our keys.
"""

from collections.abc import Mapping
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Server:
    """An address and a key's variable as the user gave them, and the start of their flags."""

    base_url: str | None
    api_key_env: str | None
    prefix: str

    def needed_flags(self, stored: Mapping[str, Any]) -> str | None:
        """Return the flags that the stored options need, if they are missing."""
        if self.base_url or not (address := stored.get("base_url")):
            return None
        key = f" and {self.prefix}api-key-env NAME" if stored.get("api_key_env") else ""
        return f"{self.prefix}base-url URL{key} (the run used {quoted(str(address), 200)})"

    def replacing(self, stored: Mapping[str, Any], local: Mapping[str, Any]) -> dict[str, Any]:
        """Return stored options with this server in their place, or else with `local`."""
        own = {"base_url": self.base_url, "api_key_env": self.api_key_env}
        return {**stored, **own, **({} if self.base_url else local)}

    def refuse_unless(self, used: object) -> None:
        """Raise InputError if a server is given where none is to be opened."""
        if (self.base_url or self.api_key_env) and not used:
            raise InputError(
                f"{self.prefix}base-url and {self.prefix}api-key-env do not apply: the run has no "
                "such server to open. Leave them out."
            )


def reopen(
    run: Run,
    named: SystemLike | None,
    server: Server,
    translating_server: Server,
    local: Mapping[str, Any],
) -> tuple[System, Rewriter]:
    """Return a run's system, or the one `named` in its place, and its rewriter.

    `local` has our options for a model on this machine. Raises InputError if the system cannot
    answer new texts, needs an address, or is not the one that made the run.
    """
    card = run.manifest.system
    _require_askable(run, named)
    recipe = card.recipe or {}
    model = {} if named is not None else {k: v for k, v in recipe.items() if k in Model.flags()}
    engine = recipe.get("translate", {})
    server.refuse_unless(model.get("base_url"))
    translating_server.refuse_unless(engine.get("base_url"))
    needed = [server.needed_flags(model), translating_server.needed_flags(engine)]
    if any(needed):
        raise InputError(
            f"Texts and keys go only to an address that you give, and never to one stored in "
            f"{run.folder}. Pass {', and '.join(filter(None, needed))}."
        )
    try:
        translate = Translate(**translating_server.replacing(engine, local)) if engine else None
        if named is None:
            placed = {**local, "device_map": None} if "device" in local else local
            named = Model(**server.replacing(model, placed))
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

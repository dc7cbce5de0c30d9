"""Spare DeBERTa the relative positions that a short batch cannot contain.

Every layer projects all 512 relative positions and multiplies each token with them, though a batch
of 40 tokens can only look up the 80 in the middle. Dropping the rest changes no result.
"""

from functools import partial
from typing import Any


def trim_relative_positions(model: Any) -> None:
    """Make a DeBERTa-v2 or -v3 model compute only the positions it uses; leave others alone."""
    for module in model.modules():
        if type(module).__name__ == "DisentangledSelfAttention" and hasattr(module, "pos_ebd_size"):
            module.register_forward_pre_hook(partial(_trim, module.pos_ebd_size), with_kwargs=True)


def _trim(
    whole: int, attention: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    span = attention.pos_ebd_size = min(whole, args[0].size(1))
    return args, {**kwargs, "rel_embeddings": kwargs["rel_embeddings"][whole - span : whole + span]}

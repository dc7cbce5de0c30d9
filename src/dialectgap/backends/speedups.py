"""Skip the computations of an encoder whose output is never read. No result changes."""

from functools import partial
from typing import Any

_READ_THE_FIRST_TOKEN = {"bert", "deberta-v2", "roberta", "xlm-roberta"}


def finish_only_the_first_token(classifier: Any) -> None:
    """Make the last layer drop the other tokens after attention, if the head ignores them."""
    config = classifier.config
    if config.model_type in _READ_THE_FIRST_TOKEN and config.num_hidden_layers > 1:
        after_attention = classifier.base_model.encoder.layer[-1].attention.output
        after_attention.register_forward_pre_hook(lambda _, args: tuple(a[:, :1] for a in args))


def trim_relative_positions(model: Any) -> None:
    """Make a DeBERTa-v2 or -v3 model compute only the positions it uses; leave others alone.

    Every layer projects all 512 relative positions and multiplies each token with them, though a
    batch of 40 tokens can only look up the 80 in the middle.
    """
    for module in model.modules():
        if type(module).__name__ == "DisentangledSelfAttention" and hasattr(module, "pos_ebd_size"):
            module.register_forward_pre_hook(partial(_trim, module.pos_ebd_size), with_kwargs=True)


def _trim(
    whole: int, attention: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    span = attention.pos_ebd_size = min(whole, args[0].size(1))
    return args, {**kwargs, "rel_embeddings": kwargs["rel_embeddings"][whole - span : whole + span]}

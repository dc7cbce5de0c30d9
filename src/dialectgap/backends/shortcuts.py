"""Skip the computations of an encoder that are never read, or repeat. No result changes."""

from functools import partial
from typing import Any

import torch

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
    for attention in _relative_attentions(model):
        hook = partial(_trim, attention.pos_ebd_size)
        attention.register_forward_pre_hook(hook, with_kwargs=True)


@torch.no_grad()
def project_positions_once(model: Any) -> None:
    """Spare a DeBERTa that is no longer trained from projecting its positions for every batch."""
    for attention in _relative_attentions(model):
        if attention.share_att_key:
            positions = model.base_model.encoder.get_rel_embedding()
            attention.pos_query_proj = _Projected(attention.query_proj(positions))
            attention.pos_key_proj = _Projected(attention.key_proj(positions))
            attention.share_att_key = False


class _Projected(torch.nn.Module):
    """Stands in for a layer that is only ever given the middle rows of one table."""

    def __init__(self, table: torch.Tensor) -> None:
        super().__init__()
        self._table = table

    def forward(self, positions: torch.Tensor) -> torch.Tensor:
        start = (len(self._table) - positions.size(1)) // 2
        return self._table[None, start : start + positions.size(1)]


def _relative_attentions(model: Any) -> list[Any]:
    named = (m for m in model.modules() if type(m).__name__ == "DisentangledSelfAttention")
    return [module for module in named if hasattr(module, "pos_ebd_size")]


def _trim(
    whole: int, attention: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    span = attention.pos_ebd_size = min(whole, args[0].size(1))
    return args, {**kwargs, "rel_embeddings": kwargs["rel_embeddings"][whole - span : whole + span]}

"""Attention over a token tree that skips most of what the mask hides.

A token sees the shared instruction and its own item, but plain attention scores it against every
item in the pass, and masks the result. Here each block of tokens gets only the keys that one of
them can see. The cost then grows with the number of items in a pass, and not with its square.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

_NAME = "dialectgap_blocks"
_ROWS = 64
"""Tokens in a block: about one item."""


class _Block(NamedTuple):
    rows: slice
    keys: torch.Tensor
    mask: torch.Tensor


@contextmanager
def attention_in_blocks(model: Any) -> Iterator[dict[str, Any]]:
    """Switch a model on a CPU to it for one pass, and yield the further arguments of that pass."""
    config = model.config
    # On an accelerator, one large call is faster than several small ones.
    if config._attn_implementation != "sdpa" or model.device.type != "cpu":
        yield {}
        return
    config._attn_implementation = _NAME
    try:
        yield {"blocks_by_mask": {}}
    finally:
        config._attn_implementation = "sdpa"


def _blocks(mask: torch.Tensor, group: int) -> Iterator[_Block]:
    for start in range(0, mask.shape[2], _ROWS):
        rows = slice(start, start + _ROWS)
        keys = (mask[0, 0, rows] == 0).any(dim=0).nonzero()[:, 0]
        yield _Block(rows, keys, mask[:, :, rows, keys].repeat(1, 1, group, 1))


def _attend(
    _module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor,
    *,
    blocks_by_mask: dict[int, list[_Block]],
    scaling: float | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    heads, length, size = query.shape[1:]
    key_heads = key.shape[1]
    if id(attention_mask) not in blocks_by_mask:  # The layers of a pass share one or two masks.
        blocks_by_mask[id(attention_mask)] = list(_blocks(attention_mask, heads // key_heads))
    output = query.new_empty(1, length, heads, size)
    for rows, keys, mask in blocks_by_mask[id(attention_mask)]:
        # Heads that share their keys go in as further rows, so that the keys need no copies.
        attended = scaled_dot_product_attention(
            query[:, :, rows].reshape(1, key_heads, -1, size),
            key[0].index_select(1, keys)[None],
            value[0].index_select(1, keys)[None],
            attn_mask=mask,
            scale=scaling,
        )
        output[:, rows] = attended.reshape(1, heads, -1, size).transpose(1, 2)
    return output, None


AttentionInterface.register(_NAME, _attend)

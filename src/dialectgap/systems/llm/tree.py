"""Run a causal model over many sequences at once, computing each shared beginning once.

The sequences form a tree: one instruction, then each premise, each of its hypotheses, and each
answer. The tree's nodes go through the model as a single row, with no padding. Every token gets
its depth as its position, and a mask lets it attend to its ancestors alone, so its logits are the
same as in its own sequence.

Plain attention would score a token against every item in the pass, and mask the result. On a CPU,
each block of tokens gets only the keys that one of them can see. The cost then grows with the
number of items in a pass, and not with its square.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, DynamicCache

from dialectgap.backends.batching import is_accelerated
from dialectgap.systems.llm.tokens import Tokens, shared_length

_NO_WINDOW = ("cohere", "gemma", "gpt2", "gpt_neox", "granite", "llama", "olmo2")
_ONE_WINDOW = ("mistral", "mixtral", "phi3", "qwen3_moe")
_WINDOW_BY_LAYER = ("gemma2", "gemma3_text", "qwen2", "qwen3", "smollm3")
ARCHITECTURES = (*_NO_WINDOW, *_ONE_WINDOW, *_WINDOW_BY_LAYER)
"""The architectures that obey a custom attention mask and positions. Each one is tested."""

_ROOT = -1
_BLOCK_ATTENTION = "dialectgap_blocks"
_BLOCK_TOKENS = 84
"""Tokens in a block of attention: one or two items."""
_NEW_NODES_ON_CPU, _NEW_NODES = 512, 2048
"""In one pass. On an accelerator, the cost of attention grows with their square."""


def can_share(model: Any) -> bool:
    """Tell whether a token tree gives this model's exact logits."""
    config = model.config
    # These kinds of RoPE scale every position by the longest sequence in the pass.
    rescaled = any(
        k in str(getattr(config, "rope_parameters", "")) for k in ("dynamic", "longrope")
    )
    return (
        config.model_type in ARCHITECTURES
        and config._attn_implementation in ("sdpa", "eager")
        and not getattr(config, "use_bidirectional_attention", False)
        and not rescaled
    )


def new_tokens(prompts: Iterable[Tokens]) -> Iterator[int]:
    """Yield how many nodes a pass computes for the first one, two and more of sorted prompts.

    The first counts as one, since most of it is known from the pass before.
    """
    total, previous = 1, None
    for prompt in prompts:
        total += 0 if previous is None else len(prompt) - shared_length(previous, prompt)
        previous = prompt
        yield total


@contextmanager
def _finishing_only(model: Any, rows: list[int]) -> Iterator[None]:
    """Have the last layer compute only keys and values for tokens whose logits are not wanted."""
    body = model.base_model
    last = (body.h if model.config.model_type == "gpt2" else body.layers)[-1]
    lengths = []

    def narrow(_: Any, arguments: tuple[torch.Tensor]) -> torch.Tensor:
        lengths.append(arguments[0].shape[1])
        return arguments[0][:, rows]

    def widen(_: Any, __: Any, output: torch.Tensor) -> torch.Tensor:
        whole = output.new_zeros(1, lengths.pop(), output.shape[-1])
        whole[:, rows] = output
        return whole

    with ExitStack() as hooks:
        for name, part in last.named_modules():
            if name in ("mlp", "self_attn.q_proj", "self_attn.o_proj"):
                hooks.enter_context(part.register_forward_pre_hook(narrow))
                hooks.enter_context(part.register_forward_hook(widen))
        yield


class TokenTree:
    """Sequences for one model. A node is a token's place in the row, and in the model's cache."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self.most_new_nodes = _NEW_NODES if is_accelerated(model) else _NEW_NODES_ON_CPU
        # Given no config, the cache keeps every token, also those outside a sliding window.
        self._cache = DynamicCache()
        self._computed = 0
        self._tokens: list[int] = []
        self._paths: list[np.ndarray] = []
        """For each node, the nodes from the root down to it."""
        self._children: dict[tuple[int, int], int] = {}

    def add(self, tokens: Sequence[int], after: int = _ROOT) -> list[int]:
        """Add a sequence, or continue one from a node, and return the nodes of these tokens."""
        nodes, known = [], len(self._tokens)
        node = after
        for token in tokens:
            node = self._children.setdefault((node, token), len(self._tokens))
            if node == len(self._tokens):
                self._tokens.append(token)
            nodes.append(node)
        path = np.array([*(self._paths[after] if after != _ROOT else ()), *nodes])
        new = len(self._tokens) - known
        self._paths += [path[: end + 1] for end in range(len(path) - new, len(path))]
        return nodes

    def starting_with(self, prompt: Tokens) -> "TokenTree":
        """Return a new tree that has the states of as much of a prompt as this one has computed.

        It never has the last token, since logits are not kept. In a sorted batch that begins with
        this prompt, no other one is a part of it, so each then ends in a new node.
        """
        kept: list[int] = []
        for token in prompt[:-1]:
            if (node := self._children.get((kept[-1] if kept else _ROOT, token))) is None:
                break
            kept.append(node)
        tree = TokenTree(self._model)
        tree.add(prompt[: len(kept)])
        tree._computed = len(kept)
        for number, (keys, values) in enumerate(self._states(torch.tensor([kept]).long())):
            tree._cache.update(keys, values, number)
        return tree

    def read_padded(self, prompts: Sequence[Tokens]) -> tuple[DynamicCache, torch.Tensor]:
        """Return the cache and the last logits of sorted prompts, as in a left-padded batch."""
        tree, width, logits = self, max(map(len, prompts)), []
        parts: list[list[tuple[torch.Tensor, torch.Tensor]]] = []
        while prompts:
            count = sum(size <= self.most_new_nodes for size in new_tokens(prompts))
            tree = tree.starting_with(prompts[0])
            paths = [tree.add(prompt) for prompt in prompts[:count]]
            logits.append(tree.logits([path[-1] for path in paths]))
            # Any states will do for the padding, which is masked.
            padded = [[0] * (width - len(path)) + path for path in paths]
            parts.append(list(tree._states(torch.tensor(padded))))
            prompts = prompts[count:]
        cache = DynamicCache(config=self._model.config)
        for number in range(len(parts[0])):
            keys, values = zip(*(layers.pop(0) for layers in parts), strict=True)
            cache.update(torch.cat(keys), torch.cat(values), number)
        return cache, torch.cat(logits)

    def _states(self, nodes: torch.Tensor) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        """Yield each layer's keys and values, as a batch with a sequence for each row of nodes."""
        for layer in self._cache.layers:
            nodes = nodes.to(layer.keys.device)
            keys, values = (
                each[0][:, nodes].transpose(0, 1) for each in (layer.keys, layer.values)
            )
            yield keys, values

    @torch.inference_mode()
    def logits(self, nodes: Sequence[int]) -> torch.Tensor:
        """Compute all the new nodes in one pass, and return the logits after those given."""
        start, device = self._computed, self._model.device
        positions = [len(path) - 1 for path in self._paths[start:]]
        rows = [node - start for node in nodes]
        with _attention_in_blocks(self._model) as blocks, _finishing_only(self._model, rows):
            output = self._model(
                input_ids=torch.tensor([self._tokens[start:]], device=device),
                position_ids=torch.tensor([positions], device=device),
                attention_mask=self._masks(),
                cache=self._cache,
                use_cache=True,
                # A list, unlike a tensor, can index the last layer's output on any GPU.
                logits_to_keep=rows,
                **blocks,
            )
        self._computed = len(self._tokens)
        logits: torch.Tensor = output.logits[0].float()
        return logits

    def _masks(self) -> torch.Tensor | dict[str, torch.Tensor]:
        config = self._model.config
        window = getattr(config, "sliding_window", None)
        if config.model_type in _WINDOW_BY_LAYER:
            return {"full_attention": self._mask(None), "sliding_attention": self._mask(window)}
        return self._mask(window if config.model_type in _ONE_WINDOW else None)

    def _mask(self, window: int | None) -> torch.Tensor:
        visible = np.zeros((len(self._paths) - self._computed, len(self._paths)), dtype=bool)
        for row, path in zip(visible, self._paths[self._computed :], strict=True):
            row[path[-window:] if window else path] = True
        dtype, device = self._model.dtype, self._model.device
        mask = torch.full(visible.shape, torch.finfo(dtype).min, dtype=dtype, device=device)
        return mask.masked_fill_(torch.from_numpy(visible).to(device), 0)[None, None]


class _Block(NamedTuple):
    rows: slice
    keys: torch.Tensor
    mask: torch.Tensor


@contextmanager
def _attention_in_blocks(model: Any) -> Iterator[dict[str, Any]]:
    """Attend in blocks for one pass on a CPU, and yield the further arguments of that pass."""
    config = model.config
    # On an accelerator, one large call is faster than several small ones.
    if config._attn_implementation != "sdpa" or is_accelerated(model):
        yield {}
        return
    config._attn_implementation = _BLOCK_ATTENTION
    try:
        yield {"blocks_by_mask": {}}
    finally:
        config._attn_implementation = "sdpa"


def _blocks(mask: torch.Tensor, group: int) -> Iterator[_Block]:
    for start in range(0, mask.shape[2], _BLOCK_TOKENS):
        rows = slice(start, start + _BLOCK_TOKENS)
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


AttentionInterface.register(_BLOCK_ATTENTION, _attend)

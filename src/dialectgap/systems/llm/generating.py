"""Write replies in batches, choosing each token on the model's device."""

import logging
import random
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import torch
from transformers import GenerationConfig

from dialectgap.backends.batching import (
    Batcher,
    cached_tokens,
    is_accelerated,
    pad,
    padded_sizes,
    pass_tokens,
)
from dialectgap.backends.decoding import Decoding
from dialectgap.backends.weights import is_out_of_memory
from dialectgap.errors import InputError
from dialectgap.systems.llm.padded import PaddedBatch
from dialectgap.systems.llm.scoring import NOT_A_NUMBER
from dialectgap.systems.llm.tokens import Question, Tokens, most_positions
from dialectgap.systems.llm.tree import TokenTree, can_share

log = logging.getLogger(__name__)

_ROWS_ON_CPU, _ROWS = 64, 256
_LEAST_FILLED = 0.85
"""More padding pays here than in a classifier, since every batch costs a pass for each token."""
_can_pad: WeakKeyDictionary[Any, bool] = WeakKeyDictionary()


class Draft:
    """The reply to one question. It has its own random numbers, whatever batch it is in.

    It ends before a token in `stops`, or as soon as `is_complete` holds for its tokens.
    """

    def __init__(
        self,
        question: Question,
        decoding: Decoding,
        stops: Collection[int],
        is_complete: Callable[[list[int]], bool] | None = None,
    ) -> None:
        self.question, self.decoding, self.limit = question, decoding, decoding.max_new_tokens or 0
        self._stops, self._is_complete = stops, is_complete
        self.restart()

    def restart(self) -> None:
        """Forget what was written, and the random numbers that were drawn for it."""
        self.tokens: list[int] = []
        self.stopped = False
        self.random = random.Random(self.decoding.seed_for(self.question.text))

    @property
    def done(self) -> bool:
        """Whether the model has ended the reply, or has run out of tokens."""
        return self.stopped or len(self.tokens) == self.limit

    def extend(self, token: int) -> None:
        """Add the model's next token, or end the reply at it."""
        self.stopped = token in self._stops
        if not self.stopped:
            self.tokens.append(token)
            self.stopped = bool(self._is_complete and self._is_complete(self.tokens))


def extend_each(drafts: Sequence[Draft], logits: torch.Tensor) -> None:
    """Choose a token for each draft from its row. Raises InputError if the logits are NaN."""
    best, tokens = logits.max(dim=1, keepdim=True)
    if temperature := drafts[0].decoding.temperature:
        # Summed as integers, since a GPU adds floats in an order that varies from run to run.
        mass = (logits - best).div_(temperature).exp_().mul_(2**32).long().cumsum_(dim=1)
        drawn = logits.new_tensor([[draft.random.random()] for draft in drafts])
        point = (drawn * mass[:, -1:]).long().minimum(mass[:, -1:] - 1)
        tokens = torch.searchsorted(mass, point, right=True)
    chosen = tokens.where(best.isfinite(), -1).flatten().tolist()  # One copy for the whole batch.
    if -1 in chosen:
        raise InputError(NOT_A_NUMBER)
    for draft, token in zip(drafts, chosen, strict=True):
        draft.extend(token)


class Generator:
    """Runs any model that generates. All drafts of a call must have one temperature."""

    def __init__(self, model: Any, batch_size: int | None) -> None:
        self._model, self._causal = model, not model.config.is_encoder_decoder
        self._shares = can_share(model)
        if model not in _can_pad:
            _can_pad[model] = self._shares or _padding_changes_nothing(model)
            if not _can_pad[model]:
                log.info("This model cannot be padded, so its batches are small and slow.")
        self.pads = _can_pad[model]
        """Whether prompts of different lengths share a batch."""
        self._longest_row = (self._causal and _unscaled_positions(model.config)) or sys.maxsize
        rows = _ROWS if is_accelerated(model) else _ROWS_ON_CPU
        self._batcher = Batcher(batch_size, cached_tokens(model), rows)

    def generate(self, drafts: Sequence[Draft]) -> Iterator[Draft]:
        """Write each draft to its end, and yield it then."""
        if self._shares:
            ordered = sorted(drafts, key=lambda draft: draft.question.context)
        else:
            ordered = sorted(drafts, key=lambda draft: len(draft.question.context), reverse=True)
        waiting = set(drafts)

        def write(batch: Sequence[Draft]) -> Iterator[Draft]:
            # After memory ran out, some of a batch are finished and the others are begun.
            if unfinished := [draft for draft in batch if draft in waiting]:
                for draft in unfinished:
                    draft.restart()
                width = max(len(draft.question.context) for draft in unfinished)
                may_pad = self._may_pad(width + max(draft.limit for draft in unfinished))
                yield from self._padded(unfinished) if may_pad else self._unpadded(unfinished)

        for draft in self._batcher.run(ordered, self._sizes, write):
            waiting.remove(draft)
            yield draft

    def _sizes(self, drafts: Sequence[Draft]) -> Iterator[int]:
        """Yield the most tokens that a batch of the first one, two and more drafts comes to."""
        if not self._shares:  # Then the padding is computed too.
            wholes = (len(draft.question.context) + draft.limit for draft in drafts)
            drafts = drafts[: len(list(padded_sizes(wholes, _LEAST_FILLED)))]
        lengths, limit = set(), 0
        for count, draft in enumerate(drafts, 1):
            lengths.add(len(draft.question.context))
            limit = max(limit, draft.limit)
            if self._causal and len(lengths) > 1 and not self._may_pad(max(lengths) + limit):
                return
            yield count * (max(lengths) + limit)

    def _may_pad(self, tokens: int) -> bool:
        return self.pads and tokens <= self._longest_row

    @torch.inference_mode()
    def _padded(self, drafts: list[Draft]) -> Iterator[Draft]:
        prompts = [draft.question.context for draft in drafts]
        batch = PaddedBatch(self._model, prompts)
        if self._shares:
            batch.cache, batch.logits = TokenTree(self._model).read_padded(prompts)
        else:
            batch.read(pass_tokens(self._model) >> self._batcher.halvings)
        while drafts:
            extend_each(drafts, batch.logits)
            yield from (draft for draft in drafts if draft.done)
            going_on = {row: draft.tokens[-1] for row, draft in enumerate(drafts) if not draft.done}
            if drafts := [drafts[row] for row in going_on]:
                batch.advance(going_on)

    def _unpadded(self, drafts: list[Draft]) -> list[Draft]:
        def choose(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            rows = [row for row, draft in enumerate(drafts) if not draft.done]
            forced = torch.full_like(logits, -torch.inf)
            if rows:
                extend_each([drafts[row] for row in rows], logits[rows])
            forced[range(len(drafts)), [0 if d.done else d.tokens[-1] for d in drafts]] = 0
            return forced

        def finished(rows: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
            return torch.tensor([draft.done for draft in drafts], device=rows.device)

        _with_transformers(
            self._model,
            [draft.question.context for draft in drafts],
            max_new_tokens=max(draft.limit for draft in drafts),
            logits_processor=[choose],
            stopping_criteria=[finished],
        )
        return drafts


def _unscaled_positions(config: Any) -> int | None:
    """Return the length past which a model may fail, or rescales the positions of every row."""
    rope = getattr(config.get_text_config(), "rope_parameters", None) or {}
    rescales = rope.get("rope_type") == "longrope"
    return rope["original_max_position_embeddings"] if rescales else most_positions(config)


def _with_transformers(model: Any, prompts: Sequence[Tokens], **settings: Any) -> Any:
    """Run `generate` without the checkpoint's own settings, such as a repetition penalty."""
    (tokens, mask), own = pad(prompts, "right", model.device), model.generation_config
    model.generation_config = GenerationConfig(
        bos_token_id=own.bos_token_id, decoder_start_token_id=own.decoder_start_token_id
    )
    try:
        return model.generate(input_ids=tokens, attention_mask=mask, **settings)
    finally:
        model.generation_config = own


@torch.inference_mode()
def _padding_changes_nothing(model: Any) -> bool:
    """Tell whether a row of a `PaddedBatch` gets the logits that transformers gives it alone.

    It does not if the model ignores the mask, counts padding in its positions, or takes its cache
    in another way, as Mamba and RWKV do. Trying it covers architectures that no list would know.
    """
    words = model.get_input_embeddings().weight.shape[0]
    long = tuple(n % words for n in range(1000, 1024))
    alone = _with_transformers(
        model, [long[:6]], max_new_tokens=3, output_logits=True, return_dict_in_generate=True
    )
    first, second, _ = alone.sequences[0, -3:].tolist()
    try:
        batch = PaddedBatch(model, [long, long[:6]])
        batch.read(tokens_a_pass=20)
        batch.advance({0: second, 1: first})
        batch.advance({1: second})
    except Exception as error:
        if is_out_of_memory(error):
            raise
        return False
    expected, found = alone.logits[-1][0].log_softmax(dim=0), batch.logits[0].log_softmax(dim=0)
    # A model may rule out some tokens altogether.
    possible = expected.isfinite()
    difference = (found.to(expected.device) - expected)[possible]
    return bool(difference.std() <= torch.finfo(model.dtype).eps ** 0.5 * expected[possible].std())

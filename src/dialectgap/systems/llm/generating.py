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
_STEPS_A_PASS = 24
"""Reading one pass of prompts takes about as long as so many steps of a small batch."""
_USUAL_REPLY_TOKENS = 128
_LENGTHS_THAT_COUNT_PADDING = "floor_scale", "keep_window_size"  # Of Llama 4, and of Doge.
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
        mass = (
            (logits - best).div_(max(temperature, 1e-30)).exp_().mul_(2**32).long().cumsum_(dim=1)
        )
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
        self._model, self._safe_length = model, _safe_length(model.config)
        self._shares = can_share(model)
        if model not in _can_pad:
            _can_pad[model] = self._shares or _padding_changes_nothing(model)
            if not _can_pad[model]:
                log.info("This model cannot be padded, so it slowly writes one reply at a time.")
        self.pads = _can_pad[model]
        """Whether prompts can share a batch."""
        self._rows = batch_size or (_ROWS if is_accelerated(model) else _ROWS_ON_CPU)
        self._batcher = Batcher(batch_size, cached_tokens(model), self._rows)

    def generate(self, drafts: Sequence[Draft]) -> Iterator[Draft]:
        """Write each draft to its end, and yield it then."""
        if self._shares:
            ordered = sorted(drafts, key=lambda draft: draft.question.context)
        else:
            ordered = sorted(drafts, key=lambda draft: len(draft.question.context), reverse=True)
        waiting = set(drafts)

        def write(batch: Sequence[Draft]) -> Iterator[Draft]:
            # After memory ran out, some of a batch are finished and the others are begun.
            unfinished = [draft for draft in batch if draft in waiting]
            for draft in unfinished:
                draft.restart()
            if self._may_pad(unfinished):
                yield from self._together(unfinished)
            else:
                yield from map(self._alone, unfinished)

        for draft in self._batcher.run(ordered, self._sizes, write):
            waiting.remove(draft)
            yield draft

    def _sizes(self, drafts: Sequence[Draft]) -> Iterator[int]:
        """Yield the most tokens that a batch of the first one, two and more drafts comes to."""
        if not (self._shares or self._model.config.is_encoder_decoder):
            drafts = self._before_shorter(drafts[: self._rows])
        for count in range(1, len(drafts) + 1):
            if count > 1 and not self._may_pad(drafts[:count]):
                return
            yield count * _longest_row(drafts[:count])

    def _before_shorter(self, drafts: Sequence[Draft]) -> Sequence[Draft]:
        """Leave out shorter prompts, if reading their padding costs more than another batch."""
        lengths = [len(draft.question.context) for draft in drafts]
        saved = [(lengths[0] - length) * (len(lengths) - n) for n, length in enumerate(lengths)]
        steps = min(drafts[0].limit, _USUAL_REPLY_TOKENS)
        pays = max(saved) > pass_tokens(self._model) * steps / _STEPS_A_PASS
        return drafts[: saved.index(max(saved))] if pays else drafts

    def _may_pad(self, drafts: Sequence[Draft]) -> bool:
        return self.pads and bool(drafts) and _longest_row(drafts) <= self._safe_length

    @torch.inference_mode()
    def _together(self, drafts: list[Draft]) -> Iterator[Draft]:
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

    def _alone(self, draft: Draft) -> Draft:
        def choose(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            if not draft.done:  # On some devices, transformers computes a step more than it keeps.
                extend_each([draft], logits)
            forced = torch.full_like(logits, -torch.inf)
            forced[0, 0 if draft.done else draft.tokens[-1]] = 0
            return forced

        def finished(rows: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
            return torch.tensor([draft.done], device=rows.device)

        steering = {"logits_processor": [choose], "stopping_criteria": [finished]}
        _with_transformers(self._model, draft.question.context, draft.limit, **steering)
        return draft


def _longest_row(drafts: Sequence[Draft]) -> int:
    return max(len(d.question.context) for d in drafts) + max(d.limit for d in drafts)


def _safe_length(config: Any) -> int:
    """Return the length of a padded row past which a model fails, or attends in another way."""
    if config.is_encoder_decoder:
        return sys.maxsize
    settings = config.get_text_config().to_dict()
    lengths = [most_positions(config), *map(settings.get, _LENGTHS_THAT_COUNT_PADDING)]
    if (rope := settings.get("rope_parameters") or {}).get("rope_type") == "longrope":
        lengths.append(rope["original_max_position_embeddings"])
    return min(filter(None, lengths), default=sys.maxsize)


def _with_transformers(model: Any, prompt: Tokens, limit: int, **settings: Any) -> Any:
    """Run `generate` without the checkpoint's own settings, such as a repetition penalty."""
    (tokens, mask), own = pad([prompt], "left", model.device), model.generation_config
    model.generation_config = GenerationConfig(
        bos_token_id=own.bos_token_id, decoder_start_token_id=own.decoder_start_token_id
    )
    try:
        return model.generate(
            input_ids=tokens, attention_mask=mask, max_new_tokens=limit, **settings
        )
    finally:
        model.generation_config = own


@torch.inference_mode()
def _padding_changes_nothing(model: Any) -> bool:
    """Tell whether a row of a `PaddedBatch` gets the logits that transformers gives it alone.

    It does not if the model ignores the mask, counts padding in its positions, or takes its cache
    in another way, as RWKV does. Trying it covers architectures that no list would know.
    """
    words = model.get_input_embeddings().weight.shape[0]
    long = tuple(n % words for n in range(1000, 1024))
    alone = _with_transformers(model, long[:6], 3, output_logits=True, return_dict_in_generate=True)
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

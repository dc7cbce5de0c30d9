"""A prompted causal or encoder-decoder model on this machine."""

import gc
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.backends.decoding import Conversation, Reply
from dialectgap.errors import InputError
from dialectgap.runs.records import Prediction
from dialectgap.storage.files import digest
from dialectgap.systems.llm.dialogue import Dialogue
from dialectgap.systems.llm.prompt import choose_prompt
from dialectgap.systems.llm.tokens import Framing, Question, most_positions
from dialectgap.systems.model import SERVER_OPTIONS, Model
from dialectgap.systems.protocol import System
from dialectgap.tasks.example import Item
from dialectgap.tasks.task import Task

if TYPE_CHECKING:
    from dialectgap.systems.llm.generating import Generator

_GENERATIVE = ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")
_ITEMS_AT_ONCE = 1024
"""How many items are held as tokens, and sorted into batches, at a time."""
_GENERATED_AT_ONCE = 256
"""Fewer, since an unclear reply is not saved until its second question has been asked."""
_REPLY_TOKENS, _THINKING_TOKENS = 1024, 8192
"""The default limits for a chat model, and for one whose template provides for thinking."""
_THINKS = re.compile("think|thought|reasoning", re.IGNORECASE)

_last_loaded: dict[str, Any] = {}
"""The latest weights, since a study asks one model with one prompt after another."""


class LocalLLM(System):
    """Scores each label's answer, or generates a reply and reads it.

    Raises InputError if the checkpoint is no language model, or an option does not apply.
    """

    def __init__(self, options: Model, checkpoint: Checkpoint, task: Task) -> None:
        kinds = checkpoint.config.get("architectures") or ["model of no stated architecture"]
        if not any(kind.endswith(_GENERATIVE) for kind in kinds):
            raise InputError(
                f"{checkpoint.name} is a {kinds[0]}: it has no classification head, and it is no "
                "causal or encoder-decoder language model that could be prompted. Fine-tune it "
                "with `dialectgap train`, or choose another model."
            )
        options.refuse("labels", because="a prompt states the answers")
        options.refuse(*SERVER_OPTIONS, because="there is no --base-url")
        if options.device_map:
            options.refuse("device", because="--device-map places the model")
        self._options, self._checkpoint = options, checkpoint
        self._prompt = choose_prompt(options, task)
        self._weights = checkpoint.identity()
        limit = {"max_length": options.max_length} if options.max_length else {}
        pinned = replace(options, name=checkpoint.location, revision=checkpoint.revision)
        self.card = self._prompt.card(checkpoint.name, {**self._weights, **limit}, pinned)

    def render(self, item: Item) -> str:
        """Return the text that the model gets, chat template included. Loads no weights."""
        return self._framing.question(item).text

    def load(self) -> Mapping[str, str]:
        """Load the weights, unless they are the last ones loaded, and return their placement."""
        from dialectgap.backends.weights import placement

        _ = self._framing  # Its errors should not wait for the weights.
        return placement(self._model)

    def predict(self, items: Sequence[Item]) -> Iterator[Prediction]:
        """Yield a prediction for each item.

        Raises InputError if the model's scores are NaN, or if one item fills the memory.
        """
        from dialectgap.backends.weights import running

        with running(self._checkpoint.name):
            yield from self._generate(items) if self._prompt.decoding else self._score(items)

    def log_likelihoods(self, items: Sequence[Item]) -> Iterator[tuple[Question, dict[str, float]]]:
        """Yield each item with the total log-likelihood of each label's answer."""
        from dialectgap.systems.llm.scoring import NOT_A_NUMBER, SharedPrefixes, WholePrompts
        from dialectgap.systems.llm.tree import can_share

        kind = SharedPrefixes if can_share(self._model) else WholePrompts
        runner = kind(self._model, self._options.batch_size)
        for group in _groups(items, _ITEMS_AT_ONCE):
            for question, scores in runner.score([*map(self._framing.question, group)]):
                if any(map(math.isnan, scores)) or max(scores) == -math.inf:
                    raise InputError(NOT_A_NUMBER)
                labels = self._prompt.task.labels_of(question.item.texts)
                yield question, dict(zip(labels, scores, strict=True))

    def _score(self, items: Sequence[Item]) -> Iterator[Prediction]:
        for question, log_likelihoods in self.log_likelihoods(items):
            scores = self._prompt.comparable(question.item.texts, log_likelihoods)
            best = max(scores, key=scores.__getitem__)
            odds = {label: math.exp(score - scores[best]) for label, score in scores.items()}
            total = sum(odds.values())
            probabilities = {label: value / total for label, value in odds.items()}
            prediction = Prediction.of(question.item, best, probabilities=probabilities)
            yield self._with_faults(prediction, question)

    def _generate(self, items: Sequence[Item]) -> Iterator[Prediction]:
        from dialectgap.systems.llm.generating import Generator

        dialogue = Dialogue(self._prompt, chat=self._framing.chat)
        replies = partial(self._replies, Generator(self._model, self._options.batch_size), dialogue)
        for group in _groups(items, _GENERATED_AT_ONCE):
            unclear: dict[Item, Prediction] = {}
            for question, reply in replies(dict.fromkeys(group, ())):
                first = self._with_faults(dialogue.read_first(question.item, reply), question)
                if dialogue.asks_again(first):
                    unclear[question.item] = first
                else:
                    yield first
            turns = {item: dialogue.later_turns(first) for item, first in unclear.items()}
            for question, reply in replies(turns):
                second = dialogue.read_second(unclear[question.item], reply)
                yield self._with_faults(second, question)

    def _replies(
        self, generator: "Generator", dialogue: Dialogue, later_turns: Mapping[Item, Conversation]
    ) -> Iterator[tuple[Question, Reply]]:
        """Yield the reply to each item, after the turns that follow its prompt."""
        from dialectgap.systems.llm.generating import Draft

        framing, tokenizer = self._framing, self._tokenizer
        ends = self._model.generation_config.eos_token_id
        stops = {tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        stops |= framing.end_of_turn()
        thinks = framing.chat and _THINKS.search(tokenizer.get_chat_template())
        default = _THINKING_TOKENS if thinks else _REPLY_TOKENS

        ends_line = cache(lambda token: "\n" in tokenizer.decode([token]))

        def is_complete(item: Item, second: bool, tokens: list[int]) -> bool:
            return ends_line(tokens[-1]) and dialogue.is_complete(
                item, tokenizer.decode(tokens), second=second
            )

        drafts = []
        for item, turns in later_turns.items():
            question = framing.question(item, turns)
            decoding = dialogue.decoding(item, second=bool(turns))
            limit = min(decoding.max_new_tokens or default, framing.room_after(question))
            ending = partial(is_complete, item, bool(turns))
            drafts.append(Draft(question, replace(decoding, max_new_tokens=limit), stops, ending))
        for draft in generator.generate(drafts):
            text = framing.thinking + tokenizer.decode(draft.tokens)
            yield draft.question, Reply(text, out_of_tokens=not draft.stopped)

    def _with_faults(self, prediction: Prediction, question: Question) -> Prediction:
        from dialectgap.backends.weights import has_unknown_token

        # Only the item's own texts count, since T5 cannot even read the prompt's line breaks.
        own = self._tokenizer(" ".join(question.item.texts), add_special_tokens=False)
        unreadable = has_unknown_token(self._tokenizer, own.input_ids)
        return replace(prediction, truncated=question.truncated, unreadable=unreadable)

    @cached_property
    def _config(self) -> Any:
        from dialectgap.backends.weights import load_config

        return load_config(self._checkpoint)

    @cached_property
    def _tokenizer(self) -> Any:
        from dialectgap.backends.weights import load_tokenizer

        return load_tokenizer(self._checkpoint)

    @cached_property
    def _framing(self) -> Framing:
        name, options = self._checkpoint.name, self._options
        if options.chat_template and not self._tokenizer.chat_template:
            raise InputError(f"--chat-template does not apply: {name} has none.")
        positions = most_positions(self._config)
        if positions and options.max_length and options.max_length > positions:
            raise InputError(
                f"--max-length {options.max_length} is too high: {name} reads {positions} tokens."
            )
        limit = options.max_length or positions or self._tokenizer.model_max_length
        causal = not self._config.is_encoder_decoder
        return Framing(
            self._prompt, self._tokenizer, causal=causal, limit=limit, positions=positions
        )

    @property
    def _model(self) -> Any:
        from dialectgap.backends.weights import language_model_class, load_weights

        options = self._options
        key = digest([self._weights, options.device, options.device_map, options.dtype])
        if key not in _last_loaded:
            _last_loaded.clear()
            gc.collect()  # Two large models may not fit at once.
            kind = language_model_class(self._checkpoint, options.allow_pickle)
            _last_loaded[key] = load_weights(
                kind, self._checkpoint, options, options.dtype, options.device_map
            )
        return _last_loaded[key]


def _groups(items: Sequence[Item], size: int) -> Iterator[list[Item]]:
    ordered = sorted(items, key=lambda item: item.texts)  # Brings shared beginnings together.
    for start in range(0, len(ordered), size):
        yield ordered[start : start + size]

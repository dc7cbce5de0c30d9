"""A prompted model behind an OpenAI-compatible server."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from dialectgap.backends.client import Client
from dialectgap.backends.decoding import Conversation, Reply
from dialectgap.backends.dispatch import HARMLESS_TEXT
from dialectgap.errors import IncompleteError, InputError, quoted
from dialectgap.runs.records import Prediction
from dialectgap.systems.llm.dialogue import Dialogue
from dialectgap.systems.llm.prompt import choose_prompt
from dialectgap.systems.model import DEFAULT_MODEL, Model
from dialectgap.systems.protocol import System
from dialectgap.tasks.example import Item
from dialectgap.tasks.replies.reader import json_answer
from dialectgap.tasks.replies.thinking import without_thinking
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)

_ITEMS_AT_ONCE = 512
"""An unclear reply is not saved until its second question is asked, after this many items."""


class ServerLLM(System):
    """Generates a reply for each item, and reads it. Raises InputError for a wrong option."""

    pinned = False

    def __init__(self, options: Model, task: Task) -> None:
        options.refuse("revision", "allow_pickle", "max_length", because="a server holds the model")
        options.refuse("device", "device_map", "dtype", because="a server runs the model")
        options.refuse("batch_size", because="a server batches for itself; see --concurrency")
        options.refuse("labels", because="a prompt states the answers")
        if options.answer == "score":
            raise InputError("--answer score does not apply: a server can only generate.")
        if options.name in ("", DEFAULT_MODEL):
            raise InputError("--base-url needs --model, the name that the server knows it by.")
        self._client = Client(
            options.name, options, timeout=options.timeout, retries=options.retries
        )
        self._prompt = choose_prompt(options, task)
        self._dialogue = Dialogue(self._prompt, chat=self._prompt.chat)
        self._expects_json = bool(self._prompt.decoding and self._prompt.decoding.schema)
        self.card = self._prompt.card(
            options.name,
            {"model": options.name, **self._client.identity},
            replace(options, base_url=self._client.address),
        )

    def render(self, item: Item) -> str:
        """Return the text that is sent. The server adds any chat template."""
        return self._prompt.fill(item.texts)

    def load(self) -> Mapping[str, str]:
        """Get ready to ask. Raises InputError if the key is missing."""
        self._client.connect()
        return {}

    def predict(self, items: Sequence[Item]) -> Iterator[Prediction]:
        """Yield predictions as they arrive. Raises as `Client.ask` does."""
        # A schema allows only the letters that an item has, so items are sent in groups.
        groups: dict[tuple[str, ...], list[Item]] = defaultdict(list)
        in_json = self._prompt.decoding and self._prompt.decoding.schema
        for item in items:
            groups[self._prompt.task.labels_of(item.texts) if in_json else ()].append(item)
        for group in groups.values():
            for start in range(0, len(group), _ITEMS_AT_ONCE):
                yield from self._ask(group[start : start + _ITEMS_AT_ONCE])

    def _ask(self, items: Sequence[Item]) -> Iterator[Prediction]:
        dialogue = self._dialogue
        unclear: list[Prediction] = []
        try:
            for at, reply in self._replies(items, [()] * len(items)):
                first = dialogue.read_first(items[at], reply)
                if dialogue.asks_again(first):
                    unclear.append(first)
                else:
                    yield first
        except IncompleteError:
            yield from self._ask_again(unclear)  # These first replies have been paid for.
            raise
        yield from self._ask_again(unclear)

    def _ask_again(self, unclear: Sequence[Prediction]) -> Iterator[Prediction]:
        if not unclear:
            return
        turns = [self._dialogue.later_turns(first) for first in unclear]
        for at, reply in self._replies([first.item for first in unclear], turns):
            # The server took this item before, so the failure is no fault of the item's text.
            if reply.refused:
                raise IncompleteError(
                    f"The reply to {quoted(unclear[at].texts[0])} was unclear, and the request for "
                    f"the bare answer failed ({reply.refused}). The other answers are saved: "
                    "repeat the command to resume. If it keeps failing, try --answer json."
                )
            yield self._dialogue.read_second(unclear[at], reply)

    def _replies(
        self, items: Sequence[Item], later_turns: Sequence[Conversation]
    ) -> Iterator[tuple[int, Reply]]:
        chats = [
            (self.render(item), *turns) for item, turns in zip(items, later_turns, strict=True)
        ]
        decoding = self._dialogue.decoding(items[0], second=bool(later_turns[0]))
        probe = self.render(Item((HARMLESS_TEXT,) * len(self._prompt.task.fields)))
        for at, reply in self._client.ask(chats, decoding, chat=self._prompt.chat, probe=probe):
            self._check_json(reply)
            yield at, reply

    def _check_json(self, reply: Reply) -> None:
        """Warn, once, if the server ignores the schema."""
        if not self._expects_json or reply.out_of_tokens:
            return
        text = without_thinking(reply.text)
        if text.strip() and json_answer(text) is None:
            self._expects_json = False
            log.warning(
                f"The server replied {quoted(text)}, not the JSON that was asked for, so it may "
                "not support --answer json. Such replies are read as free text."
            )

"""A prompted model behind an OpenAI-compatible server."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from dialectgap.backends.client import Client
from dialectgap.backends.decoding import Reply
from dialectgap.backends.dispatch import HARMLESS_TEXT
from dialectgap.errors import InputError, quoted
from dialectgap.runs.records import Prediction
from dialectgap.systems.llm.prompt import choose_prompt
from dialectgap.systems.model import DEFAULT_MODEL, Model
from dialectgap.systems.protocol import System
from dialectgap.tasks.example import Item
from dialectgap.tasks.replies.place import json_answer
from dialectgap.tasks.replies.thinking import without_thinking
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)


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
            yield from self._ask(group)

    def _ask(self, items: Sequence[Item]) -> Iterator[Prediction]:
        prompt = self._prompt
        decoding = prompt.decoding_for(items[0].texts)
        messages = [(prompt.fill(item.texts),) for item in items]
        probe = self.render(Item((HARMLESS_TEXT,) * len(prompt.task.fields)))
        for at, reply in self._client.ask(messages, decoding, chat=prompt.chat, probe=probe):
            self._check_json(reply)
            yield replace(prompt.read(items[at], reply), served_model=reply.served_model)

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

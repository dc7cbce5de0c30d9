"""Turn a prompt and an item into the exact tokens that a local model gets."""

import re
import sys
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import cycle, pairwise
from typing import Any

from jinja2 import TemplateError

from dialectgap.backends.decoding import Conversation
from dialectgap.errors import InputError, quoted
from dialectgap.systems.llm.prompt import Prompt
from dialectgap.tasks.example import Item, Texts
from dialectgap.tasks.replies.thinking import open_thought

Tokens = tuple[int, ...]

# Some chat templates insert today's date, which would change the answers from day to day.
_DATE = date(2024, 7, 26)
_TODAY = re.compile(r"""strftime_now\((["'])(.*?)\1\)""")
_QUESTION, _ANSWER = "Qqqq", "Aaaa"
"""Stand-ins that are found again in what a chat template renders."""
_LEAST_REPLY_TOKENS = 64
"""The room that is kept for a reply, unless the user sets its length."""


def shared_length(first: Tokens, second: Tokens) -> int:
    """Return the number of tokens with which both begin."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(first), len(second)))


def most_positions(config: Any) -> int | None:
    """Return the most tokens that a model reads, if its configuration says."""
    text = config.get_text_config()
    return getattr(text, "max_position_embeddings", getattr(text, "max_seq_len", None))


@dataclass(frozen=True)
class Question:
    """An item as a model gets it."""

    item: Item
    text: str
    context: Tokens
    answers: tuple[Tokens, ...]
    """The tokens that follow the context for each label, if they are to be scored."""
    truncated: bool


class Framing:
    """Puts items in a prompt and a model's chat template, within `limit` tokens.

    `positions` is the model's own limit, which also holds for an encoder-decoder's reply.
    """

    def __init__(
        self,
        prompt: Prompt,
        tokenizer: Any,
        *,
        causal: bool,
        limit: int,
        positions: int | None = None,
    ) -> None:
        self._prompt, self._tokenizer, self._causal, self._limit = prompt, tokenizer, causal, limit
        self._longest_decoded = positions or sys.maxsize
        self.chat = prompt.chat and bool(tokenizer.chat_template)
        adds_bos = tokenizer("a").input_ids[:1] == [tokenizer.bos_token_id]
        self._bos = (tokenizer.bos_token_id,) if causal and adds_bos else ()
        controls = [t.content for t in tokenizer.added_tokens_decoder.values() if t.special]
        self._controls = re.compile("|".join(map(re.escape, controls)) or "(?!)")

        self.lead = ""
        """What the chat template puts before an answer, beyond its generation prompt."""
        opening = self._render(("a",) * len(prompt.task.fields))
        self.thinking = open_thought(opening) if self.chat else ""
        """The marker with which the chat template opens a thought, which the reply continues."""
        if self.thinking and not prompt.decoding:
            raise InputError(
                "This model's chat template makes it think first, so its answers cannot be "
                "scored. Use --answer generate."
            )
        lead = self._lead() if self.chat and not prompt.decoding else " "
        self.lead = lead.removesuffix(" ")  # The space belongs to the answer's first token.
        self._spaced = lead.endswith(" ") and not (opening + self.lead)[-1].isspace()

    def question(self, item: Item, later_turns: Conversation = ()) -> Question:
        """Return an item's tokens, its first text cut to fit. Raises InputError if none fits.

        `later_turns` are the first reply and the second question. That reply is cut before the
        item is, and keeps its end.
        """
        texts, prompt = item.texts, self._prompt
        scored = () if prompt.decoding else prompt.continuations(texts).values()
        answers = [self._inert(each if self._spaced else each.lstrip(" ")) for each in scored]

        def cut_to(characters: int) -> Question:
            text = self._render((texts[0][:characters], *texts[1:]), later_turns)
            return Question(item, text, *self._split(text, answers), characters < len(texts[0]))

        whole = cut_to(len(texts[0]))
        if not self._is_too_long(whole):
            return whole
        if later_turns and len(reply := later_turns[0]) > 1:
            return self.question(item, (reply[len(reply) // 2 :], later_turns[1]))
        fitting = bisect_left(
            range(len(texts[0])), True, key=lambda n: self._is_too_long(cut_to(n))
        )
        if fitting < 2 or not prompt.task.questions:  # An option is never cut.
            rest = "prompt, the options and the" if prompt.task.has_options else "prompt and its"
            raise InputError(
                f"The {rest} answer leave no room for {quoted(texts[0])} in "
                f"{self._limit} tokens. Shorten the prompt, or change --max-length"
                f"{' or --max-new-tokens' if self._prompt.decoding else ''}."
            )
        return cut_to(fitting - 1)

    def room_after(self, question: Question) -> int:
        """Return the most tokens that a reply to this question can have."""
        return self._limit - len(question.context) if self._causal else self._longest_decoded

    def end_of_turn(self) -> set[int]:
        """Return the token that ends a reply in the chat template. It need not be an EOS token."""
        if not self._tokenizer.chat_template:
            return set()
        try:
            ending = self._conversation(_QUESTION, _ANSWER).partition(_ANSWER)[2].lstrip()
        except InputError:  # A broken template must not stop --no-chat-template.
            return set()
        added = self._tokenizer.added_tokens_decoder.items()
        return {n for n, token in added if token.content and ending.startswith(token.content)}

    def _is_too_long(self, question: Question) -> bool:
        if decoding := self._prompt.decoding:
            answer = decoding.max_new_tokens or min(_LEAST_REPLY_TOKENS, self._limit // 8)
        else:
            answer = max(map(len, question.answers))
        length = len(question.context) + (answer if self._causal else 0)
        return length > self._limit

    def _inert(self, text: str) -> str:
        # A zero-width space keeps "</s>" in a user's text from becoming the control token.
        return self._controls.sub(lambda found: f"{found[0][0]}\u200b{found[0][1:]}", text)

    def _render(self, texts: Texts, later_turns: Conversation = ()) -> str:
        turns = self._prompt.fill(tuple(map(self._inert, texts))), *map(self._inert, later_turns)
        return self._conversation(*turns) + self.lead if self.chat else "".join(turns)

    def _conversation(self, *turns: str) -> str:
        # No system turn: some templates reject one.
        roles = zip(cycle(("user", "assistant")), turns)
        template = self._tokenizer.get_chat_template()
        try:
            text: str = self._tokenizer.apply_chat_template(
                [{"role": role, "content": content} for role, content in roles],
                chat_template=_TODAY.sub(lambda call: repr(_DATE.strftime(call[2])), template),
                tokenize=False,
                add_generation_prompt=len(turns) % 2 == 1,
                date_string=_DATE.strftime("%d %b %Y"),
                **({} if self._prompt.decoding else {"enable_thinking": False}),
            )
        except TemplateError as error:
            raise InputError(
                f"The model's chat template failed: {error}. Try --no-chat-template."
            ) from error
        return text

    def _lead(self) -> str:
        """Return what stands between the generation prompt and an answer in a finished chat."""
        # Compared from the question on, since some templates vary what comes before it.
        prompted = self._conversation(_QUESTION).rpartition(_QUESTION)[2]
        before, answered, _ = self._conversation(_QUESTION, _ANSWER).rpartition(_ANSWER)
        finished = before.rpartition(_QUESTION)[2]
        # A generation prompt may also hold more than a finished chat: an empty thought, for one.
        return finished[len(prompted) :] if answered and finished.startswith(prompted) else ""

    def _split(self, text: str, strings: Sequence[str]) -> tuple[Tokens, tuple[Tokens, ...]]:
        if self._prompt.decoding:
            return self._encode([text])[0], ()
        if self._causal:
            # Tokens can span the end of the prompt, so it is encoded together with each answer.
            context, *wholes = self._encode([text.rstrip(), *(text + a for a in strings)])
            start = min(shared_length(context, whole) for whole in wholes)
            context, answers = context[:start], tuple(whole[start:] for whole in wholes)
        else:
            context = self._encode([text.rstrip()])[0]
            spaced = [text[len(text.rstrip()) :] + answer for answer in strings]
            answers = tuple(map(tuple, self._tokenizer(spaced, add_special_tokens=False).input_ids))
        if () in answers:
            raise InputError(
                f"The model's tokenizer reads {quoted(strings[answers.index(())])} as nothing, so "
                "it cannot be scored. Use --answer generate."
            )
        if not self._prompt.scores_options:  # A benchmark's options are not ours to reword.
            self._check_distinct(answers, strings)
        return context, answers

    def _encode(self, texts: Sequence[str]) -> list[Tokens]:
        marked = not (self._causal or self.chat)
        rows = map(tuple, self._tokenizer(texts, add_special_tokens=marked).input_ids)
        return [row if row[:1] == self._bos else self._bos + row for row in rows]

    def _check_distinct(self, answers: Sequence[Tokens], strings: Sequence[str]) -> None:
        ordered = sorted(zip(answers, strings, strict=True))
        for (short, first), (long, second) in pairwise(ordered):
            if long[: len(short)] == short:
                raise InputError(
                    f"The answer {quoted(second)} begins with the tokens of {quoted(first)}, so it "
                    "could never score higher. End each answer with a full stop, or use others."
                )

"""An item's turns with a generating model: its reply, and a second question if that is unclear."""

from dataclasses import dataclass, replace

from dialectgap.backends.decoding import Conversation, Decoding, Reply
from dialectgap.runs.records import Prediction
from dialectgap.systems.llm.prompt import Prompt
from dialectgap.tasks.example import Item
from dialectgap.tasks.replies.reader import Reader, answer_schema
from dialectgap.tasks.replies.stated import as_listed
from dialectgap.tasks.replies.thinking import open_thought, without_thinking

# Outside a chat a model does not stop by itself, so its default limits are low.
_REASONING_TOKENS = 512
_SPARE_TOKENS = 32
"""Room for a short open answer, or for a few words around the longest label."""
_SHOWN_CHARACTERS = 4000
"""How much of a first reply's end the model sees again. All of it may have filled the context."""


@dataclass(frozen=True)
class Dialogue:
    """The turns under a prompt that generates. Without `chat`, a reply continues the prompt."""

    prompt: Prompt
    chat: bool

    def decoding(self, item: Item, *, second: bool) -> Decoding:
        """Return the settings for an item's first or second reply."""
        prompt, decoding = self.prompt, self.prompt.decoding
        assert decoding
        if decoding.schema is not None:
            return replace(decoding, schema=answer_schema(prompt.answers_of(item.texts).values()))
        if self.chat or decoding.max_new_tokens:
            return decoding
        if not second and (prompt.allows_reasoning or self._opened_thought):
            return replace(decoding, max_new_tokens=_REASONING_TOKENS)
        # No tokenizer needs more than a token for each byte.
        longest = max((len(answer.encode()) for answer in prompt.answers.values()), default=0)
        return replace(decoding, max_new_tokens=longest + _SPARE_TOKENS)

    def read_first(self, item: Item, reply: Reply) -> Prediction:
        """Return the prediction that the first reply makes. Its label is None if it is unclear."""
        return Prediction.of(
            item,
            self._read(item, reply, second=False),
            reply=reply.text,
            out_of_tokens=reply.out_of_tokens,
            refused=reply.refused,
            tokens=reply.tokens,
            served_model=reply.served_model,
            left_out=reply.left_out,
        )

    def asks_again(self, first: Prediction) -> bool:
        """Tell whether an item gets the second question."""
        once = self.prompt.as_in_paper or self._takes_whole_reply
        return first.label is None and not first.refused and not once

    def later_turns(self, first: Prediction) -> Conversation:
        """Return the first reply and the second question, as they follow the prompt."""
        answers = [as_listed(answer) for answer in self.prompt.answers_of(first.texts).values()]
        question = self.prompt.task.second_question(answers)
        reply = first.reply or ""
        if self.chat:
            # Some servers reject an empty turn.
            return without_thinking(reply).strip()[-_SHOWN_CHARACTERS:] or "…", question
        own = self._before_next_item(reply).rstrip()
        return own[-_SHOWN_CHARACTERS:], f"\n\n{question}\nAnswer:"

    def read_second(self, first: Prediction, reply: Reply) -> Prediction:
        """Return an item's prediction with both its replies, and the tokens of both requests."""
        counts = [tokens for tokens in (first.tokens, reply.tokens) if tokens]
        return replace(
            first,
            label=self._read(first.item, reply, second=True),
            second_reply=reply.text,
            out_of_tokens=first.out_of_tokens or reply.out_of_tokens,
            tokens=(sum(p for p, _ in counts), sum(r for _, r in counts)) if counts else None,
        )

    def is_complete(self, item: Item, text: str, *, second: bool) -> bool:
        """Tell whether a model outside a chat can be stopped, since the rest would not be read."""
        if self.chat or self.prompt.as_in_paper:
            return False
        so_far = Reply(text, out_of_tokens=True)
        moved_on = not self._own_part(so_far, second).out_of_tokens
        if moved_on or self._takes_whole_reply:
            return moved_on
        return self._read(item, so_far, second=second) is not None

    def _read(self, item: Item, reply: Reply, *, second: bool) -> str | None:
        prompt = self.prompt
        answers = prompt.answers_of(item.texts)
        reader = Reader(prompt.task, item.texts, answers, prompt.answer_tag, prompt.answer_pattern)
        if prompt.as_in_paper:
            return reader.read_start(reply.text)
        if not self.chat:
            reply = self._own_part(reply, second)
        if self._takes_whole_reply:
            return prompt.task.by_name(without_thinking(reply.text))
        return reader.read(reply.text, cut_off=reply.out_of_tokens, second=second)

    def _own_part(self, reply: Reply, second: bool) -> Reply:
        """Return a reply outside a chat without what the model went on to invent after it."""
        if second:
            text = without_thinking(reply.text).lstrip()
            own = text.partition("\n")[0]
        else:
            text = self._opened_thought + reply.text
            own = self._before_next_item(text)
        return Reply(own, out_of_tokens=reply.out_of_tokens and own == text)

    def _before_next_item(self, text: str) -> str:
        """Return a text up to a line that begins as an item does, such as with `Premise:`."""
        opening = self.prompt.template.item_opening.rstrip()
        return text.partition(f"\n{opening}")[0] if opening else text

    @property
    def _takes_whole_reply(self) -> bool:
        prompt = self.prompt
        return prompt.task.writes_text and not (prompt.answer_tag or prompt.answer_pattern)

    @property
    def _opened_thought(self) -> str:
        return open_thought(self.prompt.template.text)

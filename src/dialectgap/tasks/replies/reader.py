"""Find the label that a reply gives, or find that it gives none. It is never a guess."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import regex

from dialectgap.tasks.replies import cues
from dialectgap.tasks.replies.mentions import Announcement, Answers, Mention, answer_key
from dialectgap.tasks.replies.place import (
    AnswerPlace,
    Passage,
    as_listed,
    find_answers,
    json_answer,
)
from dialectgap.tasks.replies.thinking import without_thinking
from dialectgap.tasks.replies.words import fold, normalise

VERSION = 2
"""Raise it with any change to how a reply is read. Saved replies are then read again."""
_EXPLAINED = regex.compile(r"(?i)\s*+([^\n]++)\n[\s*#_]*+(?:explanation|reason(?:ing)?)[*_]*:")


class ReplyReader:
    """Reads replies to a prompt that has these answer strings, by label.

    `next_item` is the text with which the prompt opens an item, such as `Premise:`. A model that
    has answered may go on to invent another item, and answer that too.
    """

    def __init__(
        self, answers: Mapping[str, str], next_item: str = "", place: AnswerPlace | None = None
    ) -> None:
        self._answers, self._place = Answers(answers), place
        self._exact = {as_listed(answer): label for label, answer in answers.items()}
        spellings = {next_item.strip(), normalise(next_item).strip()} - {""}
        opening = "|".join(map(regex.escape, spellings)) or "(?!)"
        self._next_item = regex.compile(rf"\n *(?:{opening})", regex.IGNORECASE)

    def label(self, reply: str, *, cut_off: bool = False) -> str | None:
        """Return the label that the reply states as its answer, or the only one that it names.

        `cut_off` means that the reply ran out of tokens.
        """
        # An answer may itself look like a marker, as `<thought>` does.
        bare = as_listed(json_answer(reply) or reply) in self._exact
        text = reply if bare else without_thinking(reply)
        items = self._next_item.split(text) if self._place else [text]
        for number, item in enumerate(items, 1):
            last = number == len(items)
            if passages := find_answers(item, self._place, cut_off=cut_off and last):
                return only({self._read(passage) for passage in passages})
        return None

    def _read(self, passage: Passage) -> str | None:
        if not passage.cut_off and as_listed(passage.text) in self._exact:
            return self._exact[as_listed(passage.text)]
        written, cut_off = normalise(passage.text), passage.cut_off
        mentions, text = self._answers.mentions(written, cut_off=cut_off)
        first = next((mention for mention in mentions if not mention.doubtful), None)
        # A server may leave out a thought's markers, or the chat template may have opened it.
        if first is None or (cut_off and cues.MUSING.match(text)):
            return None
        if invented := self._next_item.search(written, first.end):
            text = text[: invented.start()]
        own = _without_retracted([m for m in mentions if m.start < len(text)], text, cut_off)
        if stated := _stated(own, text, cut_off):
            return only(stated)
        # What looked like another item may have been the same one, repeated while reasoning.
        final = {m.label for m in mentions if m.announcement is Announcement.FINAL}
        return only({_named(own, text, cut_off), *final})


class ChoiceReader(ReplyReader):
    """Reads replies to one multiple-choice item, which may give an option's letter or its text."""

    def __init__(
        self,
        letters: Mapping[str, str],
        options: Mapping[str, str],
        next_item: str = "",
        place: AnswerPlace | None = None,
    ) -> None:
        super().__init__(letters, next_item, place)
        self._letters = {label: as_listed(letter) for label, letter in letters.items()}
        # Where an option's text is itself one of the letters, a reply means the letter.
        taken = {answer_key(letter) for letter in letters.values()}
        texts = {label: text for label, text in options.items() if answer_key(text) not in taken}
        self._options = Answers(texts)
        self._exact |= {as_listed(text): label for label, text in reversed(texts.items())}

    def _read(self, passage: Passage) -> str | None:
        if (lead := before_explanation(passage.text)) != passage.text:
            passage = Passage(lead, cut_off=False)
        if passage.cut_off or as_listed(passage.text) not in self._exact:
            # An option's text then counts as its letter would, and "vitamin C" names no option C.
            text = normalise(passage.text)
            text = self._options.replaced(text, self._letters, cut_off=passage.cut_off)
            passage = passage._replace(text=text)
        return super()._read(passage)


def before_explanation(text: str) -> str:
    """Return the first line of a reply whose rest only explains it, and otherwise the reply."""
    found = _EXPLAINED.match(text)
    rest = fold(text[found.end() :]) if found else ""
    revised = cues.ANNOUNCER.search(rest) or cues.SECOND_THOUGHT.search(rest)
    return found[1] if found and not revised else text


def only(labels: set[str | None]) -> str | None:
    """Return the one reading in a set, or None if they disagree."""
    return labels.pop() if len(labels) == 1 else None


def _without_retracted(mentions: list[Mention], text: str, cut_off: bool) -> list[Mention]:
    """Return the mentions, no longer asserting those that the model went on to reconsider."""
    turns = [turn.start() for turn in cues.SECOND_THOUGHT.finditer(text)]
    if cut_off:  # Where the second thought would have led is unknown.
        if not cues.REPLY_START.match(text, 0, mentions[0].start):
            turns += [turn.start() for turn in cues.OBJECTION.finditer(text)]
    else:
        last = max((m.start for m in mentions if m.asserted and not m.doubtful), default=0)
        turns = [turn for turn in turns if turn < last]
    turn = max(turns, default=0)
    later = {m.label for m in mentions if m.start > turn and not m.doubtful}
    return [
        replace(m, asserted=False) if m.start < turn and later != {m.label} else m for m in mentions
    ]


def _stated(mentions: Sequence[Mention], text: str, cut_off: bool) -> set[str | None]:
    """Return what the text announces as its answer, or puts on a line of its own."""
    firm = [mention for mention in mentions if mention.asserted and not mention.doubtful]
    weakest = Announcement.PLAIN if cut_off else Announcement.TENTATIVE
    strongest = max([weakest, *(mention.announcement for mention in firm)])
    stated = [mention for mention in firm if mention.announcement is strongest]
    if stated and cues.CONCLUDED.match(text, 0, stated[-1].start):
        stated = stated[-1:]
    if strongest is not Announcement.FINAL:
        alone = [
            m
            for m in firm
            if cues.LINE_START.match(text, 0, m.start) and cues.LINE_END.match(text, m.end)
        ]
        # Several lines of one label each list the options. In a thought, one may be a heading.
        if len({mention.label for mention in alone}) == 1 and not (
            cut_off and not cues.REPLY_START.match(text, 0, alone[0].start)
        ):
            stated += alone
    labels = {mention.label for mention in stated}
    end = max((mention.end for mention in stated), default=len(text))
    # A final answer that is none of the labels overrules an earlier one.
    overruled = any(m["final"] for m in cues.ANNOUNCER.finditer(text, end))
    repeated = {m.label for m in mentions if m.start >= end and m.asserted} == labels
    return {None} if overruled and not repeated else labels


def _named(mentions: Sequence[Mention], text: str, cut_off: bool) -> str | None:
    """Return the only label that the text asserts, if nothing in it speaks against that."""
    named = [mention for mention in mentions if not mention.doubtful]
    firm = [mention for mention in named if not mention.denied]
    label = only({mention.label if mention.asserted else None for mention in firm})
    if label is None or any(mention.denied and mention.label == label for mention in named):
        return None
    first, last = firm[0], firm[-1]
    set_off = not cues.RUNS_ON.match(text, first.end)
    opens = set_off and cues.REPLY_START.match(text, 0, first.start)
    if cut_off and not (opens or (set_off and cues.SHORT_LEAD.match(text, 0, first.start))):
        return None
    if len(firm) < len(named):  # Denying one label is not yet choosing another.
        instead = last is named[-1] and cues.INSTEAD.match(text, 0, last.start)
        return label if opens or (instead and cues.SENTENCE_END.match(text, last.end)) else None
    closes = cues.SENTENCE_END.match(text, last.end) and any(
        start.match(text, 0, last.start) for start in (cues.CONCLUDED, cues.SENTENCE_START)
    )
    # Beside a capital B, a small "a" is the article.
    rivals = any(
        m.label != label and not (m.spelled.islower() and last.spelled.isupper()) for m in mentions
    )
    other_answer = cues.ANNOUNCER.search(text, last.end)
    return label if opens or (not other_answer and (closes or not rivals)) else None

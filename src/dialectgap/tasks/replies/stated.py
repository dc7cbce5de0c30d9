"""Read what stands in a reply's place for the answer. It must be one answer and no more."""

from collections.abc import Mapping

from dialectgap.tasks.replies.place import AnswerPlace, as_listed, find_answers


def label_stated(stated: str, answers: Mapping[str, str], options: Mapping[str, str]) -> str | None:
    """Return the label whose answer string, or whose option's text, this is."""
    written = (*answers.items(), *options.items())
    return next((label for label, text in written if as_listed(text) == as_listed(stated)), None)


def open_answer_stated(stated: str, item: str) -> str | None:
    """Return the open answer that this is, for the item with this text."""
    return stated.strip() or None


def answer_in_tag(given: str, tag: str | None) -> str:
    """Return what a function's or a file's answer has in this tag, or all of it without the tag."""
    found = find_answers(given, AnswerPlace(tag)) if tag and f"<{tag}>" in given else []
    return found[-1].text if found else given

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialectgap.tasks.label import NLI
from dialectgap.tasks.replies import ReplyParser

PARSER = ReplyParser({label: f" <{label}>" for label in NLI.labels}, "Premise: ")


@pytest.mark.parametrize(
    "reply",
    [
        "neutral",
        " <neutral>\n Prem",
        "NEUTRAL.",
        "**Neutral**",
        "__neutral__",
        "`[neutral]`",
        '{"label": "neutral"}',
        "The relation is neutral, as the premise does not say.",
        "No. Neutral.",
        "neutral, neutral",
        "<think>maybe entailment</think>neutral",
        "maybe entailment\n</think>\n\nneutral",
        "It could be entailment or contradiction.\n\n**Final answer:** neutral",
        "Entailment needs more. So the answer is <neutral>.",
        "Answer: entailment. Wait, no. Answer: neutral",
        "entailment\nOn second thought, my final answer is neutral.",
        "Final answer: neutral\nThe label: entailment would be wrong.",
        "Answer: neutral, not entailment",
        "<neutral>\n Premise: A dog. \n Hypothesis: An animal. \n Answer: <entailment>",
        "Final answer: neutral\n\nPremise: A dog runs.\nFinal answer: contradiction",
        "Answer: neutral\n\nWith a date, the answer would be entailment.",
        "[THINK]maybe the answer is entailment[/THINK]Neutral.",
        "Final answer: neutral (entailment is too strong)",
        "It is no contradiction.\n\nThe final answer is: $\\boxed{neutral}$",
        "Entailment fails.\n<answer>neutral</answer>",
        "Not enough information (neutral)",
        "The premise does not say so the answer is neutral.",
        "- entailment\n- neutral\n- contradiction\n\nAnswer:\nneutral",
        "Neutral\n\nThere is no contradiction, and entailment is too strong.",
        "Entailment is too strong, and so is contradiction.\n\n**Neutral**",
    ],
)
def test_a_reply_that_gives_one_answer_is_read(reply):
    assert PARSER.label(reply) == "neutral"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "a",
        " <entail",
        "neutrality",
        "nonentailment",
        "not entailment",
        "not_entailment",
        "Non-entailment",
        "It isn't a **contradiction**.",
        "There is no contradiction.",
        "This is not a case of entailment.",
        "**Entailment** does not hold.",
        "Answer: not neutral",
        "<think>maybe entailment",
        "<think>neutral</think>",
        "<entailment>, <contradiction> or <neutral>",
        "Answer: <entailment>, <contradiction> or <neutral>",
        "Final answer: entailment/neutral",
        "entailment\nneutral\ncontradiction",
        "Entailment is possible, but so is contradiction.",
        "**Entailment:**\nIt might be. Or contradiction.",
        "The premise does not provide enough information to establish entailment.",
        "There is insufficient evidence for entailment.",
        "The hypothesis follows from the premise without contradiction.",
        "Entailment: No",
        "I don't think the answer is entailment. It's neutral.",
    ],
)
def test_a_reply_without_one_answer_is_unanswered(reply):
    assert PARSER.label(reply) is None


def test_reasoning_that_was_cut_off_is_no_answer():
    thought = "Let us see whether this is a contradiction. " + "The premise says much. " * 6
    assert PARSER.label(thought, cut_off=True) is None
    assert PARSER.label(thought + "Answer: neutral. For", cut_off=True) == "neutral"
    assert PARSER.label("To determine if this is entailment, we need", cut_off=True) is None
    assert PARSER.label("It is neutral because the", cut_off=True) == "neutral"


@pytest.mark.parametrize(
    ("answers", "reply", "expected"),
    [
        (["good", "very good"], "Very good!", "very good"),
        (["card", "card_lost"], "Card lost", "card_lost"),
        (["entailment", "not_entailment"], "not entailment", "not_entailment"),
        (["yes", "no"], "No.", "no"),
        (["yes", "no"], "There is no way to tell.", None),
        (["1", "-1", "10"], "-1", "-1"),
        (["1", "-1", "10"], "10.", "10"),
        (["C", "C++"], "c++", "C++"),
        (["A", "B"], "It is a clear (B).", "B"),
        (["A", "B"], "A.", "A"),
        (["sí", "no"], "SI\u0301", "sí"),
        (["👍", "👎"], "👎", "👎"),
    ],
)
def test_any_tasks_answers_are_told_apart(answers, reply, expected):
    assert ReplyParser({answer: answer for answer in answers}).label(reply) == expected


@given(st.sampled_from(NLI.labels), *[st.text(" \n*_`<>[]().!\"'#-", max_size=8)] * 2)
def test_no_punctuation_hides_a_label(label, before, after):
    assert PARSER.label(before + label.title() + after) == label

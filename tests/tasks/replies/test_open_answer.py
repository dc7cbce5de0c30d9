"""Replies to open questions. All are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialectgap.tasks.answer import AnswerTask
from dialectgap.tasks.replies.open_answer import read_open_answer
from dialectgap.tasks.replies.place import AnswerPlace

NUMBER, TEXT = AnswerTask(("text",), "number"), AnswerTask(("text",), "exact")
TAG = AnswerPlace("answer")


@pytest.mark.parametrize("place", [None, TAG])
@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("42", "42"),
        ("**$1,200.00**", "1200"),
        ("She has 42 apples left.", "42"),
        ("6 times 7 is not 41. <answer>42</answer>", "42"),
        ("I use <answer></answer>: <answer>42</answer>", "42"),
        ("3 and 4. <unk>answer>7<unk>/answer>", "7"),
        ("<answer>\\boxed{-3}</answer>", "-3"),
        ('{"answer": 0.50}', "0.5"),
        ("Half of 1 is $\\boxed{\\frac{1}{2}}$.", "0.5"),
        ("Final Answer: The final answer is $\\boxed{90^\\circ}$.", "90"),
        ("#### 1. Add\n3 + 4 = 7\n#### 7", "7"),
        ("Answer: Ana has 50 euros. She needs 80. The answer is 30.", "30"),
        ("Answer:\n1. Add 3 and 4.\n2. Double it.\n**Final answer:** 14", "14"),
        ("**Answer:**\n\n-14", "-14"),
        ("The answer is 12 because 3 * 4 is that.", "12"),
        ("The answer is 12 (3 * 4). The answer is correct.", "12"),
        ("3 * 4 = 12. The answer: 12.", "12"),
        ("The answer is 5. Wait, I missed 2. The answer is 7.", "7"),
        ("The answer is 5 so far.\nFinal answer: 7", "7"),
        ("Half is 150. Therefore, he needs $100.", "100"),
        ("Half is 150, less 50:\n\n100", "100"),
        ("<think>Answer: 5</think>7", "7"),
        ("答案是42。", "42"),
        ("", None),
        ('{"answer": null}', None),
        ("41 or 42", None),
        ("41\n42", None),
        ("It is not 42.", None),
        ("The answer is not 42.", None),
        ("Is it 42?", None),
        ("Half is 150. He has 50.", None),
        ("Answer: 5\nAnswer: 7", None),
        ("<answer>5</answer> <answer>7</answer>", None),
        ("<answer>5 or 7</answer> Answer: 7", None),
        ("\\boxed{5}\nFinal answer: 7", None),
        ("Answer: 5\nFinal answer: unknown", None),
        ("\\boxed{\\sqrt{2}}", None),
        ("<think>Answer: 5", None),
    ],
)
def test_a_number_is_found_or_the_reply_is_unanswered(reply, expected, place):
    assert read_open_answer(reply, NUMBER, place) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Necessarily true.", "necessarily true"),
        ("(B)", "b"),
        ("It may be false. So the answer is neither.", "neither"),
        ("The answer is St. Louis. It lies on a river.", "st. louis"),
        ("The answer is Lyon, because it is larger.", "lyon"),
        ("Final answer: As You Like It", "as you like it"),
        ("Conclusion: it follows.\nAnswer: yes", "yes"),
        ("$\\boxed{\\text{New York}}$", "new york"),
        ("Some say Lyon.\nOthers say Nice.", None),
        ("Answer: Lyon\nAnswer: Nice", None),
        ("Answer:", None),
        ("<answer></answer>", None),
    ],
)
def test_a_text_is_found_or_the_reply_is_unanswered(reply, expected):
    assert read_open_answer(reply, TEXT, TAG) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("12", None),
        ("Final answer: 12", None),
        ("#### 12", None),
        ("Answer: 5\n<answer>12", None),
        ("The answer is 12. Wait, that leaves out", None),
        ("Final answer: 12\nTo see why, note", "12"),
        ("<answer>12</answer> since", "12"),
    ],
)
def test_a_reply_that_was_cut_off_counts_only_with_a_finished_answer(reply, expected):
    assert read_open_answer(reply, NUMBER, cut_off=True) == expected


def test_a_pattern_is_the_only_place_that_is_read():
    place = AnswerPlace(pattern=r"^Emaitza: (.+)$")
    assert read_open_answer("Answer: 3\nEmaitza: 4", NUMBER, place) == "4"
    assert read_open_answer("4", NUMBER, place) is None


def test_an_invented_item_is_ignored_and_a_repeated_one_is_not():
    def read(reply):
        return read_open_answer(reply, NUMBER, None, "Question: ", "Two and two?")

    assert read(" 4\n\nQuestion: Six and one?\nFinal answer: 7") == "4"
    assert read("Hard to say.\nQuestion: Six and one?\nFinal answer: 7") is None
    assert read("Let us see.\nQuestion: Two and two?\nFinal answer: 4") == "4"


FORMS = st.sampled_from(["<answer>{}</answer>", "\\boxed{{{}}}", "#### {}", "Final answer: {}."])


@given(st.integers(-(10**7), 10**7), st.lists(st.integers(0, 999), max_size=4), FORMS)
def test_numbers_in_the_working_never_change_a_stated_answer(answer, working, form):
    steps = "".join(f"That makes {number}.\n" for number in working)
    assert read_open_answer(steps + form.format(f"{answer:,}"), NUMBER) == str(answer)

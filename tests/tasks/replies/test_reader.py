"""The places in which an answer is read. All replies are model-written."""

import json
import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from dialectgap.tasks.answer import AnswerTask
from dialectgap.tasks.choice import ChoiceTask
from dialectgap.tasks.label import LabelTask
from dialectgap.tasks.replies.reader import Reader, answer_schema
from dialectgap.tasks.replies.stated import answer_key
from dialectgap.tasks.task import PromptDefaults


def labels(*names, **place):
    return Reader(
        LabelTask(("text",), names), ("?",), {name: f" {name}" for name in names}, **place
    )


def options(*texts):
    task = ChoiceTask(("question",), len(texts))
    return Reader(task, ("?", *texts), {letter: f" {letter}" for letter in task.labels})


NLI = labels("entailment", "neutral", "contradiction")
NUMBER = Reader(AnswerTask(("text",), "number"), ("?",), {})
TEXT = Reader(AnswerTask(("text",), "exact"), ("What next?\nB. Stay\nC. Go home",), {})


@pytest.mark.parametrize(
    "reply",
    [
        *("neutral", "NEUTRAL.", "**Neutral**", "__neutral__", "`[neutral]`", "<neutral>\r\n"),
        '{"label": "neutral"}',
        '```json\n{"why": "the answer is entailment at first", "answer": "neutr\\u0061l"}\n```',
        "```\nneutral\n```",
        "<think>maybe entailment</think>neutral",
        "maybe entailment\n</think>\n\nneutral",
        "neutral<end_of_turn>\n<start_of_turn>user",
        "It could be entailment or contradiction.\n\n**Final answer:** neutral",
        "Entailment needs more. So the answer is <neutral>.",
        "The premise does not say, so the answer is neutral.",
        "The answer is entailment.\nOr is it?\n### Final Answer: **Neutral**",
        "It is no contradiction.\n\nThe final answer is: $\\boxed{\\text{neutral}}$",
        "Entailment fails.\n<answer>neutral</answer>",
        "- entailment\n- neutral\n- contradiction\n\nAnswer:\nneutral",
        "Label: neutral\n\nNo date is given.",
        "Neutral\n\nNo date is given, so it is neutral.",
        "Entailment is too strong, and so is contradiction.\n\n**Neutral**",
    ],
)
def test_a_label_is_read_from_a_place_that_is_meant_for_it(reply):
    assert NLI.read(reply) == "neutral"


@pytest.mark.parametrize(
    "reply",
    [
        *("", "a", " <entail", "neutrality", "not_entailment", "~~neutral~~", "Neutral?"),
        *("Hardly neutral.", "Ez da neutral.", "不是neutral", "It is neutral, I think."),
        *("Answer: not neutral", "Answer: neutral-ish", "Final answer: entailment/neutral"),
        *("Wrong answer: neutral", "Nobody thinks the answer is neutral.", "Falsch: neutral"),
        *("<think>maybe entailment", "<think>neutral</think>", '{"answer": null}'),
        "The answer is entailment if the date matches.",
        "entailment\nneutral\ncontradiction",
        "The labels are these.\nentailment\nneutral",
        "**Entailment:**\nIt might be.",
        "Take each in turn.\nNeutral\nThat would need more.",
        "Answer: entailment\nAnswer: neutral",
        "Answer: entailment\nFinal answer: unclear",
        "Answer: entailment\nEz, barkatu: neutral da.",
        "neutral\n\nA dog runs.\nLabel: entailment",
        "<answer>neutral</answer><answer>entailment</answer>",
    ],
)
def test_any_other_reply_is_unclear(reply):
    assert (NLI.read(reply), NLI.read(reply, second=True)) == (None, None)


@pytest.mark.parametrize(
    ("names", "reply", "expected"),
    [
        ("good|very good", "Very good!", "very good"),
        ("card|card_lost", "Card lost", "card_lost"),
        ("entailment|not_entailment", "not entailment", "not_entailment"),
        ("1|-1|10", "−1", "-1"),
        ("1|-1|10", "١٠", "10"),
        *[("1|-1|10", text, None) for text in ("-10", "1.5", ".1", "1,000", "1²", "1/10", "10%")],
        ("C|C++", "c++", "C++"),
        ("*|**", "**", "**"),
        ("+|0|-", "Label: -", "-"),
        ("sí|no", "SI\u0301", "sí"),
        ("👍|❤", "❤\ufe0f", "❤"),
        ("积极|消极", "「消极」。", "消极"),
        ("积极|消极", "并不积极。", None),
        ("çelişki|tarafsız", "ÇELİŞKİ", "çelişki"),
        ("çelişki|tarafsız", "TARAFSIZ", "tarafsız"),
        ("kır|kir", "Kır.", "kır"),
        ("نعم|لا", "\u200fنَعَمْ.", "نعم"),
        ("yes|no", "ＹＥＳ", "yes"),
    ],
)
def test_labels_are_told_apart_in_any_script(names, reply, expected):
    assert labels(*names.split("|")).read(reply) == expected


LEMON = options("Vitamin C", "A stone", "A stone and sand")


@pytest.mark.parametrize(
    ("reader", "reply", "expected"),
    [
        *[
            (LEMON, text, "B")
            for text in ("(b)", "A stone", "Option B", "B) a stone", "B (A stone)")
        ],
        *[(LEMON, text, "A") for text in ("vitamin c", "**A.** Vitamin C", "A - Vitamin C.")],
        (LEMON, "The correct answer is: **C. A stone and sand**", "C"),
        (LEMON, "Answer: B\nThat is a guess.", "B"),
        *[(LEMON, text, None) for text in ("B. Vitamin C", "Plan B", "D", "A or B", "В", "Not A")],
        (LEMON, "A. Vitamin C\nB. A stone", None),
        (LEMON, "Es la primera.\nDescarto:\nB. A stone", None),
        (LEMON, "Answer: B\nNein, doch C.", None),
        (LEMON, "Answer: B\nNein, vitamin c.", None),
        (options("B", "A"), "A", "A"),
        (options("4", "40"), "40", "B"),
        (options("4", "40"), "4,000", None),
        (options("4", "-4"), "A. -4", None),
        (options("turkey", "Turkey"), "Turkey", "B"),
    ],
)
def test_an_option_is_named_by_its_letter_its_text_or_both(reader, reply, expected):
    assert reader.read(reply) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("**$1,200.00**", "1200"),
        ("I use <answer></answer>: <answer>42</answer>", "42"),
        ("3 and 4. <unk>answer>7<unk>/answer>", "7"),
        ("<answer>\\boxed{-3}</answer>", "-3"),
        ('{"answer": 0.50}', "0.5"),
        ("Half of 1 is $\\boxed{\\frac{1}{2}}$.", "0.5"),
        ("Final Answer: The final answer is $\\boxed{90}$. I hope it is right.", "90"),
        ("### Final Answer:\n\\[\n\\boxed{\\$18}\n\\]", "18"),
        ("#### 1. Add\n3 + 4 = 7\n#### 7", "7"),
        ("Answer:\n1. Add 3 and 4.\n2. Double it.\n**Final answer:** 14", "14"),
        ("**Answer:**\n\n\\(-14\\)", "-14"),
        ("3 * 4 = 12. The answer: 12.", "12"),
        ("Half is 150, less 50.\n\n100", "100"),
        ("Es sind 42 Äpfel.\nSicherheit:\n95%", None),
        ("Answer: -5\nSo it is -5.", "-5"),
        ("Answer: -5\nSorry, it is 5.", None),
        *[(text, None) for text in ("<answer>4</answer> million", "-\\boxed{5}")],
        ('{"answer": 4, "answer": 5}', None),
        ("18\n\nThat is 18 eggs.", "18"),
        *[(text, None) for text in ("41 or 42", "41\n42", "She has 42 left.", "Is it 42?")],
        *[(text, None) for text in ("Answer: 3 Mio.", "Answer: under 9", "Answer: 9 * 2 = 18")],
        *[(text, None) for text in ("\\boxed{3} miliardi", "\\boxed{2\\pi}", "\\boxed{5}\nNo, 7.")],
        ("<answer>5 or 7</answer> Answer: 7", None),
    ],
)
def test_a_number_is_read_only_if_it_stands_alone_in_its_place(reply, expected):
    assert NUMBER.read(reply) == expected


@pytest.mark.parametrize(
    ("reply", "first", "second"),
    [
        ("Necessarily true.", None, "necessarily true"),
        ("It may be false. So the answer is neither.", "neither", "neither"),
        ("Final answer: As You Like It", "as you like it", "as you like it"),
        ("Final answer: July 4, 1776", "july 4, 1776", "july 4, 1776"),
        ("$\\boxed{\\text{New York}}$", "new york", "new york"),
        ("Final answer: 3. Oktober", None, "3. oktober"),
        ("Final answer: Dr. Who", None, "dr. who"),
        ("<answer>C. Go home</answer>", None, "c"),
        ("<answer>C. elegans</answer>", None, "c. elegans"),
        ("Some say Lyon\nOthers say Nice", None, None),
        ("Answer: Lyon\nAnswer: Nice", None, None),
        ("Answer:", None, None),
    ],
)
def test_a_text_with_a_break_in_it_counts_only_as_the_second_reply(reply, first, second):
    assert (TEXT.read(reply), TEXT.read(reply, second=True)) == (first, second)


@pytest.mark.parametrize(
    "reply",
    [
        *("Réponse : Lyon", "答案：里昂", "里昂。它更大", "The larger city is Lyon."),
        *("Die Antwort ist Lyon", "The answer is probably Lyon.", "答案是Lyon"),
        *(
            "Answer: Lyon, since it is larger",
            "Answer: Lyon (the larger)",
            "Answer: Lyon\nNo, Nice",
        ),
    ],
)
def test_prose_is_not_taken_for_an_open_answer(reply):
    assert TEXT.read(reply) is None


@pytest.mark.parametrize(
    ("reader", "reply", "expected"),
    [
        *[(NUMBER, text, None) for text in ("12", "Final answer: 12", "#### 12", "\\boxed{12")],
        (NUMBER, "Answer: 12\n<answer>12", None),
        (NUMBER, "Final answer: 12\nTo see why, note", "12"),
        (NUMBER, "<answer>12</answer>\nSince", "12"),
        (NLI, "Neutral", None),
        (NLI, "Neutral\nThe premise", "neutral"),
        (NLI, "Take each in turn.\nNeutral\nThis", None),
        (TEXT, "Step one\n", None),
    ],
)
def test_a_reply_that_was_cut_off_counts_only_if_its_place_is_complete(reader, reply, expected):
    assert reader.read(reply, cut_off=True) == expected


@pytest.mark.parametrize(
    ("place", "reply", "expected"),
    [
        ({"tag": "kolore"}, "The answer is red. <KOLORE> **Blue** </kolore>", "blue"),
        ({"tag": "kolore"}, "blue</kolore>", "blue"),
        ({"tag": "kolore"}, "<kolore>blue", "blue"),
        ({"tag": "kolore"}, "Answer: blue", "blue"),
        ({"tag": "kolore"}, "Answer: red\n<kolore>green</kolore>", None),
        ({"pattern": "^=> (.+)$"}, "Red, at dusk.\n=> blue\r\nOr red.", "blue"),
        ({"pattern": "^=> (.+)$"}, "=> red or blue", None),
        ({"pattern": "^=> (.+)$"}, "blue", None),
        ({"pattern": "Hue:\xa0(.+) !"}, "Hue: blue\xa0!", "blue"),
    ],
)
def test_a_prompt_may_name_the_place(place, reply, expected):
    assert labels("red", "blue", **place).read(reply) == expected


def test_a_second_reply_needs_no_pattern():
    assert labels("red", "blue", pattern="^=> (.+)$").read("blue", second=True) == "blue"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (" <neutral>\n Prem", "neutral"),
        ("Entailment, as", "entailment"),
        ("<unk>contradiction", "contradiction"),
    ]
    + [(text, None) for text in ("a", "", "not neutral", " <entail", "neutrality")],
)
def test_the_papers_prompts_take_a_reply_that_begins_with_a_label(reply, expected):
    assert NLI.read_start(reply) == expected


@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=2, unique_by=answer_key))
@example(["<thought>", "N.A.", "i", "?"])
def test_any_label_is_read_when_it_is_the_whole_reply_or_in_json(names):
    reader = labels(*names)
    assert [reader.read(name) for name in names] == names
    allowed = answer_schema(names)["properties"]["answer"]["enum"]
    assert [reader.read(json.dumps({"answer": each})) for each in allowed] == names


@given(st.text(st.characters(categories=["L"]), min_size=1), st.booleans())
def test_no_word_of_any_language_may_stand_beside_a_number(word, before):
    stated = f"{word} 12" if before else f"12 {word}"
    assert NUMBER.read(f"Final answer: {stated}") is None


FORMS = st.sampled_from(["<answer>{}</answer>", "\\boxed{{{}}}", "#### {}", "Final answer: {}."])


@given(st.integers(-(10**7), 10**7), st.lists(st.integers(0, 999), max_size=4), FORMS)
def test_numbers_in_the_working_never_change_a_stated_answer(answer, working, form):
    steps = "".join(f"That makes {number}.\n" for number in working)
    assert NUMBER.read(steps + form.format(f"{answer:,}")) == str(answer)


FILLERS = ["The answer is", "Answer:", "Final answer:", "not", "or", "storm", "Wait,", ".", "?"]
FILLERS += ["\n", "\n", "\n", "**", "<think>", "</think>", "<answer>", "</answer>", "不是", ":"]


@pytest.mark.parametrize(
    "names", ["A|B|C", "yes|no|maybe", "1|10|25", "蕴含|中立|矛盾", "हाँ|नहीं|शायद", "ılık|iyi|sıcak"]
)
def test_swapping_two_labels_in_a_reply_swaps_the_reading(names):
    names = names.split("|")
    reader, rng, readings = labels(*names), random.Random(0), Counter()
    for _ in range(300):
        first, second = rng.sample(names, 2)
        swap = {first: second, second: first}
        parts = [rng.choice(rng.choice([FILLERS, names])) for _ in range(rng.randint(1, 6))]
        cut_off = rng.random() < 0.3
        reading = reader.read(" ".join(parts), cut_off=cut_off)
        swapped = reader.read(" ".join(swap.get(part, part) for part in parts), cut_off=cut_off)
        assert swapped == swap.get(reading, reading), parts
        readings[reading] += 1
    assert min(readings[each] for each in (*names, None)) >= 5


@pytest.mark.parametrize(
    ("given", "expected"),
    [("2 and 3: <r>**5**</r>", "5"), ("5", "5"), ("<r>5</r> or <r>6</r>", None), ("5 mil", None)],
)
def test_a_functions_answer_is_as_strict_as_a_reply(given, expected):
    task = AnswerTask(("text",), "number", asking=PromptDefaults(answer_tag="r"))
    assert task.read_given(given, ("?",)) == expected


@pytest.mark.parametrize("number", [1.125, np.float32(1.125), Decimal("1.125"), Fraction(9, 8)])
def test_a_function_may_return_any_type_of_number_whatever_the_decimal_mark(number):
    assert AnswerTask(("text",), "number", ",").read_given(number, ("?",)) == "1,125"


def test_a_truth_value_is_no_index_into_the_options():
    task = ChoiceTask(("text",), 2)
    assert task.read_given(True, ("?", "True", "False")) == "A"
    assert task.read_given(True, ("?", "red", "blue")) is None

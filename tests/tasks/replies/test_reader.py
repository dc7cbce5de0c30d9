import json
import random
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from dialectgap.tasks.label import NLI
from dialectgap.tasks.replies.mentions import answer_key
from dialectgap.tasks.replies.place import answer_schema
from dialectgap.tasks.replies.reader import ReplyReader

READER = ReplyReader({label: f" <{label}>" for label in NLI.labels}, "Premise: ")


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
    assert READER.label(reply) == "neutral"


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
    assert READER.label(reply) is None


def test_reasoning_that_was_cut_off_is_no_answer():
    thought = "Let us see whether this is a contradiction. " + "The premise says much. " * 6
    assert READER.label(thought, cut_off=True) is None
    assert READER.label(thought + "Answer: neutral. For", cut_off=True) == "neutral"
    assert READER.label("To determine if this is entailment, we need", cut_off=True) is None
    assert READER.label("It is neutral because the", cut_off=True) == "neutral"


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
    assert ReplyReader({answer: answer for answer in answers}).label(reply) == expected


@given(st.sampled_from(NLI.labels), *[st.text(" \n*_`<>[]().!\"'#-", max_size=8)] * 2)
def test_no_punctuation_hides_a_label(label, before, after):
    assert READER.label(before + label.title() + after) == label


@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=2, unique_by=answer_key))
@example(["<thought>", "N.A.", "i", "?"])
def test_any_answer_is_read_when_it_is_the_whole_reply_or_in_json(answers):
    reader = ReplyReader({answer: f" {answer}" for answer in answers})
    assert [reader.label(answer) for answer in answers] == answers
    allowed = answer_schema(answers)["properties"]["answer"]["enum"]
    assert [reader.label(json.dumps({"answer": each})) for each in allowed] == answers


def read(answers, reply, **more):
    return ReplyReader({answer: answer for answer in answers.split("|")}).label(reply, **more)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Answer: entailment\nAnswer: neutral", None),
        ("Final answer: entailment\nFinal answer: neutral", None),
        ("If so, the answer is entailment. It is not. So the answer is neutral.", "neutral"),
        ("Answer: entailment. Wait, it is neutral.", None),
        ("Answer: neutral. Let me explain: no date is given.", "neutral"),
        ("Answer: entailment or maybe neutral", None),
        ("Answer: Entailment is too strong; this is neutral.", None),
        ("Answer: entailment\nFinal answer: unclear", None),
        ("Entailment is tempting. The answer is unclear.", None),
        ("Is this entailment?", None),
        ("Entailment is wrong.", None),
        ("They use a gender-neutral word.", None),
        ("Let us test for entailment.\nPremise: It rains.\nFinal answer: neutral", None),
        ('{"why": "the answer is entailment at first", "answer": "neutral"}', "neutral"),
        ("Entailment is unlikely.", None),
        ("We can rule out contradiction.", None),
        ("The answer is entailment if the date matches.", None),
        ("Neutral. I see no contradiction.", "neutral"),
        ("Neutral. Or is it entailment?", None),
        ("This is not entailment but neutral.", "neutral"),
        ("Neutral? No, not neutral.", None),
        ('{"why": "near entailment", "answer": null}', None),
    ],
)
def test_an_ambiguous_reply_is_no_guess(reply, expected):
    assert READER.label(reply) == expected


@pytest.mark.parametrize(
    ("answers", "reply", "expected"),
    [
        ("A|B|C", "The answer is A given the second line.", "A"),
        ("a|b|c", "The answer is A plainly.", "a"),
        ("A|B|C", "The answer is a matter of taste.", None),
        ("A|B|C", "A is correct.", "A"),
        ("A|B|C", "Option A is incorrect.", None),
        ("A|B|C", "I think B is right because a dog barks.", "B"),
        ("A|B|C", "A dog is never named, therefore B.", "B"),
        ("A|B|C", "A fits best, though some would pick C.", None),
        ("A|B|C", "Answer: A or B depending on the date", None),
        ("A|B|C", "C'est difficile.", None),
        ("A|B|C", "A is wrong, B is right.", "B"),
        ("A|B|C", "Option A fits best.", "A"),
        ("A|B|C", "It starts at 9 a.m. sharp.", None),
        ("H|I|J", "I'm unsure.", None),
        ("H|I|J", "I would need the date.", None),
        ("H|I|J", "The answer is, I think, J.", "J"),
        ("yes|no", "I would say no.", "no"),
        ("да|нет", "Таких данных нет.", None),
        ("yes|no", "No it does not follow.", "no"),
        ("yes|no", "Yes, there is no doubt.", "yes"),
        ("yes|no", "No, there is no evidence.", "no"),
        ("yes|no", "There is no conflict. Yes.", "yes"),
        ("yes|no", "The answer is no longer clear.", None),
        ("yes|no", "Yes and no.", None),
        ("sí|no", "La respuesta es no porque falta la fecha.", "no"),
        ("sí|no", "No se puede saber.", None),
        ("bai|ez", "Ez dakit.", None),
        ("是|否", "答案是否。", "否"),
        ("是|否", "答案是：否", "否"),
        ("是|否", "是的，两句一致。", "是"),
        ("是|否", "这是很难判断的", None),
        ("+|0|-", "- it is hard to tell", None),
        ("+|0|-", "Label: -", "-"),
    ],
)
def test_an_answer_that_is_also_an_ordinary_word_is_told_from_it(answers, reply, expected):
    assert read(answers, reply) == expected


@pytest.mark.parametrize(
    ("answers", "reply", "expected"),
    [
        ("积极|消极", "这条评论非常积极", "积极"),
        ("积极|消极", "这条评论并不积极。", None),
        ("积极|消极", "积极还是消极", None),
        ("积极|消极", "是积极吗", None),
        ("积极|消极", "并非消极，而是积极。", "积极"),
        ("ভালো|খারাপ", "এটা ভালো নয়।", None),
        ("积极|消极", "虽然有消极的词，但最终答案是积极。", "积极"),
        ("含意|中立|矛盾", "答えは中立です。", "中立"),
        ("含意|中立|矛盾", "二つの文は矛盾していません。", None),
        ("はい|いいえ", "それではいけない", None),
        ("はい|いいえ", "はい、そうです。", "はい"),
        ("긍정|부정", "정답은 긍정입니다.", "긍정"),
        ("긍정|부정", "긍정이 아닙니다.", None),
        ("논리|감정", "비논리", None),
        ("บวก|ลบ", "คำตอบคือบวกครับ", "บวก"),
        ("บวก|ลบ", "ไม่ใช่บวก", None),
        ("ใช่|ไม่ใช่", "ไม่ใช่ครับ", "ไม่ใช่"),
        ("คน|มา", "ม้า", None),
        ("कम|अधिक", "यह कमी है", None),
        ("कम|अधिक", "उत्तर: कम है।", "कम"),
        ("कम|अधिक", "यह अधिक नहीं है", None),
        ("çelişki|tarafsız", "ÇELİŞKİ", "çelişki"),
        ("çelişki|tarafsız", "Cevap: TARAFSIZ", "tarafsız"),
        ("çelişki|tarafsız", "Bu bir çelişki değildir.", None),
        ("i\u0307yi|kötü", "İyi.", "i\u0307yi"),
        ("kır|kir", "Kır.", "kır"),
        ("kır|kir", "KIR", None),
        ("θετικός|ουδέτερος", "ΟΥΔΕΤΕΡΟΣ", "ουδέτερος"),
        ("θετικοσ|ουδετεροσ", "Είναι θετικός.", "θετικοσ"),
        ("θετικός|ουδέτερος", "Δεν είναι θετικός.", None),
        ("πότε|ποτέ", "Ποτέ.", "ποτέ"),
        ("groß|klein", "GROSS", "groß"),
        ("согласие|противоречие", "Это не противоречие.", None),
        ("نعم|لا", "\u200fنَعَمْ.", "نعم"),
        ("cafe|tea", "cafe\u0301", None),
        ("A|B", "答案：（Ｂ）", "B"),
        ("yes|no", "ＹＥＳ", "yes"),
        ("ポジ|ネガ", "ﾎﾟｼﾞ", "ポジ"),
        ("❤|👍", "❤\ufe0f", "❤"),
    ],
)
def test_answers_are_read_in_any_script(answers, reply, expected):
    assert read(answers, reply) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        *((each, "4") for each in ("4.", "+4", "4.0", "４", "٤", "४", "๔", "评分是4分", "**4**")),
        *((each, "-4") for each in ("−4", "–4", "－４", "答案是-4", "Answer: (-4)", "$-4$")),
        *((each, None) for each in ("-30", "-$30", "minus 30", "- 4", "4.5", "4,5", "٤٫٥", ".4")),
        *((each, None) for each in ("44", "4,000", "4.000", "4 000", "4e3", "4²", "4½", "4万")),
        *((each, None) for each in ("4/9", "4-5", "4:30", "30%", "4th", "v1.4", "4 million")),
        *((each, None) for each in ("±4", "-**30**", "\\sqrt{4}", "4\\,000", "4 and a half")),
        ("1,200", "1200"),
        ("\\boxed{1{,}200}", "1200"),
        ("0,50", "0.5"),
        ("It is about 30. <answer>29.5</answer>", None),
        ("Answer: 4 + 26", None),
        ("Of 17 words, 13 are kind, so the answer is 4.", "4"),
        ("\\boxed{\\frac{4}{9}}", None),
    ],
)
def test_a_number_is_taken_whole_and_with_its_sign(reply, expected):
    assert read("4|-4|30|1200|0.5", reply) == expected


@pytest.mark.parametrize(
    ("answers", "reply", "expected"),
    [
        ("spam|ham", "Spam", "spam"),
        ("spam|ham", "Spam. The sender asks for", "spam"),
        ("spam|ham", "Spam. However, the sender", "spam"),
        ("spam|ham", "The message is spam. It asks", "spam"),
        ("spam|ham", "Spam usually has links, and this", None),
        ("spam|ham", "Hmm, maybe spam. The sender", None),
        ("spam|ham", "I guess the answer is spam. But the sender is", None),
        ("spam|ham", "The answer is spam. Wait, the sender", None),
        ("spam|ham", "With a link the answer would be spam. Here", None),
        ("spam|ham", "Take each in turn.\n\n**Spam**\nThis would need", None),
        ("垃圾|正常", "首先，垃圾邮件通常含有", None),
        ("垃圾|正常", "垃圾。因为发件人", "垃圾"),
        ("spam|ham", "thought\nThe answer is spam. Or", None),
        ("spam|ham", "Okay, the label is spam. The sender", None),
        ("spam|ham", "Labels: spam, ha", None),
        ("spam|ham", "The answer is spam or", None),
        ("spam|ham", "Spam, the", "spam"),
        ("okay|rude", "Okay, since the", "okay"),
        ("1|2", "1. Read the", None),
        ("1|10", "Answer: 1", None),
        ("1|2", "Answer: 1", "1"),
    ],
)
def test_a_reply_that_was_cut_off_is_read_only_if_it_had_answered(answers, reply, expected):
    assert read(answers, reply, cut_off=True) == expected


ANSWER_SETS = [
    ("A", "B", "C"),
    ("a", "i", "x"),
    ("yes", "no", "maybe"),
    ("-1", "0", "1"),
    ("1", "10", "2.5"),
    ("entailment", "neutral", "contradiction"),
    ("蕴含", "中立", "矛盾"),
    ("हाँ", "नहीं", "शायद"),
    ("ναι", "όχι", "ίσως"),
    ("ılık", "iyi", "sıcak"),
]
FILLERS = ["The answer is", "Answer:", "Final answer:", "because", "so", "not", "or", "and", "is"]
FILLERS += ["storm", "would", "the text", "Wait,", "but", "it", ".", ",", "?", "\n", "**", "答案是"]
FILLERS += ["<think>", "</think>", "<answer>", "</answer>", "\nText:", "不是", "。"]
FILLERS += ["think", "option", "is correct", "if", "Okay,", "say", "-", "/", ":"]


@pytest.mark.parametrize("answers", ANSWER_SETS, ids=lambda answers: answers[1])
def test_swapping_two_labels_in_a_reply_swaps_the_reading(answers):
    reader, rng = ReplyReader({answer: answer for answer in answers}, "Text:"), random.Random(0)
    readings = Counter()
    for _ in range(400):
        first, second = rng.sample(answers, 2)
        swap = {first: second, second: first}
        parts = [
            rng.choice(rng.choice([FILLERS, FILLERS, answers])) for _ in range(rng.randint(1, 9))
        ]
        # Two answers in a row could make one number, such as "1 -1".
        parts = [part for part, after in pairwise([*parts, ""]) if not {part, after} <= {*answers}]
        cut_off = rng.random() < 0.3
        reading = reader.label(" ".join(parts), cut_off=cut_off)
        swapped = reader.label(" ".join(swap.get(part, part) for part in parts), cut_off=cut_off)
        assert swapped == swap.get(reading, reading), parts
        readings[reading] += 1
    assert min(readings[each] for each in (*answers, None)) >= 10

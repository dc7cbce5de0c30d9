import pytest

from dialectgap.tasks.replies.place import AnswerPlace
from dialectgap.tasks.replies.reader import ReplyReader

TAG, PATTERN = AnswerPlace(tag="kolore"), AnswerPlace(pattern=r"^=> (.+)$")


@pytest.mark.parametrize(
    ("place", "reply", "cut_off", "expected"),
    [
        (TAG, "The answer is red. <kolore> **Blue** </kolore>", False, "blue"),
        (TAG, "I use <kolore></kolore>: <KOLORE>\nblue\n</KOLORE> and red", True, "blue"),
        (TAG, "blue</kolore>", False, "blue"),
        (TAG, "<kolore>blue", False, "blue"),
        (TAG, "<kolore>blue", True, None),
        (TAG, "Answer: blue", False, None),
        (TAG, "Red. <kolore>green</kolore>", False, None),
        (TAG, "<kolore>red</kolore><kolore>blue</kolore>", False, None),
        (TAG, "<think><kolore>red</kolore></think><kolore>blue</kolore>", False, "blue"),
        (TAG, "<kolore>blue</kolore>\nText: Blood\n<kolore>red</kolore>", False, "blue"),
        (TAG, "Is it red?\nText: Sky\n<kolore>blue</kolore>", False, "blue"),
        (PATTERN, "Red, at dusk.\n=> blue\nOr red.", True, "blue"),
        (PATTERN, "=> blue\r\n", False, "blue"),
        (PATTERN, "=> red or blue", False, None),
        (PATTERN, "=> red would need", True, None),
        (AnswerPlace(pattern="Hue:\xa0(.+) !"), "Hue: blue\xa0!", False, "blue"),
        (PATTERN, "blue", False, None),
        (None, '```json\n{"answer": "bl\\u0075e"}\n```', False, "blue"),
        (None, '{"answer": ["red", "blue"]}', False, None),
    ],
)
def test_only_what_stands_in_the_answers_place_is_read(place, reply, cut_off, expected):
    reader = ReplyReader({"red": " red", "blue": " blue"}, "Text: ", place)
    assert reader.label(reply, cut_off=cut_off) == expected

import pytest
from markdown_it import MarkdownIt

from dialectgap.storage.markdown import Verbatim, escape, table


def rendered_cells(markdown):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)
    return [[(c.type, c.content) for c in t.children] for t in tokens if t.type == "inline"]


@pytest.mark.parametrize("text", ["a|b", "*b* _i_ ~~s~~", "[a](b) <i>", "`x` \\ &amp; $1$ #"])
def test_a_users_text_is_shown_as_it_is_in_a_heading_and_a_cell(text):
    assert rendered_cells(table([text], [[text]])) == [[("text", text)]] * 2


def test_line_breaks_and_control_characters_become_one_space():
    assert escape(" a\r\n\x1b b\u2028c ") == "a b c"


def test_columns_are_aligned_and_verbatim_cells_are_not_escaped():
    written = table(["Flag", "N"], [[Verbatim("`--seed`"), 23]], ["left", "right"])
    assert written == "| Flag | N |\n| :-- | --: |\n| `--seed` | 23 |"

import pickle
import re
from itertools import pairwise
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import dialectgap

ROOT = Path(__file__).parents[1]


def inline_blocks(page):
    """Yield the tag and the inline tokens of each heading, paragraph and table cell."""
    tokens = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    for opening, token in pairwise(tokens):
        if token.type == "inline":
            yield opening.tag, token.children


def anchors(page):
    """Return the ids that GitHub gives the page's headings."""
    titles = (
        "".join(part.content for part in parts)
        for tag, parts in inline_blocks(page)
        if re.fullmatch(r"h\d", tag)
    )
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def local_links(page):
    for _, parts in inline_blocks(page):
        targets = (part.attrs.get("href") or part.attrs.get("src") for part in parts)
        yield from (target for target in targets if target and not re.match("https?:", target))


def test_every_public_name_resolves_and_is_documented():
    manual = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    for name in dialectgap.__all__:
        assert getattr(dialectgap, name).__name__ == name
        assert f"`{name}" in manual


def test_every_link_between_the_docs_leads_to_a_file_and_a_heading():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for link in local_links(page):
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {link}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {link}"


def test_the_readme_links_to_every_page_of_the_manual():
    pages = {f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md")}
    assert pages <= set(local_links(ROOT / "README.md"))


def test_options_take_what_torch_and_transformers_take():
    model = dialectgap.Model("m", device=1, device_map={"": "cpu"})
    assert (model.device, model.device_map) == ("cuda:1", {"": "cpu"})


def test_a_wrong_option_keeps_its_message_between_processes():
    with pytest.raises(dialectgap.InputError) as raised:
        dialectgap.Model("m", retries=-1)
    assert "--retries must be at least 0" in str(pickle.loads(pickle.dumps(raised.value)))

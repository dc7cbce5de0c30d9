import re
from pathlib import Path

import dialectgap

ROOT = Path(__file__).parents[1]


def test_every_public_name_resolves_and_is_documented():
    manual = (ROOT / "docs" / "python.md").read_text()
    for name in dialectgap.__all__:
        assert getattr(dialectgap, name).__name__ == name
        assert f"`{name}" in manual


def test_every_link_between_the_docs_leads_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"

"""Write Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

Alignment = Literal["left", "right"]
_RULES = {"left": ":--", "right": "--:"}


class Verbatim(str):
    """Markdown of our own, such as a code span or an interval, which `escape` leaves as it is."""


def escape(text: object) -> str:
    """Return a value on one line, with a backslash before each character that is markup."""
    if isinstance(text, Verbatim):
        return text
    line = re.sub(r"[\s\0-\x1f\x7f-\x9f]+", " ", str(text)).strip()
    return re.sub(r"[\\`*_\[\]<>|#&~$]", r"\\\g<0>", line)


def table(
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    align: Sequence[Alignment] | None = None,
) -> str:
    """Return a pipe table with no final line break. It escapes every heading and cell itself."""
    rule = [_RULES[side] for side in align] if align else ["---"] * len(header)
    return "\n".join(f"| {' | '.join(map(escape, cells))} |" for cells in (header, rule, *rows))

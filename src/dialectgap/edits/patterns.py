"""The changes of letters in a respelling."""

from dialectgap.edits.alignment import Edit, changed_stretches
from dialectgap.edits.words import words


def patterns(edit: Edit) -> list[str]:
    """Return the changes of letters in a respelling, such as `s→h`; none for another kind.

    Letters lost or gained are shown with their neighbours (`ado→ao`) or, at either end of a
    word, against nothing (`…s→Ø`, `Ø→h…`). A space is `_`.
    """
    if edit.kind != "respelling":
        return []
    old, new = "_".join(words(edit.standard)), "_".join(words(edit.variant))
    found = []
    for (i, i_end), (j, j_end) in changed_stretches(old, new):
        lost, gained = old[i:i_end], new[j:j_end]
        if not (lost and gained):
            if i == 0 or i_end == len(old):
                shape = "{}…" if i == 0 else "…{}"
                lost, gained = (shape.format(part) if part else "Ø" for part in (lost, gained))
            else:
                lost, gained = old[i - 1 : i_end + 1], new[j - 1 : j_end + 1]
        found.append(f"{lost}→{gained}")
    return found

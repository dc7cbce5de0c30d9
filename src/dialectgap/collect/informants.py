"""The table of informants, and what may be published about them."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from dialectgap.collect.collection import Informant, one_line
from dialectgap.collect.wording import LANGUAGES
from dialectgap.data.catalogue.entries import VOCABULARY
from dialectgap.errors import InputError, quoted
from dialectgap.storage.tables import read_table
from dialectgap.storage.text import Encodings

INFORMANT_COLUMNS = (*VOCABULARY.names("informant"), "informant_id")
_ID = re.compile(r"\w[\w.-]{0,39}")
_PERSONAL = tuple(word for each in LANGUAGES.values() for word in each.personal)
_AGE = {wording.age for wording in LANGUAGES.values()}


def read_informants(path: Path, encoding: Encodings) -> list[Informant]:
    """Return the informants, ordered by id and without their names or contact details.

    Raises InputError for a missing dialect, or an id that is repeated or cannot name a file.
    """
    ids, dialects = ("id", *INFORMANT_COLUMNS), VOCABULARY.names("dialect")
    table = read_table(path, {*ids, *dialects}, encoding=encoding)
    who, where = table.column(ids), table.column(dialects)
    others = {
        one_line(name).casefold(): position
        for position, name in enumerate(table.header)
        if name and position not in (who, where) and not _is_personal(name)
    }
    dialect = _spellings([one_line(cells[where]) for _, cells in table.rows])
    informants: dict[str, Informant] = {}
    for number, cells in table.rows:
        place, name = f"{table.name}, row {number}", cells[who]
        if not _ID.fullmatch(name):
            raise InputError(
                f"{place}: {quoted(name)} cannot be an id. It names a file and is published: "
                "use a code such as inf01, of up to 40 letters, digits, dots and hyphens."
            )
        if name.casefold() in informants:
            raise InputError(f"{place}: the id {quoted(name)} is used twice. Make the ids unique.")
        if not cells[where]:
            raise InputError(f"{place}: the dialect is empty. Fill it in on every row.")
        informants[name.casefold()] = Informant(
            id=name,
            dialect=dialect[one_line(cells[where]).casefold()],
            demographics={column: cells[at] for column, at in others.items() if cells[at]},
        )
    return [informants[key] for key in sorted(informants)]


def _is_personal(column: str) -> bool:
    """Tell whether a word of a column's name starts or ends like a name or a contact detail."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).casefold())
    return any(w.startswith(_PERSONAL) or w.endswith(_PERSONAL) for w in words)


def totals(informants: Sequence[Informant]) -> tuple[dict[str, dict[str, int]], list[str]]:
    """Return the number of informants in each category of each variable, and those withheld.

    A variable is withheld if its categories average under two people: then the totals would be
    a list of personal details. For the same reason a category of one person is not named.
    """
    published = {"dialect": dict(sorted(Counter(i.dialect for i in informants).items()))}
    withheld = []
    for variable in dict.fromkeys(name for i in informants for name in i.demographics):
        given = [i.demographics[variable] for i in informants if variable in i.demographics]
        if variable in _AGE:
            given = [_decade(age) for age in given]
        spelling = _spellings(given)
        if 2 * len(spelling) > len(given):
            withheld.append(variable)
            continue
        counts = Counter(spelling[value.casefold()] for value in given)
        pooled = (value if counts[value] > 1 else "(other)" for value in counts.elements())
        published[variable] = dict(sorted(Counter(pooled).items()))
        if missing := len(informants) - len(given):
            published[variable]["(not given)"] = missing
    return published, withheld


def _decade(age: str) -> str:
    years = re.fullmatch(r"(\d{1,2})\d([.,]0+)?", age)
    return f"{years[1]}0-{years[1]}9" if years else age


def _spellings(names: list[str]) -> dict[str, str]:
    """Return the first spelling of each name, by its lower-case form."""
    return {name.casefold(): name for name in reversed(names)}

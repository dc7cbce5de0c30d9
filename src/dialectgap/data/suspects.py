"""The searches for suspect rows. `checks.py` names them, and says when each raises a doubt."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from unicodedata import normalize

from rapidfuzz import process
from rapidfuzz.distance import DamerauLevenshtein

from dialectgap.data.columns import QUESTIONS
from dialectgap.data.paired import PairedRows
from dialectgap.data.rows import SPREADSHEET_DAMAGE, FileRow
from dialectgap.errors import counted, quoted
from dialectgap.storage.cells import STRUCTURED_TEXTS
from dialectgap.tasks.example import Texts

_TYPO_IS_RARER_BY = 4
_COMMONEST_NAMES = 500
_ENOUGH_SPANS, _SHARE_OF_SPANS = 20, 0.67
_LANGUAGE_COLUMNS = "language", "lang", "locale", "variety"
_OPTION_COLUMNS = {"a", "b", "c"}, {"choices"}, {"options"}, {"endings"}, {"choice1"}, {"option_a"}

Suspects = Iterator[tuple[FileRow, str]]
"""Each row that a check suspects, with the reason. Rows that have one cause share its message."""

_AS_BYTES = {ord(c): b for b in range(128, 160) if (c := bytes([b]).decode("cp1252", "ignore"))}
_SECOND_BYTE = re.escape("".join(map(chr, _AS_BYTES))) + "\x80-\xbf"
_TRACES = re.compile(
    "[\x80-\x9f\ufffd]"  # Windows-1252 that was read as Latin-1 or as UTF-8.
    r"|(?<=[a-z])\?(?=[a-z]+(?:[\s.,]|$))"  # A letter that an encoding could not hold.
    r"|^[^\w?]*\?{2,}[\s\d]+\?{2,}[\W\d]*$"  # A whole script that it could not hold.
    f"|(?<=[a-z])[ÂÃ][{_SECOND_BYTE}]|â€|ï»¿"  # Some UTF-8 that was read as Windows-1252.
    r"|(?!.(.)\1\1)[À-ÿ]{5}"  # Cyrillic, Greek or Arabic bytes that were read as Latin letters.
)
_CODE_PAGES = "latin-1", "cp1251", "cp1250", "mac-roman", "cp437", "cp1256", "gbk"
_NOT_ASCII = re.compile("[^\0-\x7f]")
_LATIN_WORD = re.compile("[a-z][À-ž]|[À-ž][a-z]")
_ENOUGH_IN_ANY_SCRIPT = 3


def _once_per_rewrite(rows: PairedRows, suspects: Iterable[tuple[FileRow, str]]) -> Suspects:
    """Give the rows of one rewrite, which differ in their other text, the first one's message."""
    first: dict[tuple[str | None, ...], str] = {}
    for row, message in suspects:
        author = row.dialect, row.columns.get("informant"), row.columns.get("change_type")
        yield row, first.setdefault((row.source, *author, row.text(rows.source_fields)), message)


def garbled_texts(rows: PairedRows) -> Suspects:
    messages: dict[str, str | None] = {}
    for row in rows.used:
        golds = (row.label, *row.alternatives) if rows.task.has_open_answers else ()
        for text in filter(None, (*row.texts, *golds)):
            if text not in messages:
                remedy = "looks garbled. Check --encoding, or an earlier export."
                messages[text] = (trace := garbled(text)) and f"{row.place}: {trace} {remedy}"
            if message := messages[text]:
                yield row, message


def spreadsheet_errors(rows: PairedRows) -> Suspects:
    for row in rows.used:
        for text in filter(SPREADSHEET_DAMAGE.fullmatch, row.texts):
            yield row, f"{row.place}: the text {text} looks like a spreadsheet's error or date."


def structured_texts(rows: PairedRows) -> Suspects:
    for row in rows.used:
        for text in filter(STRUCTURED_TEXTS.match, row.texts):
            remedy = "Save the table as JSONL, and name a field, as in --text-column input.text."
            yield row, f"{row.place}: {quoted(text)} reaches the model as it is. {remedy}"


def misaligned(rows: PairedRows) -> Suspects:
    return _once_per_rewrite(rows, ((row, row.misfit) for row in rows.variants if row.misfit))


def misaligned_beyond_chance(rows: PairedRows) -> Suspects:
    return ((row, row.misfit) for row in rows.variants if row.misaligned)


def unused_columns(rows: PairedRows) -> Suspects:
    """Suspect the columns with options or texts, unless the user has said what an item shows."""
    layout, task = rows.layout, rows.task
    if not layout.labelled or layout.columns.texts or layout.standard.columns.texts:
        return
    if task.has_tokens:  # Its other texts, such as the sentence before tokenising, have no tags.
        return
    cells = [cell for row in rows.standard for cell in row.columns.items()]
    filled = {name for name, _ in cells}
    options = {name for names in _OPTION_COLUMNS if names <= filled for name in names}
    sentences = Counter(name for name, text in cells if len(text.split()) > 3 or text[40:])
    texts = {name for name, count in sentences.items() if 2 * count > len(rows.standard)}
    # Sets with labels often have further sentences, such as a parse or an English gloss.
    texts = filled.intersection(QUESTIONS) if task.has_classes else texts
    for name in sorted(texts | options):
        flag = "--task choice" if name in options else "--text-column for each text"
        flag += ", or list further references in one JSON cell" * task.writes_text
        message = (
            f"{layout.standard.file}: the model is shown {', '.join(task.fields)}, and not the "
            f"column {quoted(name)}. If it needs that too, pass {flag}."
        )
        yield from ((row, message) for row in rows.standard if name in row.columns)


def pooled_languages(rows: PairedRows) -> Suspects:
    dialects = defaultdict(list)
    for row in rows.variants or rows.standard:
        dialects[row.dialect].append(row)
    for name, pooled in ((n, pooled) for n in _LANGUAGE_COLUMNS for pooled in dialects.values()):
        if len(values := {row.columns[name] for row in pooled if name in row.columns}) > 1:
            message = (
                f'{pooled[0].file}: the column "{name}" has {len(values):,} values. Rename it '
                f'"dialect", or select rows in a benchmark file, with where = {{ {name} = "…" }}.'
            )
            yield from ((row, message) for row in pooled)


def _typos(kind: str, named: list[tuple[FileRow, str]]) -> Suspects:
    rows = defaultdict(list)
    for row, name in named:
        rows[name].append(row)
    counts = Counter(name for _, name in named)
    commonest = counts.most_common(_COMMONEST_NAMES)
    spellings = {_bare(name): name for name, _ in reversed(commonest)}
    for name, count in counts.items():
        meant = spellings.get(_bare(name), name)
        # Numbers and short codes that are one edit apart are seldom typos of each other.
        if meant == name and len(name) > 3 and not name[-1].isdecimal():
            # Nor are words with another first letter, such as "fear" and "hear".
            usual = [o for o, n in commonest if n >= _TYPO_IS_RARER_BY * count and name[0] in o[:2]]
            edits, scorer = 1 if len(name) < 9 else 2, DamerauLevenshtein.distance
            near = process.extractOne(name, usual, scorer=scorer, score_cutoff=edits)
            meant = near[0] if near else name
        if meant != name:
            message = (
                f"{rows[name][0].place}: the {kind} {quoted(name)} has {counted(count, 'row')}. "
                f"Did you mean {quoted(meant)}, which has {counts[meant]:,}?"
            )
            yield from ((row, message) for row in rows[name])


def _bare(name: str) -> str:
    """Return the form in which `play music`, `play_music.` and `ｐｌａｙ-ｍｕｓｉｃ` are equal."""
    return re.sub(r"(?<=[^\W\d])(?:[\s_.,;:'\"]+|-(?=\w))|^['\"]", "", normalize("NFKC", name))


def label_typos(rows: PairedRows) -> Suspects:
    inferred = rows.task.has_classes and not rows.layout.labels
    return _typos("label", [(row, row.label) for row in rows.standard if inferred])


def dialect_typos(rows: PairedRows) -> Suspects:
    return _typos("dialect", [(row, row.dialect) for row in rows.variants or rows.standard])


def lost_spans(rows: PairedRows) -> Suspects:
    """Suspect a dialect whose gold has far fewer or far more spans of a type than its originals."""
    dialects = defaultdict(list)
    for row in rows.variants if rows.task.has_tokens else ():
        dialects[row.dialect].append(row)
    for own in dialects.values():
        counts = {row: [rows.task.types_in(r.label) for r in (row.original, row)] for row in own}
        before, after = (Counter(chain(*side)) for side in zip(*counts.values(), strict=True))
        for name in sorted(before | after):
            fewer, more = sorted((before[name], after[name]))
            if more >= _ENOUGH_SPANS and fewer < _SHARE_OF_SPANS * more:
                message = (
                    f"{own[0].file}: {own[0].dialect} has {after[name]:,} spans of {quoted(name)} "
                    f"where the standard has {before[name]:,}. Finish or correct its tags."
                )
                differ = (r for r, (a, b) in counts.items() if a.count(name) != b.count(name))
                yield from ((row, message) for row in differ)


def single_label(rows: PairedRows) -> Suspects:
    if rows.layout.labelled and len({row.label for row in rows.standard}) == 1:
        message = (
            f"{rows.standard[0].file}: every row has the label {quoted(rows.standard[0].label)}. "
            "Check --label-column, or list all labels with --labels."
        )
        yield from ((row, message) for row in rows.standard)


def single_class(rows: PairedRows) -> Suspects:
    return single_label(rows) if len(rows.task.labels) == 1 else iter(())


def conflicting_labels(rows: PairedRows) -> Suspects:
    first: dict[Texts, FileRow] = {}
    for row in rows.used:
        earlier = first.setdefault(row.texts, row)
        if row.label != earlier.label if row.has_own_gold else row.conflicts_with(earlier):
            labels = f"{quoted(row.label)}, but {quoted(earlier.label)}"
            yield row, f"{row.place}: {labels} in {earlier.place}."


def duplicates(rows: PairedRows) -> Suspects:
    for side in (rows.standard, rows.variants):
        first: dict[tuple[str, ...], FileRow] = {}
        for row in side:
            if (earlier := first.setdefault((*row.texts, row.label), row)) is not row:
                yield row, f"{row.place}: the same as {earlier.place}. Both rows are used."


def unchanged(rows: PairedRows) -> Suspects:
    copies = (row for row in rows.variants if row.texts == row.original.texts)
    fault = "equals the standard. It is still used."
    return _once_per_rewrite(
        rows, ((r, f"{r.place}: {quoted(r.texts[0])} {fault}") for r in copies)
    )


def partly_unchanged(rows: PairedRows) -> Suspects:
    """Leave out dialects that are copies throughout, since every result says so by itself."""
    rewritten = {row.dialect for row in rows.variants if row.texts != row.original.texts}
    return (suspect for suspect in unchanged(rows) if suspect[0].dialect in rewritten)


def unpaired(rows: PairedRows) -> Suspects:
    paired = {row.original for row in rows.variants}
    for row in rows.standard:
        if paired and row not in paired:
            yield row, f"{row.place}: no variant rewrites it, so it is left out of the gap."


def _reworded_sources(rows: PairedRows) -> Suspects:
    """Yield the first row in which a source id has a second wording."""
    wordings: dict[str, dict[str, FileRow]] = defaultdict(dict)
    for row in rows.standard:
        wordings[row.source].setdefault(row.text(rows.source_fields), row)
    for source, (first, *others) in ((name, [*w.values()]) for name, w in wordings.items()):
        for row in others[:1]:
            fault = f"source {quoted(source)} is worded differently in {first.place}."
            yield row, f"{row.place}: {fault} They count as one source."


def repeated_sources(rows: PairedRows) -> Suspects:
    """Yield the rows whose sentence has occurred under another source id."""
    first: dict[str, FileRow] = {}
    messages: dict[str, str] = {}
    for row in rows.standard:
        text = row.text(rows.source_fields)
        if (earlier := first.setdefault(text, row).source) != row.source:
            fault = f"sources {quoted(earlier)} and {quoted(row.source)} have the same text."
            yield row, messages.setdefault(text, f"{row.place}: {fault} They count as two.")


def inconsistent_sources(rows: PairedRows) -> Suspects:
    yield from _reworded_sources(rows)
    yield from repeated_sources(rows)


def skipped(rows: PairedRows) -> Suspects:
    for row in (*rows.skipped.standard, *rows.skipped.variants):
        if row.problem and rows.layout.skip_bad_rows:
            yield row, row.problem


def without_gold(rows: PairedRows) -> Suspects:
    remedy = " If it is a class, list all with --labels." if rows.task.has_classes else ""
    for row in (*rows.without_gold.standard, *rows.without_gold.variants):
        if not row.has_gold:
            yield row, f"{row.place}: its gold cell means that it has no answer.{remedy}"


def garbled(text: str) -> str | None:
    """Return the words around the first trace of a wrong encoding, if there is one."""
    if text.isascii() and "?" not in text:  # Each trace has a ? or a non-ASCII character.
        return None
    found = _TRACES.search(text) or (_NOT_ASCII.search(text) if _is_misread_utf8(text) else None)
    return quoted(text[max(found.start() - 15, 0) : found.end() + 15]) if found else None


def _is_misread_utf8(text: str) -> bool:
    """Tell whether a text's bytes in some code page are UTF-8 for words."""
    for code_page in () if text.isascii() else _CODE_PAGES:
        with suppress(UnicodeError):
            raw = text.translate(_AS_BYTES) if code_page == "latin-1" else text
            meant = raw.encode(code_page).decode()
            # A few real letters are valid UTF-8 by chance, as "Ã»" and the Ukrainian "Ні" are.
            beyond_latin = sum(letter > "ž" for letter in meant)
            if beyond_latin >= _ENOUGH_IN_ANY_SCRIPT or _LATIN_WORD.search(meant):
                return True
    return False

"""Read CoNLL files: each sentence's comments and, if they are wanted, its tokens and tags."""

import re
from collections.abc import Callable, Collection
from typing import Any

from dialectgap.errors import InputError, counted
from dialectgap.storage.records import Records

TOKENS, TAGS = "tokens", "tags"
_COMMENT = re.compile(r"#\s*([^\t=:]+?)\s*[=:](.*)")
_TAG = re.compile("O|[BIESLU]-.+")

_Sentence = tuple[int, dict[str, Any], list[tuple[int, str]]]
"""Its first line's number, its comments, and its other lines with their numbers."""


def wants_tokens(expected: Collection[str]) -> bool:
    """Tell whether the columns that a reader expects are those of tagged tokens."""
    return TOKENS in expected and TAGS in expected


def comment_records(name: str, text: str) -> Records:
    """Return the `# key = value` or `# key: value` comments of each sentence, by its first line."""
    sentences = _sentences(name, text.split("\n"), lambda line: line.startswith("#"))
    if not any(comments for _, comments, _ in sentences):
        raise InputError(
            f'{name} has no "# key = value" comments. A CoNLL file needs them above each sentence, '
            'such as "# text = …" and "# intent = …". For tagged tokens, pass --task spans.'
        )
    return [(number, comments) for number, comments, _ in sentences]


def token_records(name: str, text: str, expected: Collection[str]) -> Records:
    """Return each sentence's comments, with lists of its `tokens` and `tags`.

    The tags are the last column. The tokens are the first or, if that numbers them, the second.
    Any column can be `expected` as `column1`, `column2` and so on.
    """
    lines = ["" if line.startswith("-DOCSTART-") else line for line in text.split("\n")]
    plain = [line.strip() for line in lines if line.strip()[:1] not in ("", "#")]
    if not plain:
        raise InputError(f"{name} has no tokens. Write one on each line, with its tag.")
    separator = "\t" if "\t" in plain[0] else None
    width = len(plain[0].split(separator))

    def is_comment(line: str) -> bool:  # A token may begin with # too.
        cells = line.split(separator)
        is_token = len(cells) == width and (separator or _TAG.fullmatch(cells[-1]))
        return line.startswith("#") and not is_token

    tables = []
    for first, comments, own in _sentences(name, lines, is_comment):
        rows = [[cell.strip() for cell in line.split(separator)] for _, line in own]
        for (number, _), row in zip(own, rows, strict=True):
            if len(row) != width:
                raise InputError(
                    f"{name}, row {number}: {counted(len(row), 'column')}, but the first token has "
                    f"{width}. In a CoNLL file, each line has one token and all its columns. A "
                    "table needs a header that names the columns tokens and tags."
                )
        if rows:
            tables.append((first, comments, list(map(list, zip(*rows, strict=True)))))
    numbered = width > 2 and all(cell.isdecimal() for *_, columns in tables for cell in columns[0])
    chosen = {TOKENS: int(numbered)} if width > 1 else {}
    chosen |= {TAGS: -1} | {
        f"column{n + 1}": n for n in range(width) if f"column{n + 1}" in expected
    }
    return [
        (n, own | {key: columns[at] for key, at in chosen.items()}) for n, own, columns in tables
    ]


def _sentences(name: str, lines: list[str], is_comment: Callable[[str], bool]) -> list[_Sentence]:
    sentences: list[_Sentence] = []
    in_comments = in_sentence = False
    for number, line in enumerate(map(str.strip, lines), 1):
        comment = _COMMENT.fullmatch(line) if is_comment(line) else None
        if line and (not in_sentence or (comment and not in_comments)):
            sentences.append((number, {}, []))
        if comment and sentences[-1][1].setdefault(comment[1], comment[2]) != comment[2]:
            raise InputError(
                f'{name}, row {number}: the sentence has a second "{comment[1]}". '
                "Remove one, or put an empty line between two sentences."
            )
        in_sentence, in_comments = bool(line), is_comment(line)
        if line and not in_comments:
            sentences[-1][2].append((number, line))
    return sentences

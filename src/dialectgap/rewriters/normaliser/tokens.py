"""Split text into words, which may be rewritten, and other tokens, which must stay as they are.

Stored normalisers depend on these definitions. A phrase is folded tokens joined by spaces.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

LONGEST_WORD = 40

# In scripts without spaces, each letter stands for a word.
_UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Line_Break=SA}]&&[\p{L}\p{M}]]"
_LETTER = rf"[[\p{{L}}\p{{M}}\u200c\u200d]--{_UNSPACED}]"
_PART = rf"[{_LETTER}\p{{N}}_]"
_TOKEN = regex.compile(
    rf"""
      (?:[a-zA-Z]{{2,10}}://|www\.)[^\s\p{{Han}}，。]+                      # a URL
    | \{{\{{[^{{}}\n]{{0,80}}\}}\}} | \{{[^{{}}\n]{{0,80}}\}}               # a placeholder
    | </?\w[^<>\n]{{0,200}}> | \[[\w.:-]{{1,40}}\] | `[^`\n]{{1,200}}`      # a tag, a slot, code
    | %\(\w{{1,40}}\)\w | &\w{{1,10}}; | [@\#$%\\]{_PART}+                  # %(n)s, &amp;, @name
    | {_PART}[{_PART}.+-]{{0,63}}@{_PART}[{_PART}.-]*{_PART}                # an e-mail address
    | (?:[a-zA-Z\d-]{{1,63}}\.){{1,5}}[a-z]{{2,4}}\b(?:/[!-~]*)?            # a host or a file
    | (?<!\S)[~.]{{0,2}}/[!-~]+                                             # a path
    | (?P<word>{_UNSPACED}\p{{M}}*|{_LETTER}++(?:['’]{_LETTER}++)*+(?!{_PART}))
    | {_PART}+(?:['’]{_PART}+)* | \S
    """,
    regex.VERBOSE | regex.V1,
)
_SENTENCE = regex.compile(r"\p{Sentence_Terminal}")
_OPTIONAL_MARKS = regex.compile("[\u064b-\u0652\u0640\u05b0-\u05bc]")  # Arabic and Hebrew vowels
_IS_UNSPACED = regex.compile(_UNSPACED, regex.V1)
_NEEDLESS_SPACE = regex.compile(f"(?<={_UNSPACED}) (?={_UNSPACED})", regex.V1)


class Token(NamedTuple):
    """A token as written, its place in the text, and the form in which it is looked up."""

    text: str
    start: int
    end: int
    folded: str
    is_word: bool


def tokenise(text: str) -> list[Token]:
    """Return everything in a text but its white space."""
    tokens = []
    for found in _TOKEN.finditer(text):
        written = found[0]
        folded = unicodedata.normalize("NFC", written.replace("İ", "i").lower()).replace("’", "'")
        if not folded.isascii():
            folded = _OPTIONAL_MARKS.sub("", folded) or folded
        is_word = bool(found.lastgroup) and folded[0].isalpha() and not folded.isnumeric()
        is_word = is_word and len(folded) <= LONGEST_WORD
        tokens.append(Token(written, found.start(), found.end(), folded, is_word))
    return tokens


def sentences(text: str) -> Iterator[list[Token]]:
    """Yield the tokens of each sentence or line."""
    sentence: list[Token] = []
    for token in tokenise(text):
        if sentence and (
            _SENTENCE.match(sentence[-1].text) or "\n" in text[sentence[-1].end : token.start]
        ):
            yield sentence
            sentence = []
        sentence.append(token)
    if sentence:
        yield sentence


def phrase(tokens: Sequence[Token]) -> str:
    """Return the form in which a run of tokens is looked up."""
    return " ".join(token.folded for token in tokens)


def is_unspaced(word: str) -> bool:
    """Tell whether a word is in a script that is written without spaces."""
    return bool(_IS_UNSPACED.match(word))


def as_written(words: str) -> str:
    """Return a phrase with only the spaces that its script uses."""
    return _NEEDLESS_SPACE.sub("", words)

"""Split text into words, which may be rewritten, and other tokens, which must stay as they are.

Stored normalisers depend on these definitions. A phrase is folded tokens joined by spaces.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

_LONGEST_WORD = 40  # A longer run of letters is no word, so the work for each word is bounded.
_LONGEST_ABBREVIATION = 3  # The full stop of "Dr." or "Mrs." ends no sentence.
_NUMERALS = frozenset("零一二兩两三四五六七八九十百千萬万億亿")

# In scripts without spaces, each letter stands for a word.
_UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Line_Break=SA}]&&\p{L}]"
_LETTER = rf"[[\p{{L}}\p{{M}}\u200c\u200d\xad]--{_UNSPACED}]"
_PART = rf"[{_LETTER}\p{{N}}_]"
# Whatever can fail after a repeat is bounded, which keeps the time linear.
_TOKEN = regex.compile(
    rf"""
      (?:[a-zA-Z]{{2,10}}://|www\.)[^\s，。、]+                            # a URL
    | \{{\{{[^{{}}\n]{{0,200}}\}}\}} | \{{[^{{}}\n]{{0,200}}\}}             # a placeholder
    | </?\w[^<>\n]{{0,200}}> | \[[\w .:-]{{1,40}}\] | `[^`\n]{{1,200}}`     # a tag, a slot, code
    | %\(\w{{1,40}}\)\w | &\w{{1,10}}; | :[a-z_]{{1,40}}:                   # %(n)s, &amp;, :smile:
    | [@\#][{_PART}{_UNSPACED}]+ | [$%\\]{_PART}+                           # @name, #tag, $x, %s
    | {_PART}[{_PART}.+%'-]{{0,63}}+@[{_PART}.-]*{_PART}                    # an e-mail address
    | (?:{_PART}[{_PART}-]{{0,62}}+\.){{1,5}}[a-z]{{2}}{_PART}*(?:[/?:][!-~]+)?  # a host or a file
    | (?<!\S)[~.]{{0,2}}/[!-~]+                                             # a path
    | (?P<word>{_UNSPACED}\p{{M}}*|{_LETTER}++(?:['’]{_LETTER}++)*+(?!{_PART}|-\d))
    | {_PART}+(?:['’]{_PART}+)* | \S                                        # a number, a sign
    """,
    regex.VERBOSE | regex.V1,
)
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}")
# Arabic and Hebrew vowels, the Arabic stretching stroke, and the soft hyphen.
_OPTIONAL_MARKS = regex.compile("[\u064b-\u0652\u0640\u05b0-\u05bc\xad]")
_IS_UNSPACED = regex.compile(_UNSPACED, regex.V1)
_NEEDLESS_SPACE = regex.compile(rf"({_UNSPACED}\p{{M}}*) (?={_UNSPACED})", regex.V1)


class Token(NamedTuple):
    """A token as written, its place in the text, and the form in which it is looked up."""

    text: str
    start: int
    end: int
    folded: str
    is_word: bool

    @property
    def has_capital(self) -> bool:
        """Whether any of its letters is a capital."""
        return self.text != self.text.lower()


def tokenise(text: str) -> list[Token]:
    """Return everything in a text but its white space."""
    tokens = []
    for found in _TOKEN.finditer(text):
        written = found[0]
        is_word = bool(found.lastgroup) and len(written) <= _LONGEST_WORD
        folded = fold(written) if is_word else written.lower()
        is_word = is_word and folded[:1].isalpha() and folded not in _NUMERALS
        tokens.append(Token(written, found.start(), found.end(), folded or written, is_word))
    return tokens


def fold(word: str) -> str:
    """Return a word in lower case and NFC, and without the marks that writers may leave out."""
    if word.isascii():
        return word.lower()
    plain = _OPTIONAL_MARKS.sub("", word.replace("İ", "i").replace("’", "'"))
    return unicodedata.normalize("NFC", plain.lower())


def sentences(text: str) -> Iterator[list[Token]]:
    """Yield the tokens of each sentence or line."""
    sentence: list[Token] = []
    for token in tokenise(text):
        if sentence and _ends(sentence, gap=text[sentence[-1].end : token.start]):
            yield sentence
            sentence = []
        sentence.append(token)
    if sentence:
        yield sentence


def _ends(sentence: list[Token], gap: str) -> bool:
    if "\n" in gap:
        return True
    if sentence[-1].text == "." and len(sentence) > 1:
        before = sentence[-2]
        return bool(gap) and not (before.has_capital and len(before.text) <= _LONGEST_ABBREVIATION)
    return bool(_SENTENCE_END.match(sentence[-1].text))


def phrase(tokens: Sequence[Token]) -> str:
    """Return the form in which a run of tokens is looked up."""
    return " ".join(token.folded for token in tokens)


def plainly_spaced(tokens: Sequence[Token], text: str) -> bool:
    """Tell whether a run of tokens can be replaced as a whole without losing unusual spacing."""
    return all(
        left.end == right.start
        or (text[left.end : right.start] == " " and not is_unspaced(left.text))
        for left, right in pairwise(tokens)
    )


def context_word(token: Token) -> str:
    """Return what a token is to its neighbours: itself, "0" for a number, or else nothing."""
    return token.folded if token.is_word else "0" if token.text[0].isdigit() else ""


def is_unspaced(word: str) -> bool:
    """Tell whether a word is in a script that is written without spaces."""
    return bool(_IS_UNSPACED.match(word))


def as_written(words: str) -> str:
    """Return a phrase with only the spaces that its script uses."""
    return _NEEDLESS_SPACE.sub(r"\1", words) if " " in words else words

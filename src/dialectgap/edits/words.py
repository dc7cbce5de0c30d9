"""Split a text in any script into words.

`find_words` serves to compare two texts, so it cuts at every punctuation mark. `tokenise` serves
to rewrite a text, so it never cuts what is written as one piece. What users have stored depends
on both: explanations on the first, and normalisers on the second.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import regex

# Chinese, Japanese, Thai and their like have no spaces, so each character stands for a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Line_Break=Complex_Context}"
_APOSTROPHES = "'’"
_LETTERS = rf"[^\s\p{{P}}{_UNSPACED}]+"
_SPACED = rf"[{_APOSTROPHES}]?{_LETTERS}(?:[{_APOSTROPHES}]{_LETTERS})*[{_APOSTROPHES}]?"
WordPattern: TypeAlias = "regex.Pattern[str]"
WORD = regex.compile(rf"[{_UNSPACED}]\p{{M}}*|{_SPACED}")
_ACCENTS = regex.compile("[\u0300-\u036f]")

_LONGEST_WORD = 40  # A longer run of letters is no word, so the work for each word is bounded.
_LONGEST_ABBREVIATION = 3  # The full stop of "Dr." or "Mrs." ends no sentence.
_NUMERALS = frozenset("零一二兩两三四五六七八九十百千萬万億亿")
_TYPED_APOSTROPHES = "'’‘´`"
_FLAGS = regex.VERBOSE | regex.V1

_UNSPACED_LETTER = rf"[[{_UNSPACED}]&&\p{{L}}]"
_LETTER = rf"[[\p{{L}}\p{{M}}\u200c\u200d]--{_UNSPACED_LETTER}]"
_PLAIN = regex.compile(
    rf"{_UNSPACED_LETTER}\p{{M}}* | '?(?=\p{{L}}){_LETTER}+(?:'{_LETTER}+)*'?", _FLAGS
)
_PART = rf"[{_LETTER}\p{{N}}]+"
_COMPOUND = regex.compile(rf"(?=.*\p{{L}})'?{_PART}(?:[-‐‑·‧־׳״']{_PART})*'?", _FLAGS)

# Whatever can fail after a repeat is bounded, which keeps the time linear.
_TAG = r"""</?[a-zA-Z][\w:.-]{0,40}+
    (?: [ ]{1,9} [\w:.-]{1,40}+ = (?: "[^"\n]{0,200}" | '[^'\n]{0,200}' | [^\s<>]{1,200}+ ) ){0,20}+
    [ ]?/?>"""
_PIECE = regex.compile(
    rf"""{_TAG} | (?:
          ```(?s:.*?)(?:```|\Z) | (?<!\w)`[^`\n]{{1,200}}`                  # code
        | \{{\{{[^{{}}\n]{{0,200}}\}}\}} | \{{[^{{}}\n]{{0,200}}\}} | \[[\w .:-]{{1,40}}\]  # a slot
        | (?!{_TAG}) [^\s[\p{{P}}&&[\p{{ea=W}}\p{{ea=F}}]]]   # Wide marks have a space built in.
    )++ | \S""",
    _FLAGS,
)
_EMOJI = r"\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\ufe0f"
_EITHER_EDGE = rf'[[\p{{Pi}}\p{{Pf}}"…–—{_EMOJI}]--[’‘]]'
_OPENING = regex.compile(rf"[{_EITHER_EDGE}(„‚¿¡]*", _FLAGS)
_CLOSING = regex.compile(rf"(?r)[{_EITHER_EDGE})\p{{Terminal_Punctuation}}]*", _FLAGS)
_UNSPACED_PROSE = regex.compile(
    rf"(?=.*{_UNSPACED_LETTER})(?:[\p{{L}}\p{{M}}\p{{N}}{_EITHER_EDGE},;!?()]|[.:](?=\d))*+", _FLAGS
)
_IN_UNSPACED_PROSE = regex.compile(rf"{_UNSPACED_LETTER}\p{{M}}*|{_PART}|.", _FLAGS)
_IS_UNSPACED = regex.compile(_UNSPACED_LETTER, _FLAGS)
_NEEDLESS_SPACE = regex.compile(rf"({_UNSPACED_LETTER}\p{{M}}*)[ ](?={_UNSPACED_LETTER})", _FLAGS)
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}")
# Arabic and Hebrew vowels, the Arabic stretching stroke, and the soft hyphen.
_OPTIONAL_MARKS = regex.compile("[\u064b-\u0652\u0640\u05b0-\u05bc\xad]")
_USUAL_LETTERS = str.maketrans({"İ": "i", **dict.fromkeys(_TYPED_APOSTROPHES, "'")})


class PlacedWord(NamedTuple):
    """A word's place in its text, and the forms in which it is compared."""

    start: int
    end: int
    folded: str
    bare: str
    """Folded and without accents, which hardly tell whether two words are the same."""


def words(text: str) -> list[str]:
    """Return a text's words as the alignment compares them."""
    return [word.folded for word in find_words(text)]


def fold(text: str) -> str:
    """Return a text in lower case and NFC, with straight apostrophes."""
    return unicodedata.normalize("NFC", text.lower()).replace("’", "'")


def find_words(text: str, word: WordPattern = WORD) -> list[PlacedWord]:
    """Return the words of a text with their positions, without punctuation.

    An apostrophe at either end, as in `workin'`, is within a word's place but not its forms.
    """
    return [PlacedWord(*found.span(), *_forms(found[0])) for found in word.finditer(text)]


@lru_cache(maxsize=2**15)
def _forms(word: str) -> tuple[str, str]:
    folded = fold(word.strip(_APOSTROPHES))
    return folded, _ACCENTS.sub("", unicodedata.normalize("NFD", folded))


class Token(NamedTuple):
    """A piece of a text as written, its place, and the form in which it is looked up."""

    text: str
    start: int
    end: int
    folded: str
    is_word: bool
    """Whether it is a plain word, or one with digits or inner marks, as `gr8` and `e-mail` are."""
    is_plain: bool

    @property
    def has_capital(self) -> bool:
        """Whether any of its letters is a capital."""
        return self.text != self.text.lower()


def tokenise(text: str) -> list[Token]:
    """Return everything in a text but its white space.

    What stands between two spaces is one token, but for the punctuation at its edges. So no part
    of a URL, a file name or an abbreviation is a word. Nor is anything in a tag, a slot or code.
    """
    tokens = []
    for found in _PIECE.finditer(text):
        start, piece = found.start(), found[0]
        split = _split if len(piece) > _LONGEST_WORD else _split_short
        for written, folded, is_word, plain in split(piece):
            tokens.append(
                Token(written, start, start := start + len(written), folded, is_word, plain)
            )
    return tokens


def _split(piece: str) -> list[tuple[str, str, bool, bool]]:
    """Return the tokens of a piece, without their places."""
    middle = _OPENING.sub("", piece, count=1)
    opening, middle = piece[: len(piece) - len(middle)], _CLOSING.sub("", middle, count=1)
    closing = piece[len(opening) + len(middle) :]
    if _UNSPACED_PROSE.fullmatch(middle):
        parts = _IN_UNSPACED_PROSE.findall(middle)
    elif middle[2:] and {middle[0], middle[-1]} <= set("'’‘"):  # Quotation marks, as in 'word'.
        parts = [middle[0], middle[1:-1], middle[-1]]
    else:
        parts = [middle]
    return [_described(part) for part in (*opening, *parts, *closing) if part]


_split_short = lru_cache(maxsize=2**15)(_split)


def _described(written: str) -> tuple[str, str, bool, bool]:
    folded = fold(_OPTIONAL_MARKS.sub("", written.translate(_USUAL_LETTERS))) or written
    is_code = written[0] == "`"
    if len(written) > _LONGEST_WORD or is_code or folded in _NUMERALS:
        return written, folded, False, False
    plain = is_plain(folded)
    return written, folded, plain or bool(_COMPOUND.fullmatch(folded)), plain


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
        is_short = before.has_capital and len(before.text) <= _LONGEST_ABBREVIATION
        return not (is_short or "." in before.text)
    return bool(_SENTENCE_END.fullmatch(sentence[-1].text))


def phrase(tokens: Sequence[Token]) -> str:
    """Return the form in which a run of tokens is looked up."""
    return " ".join(token.folded for token in tokens)


def as_written(phrase: str) -> str:
    """Return a phrase with only the spaces that its script uses."""
    return _NEEDLESS_SPACE.sub(r"\1", phrase) if " " in phrase else phrase


def is_plain(folded: str) -> bool:
    """Tell whether a token has only letters and apostrophes."""
    return bool(_PLAIN.fullmatch(folded))


def is_unspaced(word: str) -> bool:
    """Tell whether a word is in a script that is written without spaces."""
    return bool(_IS_UNSPACED.match(word))

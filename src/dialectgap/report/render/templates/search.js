// Searching text in any script: whole words, in any order, without regard to case or accents.

const UNSPACED = "[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}ー\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}]";
const LETTER = `(?!${UNSPACED})[\\p{L}\\p{M}\\p{N}]`;
// Latin, Greek and Cyrillic accents, Hebrew points, and Arabic vowel signs and the tatweel.
const ACCENTS = /[\u0300-\u036f\u0591-\u05bd\u064b-\u0655\u0670\u0640]/g;
// Arabic and Hebrew join "the", "and" and some prepositions to the next word.
const JOINED = "[الوفبكהובכלמש]{0,4}?";

const bare = (text) =>
  text.normalize("NFD").replace(ACCENTS, "").toLowerCase().replaceAll("’", "'").replaceAll("ς", "σ");

// A pattern for a word or a phrase. A star stands for any letters.
function patternFor(term) {
  const body = bare(term)
    .replace(/[\\^$.+?()[\]{}|]/g, "\\$&")
    .replace(/\*+/g, `(?:${LETTER})*`)
    .replace(/\s+/g, `\\s+${JOINED}`);
  // A word's edge is any place that does not have a letter on both sides.
  const edge = `(?:(?<!${LETTER})|(?!${LETTER}))`;
  return new RegExp(edge + JOINED + body + edge, "gu");
}

function patternsOf(query) {
  const terms = [...query.matchAll(/["“”]([^"“”]*)["“”]?|[^\s"“”]+/g)].map((m) => (m[1] ?? m[0]).trim());
  return terms.filter((term) => /[^*]/.test(bare(term))).map(patternFor);
}

// For each position of a text, whether a pattern matches there.
function hitsIn(text, patterns) {
  const hits = Array(text.length).fill(false);
  const places = [];
  let folded = "";
  for (const { 0: letter, index } of text.matchAll(/./gsu)) {
    folded += bare(letter);
    while (places.length < folded.length) places.push(index);
  }
  places.push(text.length);
  for (const match of patterns.flatMap((pattern) => [...folded.matchAll(pattern)])) {
    hits.fill(true, places[match.index], places[match.index + match[0].length]);
  }
  return hits;
}

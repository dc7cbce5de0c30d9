// The page's data, and a pair as a card with its two sides in two columns. examples.py describes
// the data. Text is only ever added as text nodes.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data")?.textContent ?? '{"systems": [], "pairs": []}');
const word = (position) => (position === null ? null : data.words[position]);
const wordsOf = (piece) => (typeof piece === "string" ? piece : piece[0]);
const whole = (text) => data.texts[text].map(wordsOf).join("");

const pairs = data.pairs.map(([set, dialect, golds, origin, texts, answers], n) => ({
  number: n + 1, set: data.sets[set], dialect: word(dialect), origin: word(origin), texts,
  golds: golds.map((some) => some.map(word)),
  answers: answers.map(([system, standard, variant, restoring]) => ({
    system: data.systems[system][0],
    rewriting: data.systems[system][1],
    sides: [standard, variant].map(([said, chance, rewritten, score]) => ({ said: word(said), chance, rewritten, score })),
    restoring,
  })),
}));

const loss = ({ sides: [standard, variant] }) => standard.score - variant.score;
const gain = ({ answers: [before, after] }) => (after ? after.sides[1].score - before.sides[1].score : 0);
const bothScore = (answer, score) => answer.sides.every((side) => side.score === score);
const differ = (sides, key) => new Set(sides.map((side) => side[key])).size > 1;

// What can become of one system's answer. The first that fits and has a name is its heading.
const OUTCOMES = {
  broken: (a) => loss(a) > 0,
  repaired: (a) => loss(a) < 0,
  right: (a) => bothScore(a, 1),
  wrong: (a) => bothScore(a, 0),
  level: (a) => loss(a) === 0,
  changed: (a) => differ(a.sides, "said"),
  unanswered: (a, pair) => pair.set.can_be_asked && a.sides.some((side) => side.said === null),
};
// Their names, by what a set's scores say. Without labels, a fix is held to the answers before it.
const OUTCOME_NAMES = {
  right: { right: "Right in both", wrong: "Wrong in both", changed: "Answer changed" },
  found: { right: "Found in both", wrong: "Missed in both", broken: "Missed in dialect" },
  score: { level: "Same score" },
  same: {
    right: "Same answer", broken: "Answer changed in dialect",
    wrong: "The fix changed both answers", repaired: "The fix changed the standard's answer",
  },
};
const USUAL_NAMES = { broken: "Worse in dialect", repaired: "Better in dialect", unanswered: "Unanswered" };

function outcomeName(key, set) {
  const name = OUTCOME_NAMES[set.scoring][key] ?? USUAL_NAMES[key];
  return set.is_simulated ? name?.replace("dialect", "simulated dialect") : name;
}

// What can become of a pair that several systems have answered.
const CONTRASTS = {};
if (data.is_fix) {
  const isAgreement = data.sets[0].scoring === "same";
  CONTRASTS.fixed = [isAgreement ? "Same answer only after the fix" : "Better after the fix", (pair) => gain(pair) > 0];
  CONTRASTS.spoiled = [isAgreement ? "Same answer only before the fix" : "Worse after the fix", (pair) => gain(pair) < 0];
} else if (data.systems.length > 1) {
  // Without labels, two systems may have other words for the same answer.
  const key = ({ set }) => (set.can_be_asked && set.scoring !== "same" ? "said" : "score");
  CONTRASTS.disagree = ["The systems disagree", (pair) => differ(pair.answers.map((a) => a.sides[1]), key(pair))];
}

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/g;
let highlighted = [];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

// A text's pieces as nodes, with its edits marked and what was searched for highlighted.
function marked(pieces) {
  const hits = highlighted.length ? hitsIn(pieces.map(wordsOf).join(""), highlighted) : [];
  let done = 0;
  return pieces.flatMap((piece) => {
    const text = wordsOf(piece);
    const nodes = [];
    for (let start = 0, end = 1; end <= text.length; end++) {
      if (end < text.length && hits[done + end] === hits[done + start]) continue;
      const part = text.slice(start, end);
      nodes.push(hits[done + start] ? element("span", "hit", part) : part);
      start = end;
    }
    done += text.length;
    if (typeof piece === "string") return nodes;
    const kind = data.kinds[piece[1]];
    return Object.assign(element("mark", kind, ...nodes), { title: kind });
  });
}

// A browser takes a text's direction from its first word, which may be a name in Latin letters.
function sentence(set, text, nodes = marked([text])) {
  const [some, all] = [RIGHT_TO_LEFT, /\p{L}/gu].map((letters) => text.match(letters)?.length ?? 0);
  const dir = some > (set.is_right_to_left ? 0 : all / 2) ? "rtl" : "ltr";
  return Object.assign(element("p", "sentence", ...nodes), { dir });
}

const small = (...children) => element("span", "small", ...children);
const isolated = (text) => element("bdi", "", ...marked([text]));
const edited = (set, text) => Object.assign(sentence(set, whole(text), marked(data.texts[text])), { lang: set.code });
// Each side is isolated, so that the arrow points at the variant in a right-to-left script too.
const change = ([standard, variant]) => element("span", "edit", isolated(standard || "Ø"), " → ", isolated(variant || "Ø"));
const sideNames = (set) => ["Standard", set.is_simulated ? "Simulated dialect" : "Dialect"];

// A named row with a cell for each side, or one for both. A cell is a list of nodes.
function row(set, name, cells) {
  const [look, sides] = cells[1] ? ["", sideNames(set)] : ["both", [""]];
  const values = cells.map((cell, n) => element("dd", look, element("span", "side", sides[n]), element("div", "", ...cell)));
  return [element("dt", "", name), ...values];
}

// One side's tokens, with a box around each span. Those that are not among `golds` stand out.
function tagged(pair, n, spans, golds) {
  const text = whole(pair.texts[0][n]);
  const tokens = (first, end) => marked([text.split(" ").slice(first, end).join(" ")]);
  let done = 0;
  const nodes = spans.flatMap(([type, first, end]) => {
    const isRight = golds?.some((gold) => String(gold) === String([type, first, end]));
    const [look, sign] = golds ? (isRight ? ["right", "✓ "] : ["wrong", "✗ "]) : ["", ""];
    const box = element("span", `span ${look}`, ...tokens(first, end), " ", element("bdi", "type", sign + type));
    const before = tokens(done, first);
    done = end;
    return [...before, " ", box, " "];
  });
  return sentence(pair.set, text, [...nodes, ...tokens(done)]);
}

function textRows({ set, texts }) {
  const firstOption = set.fields.length - set.letters.length;
  return texts.flatMap(([standard, variant], n) => {
    const letter = set.letters[n - firstOption];
    if (letter && !whole(standard)) return [];
    const name = letter ? `option ${letter}` : set.fields[n];
    const shown = standard === variant && texts.length > 1 ? [standard] : [standard, variant];
    return row(set, name, shown.map((text) => [edited(set, text)]));
  });
}

function goldRow(pair) {
  const { set, golds } = pair;
  // What an embedding model must find is the standard text above.
  if (!golds[0].length || set.scoring === "found") return [];
  if (set.has_tokens) return row(set, "expected", golds.map(([spans], n) => [tagged(pair, n, spans)]));
  const shown = golds[1].some((gold) => !golds[0].includes(gold)) ? golds : [golds[0]];
  const cell = (some) => some.map((gold) => (set.writes_text ? sentence(set, gold) : element("p", "", isolated(gold))));
  return row(set, set.writes_text ? "reference" : "expected", shown.map(cell));
}

function answerCell(pair, { said, chance, score }, n) {
  const { set } = pair;
  const sign = { right: ["✗", "✓"], found: ["✗", "✓"], same: ["≠", n ? "=" : ""] }[set.scoring]?.[score];
  const look = sign === undefined ? "score" : ["wrong", "right"][score];
  const verdict = element("b", look, `${sign ?? `${set.metric} ${(100 * score).toFixed(1)}`} `);
  if (said === null) return [verdict, set.can_be_asked ? "no answer" : ""];
  if (set.has_tokens) return [tagged(pair, n, said, pair.golds[n][0]), verdict];
  if (set.scoring === "found") return score ? [verdict, "the standard text"] : [verdict, "another text:", sentence(set, said)];
  if (set.writes_text) return [sentence(set, said), verdict];
  return [verdict, isolated(said), chance === null ? "" : small(` · ${chance}% for the expected one`)];
}

function answerOf(pair, answer) {
  const { set } = pair;
  const key = Object.keys(OUTCOMES).find((key) => outcomeName(key, set) && OUTCOMES[key](answer, pair));
  const system = data.systems.length > 1 ? `${answer.system}: ` : "";
  const heading = element("p", "", system, element("span", `outcome is-${key}`, outcomeName(key, set)));
  const rows = row(set, set.writes_text ? "reply" : "answer", answer.sides.map((side, n) => answerCell(pair, side, n)));
  if (answer.sides.some((side) => side.rewritten)) {
    const cell = ({ rewritten }) => (rewritten?.length ? rewritten.map((text) => edited(set, text)) : [small("unchanged")]);
    rows.unshift(...row(set, answer.rewriting, answer.sides.map(cell)));
  }
  if (answer.restoring) {
    const edits = answer.restoring.flatMap((edit) => ["; ", change(edit)]).slice(1);
    const why = small(` · undoing ${edits.length > 1 ? "any of these" : "this"} restores the answer`);
    rows.push(...row(set, "caused by", [edits.length ? [...edits, why] : ["no single change"]]));
  }
  return element("div", "answer", heading, element("dl", "", ...rows));
}

function card(pair) {
  const { set } = pair;
  const link = Object.assign(element("a", "small", `Pair ${pair.number}`), { href: `#examples?pair=${pair.number}` });
  const name = element("strong", "", set.is_simulated ? "Simulated " : "", element("bdi", "", pair.dialect));
  const heading = element("p", "", name, small(" · ", ...marked([pair.origin]), " · "), link);
  const contrast = data.is_fix && Object.entries(CONTRASTS).find(([, [, fits]]) => fits(pair));
  if (contrast) heading.append(small(" · "), element("span", `outcome is-${contrast[0]}`, contrast[1][0]));
  const columns = element("p", "sides", ...sideNames(set).map((side) => element("span", "", side)));
  columns.ariaHidden = true; // Each cell names its side too.
  const item = element("dl", "", ...textRows(pair), ...goldRow(pair));
  const parts = [heading, columns, item, ...pair.answers.map((answer) => answerOf(pair, answer))];
  return Object.assign(element("li", `pair${set.is_simulated ? " simulated" : ""}`, ...parts), { tabIndex: -1 });
}

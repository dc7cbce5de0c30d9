// The page's data, and a pair as a card. examples.py describes the data.
// Text is only ever added as text nodes.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data")?.textContent ?? '{"sets": [], "pairs": []}');
const word = (position) => (position === null ? null : data.words[position]);
const wordsOf = (piece) => (typeof piece === "string" ? piece : piece[0]);
const whole = (text) => data.texts[text].map(wordsOf).join("");

const sets = data.sets.map(([name, code, language, metric, fields, letters, hasClasses, canBeAsked]) => ({
  name, code, language, metric, fields, letters, hasClasses, canBeAsked,
}));
const sideOf = ([said, chance, rewritten, score]) => ({
  said: word(said), chance, rewritten: word(rewritten), score,
});
const pairs = data.pairs.map(([set, dialect, golds, origin, texts, answers], n) => ({
  number: n + 1, set: sets[set], dialect: word(dialect), golds, origin: word(origin), texts,
  answers: answers.map(([system, standard, variant, restoring]) => ({
    system: data.systems[system][0],
    rewriting: data.systems[system][1],
    standard: sideOf(standard),
    variant: sideOf(variant),
    restoring,
  })),
}));

// What can become of one system's answer. The first that fits names it.
const OUTCOMES = {
  broken: ["Broken", (a) => a.variant.score < a.standard.score],
  repaired: ["Repaired", (a) => a.variant.score > a.standard.score],
  right: ["Right in both", (a) => a.standard.score === 1 && a.variant.score === 1],
  wrong: ["Wrong in both", (a) => a.standard.score === 0 && a.variant.score === 0],
  partly: ["Partly right in both", (a) => a.standard.score === a.variant.score && a.variant.score % 1 > 0],
  changed: ["Prediction changed", (a) => a.standard.said !== a.variant.said],
  unanswered: ["Unanswered", (a, pair) => pair.set.canBeAsked && [a.standard.said, a.variant.said].includes(null)],
};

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

const isolated = (text) => element("bdi", "", ...marked([text]));
const inLanguage = (tag, pair, text) =>
  Object.assign(element(tag, "", ...marked(data.texts[text])), { dir: "auto", lang: pair.set.code ?? "" });
// Each side is isolated, so that the arrow points at the variant in a right-to-left script too.
const change = (standard, variant) => element("span", "edit", standard, " → ", variant);
const row = (name, value) => [element("dt", "", name), value];

// The standard and the variant text of each option that the item has, by its letter.
function optionsOf(pair) {
  const { fields, letters } = pair.set;
  const options = letters.map((letter, n) => [letter, pair.texts[fields.length - letters.length + n]]);
  return new Map(options.filter(([, [standard]]) => whole(standard)));
}

function questions(pair) {
  const { fields, hasClasses, letters } = pair.set;
  return pair.texts.slice(0, fields.length - letters.length).flatMap(([standard, variant], n) => {
    const text = (name, which) => row(name, Object.assign(inLanguage("dd", pair, which), { className: "sentence" }));
    if (standard === variant && (n > 0 || !hasClasses)) return text(fields[n], standard);
    const prefix = n > 0 ? `${fields[n]}, ` : "";
    return [...text(`${prefix}standard`, standard), ...text(`${prefix}dialect`, variant)];
  });
}

function options(pair) {
  return [...optionsOf(pair)].flatMap(([letter, texts]) => {
    const [standard, variant] = texts.map((text) => inLanguage("bdi", pair, text));
    const text = element("dd", "sentence option", texts[0] === texts[1] ? standard : change(standard, variant));
    if (letter === word(pair.golds[0][0])) text.append(element("b", "gold", "expected"));
    return row(`option ${letter}`, text);
  });
}

function golds(pair) {
  const [standard, variant] = pair.golds;
  const added = variant.filter((gold) => !standard.includes(gold));
  const named = (name, some) =>
    some.length ? row(name, element("dd", "golds", ...some.map((gold) => element("bdi", "", word(gold))))) : [];
  return [...named("expected", standard), ...named("in dialect also", added)];
}

function side(pair, answer, n) {
  const { said, chance, rewritten, score } = [answer.standard, answer.variant][n];
  const imported = !pair.set.canBeAsked;
  const partial = ["", `${imported ? "score" : pair.set.metric} ${score.toFixed(2)}${said === null ? "" : " ·"}`];
  const [look, mark] = { 0: ["wrong", "✗"], 1: ["right", "✓"] }[score] ?? partial;
  const cell = element("dd", "said", element("b", look, `${mark} `));
  cell.append(element("bdi", "", said ?? (imported ? "" : "no answer")));
  const chosen = optionsOf(pair).get(said);
  if (chosen) cell.append(": ", element("bdi", "", whole(chosen[n])));
  if (chance !== null) cell.append(element("span", "small", ` · ${chance}% for the expected one`));
  if (rewritten !== null) cell.append(element("p", "rewritten", `${answer.rewriting}: `, isolated(rewritten)));
  return row(["standard", "dialect"][n], cell);
}

function restoredBy(edits) {
  const changes = edits.map((sides) => change(...sides.map((text) => isolated(text || "Ø"))));
  const listed = changes.flatMap((each, n) => (n ? ["; ", each] : each));
  return row("broken by", element("dd", "", ...(edits.length ? listed : ["no single edit"])));
}

function answerOf(pair, answer) {
  const [key, [name]] = Object.entries(OUTCOMES).find(([, [, fits]]) => fits(answer, pair));
  const heading = element("p", "", element("span", `outcome is-${key}`, name));
  if (data.systems.length > 1) heading.append(element("span", "small", ` ${answer.system}`));
  const rows = [...side(pair, answer, 0), ...side(pair, answer, 1)];
  if (answer.restoring) rows.push(...restoredBy(answer.restoring));
  return element("div", "answer", heading, element("dl", "", ...rows));
}

function card(pair) {
  const link = Object.assign(element("a", "small", `Pair ${pair.number}`), { href: `#examples?pair=${pair.number}` });
  const origin = element("span", "small", " · ", ...marked([pair.origin]), " · ");
  const heading = element("p", "", element("strong", "", element("bdi", "", pair.dialect)), origin, link);
  const texts = element("dl", "", ...questions(pair), ...(pair.set.letters.length ? options : golds)(pair));
  const answers = element("div", "answers", ...pair.answers.map((answer) => answerOf(pair, answer)));
  return Object.assign(element("li", "pair", element("div", "", heading, texts), answers), { tabIndex: -1 });
}

"use strict";
// The example browser. examples.py describes the data. Text is only ever added as text nodes.

const PAGE = 12;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const word = (position) => (position === null ? null : data.words[position]);
const bare = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const whole = (text) => data.texts[text].map((p) => (typeof p === "string" ? p : p[0])).join("");

const sets = data.sets.map(([name, language, fields, kind, letters, metric]) => ({
  name, language, fields, kind, letters, metric,
}));
const pairs = data.pairs.map(([set, dialect, golds, origin, texts, answers]) => ({
  set, dialect, golds, origin, texts,
  answers: answers.map(([system, standard, variant, restoring]) => ({
    system, standard, variant, restoring,
    before: standard[3],
    after: variant[3],
  })),
}));

const OUTCOMES = {
  Broken: (a) => a.after < a.before,
  Repaired: (a) => a.after > a.before,
  "Right in both": (a) => a.before === 1 && a.after === 1,
  "Wrong in both": (a) => a.before === 0 && a.after === 0,
  "Partly right in both": (a) => a.before === a.after && a.before > 0 && a.before < 1,
  "Prediction changed": (a) => a.standard[0] !== a.variant[0],
  Unanswered: (a) => a.standard[0] === null || a.variant[0] === null,
};
const outcomeOf = (answer) => Object.keys(OUTCOMES).find((name) => OUTCOMES[name](answer));

// Broken pairs are what a reader comes for, so they go first.
const isBroken = (pair) => pair.answers.some(OUTCOMES.Broken);
pairs.sort((a, b) => isBroken(b) - isBroken(a));

let found = [];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function offer(id, everything, choices) {
  const select = byId(id);
  const chosen = select.value;
  const options = choices.map(([value, name]) => new Option(name, value));
  select.replaceChildren(new Option(everything, ""), ...options);
  if (options.some((option) => option.value === chosen)) select.value = chosen;
}

function offerDialects() {
  const set = byId("set").value;
  const used = new Set(pairs.filter((p) => !set || p.set === +set).map((p) => p.dialect));
  const named = [...used].map((dialect) => [dialect, word(dialect)]);
  offer("dialect", "All dialects", named.sort((a, b) => a[1].localeCompare(b[1])));
}

function searchable(pair) {
  const translations = pair.answers.flatMap((a) => [word(a.standard[2]), word(a.variant[2])]);
  const texts = [...new Set(pair.texts.flat())].map(whole);
  return bare([...texts, ...translations, word(pair.origin)].join("\n"));
}

function filter() {
  const [set, dialect, outcome, system, search] = ["set", "dialect", "outcome", "system", "search"]
    .map((id) => byId(id).value);
  const query = bare(search.trim());
  const fits = (a) => (!system || a.system === +system) && (!outcome || OUTCOMES[outcome](a));
  found = pairs.filter((pair) =>
    (!set || pair.set === +set) &&
    (!dialect || pair.dialect === +dialect) &&
    pair.answers.some(fits) &&
    (!query || (pair.searchable ??= searchable(pair)).includes(query)));
  const [some, all] = [found, pairs].map((list) => list.length.toLocaleString("en"));
  byId("count").textContent = found.length ? `${some} of ${all} pairs` : "No pair matches.";
  byId("pairs").replaceChildren();
  showMore();
}

function showMore() {
  const list = byId("pairs");
  const cards = found.slice(list.children.length, list.children.length + PAGE).map(card);
  list.append(...cards);
  byId("more").hidden = list.children.length >= found.length;
  return cards[0];
}

function sentence(text, language) {
  const pieces = data.texts[text].map((piece) => {
    if (typeof piece === "string") return piece;
    const kind = data.kinds[piece[1]];
    return Object.assign(element("mark", kind, piece[0]), { title: kind });
  });
  return Object.assign(element("dd", "sentence", ...pieces), { dir: "auto", lang: language ?? "" });
}

const row = (name, value) => [element("dt", "", name), value];

// The standard and the variant text of each option that the item has, by its letter.
function optionsOf(pair) {
  const { fields, letters } = sets[pair.set];
  const options = letters.map((letter, n) => [letter, pair.texts[fields.length - letters.length + n]]);
  return new Map(options.filter(([, [standard]]) => whole(standard)));
}

function questions(pair) {
  const { language, fields, kind, letters } = sets[pair.set];
  return pair.texts.slice(0, fields.length - letters.length).flatMap(([standard, variant], n) => {
    const text = (name, which) => row(name, sentence(which, language));
    if (standard === variant && (n > 0 || kind !== "label")) return text(fields[n], standard);
    const prefix = n > 0 ? `${fields[n]}, ` : "";
    return [...text(`${prefix}standard`, standard), ...text(`${prefix}variant`, variant)];
  });
}

function options(pair) {
  return [...optionsOf(pair)].flatMap(([letter, [standard, variant]]) => {
    const text = sentence(standard, sets[pair.set].language);
    if (variant !== standard) text.append(element("span", "small", " → "), ...sentence(variant).childNodes);
    if (letter === word(pair.golds[0][0])) text.append(element("b", "gold", "gold"));
    text.classList.add("option");
    return row(`option ${letter}`, text);
  });
}

function golds(pair) {
  const [standard, variant] = pair.golds;
  const named = (name, some) => row(name, element("dd", "golds", ...some.map((gold) => element("bdi", "", word(gold)))));
  if (sets[pair.set].kind === "label") return named("gold label", standard);
  const added = variant.filter((gold) => !standard.includes(gold));
  const name = standard.length > 1 ? "gold answers" : "gold answer";
  return [...named(name, standard), ...(added.length ? named("in dialect also", added) : [])];
}

function texts(pair) {
  const ending = sets[pair.set].kind === "choice" ? options : golds;
  return element("dl", "", ...questions(pair), ...ending(pair));
}

function side(pair, n, [prediction, chance, translation, score]) {
  const partial = ["", `${sets[pair.set].metric} ${score.toFixed(2)} ·`];
  const [look, mark] = { 0: ["wrong", "✗"], 1: ["right", "✓"] }[score] ?? partial;
  const said = element("dd", "", element("b", look, `${mark} `));
  said.append(word(prediction) ?? "no answer");
  const chosen = optionsOf(pair).get(word(prediction));
  if (chosen) said.append(": ", element("bdi", "", whole(chosen[n])));
  const gold = sets[pair.set].kind === "choice" ? "option" : "label";
  if (chance !== null) said.append(element("span", "small", ` · ${chance}% for the gold ${gold}`));
  if (translation !== null) said.append(element("p", "small", `Translated: ${word(translation)}`));
  return row(["standard", "variant"][n], said);
}

function restoredBy(edits) {
  const changes = edits.map(([standard, variant]) => `${standard || "Ø"} → ${variant || "Ø"}`);
  return [element("dt", "", "broken by"), element("dd", "", changes.join("; ") || "no single edit")];
}

function answer(pair, a) {
  const outcome = outcomeOf(a);
  const heading = element("p", "", element("span", `outcome ${outcome.toLowerCase()}`, outcome));
  if (data.systems.length > 1) heading.append(element("span", "small", ` ${data.systems[a.system]}`));
  const rows = [...side(pair, 0, a.standard), ...side(pair, 1, a.variant)];
  if (a.restoring) rows.push(...restoredBy(a.restoring));
  return element("div", "answer", heading, element("dl", "", ...rows));
}

function card(pair) {
  const origin = element("span", "small", ` · ${word(pair.origin)}`);
  const heading = element("p", "", element("strong", "", word(pair.dialect)), origin);
  const answers = element("div", "answers", ...pair.answers.map((a) => answer(pair, a)));
  return Object.assign(element("li", "pair", element("div", "", heading, texts(pair)), answers), {
    tabIndex: -1,
  });
}

offer("set", "All benchmarks", sets.map(({ name }, position) => [position, name]));
offer("system", "Any system", [...data.systems.entries()]);
const occurs = (name) => pairs.some((pair) => pair.answers.some(OUTCOMES[name]));
const outcomes = Object.keys(OUTCOMES).filter((name) => name !== "Partly right in both" || occurs(name));
offer("outcome", "All outcomes", outcomes.map((name) => [name, name]));
offerDialects();
byId("set").addEventListener("input", offerDialects);
byId("filters").addEventListener("input", filter);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", () => showMore().focus());
filter();

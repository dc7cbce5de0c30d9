"use strict";
// The example browser. examples.py describes the data. Text is only ever added as text nodes.

const PAGE = 12;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const word = (position) => (position === null ? null : data.words[position]);
const bare = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const whole = (text) => data.texts[text].map((p) => (typeof p === "string" ? p : p[0])).join("");

const pairs = data.pairs.map(([set, dialect, label, origin, texts, answers]) => ({
  set, dialect, label, origin, texts,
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

function texts(pair) {
  const [, language, fields] = data.sets[pair.set];
  const rows = pair.texts.flatMap(([standard, variant], n) => {
    const row = (name, text) => [element("dt", "", name), sentence(text, language)];
    if (n > 0 && standard === variant) return row(fields[n], standard);
    const prefix = n > 0 ? `${fields[n]}, ` : "";
    return [...row(`${prefix}standard`, standard), ...row(`${prefix}variant`, variant)];
  });
  return element("dl", "", ...rows, element("dt", "", "gold label"), element("dd", "", word(pair.label)));
}

function side(name, [prediction, chance, translation, score]) {
  const [look, mark] = { 0: ["wrong", "✗"], 1: ["right", "✓"] }[score] ?? ["", score.toFixed(2)];
  const said = element("dd", "", element("b", look, `${mark} `));
  said.append(word(prediction) ?? "no answer");
  if (chance !== null) said.append(element("span", "small", ` · ${chance}% for the gold label`));
  if (translation !== null) said.append(element("p", "small", `Translated: ${word(translation)}`));
  return [element("dt", "", name), said];
}

function restoredBy(edits) {
  const changes = edits.map(([standard, variant]) => `${standard || "Ø"} → ${variant || "Ø"}`);
  return [element("dt", "", "broken by"), element("dd", "", changes.join("; ") || "no single edit")];
}

function answer(a) {
  const outcome = outcomeOf(a);
  const heading = element("p", "", element("span", `outcome ${outcome.toLowerCase()}`, outcome));
  if (data.systems.length > 1) heading.append(element("span", "small", ` ${data.systems[a.system]}`));
  const rows = [...side("standard", a.standard), ...side("variant", a.variant)];
  if (a.restoring) rows.push(...restoredBy(a.restoring));
  return element("div", "answer", heading, element("dl", "", ...rows));
}

function card(pair) {
  const origin = element("span", "small", ` · ${word(pair.origin)}`);
  const heading = element("p", "", element("strong", "", word(pair.dialect)), origin);
  const answers = element("div", "answers", ...pair.answers.map(answer));
  return Object.assign(element("li", "pair", element("div", "", heading, texts(pair)), answers), {
    tabIndex: -1,
  });
}

offer("set", "All benchmarks", data.sets.map(([name], position) => [position, name]));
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

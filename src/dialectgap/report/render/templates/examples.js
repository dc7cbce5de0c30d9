// The filters of the examples, and the list of pairs. Their state is the `view` of address.js.

const FIRST_SHOWN = 5;
const THEN_SHOWN = 20;
const MENUS = ["set", "dialect", "outcome", "system"];
// Only links set these, so each group gets a button that removes it.
const LINKED = { "only-pair": ["pair"], "only-edit": ["standard", "variant"] };
const FILTERS = [...MENUS, "search", ...Object.values(LINKED).flat()];

const chosen = (name) => view.get(name) ?? "";
let found = [];
let foundFor = null;

function offer(id, everything, choices) {
  // A choice that this report lacks is kept, so that the menu says why nothing matches.
  const all = new Map([["", everything], ...choices]);
  if (!all.has(chosen(id))) all.set(chosen(id), chosen(id));
  byId(id).replaceChildren(...[...all].map(([value, name]) => new Option(name, value, false, value === chosen(id))));
}

const inChosenSet = () => pairs.filter((pair) => !chosen("set") || pair.set.name === chosen("set"));
const dialectsOf = (some) => [...new Set(some.map((pair) => pair.dialect))].sort((a, b) => a.localeCompare(b));

// The outcomes that some pairs have, each under the names that it has in their sets.
function outcomesOf(some) {
  const contrasts = Object.entries(CONTRASTS).map(([key, [name]]) => [key, name]);
  const outcomes = Object.entries(OUTCOMES).map(([key, fits]) => {
    const having = some.filter((pair) => key === chosen("outcome") || pair.answers.some((a) => fits(a, pair)));
    const names = [...new Set(having.map((pair) => pair.set))].map((set) => outcomeName(key, set));
    return [key, [...new Set(names)].filter(Boolean).join(" / ")];
  });
  return [...contrasts, ...outcomes.filter(([, name]) => name)];
}

function showFilters() {
  const some = inChosenSet();
  offer("set", "All", data.sets.map(({ name, language }) => [name, language ? `${language} (${name})` : name]));
  offer("dialect", "All dialects", dialectsOf(some).map((name) => [name, name]));
  offer("outcome", "All outcomes", outcomesOf(some));
  offer("system", "Any system", data.systems.map(([name]) => [name, name]));
  if (byId("search").value !== chosen("search")) byId("search").value = chosen("search");
  byId("only-pair").firstChild.replaceChildren(`Pair ${chosen("pair")}`);
  byId("only-edit").firstChild.replaceChildren("Caused by ", change([chosen("standard"), chosen("variant")]));
  for (const [id, names] of Object.entries({ ...LINKED, clear: FILTERS })) byId(id).hidden = !names.some(chosen);
}

function searchable(pair) {
  const rewritten = pair.answers.flatMap((a) => a.sides.flatMap((side) => side.rewritten ?? []));
  const replies = pair.set.writes_text ? [...pair.golds.flat(), ...pair.answers.flatMap((a) => a.sides.map((side) => side.said))] : [];
  return bare([...[...new Set(pair.texts.flat()), ...rewritten].map(whole), ...replies, pair.origin].join(" | "));
}

function findPairs() {
  const [, dialect, outcome, system, search, number, ...edit] = FILTERS.map(chosen);
  const patterns = patternsOf(search);
  const ofPair = Object.hasOwn(CONTRASTS, outcome) && CONTRASTS[outcome][1];
  const fits = (answer, pair) =>
    (!system || answer.system === system) &&
    (!outcome || ofPair || (Object.hasOwn(OUTCOMES, outcome) && OUTCOMES[outcome](answer, pair))) &&
    (!edit.join("") || answer.restoring?.some(([from, to]) => from === edit[0] && to === edit[1]));
  highlighted = [...patterns, ...edit.filter(Boolean).map(patternFor)];
  return inChosenSet().filter((pair) =>
    (!number || pair.number === +number) &&
    (!dialect || pair.dialect === dialect) &&
    (!ofPair || ofPair(pair)) &&
    pair.answers.some((answer) => fits(answer, pair)) &&
    patterns.every((pattern) => (pair.searchable ??= searchable(pair)).search(pattern) >= 0));
}

function showExamples() {
  const list = byId("pairs");
  const filters = JSON.stringify(FILTERS.map(chosen));
  if (filters !== foundFor) {
    [found, foundFor] = [findPairs(), filters];
    showFilters();
    list.replaceChildren();
  }
  const wanted = found.slice(0, Math.max(FIRST_SHOWN, +chosen("shown") || 0));
  for (const extra of [...list.children].slice(wanted.length)) extra.remove();
  list.append(...wanted.slice(list.children.length).map(card));
  const [some, all, shown] = [found, pairs, wanted].map((each) => each.length.toLocaleString("en"));
  const part = shown === some ? "" : `. The first ${shown} are shown.`;
  byId("count").textContent = found.length ? `${some} of ${all} pairs${part}` : "No pair matches.";
  byId("more").hidden = shown === some;
}

// Set some parts of the view. An empty value removes one.
function setView(values, isNewEntry) {
  for (const [name, value] of Object.entries(values)) value ? view.set(name, value) : view.delete(name);
  if ("set" in values && !dialectsOf(inChosenSet()).includes(chosen("dialect"))) view.delete("dialect");
  place = "examples";
  keep({ isNewEntry });
  showExamples();
}

// The largest gains of a fix, or else the largest losses, are what a reader comes for.
const weight = data.is_fix ? gain : (pair) => Math.max(0, ...pair.answers.map(loss));
pairs.sort((a, b) => weight(b) - weight(a));

if (pairs.length) {
  addEventListener("view", showExamples);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("filters").addEventListener("input", ({ target }) => {
    const isTyping = target.id === "search" && view.has("search"); // It goes on in one entry.
    setView({ [target.id]: target.value, pair: "", shown: "" }, !isTyping);
  });
  byId("more").addEventListener("click", () => {
    const shown = byId("pairs").children.length;
    setView({ shown: shown + THEN_SHOWN }, false);
    byId("pairs").children[shown].focus();
  });
  for (const [id, names] of Object.entries({ ...LINKED, clear: FILTERS })) {
    byId(id).addEventListener("click", () => {
      setView(Object.fromEntries([...names, "shown"].map((name) => [name, ""])), true);
      byId("dialect").focus();
    });
  }
}

// The filters of the examples, and links to a part of the page. The address holds all their state:
// `#examples?dialect=Western&outcome=broken`, `#examples?pair=17` or an analysis's name.

const FIRST_SHOWN = 5;
const THEN_SHOWN = 20;

const differ = (pair, value) => new Set(pair.answers.map((a) => value(a.variant))).size > 1;
const gain = ({ answers: [before, after] }) => after.variant.score - before.variant.score;
// What can become of a pair that several systems have answered.
const CONTRASTS = data.is_fix
  ? { fixed: ["Fixed", (pair) => gain(pair) > 0], spoiled: ["Spoiled by the fix", (pair) => gain(pair) < 0] }
  : { disagree: ["The systems disagree", (pair) => differ(pair, (side) => (pair.set.canBeAsked ? side.said : side.score))] };

let found = [];
let shownFor = null;
let describing = "";

function offer(id, everything, choices, chosen) {
  // A choice that this report lacks is kept, so that the menu says why nothing matches.
  const all = new Map([["", everything], ...choices]);
  if (!all.has(chosen)) all.set(chosen, chosen);
  byId(id).replaceChildren(...[...all].map(([value, name]) => new Option(name, value, false, value === chosen)));
}

function showFilters(filters) {
  const chosen = (name) => filters.get(name) ?? "";
  const inSet = pairs.filter((pair) => !chosen("set") || pair.set.name === chosen("set"));
  const dialects = [...new Set(inSet.map((pair) => pair.dialect))].sort((a, b) => a.localeCompare(b));
  const outcomes = [...(data.systems.length > 1 ? Object.entries(CONTRASTS) : []), ...Object.entries(OUTCOMES)]
    .filter(([key]) => key !== "partly" || pairs.some((pair) => pair.answers.some(OUTCOMES.partly[1])));
  const titled = ({ name, language }) => [name, language ? `${language} (${name})` : name];
  offer("set", "All", sets.map(titled), chosen("set"));
  offer("dialect", "All dialects", dialects.map((name) => [name, name]), chosen("dialect"));
  offer("outcome", "All outcomes", outcomes.map(([key, [name]]) => [key, name]), chosen("outcome"));
  offer("system", "Any system", data.systems.map(([name]) => [name, name]), chosen("system"));
  if (byId("search").value !== chosen("search")) byId("search").value = chosen("search");
  byId("clear").hidden = !String(filters);
}

function searchable(pair) {
  const rewritten = pair.answers.flatMap((a) => [a.standard.rewritten, a.variant.rewritten]);
  return bare([...[...new Set(pair.texts.flat())].map(whole), ...rewritten, pair.origin].join(" | "));
}

function showPairs(filters) {
  const { set, dialect, outcome, system, search, pair: number, standard, variant } = Object.fromEntries(filters);
  const edit = standard || variant ? [standard ?? "", variant ?? ""] : null;
  const patterns = patternsOf(search ?? "");
  const ofPair = Object.hasOwn(CONTRASTS, outcome) ? CONTRASTS[outcome][1] : null;
  const fits = (answer, pair) =>
    (!system || answer.system === system) &&
    (!outcome || ofPair || OUTCOMES[outcome]?.[1]?.(answer, pair)) &&
    (!edit || answer.restoring?.some(([from, to]) => from === edit[0] && to === edit[1]));
  found = pairs.filter((pair) =>
    (!number || pair.number === +number) &&
    (!set || pair.set.name === set) &&
    (!dialect || pair.dialect === dialect) &&
    (!ofPair || ofPair(pair)) &&
    pair.answers.some((answer) => fits(answer, pair)) &&
    patterns.every((pattern) => (pair.searchable ??= searchable(pair)).search(pattern) >= 0));
  highlighted = [...patterns, ...(edit ?? []).filter(Boolean).map(patternFor)];
  describing = edit ? ` are broken by \u2068${edit[0] || "Ø"}\u2069 → \u2068${edit[1] || "Ø"}\u2069` : "";
  byId("pairs").replaceChildren();
  showMore(FIRST_SHOWN);
}

function showMore(number) {
  const list = byId("pairs");
  const cards = found.slice(list.children.length, list.children.length + number).map(card);
  list.append(...cards);
  const [some, all, shown] = [found, pairs, list.children].map((each) => each.length.toLocaleString("en"));
  const part = shown === some ? "" : `. The first ${shown} are shown.`;
  byId("count").textContent = found.length ? `${some} of ${all} pairs${describing}${part}` : "No pair matches.";
  byId("more").hidden = shown === some;
  return cards[0];
}

function address() {
  const [name, query = ""] = location.hash.slice(1).split(/\?(.*)/s);
  const place = new URLSearchParams(`=${name}`).get(""); // It decodes, and never throws.
  return { place, filters: new URLSearchParams(place === "examples" ? query : "") };
}

function showAddress() {
  const { filters } = address();
  if (!pairs.length) return;
  showFilters(filters);
  if (shownFor !== String(filters)) showPairs(filters);
  shownFor = String(filters);
}

function goToAddress() {
  showAddress();
  const target = byId(address().place);
  if (target?.matches("details")) target.open = true;
  target?.scrollIntoView();
}

function setFilters(filters, replace) {
  history[replace ? "replaceState" : "pushState"](null, "", `#examples${String(filters) ? "?" : ""}${filters}`);
  showAddress();
}

function onInput({ target }) {
  const { filters } = address();
  // Typing goes on in one entry of the history.
  const isTyping = target.id === "search" && filters.has("search");
  filters.delete("pair");
  if (target.id === "set") filters.delete("dialect");
  if (target.value) filters.set(target.id, target.value);
  else filters.delete(target.id);
  setFilters(filters, isTyping);
}

// What a reader comes for goes first: the pairs that a fix mends, or else the broken ones.
const isTelling = data.is_fix ? CONTRASTS.fixed[1] : (pair) => pair.answers.some(OUTCOMES.broken[1]);
pairs.sort((a, b) => isTelling(b) - isTelling(a));

if (pairs.length) {
  byId("filters").addEventListener("input", onInput);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("more").addEventListener("click", () => showMore(THEN_SHOWN).focus());
  byId("clear").addEventListener("click", () => {
    setFilters(new URLSearchParams(), false);
    byId("search").focus();
  });
}
addEventListener("hashchange", goToAddress);
// A link to the present address fires no hashchange.
addEventListener("click", ({ target }) => target.closest("a")?.href === location.href && goToAddress());
goToAddress();

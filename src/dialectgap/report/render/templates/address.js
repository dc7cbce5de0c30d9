// The address holds the whole view: `#PLACE?dialect=Western&shown=25&open=power`.
// This draws that view. The browser keeps the history, and restores the scroll position.

const folds = [...document.querySelectorAll("details")];
const openAtFirst = new Set(folds.filter((fold) => fold.open));
folds.forEach((fold, n) => (fold.id ||= `fold-${n}`));
let place = "";
let view = new URLSearchParams();

const isOpenInView = (fold) =>
  view.has("open", fold.id) || (openAtFirst.has(fold) && !view.has("closed", fold.id));

function noteFolds() {
  view.delete("open");
  view.delete("closed");
  for (const fold of folds) {
    if (fold.open !== openAtFirst.has(fold)) view.append(fold.open ? "open" : "closed", fold.id);
  }
}

// Write `place` and `view` into the address. An entry that has a state has been seen before.
function keep({ isNewEntry = false } = {}) {
  const address = Object.assign(new URL(location), { hash: view.size ? `${place}?${view}` : place });
  if (isNewEntry) history.pushState({}, "", address);
  else history.replaceState(history.state ?? {}, "", address);
}

function showAddress() {
  const [name, query] = location.hash.slice(1).split(/\?(.*)/s);
  const isNew = !history.state;
  place = name;
  // A link changes only what it names: `#why` keeps the filters, and any link what is open.
  if (!isNew || query !== undefined) view = new URLSearchParams(query);
  for (const fold of folds) fold.open = isOpenInView(fold) || (isNew && fold.open && !view.has("closed", fold.id));
  dispatchEvent(new Event("view"));
  if (isNew) goToPlace();
  else document.links[history.state.link]?.focus({ preventScroll: true });
}

function goToPlace() {
  const target = document.getElementById(place);
  for (const fold of folds) fold.open ||= fold.contains(target);
  noteFolds();
  keep();
  if (!target) return;
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}

function onToggle({ target: fold }) {
  if (fold.open === isOpenInView(fold)) return;
  place = (fold.open ? fold : fold.parentElement.closest("[id]"))?.id ?? "";
  noteFolds();
  keep();
}

// Back returns the keyboard to the link that was followed.
function onClick({ target }) {
  const link = target.closest("a[href^='#']");
  if (!link) return;
  history.replaceState(link.href === location.href ? null : { link: [...document.links].indexOf(link) }, "");
}

addEventListener("popstate", showAddress);
addEventListener("toggle", onToggle, { capture: true });
addEventListener("click", onClick);
showAddress();

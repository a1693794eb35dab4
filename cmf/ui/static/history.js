// One history entry for each action. Streamlit adds an entry whenever the URL changes; here, only the first change
// after an action adds one, and later ones amend it. Typing on in a search box is all one action.
const PIN_MS = 400;
const PAUSE_MS = 1500; // deleting after this long starts another search

export default function () {
  if (window.cmfKeepsHistory) return;
  window.cmfKeepsHistory = true;
  let hasActed = true;
  let typed = null;
  const isSearch = (event) => event.target.matches?.("input[type=search]");
  const act = () => {
    hasActed = true;
    typed = null;
  };
  for (const type of ["pointerdown", "click", "popstate"]) addEventListener(type, act, true);
  addEventListener("keydown", (event) => isSearch(event) || act(), true);
  addEventListener("input", (event) => {
    const now = { box: event.target, text: event.target.value, time: event.timeStamp };
    const sameBox = isSearch(event) && typed?.box === now.box;
    const adds = sameBox && now.text.startsWith(typed.text);
    const corrects = sameBox && typed.text.startsWith(now.text) && now.time - typed.time < PAUSE_MS;
    if (!adds && !corrects) act();
    typed = now;
  }, true);

  // Streamlit drops a press if another page is asked for before the server has begun on it. So a link waits.
  let pinnedAt = -PIN_MS;
  addEventListener("click", (event) => {
    if (event.target.closest?.("[class*=st-key-pin-] button")) pinnedAt = performance.now();
    const link = event.target.closest?.("a[data-testid=stPageLink-NavLink]");
    const wait = pinnedAt + PIN_MS - performance.now();
    if (!link || wait <= 0) return;
    event.preventDefault();
    event.stopPropagation();
    setTimeout(() => link.click(), wait + 1);
  }, true);

  const push = history.pushState.bind(history);
  history.pushState = (state, title, url) => {
    const leavesPage = new URL(url, location.href).pathname !== location.pathname;
    if (hasActed || leavesPage) push(state, title, url);
    else history.replaceState(state, title, url);
    hasActed = false;
  };
}

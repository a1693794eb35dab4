// One history entry for each action. Streamlit adds an entry whenever the URL changes; here, only the first change
// after an action adds one, and later ones amend it. Typing on in a search box is all one action.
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

  const push = history.pushState.bind(history);
  history.pushState = (state, title, url) => {
    const leavesPage = new URL(url, location.href).pathname !== location.pathname;
    if (hasActed || leavesPage) push(state, title, url);
    else history.replaceState(state, title, url);
    hasActed = false;
  };
}

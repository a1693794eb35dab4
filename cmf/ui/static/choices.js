// A list of names to click. Text is set with textContent, so no name is ever read as markup.
export default function ({ data, parentElement, setTriggerValue }) {
  const list = parentElement.querySelector("nav") ?? parentElement.appendChild(document.createElement("nav"));
  const part = (className, textContent) => Object.assign(document.createElement("span"), { className, textContent });
  list.replaceChildren(...data.map((row) => {
    const button = document.createElement("button");
    button.append(part("name", row.name), part("detail", row.detail));
    button.style.setProperty("--tint", row.colour);
    button.style.setProperty("--share", `${100 * row.share}%`);
    if (row.current) button.setAttribute("aria-current", "true");
    button.onclick = () => setTriggerValue("pick", { name: row.name, kind: row.kind });
    return button;
  }));
}

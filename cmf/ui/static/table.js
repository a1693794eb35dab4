// A short table, whole: no cell is clipped. With `keys`, a click picks a row. Text is never read as markup.
export default function ({ data, parentElement, setTriggerValue }) {
  const frame = parentElement.querySelector("section") ?? parentElement.appendChild(document.createElement("section"));
  const row = (tag, texts) => {
    const line = document.createElement("tr");
    line.append(...texts.map((textContent, column) =>
      Object.assign(document.createElement(tag), { textContent, className: data.styles[column] })));
    return line;
  };
  const table = document.createElement("table");
  table.createTHead().append(row("th", data.headings));
  table.createTBody().append(...data.rows.map((texts, place) => {
    const line = row("td", texts);
    const key = data.keys?.[place];
    if (key === undefined) return line;
    line.tabIndex = 0;
    if (key === data.current) line.setAttribute("aria-current", "true");
    line.onclick = (event) => event.detail < 2 && setTriggerValue("pick", key);
    line.onkeydown = (event) => event.key === "Enter" && setTriggerValue("pick", key);
    return line;
  }));
  frame.replaceChildren(table);
}

// Names to click, as a list or in a line. Text is set with textContent, so no name is ever read as markup.
export default function ({ data, parentElement, setTriggerValue }) {
  const list = parentElement.querySelector("section") ?? parentElement.appendChild(document.createElement("section"));
  const part = (className, textContent) => Object.assign(document.createElement("span"), { className, textContent });
  list.className = data.look === "plain" && innerWidth <= 760 ? "inline" : data.look;
  const buttons = () => [...list.querySelectorAll("button")];
  const focused = buttons().indexOf(list.getRootNode().activeElement);
  list.replaceChildren(...data.rows.flatMap((row, place) => {
    const button = document.createElement("button");
    button.append(part("name", row.name));
    if (row.detail) button.append(part("detail", row.detail));
    if (row.note) button.append(part("note", row.note));
    button.style.setProperty("--tint", row.colour);
    button.style.setProperty("--share", `${100 * row.share}%`);
    if (row.current) button.setAttribute("aria-current", "true");
    // The second half of a double click would land on the list that the first half brought.
    button.onclick = (event) => event.detail < 2 && setTriggerValue("pick", row.value);
    return row.group && row.group !== data.rows[place - 1]?.group ? [part("group", row.group), button] : [button];
  }));
  // After Enter, the keyboard goes on from the same place in the new list.
  if (focused >= 0) (buttons()[focused] ?? buttons().at(-1))?.focus({ preventScroll: true });
}

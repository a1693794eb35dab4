// A pin's note, saved as it is typed; or, with no pin, the button that exports the report once every note is saved.
const saving = (window.cmfNotes ??= new Map()); // for each pin, the last of its saves

function save(pin, box, status) {
  const send = async () => {
    const text = box.value;
    if (text === box.saved) return;
    // `keepalive` lets a save outlive the page, up to 64 KB.
    const reply = await fetch(`/cmf/notes/${encodeURIComponent(pin)}`, { method: "PUT", body: text, keepalive: true });
    if (!reply.ok) throw new Error(await reply.text());
    box.saved = text;
    status.textContent = box.value === text ? "Saved" : "Saving";
  };
  const fail = (error) => (status.textContent = `Not saved: ${error.message}`);
  status.textContent = box.value === box.saved ? "Saved" : "Saving";
  saving.set(pin, (saving.get(pin) ?? Promise.resolve()).then(send).catch(fail));
  return send;
}

function note(parent, { pin, text, longest, disabled }) {
  const shown = parent.querySelector("textarea");
  if (shown) {
    const isIdle = shown.value === shown.saved && !shown.matches(":focus");
    if (isIdle && text !== shown.given) shown.value = shown.saved = text; // another tab changed it
    shown.given = text;
    return;
  }
  const box = Object.assign(document.createElement("textarea"), {
    value: text, saved: text, given: text, maxLength: longest, disabled, ariaLabel: "Note",
    placeholder: disabled ? "" : "Your note: what does this show?",
  });
  const status = Object.assign(document.createElement("small"), { role: "status" });
  let sendNow = null;
  box.oninput = () => (sendNow = save(pin, box, status));
  addEventListener("beforeunload", () => box.isConnected && sendNow?.());
  parent.append(box, status);
}

function exportButton(parent) {
  if (parent.querySelector("button")) return;
  const button = Object.assign(document.createElement("button"), { textContent: "Export the report" });
  button.onclick = async (event) => {
    if (event.detail > 1) return;
    await Promise.all(saving.values());
    Object.assign(document.createElement("a"), { href: "/cmf/report.html", download: "report.html" }).click();
  };
  parent.append(button);
}

export default function ({ data, parentElement }) {
  if (data.pin) note(parentElement, data);
  else exportButton(parentElement);
}

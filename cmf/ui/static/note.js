// A pin's note, saved as it is typed; or, with no pin, the button that exports the report once every note is saved.
// Until the server has a note, the browser keeps it and tries again, even across a reload.
const RETRY_MS = 1500;
const drafts = (window.cmfDrafts ??= new Map());

class Draft {
  constructor(pin, text, version) {
    Object.assign(this, { pin, text, version, saved: text, given: version, status: "", queue: Promise.resolve() });
    const kept = JSON.parse(localStorage.getItem(this.key));
    if (kept) Object.assign(this, kept).save();
    addEventListener("beforeunload", () => this.send().catch(() => {}));
  }

  get key() { return `cmf-note-${this.pin}`; }

  get isSaved() { return this.text === this.saved; }

  say(status) {
    this.status = status;
    this.show?.();
  }

  edit(text) {
    this.text = text;
    this.save();
  }

  // The page was drawn again. It may bring another tab's change.
  hear(text, version) {
    if (version !== this.given && this.isSaved) Object.assign(this, { text, version, saved: text });
    this.given = version;
  }

  keep() {
    if (this.isSaved) localStorage.removeItem(this.key);
    else localStorage.setItem(this.key, JSON.stringify({ text: this.text, version: this.version }));
  }

  save() {
    clearTimeout(this.retry);
    this.keep();
    this.say(this.isSaved ? "Saved" : "Saving");
    const fail = () => {
      this.say("Not saved yet: the server does not answer. The note is kept here, and sent when it does.");
      clearTimeout(this.retry);
      this.retry = setTimeout(() => this.save(), RETRY_MS);
    };
    return (this.queue = this.queue.then(() => this.send()).catch(fail));
  }

  async send() {
    const sent = this.text;
    if (this.isSaved) return;
    // `keepalive` lets a save outlive the page, up to 64 KB.
    const request = { method: "PUT", body: sent, headers: { "x-note-version": this.version }, keepalive: sent.length < 16000 };
    const reply = await fetch(`/cmf/notes/${encodeURIComponent(this.pin)}`, request);
    if (reply.status >= 500) throw new Error();
    if (!reply.ok) return this.say(`Not saved: ${await reply.text()}`);
    this.saved = reply.status === 204 ? sent : await reply.text();
    this.version = reply.headers.get("x-note-version");
    const isMerged = this.saved !== sent;
    if (isMerged && this.saved.endsWith(sent)) this.text = this.saved.slice(0, this.saved.length - sent.length) + this.text;
    else if (isMerged && this.text === sent) this.text = this.saved;
    else if (isMerged) this.text = `${this.saved}\n\n${this.text}`;
    this.hasMerged ||= isMerged;
    this.keep();
    this.say(!this.isSaved ? "Saving" : this.hasMerged ? "Saved, with what another tab had written" : "Saved");
  }
}

function note(parent, { pin, text, version, longest, disabled }) {
  if (!drafts.has(pin)) drafts.set(pin, new Draft(pin, text, version));
  const draft = drafts.get(pin);
  if (!parent.querySelector("textarea")) {
    const placeholder = disabled ? "" : "Your note: what does this show?";
    const look = { maxLength: longest, disabled, ariaLabel: "Note", placeholder };
    parent.append(
      Object.assign(document.createElement("textarea"), look, { oninput: (event) => draft.edit(event.target.value) }),
      Object.assign(document.createElement("small"), { role: "status" }),
    );
  }
  const box = parent.querySelector("textarea");
  if (!box.matches(":focus")) draft.hear(text, version);
  draft.show = () => {
    if (box.value !== draft.text) box.value = draft.text;
    parent.querySelector("small").textContent = draft.status;
  };
  draft.isShown = () => box.isConnected;
  draft.show();
}

function exportButton(parent) {
  if (parent.querySelector("button")) return;
  const button = Object.assign(document.createElement("button"), { textContent: "Export the report" });
  const status = Object.assign(document.createElement("small"), { role: "status" });
  button.onclick = async (event) => {
    if (event.detail > 1) return;
    const waiting = [...drafts.values()].filter((draft) => !draft.isSaved && draft.isShown());
    await Promise.all(waiting.map((draft) => draft.save()));
    status.textContent = waiting.every((draft) => draft.isSaved) ? "" : "A note is not saved yet.";
    if (status.textContent) return;
    Object.assign(document.createElement("a"), { href: "/cmf/report.html", download: "report.html" }).click();
  };
  parent.append(button, status);
}

export default function ({ data, parentElement }) {
  if (data.pin) note(parentElement, data);
  else exportButton(parentElement);
}

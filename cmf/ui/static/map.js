// The map. All that is selected, lassoed or hidden comes from the page, which has it from the URL.
const REACH = 12; // pixels from the pointer to a point that it picks

async function fetchPart(name, query) {
  const reply = await fetch(`/cmf/map/${name}?${query}`);
  if (!reply.ok) throw new Error(await reply.text());
  return reply;
}

class View {
  constructor(root) {
    Object.assign(this, { root, canvas: root.querySelector("canvas"), camera: new Camera(() => this.repaint()) });
    this.part(".legend").open = innerWidth > NARROW;
    this.updates = Promise.resolve();
    listen(this);
    // The first Tab then goes to the search box, and not through the menu.
    const title = document.querySelector(".st-key-map-panel h1");
    if (title && !document.activeElement.closest(".st-key-map-stage")) Object.assign(title, { tabIndex: -1 }).focus({ preventScroll: true });
    new ResizeObserver(() => this.repaint()).observe(root);
  }

  part(selector) { return this.root.querySelector(selector); }

  // One at a time, and only the latest.
  ask(data) {
    this.latest = data;
    const fail = (error) => (this.part(".status").textContent = `The map could not be drawn. ${error.message}`);
    this.updates = this.updates.then(() => this.latest === data && this.update(data)).catch(fail);
  }

  async update(data) {
    const before = this.data;
    const isNewMap = before?.source !== data.source;
    const bytes = async (name) => (await fetchPart(name, `${data.source}&${data.look}`)).arrayBuffer();
    const [places, groups] = await Promise.all([
      isNewMap ? bytes("places").then((buffer) => new Float32Array(buffer)) : this.places,
      isNewMap || before.look !== data.look ? bytes("groups").then((buffer) => new Uint8Array(buffer)) : this.groups,
    ]);
    Object.assign(this, { data, places, groups });
    Object.assign(this, inksOf(this));
    const keys = data.legend.filter((entry) => entry.count).map((entry) => this.key(entry));
    this.part(".legend div").replaceChildren(...keys, ...data.layers.map((layer) => this.layerKey(layer)));
    this.part(".status").textContent = "";
    this.measure();
    if (isNewMap) {
      this.names = null;
      this.camera.bounds = boundsOf(groups.length, (i) => places[2 * i], (i) => places[2 * i + 1]);
    }
    const target = data.lit.length ? this.camera.near(data.lit) : this.camera.whole;
    if (isNewMap) this.camera.show(target);
    else if (JSON.stringify(before.lit) !== JSON.stringify(data.lit) && !data.lassos.length) await this.camera.fly(target);
    this.paint();
    this.root.dataset.shows = data.lit[0]?.name ?? "";
    if (isNewMap) {
      this.names = await (await fetchPart("names", data.source)).json();
      this.paint();
    }
  }

  key({ name, colour, count, hidden }) {
    const button = Object.assign(document.createElement("button"), { title: name, ariaPressed: String(!hidden) });
    button.append(
      Object.assign(document.createElement("span"), { textContent: name }),
      Object.assign(document.createElement("small"), { textContent: count.toLocaleString("en") }),
    );
    button.style.setProperty("--tint", colour);
    button.onclick = () => this.send("toggle", name);
    return button;
  }

  layerKey({ name, colour, start, end }) {
    const key = Object.assign(document.createElement("p"), { textContent: `${name} (${(end - start).toLocaleString("en")})` });
    key.style.setProperty("--tint", colour);
    return key;
  }

  // The whole view leaves free what the panels cover.
  measure() {
    const own = this.root.getBoundingClientRect();
    const floating = (selector) => {
      const element = document.querySelector(selector);
      return element && getComputedStyle(element).position === "absolute" ? element.getBoundingClientRect() : null;
    };
    const legend = this.part(".legend");
    this.camera.resize(own.width, own.height, {
      left: (floating(".st-key-map-panel")?.right ?? own.left) - own.left,
      top: (floating(".st-key-map-look")?.bottom ?? own.top) - own.top,
      right: legend.open && own.width > NARROW ? own.right - legend.getBoundingClientRect().left : 0,
      bottom: own.bottom - this.part(".tools").getBoundingClientRect().top,
    });
  }

  repaint() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.paint();
    });
  }

  paint() {
    const { camera, root } = this;
    if (!camera.bounds || !root.clientWidth) return;
    this.measure();
    this.inView = pointsInView(this);
    paintPoints(this);
    const { labels, leaders } = camera.flight ? { labels: [], leaders: [] } : labelsOf(this);
    this.part(".labels").replaceChildren(...labels);
    this.part(".leaders").setAttribute("d", leaders.map(([from, to]) => `M${from}L${to}`).join(""));
    const onScreen = (outline) => pathOf(outline.map(([x, y]) => [camera.across(x), camera.down(y)]));
    this.part(".outlines").setAttribute("d", this.data.lassos.map(onScreen).join(""));
  }

  // A lit point if one is in reach, or else the nearest.
  pointAt([across, down]) {
    if (!this.inView) return null;
    const { camera, places } = this;
    const gap = (x, y) => (camera.across(x) - across) ** 2 + (camera.down(y) - down) ** 2;
    const [lit] = this.data.lit.toSorted((one, other) => gap(one.x, one.y) - gap(other.x, other.y));
    if (lit && gap(lit.x, lit.y) < REACH ** 2 / 2) return { ...lit, value: { name: lit.name, kind: lit.kind } };
    let best = -1;
    let least = REACH ** 2;
    for (const i of this.inView) {
      const distance = gap(places[2 * i], places[2 * i + 1]);
      if (distance < least) [best, least] = [i, distance];
    }
    return best < 0 ? null : { name: this.names?.[best], x: places[2 * best], y: places[2 * best + 1], value: best };
  }

  hover(here) {
    const found = here && this.pointAt(here);
    const tip = Object.assign(this.part(".tip"), { hidden: !found?.name, textContent: found?.name ?? "" });
    if (found) Object.assign(tip.style, { left: `${this.camera.across(found.x)}px`, top: `${this.camera.down(found.y)}px` });
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".map");
  root.view ??= new View(root);
  root.view.send = setTriggerValue;
  root.view.ask(data);
}

// The points on a canvas, and the names above them. Names are set with textContent, so none is read as markup.
const HIDDEN = 255; // in place of a point's ink
const MOST_DISCS = 12000; // more points in view than this are written straight into the pixels
const MOST_LABELS = 70;
const MOST_TRIED = 4000; // of the best known in view, for a label
const LONGEST_LABEL = 36;
// A lit point's label tries these places in turn. Each is a height above the point, and a side of it.
const SPOTS = [[15, 0], [-15, 0], [0, 1], [0, -1]];
for (let lift = 34; lift < 250; lift += 19) SPOTS.push([lift, 0], [-lift, 0]);

function isInside(outline, x, y) {
  let inside = false;
  for (let i = 0, j = outline.length - 1; i < outline.length; j = i++) {
    const from = outline[i];
    const to = outline[j];
    const crossing = from[0] + ((y - from[1]) * (to[0] - from[0])) / (to[1] - from[1]);
    if (from[1] > y !== to[1] > y && x < crossing) inside = !inside;
  }
  return inside;
}

// Each point's ink: its group's, then one for each layer, then all of those again, faded.
function inksOf({ places, groups, data }) {
  const count = places.length / 2;
  const full = [...data.legend.map((entry) => entry.colour), ...data.layers.map((layer) => layer.colour)];
  const inkOf = new Uint8Array(count).fill(HIDDEN);
  groups.forEach((group, i) => (inkOf[i] = data.legend[group].hidden ? HIDDEN : group));
  data.layers.forEach(({ start, end }, layer) => inkOf.fill(data.legend.length + layer, start, end));
  if (data.lit.length || data.lassos.length) {
    for (let i = 0; i < count; i++) {
      const isChosen = data.lassos.some((outline) => isInside(outline, places[2 * i], places[2 * i + 1]));
      if (inkOf[i] !== HIDDEN && !isChosen) inkOf[i] += full.length;
    }
  }
  const ungrouped = data.legend.length - 1;
  const inks = [
    ...full.map((colour, place) => ({ colour, opacity: place === ungrouped ? 0.3 : 0.8 })),
    ...full.map((colour) => ({ colour, opacity: 0.2 })),
  ];
  return { inkOf, inks };
}

function pointsInView({ places, inkOf, camera }) {
  const found = new Uint32Array(inkOf.length);
  const first = camera.at(0, 0);
  const last = camera.at(camera.width, camera.height);
  let count = 0;
  for (let i = 0; i < inkOf.length; i++) {
    const x = places[2 * i];
    const y = places[2 * i + 1];
    if (inkOf[i] !== HIDDEN && x > first.x && x < last.x && y < first.y && y > last.y) found[count++] = i;
  }
  return found.subarray(0, count);
}

// Faint points lie beneath the others, and among each the best known lie on top.
function inPaintingOrder({ inkOf, inks, inView }) {
  const order = new Uint32Array(inView.length);
  let count = 0;
  for (const faint of [true, false]) {
    for (let k = inView.length - 1; k >= 0; k--) {
      if (inks[inkOf[inView[k]]].opacity < 0.5 === faint) order[count++] = inView[k];
    }
  }
  return order;
}

function paintPixels(context, { places, inkOf, inks, order, camera }, side, density) {
  const { width, height } = context.canvas;
  const image = context.createImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const values = new Uint32Array(new Uint8Array(inks.flatMap(({ colour, opacity }) => {
    context.fillStyle = colour; // read back as #rrggbb
    return [...context.fillStyle.match(/\w\w/g).map((hex) => parseInt(hex, 16)), 255 * opacity];
  })).buffer);
  for (const i of order) {
    const left = Math.min(camera.across(places[2 * i]) * density, width - side) | 0;
    const top = Math.min(camera.down(places[2 * i + 1]) * density, height - side) | 0;
    for (let row = top; row < top + side; row++) {
      for (let column = left; column < left + side; column++) pixels[row * width + column] = values[inkOf[i]];
    }
  }
  context.putImageData(image, 0, 0);
}

function disc(context, across, down, radius) {
  context.beginPath();
  context.arc(across, down, radius, 0, 2 * Math.PI);
  context.fill();
}

function paintDiscs(context, { places, groups, inkOf, inks, order, camera }, radius) {
  for (const i of order) {
    const across = camera.across(places[2 * i]);
    const down = camera.down(places[2 * i + 1]);
    context.fillStyle = context.strokeStyle = inks[inkOf[i]].colour;
    context.globalAlpha = inks[inkOf[i]].opacity;
    if (i < groups.length) disc(context, across, down, radius);
    else context.strokeRect(across - radius - 1, down - radius - 1, 2 * radius + 2, 2 * radius + 2);
  }
  context.globalAlpha = 1;
}

function paintPoints(view) {
  const { canvas, camera, inView } = view;
  view.order = inPaintingOrder(view);
  const density = Math.min(devicePixelRatio, 2);
  Object.assign(canvas, { width: camera.width * density, height: camera.height * density });
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.scale(density, density);
  const radius = Math.min(6, 0.22 * Math.sqrt((camera.freeWidth * camera.height) / (inView.length + 1)));
  if (inView.length > MOST_DISCS) paintPixels(context, view, Math.max(1, Math.round(2.4 * radius * density)), density);
  // Labels and words are always squares, so that they differ from entities by more than their colour.
  if (inView.length > MOST_DISCS) view.order = view.order.filter((i) => i >= view.groups.length);
  paintDiscs(context, view, Math.max(radius, 1.4));
  context.strokeStyle = "#fff";
  context.lineWidth = 1.5;
  for (const [place, { x, y }] of [...view.data.lit.entries()].reverse()) {
    context.fillStyle = place ? "#2A8FD0" : "#D55E00";
    disc(context, camera.across(x), camera.down(y), place ? 5.5 : 8);
    context.stroke();
  }
}

// The most important names in view that do not overlap: the lit points, then regions, districts and the best known.
function labelsOf({ data, camera, places, names, inView }) {
  const boxes = [];
  const leaders = [];
  const offer = ({ name, x, y }, { size, weight, lift, opacity, shift = 0 }) => {
    const text = name.length > LONGEST_LABEL ? `${name.slice(0, LONGEST_LABEL - 1)}…` : name;
    const half = text.length * size * 0.27 + 5;
    const across = Math.min(Math.max(camera.across(x) + shift * (half + 6), camera.left + half), camera.width - half);
    const box = { across, down: camera.down(y) - lift, half };
    const overlaps = (other) =>
      Math.abs(other.across - box.across) < other.half + box.half && Math.abs(other.down - box.down) < size + 5;
    const fits = camera.across(x) > camera.left && camera.across(x) < camera.width && box.down > 8 && box.down < camera.height - 8;
    if (!fits || boxes.length >= MOST_LABELS || boxes.some(overlaps)) return false;
    box.label = Object.assign(document.createElement("span"), { textContent: text });
    Object.assign(box.label.style, { left: `${across}px`, top: `${box.down}px`, fontSize: `${size}px`, fontWeight: weight, opacity });
    boxes.push(box);
    if (Math.abs(lift) > 20) leaders.push([[camera.across(x), camera.down(y)], [across, box.down + Math.sign(lift) * 7]]);
    return true;
  };
  const opacity = data.lit.length ? 0.45 : 0.95;
  const isSparse = inView.length < 300;
  const { zoom } = camera;
  for (const point of data.lit) SPOTS.some(([lift, shift]) => offer(point, { size: 13, weight: 700, opacity: 1, lift, shift }));
  if (zoom < 2.5 && inView.length > 60) for (const one of data.regions) offer(one, { size: 14, weight: 700, lift: 0, opacity });
  if (zoom > 1.4 && zoom < 5) for (const one of data.districts) offer(one, { size: 12, weight: 600, lift: 0, opacity });
  for (const i of names && (zoom > 2.5 || isSparse) ? inView.subarray(0, MOST_TRIED) : []) {
    offer({ name: names[i], x: places[2 * i], y: places[2 * i + 1] }, { size: 12, weight: 400, lift: 11, opacity });
  }
  return { labels: boxes.map((box) => box.label), leaders };
}

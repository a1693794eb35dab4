// Mouse, touch and keys on the map: drag to pan, wheel or pinch to zoom, click to pick, and the lasso.
const DRAG_PIXELS = 4; // less is a click
const KEY_PIXELS = 60; // that an arrow key pans
const MOST_CORNERS = 60; // of a lasso, which goes into the URL

const pathOf = (corners) => `M${corners.join("L")}Z`;

function listen(view) {
  const { canvas, camera } = view;
  const lassoButton = view.part(".lasso");
  const pointers = new Map();
  let stroke = null;
  const isLassoing = () => lassoButton.ariaPressed === "true";
  const spread = () => {
    const [first, second] = pointers.values();
    return Math.hypot(first[0] - second[0], first[1] - second[1]);
  };

  function finishLasso({ corners, adds }) {
    const step = Math.ceil(corners.length / MOST_CORNERS);
    const places = corners.filter((_, i) => i % step === 0).map((corner) => camera.at(...corner));
    const outline = places.flatMap(({ x, y }) => [x.toFixed(4), y.toFixed(4)]).join("_");
    if (places.length > 2) view.send("lasso", { outline, adds });
  }

  canvas.onpointerdown = (event) => {
    const here = [event.offsetX, event.offsetY];
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, here);
    const lassoes = isLassoing() || event.shiftKey;
    stroke = pointers.size > 1 ? null : { corners: [here], lassoes, adds: event.shiftKey, moved: false };
  };
  canvas.onpointermove = (event) => {
    const here = [event.offsetX, event.offsetY];
    const before = pointers.get(event.pointerId);
    if (!before) return view.hover(here);
    view.hover(null);
    const earlierSpread = pointers.size === 2 && spread();
    pointers.set(event.pointerId, here);
    if (earlierSpread) return camera.zoomBy(spread() / earlierSpread, ...here);
    if (!stroke) return;
    const [start] = stroke.corners;
    stroke.moved ||= Math.hypot(here[0] - start[0], here[1] - start[1]) > DRAG_PIXELS;
    if (stroke.lassoes) {
      stroke.corners.push(here);
      view.part(".drawing").setAttribute("d", pathOf(stroke.corners));
    } else if (stroke.moved) camera.pan(here[0] - before[0], here[1] - before[1]);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    pointers.delete(event.pointerId);
    view.part(".drawing").removeAttribute("d");
    if (stroke?.moved && stroke.lassoes && event.type === "pointerup") finishLasso(stroke);
  };
  canvas.onclick = (event) => {
    const found = stroke && !stroke.moved && event.detail < 2 && view.pointAt([event.offsetX, event.offsetY]);
    if (found) view.send("pick", found.value);
  };
  canvas.onpointerleave = () => view.hover(null);
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    view.hover(null);
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    camera.zoomBy(Math.exp(-pixels / (event.ctrlKey ? 100 : 400)), event.offsetX, event.offsetY);
  }, { passive: false });

  const keys = {
    ArrowLeft: () => camera.pan(KEY_PIXELS, 0),
    ArrowRight: () => camera.pan(-KEY_PIXELS, 0),
    ArrowUp: () => camera.pan(0, KEY_PIXELS),
    ArrowDown: () => camera.pan(0, -KEY_PIXELS),
    "+": () => camera.zoomBy(1.5),
    "=": () => camera.zoomBy(1.5),
    "-": () => camera.zoomBy(1 / 1.5),
  };
  canvas.onkeydown = (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  };
  view.root.onkeydown = (event) => {
    if (event.key === "Escape") lassoButton.ariaPressed = "false";
  };

  lassoButton.onclick = () => (lassoButton.ariaPressed = String(!isLassoing()));
  view.part(".in").onclick = () => camera.zoomBy(2);
  view.part(".out").onclick = () => camera.zoomBy(0.5);
  view.part(".whole").onclick = () => camera.fly(camera.whole);
}

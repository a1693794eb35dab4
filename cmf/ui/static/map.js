// Plotly's scatter, with what st.plotly_chart lacks: labels that follow the zoom, flying to a point, clicks and a lasso.
// Every name in `data` is already escaped for Plotly.
const MOST_LABELS = 70;
const FLIGHT_MS = 450;

const loadPlotly = () => (window.cmfPlotly ??= new Promise((resolve) => {
  const script = Object.assign(document.createElement("script"), { src: "/plotly.min.js" });
  script.onload = () => resolve(window.Plotly);
  document.head.append(script);
}));

const extent = (values, margin, least) => {
  const low = values.reduce((a, b) => Math.min(a, b)), high = values.reduce((a, b) => Math.max(a, b));
  const half = Math.max(high - low, least) * (0.5 + margin);
  return [(low + high) / 2 - half, (low + high) / 2 + half];
};

// The most important labels in view that do not overlap: the lit points, then regions, districts and the best known.
function labels(plot) {
  const { data, whole } = plot.cmf, { xaxis, yaxis } = plot._fullLayout, boxes = [], shown = [];
  const zoom = (whole.x[1] - whole.x[0]) / (xaxis.range[1] - xaxis.range[0]), lit = data.lit.name.length > 0;
  const offer = (points, size, bold, lift, opacity) => {
    for (let i = 0; i < points.name.length && shown.length < MOST_LABELS; i++) {
      const x = xaxis.l2p(points.x[i]), y = yaxis.l2p(points.y[i]) - lift, half = points.name[i].length * size * 0.28 + 5;
      if (x < half || x > xaxis._length - half || y < 8 || y > yaxis._length - 8) continue;
      if (boxes.some((box) => Math.abs(box.x - x) < box.half + half && Math.abs(box.y - y) < size + 5)) continue;
      boxes.push({ x, y, half });
      shown.push({ x: points.x[i], y: points.y[i], text: points.name[i], yshift: lift, opacity, showarrow: false, font: { size, weight: bold ? 700 : 400 } });
    }
  };
  offer(data.lit, 13, true, 14, 1);
  if (zoom < 2.5) offer(data.regions, 15, true, 0, lit ? 0.45 : 1);
  if (zoom < 5) offer(data.districts, 12, zoom > 1.5, 0, lit ? 0.45 : 0.9);
  if (zoom > 1.5 || data.points.name.length < 200) offer(data.points, 11, false, 9, lit ? 0.5 : 0.85);
  return shown;
}

async function fly(Plotly, plot, to) {
  const { xaxis, yaxis } = plot._fullLayout, from = { x: [...xaxis.range], y: [...yaxis.range] };
  const start = performance.now(), flight = (plot.cmf.flight = {});
  await Plotly.relayout(plot, { annotations: [] });
  for (let done = 0; done < 1 && plot.cmf.flight === flight;) {
    await new Promise(requestAnimationFrame);
    done = Math.min(1, (performance.now() - start) / FLIGHT_MS);
    const range = (axis) => from[axis].map((value, end) => value + (to[axis][end] - value) * done * (2 - done));
    await Plotly.relayout(plot, { "xaxis.range": range("x"), "yaxis.range": range("y") });
  }
  if (plot.cmf.flight === flight) plot.cmf.flight = null;
}

async function draw(Plotly, plot, data) {
  const before = plot.cmf.data, { points, lit } = data, colour = getComputedStyle(plot).color;
  const whole = { x: extent(points.x, 0.05, 0.1), y: extent(points.y, 0.05, 0.1) };
  Object.assign(plot.cmf, { data, whole });
  const glow = { type: "scatter", mode: "markers", x: lit.x, y: lit.y, text: lit.name, customdata: lit.key, hoverinfo: "text", showlegend: false,
    marker: { color: lit.x.map((_, i) => (i ? "#2A8FD0" : "#D55E00")), size: lit.x.map((_, i) => (i ? 10 : 16)), line: { color: "#fff", width: 1.5 } } };
  const redraw = before?.version !== data.version || plot.cmf.colour !== colour;
  if (redraw) {
    const groups = data.groups.map((group) => ({ ...group, type: "scattergl", mode: "markers", hoverinfo: "text", x: [], y: [], text: [], customdata: [] }));
    points.group.forEach((index, i) => {
      const group = groups[index];
      group.x.push(points.x[i]); group.y.push(points.y[i]); group.text.push(points.name[i]); group.customdata.push(i);
    });
    const axis = (range) => ({ visible: false, range: [...range] });
    await Plotly.react(plot, [...groups, glow], {
      xaxis: axis(whole.x), yaxis: axis(whole.y), dragmode: "pan", hovermode: "closest", margin: { l: 0, r: 0, t: 0, b: 0 },
      paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)", font: { color: colour, family: getComputedStyle(plot).fontFamily },
      legend: { orientation: "h", y: 0, yanchor: "top", itemsizing: "constant", font: { size: 11 } },
      modebar: { color: "#8895a2", activecolor: "#2A8FD0", bgcolor: "rgba(0,0,0,0)" },
    }, { scrollZoom: true, responsive: true, displaylogo: false, displayModeBar: true, doubleClick: "reset", modeBarButtons: [["pan2d", "lasso2d", "zoomIn2d", "zoomOut2d", "resetScale2d"]] });
    plot.cmf.colour = colour;
  }
  if (!before) listen(Plotly, plot);
  if (redraw || String(before.lit.key) !== String(lit.key)) {
    plot.classList.toggle("lit", lit.name.length > 0);
    await Plotly.react(plot, [...plot.data.slice(0, -1), glow], plot.layout);
    const near = (axis) => extent(lit[axis], 0.25, (whole[axis][1] - whole[axis][0]) / 70);
    if (lit.name.length || !redraw) await fly(Plotly, plot, lit.name.length ? { x: near("x"), y: near("y") } : whole);
    await Plotly.relayout(plot, { annotations: labels(plot) });
  }
  plot.dataset.shows = lit.name[0] ?? "";
}

function listen(Plotly, plot) {
  plot.on("plotly_relayout", (change) => {
    if (!plot.cmf.flight && Object.keys(change).some((key) => key.includes("axis"))) Plotly.relayout(plot, { annotations: labels(plot) });
  });
  plot.on("plotly_click", ({ points: [{ customdata }] }) => plot.cmf.send("pick", customdata));
  plot.on("plotly_selected", (event) => {
    const { x, y } = event?.lassoPoints ?? {}, step = Math.ceil((x?.length ?? 0) / 60);
    if (x) plot.cmf.send("lasso", x.flatMap((_, i) => (i % step ? [] : [x[i].toFixed(3), y[i].toFixed(3)])).join("_"));
  });
}

export default function ({ data, parentElement, setTriggerValue }) {
  const plot = parentElement.querySelector(".cmf-map") ?? parentElement.appendChild(Object.assign(document.createElement("div"), { className: "cmf-map" }));
  plot.cmf ??= { drawn: Promise.resolve() };
  Object.assign(plot.cmf, { send: setTriggerValue, latest: data });
  plot.cmf.drawn = plot.cmf.drawn.then(loadPlotly).then((Plotly) => plot.cmf.latest === data && draw(Plotly, plot, data)).catch(console.error);
}

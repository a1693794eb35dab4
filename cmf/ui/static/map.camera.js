// Which part of the map is in view. The middle of the free area shows (x, y), and one unit takes `scale` pixels.
const NARROW = 960; // Up to this width, the page's panels stand below the map. In a wider window they float on it.
const FLIGHT_MS = 400;
const MOST_ZOOM = 3000;

function boundsOf(count, xAt, yAt) {
  const box = { left: Infinity, right: -Infinity, low: Infinity, high: -Infinity };
  for (let i = 0; i < count; i++) {
    box.left = Math.min(box.left, xAt(i));
    box.right = Math.max(box.right, xAt(i));
    box.low = Math.min(box.low, yAt(i));
    box.high = Math.max(box.high, yAt(i));
  }
  return box;
}

class Camera {
  constructor(onMove) {
    Object.assign(this, { onMove, x: 0, y: 0, scale: 1, bounds: null });
  }

  resize(width, height, { left, right, top, bottom }) {
    Object.assign(this, { width, height, left, freeWidth: width - left - right, freeHeight: height - top - bottom });
    Object.assign(this, { middle: (left + width - right) / 2, level: (top + height - bottom) / 2 });
  }

  across(x) { return this.middle + (x - this.x) * this.scale; }

  down(y) { return this.level - (y - this.y) * this.scale; }

  at(across, down) {
    return { x: this.x + (across - this.middle) / this.scale, y: this.y - (down - this.level) / this.scale };
  }

  framing(box, fill, least) {
    const wide = Math.max(box.right - box.left, least);
    const tall = Math.max(box.high - box.low, least);
    const scale = fill * Math.min(this.freeWidth / wide, this.freeHeight / tall);
    return { x: (box.left + box.right) / 2, y: (box.low + box.high) / 2, scale };
  }

  get whole() { return this.framing(this.bounds, 0.92, 0.1); }

  get zoom() { return this.scale / this.whole.scale; }

  near(points) {
    const box = boundsOf(points.length, (i) => points[i].x, (i) => points[i].y);
    return this.framing(box, 0.65, this.height / this.whole.scale / 70);
  }

  show({ x, y, scale }) {
    Object.assign(this, { x, y, scale, flight: null });
    this.onMove();
  }

  pan(across, down) {
    this.show({ x: this.x - across / this.scale, y: this.y + down / this.scale, scale: this.scale });
  }

  // The point under (across, down) stays there.
  zoomBy(factor, across = this.middle, down = this.level) {
    const step = Math.min(Math.max(this.zoom * factor, 0.5), MOST_ZOOM) / this.zoom;
    const fixed = this.at(across, down);
    this.show({ x: fixed.x + (this.x - fixed.x) / step, y: fixed.y + (this.y - fixed.y) / step, scale: this.scale * step });
  }

  async fly(to) {
    const from = { x: this.x, y: this.y, scale: this.scale };
    const start = performance.now();
    const flight = (this.flight = {});
    let done = matchMedia("(prefers-reduced-motion)").matches ? 1 : 0;
    while (done < 1) {
      const eased = done * (2 - done);
      const between = (first, last) => first + (last - first) * eased;
      this.x = between(from.x, to.x);
      this.y = between(from.y, to.y);
      this.scale = 1 / between(1 / from.scale, 1 / to.scale);
      this.onMove();
      await new Promise(requestAnimationFrame);
      if (this.flight !== flight) return;
      done = (performance.now() - start) / FLIGHT_MS;
    }
    this.show(to);
  }
}

// The one camera that all panels share. A panel's shorter side spans 2 / zoom units.
class Camera {
  constructor(view) {
    this.view = view;
    this.reset();
  }

  reset() {
    this.azimuth = (this.view.azimuth * Math.PI) / 180;
    this.elevation = (this.view.elevation * Math.PI) / 180;
    this.zoom = this.view.zoom;
    this.pan = [0, 0];
  }

  // Moves are in halves of a panel's shorter side, to the right and up.
  turn(x, y) {
    this.azimuth -= 2 * x;
    this.elevation = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, this.elevation - 2 * y));
  }

  shift(x, y) {
    this.pan = [this.pan[0] + x / this.zoom, this.pan[1] + y / this.zoom];
  }

  // What lies under (x, y) stays there.
  magnify(factor, x = 0, y = 0) {
    this.shift(-x, -y);
    this.zoom = Math.max(0.05, Math.min(1e5, this.zoom * factor));
    this.shift(x, y);
  }

  // Column by column: where each axis of the world points on the screen.
  rotation() {
    const [c, s] = [Math.cos(this.azimuth), Math.sin(this.azimuth)];
    const [level, rise] = [Math.cos(this.elevation), Math.sin(this.elevation)];
    const columns = [[-s, -c * rise, c * level], [c, -s * rise, s * level], [0, level, rise]];
    return [0, 1, 2].flatMap((axis) => columns[(axis + 5 - this.view.up) % 3]);
  }
}

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

function steer(camera, canvas, panels, redraw) {
  const pointers = new Map();
  const unit = () => Math.min(panels[0].clientWidth, panels[0].clientHeight) / 2;

  function inPanel(x, y) {
    const boxes = panels.map((panel) => panel.getBoundingClientRect());
    const box = boxes.find(({ right, bottom }) => x <= right && y <= bottom) ?? boxes[0];
    return [(x - box.x - box.width / 2) / unit(), (box.y + box.height / 2 - y) / unit()];
  }

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, [event.clientX, event.clientY]);
  });
  canvas.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());

  canvas.addEventListener("pointermove", (event) => {
    const [from, to] = [pointers.get(event.pointerId), [event.clientX, event.clientY]];
    if (!from) return;
    pointers.set(event.pointerId, to);
    const [x, y] = [(to[0] - from[0]) / unit(), (from[1] - to[1]) / unit()];
    const other = [...pointers.values()].find((spot) => spot !== to);
    if (other) {
      const gap = (spot) => Math.hypot(spot[0] - other[0], spot[1] - other[1]) || 1;
      camera.shift(x / 2, y / 2);
      camera.magnify(gap(to) / gap(from), ...inPanel((to[0] + other[0]) / 2, (to[1] + other[1]) / 2));
    } else if (event.shiftKey || event.buttons > 1) camera.shift(x, y);
    else camera.turn(x, y);
    redraw();
  });

  function onWheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    camera.magnify(Math.exp(-pixels / 500), ...inPanel(event.clientX, event.clientY));
    redraw();
  }
  canvas.addEventListener("wheel", onWheel, { passive: false });

  addEventListener("keydown", (event) => {
    if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
    const move = ARROWS[event.key]?.map((way) => way * 0.06);
    if (move && event.shiftKey) camera.shift(...move);
    else if (move) camera.turn(...move);
    else if (event.key === "+" || event.key === "=") camera.magnify(1.2);
    else if (event.key === "-") camera.magnify(1 / 1.2);
    else if (event.key === "0") camera.reset();
    else return;
    event.preventDefault();
    redraw();
  });
}

// The controls and keys. Names from a file only ever go into the page as text.
const byId = (id) => document.getElementById(id);
const css = (color) => `rgb(${color.join(" ")})`;

function decoded(base64) {
  if (base64 === null) return null;
  const text = atob(base64);
  return new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function patch(className, background) {
  const made = element("span", className);
  made.style.background = background;
  return made;
}

function keyOf({ name, palette, labels, ends }) {
  const swatch = (label, i) => element("span", "", patch("swatch", css(palette[i])), label);
  const bar = () => patch("bar", `linear-gradient(to right, ${palette.slice(0, -1).map(css)})`);
  const parts = labels?.map(swatch) ?? (ends ? [ends[0], bar(), ends[1]] : []);
  return element("div", "key", element("b", "", name), ...parts);
}

function colorsOf({ palette, values }, index) {
  const bytes = decoded(values[index]);
  if (!palette) return bytes;
  const colors = new Uint8Array(3 * bytes.length);
  bytes.forEach((code, i) => colors.set(palette[code], 3 * i));
  return colors;
}

function unpacked(layer) {
  for (const name of ["centers", "nodes", "normals", "lines"]) layer[name] = decoded(layer[name]);
  return { ...layer, deepest: (layer.nodes?.at(-1) ?? 0) % 128 };
}

function start(scene, gl) {
  const [color, level, normals] = ["color", "level", "normals"].map(byId);
  const layers = scene.layers.map(unpacked);
  const panels = layers.map(({ caption }) =>
    element("section", "", element("h2", "", caption), element("div", "key")),
  );
  const [renderer, camera] = [new Renderer(gl, layers), new Camera(scene.view)];
  let isDue = false;

  function draw() {
    isDue = false;
    const notes = layers.flatMap((layer) => [layer.note, normals.checked ? layer.normalsNote : ""]);
    byId("notes").textContent = [...new Set(notes)].join(" ").trim();
    const whole = gl.canvas.getBoundingClientRect();
    const fine = (length) => Math.max(Math.round(length * Math.max(devicePixelRatio, 1.5)), 0);
    const boxes = panels.map((panel) => panel.getBoundingClientRect());
    const viewports = boxes.map((box) =>
      [box.x - whole.x, whole.bottom - box.bottom, box.width, box.height].map(fine),
    );
    renderer.resize(fine(whole.width) || 1, fine(whole.height) || 1);
    renderer.draw(camera, viewports, level.valueAsNumber, normals.checked);
    byId("level-shown").value = level.value;
  }

  function redraw() {
    if (!isDue) requestAnimationFrame(draw);
    isDue = true;
  }

  // A layer that lacks the chosen channel keeps its first one.
  function recolor(chosen) {
    layers.forEach((layer, index) => {
      const lacks = !chosen || chosen.values[index] === null;
      const coloring = lacks ? scene.colorings[layer.coloring] : chosen;
      renderer.paint(index, colorsOf(coloring, index));
      panels[index].lastChild.replaceWith(keyOf(coloring));
    });
    redraw();
  }

  byId("panels").append(...panels);
  // The first coloring is the first layer's, or the one that was asked for.
  if (layers.some((layer) => layer.coloring !== 0)) color.append(new Option("each its own", -1));
  color.append(...scene.colorings.map(({ name }, index) => new Option(name, index)));
  level.max = Math.max(...layers.map((layer) => layer.deepest));
  level.value = level.max;
  level.parentNode.hidden = !layers.some((layer) => layer.nodes);
  normals.checked = layers.some((layer) => layer.showsNormals);
  normals.parentNode.hidden = !layers.some((layer) => layer.lines);

  color.addEventListener("change", () => recolor(scene.colorings[color.value]));
  level.addEventListener("input", redraw);
  normals.addEventListener("change", redraw);
  byId("reset").addEventListener("click", () => {
    camera.reset();
    redraw();
  });
  steer(camera, gl.canvas, panels, redraw);
  new ResizeObserver(redraw).observe(gl.canvas);
  recolor(null);
}

function tell(words) {
  Object.assign(byId("message"), { textContent: words, hidden: !words });
}

const scene = JSON.parse(byId("scene").textContent);
const canvas = document.querySelector("canvas");
const gl = canvas.getContext("webgl2", { antialias: false, depth: false });
canvas.addEventListener("webglcontextlost", () => tell("WebGL has stopped. Reload the page."));
tell("This page needs WebGL 2, which this browser lacks or has switched off. A .png needs none.");
if (gl) {
  start(scene, gl);
  tell("");
}

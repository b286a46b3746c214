const ATTRIBUTES = ["center", "color", "normal", "node"];

// Draws each layer into its panel's part of one canvas, then shades the whole by depth.
class Renderer {
  constructor(gl, layers) {
    this.gl = gl;
    const entries = Object.entries(SHADERS);
    this.programs = Object.fromEntries(entries.map(([name, pair]) => [name, this.link(pair)]));
    this.layers = layers.map((layer) => this.upload(layer));
    this.frame = gl.createFramebuffer();
    this.textures = [gl.createTexture(), gl.createTexture()];
  }

  link(sources) {
    const { gl } = this;
    const program = gl.createProgram();
    [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].forEach((type, i) => {
      const shader = gl.createShader(type);
      gl.shaderSource(shader, PRELUDE + sources[i]);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    });
    ATTRIBUTES.forEach((name, place) => gl.bindAttribLocation(program, place, name));
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw Error(gl.getProgramInfoLog(program));
    return program;
  }

  upload(layer) {
    const { gl } = this;
    const isBoxes = layer.half.some((half) => half > 0);
    const [marks, hairs] = [gl.createVertexArray(), gl.createVertexArray()];
    const perBox = Number(isBoxes);
    gl.bindVertexArray(marks);
    this.attribute("center", layer.centers, 3, gl.FLOAT, perBox);
    const colors = this.attribute("color", new Uint8Array(), 3, gl.UNSIGNED_BYTE, perBox);
    if (layer.normals) this.attribute("normal", layer.normals, 3, gl.BYTE, perBox);
    if (layer.nodes) this.attribute("node", layer.nodes, 1, gl.UNSIGNED_BYTE, perBox);
    if (layer.lines) {
      gl.bindVertexArray(hairs);
      this.attribute("center", layer.lines, 3, gl.FLOAT, 0, 24, 0);
      this.attribute("normal", layer.lines, 3, gl.FLOAT, 0, 24, 12);
    }
    return { ...layer, isBoxes, marks, hairs, colors, count: layer.centers.length / 12 };
  }

  attribute(name, bytes, width, type, divisor, stride = 0, offset = 0) {
    const { gl } = this;
    const [place, buffer] = [ATTRIBUTES.indexOf(name), gl.createBuffer()];
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.bufferData(gl.ARRAY_BUFFER, bytes, gl.STATIC_DRAW);
    gl.enableVertexAttribArray(place);
    gl.vertexAttribPointer(place, width, type, name !== "node", stride, offset);
    gl.vertexAttribDivisor(place, divisor);
    return buffer;
  }

  paint(index, colors) {
    const { gl } = this;
    gl.bindBuffer(gl.ARRAY_BUFFER, this.layers[index].colors);
    gl.bufferData(gl.ARRAY_BUFFER, colors, gl.STATIC_DRAW);
  }

  use(name, uniforms) {
    const { gl } = this;
    gl.useProgram(this.programs[name]);
    for (const [key, value] of Object.entries(uniforms)) {
      const place = gl.getUniformLocation(this.programs[name], key);
      if (value.length === 9) gl.uniformMatrix3fv(place, false, value);
      else gl[`uniform${value.length ?? 1}fv`](place, [value].flat());
    }
  }

  resize(width, height) {
    const { gl } = this;
    if (this.size === `${width} ${height}`) return;
    this.size = `${width} ${height}`;
    Object.assign(gl.canvas, { width, height });
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.frame);
    [
      [gl.COLOR_ATTACHMENT0, gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE],
      [gl.DEPTH_ATTACHMENT, gl.DEPTH_COMPONENT24, gl.DEPTH_COMPONENT, gl.UNSIGNED_INT],
    ].forEach(([role, stored, format, type], unit) => {
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(gl.TEXTURE_2D, this.textures[unit]);
      gl.texImage2D(gl.TEXTURE_2D, 0, stored, width, height, 0, format, type, null);
      for (const name of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER])
        gl.texParameteri(gl.TEXTURE_2D, name, gl.NEAREST);
      for (const name of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T])
        gl.texParameteri(gl.TEXTURE_2D, name, gl.CLAMP_TO_EDGE);
      gl.framebufferTexture2D(gl.FRAMEBUFFER, role, gl.TEXTURE_2D, this.textures[unit], 0);
    });
  }

  // A viewport is [left, bottom, width, height] in the canvas's pixels.
  draw(camera, viewports, level, showsNormals) {
    const { gl } = this;
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.frame);
    gl.enable(gl.DEPTH_TEST);
    gl.clearColor(1, 1, 1, 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    const [, , width, height] = viewports[0];
    const side = Math.min(width, height);
    const pixelsPerUnit = (side * camera.zoom) / 2;
    const zoom = [(2 * pixelsPerUnit) / width, (2 * pixelsPerUnit) / height];
    const view = { rotation: camera.rotation(), pan: camera.pan, zoom };

    this.layers.forEach((layer, index) => {
      gl.viewport(...viewports[index]);
      gl.bindVertexArray(layer.marks);
      if (layer.isBoxes) {
        const sizes = { halfSides: layer.half, leastHalf: 0.8 / pixelsPerUnit };
        const shown = layer.nodes ? Math.min(level, layer.deepest) : 0;
        this.use("boxes", { ...view, ...sizes, level: shown, solidFrom: layer.solidFrom });
        gl.drawArraysInstanced(gl.TRIANGLES, 0, layer.solidFrom ? 36 : 18, layer.count);
      } else {
        const size = 2 * layer.pointRadius * side * Math.sqrt(camera.zoom / camera.view.zoom);
        this.use("points", { ...view, pointSize: Math.max(1.5, Math.min(size, side / 50)) });
        gl.drawArrays(gl.POINTS, 0, layer.count);
      }
      if (showsNormals && layer.lines) {
        gl.bindVertexArray(layer.hairs);
        this.use("lines", view);
        gl.drawArrays(gl.LINES, 0, layer.lines.length / 24);
      }
    });

    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.bindVertexArray(null);
    gl.viewport(0, 0, gl.canvas.width, gl.canvas.height);
    this.use("shade", { pixelsPerUnit });
    gl.uniform1i(gl.getUniformLocation(this.programs.shade, "depths"), 1);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }
}

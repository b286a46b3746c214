// Every program draws in a parallel projection, so a place's depth is linear.
const PRELUDE = `#version 300 es
precision highp float;
uniform mat3 rotation;
uniform vec2 pan, zoom;
const float DEPTH = 4.0;  // Half the range that the depth buffer covers.

vec4 projected(vec3 place) {
  vec3 seen = rotation * place;
  return vec4((seen.xy + pan) * zoom, -seen.z / DEPTH, 1);
}

float lit(vec3 normal) {
  vec3 seen = rotation * normal;
  float facing = dot(seen.z < 0.0 ? -seen : seen, vec3(-0.35, 0.65, 0.675));
  return normal == vec3(0) ? 1.0 : 0.6 + 0.5 * clamp(facing, 0.0, 0.8);
}
`;

const SHADERS = {
  points: [
    `in vec3 center, color, normal;
    uniform float pointSize;
    out vec3 paint;
    void main() {
      gl_Position = projected(center);
      gl_PointSize = pointSize;
      paint = color * lit(normal);
    }`,
    `in vec3 paint;
    out vec4 pixel;
    void main() {
      if (length(gl_PointCoord - 0.5) > 0.55) discard;
      pixel = vec4(paint, 1);
    }`,
  ],

  // Two triangles a face. The last three faces look away, so only a hollow box needs them.
  boxes: [
    `in vec3 center, color;
    in float node;
    uniform vec3 halfSides;
    uniform float level, solidFrom, leastHalf;
    flat out int isHollow;
    out vec3 paint;
    out vec2 onFace;
    const vec2 CORNERS[6] = vec2[](
      vec2(-1, -1), vec2(1, -1), vec2(1, 1), vec2(-1, -1), vec2(1, 1), vec2(-1, 1));
    void main() {
      int axis = gl_VertexID / 6 % 3;
      onFace = CORNERS[gl_VertexID % 6];
      vec3 corner = vec3(gl_VertexID < 18 ? 1 : -1, onFace);
      vec3 toward = sign(vec3(0, 0, 1) * rotation + 1e-9);
      corner = toward * (axis == 0 ? corner : axis == 1 ? corner.zxy : corner.yzx);
      float depth = mod(node, 128.0);
      bool isShown = depth == level || (depth < level && node >= 128.0);
      isHollow = int(depth < min(level, solidFrom));
      isShown = isShown && (gl_VertexID < 18 || isHollow == 1);
      vec3 reach = max(halfSides * exp2(-depth), leastHalf);
      gl_Position = isShown ? projected(center + corner * reach) : vec4(2, 2, 2, 1);
      paint = isHollow == 1 ? color * 0.8 : color * lit(vec3(equal(ivec3(axis), ivec3(0, 1, 2))));
    }`,
    `flat in int isHollow;
    in vec3 paint;
    in vec2 onFace;
    out vec4 pixel;
    void main() {
      vec2 halfPixels = 1.0 / max(fwidth(onFace), 1e-6);
      vec2 toEdge = (1.0 - abs(onFace)) * halfPixels;
      if (isHollow == 1 && min(toEdge.x, toEdge.y) > 0.9) discard;
      float strength = clamp((max(halfPixels.x, halfPixels.y) - 1.5) / 14.0, 0.0, 0.3);
      float ink = clamp(1.3 - min(toEdge.x, toEdge.y), 0.0, 1.0) * strength;
      pixel = vec4(isHollow == 1 ? paint : paint * (1.0 - ink), 1);
    }`,
  ],

  lines: [
    `in vec3 center, normal;
    out vec3 paint;
    void main() {
      gl_Position = projected(center);
      paint = (normal + 1.0) * 0.33;
    }`,
    `in vec3 paint;
    out vec4 pixel;
    void main() { pixel = vec4(paint, 1); }`,
  ],

  // Darkens what lies behind its surroundings, which is how a bare cloud shows its shape.
  shade: [
    `void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }`,
    `uniform highp sampler2D colors, depths;
    uniform float pixelsPerUnit;
    out vec4 pixel;
    float depthAt(vec2 spot) { return texture(depths, spot / vec2(textureSize(depths, 0))).r; }
    void main() {
      vec2 here = gl_FragCoord.xy;
      float depth = depthAt(here), shadow = 0.0;
      for (int i = 0; i < 8 && depth < 1.0; i++) {
        float reach = 2.0 + float(i), angle = 2.4 * float(i);
        vec2 away = round(reach * vec2(cos(angle), sin(angle)));
        // Opposite neighbours cancel on a slope.
        vec2 pair = vec2(depthAt(here + away), depthAt(here - away));
        float behind = max(depth - (pair.x + pair.y) / 2.0, 0.0) * 2.0 * DEPTH * pixelsPerUnit;
        shadow += behind / (behind + 2.0 * reach) / 8.0;
      }
      pixel = vec4(texelFetch(colors, ivec2(here), 0).rgb * (1.0 - 0.55 * shadow), 1);
    }`,
  ],
};

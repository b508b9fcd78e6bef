// The shader of every mesh but land, water and the sky. Which parts of it are compiled is chosen by the defines in
// `materials.ts`, since in software a part costs nearly as much skipped as run.

import { LIGHTING } from "./lighting.js";

export const PRECISION = `
precision highp float;
precision highp int;
precision highp sampler2D;
precision highp sampler2DShadow;
`;

/** Declares what the vertex shader hands to the fragment shader. */
const varyings = (direction: "in" | "out") => `
${direction} vec4 vColor;
${direction} vec4 vUv;
#ifdef SHADOW_PASS
${direction} vec2 vInCascade;
#else
${direction} vec4 vFromEyeAndGlow;
${direction} vec3 vNormal;
#endif
`;

/** Each cascade is a square of the sun's view: its centre, one over its half side, and the side of a texel. */
export const CASCADES = `
#if CASCADES > 0
uniform mat4 sunFromWorld;
uniform vec4 cascades[CASCADES];
const vec2 TILES = vec2(min(CASCADES, 2), (CASCADES + 1) / 2);

vec2 inAtlas(vec2 inCascade, int cascade) {
  return (inCascade * 0.5 + 0.5 + vec2(cascade & 1, cascade >> 1)) / TILES;
}
#endif
`;

export const VERTEX = `${PRECISION}${varyings("out")}${CASCADES}
uniform mat4 clipFromWorld;
uniform vec3 eye;
in vec3 position;
in vec3 normal;
in vec4 color;
in vec2 uv;
in vec2 secondUv;
in mat4 rowsAndPaint;
// The instance's first joint and first morph weight in the poses, and its cascade.
in vec3 lookups;

#if defined(SKINNED) || defined(MORPHED)
uniform sampler2D poses;

vec4 texelAt(sampler2D table, int index) {
  return texelFetch(table, ivec2(index % TABLE_WIDTH, index / TABLE_WIDTH), 0);
}
#endif

#ifdef SKINNED
in vec4 joints;
in vec4 weights;

mat3x4 joint(float index) {
  int first = int(lookups.x + 3.0 * index);
  return mat3x4(texelAt(poses, first), texelAt(poses, first + 1), texelAt(poses, first + 2));
}
#endif

#ifdef MORPHED
uniform sampler2D morphs;
uniform int firstWeightTexel;
// How many targets and vertices the mesh has.
uniform ivec2 morphCounts;
#endif

void main() {
  vec3 localPosition = position;
  vec3 localNormal = normal;
#ifdef MORPHED
  for (int target = 0; target < morphCounts.x; target++) {
    float weight = texelAt(poses, firstWeightTexel + int(lookups.y) + target).x;
    if (weight == 0.0) continue;
    int first = 2 * (target * morphCounts.y + gl_VertexID);
    localPosition += weight * texelAt(morphs, first).xyz;
    localNormal += weight * texelAt(morphs, first + 1).xyz;
  }
#endif
#ifdef SKINNED
  mat3x4 rows = joint(joints.x) * weights.x;
  if (weights.y > 0.0) rows += joint(joints.y) * weights.y;
  if (weights.z > 0.0) rows += joint(joints.z) * weights.z;
  if (weights.w > 0.0) rows += joint(joints.w) * weights.w;
#else
  mat3x4 rows = mat3x4(rowsAndPaint);
#endif
  vec4 paint = rowsAndPaint[3];
  vec4 world = vec4(vec4(localPosition, 1.0) * rows, 1.0);
#ifdef SECOND_UV
  vUv = vec4(uv, secondUv);
#else
  vUv = uv.xyxy;
#endif
#ifdef SPRITE
  vColor = paint;
  float glow = 0.0;
#else
  vColor = color * vec4(paint.rgb, 1.0);
  float glow = paint.a;
#endif
#ifdef SHADOW_PASS
  int cascade = int(lookups.z);
  vec3 inSun = (sunFromWorld * world).xyz;
  vInCascade = (inSun.xy - cascades[cascade].xy) * cascades[cascade].z;
  gl_Position = vec4(vec3(inAtlas(vInCascade, cascade), inSun.z) * 2.0 - 1.0, 1.0);
#else
  gl_Position = clipFromWorld * world;
  vFromEyeAndGlow = vec4(world.xyz - eye, glow);
#ifndef UNLIT
  // The cofactors keep a normal square to its surface under any scale, shear or mirror.
  vec3 x = rows[0].xyz, y = rows[1].xyz, z = rows[2].xyz;
  vNormal = normalize(localNormal * mat3(cross(y, z), cross(z, x), cross(x, y)) * sign(dot(x, cross(y, z))));
#endif
#endif
}
`;

export const OUTPUT = `
out vec4 pixel;

vec3 encoded(vec3 linear) {
  return mix(1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, 12.92 * linear, lessThan(linear, vec3(0.0031308)));
}

// Less than half a step of eight bits, which turns the bands of a gradient into a grain too fine to see.
float dither() {
  return (fract(52.9829189 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715)))) - 0.5) / 260.0;
}

void write(vec3 rgb, float alpha) {
#ifdef LINEAR_OUTPUT
  pixel = vec4(rgb + 2.0 * sqrt(rgb) * dither(), alpha);
#else
  rgb = encoded(rgb);
#ifdef BLENDED
  // The canvas blends encoded colours. Over a middle grey, this opacity gives what blending light would.
  float own = dot(rgb, vec3(0.3, 0.59, 0.11)), grey = 0.45;
  alpha *= (own + grey) / (sqrt(mix(grey * grey, own * own, alpha)) + grey);
#endif
  pixel = vec4(rgb + dither(), alpha);
#endif
}
`;

export const FRAGMENT = `${PRECISION}${varyings("in")}${CASCADES}${OUTPUT}
#define saturate(x) clamp(x, 0.0, 1.0)
uniform vec4 baseColor;
uniform sampler2D baseMap;
uniform float alphaCutoff;
#ifndef SHADOW_PASS
uniform vec3 eye;
uniform vec3 emissive;
uniform sampler2D emissiveMap;
uniform vec3 fogColor;
// Where the fog starts, and one over its depth.
uniform vec2 fogRange;
#ifndef UNLIT
${LIGHTING}
#endif
#endif

void main() {
  vec4 color = baseColor * vColor;
#ifdef BASE_UV
  color *= texture(baseMap, BASE_UV);
#endif
#ifdef MASKED
  if (color.a < alphaCutoff) discard;
#endif
#ifdef SHADOW_PASS
#if CASCADES > 1
  // All the cascades are drawn in one call, so each must keep to its own tile.
  if (max(abs(vInCascade.x), abs(vInCascade.y)) > 1.0) discard;
#endif
  pixel = vec4(0.0);
#else
  vec3 emitted = emissive;
#ifdef EMISSIVE_UV
  emitted *= texture(emissiveMap, EMISSIVE_UV).rgb;
#endif
  emitted += (color.rgb + 0.15) * vFromEyeAndGlow.w;
#ifdef UNLIT
  vec3 rgb = color.rgb + emitted;
#else
  vec3 rgb = lit(color.rgb, normalize(vNormal)) + emitted;
#endif
  rgb = max(rgb, 0.0) / max(1.0, max(rgb.r, max(rgb.g, rgb.b)));
#ifdef FOGGED
  rgb = mix(rgb, fogColor, saturate((length(vFromEyeAndGlow.xyz) - fogRange.x) * fogRange.y));
#endif
#ifdef BLENDED
  float alpha = saturate(color.a);
#else
  float alpha = 1.0;
#endif
  write(rgb, alpha);
#endif
}
`;

/** Covers the canvas with one triangle. */
export const COPY_VERTEX = `${PRECISION}
in vec3 position;

void main() {
  gl_Position = vec4(position, 1.0);
}
`;

export const COPY_FRAGMENT = `${PRECISION}${OUTPUT}
uniform sampler2D picture;

void main() {
  pixel = vec4(encoded(texelFetch(picture, ivec2(gl_FragCoord.xy), 0).rgb), 1.0);
}
`;

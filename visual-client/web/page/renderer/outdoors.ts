// Land, water and the sky, whose inputs the presentation's `outdoors.rs` describes. The native client's
// `outdoors.wgsl` is the same, line for line, and must change with it.

import { LIGHTING } from "./lighting.js";
import { CASCADES, OUTPUT, PRECISION } from "./shaders.js";

const shared = (direction: "in" | "out") => `${PRECISION}
#define saturate(x) clamp(x, 0.0, 1.0)
${direction} vec4 vFromEyeAndGlow;
${direction} vec3 vNormal;
${direction} vec4 vColor;
${direction} vec2 vPattern;
${direction} vec4 vFog;
uniform vec3 eye;
uniform vec3 fogColor;
uniform vec2 fogRange;
uniform vec4 outdoors[10];
#define zenith outdoors[0].xyz
#define veil outdoors[0].w
#define horizon outdoors[1].xyz
#define night outdoors[1].w
#define glow outdoors[2].xyz
#define glowsLow outdoors[2].w
#define toSun outdoors[3].xyz
#define sunDisc outdoors[3].w
#define pole outdoors[4].xyz
#define cloudLit outdoors[5].xyz
#define cloudCover outdoors[5].w
#define cloudShade outdoors[6].xyz
#define levelLight outdoors[7].xyz
#define clock outdoors[7].w
#define focus outdoors[8].xy
#define patternOrigin outdoors[8].zw
#define cloudDrift outdoors[9].xy
#define morph outdoors[9].zw

// The clear sky in a direction. Distant land fades into it, so it has no edge.
vec3 haze(vec3 direction) {
  float up = max(direction.y, 0.0);
  float low = 1.0 - up;
  low *= low;
  low *= low;
  float near = max(dot(direction, toSun), 0.0);
  near *= near;
  near *= near;
  float nearer = near * near;
  nearer *= nearer;
  vec3 clear = mix(fogColor, mix(zenith, horizon, low), min(up * 10.0, 1.0));
  float above = saturate(direction.y * 8.0 + glowsLow * 1.2);
  return mix(min(clear + glow * (0.55 * near * low + 0.5 * nearer * nearer) * above, 1.0), fogColor, veil);
}

// The fog's colour and its share.
vec4 fogAt(vec3 fromEye) {
  float away = length(fromEye);
  return vec4(haze(fromEye / away), saturate((away - fogRange.x) * fogRange.y));
}
`;

export const OUTDOOR_VERTEX = `${shared("out")}
uniform mat4 clipFromWorld;
in vec3 position;
in mat4 rowsAndPaint;
#ifndef SKY
in vec3 normal;
in vec2 uv;
in vec4 color;
in vec4 coarserOffset;
in vec4 coarserShape;
in vec4 coarserColor;
#endif

void main() {
  mat3x4 rows = mat3x4(rowsAndPaint);
  vec3 world = vec4(position, 1.0) * rows;
#ifndef SKY
  float share = saturate(distance(world.xz, focus) / uv.x * morph.x - morph.y);
  world += coarserOffset.xyz * share;
  vColor = mix(color, coarserColor, share);
  vPattern = world.xz + patternOrigin;
#ifdef LAND
  vNormal = mix(normal, coarserShape.xyz, share);
  if (coarserOffset.w > 0.0) {
    vec3 back = normalize(eye - world);
    vec3 right = normalize(vec3(back.z, 0.0, -back.x) + vec3(1e-5, 0.0, 0.0));
    float grown = saturate((distance(eye, world) / coarserOffset.w - 0.85) * 10.0);
    vec2 spread = mix(coarserShape.xy, coarserShape.zw, share) * grown;
    world += right * spread.x + normalize(cross(back, right) + vec3(0.0, 0.5, 0.0)) * spread.y;
    vNormal = right * normal.x + vec3(-right.z * normal.z, normal.y, right.x * normal.z);
  }
  // What the fog has all but hidden sinks, so that it covers no cloud when its chunk appears.
  float fogEnd = fogRange.x + 1.0 / fogRange.y;
  world.y -= max(world.y - eye.y, 0.0) * saturate(distance(world.xz, eye.xz) / fogEnd * 12.0 - 11.0);
  vFog = fogAt(world - eye);
#else
  vColor.rgb *= rowsAndPaint[3].rgb;
  vNormal = vec4(normal, 0.0) * rows;
#endif
#endif
  vFromEyeAndGlow = vec4(world - eye, 0.0);
  gl_Position = clipFromWorld * vec4(world, 1.0);
#ifndef SKY
  if ((int(rowsAndPaint[3].a * 255.0 + 0.5) & int(uv.y)) != 0) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
#endif
}
`;

const LAND = `
vec4 shaded(vec3 fromEye) {
  float grain = noise(vPattern / 8.0).a - 0.5;
#if CASCADES > 0
  grain = grain * 0.8 + (noise(vPattern.yx / 64.0).a - 0.5) * 0.6;
#endif
  // Steep ground shows its facets, as rock does.
  vec3 normal = normalize(vNormal);
  vec3 facet = normalize(cross(dFdx(fromEye), dFdy(fromEye)));
  float facets = min(vColor.a * 4.0, 1.0) * (0.2 + 0.7 * saturate((0.9 - normal.y) * 6.0));
  normal = normalize(mix(normal, facet * sign(facet.y), facets));
  vec3 rgb = lit(vColor.rgb * (1.0 + grain * vColor.a * 0.55), normal);
  return vec4(mix(rgb / max(1.0, max(rgb.r, max(rgb.g, rgb.b))), vFog.rgb, vFog.a), 1.0);
}
`;

const WATER = `
vec4 shaded(vec3 fromEye) {
  float turn = clock / 256.0;
  vec4 fine = noise(vPattern / 16.0 + vec2(7.0, 3.0) * turn);
  vec4 broad = noise(vPattern.yx / 64.0 - vec2(2.0, 4.0) * turn);
  vec2 slope = (fine.rg - 0.5) * 0.3 + (broad.gr - 0.5) * 0.3;
  vec3 flatNormal = normalize(vNormal);
  vec3 normal = normalize(flatNormal + vec3(slope.x, 0.0, slope.y)) * (gl_FrontFacing ? 1.0 : -1.0);
  vec3 along = normalize(fromEye);
  float facing = saturate(-dot(along, normal));
  vec3 mirrored = reflect(along, normal);
  mirrored.y = abs(mirrored.y) * 0.9 + 0.1;
  float depth = max(vColor.a, 0.0);
  // Near by it stays a little clear however deep it is, so that a swimmer can be seen.
  float murk = min(1.0 - exp(-depth * (0.22 + 0.1 / (abs(along.y) + 0.1))), 0.62 + length(fromEye) * 0.012);
  vec3 body = (vColor.rgb + vec3(0.01, 0.24, 0.22) * exp(-depth * 0.22)) * levelLight;
  float grazing = (1.0 - facing) * (1.0 - facing);
  grazing *= grazing * (1.0 - facing);
  float fresnel = 0.03 + 0.6 * grazing;
  float glint = pow(saturate(dot(reflect(along, normal), sunDirection)), 220.0) * 2.5;
  float wash = sin(depth * 11.0 + turn * 402.124 + broad.b * 9.0);
  float foam = smoothstep(0.5, 0.62, (1.0 - min(depth * 1.6, 1.0)) * (0.62 + 0.2 * wash) + (fine.a - 0.5) * 0.5) * 0.85;
  // Each layer lies over the last, with its colour multiplied by its opacity.
  vec4 water = vec4(body, 1.0) * (0.15 + 0.85 * murk);
  water = mix(water, vec4(haze(normalize(mirrored)), 1.0), fresnel);
  water = mix(water, vec4(sunColor * 1.5, 1.0), min(glint, 1.0) * min(sunColor.r * 4.0, 1.0));
  water = mix(water, vec4(levelLight * 0.95, 1.0), foam);
  if (!gl_FrontFacing) {
    // From below, the sky shows overhead and the depths are mirrored further out.
    float window = smoothstep(0.25, 0.7, facing + slope.x * 3.0);
    water = vec4(mix(body * 1.3, horizon, window * 0.7), 1.0) * (flatNormal.y > 0.5 ? 0.9 : 1e-4);
  }
  vec4 fog = fogAt(fromEye);
  return vec4(mix(min(water.rgb / water.a, 1.0), fog.rgb, fog.a), water.a * min(depth * 25.0, 1.0));
}
`;

const SKY = `
// The moon and the stars, in a direction that turns with them and has the moon along -x.
vec3 nightSky(vec3 turned) {
  vec3 cell = floor(turned * 120.0);
  vec3 mixed = fract(cell * vec3(0.1031, 0.1137, 0.0973));
  mixed += dot(mixed, mixed.yxz + 33.33);
  float rank = saturate((fract((mixed.x + mixed.y) * mixed.z) - 0.975) * 40.0);
  float star = rank * rank * saturate(1.0 - length(turned * 120.0 - cell - 0.5) * 2.2);
  float fromMoon = distance(turned, vec3(-1.0, 0.0, 0.0));
  float disc = saturate((0.036 - fromMoon) * 500.0);
  float lit = saturate((distance(turned, vec3(-1.0, 0.016, 0.02)) - 0.03) * 220.0);
  float halo = 0.07 * exp(-fromMoon * 14.0);
  return vec3(0.85, 0.9, 1.0) * (star * 1.6 * (1.0 - disc) + disc * lit + halo);
}

vec4 shaded(vec3 fromEye) {
  vec3 along = normalize(fromEye);
  float shown = 1.0 - veil;
  vec3 turned = along * mat3(toSun, pole, cross(toSun, pole));
  float fromSun = distance(along, toSun);
  float sun = saturate((0.03 - fromSun) * 300.0) + 0.5 * exp(-fromSun * 24.0);
  vec3 sky = haze(along) + (vec3(0.6, 0.5, 0.35) + glow) * sun * sunDisc * saturate(along.y * 60.0) * shown;
  sky += nightSky(turned) * night * saturate(along.y * 6.0) * shown;
  vec2 at = along.xz / (max(along.y, 0.0) + 0.16) * 0.19 + cloudDrift;
  float billow = noise(at).b;
  float thickness = billow + (noise(at * 5.0 - cloudDrift).b - 0.5) * 0.2 - mix(0.92, 0.08, cloudCover);
  float sunward = noise(at + sunDirection.xz * 0.02).b - billow;
  float shade = saturate(0.2 + thickness * 1.1 + sunward * 3.5);
  vec3 cloud = mix(cloudLit, cloudShade, shade) + glow * exp(-fromSun * 1.6) * (1.0 - 0.6 * shade);
  float cover = smoothstep(0.0, 0.1, thickness) * saturate(along.y * 7.0 - 0.2) * shown;
  return vec4(min(mix(sky, cloud, cover * 0.96), 1.0), 1.0);
}
`;

export const OUTDOOR_FRAGMENT = `${shared("in")}${CASCADES}${OUTPUT}${LIGHTING}
uniform sampler2D baseMap;
#define noise(at) texture(baseMap, at)
#if defined(LAND)
${LAND}
#elif defined(WATER)
${WATER}
#else
${SKY}
#endif

void main() {
  vec4 color = shaded(vFromEyeAndGlow.xyz);
  write(color.rgb, color.a);
}
`;

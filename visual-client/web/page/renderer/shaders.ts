// The one shader that draws every mesh. Which parts of it are compiled is chosen by the defines in `materials.ts`,
// since in software a part costs nearly as much skipped as run. The lighting is specified by `draw_list.rs`.

const PRECISION = `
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
const CASCADES = `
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
in vec4 row0;
in vec4 row1;
in vec4 row2;
in vec4 paint;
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
  mat3x4 rows = mat3x4(row0, row1, row2);
#endif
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

const SUNLIGHT = `
#if CASCADES > 0
uniform sampler2DShadow shadowMap;
// The share of the sun's depth range by which a surface may lie behind a caster and still be lit.
uniform float shadowBias;

float filteredShadow(vec3 at) {
  vec2 texel = 1.0 / (TILES * float(SHADOW_SIDE));
  float lit = 0.0;
  for (int tap = 0; tap < SHADOW_TAPS * SHADOW_TAPS; tap++) {
    vec2 offset = vec2(tap % SHADOW_TAPS, tap / SHADOW_TAPS) - float(SHADOW_TAPS - 1) / 2.0;
    lit += textureLod(shadowMap, vec3(at.xy + offset * texel, at.z), 0.0);
  }
  return lit / float(SHADOW_TAPS * SHADOW_TAPS);
}

// Toward its edge each cascade gives way to the next, and the last to full light, so that no seam shows.
float sunlight(vec3 world, vec3 normal) {
  vec3 inSun = (sunFromWorld * vec4(world, 1.0)).xyz - vec3(0.0, 0.0, shadowBias);
  // A surface is moved off itself by as far as the filter reaches, or it would be striped by its own shadow.
  vec3 outward = mat3(sunFromWorld) * normal * (0.9 + 0.5 * float(SHADOW_TAPS));
  float lit = 0.0, left = 1.0;
  for (int index = 0; index < CASCADES; index++) {
    vec4 cascade = cascades[index];
    vec3 at = inSun + outward * cascade.w;
    vec2 inCascade = (at.xy - cascade.xy) * cascade.z;
    float share = left * saturate((0.99 - max(abs(inCascade.x), abs(inCascade.y))) / 0.09);
    if (share > 0.0) lit += share * filteredShadow(vec3(inAtlas(inCascade, index), at.z));
    left -= share;
  }
  return lit + left;
}
#endif
`;

/** Burley's diffuse and GGX's specular reflection, with the terms and constants of the native client's renderer. */
const REFLECTION = `
#ifdef PLAIN
struct Surface { vec3 normal; vec3 diffuse; };

vec3 reflected(Surface surface, vec3 toLight) {
  return surface.diffuse * saturate(dot(surface.normal, toLight));
}
#else
// Metalness, perceptual roughness and reflectance.
uniform vec3 finish;
uniform sampler2D metalRoughnessMap;
uniform sampler2D normalMap;
uniform sampler2D occlusionMap;
struct Surface { vec3 normal; vec3 diffuse; vec3 specular; vec3 toEye; float facing; float roughness; vec2 albedo; };

float grazing(float cosine) {
  float rest = 1.0 - cosine, square = rest * rest;
  return square * square * rest;
}

float grazingReflectance(vec3 specular) {
  return saturate(dot(specular, vec3(16.5)));
}

vec3 reflected(Surface surface, vec3 toLight) {
  vec3 halfway = normalize(toLight + surface.toEye);
  float nl = saturate(dot(surface.normal, toLight)), nv = surface.facing;
  float nh = saturate(dot(surface.normal, halfway)), lh = saturate(dot(toLight, halfway));
  float a = surface.roughness, a2 = a * a;
  float retro = 2.0 * a * lh * lh - 0.5;
  float scatter = (1.0 + retro * grazing(nl)) * (1.0 + retro * grazing(nv));
  float k = a / (1.0 - nh * nh + a2 * nh * nh);
  float visible = 0.5 / (nl * sqrt((nv - a2 * nv) * nv + a2) + nv * sqrt((nl - a2 * nl) * nl + a2));
  vec3 fresnel = mix(surface.specular, vec3(grazingReflectance(surface.specular)), grazing(lh));
  vec3 bounces = 1.0 + surface.specular * (1.0 / (surface.albedo.x + surface.albedo.y) - 1.0);
  return (surface.diffuse * scatter + k * k * visible * fresnel * bounces) * nl;
}

// Karis's fit of how much of an even light a surface mirrors, as a scale and a bias of its specular colour.
vec2 specularAlbedo(float roughness, float facing) {
  vec4 r = roughness * vec4(-1.0, -0.0275, -0.572, 0.022) + vec4(1.0, 0.0425, 1.04, -0.04);
  return max(vec2(-1.04, 1.04) * (min(r.x * r.x, exp2(-9.28 * facing)) * r.x + r.y) + r.zw, 0.00005);
}

#ifdef NORMAL_UV
// The tangents come from how the coordinates change across the screen, so a mesh needs none.
vec3 bumped(vec3 normal, float side) {
  vec3 acrossX = cross(dFdy(vFromEyeAndGlow.xyz), normal), acrossY = cross(normal, dFdx(vFromEyeAndGlow.xyz));
  vec2 alongX = dFdx(NORMAL_UV), alongY = dFdy(NORMAL_UV);
  vec3 tangent = acrossX * alongX.x + acrossY * alongY.x, bitangent = acrossX * alongX.y + acrossY * alongY.y;
  float scale = side * inversesqrt(max(max(dot(tangent, tangent), dot(bitangent, bitangent)), 1e-30));
  vec3 bump = texture(normalMap, NORMAL_UV).xyz * 2.0 - 1.0;
  return normalize((tangent * bump.x - bitangent * bump.y) * scale + normal * bump.z);
}
#endif
#endif
`;

const LIGHTING = `${SUNLIGHT}${REFLECTION}
uniform vec3 sunDirection;
uniform vec3 sunColor;
uniform vec3 fillDirection;
uniform vec3 fillColor;
uniform vec3 ambient;
#if MAX_LIGHTS > 0
// For each, its position and one over its range squared, and then its colour.
uniform vec4 lights[2 * MAX_LIGHTS];
uniform int lightCount;
#endif

vec3 lit(vec3 color) {
  float side = gl_FrontFacing ? 1.0 : -1.0;
  vec3 normal = normalize(vNormal) * side, world = eye + vFromEyeAndGlow.xyz;
#ifdef PLAIN
  Surface surface = Surface(normal, color);
  vec3 total = color * ambient;
#else
  Surface surface;
  vec2 metalAndRoughness = finish.xy;
#ifdef METAL_ROUGHNESS_UV
  metalAndRoughness *= texture(metalRoughnessMap, METAL_ROUGHNESS_UV).bg;
#endif
#ifdef NORMAL_UV
  surface.normal = bumped(normal, side);
#else
  surface.normal = normal;
#endif
  surface.diffuse = color * (1.0 - metalAndRoughness.x);
  surface.specular = mix(vec3(0.16 * finish.z * finish.z), color, metalAndRoughness.x);
  surface.toEye = -normalize(vFromEyeAndGlow.xyz);
  surface.facing = clamp(dot(surface.normal, surface.toEye), 0.0001, 1.0);
  surface.roughness = pow(clamp(metalAndRoughness.y, 0.089, 1.0), 2.0);
  surface.albedo = specularAlbedo(metalAndRoughness.y, surface.facing);
  vec3 mirrored = (surface.specular * surface.albedo.x + surface.albedo.y) * grazingReflectance(surface.specular);
  // The ambient light is given as what a matte surface shows of it, which is this share.
  vec3 total = (surface.diffuse + mirrored / 0.45) * ambient;
#ifdef OCCLUSION_UV
  total *= texture(occlusionMap, OCCLUSION_UV).r;
#endif
#endif
  vec3 sunlit = sunColor * reflected(surface, sunDirection);
#if CASCADES > 0
  if (sunlit != vec3(0.0)) sunlit *= sunlight(world, normal);
#endif
  total += sunlit + fillColor * reflected(surface, fillDirection);
#if MAX_LIGHTS > 0
  for (int index = 0; index < lightCount; index++) {
    vec4 light = lights[2 * index];
    vec3 toLight = light.xyz - world;
    float square = max(dot(toLight, toLight), 0.0001), reach = square * light.w;
    if (reach >= 1.0) continue;
    float fade = 1.0 - reach * reach;
    total += lights[2 * index + 1].rgb * (fade * fade / square) * reflected(surface, toLight * inversesqrt(square));
  }
#endif
  return total;
}
`;

const OUTPUT = `
out vec4 pixel;

vec3 encoded(vec3 linear) {
  return mix(1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, 12.92 * linear, lessThan(linear, vec3(0.0031308)));
}

// Less than half a step of eight bits, which turns the bands of a gradient into a grain too fine to see.
float dither() {
  return (fract(52.9829189 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715)))) - 0.5) / 260.0;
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
  vec3 rgb = lit(color.rgb) + emitted;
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

// The part of the fragment shader that lights a surface, as `draw_list.rs` specifies.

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

export const LIGHTING = `${SUNLIGHT}${REFLECTION}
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

vec3 lit(vec3 color, vec3 frontNormal) {
  float side = gl_FrontFacing ? 1.0 : -1.0;
  vec3 normal = frontNormal * side, world = eye + vFromEyeAndGlow.xyz;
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

// Land, water and the sky, whose inputs the presentation's `outdoors.rs` describes. The browser's `outdoors.ts` is the
// same, line for line, and must change with it.

#import bevy_pbr::{mesh_functions::{get_tag, get_world_from_local}, mesh_view_bindings as scene}
#import dee::matte::{light_on, sun_color, toward_sun}

struct Outdoors {
    zenith: vec3<f32>,
    veil: f32,
    horizon: vec3<f32>,
    night: f32,
    glow: vec3<f32>,
    glows_low: f32,
    to_sun: vec3<f32>,
    sun_disc: f32,
    pole: vec4<f32>,
    cloud_lit: vec3<f32>,
    cloud_cover: f32,
    cloud_shade: vec4<f32>,
    level_light: vec3<f32>,
    clock: f32,
    focus: vec2<f32>,
    pattern_origin: vec2<f32>,
    cloud_drift: vec2<f32>,
    morph: vec2<f32>,
    fog_color: vec4<f32>,
    fog_range: vec4<f32>,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> outdoors: Outdoors;
@group(#{MATERIAL_BIND_GROUP}) @binding(1) var noise_texture: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(2) var noise_sampler: sampler;

struct Vertex {
    @builtin(instance_index) instance: u32,
    @location(0) position: vec3<f32>,
#ifndef SKY
    @location(1) normal: vec3<f32>,
    @location(2) uv: vec2<f32>,
    @location(3) color: vec4<f32>,
    @location(4) coarser_offset: vec4<f32>,
    @location(5) coarser_shape: vec4<f32>,
    @location(6) coarser_color: vec4<f32>,
#endif
}

struct Varyings {
    @builtin(position) pixel: vec4<f32>,
    @location(0) from_eye: vec3<f32>,
#ifndef SKY
    @location(1) normal: vec3<f32>,
    @location(2) color: vec4<f32>,
    @location(3) pattern: vec2<f32>,
#endif
#ifdef LAND
    @location(4) fog: vec4<f32>,
#endif
}

fn noise(at: vec2<f32>) -> vec4<f32> {
    return textureSample(noise_texture, noise_sampler, at);
}

// The clear sky in a direction. Distant land fades into it, so it has no edge.
fn haze(direction: vec3<f32>) -> vec3<f32> {
    let up = max(direction.y, 0.0);
    var low = 1.0 - up;
    low *= low;
    low *= low;
    var near = max(dot(direction, outdoors.to_sun), 0.0);
    near *= near;
    near *= near;
    var nearer = near * near;
    nearer *= nearer;
    let fog = outdoors.fog_color.rgb;
    let clear = mix(fog, mix(outdoors.zenith, outdoors.horizon, low), min(up * 10.0, 1.0));
    let above = saturate(direction.y * 8.0 + outdoors.glows_low * 1.2);
    let glow = outdoors.glow * (0.55 * near * low + 0.5 * nearer * nearer) * above;
    return mix(min(clear + glow, vec3(1.0)), fog, outdoors.veil);
}

// The fog's colour and its share.
fn fog_at(from_eye: vec3<f32>) -> vec4<f32> {
    let range = outdoors.fog_range;
    let away = length(from_eye);
    return vec4(haze(from_eye / away), saturate((away - range.x) / (range.y - range.x)));
}

@vertex
fn vertex(in: Vertex) -> Varyings {
    let placed = get_world_from_local(in.instance);
    let eye = scene::view.world_position;
    var world = (placed * vec4(in.position, 1.0)).xyz;
    var out: Varyings;
#ifndef SKY
    let tag = get_tag(in.instance);
    let share = saturate(distance(world.xz, outdoors.focus) / in.uv.x * outdoors.morph.x - outdoors.morph.y);
    world += in.coarser_offset.xyz * share;
    out.color = mix(in.color, in.coarser_color, share);
    out.pattern = world.xz + outdoors.pattern_origin;
#ifdef LAND
    out.normal = mix(in.normal, in.coarser_shape.xyz, share);
    if in.coarser_offset.w > 0.0 {
        let back = normalize(eye - world);
        let right = normalize(vec3(back.z, 0.0, -back.x) + vec3(1e-5, 0.0, 0.0));
        let grown = saturate((distance(eye, world) / in.coarser_offset.w - 0.85) * 10.0);
        let spread = mix(in.coarser_shape.xy, in.coarser_shape.zw, share) * grown;
        world += right * spread.x + normalize(cross(back, right) + vec3(0.0, 0.5, 0.0)) * spread.y;
        out.normal = right * in.normal.x + vec3(-right.z * in.normal.z, in.normal.y, right.x * in.normal.z);
    }
    // What the fog has all but hidden sinks, so that it covers no cloud when its chunk appears.
    world.y -= max(world.y - eye.y, 0.0) * saturate(distance(world.xz, eye.xz) / outdoors.fog_range.y * 12.0 - 11.0);
    out.fog = fog_at(world - eye);
#else
    let tint = unpack4x8unorm(tag).rgb;
    out.color *= vec4(tint * (tint * (tint * 0.305306 + 0.682171) + 0.012523), 1.0);
    out.normal = (placed * vec4(in.normal, 0.0)).xyz;
#endif
#endif
    out.from_eye = world - eye;
    out.pixel = scene::view.clip_from_world * vec4(world, 1.0);
#ifndef SKY
    if ((tag >> 24u) & u32(in.uv.y)) != 0u {
        out.pixel = vec4(2.0, 2.0, 2.0, 1.0);
    }
#endif
    return out;
}

#ifdef LAND
@fragment
fn fragment(in: Varyings) -> @location(0) vec4<f32> {
    var grain = noise(in.pattern / 8.0).a - 0.5;
#ifdef SHADOWS
    grain = grain * 0.8 + (noise(in.pattern.yx / 64.0).a - 0.5) * 0.6;
#endif
    // Steep ground shows its facets, as rock does.
    var normal = normalize(in.normal);
    let facet = normalize(cross(dpdx(in.from_eye), dpdy(in.from_eye)));
    let facets = min(in.color.a * 4.0, 1.0) * (0.2 + 0.7 * saturate((0.9 - normal.y) * 6.0));
    normal = normalize(mix(normal, facet * sign(facet.y), facets));
    let color = in.color.rgb * (1.0 + grain * in.color.a * 0.55);
    let lit = color * light_on(scene::view.world_position + in.from_eye, normal, in.pixel.xy);
    return vec4(mix(lit / max(1.0, max(lit.r, max(lit.g, lit.b))), in.fog.rgb, in.fog.a), 1.0);
}
#endif

#ifdef WATER
@fragment
fn fragment(in: Varyings, @builtin(front_facing) is_front: bool) -> @location(0) vec4<f32> {
    let turn = outdoors.clock / 256.0;
    let fine = noise(in.pattern / 16.0 + vec2(7.0, 3.0) * turn);
    let broad = noise(in.pattern.yx / 64.0 - vec2(2.0, 4.0) * turn);
    let slope = (fine.rg - 0.5) * 0.3 + (broad.gr - 0.5) * 0.3;
    let flat_normal = normalize(in.normal);
    let normal = normalize(flat_normal + vec3(slope.x, 0.0, slope.y)) * select(-1.0, 1.0, is_front);
    let along = normalize(in.from_eye);
    let facing = saturate(-dot(along, normal));
    var mirrored = reflect(along, normal);
    mirrored.y = abs(mirrored.y) * 0.9 + 0.1;
    let depth = max(in.color.a, 0.0);
    // Near by it stays a little clear however deep it is, so that a swimmer can be seen.
    let murk = min(1.0 - exp(-depth * (0.22 + 0.1 / (abs(along.y) + 0.1))), 0.62 + length(in.from_eye) * 0.012);
    let body = (in.color.rgb + vec3(0.01, 0.24, 0.22) * exp(-depth * 0.22)) * outdoors.level_light;
    var grazing = (1.0 - facing) * (1.0 - facing);
    grazing *= grazing * (1.0 - facing);
    let fresnel = 0.03 + 0.6 * grazing;
    let glint = pow(saturate(dot(reflect(along, normal), toward_sun())), 220.0) * 2.5;
    let wash = sin(depth * 11.0 + turn * 402.124 + broad.b * 9.0);
    let foam = smoothstep(0.5, 0.62, (1.0 - min(depth * 1.6, 1.0)) * (0.62 + 0.2 * wash) + (fine.a - 0.5) * 0.5) * 0.85;
    // Each layer lies over the last, with its colour multiplied by its opacity.
    var water = vec4(body, 1.0) * (0.15 + 0.85 * murk);
    water = mix(water, vec4(haze(normalize(mirrored)), 1.0), fresnel);
    water = mix(water, vec4(sun_color() * 1.5, 1.0), min(glint, 1.0) * min(sun_color().r * 4.0, 1.0));
    water = mix(water, vec4(outdoors.level_light * 0.95, 1.0), foam);
    if !is_front {
        // From below, the sky shows overhead and the depths are mirrored further out.
        let window = smoothstep(0.25, 0.7, facing + slope.x * 3.0);
        water = vec4(mix(body * 1.3, outdoors.horizon, window * 0.7), 1.0) * select(1e-4, 0.9, flat_normal.y > 0.5);
    }
    let fog = fog_at(in.from_eye);
    return vec4(mix(min(water.rgb / water.a, vec3(1.0)), fog.rgb, fog.a), water.a * min(depth * 25.0, 1.0));
}
#endif

#ifdef SKY
// The moon and the stars, in a direction that turns with them and has the moon along -x.
fn night_sky(turned: vec3<f32>) -> vec3<f32> {
    let cell = floor(turned * 120.0);
    var mixed = fract(cell * vec3(0.1031, 0.1137, 0.0973));
    mixed += dot(mixed, mixed.yxz + 33.33);
    let rank = saturate((fract((mixed.x + mixed.y) * mixed.z) - 0.975) * 40.0);
    let star = rank * rank * saturate(1.0 - length(turned * 120.0 - cell - 0.5) * 2.2);
    let from_moon = distance(turned, vec3(-1.0, 0.0, 0.0));
    let disc = saturate((0.036 - from_moon) * 500.0);
    let lit = saturate((distance(turned, vec3(-1.0, 0.016, 0.02)) - 0.03) * 220.0);
    let halo = 0.07 * exp(-from_moon * 14.0);
    return vec3(0.85, 0.9, 1.0) * (star * 1.6 * (1.0 - disc) + disc * lit + halo);
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4<f32> {
    let along = normalize(in.from_eye);
    let shown = 1.0 - outdoors.veil;
    let pole = outdoors.pole.xyz;
    let turned = along * mat3x3(outdoors.to_sun, pole, cross(outdoors.to_sun, pole));
    let from_sun = distance(along, outdoors.to_sun);
    let sun = saturate((0.03 - from_sun) * 300.0) + 0.5 * exp(-from_sun * 24.0);
    var sky = haze(along) + (vec3(0.6, 0.5, 0.35) + outdoors.glow) * sun * outdoors.sun_disc * saturate(along.y * 60.0) * shown;
    sky += night_sky(turned) * outdoors.night * saturate(along.y * 6.0) * shown;
    let at = along.xz / (max(along.y, 0.0) + 0.16) * 0.19 + outdoors.cloud_drift;
    let billow = noise(at).b;
    let thickness = billow + (noise(at * 5.0 - outdoors.cloud_drift).b - 0.5) * 0.2 - mix(0.92, 0.08, outdoors.cloud_cover);
    let sunward = noise(at + toward_sun().xz * 0.02).b - billow;
    let shade = saturate(0.2 + thickness * 1.1 + sunward * 3.5);
    let cloud = mix(outdoors.cloud_lit, outdoors.cloud_shade.rgb, shade) + outdoors.glow * exp(-from_sun * 1.6) * (1.0 - 0.6 * shade);
    let cover = smoothstep(0.0, 0.1, thickness) * saturate(along.y * 7.0 - 0.2) * shown;
    return vec4(min(mix(sky, cloud, cover * 0.96), vec3(1.0)), 1.0);
}
#endif

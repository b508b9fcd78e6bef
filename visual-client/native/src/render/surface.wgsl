// Every surface. The mesh's tag is an sRGB tint in its low three bytes, and a glow in its high one.

#import bevy_pbr::{
    forward_io::VertexOutput,
    mesh_functions::get_tag,
    mesh_view_bindings as scene,
    pbr_types::STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT,
}

#ifdef PLAIN
#import bevy_pbr::pbr_bindings
#import dee::matte::light_on
#else
#import bevy_pbr::{
    pbr_fragment::pbr_input_from_standard_material,
    pbr_functions::{alpha_discard, apply_pbr_lighting},
}
#endif

#ifdef OWN_VERTEX
#import bevy_pbr::{forward_io::Vertex, mesh_functions::get_world_from_local, skinning::skin_model}
#endif

// A mesh's tint in linear light, and its glow. The cubic is a close fit to the sRGB curve.
fn paint_of(instance: u32) -> vec4<f32> {
    let tag = unpack4x8unorm(get_tag(instance));
    return vec4(tag.rgb * (tag.rgb * (tag.rgb * 0.305306 + 0.682171) + 0.012523), tag.a);
}

#ifdef OWN_VERTEX
// In software, reading a mesh's data is slow, so this reads little and spares each pixel from reading any.
// The glow travels as the position's fourth part.
@vertex
fn vertex(in: Vertex) -> VertexOutput {
#ifdef SKINNED
    let placed = skin_model(in.joint_indices, in.joint_weights, in.instance_index);
#else
    let placed = get_world_from_local(in.instance_index);
#endif
    let x = placed[0].xyz;
    let y = placed[1].xyz;
    let z = placed[2].xyz;
    let paint = paint_of(in.instance_index);
    let position = placed * vec4(in.position, 1.0);
    var out: VertexOutput;
    out.position = scene::view.clip_from_world * position;
    out.world_position = vec4(position.xyz, paint.a);
    out.world_normal = normalize(mat3x3(cross(y, z), cross(z, x), cross(x, y)) * in.normal * dot(x, cross(y, z)));
    out.uv = in.uv;
#ifdef VERTEX_UVS_B
    out.uv_b = in.uv_b;
#endif
    out.color = in.color * vec4(paint.rgb, 1.0);
    return out;
}
#endif

// Light beyond what a screen can show keeps its hue, so that a wall by a torch does not turn white.
fn finish(color: vec4<f32>, position: vec3<f32>, flags: u32) -> vec4<f32> {
    var rgb = color.rgb / max(1.0, max(color.r, max(color.g, color.b)));
#ifdef DISTANCE_FOG
    let fog = scene::fog;
    let depth = saturate((distance(position, scene::view.world_position) - fog.be.x) / (fog.be.y - fog.be.x));
    rgb = mix(rgb, fog.base_color.rgb, select(0.0, depth, (flags & STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT) != 0u));
#endif
    return vec4(rgb, color.a);
}

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> @location(0) vec4<f32> {
#ifdef OWN_VERTEX
    let paint = vec4(1.0, 1.0, 1.0, in.world_position.w);
#else
    let paint = paint_of(in.instance_index);
#endif
    let tint = vec4(paint.rgb, 1.0);
#ifdef PLAIN
    let material = &pbr_bindings::material;
    var color = (*material).base_color * in.color * tint;
#ifdef TEXTURED
    color *= textureSample(pbr_bindings::base_color_texture, pbr_bindings::base_color_sampler, in.uv);
#endif
#ifdef MAY_DISCARD
    if color.a < (*material).alpha_cutoff {
        discard;
    }
#endif
#ifndef BLENDED
    color.a = 1.0;
#endif
    var emitted = (*material).emissive.rgb + (color.rgb + 0.15) * paint.a;
#ifdef GLOWING
#ifdef GLOWS_ON_SECOND_SET
    let glow_uv = in.uv_b;
#else
    let glow_uv = in.uv;
#endif
    emitted *= textureSample(pbr_bindings::emissive_texture, pbr_bindings::emissive_sampler, glow_uv).rgb;
#endif
#ifndef UNLIT
    let normal = normalize(in.world_normal) * select(-1.0, 1.0, is_front);
    color = vec4(color.rgb * light_on(in.world_position.xyz, normal, in.position.xy), color.a);
#endif
    return finish(color + vec4(emitted, 0.0), in.world_position.xyz, (*material).flags);
#else
    var input = pbr_input_from_standard_material(in, is_front);
    let color = alpha_discard(input.material, input.material.base_color * tint);
    input.material.base_color = color;
    let lit = apply_pbr_lighting(input) + vec4((color.rgb + 0.15) * paint.a, 0.0);
    return finish(lit, in.world_position.xyz, input.material.flags);
#endif
}

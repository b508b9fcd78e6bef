// The light on a matte surface, which is the diffuse part of what the full shading gives.

#define_import_path dee::matte

#import bevy_pbr::{
    clustered_forward as clusters,
    lighting::getDistanceAttenuation,
    mesh_view_bindings as scene,
    shadows,
}

const PI: f32 = 3.14159265;
// Bevy puts the light that has shadows last.
const FILL: u32 = 0u;
const SUN: u32 = 1u;

fn toward_sun() -> vec3<f32> {
    return scene::lights.directional_lights[SUN].direction_to_light;
}

fn sun_color() -> vec3<f32> {
    return scene::lights.directional_lights[SUN].color.rgb * (scene::view.exposure / PI);
}

fn light_on(position: vec3<f32>, normal: vec3<f32>, pixel: vec2<f32>) -> vec3<f32> {
    let fill = &scene::lights.directional_lights[FILL];
    let sun = &scene::lights.directional_lights[SUN];
    let view_z = (scene::view.view_from_world * vec4(position, 1.0)).z;
    var sunlit = saturate(dot(normal, (*sun).direction_to_light));
#ifdef SHADOWS
    sunlit *= shadows::fetch_directional_shadow(SUN, vec4(position, 1.0), normal, view_z, pixel);
#endif
    var direct = (*sun).color.rgb * sunlit + (*fill).color.rgb * saturate(dot(normal, (*fill).direction_to_light));
#ifdef LAMPS
#ifdef CLUSTERED
    let lamps = clusters::unpack_clusterable_object_index_ranges(clusters::view_fragment_cluster_index(pixel, view_z, false));
#else
    // There is one cluster, and it has every lamp in view.
    let lamps = clusters::unpack_clusterable_object_index_ranges(0u);
#endif
    for (var i = 0u; i < lamps.first_spot_light_index_offset - lamps.first_point_light_index_offset; i++) {
#ifdef CLUSTERED
        let lamp = &scene::clustered_lights.data[clusters::get_clusterable_object_id(lamps.first_point_light_index_offset + i)];
#else
        let lamp = &scene::clustered_lights.data[i];
#endif
        let toward = (*lamp).position_radius.xyz - position;
        let color = (*lamp).color_inverse_square_range;
        direct += color.rgb * getDistanceAttenuation(dot(toward, toward), color.w) * saturate(dot(normal, normalize(toward)));
    }
#endif
    return (direct / PI + scene::lights.ambient_color.rgb * 0.45) * scene::view.exposure;
}

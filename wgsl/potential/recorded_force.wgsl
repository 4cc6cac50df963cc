// The step's side of pair_forces.wgsl.

var<storage, read> records: array<vec4<f32>>;
var<storage, read> bonds: array<u32>;

fn potential_force(site: Site) -> vec3<f32> {
    return records[site.atom].xyz;
}

// For a potential that stores nothing of its bonds.

fn found_bond(site: Site, elements: vec2<u32>, delta: vec3<f32>) {}

// For a potential that stores nothing of its neighbours.

fn found_neighbor(site: Site, elements: vec2<u32>, delta: vec3<f32>) {}

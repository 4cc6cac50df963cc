// Threefry-4x32 with 20 rounds (Salmon, Moraes, Dror and Shaw, SC11): random bits as a function of a counter.

fn rotate_left(words: vec2<u32>, by: vec2<u32>) -> vec2<u32> {
    return (words << by) | (words >> (32u - by));
}

// Two rounds. The second pairs the words the other way round.
fn threefry_mix(state: vec4<u32>, first: vec2<u32>, second: vec2<u32>) -> vec4<u32> {
    var even = state.xz + state.yw;
    let odd = rotate_left(state.yw, first) ^ even;
    even += odd.yx;
    let mixed = rotate_left(odd.yx, second) ^ even;
    return vec4(even.x, mixed.y, even.y, mixed.x);
}

fn threefry_even(state: vec4<u32>) -> vec4<u32> {
    return threefry_mix(threefry_mix(state, vec2(10u, 26u), vec2(11u, 21u)), vec2(13u, 27u), vec2(23u, 5u));
}

fn threefry_odd(state: vec4<u32>) -> vec4<u32> {
    return threefry_mix(threefry_mix(state, vec2(6u, 20u), vec2(17u, 11u)), vec2(25u, 10u), vec2(18u, 20u));
}

fn threefry(counter: vec4<u32>, key: vec4<u32>) -> vec4<u32> {
    let parity = 0x1bd11bdau ^ key.x ^ key.y ^ key.z ^ key.w;
    var state = threefry_even(counter + key) + vec4(key.yzw, parity + 1u);
    state = threefry_odd(state) + vec4(key.zw, parity, key.x + 2u);
    state = threefry_even(state) + vec4(key.w, parity, key.x, key.y + 3u);
    state = threefry_odd(state) + vec4(parity, key.xy, key.z + 4u);
    return threefry_even(state) + vec4(key.xyz, key.w + 5u);
}

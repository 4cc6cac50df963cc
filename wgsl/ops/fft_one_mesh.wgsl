// For fft.wgsl: one complex number at each point.

alias Point = vec2<f32>;

fn times_i(value: Point) -> Point {
    return vec2(-value.y, value.x);
}

// For fft.wgsl: two complex numbers at each point, which are transformed side by side.

alias Point = vec4<f32>;

fn times_i(value: Point) -> Point {
    return vec4(-value.y, value.x, -value.w, value.z);
}

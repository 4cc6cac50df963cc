// Angles that are accurate on every device.

const TAU = 6.283185307179586;

// atan2, which is 0 for two zeros. The built-in one leaves those undefined, and promises only 11 bits. This is Gregory's
// series, within an eighth of a right angle's either side.
fn arctangent(y: f32, x: f32) -> f32 {
    let is_steep = abs(y) > abs(x);
    let sides = select(abs(vec2(y, x)), abs(vec2(x, y)), is_steep);
    let is_high = sides.x > 0.41421356 * sides.y;
    let parts = select(sides, vec2(sides.x - sides.y, sides.x + sides.y), is_high);
    let t = parts.x / select(parts.y, 1.0, all(bitcast<vec2<u32>>(sides) == vec2(0u)));
    let s = t * t;
    let series = 1.0 - s * (1.0 / 3.0 - s * (0.2 - s * (1.0 / 7.0 - s * (1.0 / 9.0 - s * (1.0 / 11.0 - s * (1.0 / 13.0 - s / 15.0))))));
    let octant = t * series + select(0.0, TAU / 8.0, is_high);
    let quadrant = select(octant, TAU / 4.0 - octant, is_steep);
    return select(1.0, -1.0, y < 0.0) * select(quadrant, TAU / 2.0 - quadrant, x < 0.0);
}

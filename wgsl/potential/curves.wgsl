// Splines on even grids, which `Walk::with_curves` has put at the end of `tables`. Each has a row for its grid, and one for each cubic.

override FIRST_CURVE: u32;

// A spline's value and slope at the nearest argument that its grid has, and how far beyond that the given one is.
fn curve_within(index: u32, argument: f32) -> vec3<f32> {
    // Its start, its intervals to a unit, the number of the last, and the row of the first.
    let grid = tables[FIRST_CURVE + index];
    let place = (argument - grid.x) * grid.y;
    let interval = clamp(floor(place), 0.0, grid.z);
    let t = saturate(place - interval);
    let c = tables[u32(grid.w + interval)];
    let inner = c.z + t * c.w;
    let middle = c.y + t * inner;
    return vec3(c.x + t * middle, (middle + t * (inner + t * c.w)) * grid.y, (place - interval - t) / grid.y);
}

// The value and the slope of a spline that goes on as a straight line at both ends.
fn curve(index: u32, argument: f32) -> vec2<f32> {
    let found = curve_within(index, argument);
    return vec2(found.x + found.y * found.z, found.y);
}

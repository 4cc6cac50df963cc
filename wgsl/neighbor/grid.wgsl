// The grid of bins that atoms are sorted into.
//
// The grid covers the period `fold` times over, so a sparse system gets small bins without many of them:
// atoms from far apart then share a bin, and fail the test of distance.

// A position in 65,536ths of the grid.
fn grid_point(grid: Grid, position: vec3<u32>) -> vec3<u32> {
    return (position * grid.fold) >> vec3(16u);
}

fn bin_of(grid: Grid, position: vec3<u32>) -> vec3<u32> {
    return (grid_point(grid, position) * grid.bins) >> vec3(16u);
}

// Bins along x are consecutive, so a row of them is one range of atoms.
fn row_start(grid: Grid, y: u32, z: u32) -> u32 {
    return (z * grid.bins.y + y) * grid.bins.x;
}

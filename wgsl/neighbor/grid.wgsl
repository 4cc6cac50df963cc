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

// A block of bins, which may wrap around the grid but has no bin twice.
struct BinBlock {
    first: vec3<u32>,
    span: vec3<u32>,
}

// The bins that have all atoms within a distance of a position, given that distance in periods along each edge.
fn bins_around(grid: Grid, here: vec3<u32>, periods: vec3<f32>) -> BinBlock {
    let reach = vec3<u32>(min(periods * vec3<f32>(grid.fold), vec3(0.5)) * 65536.0) + 2u;
    let centre = grid_point(grid, here) + 65536u;
    let low = ((centre - reach) * grid.bins) >> vec3(16u);
    let high = ((centre + reach) * grid.bins) >> vec3(16u);
    return BinBlock(low % grid.bins, min(high - low + 1u, grid.bins));
}

fn wrapped(bin: u32, bins: u32) -> u32 {
    return select(bin, bin - bins, bin >= bins);
}

// The start of the grid's row that has a block's row.
fn row_among(grid: Grid, block: BinBlock, y: u32, z: u32) -> u32 {
    return row_start(grid, wrapped(block.first.y + y, grid.bins.y), wrapped(block.first.z + z, grid.bins.z));
}

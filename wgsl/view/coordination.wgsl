// Counts each atom's neighbours within its first shell, as the whole part of a sum. It searches the bins, since a list may
// have only some types of atom.

override SHELL: f32;

var<storage, read> positions: array<vec4<u32>>;
var<storage, read> anchors: array<vec4<u32>>;
var<storage, read> bin_starts: array<u32>;
var<storage, read> binned: array<vec4<u32>>;
var<storage, read_write> values: array<vec2<i32>>;

fn images_in_shell(here: vec3<u32>, there: vec3<u32>) -> i32 {
    let images = images_within(SHELL, here, there);
    var count = 0;
    for (var z = images.first.z; z <= images.last.z; z++) {
        for (var y = images.first.y; y <= images.last.y; y++) {
            for (var x = images.first.x; x <= images.last.x; x++) {
                count += i32(length(image_separation(here, there, vec3(x, y, z))) < SHELL);
            }
        }
    }
    return count;
}

@compute @workgroup_size(GROUP_SIZE)
fn coordination(invocation: Invocation) {
    let site = locate(invocation);
    if !site.live {
        return;
    }
    let grid = range.grid;
    let periods = (SHELL + 2.0 * grid.max_drift) * words_per_width(this_system().geometry) * 0x1p-32f;
    let around = bins_around(grid, anchors[site.atom].xyz, periods);
    // The atom meets itself.
    var count = -1;
    for (var row = 0u; row < around.span.y * around.span.z; row++) {
        for (var x = 0u; x < around.span.x; x++) {
            let bin = row_among(grid, around, row % around.span.y, row / around.span.y) + wrapped(around.first.x + x, grid.bins.x);
            for (var slot = bin_starts[bin]; slot < bin_starts[bin + 1u]; slot++) {
                count += images_in_shell(positions[site.atom].xyz, positions[binned[slot].w].xyz);
            }
        }
    }
    values[site.atom] = vec2(0, max(count, 0));
}

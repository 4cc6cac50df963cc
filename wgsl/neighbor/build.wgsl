// Builds each atom's list of the other atoms whose anchors have an image within `grid.radius` of its own. Entries are
// written four at a time, and the last four are padded with the atom's own index.

var<storage, read> bin_starts: array<u32>;
var<storage, read> binned: array<vec4<u32>>;
var<storage, read> anchors: array<vec4<u32>>;
var<storage, read_write> list: array<vec4<u32>>;
var<storage, read_write> list_lengths: array<u32>;

var<private> found: u32;
var<private> pending: vec4<u32>;

fn append(site: Site, other: u32) {
    pending = vec4(pending.yzw, other);
    found++;
    if found % 4u == 0u && found <= 4u * range.list_capacity {
        list[list_index(site, found / 4u - 1u)] = pending;
    }
}

fn has_image_near(here: vec3<u32>, there: vec3<u32>, images: vec3<i32>) -> bool {
    for (var z = -images.z; z <= images.z; z++) {
        for (var y = -images.y; y <= images.y; y++) {
            for (var x = -images.x; x <= images.x; x++) {
                let delta = image_separation(here, there, vec3(x, y, z));
                if dot(delta, delta) < range.grid.radius * range.grid.radius {
                    return true;
                }
            }
        }
    }
    return false;
}

fn consider(site: Site, here: vec3<u32>, other: vec4<u32>, present: bool) {
    let delta = separation(here, other.xyz);
    if present && dot(delta, delta) < range.grid.radius * range.grid.radius && other.w != site.atom {
        append(site, other.w);
    }
}

fn search_bins(site: Site, here: vec3<u32>, images: vec3<i32>, first_bin: u32, end_bin: u32) {
    let end = bin_starts[end_bin];
    var slot = bin_starts[first_bin];
    // In an orthogonal cell no image is nearer than the one that subtraction gives.
    if TRICLINIC && any(images > vec3(0)) {
        for (; slot < end; slot++) {
            let other = binned[slot];
            if other.w != site.atom && has_image_near(here, other.xyz, images) {
                append(site, other.w);
            }
        }
    }
    // Four loads are in flight at a time. `binned` has spare entries for those past the end.
    for (; slot < end; slot += 4u) {
        let others = array(binned[slot], binned[slot + 1u], binned[slot + 2u], binned[slot + 3u]);
        consider(site, here, others[0], true);
        consider(site, here, others[1], slot + 1u < end);
        consider(site, here, others[2], slot + 2u < end);
        consider(site, here, others[3], slot + 3u < end);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn build(invocation: Invocation) {
    let site = locate(invocation);
    let grid = range.grid;
    let periods = grid.radius * words_per_width(this_system().geometry) * 0x1p-32f;
    // The last term is zero. Without it, lavapipe sees that loops depend on the cell alone, and compiles the
    // kernel anew for each shape of the cell.
    let images = vec3<i32>(periods + 0.501) + i32(anchors[site.atom].w >> 31u);
    if !site.live {
        return;
    }
    let here = anchors[site.atom].xyz;

    let around = bins_around(grid, here, periods);
    let first = around.first;
    let span = around.span;
    let past_x = first.x + span.x;
    for (var z = 0u; z < span.z; z++) {
        for (var y = 0u; y < span.y; y++) {
            let row = row_among(grid, around, y, z);
            search_bins(site, here, images, row + first.x, row + min(past_x, grid.bins.x));
            if past_x > grid.bins.x {
                search_bins(site, here, images, row, row + past_x - grid.bins.x);
            }
        }
    }
    while found % 4u != 0u {
        append(site, site.atom);
    }
    let chunks = found / 4u;
    list_lengths[site.atom] = min(chunks, range.list_capacity);
    if chunks > range.list_capacity {
        atomicMax(&status.list_needed, chunks);
        halt_now(LIST_IS_FULL);
    }
}

// Builds the lists of build.wgsl with many threads for each atom, in a system too small to keep a GPU busy otherwise. Lanes share out the
// rows of bins and the entries in each, and append what they find as they find it.

// The lanes that share a row.
const ALONG = 8u;

// The same buffer as `list`.
var<storage, read_write> list_words: array<u32>;

// For each of a workgroup's atoms.
var<workgroup> found: array<atomic<u32>, GROUP_SIZE / ALONG>;

fn write_entry(site: Site, place: u32, other: u32) {
    if place / 4u < range.list_capacity {
        list_words[4u * list_index(site, place / 4u) + place % 4u] = other;
    }
}

fn append_from_bins(site: Site, images: vec3<i32>, first_bin: u32, end_bin: u32) {
    let end = bin_starts[end_bin];
    for (var slot = bin_starts[first_bin] + 4u * (site.lane % ALONG); slot < end; slot += 4u * ALONG) {
        let mask = without_excluded(site, slot, near_ones(own_anchor.xyz, images, slot, min(end - slot, 4u)));
        for (var left = mask; left != 0u; left &= left - 1u) {
            let other = binned[slot + firstTrailingBit(left)].w;
            if other != site.atom {
                write_entry(site, atomicAdd(&found[site.local / LANES], 1u), other);
            }
        }
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn build_in_lanes(invocation: Invocation) {
    let site = locate(invocation);
    let search = begin_search(site);
    let first = search.around.first;
    let span = search.around.span;
    let rows = select(0u, span.y * span.z, site.live && search.is_wanted);
    for (var rank = site.lane / ALONG; rank < rows; rank += LANES / ALONG) {
        let row = row_among(range.grid, search.around, rank % span.y, rank / span.y);
        append_from_bins(site, search.images, row + first.x, row + min(first.x + span.x, range.grid.bins.x));
        if first.x + span.x > range.grid.bins.x {
            append_from_bins(site, search.images, row, row + first.x + span.x - range.grid.bins.x);
        }
    }
    workgroupBarrier();
    if leads(site) {
        var length = atomicLoad(&found[site.local / LANES]);
        for (; length % 4u != 0u; length++) {
            write_entry(site, length, site.atom);
        }
        end_list(site, length / 4u);
    }
}

// Builds each atom's list of the other atoms whose anchors have an image within `grid.radius` of its own. Entries are
// written four at a time, and the last four are padded with the atom's own index.

var<storage, read> bin_starts: array<u32>;
var<storage, read> binned: array<vec4<u32>>;
var<storage, read> anchors: array<vec4<u32>>;
var<storage, read> motions: array<Motion>;
var<storage, read_write> list: array<vec4<u32>>;
var<storage, read_write> list_lengths: array<u32>;

// Threads find their neighbours at different turns, so writing each as it is found would keep the others waiting. They are
// first marked, 32 entries of `binned` to a mask, and then all threads write together.
struct Marks {
    first_slot: u32,
    mask: u32,
}

const MOST_MASKS = 24u;
var<private> stack: array<Marks, MOST_MASKS>;
var<private> stacked: u32;
// The marks that are being written, and how many there are in all.
var<private> top: Marks;
var<private> marked: u32;
var<private> chunks: u32;
// Where the atom itself is in `binned`.
var<private> own_slot: u32;
var<private> own_anchor: vec4<u32>;
// A bit for each atom type that it acts with. Types that are 32 apart share one.
var<private> seen_types: u32;

// Takes a mark off, and returns its atom.
fn next_marked(site: Site) -> u32 {
    if top.mask == 0u && stacked > 0u {
        stacked--;
        top = stack[stacked];
    }
    let bit = firstLeadingBit(top.mask | 1u);
    let other = select(binned[top.first_slot + bit].w, site.atom, top.mask == 0u);
    top.mask &= ~(1u << bit);
    return other;
}

// Writes whole chunks until at most `left` marks are left.
fn write_marked(site: Site, left: u32) {
    for (; marked > left; marked -= min(marked, 4u)) {
        let chunk = vec4(next_marked(site), next_marked(site), next_marked(site), next_marked(site));
        if chunks < range.list_capacity {
            list[list_index(site, chunks)] = chunk;
        }
        chunks++;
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

// Its lowest bit is whether the atom may act with an entry of `binned`. Past the last entry, an index may be stale.
fn type_bit(there: vec4<u32>) -> u32 {
    if SOME_TYPES {
        return seen_types >> (anchors[min(there.w, this_system().slots - 1u)].w & 31u);
    }
    return 1u;
}

// Shifts in a bit that says whether an anchor is in range: the sign of the square of its distance less that of the radius.
fn with_bit_for(mask: u32, here: vec3<u32>, there: vec4<u32>) -> u32 {
    let delta = separation(here, there.xyz);
    let excess = fma(delta.x, delta.x, fma(delta.y, delta.y, fma(delta.z, delta.z, -range.grid.radius * range.grid.radius)));
    return (mask << 1u) + ((bitcast<u32>(excess) >> 31u) & type_bit(there));
}

// A bit for each of `count` entries of `binned` that is in range.
fn near_ones(here: vec3<u32>, images: vec3<i32>, first: u32, count: u32) -> u32 {
    var mask = 0u;
    // In an orthogonal cell no image is nearer than the one that subtraction gives.
    if TRICLINIC && any(images > vec3(0)) {
        for (var rank = 0u; rank < count; rank++) {
            mask |= (u32(has_image_near(here, binned[first + rank].xyz, images)) & type_bit(binned[first + rank])) << rank;
        }
        return mask;
    }
    // Four loads are in flight at a time. `binned` has spare entries for those past the end.
    for (var end = first + (count + 3u) / 4u * 4u; end > first; end -= 4u) {
        let others = array(binned[end - 1u], binned[end - 2u], binned[end - 3u], binned[end - 4u]);
        mask = with_bit_for(with_bit_for(mask, here, others[0]), here, others[1]);
        mask = with_bit_for(with_bit_for(mask, here, others[2]), here, others[3]);
    }
    return mask & (0xffffffffu >> (32u - count));
}

// Whether any of `system.exclusions` is in use, and whether the list is for only some pairs of atom types, and whether
// there are more types than `seen_types` tells apart.
override EXCLUDES = false;
override SOME_TYPES = false;
override MANY_TYPES = false;
const ANY_TYPE = 0xffffffffu;

fn is_excluded(atom: u32, other: u32) -> bool {
    let groups = vec2(motions[atom].groups, motions[other].groups);
    let types = vec2(anchors[atom].w, anchors[other].w) & vec2(0xffu);
    for (var index = 0u; index < 32u && system.exclusions[index].x != 0u; index++) {
        let rule = system.exclusions[index];
        if all((groups & rule.xy) != vec2(0u)) && (rule.z == ANY_TYPE || all(types == rule.zw)) {
            return true;
        }
        if all((groups & rule.yx) != vec2(0u)) && (rule.z == ANY_TYPE || all(types == rule.wz)) {
            return true;
        }
    }
    return false;
}

// Some marks of the entries of `binned` from `first` on, less those of atoms that this one does not see.
fn without_excluded(site: Site, first: u32, mask: u32) -> u32 {
    var kept = mask;
    for (var left = mask; (EXCLUDES || MANY_TYPES) && left != 0u; left &= left - 1u) {
        let bit = firstTrailingBit(left);
        let other = binned[first + bit].w;
        let is_unseen = (MANY_TYPES && !term_acts_between(own_anchor, anchors[other])) || (EXCLUDES && is_excluded(site.atom, other));
        kept &= ~(u32(is_unseen) << bit);
    }
    return kept;
}

fn find_own_slot(site: Site, here: vec3<u32>) {
    let bin = bin_of(range.grid, here);
    let key = row_start(range.grid, bin.y, bin.z) + bin.x;
    let end = bin_starts[key + 1u];
    for (own_slot = bin_starts[key]; own_slot < end && binned[own_slot].w != site.atom; own_slot++) {}
}

fn search_bins(site: Site, here: vec3<u32>, images: vec3<i32>, first_bin: u32, end_bin: u32) {
    let end = bin_starts[end_bin];
    for (var slot = bin_starts[first_bin]; slot < end; slot += 32u) {
        let own_bit = select(0u, 1u << ((own_slot - slot) & 31u), own_slot - slot < 32u);
        let mask = without_excluded(site, slot, near_ones(here, images, slot, min(end - slot, 32u)) & ~own_bit);
        if mask != 0u {
            stack[stacked] = Marks(slot, mask);
            stacked++;
            marked += countOneBits(mask);
            if stacked == MOST_MASKS {
                write_marked(site, 3u);
            }
        }
    }
}

// Where an atom looks for its neighbours.
struct Search {
    images: vec3<i32>,
    around: BinBlock,
    // False if the list is not for the atom's type.
    is_wanted: bool,
}

fn begin_search(site: Site) -> Search {
    own_anchor = anchors[site.atom];
    let acts = range.types.acts[2u * (own_anchor.w & 0xffu)] | range.types.acts[2u * (own_anchor.w & 0xffu) + 1u];
    seen_types = acts.x | acts.y | acts.z | acts.w;
    let periods = range.grid.radius * words_per_width(this_system().geometry) * 0x1p-32f;
    // The last term is zero. Without it, lavapipe sees that loops depend on the cell alone, and compiles the
    // kernel anew for each shape of the cell.
    let images = vec3<i32>(periods + 0.501) + i32(own_anchor.w >> 31u);
    return Search(images, bins_around(range.grid, own_anchor.xyz, periods), !SOME_TYPES || term_has(own_anchor));
}

fn end_list(site: Site, length: u32) {
    list_lengths[site.atom] = min(length, range.list_capacity);
    if length > range.list_capacity {
        atomicMax(&status.list_needed[range.walk], length);
        halt_now(LIST_IS_FULL);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn build(invocation: Invocation) {
    let site = locate(invocation);
    let search = begin_search(site);
    if !site.live {
        return;
    }
    if !search.is_wanted {
        end_list(site, 0u);
        return;
    }
    let here = own_anchor.xyz;
    find_own_slot(site, here);
    let grid = range.grid;
    let first = search.around.first;
    let span = search.around.span;
    let past_x = first.x + span.x;
    for (var z = 0u; z < span.z; z++) {
        for (var y = 0u; y < span.y; y++) {
            let row = row_among(grid, search.around, y, z);
            search_bins(site, here, search.images, row + first.x, row + min(past_x, grid.bins.x));
            if past_x > grid.bins.x {
                search_bins(site, here, search.images, row, row + past_x - grid.bins.x);
            }
        }
    }
    write_marked(site, 0u);
    end_list(site, chunks);
}

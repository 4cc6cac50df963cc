// Goes through the neighbours within the cutoff straight from an atom's list, in a cell of any thickness. The kernel gives
//     fn cutoff_squared(centre: u32, end: u32) -> f32    for two elements.

var<storage, read> positions: array<vec4<u32>>;
var<storage, read> list: array<vec4<u32>>;
var<storage, read> list_lengths: array<u32>;
var<storage, read> neighbors: array<u32>;

struct End {
    atom: u32,
    element: u32,
    // From the centre to this end, and the square of that.
    delta: vec3<f32>,
    square: f32,
    // Whether it is another atom, and in range. If not, its square is the cutoff's, at which any function is finite.
    counts: bool,
}

// The bits of the smallest square.
var<private> nearest_square: u32 = 0x7f800000u;

fn end_at(here: vec4<u32>, other: u32, there: vec4<u32>, delta: vec3<f32>, is_another: bool) -> End {
    let limit = cutoff_squared(term_element(here), term_element(there));
    let counts = is_another & (limit > dot(delta, delta));
    let square = select(system.cutoff * system.cutoff, dot(delta, delta), counts);
    nearest_square = min(nearest_square, bitcast<u32>(square));
    return End(other, term_element(there), delta, square, counts);
}

// Atoms in one place have no direction between them, and what a GPU makes of that is not defined.
fn check_overlaps(site: Site) {
    if FINDS_OVERLAPS && nearest_square < bitcast<u32>(1e-12 * system.cutoff * system.cutoff) {
        fail_now(OUT_OF_RANGE, site.atom);
    }
}

// How far `next_end` has come: the entries that this lane has taken, the latest, and those of its images that are left.
var<private> entries_taken: u32;
var<private> listed_atom: u32;
var<private> listed_images: Images;
var<private> next_shift: vec3<i32>;
var<private> has_images: bool;
var<private> listed_position: vec4<u32>;
// The two entries after that, and the position of the first, which are asked for early.
var<private> atoms_ahead: vec2<u32>;
var<private> position_ahead: vec4<u32>;

// Past the list's end there is the atom itself.
fn listed_at(site: Site, turn: u32, listed: u32) -> u32 {
    let entry = site.lane + LANES * turn;
    return select(site.atom, list[list_index(site, min(entry / 4u, range.list_capacity - 1u))][entry % 4u], listed > entry);
}

fn take_entry(site: Site, listed: u32) {
    if entries_taken == 0u {
        atoms_ahead = vec2(listed_at(site, 0u, listed), listed_at(site, 1u, listed));
        position_ahead = positions[atoms_ahead.x];
    }
    listed_atom = atoms_ahead.x;
    listed_position = position_ahead;
    position_ahead = positions[atoms_ahead.y];
    atoms_ahead = vec2(atoms_ahead.y, listed_at(site, entries_taken + 2u, listed));
    entries_taken++;
}

// This lane's next neighbour. After the last comes one that does not count.
fn next_end(site: Site, here: vec4<u32>) -> End {
    let listed = 4u * list_lengths[site.atom];
    var end = End();
    while !end.counts {
        if !has_images {
            // In a thin cell, the entry past the last stands for the atom itself, whose own images may be in range.
            let entry = site.lane + LANES * entries_taken;
            if !site.live || entry >= listed + u32(THIN) {
                check_overlaps(site);
                break;
            }
            take_entry(site, listed);
            let is_own = THIN && entry == listed;
            if THIN {
                listed_images = images_within(range.grid.radius, here.xyz, listed_position.xyz);
                next_shift = listed_images.first;
                // A list is padded with its own atom.
                has_images = all(next_shift <= listed_images.last) && (listed_atom != site.atom || (is_own && term_acts_between(here, here)));
            }
        }
        let there = listed_position;
        if !THIN {
            end = end_at(here, listed_atom, there, separation(here.xyz, there.xyz), listed_atom != site.atom);
        } else if has_images {
            end = end_at(here, listed_atom, there, image_separation(here.xyz, there.xyz, next_shift), listed_atom != site.atom || any(next_shift != vec3(0)));
            let ends_row = next_shift.x == listed_images.last.x;
            let ends_layer = ends_row && next_shift.y == listed_images.last.y;
            next_shift = select(next_shift + vec3(1, i32(ends_row), i32(ends_layer)), listed_images.first, vec3(ends_row, ends_layer, false));
            has_images = next_shift.z <= listed_images.last.z;
        }
    }
    return end;
}

// Common-neighbour analysis of the first 12 or 14 of `nearest`, as in src/measure/computes/common_neighbors.rs.

const OTHER = 0u;
const FCC = 1u;
const HCP = 2u;
const BCC = 3u;
const ICOSAHEDRAL = 4u;

// For each neighbour, a bit for each other that it is bonded to.
var<private> bonded: array<u32, 14>;

fn square_between(one: u32, other: u32) -> f32 {
    let delta = nearest[one].xyz - nearest[other].xyz;
    return dot(delta, delta);
}

// Whether the bonds among some neighbours form one cluster.
fn hang_together(linked: u32) -> bool {
    var reached = linked & (0u - linked);
    for (var done = 0u; done != reached;) {
        let next = firstTrailingBit(reached & ~done);
        done |= 1u << next;
        reached |= bonded[next] & linked;
    }
    return reached == linked;
}

// With `by_rings`, as many bonds as common neighbours must give each of those two, and otherwise they must hang together.
fn pattern(count: u32, square_cutoff: f32, by_rings: bool) -> u32 {
    for (var one = 0u; one < count; one++) {
        var mask = 0u;
        for (var other = 0u; other < count; other++) {
            mask |= u32(other != one && square_between(one, other) < square_cutoff) << other;
        }
        if countOneBits(mask) < 4u || countOneBits(mask) > 6u {
            return OTHER;
        }
        bonded[one] = mask;
    }
    // Four bits for each signature: 421, 422, 444, 555 and 666.
    var signatures = 0u;
    for (var one = 0u; one < count; one++) {
        let shared_ones = bonded[one];
        var ends = 0u;
        var most = 0u;
        var linked = 0u;
        for (var left = shared_ones; left != 0u; left &= left - 1u) {
            let links = bonded[firstTrailingBit(left)] & shared_ones;
            ends += countOneBits(links);
            most = max(most, countOneBits(links));
            linked |= links;
        }
        let size = countOneBits(shared_ones);
        if size == 4u && ends == 4u {
            signatures += 1u << (4u * (most - 1u));
        } else if ends == 2u * size && select(hang_together(linked), most == 2u, by_rings) {
            signatures += 1u << (4u * (size - 2u));
        } else {
            return OTHER;
        }
    }
    let close_packed = select(select(OTHER, HCP, signatures == 0x66u), FCC, signatures == 0xcu);
    return select(select(close_packed, ICOSAHEDRAL, signatures == 0xc000u), BCC, signatures == 0x80600u);
}

// The paths of bonds between two atoms, which weaken their E_LJ.

// A path i-k-l-j, by its product of w, its number of bonds, and the slots of k at i and of l at j. With two bonds l is k.
struct Path {
    strength: f32,
    length: u32,
    slots: vec2<u32>,
}

fn has_bond(atom: u32, other: u32) -> bool {
    var is_found = false;
    for (var slot = 0u; slot < bond_count(atom); slot++) {
        is_found |= bond_at(atom, slot).atom == other;
    }
    return is_found;
}

// It goes out from both ends, so it needs the bonds of no third atom until it has found a path. Threads search apart for a k and an l
// that are near each other, and then weigh their paths together.
fn strongest_path(i: Node, direct: Leg) -> Path {
    let j = direct.end;
    var best = Path(direct.weight.x, 1u, vec2(0u));
    let legs = vec2(bond_count(i.atom), bond_count(j.atom));
    var next = vec2(0u, select(0u, legs.y, legs.x == 0u));
    while best.strength < 1.0 {
        var slots = next;
        var is_near = false;
        while !is_near && next.y < legs.y {
            slots = next;
            next = select(vec2(0u, next.y + 1u), vec2(next.x + 1u, next.y), legs.x > next.x + 1u);
            let to_k = bond_at(i.atom, slots.x);
            let to_l = bond_at(j.atom, slots.y);
            let between = j.place + to_l.delta - to_k.delta;
            let longest = pair_row(to_k.element, to_l.element, SWITCHES).x;
            is_near = longest * longest > dot(between, between);
        }
        if !is_near {
            break;
        }
        let k = leg_of(i, slots.x);
        let l = leg_of(j, slots.y);
        var path = Path(k.weight.x * l.weight.x, 2u, slots);
        if !is_same(k.end, l.end) {
            let is_path = has_bond(k.end.atom, l.end.atom) && !is_same(k.end, j) && !is_same(l.end, i);
            path.strength *= select(0.0, link_between(k.end, l.end).weight.x, is_path);
            path.length = 3u;
        }
        if path.strength > best.strength || (path.strength == best.strength && best.length > path.length) {
            best = path;
        }
    }
    return best;
}

fn link_between(k: Node, l: Node) -> Leg {
    return leg_to(k, Bond(l.atom, l.element, l.place - k.place));
}

// Adds the forces that act through the w of a path, given the derivative of the energy by their product.
fn add_path(path: Path, direct: Leg, weight: f32) {
    if path.strength == 0.0 {
        return;
    }
    if path.length == 1u {
        add_stretch(first, direct, weight * direct.weight.y);
        return;
    }
    let k = leg_of(first, path.slots.x);
    let l = leg_of(second, path.slots.y);
    var link = Leg(l.end, vec3(0.0), 0.0, 0.0, vec2(1.0, 0.0));
    if path.length == 3u {
        link = link_between(k.end, l.end);
    }
    let by_k = weight * k.weight.y * link.weight.x * l.weight.x * k.direction;
    let by_link = weight * k.weight.x * link.weight.y * l.weight.x * link.direction;
    let by_l = weight * k.weight.x * link.weight.x * l.weight.y * l.direction;
    let is_short = path.length == 2u;
    let gradients = mat3x3(-by_l, by_k + select(-by_link, by_l, is_short), select(by_l + by_link, vec3(0.0), is_short));
    add_term(path.length + 1u, first, second, k.end, l.end, gradients, middle());
}

// Ends a pair with a part of its E_LJ, and that part's derivative by the distance.
fn end_dispersion(direct: Leg, energy: vec2<f32>) {
    add_energy(energy.x);
    pair_energies.y += energy.x;
    add_stretch(first, direct, energy.y);
    end_pair();
}

// This lane's next pair that the atom owns. Threads search apart, and then do the costly part together.
fn next_owned(site: Site, here: vec4<u32>) -> End {
    var end = End();
    for (var searches = true; searches; searches = end.counts && !owns(here.xyz, positions[end.atom].xyz, end.delta)) {
        end = next_end(site, here);
    }
    return end;
}

// The atoms around a pair i-j as a network of bonds, and the way in which terms among them are shared out. One thread works out all
// that belongs to a pair, between `begin_pair` and `end_pair`. It meets atoms in the order of the table of bonds, so it may sum floats.

var<storage, read> bonds: array<vec4<u32>>;

struct Node {
    atom: u32,
    element: u32,
    // From i.
    place: vec3<f32>,
}

// A bond as one of its atoms sees it.
struct Leg {
    end: Node,
    direction: vec3<f32>,
    r: f32,
    inverse_r: f32,
    // w.
    weight: vec2<f32>,
}

fn leg_to(start: Node, bond: Bond) -> Leg {
    let lengths = length_and_inverse(dot(bond.delta, bond.delta));
    let end = Node(bond.atom, known(bond.element), start.place + bond.delta);
    return Leg(end, bond.delta * lengths.y, lengths.x, lengths.y, bond_weight(start.element, bond.element, lengths.x));
}

fn leg_of(start: Node, slot: u32) -> Leg {
    return leg_to(start, bond_at(start.atom, slot));
}

// In a small cell, two nodes can be images of one atom.
fn is_same(one: Node, other: Node) -> bool {
    let gap = one.place - other.place;
    return one.atom == other.atom && dot(gap, gap) < 1e-2;
}

// Whether it is for an atom to work out its pair with another, rather than for that other. The places decide, since the order of the
// atoms may not. Between images of one atom, a direction that no edge of a cell is across does.
fn owns(here: vec3<u32>, there: vec3<u32>, delta: vec3<f32>) -> bool {
    if all(here == there) {
        return dot(delta, vec3(1.0, 0.6180339887, 0.4142135624)) > 0.0;
    }
    return select(select(there.z > here.z, there.y > here.y, here.y != there.y), there.x > here.x, here.x != there.x);
}

// The pair, and what has been found for it so far.
var<private> first: Node;
var<private> second: Node;
var<private> first_gradient: vec3<f32>;
var<private> second_gradient: vec3<f32>;
var<private> pair_virial: Tensor;
// The whole, E_LJ and E_torsion.
var<private> pair_energies: vec3<f32>;
// The same over all this thread's pairs.
var<private> own_energies: Sum;
var<private> own_virial: TensorSum;

fn begin_pair(i: Node, j: Node) {
    first = i;
    second = j;
    first_gradient = vec3(0.0);
    second_gradient = vec3(0.0);
    pair_virial = Tensor();
    pair_energies = vec3(0.0);
}

// One atom's part in a term, given the term's gradient by its place, its share of the term's virial, and the mean place of the
// term's energy.
fn act_on(node: Node, gradient: vec3<f32>, share: Tensor, centroid: vec3<f32>) {
    if FORCES {
        if node.atom == first.atom {
            first_gradient += gradient;
        } else if node.atom == second.atom {
            second_gradient += gradient;
        } else {
            deposit_force(node.atom, -gradient);
        }
    }
    if VIRIAL == TOTAL {
        pair_virial = tensor_mix(pair_virial, -1.0, outer(node.place, gradient));
    }
    if VIRIAL >= PER_ATOM {
        var own = share;
        if VIRIAL == CENTROID {
            own = outer(centroid - node.place, gradient);
        }
        deposit_virial(node.atom, own);
    }
}

// Adds the forces of a term of up to four atoms, who share its virial equally. Its gradients by the places of all but the first are
// the columns.
fn add_term(count: u32, a: Node, b: Node, c: Node, d: Node, gradients: mat3x3<f32>, centroid: vec3<f32>) {
    let sum = tensor_mix(tensor_mix(outer(b.place - a.place, gradients[0]), 1.0, outer(c.place - a.place, gradients[1])), 1.0, outer(d.place - a.place, gradients[2]));
    let share = tensor_mix(Tensor(), -1.0 / f32(count), sum);
    var nodes = array(a, b, c, d);
    var by_places = array(-gradients[0] - gradients[1] - gradients[2], gradients[0], gradients[1], gradients[2]);
    // Only the kernel of every step is worth the time that a compiler takes to unroll this.
    for (var index = select(tick.zero, 0u, FORCES); index < count; index++) {
        act_on(nodes[index], by_places[index], share, centroid);
    }
}

// The mean place of the pair's own energy.
fn middle() -> vec3<f32> {
    return 0.5 * second.place;
}

// Adds the force of a part of the pair's energy that depends on one distance.
fn add_stretch(start: Node, leg: Leg, slope: f32) {
    if slope != 0.0 {
        add_term(2u, start, leg.end, start, start, mat3x3(slope * leg.direction, vec3(0.0), vec3(0.0)), middle());
    }
}

// Adds an energy that goes half to each atom of the pair.
fn add_energy(energy: f32) {
    pair_energies.x += energy;
    if ENERGY == PER_ATOM {
        deposit_energy(first.atom, 0.5 * energy);
        deposit_energy(second.atom, 0.5 * energy);
    }
}

fn end_pair() {
    if FORCES {
        deposit_force(first.atom, -first_gradient);
        deposit_force(second.atom, -second_gradient);
    }
    if ENERGY == TOTAL {
        own_energies = sum_add(own_energies, vec4(pair_energies, 0.0));
    }
    if VIRIAL == TOTAL {
        own_virial = tensor_add(own_virial, pair_virial);
    }
}

// Every thread must call it at the end.
fn finish_pairs(site: Site) {
    var energies = vec4(0.0);
    var virial = Tensor();
    if ENERGY == TOTAL {
        energies = lane_total(site.local, own_energies);
    }
    if VIRIAL == TOTAL {
        virial = Tensor(lane_total(site.local, own_virial.diagonal).xyz, lane_total(site.local, own_virial.shear).xyz, vec3(0.0));
    }
    if leads(site) {
        count_totals(site, energies.x, virial);
        count_part(site, 0u, energies.y);
        count_part(site, 1u, energies.z);
    }
    finish_walk(site);
}

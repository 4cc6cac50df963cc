//! A centre and its neighbours as a network of bonds, and the way in which terms among them are shared out.

use std::cell::OnceCell;

use glam::DVec3;

use super::{Pair, Parameters};
use crate::potential::radial::Radial;
use crate::potential::terms::{End, Neighbor, Terms, View};

/// The centre, or a neighbour's place counted from 1.
pub(super) type Node = usize;
pub(super) const CENTRE: Node = 0;

/// A bond as one of its atoms sees it.
pub(super) struct Bond {
    pub end: Node,
    pub direction: DVec3,
    pub r: f64,
    /// w.
    pub weight: Radial,
}

pub(super) struct Cluster<'a> {
    pub parameters: &'a Parameters,
    view: View<'a>,
    nodes: Vec<Neighbor>,
    /// Each node's, found when they are first wanted.
    bonds: Vec<OnceCell<Vec<Bond>>>,
}

impl<'a> Cluster<'a> {
    pub fn new(parameters: &'a Parameters, view: View<'a>, centre: u32, neighbors: &[Neighbor]) -> Self {
        let nodes =
            [&[Neighbor { element: centre, atom: view.centre(), delta: DVec3::ZERO }], neighbors].concat();
        Self { parameters, view, bonds: nodes.iter().map(|_| OnceCell::new()).collect(), nodes }
    }

    pub fn element(&self, node: Node) -> usize {
        self.nodes[node].element as usize
    }

    /// From the centre.
    pub fn place(&self, node: Node) -> DVec3 {
        self.nodes[node].delta
    }

    pub fn pair(&self, [one, other]: [Node; 2]) -> &'a Pair {
        &self.parameters.pairs[self.element(one) + self.element(other)]
    }

    pub fn joins(&self, nodes: [Node; 2]) -> bool {
        self.view.joins(nodes.map(|node| self.nodes[node].atom))
    }

    /// Whether it is for this centre to add the terms of its pair with a node, rather than for that node in its turn.
    pub fn owns(&self, node: Node) -> bool {
        // Between images of one atom, a direction that no edge of a cell is across decides.
        let (Neighbor { atom, delta, .. }, own) = (self.nodes[node], self.view.centre());
        own < atom || (own == atom && delta.dot(DVec3::new(1.0, 0.6180339887, 0.4142135624)) > 0.0)
    }

    pub fn bonds(&self, node: Node) -> &[Bond] {
        let (start, switches) =
            (self.place(node), [0, 1].map(|other| self.parameters.pairs[self.element(node) + other].bond));
        let bond = |end: Node| {
            let (delta, switch) = (self.place(end) - start, switches[self.element(end)]);
            let r =
                (delta.length_squared() < switch.end * switch.end && end != node && self.joins([node, end]))
                    .then(|| delta.length())?;
            Some(Bond { end, direction: delta / r, r, weight: switch.cosine(r) })
        };
        self.bonds[node].get_or_init(|| (0..self.nodes.len()).filter_map(bond).collect())
    }

    /// For each node within three bonds of the centre: the nodes of the path with the largest product of w, and that product.
    pub fn strongest_paths(&self) -> Vec<(Vec<Node>, f64)> {
        let (mut paths, mut first_of_length) = (vec![(vec![CENTRE], 1.0)], 0);
        for _ in 0..3 {
            let longer = paths[first_of_length..].iter().flat_map(|(nodes, strength): &(Vec<Node>, f64)| {
                let onward =
                    self.bonds(nodes[nodes.len() - 1]).iter().filter(|bond| !nodes.contains(&bond.end));
                onward.map(move |bond| ([&nodes[..], &[bond.end]].concat(), strength * bond.weight.0))
            });
            let longer: Vec<_> = longer.collect();
            first_of_length = paths.len();
            paths.extend(longer);
        }
        // Of paths that are equally strong, the shortest stays first.
        paths.sort_by(|(one, first), (other, second)| {
            one.last().cmp(&other.last()).then(second.total_cmp(first))
        });
        paths.dedup_by_key(|(nodes, _)| nodes.last().copied());
        paths
    }

    /// Adds a term whose virial some nodes share equally, given its gradient by the place of each. They share its energy too, unless
    /// it belongs to the pair of the centre and a `partner`.
    pub fn add(
        &self,
        partner: Option<Node>,
        energy: f64,
        gradients: &[(Node, DVec3)],
        terms: &mut Terms<'_>,
    ) {
        let share = (gradients.len() as f64).recip();
        let shares = [if partner.is_some() { 0.0 } else { share }, share];
        let all = gradients
            .iter()
            .map(|&(node, gradient)| (node, gradient, shares))
            .chain(partner.map(|node| (node, DVec3::ZERO, [0.5, 0.0])));
        let (mut ends, mut count) = ([End { neighbor: 0, gradient: DVec3::ZERO, shares }; 5], 0);
        for (node, gradient, shares) in all.filter(|&(node, ..)| node != CENTRE) {
            ends[count] = End { neighbor: node - 1, gradient, shares };
            count += 1;
        }
        terms.add(energy, &ends[..count]);
    }

    /// Adds the energy of the centre's pair with a node, and its derivative by their distance alone.
    pub fn add_stretch(&self, partner: Node, (energy, slope): Radial, terms: &mut Terms<'_>) {
        let gradient = slope / self.place(partner).length() * self.place(partner);
        self.add(Some(partner), energy, &[(CENTRE, -gradient), (partner, gradient)], terms);
    }

    /// Adds what acts through the w of a path, given the derivative of the energy of its two ends by the logarithm of each.
    pub fn add_path(&self, nodes: &[Node], by_logarithm: f64, terms: &mut Terms<'_>) {
        let mut gradients: Vec<_> = nodes.iter().map(|&node| (node, DVec3::ZERO)).collect();
        for (step, ends) in nodes.windows(2).enumerate() {
            for bond in self.bonds(ends[0]).iter().filter(|bond| bond.end == ends[1] && bond.weight.0 > 0.0) {
                let gradient = by_logarithm * bond.weight.1 / bond.weight.0 * bond.direction;
                (gradients[step].1, gradients[step + 1].1) = (gradients[step].1 - gradient, gradient);
            }
        }
        self.add(nodes.last().copied(), 0.0, &gradients, terms);
    }
}

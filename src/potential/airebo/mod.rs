//! Hydrocarbons: `rebo` (Brenner et al., J. Phys.: Condens. Matter 14, 783, 2002), `airebo` (Stuart et al., J. Chem. Phys. 112, 6472,
//! 2000) and `airebo/morse` (O'Connor et al., J. Chem. Phys. 142, 024903, 2015). The names are those of Stuart's appendix.
//!
//! ```text
//! E       = Σ_i Σ_{j>i} (E_REBO + E_LJ + E_torsion)
//! E_REBO  = w(r) [(1 + Q/r) A exp(−α r) − b Σ_n B_n exp(−β_n r)]
//! E_LJ    = C V(r) [1 − S_r(r) + S_r(r) S_b(b*)],    C = 1 − the largest product of w along a path of up to three bonds
//! ```
//!
//! The bond order b, its stand-in b* for atoms that are not bonded, and the torsion are in `order.rs` and `dihedrals.rs`.

mod cluster;
mod dihedrals;
mod file;
#[cfg(test)]
pub(crate) mod invented;
mod kernels;
mod order;
mod splines;

use std::sync::Arc;

use self::cluster::{CENTRE, Cluster, Node};
use self::order::Order;
use self::splines::{Angular, Correction, Tricubic};
use super::pair::{lennard_jones, morse};
use super::radial::{Radial, Switch, decay, inverse_power, product, sum};
use super::terms::{Neighbor, Terms};
use super::{Context, Mapping, Modifiers, PairStyle, Potential, TypePairs, Walk, no_coefficients};
use crate::error::{Result, bail, ensure, error};
use crate::text::{integer, number};

/// The elements. The sum of two is their pair's place in tables.
const CARBON: usize = 0;
const HYDROGEN: usize = 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Variant {
    Rebo,
    Airebo,
    Morse,
}

/// All that a file has.
struct Parameters {
    /// CC, CH and HH.
    pairs: [Pair; 3],
    /// The counts over which a neighbour ceases to be conjugated, and over which g goes from its low set to its high one.
    conjugation: Switch,
    crowding: Switch,
    /// At carbon for low and for high coordination, and at hydrogen.
    angular: [Angular; 3],
    /// P at carbon, for a bond to each element.
    corrections: [Correction; 2],
    /// π for each pair, and T.
    radicals: [Tricubic; 3],
    rotation: Tricubic,
}

#[derive(Clone, Copy, Default)]
struct Pair {
    /// w, and w′.
    bond: Switch,
    dihedral_bond: Switch,
    q: f64,
    repulsion: [f64; 2],
    attraction: [[f64; 2]; 3],
    /// ρ in λ.
    rho: f64,
    /// S_r and S_b.
    near: Switch,
    bonding: Switch,
    epsilon: f64,
    sigma: f64,
    /// ε, α and r_eq, if V is Morse's.
    morse: Option<[f64; 3]>,
    /// ε for a dihedral with this pair at its ends.
    torsion: f64,
}

/// What `pair_style` says.
#[derive(Clone, Copy, Default)]
struct Settings {
    /// V ends at so many σ, and is switched off over so many.
    cutoff: f64,
    switch: Switch,
    has_dispersion: bool,
    has_torsion: bool,
}

struct Style {
    variant: Variant,
    settings: Settings,
    read: Option<(Mapping, Arc<Parameters>)>,
}

struct Airebo {
    /// Its elements are always carbon and hydrogen.
    mapping: Mapping,
    parameters: Arc<Parameters>,
    settings: Settings,
}

pub(super) fn style(variant: Variant) -> Box<dyn PairStyle> {
    Box::new(Style { variant, settings: Settings::default(), read: None })
}

impl PairStyle for Style {
    fn settings(&mut self, words: &[&str]) -> Result<()> {
        if self.variant == Variant::Rebo {
            ensure!(words.is_empty(), "`pair_style rebo` takes no settings, so not `{}`", words.join(" "));
            return Ok(());
        }
        let (cutoff, flags, start) = match *words {
            [cutoff] => (cutoff, ["1"; 2], None),
            [cutoff, first, second] => (cutoff, [first, second], None),
            [cutoff, first, second, start] => {
                (cutoff, [first, second], Some(number(start, "the start of the switch")?))
            }
            _ => bail!(
                "this pair style takes a cutoff in units of sigma, and perhaps flags for its Lennard-Jones and torsion terms"
            ),
        };
        let (cutoff, [has_dispersion, has_torsion]) =
            (number(cutoff, "the cutoff")?, flags.map(|word| integer(word, "a term's flag", 0..=1)));
        let switch = start.map_or(Switch { start: 2.16, end: 3.0 }, |start| Switch { start, end: cutoff });
        ensure!(
            cutoff >= 0.0 && switch.start <= switch.end,
            "the cutoff must be 0 or more, and not under the start of the switch"
        );
        self.settings = Settings {
            cutoff,
            switch,
            has_dispersion: has_dispersion? == 1 && cutoff > 0.0,
            has_torsion: has_torsion? == 1,
        };
        Ok(())
    }

    fn coefficients(&mut self, words: &[&str], context: &mut Context<'_>) -> Result<()> {
        let ((file, named), names) = (Mapping::parse(words, context)?, ["C", "H"]);
        let element = |&element: &u32| {
            let name = &named.names[element as usize];
            let place = names.iter().position(|known| known == name).map(|place| place as u32);
            place.ok_or_else(|| {
                error!("this pair style has only the elements C and H, so not {name}").about(name)
            })
        };
        let mapping = Mapping {
            names: names.map(String::from).into(),
            elements: named.elements.iter().map(element).collect::<Result<_>>()?,
        };
        self.read = Some((mapping, Parameters::read(file, self.variant, context)?));
        Ok(())
    }

    fn potential(&self, _: &TypePairs, _: Modifiers) -> Result<Arc<dyn Potential>> {
        let (mapping, parameters) = self.read.clone().ok_or_else(no_coefficients)?;
        Ok(Arc::new(Airebo { mapping, parameters, settings: self.settings }))
    }

    /// REBO, LJ and torsion.
    fn parts(&self) -> usize {
        3
    }
}

impl Airebo {
    /// The largest value for a pair of the elements in use.
    fn largest(&self, value: impl Fn(&Pair) -> f64) -> f64 {
        let (lowest, highest) = (
            self.mapping.elements.iter().min().unwrap_or(&0),
            self.mapping.elements.iter().max().unwrap_or(&0),
        );
        self.parameters.pairs[2 * *lowest as usize..=2 * *highest as usize]
            .iter()
            .map(value)
            .fold(0.0, f64::max)
    }

    fn longest_bond(&self) -> f64 {
        self.largest(|pair| pair.bond.end)
    }

    /// The distance from which V is 0.
    fn dispersion_end(&self, pair: &Pair) -> f64 {
        if self.settings.has_dispersion {
            pair.sigma * self.settings.cutoff.min(self.settings.switch.end)
        } else {
            0.0
        }
    }

    fn add_bond(&self, cluster: &Cluster<'_>, end: Node, terms: &mut Terms<'_>) {
        let (pair, r) = (cluster.pair([CENTRE, end]), cluster.place(end).length());
        let weight = pair.bond.cosine(r);
        let repulsion = product(
            weight,
            product(sum([(1.0, 0.0), inverse_power(pair.q, 1.0, r)]), decay(pair.repulsion, r)),
        );
        let attraction = product(weight, sum(pair.attraction.map(|term| decay(term, r))));
        let order = Order::new(cluster, end, None);
        cluster.add_stretch(
            end,
            (repulsion.0 - order.value * attraction.0, repulsion.1 - order.value * attraction.1),
            terms,
        );
        order.add_gradient(-attraction.0, terms);
        if self.settings.has_torsion && [CENTRE, end].map(|node| cluster.element(node)) == [CARBON; 2] {
            order.add_torsion(weight, terms);
        }
    }

    /// `path` has the atoms of the strongest path of bonds to the end, if there is any, and its product of w.
    fn add_dispersion(
        &self,
        cluster: &Cluster<'_>,
        end: Node,
        path: Option<&(Vec<Node>, f64)>,
        terms: &mut Terms<'_>,
    ) {
        let (pair, r, connection) = (
            cluster.pair([CENTRE, end]),
            cluster.place(end).length(),
            path.map_or(1.0, |(_, strength)| 1.0 - strength),
        );
        if connection == 0.0 || r >= self.dispersion_end(pair) {
            return;
        }
        let (fading, by_ratio) = self.settings.switch.cubic(r / pair.sigma);
        let plain = pair.morse.map_or_else(
            || lennard_jones::at(&[pair.epsilon, pair.sigma], r),
            |numbers| morse::at(&numbers, r),
        );
        let (potential, near): (Radial, Radial) =
            (product(plain, (fading, by_ratio / pair.sigma)), pair.near.cubic(r));
        let mut whole = potential;
        if near.0 > 0.0 {
            let order = Order::new(cluster, end, Some(pair.bond.start));
            let (repels, by_order) = pair.bonding.cubic(order.value);
            whole = product(potential, (1.0 + near.0 * (repels - 1.0), near.1 * (repels - 1.0)));
            order.add_gradient(connection * potential.0 * near.0 * by_order, terms);
        }
        cluster.add_stretch(end, (connection * whole.0, connection * whole.1), terms);
        terms.parts.x += connection * whole.0;
        path.into_iter().for_each(|(nodes, strength)| cluster.add_path(nodes, -whole.0 * strength, terms));
    }
}

impl Potential for Airebo {
    /// A bond order depends on the bonds of the neighbours of both ends.
    fn cutoff(&self) -> f64 {
        let ordered = self.largest(|pair| pair.bond.end.max(pair.near.end.min(self.dispersion_end(pair))));
        self.largest(|pair| self.dispersion_end(pair)).max(ordered + 2.0 * self.longest_bond())
    }

    fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    fn follows_bonds(&self) -> bool {
        true
    }

    fn centre_terms(&self, centre: u32, neighbors: &[Neighbor], terms: &mut Terms<'_>) {
        let Some(view) = terms.view() else { return };
        let cluster = Cluster::new(&self.parameters, view, centre, neighbors);
        for bond in cluster.bonds(CENTRE).iter().filter(|bond| cluster.owns(bond.end)) {
            self.add_bond(&cluster, bond.end, terms);
        }
        if self.settings.has_dispersion {
            let paths = cluster.strongest_paths();
            for end in (1..=neighbors.len()).filter(|&end| cluster.owns(end) && cluster.joins([CENTRE, end]))
            {
                self.add_dispersion(
                    &cluster,
                    end,
                    paths.iter().find(|(nodes, _)| nodes.last() == Some(&end)),
                    terms,
                );
            }
        }
    }

    fn walks(&self) -> Vec<Walk> {
        kernels::of(self)
    }
}

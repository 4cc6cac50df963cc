//! The global computes that the host works out from all the atoms: `group/group`, `reduce` with `replace`, and `msd/nongauss`
//! without the drift.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use glam::DVec3;
use rayon::prelude::*;

use super::neighbours::search;
use crate::error::{Result, error, unsupported};
use crate::expr::{Expr, OfAtom};
use crate::measure::{Compute, Names, Reach, Reading, Scope, Shape};
use crate::potential::{Charges, lone_pair};
use crate::system::{ColumnId, Content, Group, System};
use crate::text::Fields;

type Read = dyn Fn(&[Expr], &Scope<'_>) -> Result<Reading> + Send + Sync;

pub(crate) struct OnHost {
    pub(super) group: Group,
    pub(super) shape: Shape,
    /// The formulas that it evaluates for each atom.
    pub(super) inputs: Vec<Expr>,
    pub(super) read: Box<Read>,
    pub(super) stored: Option<ColumnId>,
    /// The places that it measures from, if it takes those when it is first read.
    pub(super) origins: Option<Arc<OnceLock<Vec<DVec3>>>>,
    pub(super) sums_pairs: bool,
}

/// ⟨r²⟩, ⟨r⁴⟩, and the non-Gaussian parameter 3⟨r⁴⟩ / 5⟨r²⟩² − 1, which is 0 before any move.
pub(super) fn with_non_gaussian([second, fourth]: [f64; 2]) -> Vec<f64> {
    vec![second, fourth, if second > 0.0 { 0.6 * fourth / (second * second) - 1.0 } else { 0.0 }]
}

impl OnHost {
    pub(super) fn new(
        group: Group,
        shape: Shape,
        inputs: Vec<Expr>,
        read: impl Fn(&[Expr], &Scope<'_>) -> Result<Reading> + Send + Sync + 'static,
    ) -> Self {
        Self { group, shape, inputs, read: Box::new(read), stored: None, origins: None, sums_pairs: false }
    }

    /// The energy between two groups, and the force on the first. With `same_molecule`, only pairs for which that holds count.
    pub fn between_groups(
        names: &Names,
        [first, second]: [Group; 2],
        same_molecule: Option<bool>,
    ) -> Result<Self> {
        let refusal = || {
            unsupported!(
                "`group/group` is supported only where the pair styles between its groups are sums over pairs"
            )
        };
        let has_pairs = names.surroundings.is_pairwise != Some(false) || names.term_names.len() > 1;
        has_pairs.then_some(()).ok_or_else(refusal)?;
        let shape = Shape { scalar: true, vector: 3, ..Shape::default() };
        let compute = Self::new(Group(first.0 | second.0), shape, Vec::new(), move |_, scope| {
            let ((system, search, _), field) =
                (search(scope, Reach::Potential)?, scope.names.field.as_ref().ok_or_else(refusal)?);
            let rescaled = field.rescaled(|formula| scope.number(formula))?;
            let kinds = [first, second].map(|group| {
                system
                    .atoms
                    .iter()
                    .filter(|atom| atom.is_in(group))
                    .map(|atom| atom.kind as usize)
                    .collect::<BTreeSet<_>>()
            });
            let terms = rescaled.as_ref().unwrap_or(field).terms.iter();
            let terms: Vec<_> = terms
                .filter(|term| kinds[0].iter().any(|&i| kinds[1].iter().any(|&j| term.acts.has([i, j]))))
                .collect();
            terms.iter().all(|term| term.is_pairwise).then_some(()).ok_or_else(refusal)?;
            let of_centre = |centre: usize| {
                let (here, mut sum) = (&system.atoms[centre], glam::DVec4::ZERO);
                search.around(centre, |other, delta| {
                    let (there, kinds) =
                        (&system.atoms[other], [centre, other].map(|atom| system.atoms[atom].kind as usize));
                    let counts = there.is_in(second)
                        && system.lets_see(centre, other)
                        && same_molecule.is_none_or(|same| same == (here.molecule == there.molecule));
                    for term in terms.iter().filter(|term| counts && term.acts.has(kinds)) {
                        let (energy, gradient) = lone_pair(
                            &*term.potential,
                            kinds,
                            Charges::new(here.charge * there.charge, system),
                            delta,
                        );
                        // A pair that is in both groups both ways is met twice.
                        let share = if here.is_in(second) && there.is_in(first) { 0.5 } else { 1.0 };
                        sum += term.factor * gradient.extend(share * energy);
                    }
                });
                sum
            };
            let parts: Vec<_> =
                system.indices(first).into_par_iter().with_min_len(64).map(of_centre).collect();
            let total: glam::DVec4 = parts.into_iter().sum();
            Ok(Reading {
                scalar: Some(total.w),
                extensive_scalar: true,
                ..Reading::of(total.truncate().to_array().into(), vec![true; 3])
            })
        });
        Ok(Self { sums_pairs: true, ..compute })
    }

    /// Each input's value for the atom that has the most of another input times `sign`. `leaders` has that other for each.
    pub fn extremes(group: Group, chosen: Expr, sign: f64, inputs: Vec<Expr>, leaders: Vec<usize>) -> Self {
        let shape = Shape { vector: inputs.len(), ..Shape::default() };
        Self::new(group, shape, [inputs, vec![chosen]].concat(), move |inputs, scope| {
            let mut atoms = scope.system()?.indices(group);
            let mut chosen = scope.for_atoms(&inputs[leaders.len()], &atoms)?.into_iter();
            atoms.retain(|_| chosen.next() != Some(0.0));
            let values = inputs[..leaders.len()]
                .iter()
                .map(|input| scope.for_atoms(input, &atoms))
                .collect::<Result<Vec<_>>>()?;
            let value = |(own, &leader): (&Vec<f64>, &usize)| {
                let row = (0..atoms.len()).min_by(|&one, &other| {
                    (sign * values[leader][other]).total_cmp(&(sign * values[leader][one]))
                });
                row.map_or(sign * crate::measure::Sums::LOWEST, |row| own[row])
            };
            Ok(Reading::of(values.iter().zip(&leaders).map(value).collect(), Vec::new()))
        })
    }

    /// From where the atoms are now, less the way that their centre of mass has gone.
    pub fn non_gaussian_without_drift(group: Group, system: &mut System) -> Self {
        let places = system.add_column(Content::Place);
        let moved = (0..3)
            .map(|axis| OfAtom::Displacement(places, axis).into())
            .chain([Expr::name("mass")])
            .collect();
        let compute =
            Self::new(group, Shape { vector: 3, ..Shape::default() }, moved, move |inputs, scope| {
                let atoms = scope.system()?.indices(group);
                let columns =
                    inputs.iter().map(|input| scope.for_atoms(input, &atoms)).collect::<Result<Vec<_>>>()?;
                let [x, y, z, masses] = &columns[..] else { return Err(error!("it has lost an input")) };
                let moves = (0..atoms.len()).map(|row| DVec3::new(x[row], y[row], z[row]));
                let drift = moves.clone().zip(masses).map(|(way, mass)| way * mass).sum::<DVec3>()
                    / masses.iter().sum::<f64>();
                let mean = |power| {
                    moves.clone().map(|way| way.distance_squared(drift).powi(power)).sum::<f64>()
                        / atoms.len().max(1) as f64
                };
                Ok(Reading::of(with_non_gaussian([1, 2].map(mean)), Vec::new()))
            });
        Self { stored: Some(places), ..compute }
    }
}

impl Compute for OnHost {
    fn group(&self) -> Group {
        self.group
    }

    fn shape(&self) -> Shape {
        self.shape
    }

    fn inputs(&self) -> Option<Vec<Expr>> {
        Some(self.inputs.clone())
    }

    fn sums_pairs(&self) -> bool {
        self.sums_pairs
    }

    fn remembers(&self) -> bool {
        self.origins.is_some()
    }

    fn declare_state(&self, fields: &mut Fields<'_>) {
        self.origins.iter().for_each(|origins| fields.once("origins", origins));
    }

    fn read(&self, scope: &Scope<'_>) -> Result<Reading> {
        (self.read)(&self.inputs, scope)
    }

    fn stored(&self) -> &[ColumnId] {
        self.stored.as_slice()
    }
}

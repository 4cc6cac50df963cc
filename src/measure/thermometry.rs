//! Reading a thermometer from a sample. One with a local bias has sums over atoms of its own.

use std::sync::Arc;

use glam::{DMat3, DVec3};

use super::{Names, Needs, Sums, View};
use crate::error::Result;
use crate::expr::Expr;
use crate::system::{AXES, Bias, COMPONENTS, Motion, Ramp, Thermometer, outer, symmetric};

fn vector(prefix: &str, suffix: &str) -> [Expr; 3] {
    AXES.map(|axis| Expr::name(format!("{prefix}{axis}{suffix}")))
}

fn weighted(vector: &[Expr; 3]) -> [Expr; 3] {
    vector.clone().map(|part| Expr::name("mass") * part)
}

/// The first so many of the components of m a ⊗ b.
fn moments(a: &[Expr; 3], b: &[Expr; 3], components: usize) -> impl Iterator<Item = Expr> {
    COMPONENTS[..components].iter().map(|&[i, j]| Expr::name("mass") * a[i].clone() * b[j].clone())
}

impl Ramp {
    pub(crate) fn formula(&self) -> Expr {
        let Self { values: [first, last], bounds: [lo, hi], .. } = *self;
        ((Expr::name(AXES[self.axis]) - lo) / (hi - lo)).clamped([0.0, 1.0]) * (last - first) + first
    }
}

impl Thermometer {
    /// A component of an atom's bias, if it has one that needs no sums over atoms.
    pub(crate) fn known_bias(&self, axis: usize) -> Option<Expr> {
        let velocity = Expr::name(format!("v{}", AXES[axis]));
        match &self.bias {
            _ if !self.axes.test(axis) => Some(velocity),
            Bias::Ramp(ramp) if ramp.component == axis => Some(ramp.formula()),
            Bias::Region(id) => {
                Some(velocity * Expr::call("!", [Expr::Query("rmask".into(), vec![id.clone()])]))
            }
            _ => None,
        }
    }

    /// In each bin: m v ⊗ v, m v, m and 1. The flow of a box is not known in advance, so for that there follow m s ⊗ s, m s and
    /// m v ⊗ s, where s is the place in the box.
    fn sums(&self, names: &Names) -> Option<Arc<Sums>> {
        let make = || {
            let (mut velocity, place) = (vector("v", ""), vector("", "s"));
            if let Bias::Ramp(ramp) = &self.bias {
                velocity[ramp.component] = velocity[ramp.component].clone() - ramp.formula();
            }
            let mut terms: Vec<_> = moments(&velocity, &velocity, 6).chain(weighted(&velocity)).collect();
            terms.extend([Expr::name("mass"), 1.0.into()]);
            if self.bias == Bias::Flow {
                terms.extend(
                    moments(&place, &place, 6).chain(weighted(&place)).chain(moments(&velocity, &place, 9)),
                );
            }
            let sums = Sums::new(self.group, terms);
            match &self.bias {
                Bias::Region(id) => sums.binned(Expr::Query("rmask".into(), vec![id.clone()]), 1),
                Bias::Profile { bins, .. } => {
                    let (mut bin, mut count) = (Expr::from(1.0), 1.0);
                    for axis in (0..3).filter(|&axis| bins[axis] > 1) {
                        let along = f64::from(bins[axis]);
                        bin = bin
                            + Expr::call("floor", [place[axis].clone() * along]).clamped([0.0, along - 1.0])
                                * count;
                        count *= along;
                    }
                    sums.binned(bin, count as usize)
                }
                _ => sums,
            }
        };
        self.bias.is_local().then(|| names.shared_sums(format!("{:?} {:?}", self.group, self.bias), make))
    }

    /// What must be sampled to read it.
    pub(crate) fn needs_in(&self, names: &Names) -> Result<Needs> {
        let Some(sums) = self.sums(names) else { return Ok(Needs::motion(self.group)) };
        Ok(names.needs_of(&sums)? | if self.bias == Bias::Flow { Needs::TOTALS } else { Needs::NOTHING })
    }

    /// The motion of the atoms that it sees, without any local bias.
    pub(crate) fn motion(&self, view: &View<'_>) -> Result<Motion> {
        let Some(sums) = self.sums(view.names) else { return Ok(view.sample.motion(self.group)) };
        let tensor = |sums: &[f64]| symmetric(std::array::from_fn(|component| sums[component]));
        let (mut kinetic, mut atoms) = (DMat3::ZERO, 0.0);
        for sums in sums.values(&view.scope())?.iter().filter(|sums| sums[9] > 0.0) {
            let (momentum, mass) = (DVec3::from_slice(&sums[6..]), sums[9]);
            let product = |a: DVec3, b: DVec3| DMat3::from_cols(a * b.x, a * b.y, a * b.z);
            // Σ m v ⊗ u and Σ m u ⊗ u, where u is the bias.
            let (mixed, of_bias) = match self.bias {
                Bias::Profile { components, .. } => {
                    let mean = DVec3::from(components) * momentum / mass;
                    (product(momentum, mean), symmetric(outer(mass * mean, mean)))
                }
                Bias::Flow => {
                    let (rate, at_corner) = view
                        .sample
                        .fixes
                        .iter()
                        .find_map(|fix| fix.flow)
                        .unwrap_or((DMat3::ZERO, DVec3::ZERO));
                    let (mut with_place, moment) = (DMat3::ZERO, rate * DVec3::from_slice(&sums[17..]));
                    COMPONENTS
                        .iter()
                        .zip(&sums[20..])
                        .for_each(|(&[i, j], &sum)| with_place.col_mut(j)[i] = sum);
                    let spread = rate * tensor(&sums[11..]) * rate.transpose();
                    (
                        with_place * rate.transpose() + product(momentum, at_corner),
                        spread + product(moment, at_corner) + product(at_corner, moment + mass * at_corner),
                    )
                }
                _ => (DMat3::ZERO, DMat3::ZERO),
            };
            kinetic += tensor(sums) - mixed - mixed.transpose() + of_bias;
            atoms += sums[10];
        }
        let kinetic = std::array::from_fn(|i| {
            kinetic.col(COMPONENTS[i][1])[COMPONENTS[i][0]] * view.system.units.mvv_to_energy()
        });
        Ok(Motion { kinetic, atoms, ..Motion::default() })
    }
}

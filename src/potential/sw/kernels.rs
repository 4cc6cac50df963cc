//! Stillinger-Weber's parameters in the form that its kernels take.

use super::{Pair, StillingerWeber, moments};
use crate::gpu::{Overrides, wgsl};
use crate::potential::{Scratch, Walk, Way, walk};

/// A bond is left out where the force through it is under this share of Aε/σ: for silicon, 1.5e-7 eV/Å.
/// That is less than the rounding of an ordinary bond's force, and spares a third of the crystal's bonds.
const NEGLIGIBLE_FORCE: f64 = 2e-8;

/// What Σ g_k Δ² over a centre's other bonds is taken to stay under. It is about 0.1 in liquid silicon.
const LARGEST_ANGULAR_SUM: f64 = 2.0;

pub(super) fn of(potential: &StillingerWeber) -> Walk {
    let StillingerWeber { count, pairs, angles, switch, .. } = potential;
    let stiffness = angles.iter().map(|angle| angle.stiffness).fold(0.0, f64::max);
    let cutoffs: Vec<_> = pairs.iter().map(|pair| pair.useful_range(stiffness)).collect();
    let rows = pairs.iter().zip(&cutoffs).map(|(pair, cutoff)| {
        [
            [cutoff * cutoff, pair.sigma, pair.a_sigma, pair.gamma],
            [pair.repulsion, pair.attraction, pair.p, pair.q],
        ]
    });
    let tables: Vec<_> =
        rows.flatten().chain(angles.iter().map(|angle| [angle.stiffness, angle.cos0, 0.0, 0.0])).collect();

    let p4_q0 = pairs.iter().all(|pair| pair.cutoff == 0.0 || (pair.p, pair.q) == (4.0, 0.0));
    let mut overrides = Overrides::new().set("P4_Q0", p4_q0).set("ELEMENTS", *count as u32);
    if *count == 1 {
        let names = [
            "CUTOFF_SQUARED",
            "SIGMA",
            "A_SIGMA",
            "GAMMA",
            "REPULSION",
            "ATTRACTION",
            "P",
            "Q",
            "STIFFNESS",
            "COS0",
        ];
        for (name, &value) in names.iter().zip(tables.as_flattened()) {
            overrides = overrides.set(&format!("SW_{name}"), value);
        }
        overrides = overrides.set("ONE_TYPE", true);
    }
    let fast_path = moments::fast_path(potential, &tables);
    if let Some([start, end]) = switch {
        overrides = overrides.set("SWITCH_END", *end).set("SWITCH_WIDTH", (end - start).max(1e-12));
    }
    let way = Way::Centred(
        wgsl!("potential/sw/triplets"),
        if fast_path.is_some() { Scratch::Derived } else { Scratch::Stored(0) },
    );
    Walk {
        skin: 0.13,
        sum_scale: walk::sum_scale(
            pairs.iter().map(|pair| pair.attraction.max(pair.repulsion)).fold(stiffness, f64::max),
            pairs.iter().map(|pair| pair.sigma).fold(0.0, f64::max),
        ),

        common: vec![wgsl!("potential/sw/radial").into()],
        overrides,

        tables: walk::tables(tables),
        fast_path,
        rate: 6e9,
        ..Walk::new("sw", cutoffs.into_iter().fold(0.0, f64::max), way)
    }
}

impl Pair {
    /// The distance from which the bond's force is negligible, in a potential whose largest λε is `stiffness`.
    fn useful_range(&self, stiffness: f64) -> f64 {
        let matters = |r: f64| {
            let (g, slope) = self.weight(r);
            let force = self.two_body(r).1.abs()
                + 2.0 * stiffness * LARGEST_ANGULAR_SUM * (slope.abs() + 2.0 * g / r);
            force >= NEGLIGIBLE_FORCE * self.attraction / self.sigma
        };
        let step = 1e-4 * self.cutoff;
        let negligible = (1..5000)
            .take_while(|&i| self.cutoff > 0.0 && !matters(self.cutoff - f64::from(i) * step))
            .count();
        self.cutoff - negligible as f64 * step
    }
}

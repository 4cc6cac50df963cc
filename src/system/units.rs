//! LAMMPS's systems of units, with its values of the constants.

/// A system of units, as in LAMMPS.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Units {
    /// Reduced units.
    #[default]
    Lj,
    /// Å, ps, eV, g/mol, K, bar.
    Metal,
    /// Å, fs, kcal/mol, g/mol, K, atm.
    Real,
}

impl Units {
    pub(crate) const NAMES: [(&str, Self); 3] =
        [("lj", Self::Lj), ("metal", Self::Metal), ("real", Self::Real)];

    /// Its name in the `units` command.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    fn pick(self, lj: f64, metal: f64, real: f64) -> f64 {
        [lj, metal, real][self as usize]
    }

    pub(crate) fn boltzmann(self) -> f64 {
        self.pick(1.0, 8.617343e-5, 0.0019872067)
    }

    /// Mass × velocity² to energy. Its inverse takes force / mass to acceleration.
    pub(crate) fn mvv_to_energy(self) -> f64 {
        self.pick(1.0, 1.0364269e-4, 48.88821291 * 48.88821291)
    }

    /// Energy / volume to pressure.
    pub(crate) fn to_pressure(self) -> f64 {
        self.pick(1.0, 1.6021765e6, 68568.415)
    }

    /// Mass / volume to density.
    pub(crate) fn to_density(self) -> f64 {
        self.pick(1.0, 1.0 / 0.602214129, 1.0 / 0.602214129)
    }

    /// Charge² / length to energy.
    pub(crate) fn coulomb(self) -> f64 {
        self.pick(1.0, 14.399645, 332.06371)
    }

    pub(crate) fn default_timestep(self) -> f64 {
        self.pick(0.005, 0.001, 1.0)
    }

    /// Nanoseconds in one unit of time, where that has a meaning.
    pub(crate) fn nanoseconds(self) -> Option<f64> {
        (self != Self::Lj).then(|| self.pick(0.0, 1e-3, 1e-6))
    }

    /// The factor that takes an energy in `other` units to these, if there is one.
    pub(crate) fn energy_from(self, other: Self) -> Option<f64> {
        const KCAL_PER_MOL_IN_EV: f64 = 23.060549;
        match (other, self) {
            _ if other == self => Some(1.0),
            (Self::Metal, Self::Real) => Some(KCAL_PER_MOL_IN_EV),
            (Self::Real, Self::Metal) => Some(1.0 / KCAL_PER_MOL_IN_EV),
            _ => None,
        }
    }
}

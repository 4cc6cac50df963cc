//! The thermo keywords: the table of named values that output reads.

use super::Sample;
use crate::system::{System, Tensor};

/// Where a run stands in simulated and in real time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Clock {
    /// The run's first and last step.
    pub span: [i64; 2],
    pub timestep: f64,
    /// The simulated time at the run's first step.
    pub start_time: f64,
    /// Real seconds since the run's first step.
    pub seconds: f64,
    /// The step and the seconds at the previous thermo row.
    pub previous_row: (i64, f64),
}

/// A sample, with all that it takes to interpret it.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    /// Right in all but the atoms' positions, velocities and forces, and the cell.
    pub system: &'a System,
    pub sample: &'a Sample,
    pub clock: Clock,
}

impl View<'_> {
    fn atoms(&self) -> f64 {
        self.system.atoms.len() as f64
    }

    fn elapsed(&self) -> f64 {
        (self.sample.step - self.clock.span[0]) as f64
    }

    pub fn time(&self) -> f64 {
        self.clock.start_time + self.elapsed() * self.clock.timestep
    }

    /// A lone atom has no degree of freedom, but LAMMPS reports no kinetic energy for it either.
    fn kinetic_energy(&self) -> f64 {
        if self.atoms() > 1.0 { 0.5 * trace(self.sample.totals.kinetic) } else { 0.0 }
    }

    fn temperature(&self) -> f64 {
        2.0 * self.kinetic_energy() / ((3.0 * self.atoms() - 3.0).max(1.0) * self.system.units.boltzmann())
    }

    fn total_energy(&self) -> f64 {
        self.sample.totals.energy + self.kinetic_energy()
    }

    fn per_volume(&self, energy: f64) -> f64 {
        energy / self.sample.cell.volume() * self.system.units.to_pressure()
    }

    fn pressure(&self) -> f64 {
        self.per_volume(2.0 * self.kinetic_energy() + trace(self.sample.totals.virial)) / 3.0
    }

    fn stress(&self, component: usize) -> f64 {
        self.per_volume(self.sample.totals.kinetic[component] + self.sample.totals.virial[component])
    }

    fn density(&self) -> f64 {
        let mass: f64 = self.system.atoms.iter().map(|atom| self.system.mass(atom)).sum();
        mass / self.sample.cell.volume() * self.system.units.to_density()
    }

    fn steps_per_second(&self) -> f64 {
        let (step, seconds) = self.clock.previous_row;
        if self.clock.seconds > seconds {
            (self.sample.step - step) as f64 / (self.clock.seconds - seconds)
        } else {
            0.0
        }
    }

    fn seconds_left(&self) -> f64 {
        self.clock.seconds * (self.clock.span[1] - self.sample.step) as f64 / self.elapsed().max(1.0)
    }
}

fn trace(tensor: Tensor) -> f64 {
    tensor[0] + tensor[1] + tensor[2]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Nature {
    Whole,
    Intensive,
    /// Divided by the number of atoms under `thermo_modify norm yes`.
    Extensive,
}

#[derive(Clone, Copy)]
pub(crate) struct Keyword {
    pub name: &'static str,
    /// The column's heading.
    pub title: &'static str,
    nature: Nature,
    value: fn(&View<'_>) -> f64,
}

impl Keyword {
    pub fn all() -> &'static [Self] {
        KEYWORDS
    }

    pub fn named(name: &str) -> Option<Self> {
        KEYWORDS.iter().find(|keyword| keyword.name == name).copied()
    }

    pub fn is_whole(&self) -> bool {
        self.nature == Nature::Whole
    }

    pub fn value(&self, view: &View<'_>, per_atom: bool) -> f64 {
        (self.value)(view) / if per_atom && self.nature == Nature::Extensive { view.atoms() } else { 1.0 }
    }
}

const fn keyword(
    name: &'static str,
    title: &'static str,
    nature: Nature,
    value: fn(&View<'_>) -> f64,
) -> Keyword {
    Keyword { name, title, nature, value }
}

use Nature::{Extensive, Intensive, Whole};

const KEYWORDS: &[Keyword] = &[
    keyword("step", "Step", Whole, |v| v.sample.step as f64),
    keyword("elapsed", "Elapsed", Whole, |v| v.elapsed()),
    keyword("dt", "Dt", Intensive, |v| v.clock.timestep),
    keyword("time", "Time", Intensive, |v| v.time()),
    keyword("cpu", "CPU", Intensive, |v| v.clock.seconds),
    keyword("tpcpu", "T/CPU", Intensive, |v| v.steps_per_second() * v.clock.timestep),
    keyword("spcpu", "S/CPU", Intensive, |v| v.steps_per_second()),
    keyword("cpuremain", "CPULeft", Intensive, |v| v.seconds_left()),
    keyword("atoms", "Atoms", Whole, |v| v.atoms()),
    keyword("temp", "Temp", Intensive, |v| v.temperature()),
    keyword("press", "Press", Intensive, |v| v.pressure()),
    keyword("pe", "PotEng", Extensive, |v| v.sample.totals.energy),
    keyword("ke", "KinEng", Extensive, |v| v.kinetic_energy()),
    keyword("etotal", "TotEng", Extensive, |v| v.total_energy()),
    keyword("evdwl", "E_vdwl", Extensive, |v| v.sample.totals.energy),
    keyword("epair", "E_pair", Extensive, |v| v.sample.totals.energy),
    keyword("emol", "E_mol", Extensive, |_| 0.0),
    keyword("enthalpy", "Enthalpy", Extensive, |v| v.total_energy() + v.pressure() / v.per_volume(1.0)),
    keyword("ecouple", "Ecouple", Extensive, |_| 0.0),
    keyword("econserve", "Econserve", Extensive, |v| v.total_energy()),
    keyword("vol", "Volume", Intensive, |v| v.sample.cell.volume()),
    keyword("density", "Density", Intensive, |v| v.density()),
    keyword("fmax", "Fmax", Intensive, |v| v.sample.totals.force_max),
    keyword("fnorm", "Fnorm", Intensive, |v| v.sample.totals.force_norm),
    keyword("lx", "Lx", Intensive, |v| v.sample.cell.lengths().x),
    keyword("ly", "Ly", Intensive, |v| v.sample.cell.lengths().y),
    keyword("lz", "Lz", Intensive, |v| v.sample.cell.lengths().z),
    keyword("xlo", "Xlo", Intensive, |v| v.sample.cell.lo.x),
    keyword("xhi", "Xhi", Intensive, |v| v.sample.cell.hi.x),
    keyword("ylo", "Ylo", Intensive, |v| v.sample.cell.lo.y),
    keyword("yhi", "Yhi", Intensive, |v| v.sample.cell.hi.y),
    keyword("zlo", "Zlo", Intensive, |v| v.sample.cell.lo.z),
    keyword("zhi", "Zhi", Intensive, |v| v.sample.cell.hi.z),
    keyword("xy", "Xy", Intensive, |v| v.sample.cell.tilt.x),
    keyword("xz", "Xz", Intensive, |v| v.sample.cell.tilt.y),
    keyword("yz", "Yz", Intensive, |v| v.sample.cell.tilt.z),
    keyword("cella", "Cella", Intensive, |v| v.sample.cell.edges().x_axis.length()),
    keyword("cellb", "Cellb", Intensive, |v| v.sample.cell.edges().y_axis.length()),
    keyword("cellc", "Cellc", Intensive, |v| v.sample.cell.edges().z_axis.length()),
    keyword("cellalpha", "CellAlpha", Intensive, |v| v.sample.cell.angles()[0]),
    keyword("cellbeta", "CellBeta", Intensive, |v| v.sample.cell.angles()[1]),
    keyword("cellgamma", "CellGamma", Intensive, |v| v.sample.cell.angles()[2]),
    keyword("pxx", "Pxx", Intensive, |v| v.stress(0)),
    keyword("pyy", "Pyy", Intensive, |v| v.stress(1)),
    keyword("pzz", "Pzz", Intensive, |v| v.stress(2)),
    keyword("pxy", "Pxy", Intensive, |v| v.stress(3)),
    keyword("pxz", "Pxz", Intensive, |v| v.stress(4)),
    keyword("pyz", "Pyz", Intensive, |v| v.stress(5)),
];

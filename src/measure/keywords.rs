//! The thermo keywords: the table of named values that output and formulas read.

use super::{FixReport, Names, Needs, Sample};
use crate::error::Result;
use crate::expr::hidden;
use crate::system::{Motion, System, Tensor, Thermometer};
use crate::text::Files;

/// Where a run stands in simulated and in real time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Clock {
    /// The run's first and last step.
    pub span: [i64; 2],
    /// The steps that ramps go between.
    pub ramp: [i64; 2],
    pub timestep: f64,
    /// A step, and the simulated time at it.
    pub epoch: (i64, f64),
    /// Real seconds since the run's first step.
    pub seconds: f64,
    /// In a later leg of a run that `temper` cuts up, the steps of those before.
    pub earlier_steps: i64,
    /// The step and the seconds at the previous thermo row.
    pub previous_row: (i64, f64),
}

impl Clock {
    pub fn time(&self, step: i64) -> f64 {
        self.epoch.1 + (step - self.epoch.0) as f64 * self.timestep
    }

    /// Itself, with the timestep and the time of any fix that sets those.
    pub fn following(self, fixes: &[FixReport]) -> Self {
        fixes.iter().find_map(|fix| fix.tempo).map_or(self, |(timestep, epoch)| Self {
            timestep,
            epoch,
            ..self
        })
    }

    pub fn ramp_share(&self, step: i64) -> f64 {
        (step - self.ramp[0]) as f64 / (self.ramp[1] - self.ramp[0]).max(1) as f64
    }
}

/// What thermo output goes by. As in LAMMPS, a new `thermo_style` resets only the first.
#[derive(Clone, Default)]
pub(crate) struct Thermometers {
    pub for_energy: Thermometer,
    pub for_pressure: Thermometer,
}

/// A sample, with all that it takes to interpret it.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    /// Right in all but the atoms' positions, velocities and forces, and the cell.
    pub system: &'a System,
    pub sample: &'a Sample,
    pub clock: Clock,
    pub names: &'a Names,
    pub files: &'a dyn Files,
}

impl View<'_> {
    pub fn atoms(&self) -> f64 {
        self.system.atoms.len() as f64
    }

    fn elapsed(&self) -> f64 {
        (self.sample.step - self.clock.span[0]) as f64
    }

    pub fn time(&self) -> f64 {
        self.clock.time(self.sample.step)
    }

    /// A thermometer's motion, which is no number if a formula that it needs has no value.
    fn motion(&self, thermometer: &Thermometer) -> Motion {
        thermometer.motion(self).unwrap_or(Motion {
            kinetic: [f64::NAN; 6],
            atoms: f64::INFINITY,
            ..Motion::default()
        })
    }

    pub fn kinetic_energy(&self) -> f64 {
        let thermometer = &self.names.thermometers.for_energy;
        thermometer.energy(&self.motion(thermometer), self.system)
    }

    pub fn temperature(&self) -> f64 {
        let thermometer = &self.names.thermometers.for_energy;
        thermometer.temperature(&self.motion(thermometer), self.system)
    }

    pub fn potential_energy(&self) -> f64 {
        self.sample.fixes.iter().fold(self.sample.totals.energy, |sum, fix| sum + fix.potential)
    }

    fn total_energy(&self) -> f64 {
        self.potential_energy() + self.kinetic_energy()
    }

    fn coupling(&self) -> f64 {
        self.sample.fixes.iter().fold(0.0, |sum, fix| sum + fix.coupling)
    }

    pub fn per_volume(&self, energy: f64) -> f64 {
        energy / self.sample.cell.volume() * self.system.units.to_pressure()
    }

    /// Σ r ⊗ f, of the potential and of the fixes that count, as far as each is wanted.
    pub fn virial(&self, of_potential: bool, of_fixes: bool) -> Tensor {
        let fixes = self.sample.fixes.iter().filter(|_| of_fixes).map(|fix| fix.virial);
        let first = if of_potential { self.sample.totals.virial } else { [0.0; 6] };
        fixes.fold(first, |sum, part| std::array::from_fn(|i| sum[i] + part[i]))
    }

    /// The pressure that goes with a kinetic energy and a virial.
    pub fn pressure_of(&self, kinetic_energy: f64, virial: Tensor) -> f64 {
        let dimension = self.sample.cell.dimension();
        self.per_volume(2.0 * kinetic_energy + virial[..dimension].iter().sum::<f64>()) / dimension as f64
    }

    pub fn pressure(&self) -> f64 {
        let thermometer = &self.names.thermometers.for_pressure;
        self.pressure_of(thermometer.energy(&self.motion(thermometer), self.system), self.virial(true, true))
    }

    pub fn stress(&self, component: usize) -> f64 {
        let thermometer = &self.names.thermometers.for_pressure;
        self.per_volume(
            thermometer.kinetic(&self.motion(thermometer))[component] + self.virial(true, true)[component],
        )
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

    fn seconds_allowed(&self) -> f64 {
        let deadline = self.names.surroundings.deadline;
        deadline.map_or(0.0, |deadline| {
            deadline.saturating_duration_since(web_time::Instant::now()).as_secs_f64()
        })
    }

    fn seconds_left(&self) -> f64 {
        self.clock.seconds * (self.clock.span[1] - self.sample.step) as f64 / self.elapsed().max(1.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Nature {
    Whole,
    Intensive,
    /// Divided by the number of atoms under `thermo_modify norm yes`.
    Extensive,
}

/// What a keyword's value changes with during a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dependence {
    Nothing,
    Step,
    /// These two depend on the state too, if a fix changes the timestep.
    Timestep,
    Time,
    WallClock,
    Cell,
    Velocities,
    /// And perhaps velocities too.
    Forces,
}

#[derive(Clone, Copy)]
pub(crate) struct Keyword {
    pub name: &'static str,
    /// The column's heading.
    pub title: &'static str,
    nature: Nature,
    pub(super) dependence: Dependence,
    value: fn(&View<'_>) -> f64,
}

impl Keyword {
    pub fn names() -> impl Iterator<Item = &'static str> {
        KEYWORDS.iter().filter(|keyword| !keyword.title.is_empty()).map(|keyword| keyword.name)
    }

    pub fn named(name: &str) -> Option<Self> {
        KEYWORDS.iter().find(|keyword| keyword.name == name).copied()
    }

    pub fn is_whole(&self) -> bool {
        self.nature == Nature::Whole
    }

    pub fn is_extensive(&self) -> bool {
        self.nature == Nature::Extensive
    }

    pub fn needs(&self, names: &Names) -> Result<Needs> {
        match self.dependence {
            Velocities => names.thermometers.for_energy.needs_in(names),
            Forces => names.thermo_needs(),
            Timestep | Time if names.surroundings.timestep_varies => Ok(Needs::STEP),
            Nothing | Step | Timestep | Time | WallClock | Cell => Ok(Needs::NOTHING),
        }
    }

    pub fn value(&self, view: &View<'_>, per_atom: bool) -> f64 {
        (self.value)(view) / if per_atom && self.is_extensive() { view.atoms().max(1.0) } else { 1.0 }
    }
}

const fn keyword(
    name: &'static str,
    title: &'static str,
    nature: Nature,
    dependence: Dependence,
    value: fn(&View<'_>) -> f64,
) -> Keyword {
    Keyword { name, title, nature, dependence, value }
}

use Dependence::{Cell, Forces, Nothing, Step, Time, Timestep, Velocities, WallClock};
use Nature::{Extensive, Intensive, Whole};

const KEYWORDS: &[Keyword] = &[
    keyword("step", "Step", Whole, Step, |v| v.sample.step as f64),
    keyword("elapsed", "Elapsed", Whole, Step, |v| v.elapsed() + v.clock.earlier_steps as f64),
    keyword("elaplong", "Elaplong", Whole, Step, |v| (v.sample.step - v.clock.ramp[0]) as f64),
    keyword(hidden::RAMP, "", Intensive, Step, |v| v.clock.ramp_share(v.sample.step)),
    keyword(hidden::RUN_TIME, "", Intensive, Time, |v| {
        (v.sample.step - v.clock.ramp[0]) as f64 * v.clock.timestep
    }),
    keyword("dt", "Dt", Intensive, Timestep, |v| v.clock.timestep),
    keyword("time", "Time", Intensive, Time, |v| v.time()),
    keyword("cpu", "CPU", Intensive, WallClock, |v| v.clock.seconds),
    keyword("tpcpu", "T/CPU", Intensive, WallClock, |v| v.steps_per_second() * v.clock.timestep),
    keyword("spcpu", "S/CPU", Intensive, WallClock, |v| v.steps_per_second()),
    keyword("cpuremain", "CPULeft", Intensive, WallClock, |v| v.seconds_left()),
    keyword("timeremain", "TimeoutLeft", Intensive, WallClock, |v| v.seconds_allowed()),
    keyword("nbuild", "Nbuild", Whole, WallClock, |v| v.sample.rebuilds as f64),
    keyword("ndanger", "Ndanger", Whole, Nothing, |_| 0.0),
    keyword("part", "Part", Whole, Nothing, |v| v.names.surroundings.replica as f64),
    keyword("xlat", "Xlat", Intensive, Nothing, |v| v.names.surroundings.lattice_spacing.x),
    keyword("ylat", "Ylat", Intensive, Nothing, |v| v.names.surroundings.lattice_spacing.y),
    keyword("zlat", "Zlat", Intensive, Nothing, |v| v.names.surroundings.lattice_spacing.z),
    keyword("bonds", "Bonds", Whole, Nothing, |_| 0.0),
    keyword("angles", "Angles", Whole, Nothing, |_| 0.0),
    keyword("dihedrals", "Diheds", Whole, Nothing, |_| 0.0),
    keyword("impropers", "Impros", Whole, Nothing, |_| 0.0),
    keyword("atoms", "Atoms", Whole, Nothing, |v| v.atoms()),
    keyword("temp", "Temp", Intensive, Velocities, |v| v.temperature()),
    keyword("press", "Press", Intensive, Forces, |v| v.pressure()),
    keyword("pe", "PotEng", Extensive, Forces, |v| v.potential_energy()),
    keyword("ke", "KinEng", Extensive, Velocities, |v| v.kinetic_energy()),
    keyword("etotal", "TotEng", Extensive, Forces, |v| v.total_energy()),
    keyword("evdwl", "E_vdwl", Extensive, Forces, |v| {
        v.sample.totals.energy - v.sample.totals.coulomb - v.sample.totals.long_range
    }),
    keyword("epair", "E_pair", Extensive, Forces, |v| v.sample.totals.energy),
    keyword("emol", "E_mol", Extensive, Nothing, |_| 0.0),
    keyword("ecoul", "E_coul", Extensive, Forces, |v| v.sample.totals.coulomb),
    keyword("elong", "E_long", Extensive, Forces, |v| v.sample.totals.long_range),
    keyword("etail", "E_tail", Extensive, Forces, |v| v.sample.totals.tail),
    keyword("ebond", "E_bond", Extensive, Nothing, |_| 0.0),
    keyword("eangle", "E_angle", Extensive, Nothing, |_| 0.0),
    keyword("edihed", "E_dihed", Extensive, Nothing, |_| 0.0),
    keyword("eimp", "E_impro", Extensive, Nothing, |_| 0.0),
    keyword("enthalpy", "Enthalpy", Extensive, Forces, |v| {
        v.total_energy() + v.pressure() / v.per_volume(1.0)
    }),
    keyword("ecouple", "Ecouple", Extensive, Forces, |v| v.coupling()),
    keyword("econserve", "Econserve", Extensive, Forces, |v| v.total_energy() + v.coupling()),
    keyword("vol", "Volume", Intensive, Cell, |v| v.sample.cell.volume()),
    keyword("density", "Density", Intensive, Cell, |v| v.density()),
    keyword("fmax", "Fmax", Intensive, Forces, |v| v.sample.totals.force_max),
    keyword("fnorm", "Fnorm", Intensive, Forces, |v| v.sample.totals.force_norm),
    keyword("lx", "Lx", Intensive, Cell, |v| v.sample.cell.lengths().x),
    keyword("ly", "Ly", Intensive, Cell, |v| v.sample.cell.lengths().y),
    keyword("lz", "Lz", Intensive, Cell, |v| v.sample.cell.lengths().z),
    keyword("xlo", "Xlo", Intensive, Cell, |v| v.sample.cell.lo.x),
    keyword("xhi", "Xhi", Intensive, Cell, |v| v.sample.cell.hi.x),
    keyword("ylo", "Ylo", Intensive, Cell, |v| v.sample.cell.lo.y),
    keyword("yhi", "Yhi", Intensive, Cell, |v| v.sample.cell.hi.y),
    keyword("zlo", "Zlo", Intensive, Cell, |v| v.sample.cell.lo.z),
    keyword("zhi", "Zhi", Intensive, Cell, |v| v.sample.cell.hi.z),
    keyword("xy", "Xy", Intensive, Cell, |v| v.sample.cell.tilt.x),
    keyword("xz", "Xz", Intensive, Cell, |v| v.sample.cell.tilt.y),
    keyword("yz", "Yz", Intensive, Cell, |v| v.sample.cell.tilt.z),
    keyword("cella", "Cella", Intensive, Cell, |v| v.sample.cell.edges().x_axis.length()),
    keyword("cellb", "Cellb", Intensive, Cell, |v| v.sample.cell.edges().y_axis.length()),
    keyword("cellc", "Cellc", Intensive, Cell, |v| v.sample.cell.edges().z_axis.length()),
    keyword("cellalpha", "CellAlpha", Intensive, Cell, |v| v.sample.cell.angles()[0]),
    keyword("cellbeta", "CellBeta", Intensive, Cell, |v| v.sample.cell.angles()[1]),
    keyword("cellgamma", "CellGamma", Intensive, Cell, |v| v.sample.cell.angles()[2]),
    keyword("pxx", "Pxx", Intensive, Forces, |v| v.stress(0)),
    keyword("pyy", "Pyy", Intensive, Forces, |v| v.stress(1)),
    keyword("pzz", "Pzz", Intensive, Forces, |v| v.stress(2)),
    keyword("pxy", "Pxy", Intensive, Forces, |v| v.stress(3)),
    keyword("pxz", "Pxz", Intensive, Forces, |v| v.stress(4)),
    keyword("pyz", "Pyz", Intensive, Forces, |v| v.stress(5)),
];

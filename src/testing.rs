//! What the crate's tests share: seeded property tests, and small systems to run.

use std::sync::{Arc, LazyLock};

use glam::{DVec3, IVec3};

use crate::driver::Driver;
use crate::dynamics::fixes::{Nve, Verlet};
use crate::dynamics::{FixEntry, Receiver, Statistics};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::measure::{Names, Needs, Sample, Scope};
use crate::potential::sw::StillingerWeber;
use crate::potential::{Context, Mixing, Modification, PairSettings, Potential, STYLES};
use crate::system::velocity::Creation;
use crate::system::{
    AtomStyle, Boundary, Cell, Fill, Group, Lattice, LatticeStyle, ParkMiller, System, Units,
};
use crate::text::{MemoryFiles, choose};

pub(crate) const SILICON: &str = include_str!("../examples/Si.sw");
pub(crate) const ALLOY: &str = include_str!("../tests/data/alloy.sw");
pub(crate) const FACTORED: &str = include_str!("../tests/data/factored.sw");

pub(crate) fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(0x5eed);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 16,
        ..Default::default()
    }
}

/// Reads a parameter file, for two atom types, and returns the warnings too.
pub(crate) fn read_sw(text: &str, [first, second]: [&str; 2]) -> Result<(Arc<dyn Potential>, Vec<String>)> {
    let files = MemoryFiles::default().with("test.sw", text);
    let mut context = Context::new(&files, Units::Metal, 2);
    let potential = StillingerWeber::read(&["*", "*", "test.sw", first, second], true, &mut context)?;
    Ok((Arc::new(potential), context.warnings))
}

/// The files of `examples` and `tests/data`, by their names alone, and invented ones for carbon.
pub(crate) fn data_files() -> MemoryFiles {
    static CARBON: LazyLock<[(&str, String); 3]> = LazyLock::new(crate::potential::airebo::invented::files);
    let files = CARBON.iter().fold(MemoryFiles::new(), |files, (name, text)| files.with(name, text.as_str()));
    let entries =
        ["examples", "tests/data"].into_iter().flat_map(|folder| std::fs::read_dir(folder).unwrap());
    for entry in entries.flatten().filter(|entry| entry.path().is_file()) {
        files.insert(&entry.file_name().to_string_lossy(), std::fs::read(entry.path()).unwrap());
    }
    files
}

/// The potential that some `pair_` commands give for two atom types.
pub(crate) fn potential_of(commands: &str, files: &MemoryFiles) -> Result<Arc<dyn Potential>> {
    potential_for_types(commands, files, 2)
}

pub(crate) fn potential_for_types(
    commands: &str,
    files: &MemoryFiles,
    types: usize,
) -> Result<Arc<dyn Potential>> {
    let mut settings = None;
    for line in commands.lines() {
        match (&line.split_whitespace().collect::<Vec<_>>()[..], &mut settings) {
            (["pair_style", words @ ..], _) => settings = Some(PairSettings::new(words)?),
            (["pair_coeff", words @ ..], Some(settings)) => {
                settings.coefficients(words, &mut Context::new(files, Units::Metal, types))?
            }
            (["pair_modify", words @ ..], Some(settings)) => {
                let value = |keyword| words.chunks(2).find(|pair| pair[0] == keyword).map(|pair| pair[1]);
                let mixing = value("mix").map(|rule| choose(rule, "rule", &Mixing::NAMES)).transpose()?;
                settings.modify(
                    &[],
                    Modification { mixing, shift: value("shift").map(|flag| flag == "yes"), tail: None },
                )?
            }
            _ => {}
        }
    }
    Ok(settings.unwrap().force_field(types)?.terms.remove(0).potential)
}

/// The commands of `tests/data/potentials.in` for each pair style.
pub(crate) fn every_style() -> Vec<(&'static str, &'static str)> {
    let parts = include_str!("../tests/data/potentials.in").split("\nlabel").skip(1);
    let styles: Vec<_> = parts.map(|part| part.trim_start().split_once('\n').unwrap()).collect();
    assert!(
        styles.len() == STYLES.len()
            && STYLES.iter().all(|(style, _)| styles.iter().any(|(name, _)| name == style))
    );
    styles
}

/// Each pair style, with invented parameters for two elements that suit [`crystal`].
pub(crate) fn every_potential() -> Vec<(&'static str, Arc<dyn Potential>)> {
    static READ: LazyLock<Vec<(&str, Arc<dyn Potential>)>> = LazyLock::new(|| {
        let files = data_files();
        every_style()
            .into_iter()
            .map(|(name, commands)| (name, potential_of(commands, &files).unwrap()))
            .collect()
    });
    READ.clone()
}

pub(crate) fn silicon() -> Arc<dyn Potential> {
    read_sw(SILICON, ["Si", "Si"]).unwrap().0
}

pub(crate) fn alloy() -> Arc<dyn Potential> {
    read_sw(ALLOY, ["X", "Y"]).unwrap().0
}

/// Two elements that take the fast path.
pub(crate) fn factored() -> Arc<dyn Potential> {
    read_sw(FACTORED, ["X", "Y"]).unwrap().0
}

/// A diamond crystal of two atom types, each atom moved at random by up to `rattle` along each axis.
pub(crate) fn crystal(cells: [i32; 3], boundary: Boundary, rattle: f64, seed: u32) -> System {
    const SPACING: f64 = 5.431;
    let mut lattice = Lattice::new(LatticeStyle::Diamond);
    lattice.origin = DVec3::splat(0.125);
    let lattice = lattice.scaled(Units::Metal, 3, SPACING, None).unwrap();
    let cell = Cell::new(DVec3::ZERO, IVec3::from(cells).as_dvec3() * SPACING, None, boundary).unwrap();
    let mut system = System::new(Units::Metal, AtomStyle::Atomic, cell, 2).unwrap();
    system.masses = vec![28.0855, 29.9738];
    system.fill(Fill { lattice: &lattice, kinds: &[0, 1, 0, 0, 1, 1, 0, 0], region: None }).unwrap();
    let mut random = ParkMiller::new(seed);
    system.atoms.iter_mut().for_each(|atom| atom.position += 2.0 * rattle * random.centred_cube());
    system
}

/// Gives each atom type a molecule id of its own, which `ilp/graphene/hbn` takes for its layer. In a [`crystal`], atoms then have
/// one, two or three bonds in their layers.
pub(crate) fn layered(mut system: System) -> System {
    system.atoms.iter_mut().for_each(|atom| atom.molecule = atom.kind + 1);
    system
}

/// Whether a style's energy changes when all the atoms are turned. Those between layers take z for a normal.
pub(crate) fn prefers_z(style: &str) -> bool {
    ["ilp/graphene/hbn", "kolmogorov/crespi/z"].contains(&style)
}

/// Gives the cell tilts, carrying the atoms along.
pub(crate) fn sheared(mut system: System, tilt: DVec3) -> System {
    let old = system.cell.clone();
    (system.cell.tilt, system.cell.triclinic) = (tilt, true);
    system.atoms.iter_mut().for_each(|atom| atom.position = system.cell.point(old.fractional(atom.position)));
    system
}

pub(crate) fn heated(mut system: System, temperature: f64) -> System {
    system.create_velocities(Group::ALL, Creation::new(temperature, 4711), &Default::default()).unwrap();
    system
}

/// A simulation at constant energy.
pub(crate) fn nve(system: System, potential: Arc<dyn Potential>) -> Driver {
    with_nve(Driver::new(system), potential)
}

pub(crate) fn with_nve(mut driver: Driver, potential: Arc<dyn Potential>) -> Driver {
    driver.set_force_field(Ok(potential.into()));
    driver.add_fix(FixEntry::new(
        "move",
        "nve",
        Group::ALL,
        Box::new(Nve { group: Group::ALL, variant: Verlet::Plain }),
    ));
    driver
}

/// A device as that of so many ranks, which split a system however few its atoms.
pub(crate) fn over_ranks(gpu: &Gpu, ranks: usize) -> Gpu {
    gpu.leading(&crate::gpu::team::Team::of_threads::<crate::domain::Domain>(gpu, ranks).unwrap())
}

pub(crate) const EVERYTHING: Needs =
    Needs { totals: true, groups: 1, energies: true, virials: true, centroids: true, ..Needs::ATOMS };

/// Samples some things at an interval, and keeps the samples.
pub(crate) struct Watcher {
    pub every: i64,
    pub needs: Needs,
    pub samples: Vec<Sample>,
}

impl Receiver for Watcher {
    fn needs(&mut self, step: i64, _: &System) -> Result<Needs> {
        Ok(if step % self.every == 0 { self.needs } else { Needs::NOTHING })
    }

    fn receive(&mut self, sample: &Sample, _: &System) -> Result<()> {
        self.samples.push(sample.clone());
        Ok(())
    }
}

/// Takes some steps while sampling, and fetches the atoms.
pub(crate) fn watch(
    gpu: &Gpu,
    driver: &mut Driver,
    steps: i64,
    every: i64,
    needs: Needs,
) -> Result<(Statistics, Vec<Sample>)> {
    let mut watcher = Watcher { every, needs, samples: Vec::new() };
    let (names, files, last) = (Names::default(), MemoryFiles::default(), driver.step() + steps);
    let clock = driver.clock_for(last, [driver.step(), last]);
    let statistics = pollster::block_on(driver.run(gpu, Scope::new(&names, &files), clock, &mut watcher))?;
    pollster::block_on(driver.sync())?;
    Ok((statistics, watcher.samples))
}

pub(crate) fn run(gpu: &Gpu, driver: &mut Driver, steps: i64) -> Statistics {
    watch(gpu, driver, steps, i64::MAX, Needs::NOTHING).unwrap().0
}

pub(crate) fn evaluate(
    potential: &Arc<dyn Potential>,
    system: &System,
) -> Vec<crate::potential::terms::Share> {
    crate::potential::host::evaluate(&potential.clone().into(), system).unwrap().0
}

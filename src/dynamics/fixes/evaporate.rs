//! `fix evaporate`, which deletes atoms that are in a region.

use std::collections::HashSet;

use crate::dynamics::{Fix, HostEvent, StepBuilder};
use crate::error::{Result, ensure};
use crate::measure::{FixReport, lookup};
use crate::script::Args;
use crate::state::FixState;
use crate::system::{Cell, Group, Region, SplitMix, System};

#[derive(Clone)]
pub(crate) struct Evaporate {
    group: Group,
    every: i64,
    /// The most atoms to delete at a time, which a molecule may exceed.
    most: usize,
    region: String,
    seed: u32,
    /// Whether an atom takes the rest of its molecule with it.
    molecules: bool,
}

impl Evaporate {
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Group) -> Self + use<>> {
        let (every, most) = (
            args.integer("the interval", 1..=i64::MAX)?,
            args.integer("the number of atoms", 1..=usize::MAX)?,
        );
        let (region, seed, mut molecules) = (args.text("a region")?, args.seed()?, false);
        while let Some(keyword) = args.keyword(&["molecule"])? {
            molecules = args.flag(keyword)?;
        }
        Ok(move |group| Self { group, every, most, region, seed, molecules })
    }

    /// The places of the atoms to delete.
    fn choose(&self, system: &System, region: &Region, mut random: SplitMix) -> Vec<usize> {
        let mut eligible = system.indices(self.group);
        eligible.retain(|&index| region.contains(system.atoms[index].position));
        let mut doomed = HashSet::new();
        while doomed.len() < self.most && !eligible.is_empty() {
            let index =
                eligible.swap_remove((random.uniform() * eligible.len() as f64) as usize % eligible.len());
            let molecule = system.atoms[index].molecule;
            if doomed.insert(index) && self.molecules && molecule != 0 {
                doomed.extend(
                    (0..system.atoms.len()).filter(|&other| system.atoms[other].molecule == molecule),
                );
            }
        }
        doomed.into_iter().collect()
    }
}

/// The fix's one note.
fn deleted(state: &FixState) -> f64 {
    state.notes.first().copied().unwrap_or(0.0)
}

impl Fix for Evaporate {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        ensure!(
            !self.molecules || step.system.style.has_molecule(),
            "`molecule yes` needs atoms with molecule ids"
        );
        let (fix, region) =
            (self.clone(), lookup(&step.scope.names.regions, "region", &self.region)?.clone());
        step.on_host(self.every, move |HostEvent { system, state, steps_taken }| {
            let doomed = fix.choose(system, &region, SplitMix::new(fix.seed.into(), steps_taken));
            state.notes = vec![deleted(state) + doomed.len() as f64];
            system.delete_in_run(&doomed);
            Ok(!doomed.is_empty())
        });
        Ok(())
    }

    fn report(&self, state: &FixState, _: &System, _: &Cell) -> FixReport {
        FixReport { scalar: Some(deleted(state)), scalar_is_intensive: true, ..FixReport::default() }
    }
}

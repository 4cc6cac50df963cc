//! `fix evaporate`, which deletes atoms that are in a region.

use std::collections::HashSet;

use crate::dynamics::{Fix, Reporting, StepBuilder, Steps};
use crate::error::{Result, ensure};
use crate::measure::FixReport;
use crate::script::Args;
use crate::system::{Group, SplitMix, System};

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
    fn choose(&self, system: &System, mut eligible: Vec<usize>, mut random: SplitMix) -> Vec<usize> {
        let mut doomed = HashSet::new();
        while doomed.len() < self.most && !eligible.is_empty() {
            let index = eligible.swap_remove(random.below(eligible.len()));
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

impl Fix for Evaporate {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        ensure!(
            !self.molecules || step.system.style.has_molecule(),
            "`molecule yes` needs atoms with molecule ids"
        );
        step.scope.names.survey_of_region(&self.region)?;
        let fix = self.clone();
        step.on_host(Steps::multiples_of(self.every), move |event| {
            let doomed = fix.choose(
                event.system,
                event.selected(fix.group, Some(&fix.region))?,
                event.random(fix.seed),
            );
            event.state.notes = vec![event.state.note(0) + doomed.len() as f64];
            event.system.delete_in_run(&doomed);
            Ok(!doomed.is_empty())
        });
        Ok(())
    }

    /// Its note is the number of atoms that it has deleted.
    fn report(&self, Reporting { state, .. }: Reporting<'_>) -> FixReport {
        FixReport { scalar: Some(state.note(0)), scalar_is_intensive: true, ..FixReport::default() }
    }
}

//! `fix electron/stopping`: the friction that electrons put on fast atoms, from a table.

use glam::Vec4;

use crate::dynamics::{Definition, Fix, Handle, Phase, Reporting, Statics, StepBuilder, call};
use crate::error::{Result, ensure, error};
use crate::gpu::{shared_struct, wgsl};
use crate::measure::FixReport;
use crate::script::Args;
use crate::state::{FixState, MAX_TABLE_ROWS};
use crate::system::Group;
use crate::text::{Reader, number};

pub(crate) struct Stopping {
    group: Group,
    region: Option<String>,
    /// The kinetic energy under which an atom is left alone, and the fewest neighbours that it must have.
    least_energy: f64,
    fewest_neighbors: u32,
    /// Line by line: a kinetic energy, and the stopping power of each atom type.
    table: Vec<f64>,
}

shared_struct! {
    struct Parameters as Stopping {
        least_energy: f32,
        fewest_neighbors: u32,
        /// The table's first row of four numbers, its lines, and the numbers in each.
        first_row: u32,
        lines: u32,
        columns: u32,
    }
}

fn read_table(reader: &mut Reader, types: usize) -> Result<Vec<f64>> {
    let mut table: Vec<f64> = Vec::new();
    while reader.advance_to_content()? {
        let words: Vec<_> = reader.content().split_whitespace().collect();
        ensure!(
            words.len() == 1 + types,
            "a line has an energy and a stopping power for each of the {types} atom types, not {} numbers",
            words.len()
        );
        let line = words
            .iter()
            .map(|word| number(word, "an energy or a stopping power"))
            .collect::<Result<Vec<_>>>()?;
        ensure!(
            line.iter().all(|value| (0.0..1e30).contains(value)),
            "energies and stopping powers must be from 0 to 1e30"
        );
        ensure!(
            table.len().checked_sub(line.len()).is_none_or(|last| table[last] < line[0]),
            "the energies must rise from line to line"
        );
        table.extend(line);
        ensure!(table.len() <= 4 * MAX_TABLE_ROWS, "the table has more than {} numbers", 4 * MAX_TABLE_ROWS);
    }
    ensure!(table.len() >= 2 * (1 + types), "{} has fewer than two lines of stopping powers", reader.name());
    Ok(table)
}

impl Stopping {
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Definition<'_>) -> Result<Self> + use<>> {
        let (least_energy, path) = (args.positive("the least energy")?, args.text("a file")?);
        let (mut region, mut fewest_neighbors) = (None, 1);
        while let Some(keyword) = args.keyword(&["region", "minneigh"])? {
            match keyword {
                "region" => region = Some(args.text("a region")?),
                _ => fewest_neighbors = args.integer("the fewest neighbours", 0..=u32::MAX)?,
            }
        }
        Ok(move |Definition { group, system, files, .. }: Definition<'_>| {
            let mut reader = Reader::open(files, &path)?;
            let table = read_table(&mut reader, system.types()).map_err(|error| reader.locate(error))?;
            Ok(Self { group, region, least_energy, fewest_neighbors, table })
        })
    }
}

impl Fix for Stopping {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        step.source(wgsl!("dynamics/fixes/stopping"));
        let row = |numbers: &[f64]| {
            Vec4::from([0, 1, 2, 3].map(|index| numbers.get(index).map_or(0.0, |&value| value as f32)))
        };
        let (first_row, columns) =
            (step.table(&self.table.chunks(4).map(row).collect::<Vec<_>>()), 1 + step.system.types());
        let fix = step.parameters(Parameters {
            least_energy: self.least_energy.max(self.table[0]) as f32,
            fewest_neighbors: self.fewest_neighbors,
            first_row,
            lines: (self.table.len() / columns) as u32,
            columns: columns as u32,
        });
        let (loss, chosen) = (step.totals(1), step.selected(self.group, self.region.as_ref())?);
        let highest = self.table[self.table.len() - columns];
        let is_past = step.failure_of_atom(error!(
            "has more kinetic energy than {highest}, where the table of `electron/stopping` ends"
        ));
        let hook =
            step.on_atoms(Phase::PostForce, call!(stop_by_electrons(fix, loss, is_past))).not_at_set_up();
        if self.fewest_neighbors > 0 {
            hook.when(&Handle::new(call!(has_enough_neighbors(fix))));
        }
        hook.when(&Handle::new(call!(is_fast_enough(fix)))).when(&chosen);
        Ok(())
    }

    /// The energy that it has taken since the run began. Its note is what it had taken before.
    fn report(&self, Reporting { state, .. }: Reporting<'_>) -> FixReport {
        FixReport {
            scalar: Some(state.total(0) - state.note(0)),
            scalar_is_intensive: true,
            ..FixReport::default()
        }
    }

    fn tally_start(&self, state: &FixState) -> Option<Vec<f64>> {
        Some(vec![state.total(0)])
    }

    fn in_statics(&self) -> Statics<'_> {
        Statics::Bath
    }
}

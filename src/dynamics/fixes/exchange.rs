//! `fix thermal/conductivity`, which drives heat through the cell by exchanging the energies of atoms.

use glam::UVec2;

use crate::dynamics::{Fix, Reporting, StepBuilder};
use crate::error::{Result, ensure};
use crate::gpu::{Buffer, Dispatch, Layout, shared_struct, wgsl};
use crate::measure::FixReport;
use crate::script::Args;
use crate::state::wide_value;
use crate::system::{AXES, Group};

const THREADS: usize = 256;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Exchange {
    group: Group,
    every: i64,
    axis: usize,
    /// The first is cooled, and the one after the middle heated.
    layers: u32,
    swaps: usize,
}

shared_struct! {
    struct Memory as ExchangeMemory {
        /// The energy that has been exchanged, as a fixed-point number.
        moved: UVec2,
    }
}

impl Exchange {
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Group) -> Self + use<>> {
        let (every, axis) = (args.integer("the interval", 1..=i64::MAX)?, args.axis()?);
        let layers = args.integer("the number of layers", 4..=1_000_000)?;
        ensure!(layers % 2 == 0, "the number of layers must be even");
        let swaps =
            args.keyword(&["swap"])?.map_or(Ok(1), |_| args.integer("the number of swaps", 1..=1000))?;
        Ok(move |group| Self { group, every, axis, layers, swaps })
    }
}

impl Fix for Exchange {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        let Self { group, every, axis, layers, swaps } = *self;
        let follows = step.system.cell.boundary[axis].iter().any(|face| face.follows_atoms());
        ensure!(!follows, "its layers need a boundary of p or f along {}", AXES[axis]);
        step.source(wgsl!("dynamics/fixes/exchange"));
        step.memory(Memory::zero());
        step.own_kernels(&["list_candidates", "nominate", "exchange"], every, move |assembly, atoms| {
            let candidates = Buffer::<[u32; 4]>::zeroed(assembly.gpu(), "candidates", atoms)?;
            let counts = Buffer::<u32>::zeroed(assembly.gpu(), "candidates' counts", 2)?;
            let ranks = assembly.gpu().ranks();
            let nominees = Buffer::<[u32; 8]>::zeroed(assembly.gpu(), "nominees", 2 * ranks)?;
            let share = crate::domain::add_up(assembly.gpu(), &[nominees.binding()], &[])?;
            let reset = crate::ops::clear(assembly.gpu(), &[counts.binding()])?;
            let assembly = assembly
                .set("THREADS", THREADS as u32)
                .set("GROUP", group.0)
                .set("AXIS", axis as u32)
                .set("LAYERS", layers)
                .set("RANKS", ranks as u32)
                .bind("nominees", &nominees)
                .bind("candidates", &candidates)
                .bind("counts", &counts);
            let list = assembly.dispatch("list_candidates", atoms.div_ceil(THREADS))?;
            let swap = [assembly.dispatch("nominate", 1)?, share, assembly.dispatch("exchange", 1)?];
            Ok([vec![reset, list], vec![Dispatch::from_iter(swap); swaps]].concat())
        });
        Ok(())
    }

    /// All the energy that it has moved.
    fn report(&self, Reporting { state, .. }: Reporting<'_>) -> FixReport {
        let moved = state.memory().map_or(0.0, |Memory { moved }| wide_value(moved));
        FixReport { scalar: Some(moved), scalar_is_intensive: true, ..FixReport::default() }
    }
}

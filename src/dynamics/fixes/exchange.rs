//! `fix thermal/conductivity`, which drives heat through the cell by exchanging the energies of atoms.

use crate::dynamics::Fix;
use crate::dynamics::joining::Joining;
use crate::error::{Result, ensure};
use crate::gpu::{Buffer, wgsl};
use crate::measure::FixReport;
use crate::state::{FixState, wide_value};
use crate::system::{AXES, Cell, Group, System};

/// As in `exchange.wgsl`.
const GROUP_SIZE: usize = 256;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Exchange {
    pub group: Group,
    pub every: i64,
    pub axis: usize,
    /// The first is cooled, and the one after the middle heated.
    pub layers: u32,
    pub swaps: usize,
}

impl Fix for Exchange {
    fn join(&self, step: &mut Joining<'_, '_>) -> Result<()> {
        let Self { group, every, axis, layers, swaps } = *self;
        let follows = step.system.cell.boundary[axis].iter().any(|face| face.follows_atoms());
        ensure!(!follows, "its layers need a boundary of p or f along {}", AXES[axis]);
        let kept = step.memory("vec4<u32>", [0u32; 4]);
        let glue = format!(
            "fn note_exchange(energy: vec2<u32>) {{ {kept} = vec4(fixed_sum({kept}.xy, energy), 0u, 0u); }}"
        );
        step.interlude("exchange", every, move |assembly, atoms| {
            let candidates = Buffer::<[u32; 4]>::zeroed(assembly.gpu(), "candidates", atoms)?;
            let counts = Buffer::<u32>::zeroed(assembly.gpu(), "candidates' counts", 2)?;
            let reset = crate::ops::clear(assembly.gpu(), &[counts.binding()])?;
            let assembly = assembly
                .source(wgsl!("dynamics/fixes/exchange"))
                .source(glue.clone())
                .set("GROUP", group.0)
                .set("AXIS", axis as u32)
                .set("LAYERS", layers)
                .bind("candidates", &candidates)
                .bind("counts", &counts);
            let list = assembly.dispatch("list_candidates", atoms.div_ceil(GROUP_SIZE))?;
            Ok([vec![reset, list], vec![assembly.dispatch("exchange", 1)?; swaps]].concat())
        });
        Ok(())
    }

    /// All the energy that it has moved.
    fn report(&self, state: &FixState, _: &System, _: &Cell) -> FixReport {
        let moved = state.memory().map_or(0.0, |[low, high, ..]: [u32; 4]| wide_value([low, high]));
        FixReport { scalar: Some(moved), scalar_is_intensive: true, ..FixReport::default() }
    }

    fn groups(&self) -> u32 {
        self.group.0
    }

    fn rescales(&self) -> bool {
        true
    }
}

//! `compute cluster/atom`: atoms that are linked by bonds under a cutoff share the lowest of their ids.

use super::neighbours::{Analysis, search};
use crate::gpu::wgsl;
use crate::measure::{Names, NeighborPass, Reach};
use crate::system::Group;

impl Analysis {
    pub fn clusters(names: &Names, group: Group, cutoff: f64) -> Self {
        let pass = NeighborPass {
            sources: &[wgsl!("measure/cluster")],
            group,
            reach: Reach::Own(cutoff),
            columns: 1,
            scratch: 1,
            later_rounds: 2,
            is_global: true,
            parameters: Vec::new().into(),
            turns: [6, 0],
            // A plane holds floats.
            condition: Some(|system| system.largest_id() <= 1 << 24),
            ..NeighborPass::default()
        };
        Self::new(names, pass, move |pass, scope| {
            let (system, search, _) = search(scope, pass.reach)?;
            let (mut ids, mut waiting) = (vec![0.0; system.atoms.len()], Vec::new());
            for first in system.indices(group) {
                waiting.push(first);
                while let Some(atom) = waiting.pop() {
                    if ids[atom] == 0.0 {
                        ids[atom] = system.atoms[first].id.into();
                        search.around(atom, |other, _| {
                            waiting.extend(
                                (ids[other] == 0.0 && system.atoms[other].is_in(group)).then_some(other),
                            )
                        });
                    }
                }
            }
            Ok(vec![ids])
        })
    }
}

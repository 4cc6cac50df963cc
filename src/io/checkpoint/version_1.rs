//! Reading version 1, whose body is one tuple. It keeps the storage order, the pair style and what computes store
//! among the fixes' states.

use std::sync::Arc;

use glam::DVec3;

use super::{Checkpoint, SavedPairStyle};
use crate::state::{Continuation, SavedFix};
use crate::system::{Column, Owner, System};

pub(super) fn decode(body: &[u8]) -> Option<Checkpoint> {
    let (mut system, step, timestep, epoch, precise, mut continuation): (System, _, _, _, _, Continuation) =
        postcard::from_bytes(body).ok()?;
    let mut pair_style = None;
    for SavedFix { id, style, state } in std::mem::take(&mut continuation.fixes) {
        match (id.as_str(), style.as_str()) {
            ("storage order", _) => system.stored_first = state.memory.into(),
            ("pair style", _) => pair_style = Some(pair_style_from(style, &state.notes)?),
            (_, "compute") => {
                let values = Arc::new(state.notes.as_chunks().0.iter().copied().map(DVec3::from).collect());
                let owner = Some(Owner::Compute { id });
                system.columns.all.push(Column {
                    id: Default::default(),
                    is_written: false,
                    owner,
                    content: None,
                    values,
                });
            }
            _ => continuation.fixes.push(SavedFix { id, style, state }),
        }
    }
    Some(Checkpoint { system, step, timestep, epoch, precise, continuation, pair_style })
}

/// The numbers are the rule of mixing, the shift, and then rows that each follow their length. The first row is the
/// arguments of `pair_style`, and each other one those of a `pair_coeff`.
fn pair_style_from(name: String, numbers: &[f64]) -> Option<SavedPairStyle> {
    let (&[mixing, shift], mut rest) = numbers.split_first_chunk()?;
    let mut commands = Vec::new();
    while let Some(&length) = rest.split_off_first() {
        let start = if commands.is_empty() { vec!["pair_style", &name] } else { vec!["pair_coeff"] };
        let row = rest.split_off(..length as usize)?.iter().map(f64::to_string);
        commands.push(start.into_iter().map(String::from).chain(row).collect());
    }
    let mixing = *["geometric", "arithmetic", "sixthpower"].get(mixing as usize)?;
    let modify = ["pair_modify", "mix", mixing, "shift", if shift == 0.0 { "no" } else { "yes" }];
    commands.push(modify.map(String::from).into());
    Some(commands)
}

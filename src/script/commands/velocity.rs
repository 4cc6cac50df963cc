//! `velocity`.

use crate::error::Result;
use crate::script::args::Args;
use crate::script::{Action, with_atoms};
use crate::system::velocity::{Creation, Deal};

pub(super) fn velocity(args: &mut Args<'_>) -> Result<Action> {
    let group = args.text("a group")?;
    args.one_of("style of `velocity`", &["create"])?;
    let mut creation = Creation::new(args.non_negative("the temperature")?, args.seed()?);
    while let Some(keyword) = args.keyword(&["dist", "mom", "rot", "loop", "units"])? {
        match keyword {
            "dist" => {
                creation.gaussian = args.choice("distribution", &[("uniform", false), ("gaussian", true)])?
            }
            "mom" => creation.zero_momentum = args.flag(keyword)?,
            "rot" => creation.zero_rotation = args.flag(keyword)?,
            "loop" => {
                creation.deal =
                    args.choice("loop", &[("all", Deal::All), ("local", Deal::Local), ("geom", Deal::Geom)])?
            }
            _ => drop(args.in_lattice_units()?),
        }
    }
    with_atoms(move |session| {
        let group = session.model.group(&group)?;
        session.model.edit()?.create_velocities(group, creation)
    })
}

//! `fix neb`: the springs between the images of a nudged elastic band. It acts only in the command `neb`; see `minimize/band.rs`.

use crate::dynamics::{Fix, StepBuilder};
use crate::error::Result;
use crate::script::Args;
use crate::system::Group;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Springs {
    pub group: Group,
    /// Along the path, and across it.
    pub stiffness: f64,
    pub straightening: f64,
    /// Whether an image is pulled to its place on an evenly spaced path, rather than to midway between its neighbours.
    pub is_ideal: bool,
    /// For the first and the last image, if it is held at an energy: the force for each unit that it is off.
    pub ends: [Option<f64>; 2],
    /// Whether the last is held at the first's present energy, rather than at its own first.
    pub last_follows_first: bool,
}

impl Springs {
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Group) -> Self + use<>> {
        let stiffness = args.positive("the spring constant")?;
        let (mut straightening, mut is_ideal, mut ends, mut last_follows_first) =
            (0.0, false, [None; 2], false);
        while let Some(keyword) = args.keyword(&["parallel", "perp", "end"])? {
            match keyword {
                "parallel" => {
                    is_ideal = args.choice("style of `parallel`", &[("neigh", false), ("ideal", true)])?
                }
                "perp" => straightening = args.non_negative("the perpendicular spring constant")?,
                _ => {
                    let style = args.one_of("style of `end`", &["first", "last", "last/efirst"])?;
                    ends[usize::from(style != "first")] =
                        Some(args.non_negative("the end's spring constant")?);
                    last_follows_first = style == "last/efirst" || (last_follows_first && style == "first");
                }
            }
        }
        Ok(move |group| Self { group, stiffness, straightening, is_ideal, ends, last_follows_first })
    }
}

impl Fix for Springs {
    fn join(&self, _: &mut StepBuilder<'_, '_>) -> Result<()> {
        Ok(())
    }

    fn springs(&self) -> Option<&Springs> {
        Some(self)
    }
}

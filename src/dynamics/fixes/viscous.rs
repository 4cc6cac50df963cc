//! `fix viscous`: a force against the velocity.

use crate::dynamics::{Definition, Fix, Phase, Statics, StepBuilder, call};
use crate::error::Result;
use crate::gpu::wgsl;
use crate::script::Args;
use crate::system::Group;

pub(crate) struct Viscous {
    group: Group,
    friction: f64,
    /// Atom types, counted from 0, that have another.
    of_types: Vec<(u32, f64)>,
}

impl Viscous {
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Definition<'_>) -> Result<Self> + use<>> {
        let (friction, mut scales) = (args.number("the friction")?, Vec::new());
        while args.keyword(&["scale"])?.is_some() {
            scales.push((args.kind()?, args.number("the ratio")?));
        }
        Ok(move |at: Definition<'_>| {
            let of_types = scales
                .into_iter()
                .map(|(kind, ratio)| Ok((at.kind(kind)?, friction * ratio)))
                .collect::<Result<_>>()?;
            Ok(Self { group: at.group, friction, of_types })
        })
    }
}

impl Fix for Viscous {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        step.source(wgsl!("dynamics/fixes/viscous"));
        let (friction, members) =
            (step.by_type(self.friction, &self.of_types), step.selected(self.group, None)?);
        step.on_atoms(Phase::PostForce, call!(viscous(friction))).when(&members);
        Ok(())
    }

    fn in_statics(&self) -> Statics<'_> {
        Statics::Bath
    }

    fn usual_mistake(&self) -> Option<&'static str> {
        Some("a friction that stops an atom in less than a step")
    }
}

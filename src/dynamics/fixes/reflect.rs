//! `fix wall/reflect`: mirrors.

use super::faces::{FACES, Face};
use crate::dynamics::{Definition, Fix, Phase, StepBuilder, call};
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::gpu::wgsl;
use crate::script::Args;
use crate::system::Group;

pub(crate) struct Reflect {
    group: Group,
    faces: Vec<Face>,
}

impl Reflect {
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Definition<'_>) -> Result<Self> + use<>> {
        let (mut faces, mut in_lattice_units) = (Vec::new(), true);
        while let Some(keyword) = args.keyword(&[&FACES[..], &["units"]].concat())? {
            match keyword {
                "units" => in_lattice_units = args.in_lattice_units()?,
                _ => faces.push(Face::parse(keyword, args, faces.iter())?),
            }
        }
        ensure!(!faces.is_empty(), "`wall/reflect` needs a wall, such as `zlo EDGE`");
        Ok(move |at: Definition<'_>| {
            let faces = faces.into_iter().map(|face| face.defined(at, in_lattice_units, false));
            Ok(Self { group: at.group, faces: faces.collect::<Result<_>>()? })
        })
    }
}

impl Fix for Reflect {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        step.source(wgsl!("dynamics/fixes/reflect"));
        step.look_ahead();
        let members = step.selected(self.group, None)?;
        for Face { name, axis, is_upper, place } in &self.faces {
            let cell = &step.system.cell;
            let place = match place {
                Some(place) => place.clone(),
                None if step.changes_cell_along(*axis)
                    || cell.boundary[*axis][usize::from(*is_upper)].follows_atoms() =>
                {
                    Expr::name(*name)
                }
                None => [cell.lo, cell.hi][usize::from(*is_upper)][*axis].into(),
            };
            let place = step.input(&place)?;
            step.on_atoms(Phase::PostIntegrate, call!(reflect_at(*axis as u32, *is_upper, place)))
                .when(&members);
        }
        Ok(())
    }

    fn usual_mistake(&self) -> Option<&'static str> {
        Some("walls that have crossed, or atoms that start far behind one")
    }
}

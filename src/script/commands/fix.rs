//! `fix`.

use crate::dynamics::Nve;
use crate::error::Result;
use crate::script::args::Args;
use crate::script::{Action, plain};

pub(super) fn fix(args: &mut Args<'_>) -> Result<Action> {
    let (id, group) = (args.id("a fix's id")?, args.text("a group")?);
    args.style("fix style", &[("nve", ())])?;
    plain(move |session| {
        let fix = Box::new(Nve(session.model.group(&group)?));
        let fixes = &mut session.model.simulation()?.fixes;
        match fixes.iter_mut().find(|(known, _)| *known == id) {
            Some((_, old)) => *old = fix,
            None => fixes.push((id, fix)),
        }
        if fixes.len() > 1 {
            session.log.warn("atoms are time integrated more than once")?;
        }
        Ok(())
    })
}

//! `restart`, `write_restart` and `read_restart`.

use super::structure::report_size;
use crate::driver::Driver;
use crate::error::{Result, ensure, error};
use crate::io::checkpoint::Checkpoint;
use crate::output::{Restarts, with_step};
use crate::script::args::Args;
use crate::script::{Action, awaiting, plain};
use crate::text::{Files, split_folder};

fn path(args: &mut Args<'_>) -> Result<String> {
    let path = args.text("a file")?;
    ensure!(!path.contains('%'), "a checkpoint is one file, so its name cannot have a `%`");
    Ok(path)
}

pub(super) fn restart(args: &mut Args<'_>) -> Result<Action> {
    let every = args.integer("the interval", 0..=i64::MAX)?;
    let first = (every > 0).then(|| path(args)).transpose()?;
    let second = args.peek().filter(|_| every > 0).map(|_| path(args)).transpose()?;
    plain(move |session| {
        let restarts = &mut session.model.outputs.restarts;
        match (first, second) {
            (Some(first), Some(second)) => restarts.alternating = Some((every, [first, second])),
            (Some(root), None) => restarts.numbered = Some((every, root)),
            (None, _) => *restarts = Restarts::default(),
        }
        Ok(())
    })
}

pub(super) fn write_restart(args: &mut Args<'_>) -> Result<Action> {
    let path = path(args)?;
    awaiting(async move |session| {
        let checkpoint = session.model.driver()?.checkpoint(session.names.saved_pair_style.clone()).await?;
        checkpoint.save(&*session.files, &with_step(&path, checkpoint.step))
    })
}

pub(super) fn read_restart(args: &mut Args<'_>) -> Result<Action> {
    let pattern = path(args)?;
    // Atoms are always wrapped into the box.
    args.keyword(&["remap", "noremap"])?;
    awaiting(async move |session| {
        let model = &mut session.model;
        model.check_no_box()?;
        let path = latest(&*session.files, &pattern)?;
        let mut checkpoint = Checkpoint::load(&*session.files, &path)?;
        session.log.line(&format!("Reading restart file {path}, at step {} ...", checkpoint.step))?;
        model.settings.units = checkpoint.system.units;
        let pair_style = checkpoint.pair_style.take();
        model.needs_pair_style = pair_style.is_none();
        session.adopt(Driver::resume(checkpoint));
        super::properties::define_early_ones(session)?;
        session.restore_pair_style(pair_style.unwrap_or_default()).await?;
        report_size(session)
    })
}

/// The file whose name has the largest step in place of the `*`, if there is one.
fn latest(files: &dyn Files, pattern: &str) -> Result<String> {
    let (folder, name) = split_folder(pattern, std::path::is_separator);
    let Some((before, after)) = name.split_once('*') else { return Ok(pattern.to_owned()) };
    let names = files
        .list(if folder.is_empty() { "." } else { folder })
        .map_err(|why| error!("cannot look for {pattern}: {why}"))?;
    let step = |name: &String| name.strip_prefix(before)?.strip_suffix(after)?.parse::<u64>().ok();
    let found = names.iter().filter_map(|name| Some((step(name)?, name))).max();
    found
        .map(|(_, name)| format!("{folder}{name}"))
        .ok_or_else(|| error!("no file matches {pattern}").about(pattern))
}

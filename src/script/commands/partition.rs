//! `partition`, which gives a command to some replicas.

use crate::error::{Error, Result, ensure, error};
use crate::script::args::Args;
use crate::script::{Action, awaiting};

pub(super) fn partition(args: &mut Args<'_>) -> Result<Action> {
    let (is_inside, range) = (args.flag("the word after `partition`")?, args.range("the replicas")?);
    let words = args.texts("a command")?;
    ensure!(words[0] != "partition", "`partition` cannot give a `partition` command");
    awaiting(async move |session| {
        let (count, open_end) = (session.replica.count(), usize::MAX);
        if let Some(number) =
            [*range.start(), *range.end()].into_iter().find(|&end| end > count && end != open_end)
        {
            return Err(error!("there is no replica {number}: `partition` counts them from 1 to {count}"));
        }
        match range.contains(&(session.replica.number + 1)) == is_inside {
            true => session.carry_out(&words.iter().map(String::as_str).collect::<Vec<_>>()).await,
            false => Ok(()),
        }
    })
}

/// Only the command line has replicas that meet. Testing this first spares the browser's build the commands that need several,
/// but only outside `async` code, which keeps all that follows an `await`.
pub(super) const CAN_MEET: bool = cfg!(feature = "cli");

pub(super) fn needs_several(command: &str) -> Error {
    error!("`{command}` needs two replicas or more")
        .help("start the job as `moissan -partition 8x1 -in FILE`")
}

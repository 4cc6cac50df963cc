//! Commands of the language itself: printing, the log and folders.

use crate::error::{Result, error};
use crate::output::Echo;
use crate::script::args::Args;
use crate::script::{Action, awaiting, plain};
use crate::text::Output;

pub(super) fn shell(args: &mut Args<'_>) -> Result<Action> {
    let command = args
        .one_of("`shell` command", &["mkdir", "cd"])
        .map_err(|error| error.help("`shell` starts no program; it can only mkdir and cd"))?;
    let mut folders = if command == "cd" { vec![args.text("a folder")?] } else { args.texts("a folder")? };
    folders.retain(|folder| folder != "-p");
    plain(move |session| {
        folders.iter().try_for_each(|folder| {
            let done = if command == "cd" {
                session.files.enter_folder(folder)
            } else {
                session.files.make_folder(folder)
            };
            done.map_err(|why| error!("cannot {command} {folder}: {why}").about(folder))
        })
    })
}

pub(super) fn print(args: &mut Args<'_>) -> Result<Action> {
    let text = args.text("a text")?;
    let (mut file, mut shown, mut is_for_all) = (None, true, false);
    while let Some(keyword) = args.keyword(&["file", "append", "screen", "universe"])? {
        match keyword {
            "screen" => shown = args.flag(keyword)?,
            "universe" => is_for_all = args.flag(keyword)?,
            _ => file = Some((args.text("a file")?, keyword == "append")),
        }
    }
    awaiting(async move |session| {
        let text = session.substitute(&text).await?;
        if let Some((path, append)) = file {
            Output::create(&*session.files, &path, append)?.add_record(|out| writeln!(out, "{text}"))?;
        }
        if is_for_all {
            session.replica.announce(|| text.clone())?;
        }
        session.log.write(&text, Echo { screen: shown, log: shown })
    })
}

pub(super) fn log(args: &mut Args<'_>) -> Result<Action> {
    let (path, append) = (args.text("a file, or none")?, args.take("append"));
    plain(move |session| {
        session
            .log
            .switch(|| (path != "none").then(|| Output::create(&*session.files, &path, append)).transpose())
    })
}

pub(super) fn echo(args: &mut Args<'_>) -> Result<Action> {
    let echo = args.choice("style of `echo`", &Echo::NAMES)?;
    plain(move |session| {
        session.log.echo = echo;
        Ok(())
    })
}

pub(super) fn clear(_: &mut Args<'_>) -> Result<Action> {
    plain(|session| {
        session.model = Default::default();
        session.names.clear();
        Ok(())
    })
}

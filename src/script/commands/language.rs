//! Commands of the language itself: variables, printing and the log.

use crate::error::{Result, ensure};
use crate::output::Echo;
use crate::script::args::Args;
use crate::script::variables::Variable;
use crate::script::{Action, plain};
use crate::text::Output;

pub(super) fn variable(args: &mut Args<'_>) -> Result<Action> {
    let name = args.id("a variable's name")?;
    if args.one_of("variable style", &["index", "string"])? == "string" {
        let text = args.text("a string")?;
        return plain(move |session| {
            let text = session.substitute(&text)?;
            session.variables.define(&name, Variable::String(text))
        });
    }
    let values: Vec<_> = args.rest().iter().map(|&value| value.to_owned()).collect();
    ensure!(!values.is_empty(), "an index variable needs at least one value");
    plain(move |session| session.variables.define(&name, Variable::Index(values)))
}

pub(super) fn print(args: &mut Args<'_>) -> Result<Action> {
    let text = args.text("a text")?;
    let (mut file, mut shown) = (None, true);
    while let Some(keyword) = args.keyword(&["file", "append", "screen", "universe"])? {
        match keyword {
            "screen" => shown = args.flag(keyword)?,
            "universe" => drop(args.flag(keyword)?),
            _ => file = Some((args.text("a file")?, keyword == "append")),
        }
    }
    plain(move |session| {
        let text = session.substitute(&text)?;
        if let Some((path, append)) = file {
            let mut file = Output::create(&*session.files, &path, append)?;
            file.write(|out| writeln!(out, "{text}"))?;
            file.flush()?;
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
        Ok(())
    })
}

//! Branches, loops and included files.

use crate::error::{Result, ensure};
use crate::measure::Scope;
use crate::script::args::Args;
use crate::script::{Action, awaiting, condition, plain};

/// The conditions and the commands of an `if`, from the words after its name. That of `else` is `1`.
pub(in crate::script) fn branches(words: &[&str]) -> Result<Vec<(String, Vec<String>)>> {
    let mut args = Args::new("if", words);
    let mut branches = vec![(args.text("a condition")?, Vec::new())];
    args.one_of("word after the condition", &["then"])?;
    let mut after_else = false;
    while let Some(word) = args.optional() {
        if word == "elif" || word == "else" {
            ensure!(!after_else, "nothing but commands can follow `else`");
            after_else = word == "else";
            branches.push((if after_else { "1".into() } else { args.text("a condition")? }, Vec::new()));
        } else if let Some((_, commands)) = branches.last_mut() {
            commands.push(word.to_owned());
        }
    }
    ensure!(
        branches.iter().all(|(_, commands)| !commands.is_empty()),
        "each of `then`, `elif` and `else` needs a command"
    );
    Ok(branches)
}

pub(super) fn branch(args: &mut Args<'_>) -> Result<Action> {
    let branches = branches(args.rest())?;
    awaiting(async move |session| {
        for (text, commands) in branches {
            let text = session.substitute(&text).await?;
            if Scope::new(&session.names, &*session.files).number(&condition::parse(&text)?)? != 0.0 {
                return session.flow.branch(commands);
            }
        }
        Ok(())
    })
}

pub(super) fn include(args: &mut Args<'_>) -> Result<Action> {
    let path = args.text("a file")?;
    awaiting(async move |session| {
        let path = session.substitute(&path).await?;
        session.include(&path)
    })
}

pub(super) fn jump(args: &mut Args<'_>) -> Result<Action> {
    let (path, label) = (args.text("a file, or SELF")?, args.optional().map(str::to_owned));
    awaiting(async move |session| {
        session.replica.give_way().await;
        session.jump(&path, label.as_deref())
    })
}

pub(super) fn label(args: &mut Args<'_>) -> Result<Action> {
    args.word("a name")?;
    plain(|_| Ok(()))
}

pub(super) fn next(args: &mut Args<'_>) -> Result<Action> {
    let names = args.texts("a variable")?;
    awaiting(async move |session| {
        let dealt = match session.names.variables.shared_loop(&names)? {
            Some(shared) => session.replica.next_value(shared).await?,
            None => 0,
        };
        for name in names {
            session.flow.skip_jump |= !session.names.variables.advance(&name, dealt)?;
        }
        Ok(())
    })
}

pub(super) fn quit(args: &mut Args<'_>) -> Result<Action> {
    let status = args.peek().map_or(Ok(0), |_| args.integer("the exit status", 0..=u8::MAX))?;
    plain(move |session| {
        session.flow.quit(status);
        Ok(())
    })
}

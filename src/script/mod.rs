//! The LAMMPS input language: lines, substitution, and one small parser for each command. No physics.
//!
//! A parser looks only at its words and returns an [`Action`], which is then applied to the [`Session`].

mod args;
mod calls;
mod check;
mod commands;
mod condition;
mod flow;
mod interpreter;
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(crate) mod resume;
mod session;
mod source;
mod words;

pub(crate) use args::Args;
pub(crate) use calls::{Call, call};
pub(crate) use check::{Reading, check};
#[cfg(test)]
pub(crate) use commands::acting_fix_styles;
pub(crate) use session::Session;
pub(crate) use source::Script;

use std::pin::Pin;

use crate::error::Result;

type Work<'a> = Pin<Box<dyn Future<Output = Result<()>> + 'a>>;

/// What a parsed command does.
struct Action(Box<dyn FnOnce(&mut Session) -> Work<'_>>);

/// An action that waits for the GPU.
fn awaiting(action: impl AsyncFnOnce(&mut Session) -> Result<()> + 'static) -> Result<Action> {
    Ok(Action(Box::new(|session| Box::pin(action(session)))))
}

/// An action that does not touch the atoms.
fn plain(action: impl FnOnce(&mut Session) -> Result<()> + 'static) -> Result<Action> {
    awaiting(async |session| action(session))
}

/// An action that reads or changes the atoms, which are fetched from the GPU first.
fn with_atoms(action: impl FnOnce(&mut Session) -> Result<()> + 'static) -> Result<Action> {
    awaiting(async |session| {
        session.sync().await?;
        action(session)
    })
}

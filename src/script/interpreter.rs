//! Running a script, a command at a time.

use super::words::{self, Reference};
use super::{Script, Session, commands};
use crate::error::{Result, error};

impl Session {
    pub async fn run(&mut self, script: &Script) -> Result<()> {
        for line in &script.lines {
            self.log.echo(&line.text)?;
            self.command(&line.text).await.map_err(|error| error.at(line.place.clone()))?;
        }
        Ok(())
    }

    async fn command(&mut self, text: &str) -> Result<()> {
        let text = words::without_comment(text);
        let substituted = self.substitute(text)?;
        if substituted != text {
            self.log.echo(&substituted)?;
        }
        match commands::parse(&words::split(&substituted)?)? {
            Some(action) => action.0(self).await,
            None => Ok(()),
        }
    }

    pub(super) fn substitute(&self, text: &str) -> Result<String> {
        words::substitute(text, |reference| match reference {
            Reference::Variable(name) => self.variables.text(name),
            Reference::Immediate(_) => Err(error!("`$(...)` is not supported").about("$(")),
        })
    }
}

//! The screen and the log file.

use serde::{Deserialize, Serialize};

use super::Observer;
use crate::error::{Result, error};
use crate::text::{Fields, Output};

/// Where the script's commands are repeated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Echo {
    pub screen: bool,
    pub log: bool,
}

impl Echo {
    pub const NAMES: [(&str, Self); 4] = [
        ("none", Self { screen: false, log: false }),
        ("screen", Self { screen: true, log: false }),
        ("log", Self { screen: false, log: true }),
        ("both", Self { screen: true, log: true }),
    ];
}

pub(crate) struct Log {
    pub observer: Box<dyn Observer>,
    pub echo: Echo,
    file: Option<Output>,
}

impl Log {
    pub fn new(observer: Box<dyn Observer>, file: Option<Output>) -> Self {
        Self { observer, echo: Echo { screen: false, log: true }, file }
    }

    pub fn declare_state(&mut self, fields: &mut Fields<'_>) {
        fields.keep("echo", &mut self.echo);
        fields.file("log", &mut self.file);
    }

    /// Writes a line to the screen and the log file.
    pub fn line(&mut self, text: &str) -> Result<()> {
        self.write(text, Echo { screen: true, log: true })
    }

    pub fn warn(&mut self, text: &str) -> Result<()> {
        self.line(&format!("WARNING: {text}"))
    }

    pub fn echo(&mut self, command: &str) -> Result<()> {
        self.write(command, self.echo)
    }

    pub fn write(&mut self, text: &str, to: Echo) -> Result<()> {
        if let (true, Some(file)) = (to.log, &mut self.file) {
            file.write(|out| writeln!(out, "{text}"))?;
        }
        if to.screen {
            self.observer.line(text).map_err(|why| error!("cannot write to the screen: {why}"))?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        self.file.as_mut().map_or(Ok(()), Output::flush)
    }

    /// Closes the log file and opens another, or none.
    pub fn switch(&mut self, open: impl FnOnce() -> Result<Option<Output>>) -> Result<()> {
        self.flush()?;
        self.file = open()?;
        Ok(())
    }
}

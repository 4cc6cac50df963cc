//! Declaring what changes as a job goes on, so that `--resume` can save it and put it back.
//!
//! A part of the simulation names its changing fields once, in a method `declare_state`, and that serves both ways. Each field is a section
//! of the job's state. A state that lacks one leaves the field as its definition has made it, so fields can be added. The name and the type
//! of a field must never change.

use std::sync::OnceLock;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::sections::{Unread, write};
use super::{Bookmark, Files, Output};
use crate::error::{Error, Result, error};

enum Way<'a> {
    Saving(Vec<u8>),
    Restoring(Unread<'a>, &'a dyn Files),
}

pub(crate) struct Fields<'a> {
    way: Way<'a>,
    /// What the names of the present part's sections start with.
    prefix: String,
    /// The first failure.
    fault: Option<Error>,
}

impl<'a> Fields<'a> {
    /// Appends what is declared to some sections.
    pub fn save(sections: Vec<u8>, declare: impl FnOnce(&mut Fields<'_>)) -> Result<Vec<u8>> {
        let mut fields = Fields { way: Way::Saving(sections), prefix: String::new(), fault: None };
        declare(&mut fields);
        let (Way::Saving(sections), fault) = (fields.way, fields.fault) else { unreachable!() };
        fault.map_or(Ok(sections), Err)
    }

    /// Puts back what is declared, until [`Self::finish`].
    pub fn restoring(sections: Unread<'a>, files: &'a dyn Files) -> Self {
        Self { way: Way::Restoring(sections, files), prefix: String::new(), fault: None }
    }

    /// Also refuses a section that nothing has declared.
    pub fn finish(self) -> Result<()> {
        match (self.fault, self.way) {
            (Some(fault), _) => Err(fault),
            (None, Way::Restoring(sections, _)) => sections.finish(),
            (None, Way::Saving(_)) => Ok(()),
        }
    }

    fn unless_failed<T>(&mut self, outcome: Result<Option<T>>) -> Option<T> {
        outcome.unwrap_or_else(|fault| {
            self.fault.get_or_insert(fault);
            None
        })
    }

    /// For a value that is no plain field: saves what `present` gives, or else returns what has been saved.
    pub fn exchange<T: DeserializeOwned, S: Serialize>(
        &mut self,
        name: &str,
        present: impl FnOnce() -> S,
    ) -> Option<T> {
        // Only the command line resumes, and the browser's build is spared the code.
        if !cfg!(feature = "cli") {
            return None;
        }
        let name = format!("{}{name}", self.prefix);
        let outcome = match &mut self.way {
            Way::Saving(sections) => write(sections, &name, &present()).map(|()| None),
            Way::Restoring(sections, _) => sections.optional(&name),
        };
        self.unless_failed(outcome)
    }

    /// Declares a field.
    pub fn keep<T: Serialize + DeserializeOwned>(&mut self, name: &str, field: &mut T) {
        if let Some(saved) = self.exchange(name, || &*field) {
            *field = saved;
        }
    }

    /// Declares a value that is set once, when it is first needed.
    pub fn once<T: Serialize + DeserializeOwned>(&mut self, name: &str, field: &OnceLock<T>) {
        if let Some(saved) = self.exchange::<Option<T>, _>(name, || field.get()).flatten() {
            field.get_or_init(|| saved);
        }
    }

    /// Declares a file that may be open for writing. When restoring, returns it, open at its end.
    pub fn reopened(&mut self, name: &str, mut file: Option<&mut Output>) -> Option<Output> {
        let flushed = file.iter_mut().try_for_each(|file| file.flush());
        self.unless_failed(flushed.map(Some));
        let saved: Option<(String, Bookmark)> = self.exchange(name, || file?.bookmark())?;
        let (Some((path, bookmark)), Way::Restoring(_, files)) = (saved, &self.way) else { return None };
        let file = files.reopen(&bookmark).map_err(|why| error!("cannot write {path}: {why}"));
        self.unless_failed(file.and_then(|file| Output::of(&path, file)).map(Some))
    }

    /// The same for a plain field.
    pub fn file(&mut self, name: &str, field: &mut Option<Output>) {
        if let Some(file) = self.reopened(name, field.as_mut()) {
            *field = Some(file);
        }
    }

    /// Declares the fields of a part that has a name, such as `fix bath`.
    pub fn within(&mut self, part: &str, declare: impl FnOnce(&mut Self)) {
        let length = self.prefix.len();
        self.prefix.extend([part, ": "]);
        declare(self);
        self.prefix.truncate(length);
    }
}

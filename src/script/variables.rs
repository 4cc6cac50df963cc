//! The script's variables.

use std::collections::HashMap;

use crate::error::{Result, bail, error};

#[derive(Clone, Debug)]
pub(super) enum Variable {
    /// The first value is the current one.
    Index(Vec<String>),
    String(String),
}

#[derive(Default)]
pub(super) struct Variables(HashMap<String, Variable>);

impl Variables {
    /// An index variable never replaces another, which is how `-var` overrides a script's default.
    pub fn define(&mut self, name: &str, variable: Variable) -> Result<()> {
        match (self.0.get(name), &variable) {
            (Some(_), Variable::Index(_)) => {}
            (Some(Variable::Index(_)), _) => bail!("variable {name} cannot be redefined in another style"),
            _ => drop(self.0.insert(name.to_owned(), variable)),
        }
        Ok(())
    }

    pub fn text(&self, name: &str) -> Result<String> {
        match self.0.get(name) {
            Some(Variable::Index(values)) => Ok(values[0].clone()),
            Some(Variable::String(text)) => Ok(text.clone()),
            None => {
                Err(error!("variable {name} is not defined").suggest(name, self.0.keys().map(String::as_str)))
            }
        }
    }
}

//! What typed calls need of a session. They give commands as words, so they share the commands' checks and actions,
//! and nothing in a word is ever taken for a quote, a comment or a variable.

use super::{Session, commands};
use crate::driver::Driver;
use crate::error::{Error, Result, error};
use crate::measure::{Needs, Sample, Scope};
use crate::minimize::Outcome;
use crate::output::Thermo;

/// A command's words.
pub(crate) type Call = Vec<String>;

/// Makes a [`Call`] from values that display as its words.
macro_rules! call {
    ($($word:expr),*) => { Vec::from([$($word.to_string()),*]) };
}
pub(crate) use call;

fn no_atoms() -> Error {
    error!("the simulation has no atoms yet").help("give it a structure, or run a script that makes a box")
}

impl Session {
    /// Carries out commands, unless any of them cannot be parsed.
    pub async fn call(&mut self, calls: &[Call]) -> Result<()> {
        let parse = |call: &Call| {
            commands::parse(&call.iter().map(String::as_str).collect::<Vec<_>>(), Some(self.model.labels()))
        };
        let actions = calls.iter().map(parse).collect::<Result<Vec<_>>>()?;
        for (call, action) in calls.iter().zip(actions) {
            self.log.echo(&call.join(" "))?;
            if let Some(action) = action {
                action.0(self).await?;
            }
        }
        self.log.flush()
    }

    /// Carries out `pair_style` and what follows it. A script's would keep what the same style was given before.
    pub async fn replace_pair_style(&mut self, calls: &[Call]) -> Result<()> {
        let old = (self.model.pair.take(), self.model.kspace.take());
        let outcome = self.call(calls).await;
        if self.model.pair.is_none() {
            (self.model.pair, self.model.kspace) = old;
        }
        outcome
    }

    pub fn driver(&self) -> Result<&Driver> {
        self.model.driver.as_ref().ok_or_else(no_atoms)
    }

    /// The driver, with its atoms fetched from the GPU.
    pub async fn synced(&mut self) -> Result<&mut Driver> {
        self.sync().await?;
        self.model.driver.as_mut().ok_or_else(no_atoms)
    }

    /// A row of thermo output for the present atoms.
    pub async fn thermo(&mut self) -> Result<Thermo> {
        let driver = self.driver()?;
        let volume_changes = driver.system().cell.follows_atoms() || driver.volume_changes();
        let columns = self.model.outputs.thermo.columns(volume_changes);
        let needs = self.names.needs(columns.iter().map(|column| &column.value))?;
        let always = self.names.thermo_needs()?;
        Thermo::measure(&columns, &self.measured(needs | always).await?)
    }

    /// See [`Driver::single_point`].
    pub async fn single_point(&mut self, on_gpu: bool, needs: Needs) -> Result<Sample> {
        self.driver()?;
        self.announce_solver()?;
        let driver = self.model.driver()?;
        let scope = Scope::new(&self.names, &*self.files);
        match on_gpu && needs == Needs::NOTHING {
            true => driver.potential_on_gpu(&self.gpu, scope, false).await,
            false => driver.single_point(on_gpu.then_some(&self.gpu), scope, needs).await,
        }
    }

    /// How the latest minimisation went.
    pub fn minimum(&self) -> Option<&Outcome> {
        self.model.minimum.as_ref()
    }
}

//! All that a script's commands act on.

use std::collections::HashMap;
use std::sync::Arc;

use glam::DVec3;

use super::variables::{Variable, Variables};
use crate::dynamics::Tuning;
use crate::error::{Result, ensure, error};
use crate::gpu::Gpu;
use crate::io::data::Settings;
use crate::measure::Compute;
use crate::output::{Log, Outputs};
use crate::potential::PairStyle;
use crate::simulation::Simulation;
use crate::system::{Group, Lattice, Region, System};
use crate::text::Files;

pub(crate) struct Session {
    pub(super) gpu: Gpu,
    pub(super) files: Arc<dyn Files>,
    pub log: Log,
    pub(super) variables: Variables,
    pub(super) model: Model,
}

/// The part of a session that `clear` starts afresh.
#[derive(Default)]
pub(super) struct Model {
    pub settings: Settings,
    pub lattice: Lattice,
    pub regions: HashMap<String, Region>,
    pub pair_style: Option<Box<dyn PairStyle>>,
    pub computes: HashMap<String, Arc<dyn Compute>>,
    pub outputs: Outputs,
    /// What was set before there was a box, and is handed to the simulation with it.
    pub timestep: Option<f64>,
    pub first_step: i64,
    pub tuning: Tuning,
    pub simulation: Option<Simulation>,
}

impl Session {
    pub fn new(gpu: Gpu, files: Arc<dyn Files>, log: Log) -> Self {
        Self { gpu, files, log, variables: Variables::default(), model: Model::default() }
    }

    /// Defines an index variable, as `-var` does.
    pub fn set_variable(&mut self, name: &str, values: Vec<String>) -> Result<()> {
        ensure!(!values.is_empty(), "variable {name} needs a value");
        self.variables.define(name, Variable::Index(values))
    }

    pub(super) async fn sync(&mut self) -> Result<()> {
        match &mut self.model.simulation {
            Some(simulation) => simulation.sync().await,
            None => Ok(()),
        }
    }
}

fn no_box() -> crate::error::Error {
    error!("this command needs a box: make one with `create_box` or `read_data` first")
}

/// Looks up something that the script has named.
pub(super) fn lookup<'a, T>(table: &'a HashMap<String, T>, what: &str, id: &str) -> Result<&'a T> {
    table
        .get(id)
        .ok_or_else(|| error!("there is no {what} `{id}`").suggest(id, table.keys().map(String::as_str)))
}

impl Model {
    pub fn simulation(&mut self) -> Result<&mut Simulation> {
        self.simulation.as_mut().ok_or_else(no_box)
    }

    pub fn system(&self) -> Result<&System> {
        self.simulation.as_ref().map(Simulation::system).ok_or_else(no_box)
    }

    pub fn edit(&mut self) -> Result<&mut System> {
        self.simulation().map(Simulation::edit)
    }

    pub fn check_no_box(&self) -> Result<()> {
        ensure!(self.simulation.is_none(), "this command must come before the box is made, or after `clear`");
        Ok(())
    }

    pub fn start(&mut self, system: System) {
        let simulation = self.simulation.insert(Simulation::new(system));
        simulation.reset_step(self.first_step, None);
        simulation.set_tuning(self.tuning);
        if let Some(timestep) = self.timestep {
            simulation.set_timestep(timestep);
        }
    }

    pub fn group(&self, name: &str) -> Result<Group> {
        self.system()?;
        (name == "all").then_some(Group::ALL).ok_or_else(|| error!("there is no group `{name}`").about(name))
    }

    pub fn region(&self, id: &str) -> Result<&Region> {
        lookup(&self.regions, "region", id)
    }

    /// The length of a unit of distance along each axis.
    pub fn scale(&self, in_lattice_units: bool) -> DVec3 {
        if in_lattice_units { self.lattice.spacing() } else { DVec3::ONE }
    }

    /// An atom type as the script counts it, checked and counted from 0.
    pub fn kind(&self, number: usize) -> Result<u32> {
        let types = self.system()?.types();
        ensure!((1..=types).contains(&number), "there is no atom type {number}: the box has {types}");
        Ok(number as u32 - 1)
    }
}

//! Adding and removing fixes, and what they do on the host before a run.

use super::Driver;
use crate::dynamics::{FixEntry, HostEvent, Receiver, Start};
use crate::error::{Result, ensure, error};
use crate::measure::{Names, Scope};
use crate::state::{FixState, SavedFix};
use crate::system::Group;

impl Driver {
    pub fn fixes(&self) -> &[FixEntry] {
        &self.fixes
    }

    /// Adds a fix, or puts it in the place of one with its id. Says whether it got its state from a checkpoint.
    /// If it keeps a column, the system must be in sync.
    pub fn add_fix(&mut self, mut entry: FixEntry) -> bool {
        let resumed = self.take_saved(&entry.id, &entry.style).map(|state| entry.state = state).is_some();
        if entry.state.notes.is_empty() && entry.fix.counts_from_its_definition() {
            entry.state.notes = vec![self.step as f64];
        }
        self.known = None;
        entry.column = entry.fix.column().map(|content| self.system.add_column(content));
        if let Some(column) = entry.column {
            self.system.columns.assign(column, entry.as_owner());
        }
        self.interruption.iter_mut().for_each(|kept| kept.fixes.push(SavedFix::from(&entry)));
        match self.fixes.iter_mut().find(|known| known.id == entry.id) {
            Some(old) => *old = entry,
            None => self.fixes.push(entry),
        }
        self.follow_fixes();
        resumed
    }

    /// What a checkpoint has for a fix with this id and style, which it then forgets.
    pub(super) fn take_saved(&mut self, id: &str, style: &str) -> Option<FixState> {
        let saved = self.continuation.fixes.extract_if(.., |saved| saved.id == id && saved.style == style);
        saved.last().map(|saved| saved.state)
    }

    fn place_of_fix(&self, id: &str) -> Result<usize> {
        let ids = || self.fixes.iter().map(|entry| entry.id.as_str());
        ids().position(|known| known == id).ok_or_else(|| error!("there is no fix `{id}`").suggest(id, ids()))
    }

    pub fn fix_mut(&mut self, id: &str) -> Result<&mut FixEntry> {
        self.known = None;
        self.place_of_fix(id).map(|place| &mut self.fixes[place])
    }

    /// If it fills a dynamic group, the system must be in sync.
    pub fn remove_fix(&mut self, id: &str) -> Result<()> {
        let entry = self.fixes.remove(self.place_of_fix(id)?);
        self.system.columns.remove_owner(&entry.as_owner());
        self.known.iter_mut().for_each(|sample| sample.fixes.retain(|report| report.id != id));
        self.follow_fixes();
        Ok(())
    }

    /// Tells the system which groups are dynamic, and which degrees of freedom are taken away.
    pub(super) fn follow_fixes(&mut self) {
        let mut constrained = [0; 32];
        for (groups, count) in
            self.fixes.iter().flat_map(|entry| entry.fix.constraints(&entry.state, &self.system))
        {
            Group::each(groups).for_each(|group| constrained[group.place()] += count);
        }
        self.system.freedoms.constrained = constrained;
        self.system.dynamic_groups = self
            .fixes
            .iter()
            .filter_map(|entry| entry.fix.fills_group())
            .fold(0, |bits, group| bits | group.0);
    }

    /// Looks up the temperatures and the pressures that the fixes name, as those are now defined.
    pub fn follow_computes(&mut self, names: &Names) -> Result<()> {
        let follow = |FixEntry { fix, temperature, pressure, .. }: &mut FixEntry| {
            if let Some((thermometer, (name, group))) = fix.thermometer().zip(temperature.as_mut()) {
                *thermometer = names.temperature(name)?;
                *group = thermometer.group;
            }
            let Some(name) = pressure else { return Ok(()) };
            let (terms, own) = (names.pressure(name)?, fix.thermometer().cloned());
            ensure!(
                !terms.kinetic || own.is_none() || own == Some(terms.thermometer(names)?),
                "its pressure, compute {name}, must have the fix's own temperature, or no kinetic part"
            );
            ensure!(
                terms.pair == terms.fixes || !names.surroundings.has_virial_of_fixes,
                "its pressure, compute {name}, must have the virial of both the potential and the fixes, or of neither"
            );
            fix.pressure().into_iter().for_each(|target| target.lacks = [!terms.kinetic, !terms.pair]);
            Ok(())
        };
        self.fixes.iter_mut().try_for_each(|entry| {
            follow(entry).map_err(|error| error.prefixed(&format!("fix {}: ", entry.id)))
        })
    }

    /// Has the fixes do what they need the host's atoms for, before a run or a minimisation by the present clock.
    pub(super) async fn set_up_fixes(
        &mut self,
        scope: Scope<'_>,
        start: Start,
        receiver: &mut dyn Receiver,
    ) -> Result<()> {
        self.take_in_edits();
        let start = Start { is_edited: self.continuation.signature.is_none(), ..start };
        if start.is_new {
            self.system.freedoms.departed = Default::default();
        }
        for place in 0..self.fixes.len() {
            if !self.fixes[place].fix.sets_up(&self.fixes[place].state, start) {
                continue;
            }
            self.sync().await?;
            let (field, step, clock, steps_taken) =
                (&*self.field_now(scope)?, self.step, self.clock, self.continuation.steps_taken);
            let reports: &Vec<_> =
                &self.fixes.iter().map(|entry| entry.report(&self.system, &self.system.cell, step)).collect();
            let (system, FixEntry { id, fix, state, column, .. }) =
                (&mut self.system, &mut self.fixes[place]);
            let event = HostEvent {
                system,
                state,
                column: *column,
                step,
                clock,
                field,
                steps_taken,
                scope,
                reports,
                receiver,
            };
            if fix.set_up(event).map_err(|error| error.prefixed(&format!("fix {id}: ")))? {
                self.set_engine_aside();
                (self.continuation.signature, self.interruption) = (None, None);
            }
        }
        self.follow_fixes();
        Ok(())
    }
}

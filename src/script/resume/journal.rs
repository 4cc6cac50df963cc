//! The journal of a session's definitions since its last `clear`, each with what it has seen of the system and of files.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::CAN_RESUME;
use super::pruning::prune;
use super::transcript::{Answer, Transcriber};
use crate::error::Place;
use crate::expr::{Variable, Variables};
use crate::measure::Shape;
use crate::script::commands::shape_of_fix;
use crate::script::{Call, Session};
use crate::system::{AtomStyle, Cell, GroupNames, System, Units, with_dimension};

/// The commands that the journal has. Any other acts only on the system, on files, or on what is declared as state. `variable`, `timer`
/// and `group` are journalled in ways of their own.
const DEFINITIONS: &str = "atom_style boundary compute compute_modify dimension dump dump_modify fix fix_modify kspace_modify \
    kspace_style lattice min_modify min_style neigh_modify neighbor pair_coeff pair_modify pair_style region restart thermo \
    thermo_modify thermo_style uncompute undump unfix units";

/// What a definition may ask of a variable. Values come back with the rest of the state.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::script) enum Meaning {
    Deleted,
    Value,
    ValueForEachAtom,
    /// The command that defines it, and the place of that.
    Formula(Arc<(Call, Option<Place>)>),
}

/// What an entry has done.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::script) enum Deed {
    Command(Call),
    Variable(String, Meaning),
    /// The words of the pair coefficients that a data file has given.
    Coefficients(Vec<Call>),
    /// The commands that a checkpoint has set its pair style up with.
    SavedPairStyle(Vec<Call>),
}

/// All that a definition may depend on of the system.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Outline {
    pub units: Units,
    pub style: AtomStyle,
    #[serde(with = "with_dimension")]
    pub cell: Cell,
    pub masses: Vec<f64>,
    pub groups: GroupNames,
    pub labels: Vec<String>,
}

impl Outline {
    pub fn of(System { units, style, cell, masses, groups, labels, .. }: &System) -> Self {
        let (cell, masses, groups, labels) = (cell.clone(), masses.clone(), groups.clone(), labels.clone());
        Self { units: *units, style: *style, cell, masses, groups, labels }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub deed: Deed,
    pub place: Option<Place>,
    /// If there was a box.
    pub outline: Option<Outline>,
    /// Those of the fixes' results, by id, if it may have asked for any.
    pub shapes: BTreeMap<String, Shape>,
    pub answers: Vec<Answer>,
}

impl Entry {
    /// One that has seen nothing.
    pub fn of(deed: Deed, place: Option<Place>) -> Self {
        Self { deed, place, outline: None, shapes: BTreeMap::new(), answers: Vec::new() }
    }
}

#[derive(Default)]
pub(super) struct Journal {
    entries: Vec<Arc<Entry>>,
    /// How many there were when it was last pruned.
    pruned_to: usize,
    /// The latest formula of each name.
    formulas: BTreeMap<String, Meaning>,
    /// The variables as the entries leave them. Loops change them often, so they are entered only when something may depend on them.
    entered: BTreeMap<String, Meaning>,
}

impl Journal {
    /// Goes on with a saved job's.
    pub fn of(entries: Vec<Arc<Entry>>) -> Self {
        let mut entered = BTreeMap::new();
        for entry in &entries {
            if let Deed::Variable(name, meaning) = &entry.deed {
                entered.insert(name.clone(), meaning.clone());
            }
        }
        entered.retain(|_, meaning| *meaning != Meaning::Deleted);
        Self { pruned_to: entries.len(), entries, formulas: entered.clone(), entered }
    }

    fn add(&mut self, entry: Entry) {
        self.entries.push(Arc::new(entry));
        if self.entries.len() > 2 * self.pruned_to + 32 {
            prune(&mut self.entries);
            self.pruned_to = self.entries.len();
        }
    }

    fn enter_variables(&mut self, variables: &Variables) {
        let meaning = |name: &str| match variables.get(name) {
            Ok(variable) if variable.is_formula() => self.formulas.get(name).cloned(),
            Ok(Variable::AtomFile(_)) => Some(Meaning::ValueForEachAtom),
            _ => Some(Meaning::Value),
        };
        let now: BTreeMap<_, _> =
            variables.names().filter_map(|name| Some((name.to_owned(), meaning(name)?))).collect();
        let before = std::mem::replace(&mut self.entered, now.clone());
        let deleted =
            before.keys().filter(|&name| !now.contains_key(name)).map(|name| (name, &Meaning::Deleted));
        for (name, meaning) in
            deleted.chain(now.iter().filter(|&(name, meaning)| before.get(name) != Some(meaning)))
        {
            let deed = Deed::Variable(name.clone(), meaning.clone());
            self.add(Entry::of(deed, None));
        }
    }

    /// All that it takes to define what there is now.
    pub fn entries(&mut self, variables: &Variables) -> Vec<Arc<Entry>> {
        self.enter_variables(variables);
        self.entries.clone()
    }

    /// Forgets all that `clear` does. Variables are entered again.
    fn clear(&mut self) {
        self.entries.retain(|entry| matches!(&entry.deed, Deed::Command(words) if words[0] == "timer"));
        (self.pruned_to, self.entered) = (0, BTreeMap::new());
    }
}

/// A definition that is being carried out.
pub(in crate::script) struct Definition {
    outline: Option<Outline>,
    shapes: BTreeMap<String, Shape>,
    files: Arc<Transcriber>,
}

fn owned(words: &[&str]) -> Call {
    words.iter().map(|&word| word.to_owned()).collect()
}

impl Session {
    /// For a change that the journal must have, if there is one. [`Self::end_definition`] must follow.
    pub(in crate::script) fn begin_definition(&mut self) -> Option<Definition> {
        if !CAN_RESUME || self.resumable.is_none() {
            return None;
        }
        let files = Arc::new(Transcriber::new(self.files.clone()));
        self.files = files.clone();
        Some(Definition {
            outline: self.model.system().ok().map(Outline::of),
            shapes: BTreeMap::new(),
            files,
        })
    }

    pub(in crate::script) fn end_definition(
        &mut self,
        definition: Option<Definition>,
        deed: impl FnOnce() -> Deed,
    ) {
        if !CAN_RESUME {
            return;
        }
        let Some((Definition { outline, shapes, files }, job)) = definition.zip(self.resumable.as_mut())
        else {
            return;
        };
        self.files = files.files.clone();
        let (place, answers) = (self.flow.place().cloned(), files.answers(&*job.seat));
        job.journal.enter_variables(&self.names.variables);
        job.journal.add(Entry { deed: deed(), place, outline, shapes, answers });
    }

    /// Begins a command's entry, if it has one.
    pub(super) fn journal_before(&mut self, words: &[&str]) -> Option<Definition> {
        let defines = DEFINITIONS.split(' ').any(|name| name == words[0])
            || matches!(words, ["group", _, "dynamic", ..]);
        let mut definition = defines.then(|| self.begin_definition())??;
        if words.iter().any(|word| word.starts_with("f_") || word.starts_with("v_")) {
            let shape = |id: &String| Some((id.clone(), shape_of_fix(id, self).ok()?));
            definition.shapes = self.model.fix_order.iter().filter_map(shape).collect();
        }
        Some(definition)
    }

    /// Told of each command that has been carried out.
    pub(in crate::script) fn after_command(&mut self, words: &[&str], definition: Option<Definition>) {
        if !CAN_RESUME {
            return;
        }
        self.end_definition(definition, || Deed::Command(owned(words)));
        let Some(journal) = self.resumable.as_mut().map(|job| &mut job.journal) else {
            return;
        };
        let place = || self.flow.place().cloned();
        match *words {
            ["clear"] => journal.clear(),
            ["variable", name, "equal" | "atom" | "vector" | "format", ..] => {
                journal.formulas.insert(name.to_owned(), Meaning::Formula(Arc::new((owned(words), place()))));
            }
            // The limit outlasts `clear`, and each launch of the job counts it anew.
            ["timer", ..] if words.contains(&"timeout") => {
                journal.add(Entry::of(Deed::Command(owned(words)), place()))
            }
            _ => {}
        }
    }
}

/// A command that defines something and is missing from [`DEFINITIONS`] would be forgotten by a resumed job.
#[cfg(test)]
#[test]
fn every_command_is_known_to_define_something_or_not() {
    const OTHERS: &str = "atom_modify balance box change_box clear comm_modify comm_style create_atoms create_box delete_atoms \
        dielectric displace_atoms dynamical_matrix echo group if include info jump label labelmap log mass minimize neb newton \
        next package pair_write partition print processors quit read_data read_dump read_restart replicate rerun reset_atoms \
        reset_ids reset_timestep run run_style set shell suffix temper temper/npt timer timestep variable velocity write_data \
        write_dump write_restart";
    let mut known: Vec<_> = DEFINITIONS.split(' ').chain(OTHERS.split(' ')).collect();
    known.sort_unstable();
    assert_eq!(known, crate::script::commands::names().collect::<Vec<_>>());
}

//! Dropping the entries of a journal that no longer matter, so that a loop does not make it grow.
//!
//! A *life* is the entries of one fix, compute or such, from its definition until it is removed or defined again. One that is over is
//! dropped, unless an entry that stays was made during it and may have looked it up.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::journal::{Deed, Entry, Meaning};

/// What an entry is about: the command that defines such things, and an id.
type Subject<'a> = (&'a str, &'a str);

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Begins,
    Changes,
    Ends,
}

/// Fixes and thermo output make and follow computes with these ids by themselves.
fn is_built_in(compute: &str) -> bool {
    compute.starts_with("thermo_") || compute.ends_with("_temp") || compute.ends_with("_press")
}

/// An entry that has none always stays.
fn subject(deed: &Deed) -> Option<(Subject<'_>, Role)> {
    let words = match deed {
        Deed::Command(words) => words.iter().map(String::as_str).collect::<Vec<_>>(),
        Deed::Variable(name, Meaning::Deleted) => return Some((("variable", name), Role::Ends)),
        Deed::Variable(name, _) => return Some((("variable", name), Role::Begins)),
        Deed::Coefficients(_) | Deed::SavedPairStyle(_) => return None,
    };
    Some(match words[..] {
        ["compute" | "compute_modify" | "uncompute", id, ..] if is_built_in(id) => return None,
        // The pressure keeps that temperature through a new `thermo_style`.
        ["thermo_modify", ..] if words.contains(&"temp") => return None,
        ["region", id, "delete"] => (("region", id), Role::Ends),
        [kind @ ("compute" | "dump" | "fix" | "region"), id, ..] => ((kind, id), Role::Begins),
        [command @ ("compute_modify" | "dump_modify" | "fix_modify"), id, ..] => {
            ((command.trim_end_matches("_modify"), id), Role::Changes)
        }
        [command @ ("uncompute" | "undump" | "unfix"), id] => ((&command[2..], id), Role::Ends),
        [kind @ ("lattice" | "min_style" | "neighbor" | "thermo" | "thermo_style" | "timer"), ..] => {
            ((kind, ""), Role::Begins)
        }
        ["min_modify", ..] => (("min_style", ""), Role::Changes),
        ["thermo_modify", ..] => (("thermo_style", ""), Role::Changes),
        _ => return None,
    })
}

/// The names that any entry has, other than the id of its own subject.
struct Mentions<'a>(HashSet<&'a str>);

impl<'a> Mentions<'a> {
    fn new(entries: &'a [Arc<Entry>], subjects: &[Option<(Subject<'_>, Role)>]) -> Self {
        let mut names = HashSet::new();
        for (entry, subject) in entries.iter().zip(subjects) {
            let words = match &entry.deed {
                Deed::Command(words) => {
                    &words[if subject.is_some_and(|((_, id), _)| !id.is_empty()) { 2 } else { 1 }..]
                }
                Deed::Variable(_, Meaning::Formula(formula)) => &formula.0,
                _ => continue,
            };
            for word in words {
                names.extend(word.split(|c: char| !c.is_alphanumeric() && c != '_').chain([word.as_str()]));
            }
            // It is checked against the columns that there are.
            names.extend(matches!(&entry.deed, Deed::Command(words) if words[0] == "thermo_modify" && subject.is_none()).then_some("thermo_style"));
        }
        Self(names)
    }

    fn has(&self, (kind, id): Subject<'_>) -> bool {
        let has = |name: String| self.0.contains(name.as_str());
        match kind {
            "lattice" | "variable" => true,
            "thermo_style" => self.0.contains(kind),
            "region" => self.0.contains(id),
            "compute" => self.0.contains(id) || has(format!("c_{id}")),
            "fix" => {
                has(format!("f_{id}"))
                    || ["temp", "press"]
                        .iter()
                        .any(|own| has(format!("{id}_{own}")) || has(format!("c_{id}_{own}")))
            }
            _ => false,
        }
    }
}

struct Life {
    /// The places of its definition and its changes.
    entries: Vec<usize>,
    /// That of the entry which ends it or takes its place.
    end: Option<usize>,
    may_be_looked_up: bool,
}

pub(super) fn prune(entries: &mut Vec<Arc<Entry>>) {
    let mut stays = entries_that_stay(entries).into_iter();
    entries.retain(|_| stays.next() == Some(true));
}

fn entries_that_stay(entries: &[Arc<Entry>]) -> Vec<bool> {
    let subjects: Vec<_> = entries.iter().map(|entry| subject(&entry.deed)).collect();
    let mentions = Mentions::new(entries, &subjects);
    let (mut lives, mut latest) = (Vec::<Life>::new(), HashMap::<_, usize>::new());
    let mut stays = vec![false; entries.len()];
    for (place, subject) in subjects.iter().enumerate() {
        let open = subject
            .and_then(|(subject, _)| latest.get(&subject).copied())
            .filter(|&life| lives[life].end.is_none());
        match (*subject, open) {
            (Some((subject, Role::Begins)), _) => {
                open.into_iter().for_each(|life| lives[life].end = Some(place));
                latest.insert(subject, lives.len());
                // The values of `fix property/atom` have names of their own.
                let has_names = matches!(&entries[place].deed, Deed::Command(words) if words.iter().any(|word| word == "property/atom"));
                lives.push(Life {
                    entries: vec![place],
                    end: None,
                    may_be_looked_up: has_names || mentions.has(subject),
                });
            }
            (Some((_, Role::Changes)), Some(life)) => lives[life].entries.push(place),
            (Some((_, Role::Ends)), Some(life)) => lives[life].end = Some(place),
            _ => stays[place] = true,
        }
    }
    // Thermo output keeps the last temperature that a compute's id has stood for, which may have been a fix's own.
    for (&(kind, _), &life) in &latest {
        if lives[life].end.is_none() || (["compute", "fix"].contains(&kind) && lives[life].may_be_looked_up) {
            lives[life].entries.iter().for_each(|&place| stays[place] = true);
        }
    }
    let looks_up = |place: usize| match subjects[place] {
        Some(((kind, _), role)) => {
            role != Role::Ends && ["compute", "dump", "fix", "region", "thermo_style"].contains(&kind)
        }
        None => true,
    };
    while keep_what_is_looked_up(&lives, &mut stays, looks_up) {}

    // A removal stays if what it removes does.
    let mut defined = HashSet::new();
    for (stays, subject) in stays.iter_mut().zip(&subjects) {
        match *subject {
            Some((subject, Role::Begins)) if *stays => _ = defined.insert(subject),
            Some((subject, Role::Ends)) => *stays |= defined.remove(&subject),
            _ => {}
        }
    }
    stays
}

/// Goes through the lives from the last to have begun, and says whether it has kept any more.
fn keep_what_is_looked_up(lives: &[Life], stays: &mut [bool], looks_up: impl Fn(usize) -> bool) -> bool {
    let (mut has_kept, mut next_lookup, mut searched_to) = (false, usize::MAX, stays.len());
    for life in lives.iter().rev() {
        let after = life.entries[0] + 1;
        next_lookup =
            (after..searched_to).find(|&place| stays[place] && looks_up(place)).unwrap_or(next_lookup);
        searched_to = after;
        if life.may_be_looked_up && !stays[life.entries[0]] && life.end.is_some_and(|end| next_lookup < end) {
            life.entries.iter().for_each(|&place| stays[place] = true);
            has_kept = true;
        }
    }
    has_kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pruned(commands: &str) -> String {
        let entry = |command: &str| {
            let deed = Deed::Command(command.split_whitespace().map(String::from).collect());
            Arc::new(Entry::of(deed, None))
        };
        let (commands, entries): (Vec<_>, Vec<_>) =
            commands.split("; ").map(|command| (command, entry(command))).unzip();
        let kept = commands.into_iter().zip(entries_that_stay(&entries)).filter(|&(_, stays)| stays);
        kept.map(|(command, _)| command).collect::<Vec<_>>().join("; ")
    }

    #[test]
    fn a_loop_leaves_only_its_last_turn() {
        let turn = "lattice sc 1; region r sphere 0 0 0 1; compute c all temp/region r; fix a all nve; fix b all nvt; \
            fix_modify b temp c; thermo_style custom c_c; dump d all atom 1 f; dump_modify d pad 2; undump d; uncompute c; region r delete";
        assert_eq!(
            pruned(&[turn; 50].join("; ")),
            turn.replace("dump d all atom 1 f; dump_modify d pad 2; undump d; ", "")
        );
    }

    #[test]
    fn what_a_definition_has_looked_up_stays_with_its_removal() {
        let commands =
            "lattice sc 1; region a sphere 0 0 0 1; region b union 2 a a; region a delete; lattice sc 2";
        assert_eq!(pruned(commands), commands);
        assert_eq!(
            pruned("fix a all nvt 1; dump d all custom 1 f f_a; fix a all nvt 2; fix a all nvt 3; unfix a"),
            "fix a all nvt 1; dump d all custom 1 f f_a; fix a all nvt 3; unfix a"
        );
    }
}

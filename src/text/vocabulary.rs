//! Telling a name that LAMMPS has and Moissan lacks from a misspelling. Advice to write `eam` for `meam` would lead to other
//! physics, so only a word that LAMMPS does not know either gets a suggestion.

use crate::error::{Error, error, nearest, unsupported};

/// LAMMPS's names of one kind, such as `pair style`.
fn lammps_names(kind: &str) -> impl Iterator<Item = &'static str> + Clone {
    let mut sections =
        include_str!("lammps_names.txt").split("\n[").filter_map(|section| section.split_once(']'));
    sections.find(|(title, _)| *title == kind).map_or("", |(_, names)| names).split_whitespace()
}

/// Whether LAMMPS has a name of some kind.
pub(crate) fn is_lammps_name(word: &str, kind: &str) -> bool {
    lammps_names(kind).any(|name| name == word)
}

/// A style's name, without the suffix of any LAMMPS accelerator.
pub(crate) fn without_suffix(word: &str) -> &str {
    const SUFFIXES: [&str; 7] = ["/gpu", "/kk/device", "/kk/host", "/kk", "/omp", "/opt", "/intel"];
    SUFFIXES.iter().find_map(|suffix| word.strip_suffix(suffix)).unwrap_or(word)
}

/// Whether some command of LAMMPS has this among its optional keywords, and Moissan's may not.
pub(crate) fn is_lammps_keyword(word: &str) -> bool {
    is_lammps_name(word, "keyword")
}

/// The error for a word that is not among the `known` names of some kind.
pub(crate) fn unknown<'a>(word: &str, what: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    let (known, theirs): (Vec<_>, _) = (known.into_iter().collect(), lammps_names(what));
    let has_list = theirs.clone().next().is_some();
    if theirs.clone().any(|name| name == word) {
        return unsupported!("the LAMMPS {what} `{word}` is not supported").about(word).listing(known);
    }
    if !has_list && (is_lammps_keyword(word) || lammps_names("word").any(|name| name == word)) {
        return unsupported!("`{word}` is not supported as a {what}").about(word).listing(known);
    }
    let error = match what {
        "command" => error!("unknown command `{word}`"),
        _ => error!("`{word}` is not a supported {what}"),
    };
    // Of two that are as near, the first wins.
    match nearest(word, known.iter().copied().chain(theirs.map(|name| -> &'a str { name }))) {
        Some(name) if !known.contains(&name) => {
            error.about(word).help(format!("it is nearest to LAMMPS's `{name}`, which is not supported"))
        }
        _ => error.suggest(word, known),
    }
}

/// The value that a table has for a word.
pub(crate) fn choose<T: Clone>(word: &str, what: &str, table: &[(&str, T)]) -> Result<T, Error> {
    let found = table.iter().find(|(name, _)| *name == word).map(|(_, value)| value.clone());
    found.ok_or_else(|| unknown(word, what, table.iter().map(|(name, _)| *name)))
}

#[cfg(test)]
#[test]
fn no_name_of_lammps_is_taken_for_a_misspelling() {
    for kind in ["command", "pair style", "fix style", "compute style", "minimiser", "keyword", "word"] {
        assert!(lammps_names(kind).count() > 5, "{kind}");
        for name in lammps_names(kind) {
            let what = if ["keyword", "word"].contains(&kind) { "value" } else { kind };
            let error = unknown(name, what, [format!("{name}x").as_str()]);
            assert!(
                error.message().contains("is not supported") && !error.advice().unwrap().contains("mean")
            );
        }
    }
}

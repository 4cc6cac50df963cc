//! Checkpoints at intervals, as the `restart` command asks for them.

use crate::error::{Result, error};
use crate::text::{Files, split_folder};

/// A file's name with its `*` replaced by a step.
pub(crate) fn with_step(path: &str, step: i64) -> String {
    path.replacen('*', &step.to_string(), 1)
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Restarts {
    /// The interval, and the name that gets the step in place of its `*`, or else appended.
    pub numbered: Option<(i64, String)>,
    /// The interval, and the two names that take turns, the next one first.
    pub alternating: Option<(i64, [String; 2])>,
}

impl Restarts {
    /// Finds a missing folder before the run, where the first checkpoint would lose all the steps up to it.
    pub fn check_folders(&self, files: &dyn Files) -> Result<()> {
        let alternating = self.alternating.iter().flat_map(|(_, names)| names);
        for path in self.numbered.iter().map(|(_, root)| root).chain(alternating) {
            let (folder, _) = split_folder(path, std::path::is_separator);
            if !folder.is_empty() && !folder.contains('*') {
                files.list(folder).map_err(|why| error!("cannot write {path}: {why}"))?;
            }
        }
        Ok(())
    }

    /// They are also due at the step of a result.
    pub fn is_due(&self, step: i64, result: Option<i64>) -> bool {
        !self.clone().take_paths(step, result).is_empty()
    }

    /// The files to write at a step.
    pub fn take_paths(&mut self, step: i64, result: Option<i64>) -> Vec<String> {
        let (mut paths, is_due) = (Vec::new(), |every: i64| step % every == 0 || result == Some(step));
        if let Some((_, root)) = self.numbered.as_ref().filter(|(every, _)| is_due(*every)) {
            paths.push(if root.contains('*') { with_step(root, step) } else { format!("{root}.{step}") });
        }
        if let Some((_, names)) = self.alternating.as_mut().filter(|(every, _)| is_due(*every)) {
            paths.push(with_step(&names[0], step));
            names.reverse();
        }
        paths
    }
}

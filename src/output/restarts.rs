//! Checkpoints at intervals, as the `restart` command asks for them.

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
    pub fn is_due(&self, step: i64) -> bool {
        let intervals = self
            .numbered
            .iter()
            .map(|(every, _)| every)
            .chain(self.alternating.iter().map(|(every, _)| every));
        intervals.into_iter().any(|every| step % every == 0)
    }

    /// The files to write at a step.
    pub fn take_paths(&mut self, step: i64) -> Vec<String> {
        let mut paths = Vec::new();
        if let Some((_, root)) = self.numbered.as_ref().filter(|(every, _)| step % every == 0) {
            paths.push(if root.contains('*') { with_step(root, step) } else { format!("{root}.{step}") });
        }
        if let Some((_, names)) = self.alternating.as_mut().filter(|(every, _)| step % *every == 0) {
            paths.push(with_step(&names[0], step));
            names.reverse();
        }
        paths
    }
}

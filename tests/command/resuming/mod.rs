//! `--resume`. The jobs are in `tests/data/resume/`.

mod kills;
mod refusals;
mod stored;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use crate::{Folder, project};

/// The lines that tell of time, or of rebuilds, which depend on it.
const TIMINGS: [&str; 5] =
    ["Loop time", "Performance:", "Total wall time", "Neighbor list builds", "  with a skin"];

impl Folder {
    fn with_jobs() -> Self {
        let folder = Self::new();
        let inputs =
            std::fs::read_dir(project("tests/data/resume")).unwrap().map(|entry| entry.unwrap().path());
        for path in inputs.chain(["hop.in", "hop.final"].map(|name| project("tests/data").join(name))) {
            std::fs::copy(&path, folder.path().join(path.file_name().unwrap())).unwrap();
        }
        folder
    }

    /// All its files but the state: decompressed, without timings, and with the lines that replicas share in order.
    fn results(&self) -> BTreeMap<String, Vec<u8>> {
        let (mut results, mut folders) = (BTreeMap::new(), vec![self.path().to_owned()]);
        while let Some(folder) = folders.pop() {
            for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                let name = path.strip_prefix(self.path()).unwrap().display().to_string();
                if path.is_dir() {
                    folders.push(path);
                } else if name != "job.state" {
                    results.insert(name, contents(&path));
                }
            }
        }
        results
    }

    #[track_caller]
    fn assert_results(&self, expected: &BTreeMap<String, Vec<u8>>) {
        let found = self.results();
        assert_eq!(Vec::from_iter(found.keys()), Vec::from_iter(expected.keys()));
        for (name, bytes) in found.iter().filter(|&(name, bytes)| *bytes != expected[name]) {
            let [ours, theirs] = [bytes, &expected[name]].map(|bytes| String::from_utf8_lossy(bytes));
            let first =
                ours.lines().zip(theirs.lines()).enumerate().find(|(_, (ours, theirs))| ours != theirs);
            eprintln!("{name} has {} bytes for {}, and differs in {first:?}", ours.len(), theirs.len());
        }
        assert!(found == *expected);
    }
}

fn contents(path: &Path) -> Vec<u8> {
    let mut bytes = std::fs::read(path).unwrap();
    if path.extension().is_some_and(|extension| extension == "gz") {
        // This reads one member, as some programs do.
        let packed = std::mem::take(&mut bytes);
        flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut bytes).unwrap();
    }
    let Ok(text) = str::from_utf8(&bytes) else { return bytes };
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    lines.retain(|line| !TIMINGS.iter().any(|start| line.starts_with(start)));
    if path.ends_with("shared.txt") {
        lines.sort_unstable();
    }
    lines.concat().into()
}

/// Waits until something holds, and says whether the job is still running then.
fn wait_for(job: &mut Child, mut holds: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while job.try_wait().unwrap().is_none() {
        if holds() {
            return true;
        }
        if started.elapsed().as_secs() > 300 {
            panic!("the job hangs, and is killed: {:?}", job.kill());
        }
        std::thread::sleep(Duration::from_micros(200));
    }
    false
}

fn terminate(job: &Child) {
    assert!(Command::new("kill").arg(job.id().to_string()).status().unwrap().success());
}

//! States that a release has written, which every later one must go on from.

use crate::{Folder, assert_near, project};

/// Each folder has a job that was stopped, with its files as they were then.
#[test]
fn states_of_version_1_end_as_their_jobs_do_without_a_break() {
    for (stored, replicas) in
        [("in-a-run", ""), ("at-rest", ""), ("tempering", "-partition 2x1 -pscreen none")]
    {
        let (resumed, unbroken) = (Folder::new(), Folder::new());
        for entry in std::fs::read_dir(project("tests/data/states/version-1").join(stored)).unwrap() {
            let entry = entry.unwrap();
            std::fs::copy(entry.path(), resumed.path().join(entry.file_name())).unwrap();
        }
        let arguments = format!("-in job.in -log none {replicas}");
        let arguments: Vec<_> = arguments.split_whitespace().collect();
        unbroken.write("job.in", resumed.read("job.in")).moissan(&arguments).succeeded();
        let said = resumed.moissan(&[&arguments[..], &["--resume", "job.state"]].concat()).succeeded();
        assert!(said.contains("Resuming the job"));
        let (found, expected) = (resumed.results(), unbroken.results());
        assert!(found.keys().eq(expected.keys()));
        // The steps before the break were another device's.
        for (name, bytes) in &found {
            let numbers = |bytes: &[u8]| {
                Vec::from_iter(
                    String::from_utf8_lossy(bytes).split_whitespace().filter_map(|word| word.parse().ok()),
                )
            };
            match name.ends_with(".dcd") {
                true => {
                    assert_eq!((bytes.len(), &bytes[..276]), (expected[name].len(), &expected[name][..276]))
                }
                false => assert_near(&numbers(bytes), &numbers(&expected[name]), 1e-3, 1e-3),
            }
        }
    }
}

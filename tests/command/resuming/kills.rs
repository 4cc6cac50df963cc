//! Jobs that are killed at random moments end with the files of an unbroken one.

use std::process::Stdio;
use std::time::Duration;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::{terminate, wait_for};
use crate::Folder;

/// The job is cut off as its screen passes random shares of its length. `RESUME_SEEDS` and `RESUME_KILLS` may ask for more.
fn assert_outlasts_kills(arguments: &str, screen: &str) {
    let asked = |name, usual| std::env::var(name).map_or(usual, |count| count.parse::<u8>().unwrap());
    let mut arguments: Vec<_> = arguments.split(' ').chain(["-screen", "screen"]).collect();
    let unbroken = Folder::with_jobs();
    unbroken.moissan(&arguments).succeeded();
    let shown = |folder: &Folder| std::fs::metadata(folder.path().join(screen)).map_or(0, |file| file.len());
    let (expected, kills) = (unbroken.results(), u64::from(asked("RESUME_KILLS", 6)));
    arguments.extend(["--resume", "job.state", "--resume-every"]);
    for seed in 0..asked("RESUME_SEEDS", 1) {
        let (folder, mut random) =
            (Folder::with_jobs(), TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]));
        let mut resumptions = 0;
        for kill in 0..kills {
            let every = ["0", "0", "0.05", "0.3"][random.next_u32() as usize % 4];
            let mut command = folder.command(&[&arguments[..], &[every]].concat());
            let mut job = command.stderr(Stdio::piped()).spawn().unwrap();
            let moment = (kill * shown(&unbroken) + random.next_u64() % shown(&unbroken)) / kills;
            // What the last launch has shown may be yet to be cut back.
            let mut lengths = [shown(&folder); 2];
            let is_running = wait_for(&mut job, || {
                lengths = [lengths[1], shown(&folder)];
                lengths[1] > lengths[0].max(moment)
            });
            std::thread::sleep(Duration::from_micros(random.next_u64() % 20_000));
            match kill % 3 {
                0 if is_running => terminate(&job),
                1 => {
                    _ = wait_for(&mut job, || folder.path().join("job.state.moissan-new").exists())
                        && job.kill().is_ok()
                }
                _ => job.kill().unwrap(),
            }
            wait_for(&mut job, || false);
            let ending = job.wait_with_output().unwrap();
            let said = String::from_utf8(ending.stderr).unwrap();
            let is_orderly = ending.status.code() == Some(143) && said.contains("is saved in job.state");
            assert!(
                is_orderly || (matches!(ending.status.code(), None | Some(0)) && !said.contains("WARNING")),
                "{said}"
            );
            resumptions += usize::from(said.contains("Resuming the job"));
        }
        folder.moissan(&[&arguments[..], &["600"]].concat()).succeeded();
        folder.assert_results(&expected);
        assert!(resumptions > 0);
    }
}

#[test]
fn with_every_fix() {
    assert_outlasts_kills("-in fixes.in", "screen");
}

#[test]
fn with_every_compute_and_average() {
    assert_outlasts_kills("-in computes.in", "screen");
}

#[test]
fn with_loops_and_every_kind_of_file() {
    assert_outlasts_kills("-in flow.in", "screen");
}

#[test]
fn with_replicas() {
    assert_outlasts_kills("-in replicas.in -partition 3x1", "screen.2");
}

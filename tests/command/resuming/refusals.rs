//! What a job refuses to go on with, a full disk, and another device.

use std::collections::BTreeMap;
use std::process::{Child, Stdio};

use super::{terminate, wait_for};
use crate::{CRYSTAL, Folder, assert_has, column};

const COMMAND: [&str; 7] = ["-in", "in.lmp", "-var", "heat", "600", "--resume", "job.state"];

/// It goes on for as long as there is a file `wait`.
const WAITS: &str = "include crystal.in
velocity all create ${heat} 1
fix move all nve
dump d all atom 10 out.dump
print begun append notes.txt
label top
run 10
if $(is_file(wait)) then \"jump SELF top\"
print ended append notes.txt
";

impl Folder {
    /// Starts the job that waits, and returns once it has written a snapshot.
    fn start_waiting(&self) -> Child {
        self.write("in.lmp", WAITS).write("crystal.in", CRYSTAL).write("wait", "");
        let mut job = self.command(&COMMAND).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        assert!(wait_for(&mut job, || std::fs::metadata(self.path().join("out.dump"))
            .is_ok_and(|file| file.len() > 0)));
        job
    }

    fn with_stopped_job() -> Self {
        let folder = Self::new();
        let job = folder.start_waiting();
        assert_has(&folder.moissan(&COMMAND).failed(), &["job.state is in use by another job"]);
        terminate(&job);
        let ending = job.wait_with_output().unwrap();
        assert_eq!(ending.status.code(), Some(143));
        assert_has(
            &String::from_utf8(ending.stderr).unwrap(),
            &["stopped by a signal", "is saved in job.state"],
        );
        folder.remove("wait");
        assert_eq!(
            folder.list().join(" "),
            "crystal.in in.lmp job.state job.state.undo log.lammps notes.txt out.dump"
        );
        folder
    }

    fn remove(&self, name: &str) {
        std::fs::remove_file(self.path().join(name)).unwrap();
    }

    fn bytes(&self) -> BTreeMap<String, Vec<u8>> {
        self.list()
            .into_iter()
            .map(|name| (name.clone(), std::fs::read(self.path().join(name)).unwrap()))
            .collect()
    }
}

#[test]
fn a_change_is_refused_by_name_and_nothing_is_touched() {
    let folder = Folder::with_stopped_job();
    let saved = folder.bytes();
    let assert_refused = |arguments: &[&str], cause: &str| {
        let before = folder.bytes();
        assert_has(&folder.moissan(arguments).failed(), &[cause]);
        assert!(folder.bytes() == before, "{cause}");
    };
    let mut flipped = saved["job.state"].clone();
    flipped[100] ^= 1;
    let mut newer = saved["job.state"].clone();
    newer[16] = 9;
    for (name, bytes, cause) in [
        ("in.lmp", WAITS.replace("run 10", "run 20").as_bytes(), "its script in.lmp has changed"),
        ("crystal.in", CRYSTAL.replace("5.431", "5.432").as_bytes(), "its input crystal.in has changed"),
        ("out.dump", &saved["out.dump"][1..], "its output out.dump is shorter than it was"),
        ("notes.txt", b"", "its output notes.txt is shorter than it was: it has 0 bytes, and had 6"),
        ("log.lammps", &[b'x'; 1 << 22][..], "its output log.lammps has other contents than it had"),
        ("job.state", &flipped, "job.state is damaged"),
        ("job.state", &saved["job.state"][..500], "job.state is truncated"),
        ("job.state", &newer, "job.state has format version 9, from a newer Moissan"),
        ("job.state", b"my notes", "job.state is not the state of a Moissan job"),
    ] {
        folder.write(name, bytes);
        assert_refused(&COMMAND, cause);
        folder.write(name, &saved[name]);
    }
    for (name, cause) in [
        ("crystal.in", "its input crystal.in cannot be read"),
        ("log.lammps", "its output log.lammps cannot be read"),
    ] {
        folder.remove(name);
        assert_refused(&COMMAND, cause);
        folder.write(name, &saved[name]);
    }
    assert_refused(
        &COMMAND.map(|word| if word == "600" { "700" } else { word }),
        "its variable heat has changed: it was `600`, and is `700`",
    );
    assert_refused(&[&COMMAND[..], &["-log", "other"]].concat(), "`-log` has changed");
    assert_refused(&[&COMMAND[..], &["-partition", "2x1"]].concat(), "`-partition` has changed");
    assert_refused(&[&COMMAND[..], &["--resume-every=-1"]].concat(), "a number of seconds");
    assert_refused(&["-in", "in.lmp", "--resume", "absent/job.state"], "cannot write absent/job.state");
    assert_refused(&["-in", "in.lmp", "--resume", "."], "needs a plain file");

    // Neither line endings nor the folder's place count.
    let moved = Folder::new();
    saved.iter().for_each(|(name, bytes)| _ = moved.write(name, bytes));
    assert_has(
        &moved.write("in.lmp", WAITS.replace('\n', "\r\n")).moissan(&COMMAND).succeeded(),
        &["Resuming the job in job.state"],
    );
    assert!(moved.read("notes.txt") == "begun\nended\n" && folder.bytes() == saved);
    let finished = moved.bytes();
    assert_has(&moved.moissan(&COMMAND).succeeded(), &["The job in job.state has finished"]);
    assert!(moved.bytes() == finished);
}

#[test]
fn a_job_that_is_killed_before_its_first_state_adds_nothing_twice() {
    let folder = Folder::new();
    let mut job = folder.write("notes.txt", "mine\n").start_waiting();
    job.kill().and_then(|()| job.wait()).unwrap();
    folder.remove("wait");
    folder.moissan(&COMMAND).succeeded();
    assert_eq!(folder.read("notes.txt"), "mine\nbegun\nended\n");
}

#[test]
fn what_another_job_has_appended_stays() {
    let folder = Folder::with_stopped_job();
    let said = folder.write("notes.txt", "begun\ntheirs\n").moissan(&COMMAND).succeeded();
    assert!(folder.read("notes.txt") == "begun\ntheirs\nended\n" && !said.contains("WARNING"), "{said}");

    let folder = Folder::new();
    let mut job = folder.start_waiting();
    job.kill().and_then(|()| job.wait()).unwrap();
    folder.remove("wait");
    assert_has(
        &folder.write("notes.txt", "begun\ntheirs\n").moissan(&COMMAND).succeeded(),
        &["has added to notes.txt too"],
    );
    assert_eq!(folder.read("notes.txt"), "begun\ntheirs\nbegun\nended\n");
}

#[test]
fn an_input_that_the_job_overwrites_comes_back_unless_the_user_has_replaced_it() {
    let script = "variable n file n.txt\nprint $(v_n+1) file n.txt\ninclude rest.in";
    for (replacement, expected) in [(None, "2\n"), (Some("7"), "8\n")] {
        let folder = Folder::new();
        folder.write("in.lmp", script).write("n.txt", "1").moissan(&COMMAND).failed();
        replacement.inspect(|text| _ = folder.write("n.txt", text));
        folder.write("rest.in", "").moissan(&COMMAND).succeeded();
        assert_eq!(folder.read("n.txt"), expected);
    }
    let said = Folder::new().write("in.lmp", "print a file job.state").moissan(&COMMAND).failed();
    assert_has(&said, &["cannot write job.state: `--resume` keeps the job's state there"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_leaves_the_last_state_whole() {
    let script = format!(
        "{CRYSTAL}velocity all create 600 1\nfix move all nve\nthermo 100\nrun 200\nreplicate 4 4 4\nrun 20
        variable big index {}\nlabel top\nprint ${{big}} screen no append big.txt\nif $(is_file(wait)) then \"jump SELF top\"",
        "x".repeat(999)
    );
    // The state of the large crystal does not fit, and then neither does the file.
    let (folder, arguments) =
        (Folder::new(), ["--resume", "job.state", "--resume-every", "0", "-echo", "none"]);
    let said = folder.write("wait", "").limited("-f 200", &script, &arguments).failed();
    assert_has(
        &said,
        &["WARNING: cannot write job.state", "any earlier state stays", "cannot write big.txt"],
    );
    folder.remove("wait");
    let resumed = folder.moissan(&[&["-in", "in.lmp"], &arguments[..]].concat()).succeeded();
    assert_has(&resumed, &["Resuming the job"]);
    assert_eq!(column(&folder.read("log.lammps"), "Temp"), column(&Folder::new().run(&script), "Temp"));
    assert_eq!(
        (folder.read("big.txt").len(), folder.list().join(" ")),
        (1000, "big.txt in.lmp job.state log.lammps".into())
    );
}

#[test]
fn on_another_device_a_job_goes_on_and_warns() {
    let folder = Folder::with_stopped_job();
    let mut state = folder.bytes().remove("job.state").unwrap();
    let device = 32 + state[32..].windows(4).position(|bytes| bytes == b" on ").unwrap() + 4;
    state[device] = b'?';
    let checksum = crc32fast::hash(&state[32..]);
    state[28..32].copy_from_slice(&checksum.to_le_bytes());
    assert_has(
        &folder.write("job.state", state).moissan(&COMMAND).succeeded(),
        &[" on ?", "the bits may differ"],
    );
    assert_eq!(folder.read("notes.txt"), "begun\nended\n");
}

#[cfg(target_os = "linux")]
#[test]
fn the_manuals_slurm_script_requeues_a_job_until_it_has_finished() {
    let manual = std::fs::read_to_string(crate::project("docs/clusters.md")).unwrap();
    let script = manual.split("```sh\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let folder = Folder::new();
    let script =
        format!("scontrol() {{ echo $@ >>requeued; }}\nmoissan() {{ exec \"$MOISSAN\" \"$@\"; }}\n{script}");
    folder.write("batch", script).write("crystal.in", CRYSTAL).write("wait", "");
    folder.write("job.in", WAITS.replace("${heat}", "600"));
    let mut batch = std::process::Command::new("bash");
    batch.arg("batch").current_dir(folder.path()).stdout(Stdio::null()).stderr(Stdio::null());
    batch
        .env("MOISSAN", env!("CARGO_BIN_EXE_moissan"))
        .env("LAMMPS_POTENTIALS", crate::project("examples"))
        .env("SLURM_JOB_ID", "7");
    let mut first = batch.spawn().unwrap();
    assert!(wait_for(&mut first, || folder.path().join("out.dump").exists()));
    std::process::Command::new("kill").args(["-USR1", &first.id().to_string()]).status().unwrap();
    first.wait().unwrap();
    folder.remove("wait");
    assert!(batch.status().unwrap().success());
    assert_eq!([folder.read("requeued"), folder.read("notes.txt")], ["requeue 7\n", "begun\nended\n"]);
}

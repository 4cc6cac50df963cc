//! A full disk, a missing folder, a closed pipe and too little memory: an error that names the cause, and whole
//! earlier output.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::process::{Command, Stdio};

use crate::{CRYSTAL, Folder, Outcome, assert_has, column};

/// Files of up to 48 KiB.
const SMALL_DISK: &str = "-f 48";

const WARM: &str = "velocity all create 600 1\nfix move all nve\ncompute rdf all rdf 40\ncompute layers all chunk/atom bin/1d z lower 0.1
variable heat equal temp\n";

/// What writes to FILE during a run, with the lines of its heading and of each record.
const STREAMS: [(&str, usize, usize); 9] = [
    ("dump 1 all atom 1 FILE", 0, 73),
    ("dump 1 all custom 1 FILE id x vx", 0, 73),
    ("dump 1 all xyz 1 FILE", 0, 66),
    ("dump 1 all extxyz 1 FILE", 0, 66),
    ("fix 1 all ave/time 1 1 1 v_heat format %100.12f file FILE", 2, 1),
    ("fix 1 all ave/time 1 1 1 c_rdf[*] mode vector file FILE", 3, 41),
    ("fix 1 all ave/chunk 1 1 1 layers temp file FILE", 3, 21),
    ("fix 1 all ave/correlate 1 30 1 v_heat ave running file FILE", 3, 31),
    ("fix 1 all print 1 \"$(temp:%100.12f)\" screen no append FILE", 1, 1),
];

/// The other commands that write to FILE.
const OTHERS: [&str; 8] = [
    "log FILE",
    "print hello file FILE",
    "dump 1 all dcd 1 FILE",
    "write_dump all atom FILE",
    "write_data FILE",
    "write_restart FILE",
    "restart 1 FILE FILE",
    "fix 1 all ave/time 1 1 1 v_heat ave running overwrite file FILE",
];

fn script(command: &str, file: &str, steps: usize) -> String {
    format!("{CRYSTAL}{WARM}{}\nrun {steps}\nprint unreached", command.replace("FILE", file))
}

/// The contents of a file. A compressed one must be complete.
fn text(folder: &Folder, name: &str) -> String {
    if !name.ends_with(".gz") {
        return folder.read(name);
    }
    std::io::read_to_string(flate2::read::MultiGzDecoder::new(&folder.read_bytes(name)[..])).unwrap()
}

fn fill_the_disk(folder: &Folder, command: &str, file: &str) {
    let outcome = folder.limited(SMALL_DISK, &script(command, file, 100_000), &[]);
    assert!(!outcome.out.contains("\nunreached"));
    assert_has(&outcome.failed(), &[&format!("cannot write {file}: File too large")]);
}

#[test]
fn a_full_disk_leaves_whole_records() {
    for (command, heading, record) in STREAMS {
        for file in ["out", "out.gz"] {
            let (full, roomy) = (Folder::new(), Folder::new());
            fill_the_disk(&full, command, file);
            assert_has(&full.read("log.lammps"), &["ERROR: at step"]);
            let (kept, size) = (text(&full, file), full.read_bytes(file).len());
            let lines = kept.lines().count() - heading;
            assert!(
                size > 40_000 && kept.ends_with('\n') && lines.is_multiple_of(record),
                "{command}: {lines}"
            );
            roomy.run(&script(command, "out", lines / record));
            assert!(roomy.read("out").starts_with(&kept), "{command}");
        }
    }
}

#[test]
fn a_full_disk_leaves_a_dcd_file_with_the_frames_that_it_counts() {
    let (full, roomy) = (Folder::new(), Folder::new());
    fill_the_disk(&full, "dump 1 all dcd 1 FILE", "out");
    let frames = (48 * 1024 - 276) / (56 + 3 * (8 + 4 * 64));
    roomy.run(&script("dump 1 all dcd 1 FILE", "out", frames - 1));
    assert!(full.read_bytes("out") == roomy.read_bytes("out"));
}

#[test]
fn a_full_disk_keeps_the_last_running_average_that_fitted() {
    let (folder, title) = (Folder::new(), "#".repeat(48 * 1024 - 9));
    let command = format!(
        "variable now equal step\nfix 1 all ave/time 1 1 1 v_now ave running overwrite title1 '{title}' title2 '' file FILE"
    );
    let outcome = folder.limited(SMALL_DISK, &script(&command, "out", 100), &["-log", "none"]);
    assert_has(&outcome.failed(), &["at step 21", "cannot write out"]);
    assert!(folder.read("out").ends_with("#\n\n20 10\n"));
}

#[test]
fn a_full_disk_keeps_the_file_that_was_to_be_replaced() {
    for (command, file) in [
        ("write_data FILE", "out"),
        ("write_data FILE", "out.gz"),
        ("write_restart FILE", "out"),
        ("restart 1 FILE FILE", "out"),
    ] {
        let folder = Folder::new();
        folder.write(file, "earlier");
        fill_the_disk(&folder, &format!("replicate 3 3 3\nvelocity all create 600 1\n{command}"), file);
        assert_eq!(folder.read(file), "earlier");
        assert_eq!(folder.list(), ["in.lmp", "log.lammps", file]);
    }
    let folder = Folder::new();
    folder.run(&script("thermo 1", "", 20));
    let outcome = folder.write("log.lammps.svg", "earlier").limited("-f 1", "", &["plot", "log.lammps"]);
    assert_has(&outcome.failed(), &["cannot write log.lammps.svg: File too large"]);
    assert_eq!(folder.read("log.lammps.svg"), "earlier");
}

#[test]
fn a_full_disk_under_the_log_or_the_screen() {
    for [flag, other] in [["-log", "-screen"], ["-screen", "-log"]] {
        let folder = Folder::new();
        let outcome =
            folder.limited(SMALL_DISK, &script("thermo 1", "", 100_000), &[flag, "out", other, "none"]);
        assert_has(&outcome.failed(), &["cannot write", "out: File too large"]);
        let kept = folder.read("out");
        let steps = column(&kept[..kept.rfind('\n').unwrap()], "Step");
        assert!(steps.len() > 400 && steps.iter().zip(0..).all(|(&step, row)| step == f64::from(row)));
    }
}

/// gzip's last bytes hold a checksum, and are written after all the text has been taken.
#[test]
fn a_disk_that_fills_at_the_very_end_of_a_compressed_file() {
    let (folder, script) = (Folder::new(), "print hello append out.gz");
    folder.write("out.gz", [0]).run(script);
    let added = folder.read_bytes("out.gz").len() - 1;
    let earlier = vec![0; 48 * 1024 + 1 - added];
    assert_has(
        &folder.write("out.gz", &earlier).limited(SMALL_DISK, script, &[]).failed(),
        &["cannot write out.gz"],
    );
    assert!(folder.read_bytes("out.gz") == earlier);
}

#[test]
fn a_missing_folder() {
    let numbered = ["dump 1 all atom 1 FILE.*", "restart 1 FILE"];
    for command in STREAMS.iter().map(|(command, ..)| *command).chain(OTHERS).chain(numbered) {
        let folder = Folder::new();
        let error = folder.refuse(&script(&format!("print earlier\n{command}"), "nowhere/out", 2));
        assert_has(&error, &["cannot write nowhere/out", "No such file or directory", "in.lmp:"]);
        assert_has(&folder.read("log.lammps"), &["\nearlier\n", "ERROR: "]);
    }
    let folder = Folder::new();
    assert_has(&folder.refuse(&script("restart 1000 FILE", "nowhere/out", 2)), &["cannot write nowhere/out"]);
    folder.run(&script("", "", 2));
    for arguments in [&["plot", "log.lammps", "-o"][..], &["-screen"], &["-log"]] {
        assert_has(
            &folder.moissan(&[arguments, &["nowhere/out"]].concat()).failed(),
            &["cannot write nowhere/out"],
        );
    }
}

#[test]
fn a_screen_that_is_closed_during_a_run() {
    let folder = Folder::new();
    folder.write("in.lmp", script("thermo 1\ndump 1 all atom 1 FILE", "out.gz", 1_000_000_000));
    let mut child =
        folder.command(&["-in", "in.lmp"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap())
        .lines()
        .find(|line| line.as_ref().unwrap().contains("  20 "));
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_has(&String::from_utf8(output.stderr).unwrap(), &["cannot write to the screen: Broken pipe"]);
    let last = *column(&folder.read("log.lammps"), "Step").last().unwrap() as usize;
    assert!(last > 20 && text(&folder, "out.gz").lines().count() == last * 73);
}

#[test]
fn a_screen_that_is_closed_from_the_start() {
    let folder = Folder::new();
    folder.run(&script("", "", 2));
    for arguments in
        [&["plot", "log.lammps", "-o", "-"][..], &["check", "in.lmp"], &["devices"], &["-in", "in.lmp"]]
    {
        // A socket's end can be closed for all processes, whereas another test's child may briefly hold a pipe's.
        let (ours, theirs) = std::os::unix::net::UnixStream::pair().unwrap();
        ours.shutdown(std::net::Shutdown::Both).unwrap();
        let outcome = Outcome::of(folder.command(arguments).stdout(std::os::fd::OwnedFd::from(theirs)));
        assert_has(&outcome.failed(), &["cannot write to the screen: Broken pipe"]);
    }
}

#[test]
fn a_named_pipe_that_is_closed() {
    let whole =
        ["write_data FILE", "write_restart FILE"].map(|command| format!("replicate 5 5 5\n{command}"));
    let streams = STREAMS.iter().map(|(command, ..)| *command).chain(["thermo 1\nlog FILE"]);
    for command in streams.chain(whole.iter().map(String::as_str)) {
        let folder = Folder::new();
        let pipe = folder.path().join("pipe");
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let reader =
            std::thread::spawn(|| std::fs::File::open(pipe).unwrap().read_exact(&mut [0; 10]).unwrap());
        assert_has(&folder.refuse(&script(command, "pipe", 1_000_000)), &["cannot write pipe: Broken pipe"]);
        reader.join().unwrap();
        assert!(folder.path().join("pipe").metadata().unwrap().file_type().is_fifo());
    }
}

#[test]
fn a_file_that_is_replaced_keeps_its_links_and_permissions() {
    let folder = Folder::new();
    symlink("kept", folder.write("kept", "earlier").path().join("link")).unwrap();
    let kept = folder.path().join("kept");
    std::fs::set_permissions(&kept, PermissionsExt::from_mode(0o600)).unwrap();
    folder.run(&format!("{CRYSTAL}write_restart link\nclear\nread_restart kept"));
    assert!(folder.path().join("link").is_symlink());
    assert_eq!(kept.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

/// A software device's memory is the process's, so a limit on that makes the driver refuse a buffer.
#[test]
fn too_little_memory_on_the_device() {
    let folder = Folder::new();
    if !folder.moissan(&["devices"]).succeeded().contains("llvmpipe") {
        return eprintln!("skipped: this machine has no lavapipe");
    }
    let script = script(
        "dump 1 all atom 1 FILE\nrun 2\nreplicate 30 30 30\npair_style lj/cut 12\npair_coeff * * 0.1 2",
        "out",
        1,
    );
    let error = folder.limited("-d 1048576", &script, &["--device", "llvmpipe"]).failed();
    assert_has(&error, &["the GPU is out of memory", "use fewer atoms", "run 1"]);
    assert_eq!(folder.read("out").lines().count(), 3 * 73);
    assert_eq!(column(&folder.read("log.lammps"), "Step"), [0.0, 2.0]);
}

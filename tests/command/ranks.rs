//! One job on several ranks, under MPICH's launcher and under Open MPI's.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::{CRYSTAL, Folder, Outcome, assert_has, column, project};

#[derive(Clone, Copy)]
enum Mpi {
    Mpich,
    Open,
}

impl Mpi {
    /// Where Debian, Fedora and Arch have its launcher.
    fn launcher(self) -> Command {
        let (places, flags) = match self {
            Self::Mpich => {
                (["/usr/bin/mpirun.mpich", "/usr/lib64/mpich/bin/mpirun", "/opt/mpich/bin/mpirun"], &[][..])
            }
            Self::Open => (
                ["/usr/bin/mpirun.openmpi", "/usr/lib64/openmpi/bin/mpirun", "/usr/bin/mpirun"],
                &["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"][..],
            ),
        };
        let found = places.into_iter().find(|path| std::fs::exists(path).unwrap());
        let mut command = Command::new("timeout");
        command.args(["600", found.unwrap_or_else(|| panic!("none of {places:?} is installed"))]).args(flags);
        command
    }
}

impl Folder {
    /// The command on so many ranks, which split a system however few its atoms.
    fn on_ranks(&self, mpi: Mpi, ranks: usize, arguments: &[&str]) -> Command {
        let (moissan, mut command) = (self.command(arguments), mpi.launcher());
        command.args(["-np", &ranks.to_string()]).arg(moissan.get_program()).args(arguments);
        command.envs(moissan.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.env("MOISSAN_RANKS", "split").current_dir(self.path()).stdin(Stdio::null());
        command
    }
}

const HOT: &str = "replicate 1 1 4\nvelocity all create 3000 1\nfix move all nvt temp 3000 3000 0.1
dump all all custom 10 all.dump id x vx\ndump_modify all format float %.17g\n";

#[test]
fn any_number_of_ranks_gives_the_bits_of_one() {
    let script = project("tests/data/ranks.in");
    let (arguments, whole) = (["-in", script.to_str().unwrap()], Folder::new());
    let expected = whole.moissan(&arguments).succeeded();
    assert!(
        column(&expected, "Xy").windows(2).any(|tilts| tilts[0] > 10.0 && tilts[1] < -10.0),
        "{expected}"
    );
    for (mpi, ranks) in [(Mpi::Mpich, 2), (Mpi::Open, 3), (Mpi::Mpich, 4)] {
        let folder = Folder::new();
        let out = Outcome::of(&mut folder.on_ranks(mpi, ranks, &arguments)).succeeded();
        assert_eq!(out.matches(&format!(" on {ranks} procs for 80 steps")).count(), 4, "{out}");
        assert_has(&out, &[&format!("  rank {} on ", ranks - 1), "\nNghost: ", "\nHalo: "]);
        assert_eq!(folder.list(), whole.list());
        for name in whole.list().iter().filter(|&name| name != "log.lammps") {
            assert!(folder.read_bytes(name) == whole.read_bytes(name), "{name} on {ranks} ranks");
        }
        for title in ["Temp", "PotEng", "Press", "Lz", "c_crowd"] {
            assert_eq!(column(&out, title), column(&expected, title));
        }
    }
}

#[test]
fn a_small_system_runs_on_one_rank_from_a_pipe_and_says_so_once() {
    let folder = Folder::new();
    let script =
        std::fs::File::open(folder.write("in", format!("{CRYSTAL}{HOT}run 5\nrun 5")).path().join("in"));
    let mut command = folder.on_ranks(Mpi::Open, 2, &[]);
    let out = Outcome::of(command.env_remove("MOISSAN_RANKS").stdin(script.unwrap())).succeeded();
    assert_eq!(out.matches("WARNING: 256 atoms run on 1 of the 2 ranks").count(), 1, "{out}");
    assert_eq!((out.matches(" on 1 procs").count(), out.matches("Moissan 0.").count()), (2, 1));
}

#[test]
fn an_error_is_told_once_and_ends_all() {
    let charged = format!(
        "atom_style charge\n{CRYSTAL}set atom 1 charge 1\nset atom 2 charge -1\npair_style coul/long 4\npair_coeff * *\nkspace_style pppm 1e-3\nrun 1"
    );
    let blown = format!("{CRYSTAL}{HOT}run 20\nset atom 250 vx 1e5\nrun 1");
    for (mpi, script, arguments, cause) in [
        (Mpi::Mpich, &blown, &["-in", "in"][..], "atom 250 would move"),
        (Mpi::Open, &charged, &["-in", "in"], "`kspace_style` cannot be split over 3 ranks"),
        (Mpi::Mpich, &blown, &["-in", "missing"], "cannot read missing"),
        (Mpi::Open, &blown, &["-in", "in", "--device", "none such"], "rank 0 has no device"),
    ] {
        let folder = Folder::new();
        let err = Outcome::of(&mut folder.write("in", script).on_ranks(mpi, 3, arguments)).failed();
        assert_eq!(err.matches(cause).count(), 1, "{err}");
    }
}

#[test]
fn another_launchers_library_is_refused() {
    let folder = Folder::new();
    let mut command = folder.write("in", "print ran file ran").on_ranks(Mpi::Mpich, 2, &["-in", "in"]);
    let err = Outcome::of(command.env("MOISSAN_MPI", "libmpi.so.40")).failed();
    assert!(
        err.contains("libmpi.so.40") && err.contains("MOISSAN_RANKS=first") && folder.list() == ["in"],
        "{err}"
    );
}

/// Starts a job, and sends its last rank a signal once the dump has some frames.
fn interrupt(folder: &Folder, mut command: Command, signal: &str) -> std::process::Output {
    let job = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let started = Instant::now();
    while std::fs::metadata(folder.path().join("all.dump")).map_or(0, |dump| dump.len()) < 30_000 {
        assert!(started.elapsed().as_secs() < 300, "the job writes nothing");
        std::thread::sleep(Duration::from_millis(5));
    }
    let is_last_rank = |process: &std::path::PathBuf| {
        let environment =
            String::from_utf8_lossy(&std::fs::read(process.join("environ")).unwrap_or_default()).into_owned();
        std::fs::read_link(process.join("cwd")).is_ok_and(|at| at == folder.path())
            && environment.contains("_RANK=1\0")
    };
    let rank =
        std::fs::read_dir("/proc").unwrap().map(|entry| entry.unwrap().path()).find(is_last_rank).unwrap();
    assert!(
        Command::new("kill").args(["-s", signal]).arg(rank.file_name().unwrap()).status().unwrap().success()
    );
    job.wait_with_output().unwrap()
}

#[test]
fn the_death_of_a_rank_ends_the_job() {
    for mpi in [Mpi::Mpich, Mpi::Open] {
        let folder = Folder::new();
        folder.write("in", format!("{CRYSTAL}{HOT}run 1000000000"));
        let status = interrupt(&folder, folder.on_ranks(mpi, 2, &["-in", "in"]), "KILL").status;
        // That is the status of `timeout`.
        assert!(!status.success() && status.code() != Some(124), "{status}");
    }
}

#[test]
fn a_signal_to_an_idle_rank_stops_the_job() {
    let folder = Folder::new();
    let mut command =
        folder.write("in", format!("{CRYSTAL}{HOT}run 1000000000")).on_ranks(Mpi::Mpich, 2, &["-in", "in"]);
    command.env_remove("MOISSAN_RANKS");
    assert_ne!(interrupt(&folder, command, "USR1").status.code(), Some(124));
    assert!(folder.list().iter().any(|name| name.starts_with("stopped.")));
}

#[test]
fn a_job_that_a_signal_to_any_rank_has_saved_goes_on_with_other_ranks() {
    let (whole, folder, script) = (Folder::new(), Folder::new(), format!("{CRYSTAL}{HOT}run 600"));
    whole.run(&script);
    let arguments = ["-in", "in", "--resume", "state"];
    let stopped = interrupt(&folder, folder.write("in", script).on_ranks(Mpi::Mpich, 2, &arguments), "TERM");
    assert!(
        !stopped.status.success() && folder.read_bytes("all.dump").len() < whole.read_bytes("all.dump").len()
    );
    assert_has(&Outcome::of(&mut folder.on_ranks(Mpi::Open, 3, &arguments)).succeeded(), &[" on 3 procs"]);
    assert!(folder.read_bytes("all.dump") == whole.read_bytes("all.dump"));
}

#[test]
fn replicas_are_dealt_to_the_ranks_and_keep_their_bits() {
    let script = format!(
        "variable heat world 900 950 1000 1050 1100\n{CRYSTAL}velocity all create ${{heat}} ${{heat}}
        fix bath all nvt temp ${{heat}} ${{heat}} 0.1\ntemper 100 10 ${{heat}} bath 0 7\nwrite_restart end.${{heat}}"
    );
    let (arguments, [whole, dealt]) = (["-partition", "5x1", "-in", "in"], [(); 2].map(|()| Folder::new()));
    whole.write("in", &script).moissan(&arguments).succeeded();
    Outcome::of(&mut dealt.write("in", &script).on_ranks(Mpi::Mpich, 3, &arguments)).succeeded();
    for name in [900, 950, 1000, 1050, 1100].map(|heat| format!("end.{heat}")) {
        assert!(dealt.read_bytes(&name) == whole.read_bytes(&name), "{name}");
    }
}

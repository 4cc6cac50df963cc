//! What job scripts do on a cluster: LAMMPS's accelerator flags, launchers, signals, and commands through a pipe.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::{CRYSTAL, Folder, Outcome, assert_has};

const APPENDS: &str = "variable task index all\nprint ${task} append tasks\n";

#[test]
fn accelerator_flags_change_nothing_and_others_are_refused_whole() {
    let folder = Folder::new();
    folder.write("in", "variable n index 1\nprint \"n is $n\"");
    for flags in [
        "-sf gpu -pk gpu 1 neigh no",
        "-k on g 1 t -1 -sf kk -pk kokkos newton on",
        "-suffix hybrid intel omp",
    ] {
        let arguments: Vec<_> = flags.split(' ').chain(["-var", "n", "2", "-in", "in"]).collect();
        assert_has(&folder.moissan(&arguments).succeeded(), &["n is 2"]);
    }
    for (flags, cause) in [
        (&["-reorder", "nth", "2"][..], "the LAMMPS flag `-reorder` is not supported"),
        (&["-skiprun"], "the LAMMPS flag `-skiprun` is not supported"),
        (&["-input", "in"], "unknown flag `-input`"),
        (&["-sf"], "`-sf` needs a value"),
    ] {
        assert_has(&folder.moissan(&[&["-in", "in"], flags].concat()).failed(), &[cause]);
    }
}

/// Has a stand-in for `mpirun`, which has no library, start three ranks of a command in which `moissan` is on the path.
fn launch_anyhow([size, rank]: [&str; 2], command: &[&str], choice: &str) -> (Outcome, Folder) {
    let folder = Folder::new();
    let ranks = format!("for rank in 0 1 2; do env {size}=3 {rank}=$rank \"$@\" || exit; done");
    folder.write("in", APPENDS).write("mpirun", ranks);
    let binaries = std::path::Path::new(env!("CARGO_BIN_EXE_moissan")).parent().unwrap().display();
    let mut launcher = Command::new("bash");
    std::os::unix::process::CommandExt::arg0(&mut launcher, "mpirun").arg("mpirun").args(command);
    launcher.env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap()));
    launcher.envs([("MOISSAN_RANKS", choice), ("MOISSAN_MPI", "nowhere.so")]);
    (Outcome::of(launcher.current_dir(folder.path())), folder)
}

/// Returns what they printed, and the lines that they appended.
fn launch(variables: [&str; 2], command: &[&str], choice: &str) -> (String, Vec<String>) {
    let (outcome, folder) = launch_anyhow(variables, command, choice);
    (outcome.succeeded(), folder.read("tasks").lines().map(str::to_owned).collect())
}

#[test]
fn ranks_without_a_library_are_refused_unless_the_first_is_to_run_alone() {
    for variables @ [size, rank] in [
        ["OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"],
        ["PMI_SIZE", "PMI_RANK"],
        ["SLURM_STEP_NUM_TASKS", "SLURM_PROCID"],
    ] {
        let (out, tasks) = launch(variables, &["moissan", "-in", "in"], "first");
        assert_eq!((tasks.len(), out.matches("Moissan 0.").count()), (1, 1));
        assert_has(&out, &["Rank 0 of 3 runs the script alone"]);

        let folder = Folder::new();
        let mut command = folder.write("in", APPENDS).command(&["-in", "in"]);
        command.envs([(size, "3"), (rank, "0"), ("MOISSAN_MPI", "nowhere.so")]);
        assert_has(&Outcome::of(&mut command).failed(), &["3 ranks were started, but no MPI", "nowhere.so"]);
        assert_eq!(folder.list(), ["in"]);
    }
    // A wrapper does not make a task of a rank.
    let wrapped = ["timeout", "100", "moissan", "-in", "in"];
    assert_has(&launch_anyhow(["PMI_SIZE", "PMI_RANK"], &wrapped, "").0.failed(), &["no MPI"]);
}

#[test]
fn each_rank_of_a_task_farm_runs_and_the_variable_decides_either_way() {
    let (variables, task) = (["PMI_SIZE", "PMI_RANK"], "moissan -in in -var task $PMI_RANK");
    // The second shell becomes its last command.
    for line in [format!("{task}; true"), format!("exec {task}")] {
        let (out, tasks) = launch(variables, &["sh", "-c", &line], "");
        assert_eq!(tasks, ["0", "1", "2"]);
        assert_has(&out, &["Rank 2 of 3 runs its script", "MOISSAN_RANKS=together"]);
    }
    assert_eq!(launch(variables, &["sh", "-c", task], "first").1, ["0"]);
    assert_eq!(launch(variables, &["moissan", "-in", "in"], "each").1, ["all"; 3]);
}

#[test]
fn a_batch_script_is_not_a_rank() {
    let folder = Folder::new();
    let mut command = folder.write("in", APPENDS).command(&["-in", "in"]);
    let out = Outcome::of(command.envs([("SLURM_NTASKS", "8"), ("SLURM_PROCID", "0")])).succeeded();
    assert!(!out.contains("ank") && folder.read("tasks") == "all\n", "{out}");
}

/// It holds with any set of devices. The choice among cards is tested in `src/gpu/visible.rs`.
#[test]
fn a_hidden_card_is_not_used_and_the_cpu_is_not_used_silently() {
    let folder = Folder::new();
    let run = |arguments: &[&str]| Outcome::of(folder.command(arguments).env("CUDA_VISIBLE_DEVICES", ""));
    let (list, unasked) = (run(&["devices"]), run(&["-log", "none"]));
    assert!(!list.out.contains("NVIDIA") && !unasked.out.contains("NVIDIA"));
    if !list.success {
        return assert_has(&unasked.failed(), &["CUDA_VISIBLE_DEVICES is ``, which leaves no device"]);
    }
    let is_cpu = list.out.lines().nth(1).unwrap().contains("software on the CPU");
    assert_eq!(unasked.succeeded().contains("WARNING: no GPU was found (CUDA_VISIBLE_DEVICES"), is_cpu);
    assert!(!run(&["--device", "0"]).succeeded().contains("WARNING"));
}

/// The command, reading from a pipe.
struct Conversation {
    child: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Conversation {
    /// It starts with some signals ignored, and no others.
    fn start(folder: &Folder, ignored: &str) -> Self {
        let moissan = folder.command(&[]);
        let mut command = Command::new("env");
        command.args(["--default-signal", &format!("--ignore-signal={ignored}")]).arg(moissan.get_program());
        command.envs(moissan.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.current_dir(folder.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        Self { answers: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    /// Sends commands, and returns the lines up to one that starts in some way.
    fn say(&mut self, commands: &str, start: &str) -> Vec<String> {
        writeln!(self.child.stdin.as_mut().unwrap(), "{commands}").unwrap();
        let mut lines = Vec::new();
        while lines.last().is_none_or(|line: &String| !line.trim_start().starts_with(start)) {
            lines.push(self.answers.next().unwrap_or_else(|| panic!("no `{start}` in {lines:?}")).unwrap());
        }
        lines
    }

    fn signal(&self, name: &str) {
        let line = format!("kill -s {name} {}", self.child.id());
        assert!(Command::new("bash").args(["-c", &line]).status().unwrap().success());
    }

    /// The exit status, with the pipe still open.
    fn status(mut self) -> Option<i32> {
        let _open = self.child.stdin.take();
        self.answers.for_each(drop);
        self.child.wait().unwrap().code()
    }
}

#[test]
fn a_pipe_is_answered_line_by_line_and_can_jump() {
    let folder = Folder::new();
    let mut moissan = Conversation::start(&folder, "");
    moissan.say(&format!("{CRYSTAL}dump 1 all atom 1 a.dump\nrun 0\nprint ready"), "ready");
    assert_has(&folder.read("log.lammps"), &["Loop time"]);
    assert_eq!(folder.read("a.dump").lines().count(), 9 + 64);
    let backwards = "variable i loop 3\nlabel top\nprint $i\nnext i\njump SELF top\nprint looped";
    assert_eq!(moissan.say(backwards, "looped"), ["1", "2", "3", "looped"]);
    assert_eq!(
        moissan.say("jump SELF on\nprint skipped\nlabel on\nprint &\n  arrived", "arrived"),
        ["arrived"]
    );
    moissan.say("quit 3", "Total wall time");
    assert_eq!(moissan.status(), Some(3));
}

#[test]
fn the_signals_of_batch_systems_stop_a_run_or_a_wait_with_a_checkpoint() {
    use signal_hook::consts::{SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU};
    let long = "fix 1 all nve\nthermo 10\nrun 1000000000";
    for (name, number, (commands, start)) in [
        ("USR1", SIGUSR1, (long, "20 ")),
        ("USR2", SIGUSR2, (long, "20 ")),
        ("XCPU", SIGXCPU, (long, "20 ")),
        ("HUP", SIGHUP, (long, "20 ")),
        ("HUP", SIGHUP, ("print waiting", "waiting")),
    ] {
        let folder = Folder::new();
        let mut moissan = Conversation::start(&folder, "");
        moissan.say(&format!("{CRYSTAL}{commands}"), start);
        moissan.signal(name);
        assert_eq!(moissan.status(), Some(128 + number));
        assert_has(&folder.read("log.lammps"), &["stopped by a signal"]);
        assert_has(&folder.run("read_restart stopped.*.restart\nprint \"has $(atoms)\""), &["has 64"]);
    }
}

#[test]
fn a_signal_that_was_ignored_at_the_start_stays_so() {
    let folder = Folder::new();
    let mut moissan = Conversation::start(&folder, "HUP,USR2");
    moissan.say(&format!("{CRYSTAL}print ready"), "ready");
    ["HUP", "USR2"].into_iter().for_each(|name| moissan.signal(name));
    moissan.say("run 5\nquit", "Total wall time");
    assert_eq!(moissan.status(), Some(0));
}

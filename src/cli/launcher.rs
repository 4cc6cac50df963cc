//! Being started by `mpirun` or `srun`.
//!
//! A job script that was written for LAMMPS starts many ranks for one simulation. But a task farm has the launcher start shells, which each give
//! `moissan` work of its own. The environment is the same in both, so the processes above this one have to tell them apart.

use std::path::Path;

use crate::error::{Result, bail};

/// What decides it, if it is set.
const VARIABLE: &str = "MOISSAN_RANKS";

/// Each launcher's variables for the number of ranks and for this one. `mpirun` inherits Slurm's, so those come last.
const LAUNCHERS: [(&str, &str, Flavor); 3] = [
    ("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", Flavor::OpenMpi),
    ("PMI_SIZE", "PMI_RANK", Flavor::Mpich),
    ("SLURM_STEP_NUM_TASKS", "SLURM_PROCID", Flavor::Either),
];
const LAUNCHER_PROGRAMS: [&str; 5] = ["mpirun", "mpiexec", "orterun", "prterun", "srun"];
/// Programs that stay above the command that they run, but give it no work of their own.
const WRAPPERS: [&str; 2] = ["time", "timeout"];
const SHELLS: [&str; 8] = ["sh", "bash", "dash", "ksh", "zsh", "csh", "tcsh", "fish"];

/// The MPI libraries that can speak with a launcher.
#[derive(Clone, Copy)]
pub(super) enum Flavor {
    OpenMpi,
    Mpich,
    Either,
}

/// One of the ranks of a simulation.
#[derive(Clone, Copy)]
pub(super) struct Launched {
    pub rank: usize,
    pub size: usize,
    pub flavor: Flavor,
    /// Whether a system is to be split however few its atoms.
    pub always_splits: bool,
}

/// What this process is to do.
pub(super) enum Role {
    /// It was not started as one of several.
    Alone,
    /// It works with the others.
    Rank(Launched),
    /// It runs the script without the others, with this notice.
    First(String),
    /// It leaves the script to the first.
    Idle,
    /// It runs the script as a task of its own, with this notice.
    Task(String),
}

pub(super) fn role() -> Result<Role> {
    let number = |name: &str| std::env::var(name).ok()?.trim().parse::<usize>().ok();
    let launch =
        LAUNCHERS.iter().find_map(|&(size, rank, flavor)| Some((number(size)?, number(rank)?, rank, flavor)));
    let Some((size @ 2.., rank, rank_variable, flavor)) = launch else { return Ok(Role::Alone) };
    let task = Role::Task(format!(
        "Rank {rank} of {size} runs its script as a task of its own. If the ranks are for one simulation, set {VARIABLE}=together."
    ));
    Ok(match std::env::var(VARIABLE).unwrap_or_default().as_str() {
        "each" => task,
        "" if was_started_by_a_shell(rank_variable) => task,
        "first" if rank > 0 => Role::Idle,
        "first" => {
            Role::First(format!("Rank 0 of {size} runs the script alone, since {VARIABLE} is `first`."))
        }
        choice @ ("" | "together" | "split") => {
            Role::Rank(Launched { rank, size, flavor, always_splits: choice == "split" })
        }
        other => bail!("{VARIABLE} must be `together`, `split`, `first` or `each`, not `{other}`"),
    })
}

/// A process above this one, as Linux shows it. On other systems, and for another user's, parts are empty.
#[derive(Default)]
struct Ancestor {
    arguments: Vec<String>,
    environment: Vec<String>,
}

fn ancestors() -> impl Iterator<Item = Ancestor> {
    let read = |process: &str, file: &str| {
        String::from_utf8_lossy(&std::fs::read(format!("/proc/{process}/{file}")).unwrap_or_default())
            .into_owned()
    };
    let parent = move |process: &String| {
        read(process, "status").lines().find_map(|line| Some(line.strip_prefix("PPid:")?.trim().to_owned()))
    };
    std::iter::successors(parent(&"self".to_owned()), parent).map(move |process| {
        let [arguments, environment] = ["cmdline", "environ"]
            .map(|file| read(&process, file).split_terminator('\0').map(str::to_owned).collect());
        Ancestor { arguments, environment }
    })
}

/// Without its folder, an extension such as that of `mpiexec.hydra`, or the dash of a login shell.
fn program(word: &str) -> &str {
    let name = Path::new(word).file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name.trim_start_matches('-').split('.').next().unwrap_or_default()
}

fn was_started_by_a_shell(rank_variable: &str) -> bool {
    let own = std::env::args_os().next().unwrap_or_default().to_string_lossy().into_owned();
    let is_moissan = |word: &str| !word.contains(' ') && ["moissan", program(&own)].contains(&program(word));
    let is_one_of = |process: &Ancestor, names: &[&str]| {
        process.arguments.first().is_some_and(|first| names.contains(&program(first)))
    };
    // A launcher's helper may be between it and its ranks.
    let nearest: Vec<_> = ancestors().skip_while(|process| is_one_of(process, &WRAPPERS)).take(2).collect();
    let entry = format!("{rank_variable}={}", std::env::var(rank_variable).unwrap_or_default());
    if nearest.first().is_some_and(|parent| parent.environment.contains(&entry)) {
        return true;
    }
    // A shell often becomes its last command, and leaves only these traces. With a `:`, ranks have commands of their own.
    if let Some(Ancestor { arguments, .. }) =
        nearest.iter().find(|process| is_one_of(process, &LAUNCHER_PROGRAMS))
    {
        return !arguments.iter().any(|word| is_moissan(word)) || arguments.iter().any(|word| word == ":");
    }
    let named_by_a_shell = std::env::var("_").is_ok_and(|command| is_moissan(&command));
    named_by_a_shell && !nearest.first().is_some_and(|parent| is_one_of(parent, &SHELLS))
}

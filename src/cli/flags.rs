//! The command line's flags, in LAMMPS's spelling.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

use crate::output::Echo;

/// LAMMPS's flags have one dash, which clap would read as several letters.
const SPELLINGS: [(&str, &str, &str); 10] = [
    ("-in", "-i", "--in"),
    ("-var", "-v", "--var"),
    ("-log", "-l", "--log"),
    ("-screen", "-sc", "--screen"),
    ("-partition", "-p", "--partition"),
    ("-plog", "-pl", "--plog"),
    ("-pscreen", "-ps", "--pscreen"),
    ("-echo", "-e", "--echo"),
    ("-nocite", "-nc", "--nocite"),
    ("-help", "-h", "--help"),
];

/// The flags that only choose LAMMPS's accelerators. They are passed over, with their values.
const ACCELERATORS: [&str; 6] = ["-suffix", "-sf", "-package", "-pk", "-kokkos", "-k"];

/// LAMMPS's other flags.
const UNSUPPORTED: &str = "-cite -c -mdi -mpicolor -m -nonbuf -nb -reorder -r -ro \
    -restart -restart2data -r2data -restart2dump -r2dump -restart2info -r2info -skiprun -sr";

/// Molecular dynamics on any GPU, from LAMMPS scripts.
#[derive(Parser)]
#[command(
    name = "moissan",
    version,
    args_conflicts_with_subcommands = true,
    after_help = "LAMMPS's spellings work too: -in (-i), -var (-v), -log (-l), -screen (-sc), -echo (-e), -nocite (-nc),\n\
                  -partition (-p), -plog (-pl), -pscreen (-ps).\n\
                  Its -suffix (-sf), -package (-pk) and -kokkos (-k) are accepted, and have no effect.\n\
                  Parameter files are also looked for in the folder that LAMMPS_POTENTIALS names."
)]
pub(super) struct Flags {
    /// The script to run [default: standard input]
    #[arg(long = "in", value_name = "SCRIPT")]
    pub input: Option<String>,
    /// Define an index variable, overriding the script's
    #[arg(long = "var", value_names = ["NAME", "VALUE"], num_args = 2..)]
    variable: Vec<String>,
    #[arg(skip)]
    variables: Vec<Vec<String>>,
    /// The log file, or none
    #[arg(long, value_name = "FILE", default_value = "log.lammps")]
    pub log: String,
    /// Send the screen's output to a file, or to none
    #[arg(long, value_name = "FILE")]
    pub screen: Option<String>,
    /// Run the script in N replicas side by side, each with its own log and screen. M is ignored
    #[arg(long, value_name = "NxM", num_args = 1.., requires = "input", value_parser = super::partition::replicas_in)]
    partition: Vec<usize>,
    /// What the replicas' logs are named after, or none [default: the log file]
    #[arg(long, value_name = "FILE", requires = "partition")]
    pub plog: Option<String>,
    /// What the replicas' screens are named after, or none [default: the screen's file, or screen]
    #[arg(long, value_name = "FILE", requires = "partition")]
    pub pscreen: Option<String>,
    /// Save the job in this file as it goes, and go on from there if the file exists
    #[arg(long, value_name = "STATE")]
    pub resume: Option<String>,
    /// How often to save it, besides at a signal that stops it
    #[arg(long, value_name = "SECONDS", default_value = "600", requires = "resume", value_parser = seconds)]
    pub resume_every: f64,
    /// Where commands are repeated: none, screen, log or both
    #[arg(long, value_name = "WHERE", default_value = "log", value_parser = echo)]
    pub echo: Echo,
    /// Has no effect
    #[arg(long)]
    nocite: bool,
    /// The device to run on: its number in `moissan devices`, or part of its name [default: the best]
    #[arg(long, value_name = "DEVICE")]
    pub device: Option<String>,
    /// Print the GPU time of each kernel, and the host's time and waits by script line, at the end
    #[arg(long)]
    pub profile: bool,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// List the devices that Moissan can run on
    Devices,
    /// List every line of a script that is misspelt or not supported, without running it. Takes -var too
    Check {
        /// The script to check
        script: String,
    },
    /// Draw the thermo columns of logs, the file of a fix such as ave/time, or the path of a neb, as an SVG or a PNG
    Plot {
        /// The log, or the fix's file
        file: String,
        /// More such files, and the columns, by their titles or thermo keywords [default: all]
        #[arg(value_name = "FILES AND COLUMNS")]
        columns: Vec<String>,
        /// The column along the horizontal axis [default: the step]
        #[arg(short = 'x', long, value_name = "COLUMN")]
        across: Option<String>,
        /// Draw the mean of the files, with a band of one standard error
        #[arg(long)]
        mean: bool,
        /// The file to write: a PNG if it ends in .png, else an SVG, or - for standard output [default: FILE.svg]
        #[arg(short, long, value_name = "PICTURE")]
        output: Option<String>,
    },
}

fn echo(word: &str) -> Result<Echo, &'static str> {
    Echo::NAMES
        .iter()
        .find(|(name, _)| *name == word)
        .map(|&(_, echo)| echo)
        .ok_or("use none, screen, log or both")
}

fn seconds(word: &str) -> Result<f64, &'static str> {
    word.parse()
        .ok()
        .filter(|seconds| (0.0..=1e9).contains(seconds))
        .ok_or("give a number of seconds from 0 to 1e9")
}

/// Whether a word is a flag, which a negative number is not.
fn is_flag(word: &OsString) -> bool {
    word.to_string_lossy()
        .strip_prefix('-')
        .is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit() || c == '.'))
}

impl Flags {
    pub fn read(arguments: impl IntoIterator<Item = OsString>) -> Result<Self, clap::Error> {
        let respelt = arguments.into_iter().map(|argument| {
            let spelling = SPELLINGS.iter().find(|(long, short, _)| argument == *long || argument == *short);
            spelling.map_or(argument, |(.., ours)| ours.into())
        });
        // clap would take some negative numbers for flags, so it sees only the variables that lack a value.
        let (mut words, mut others, mut variables) = (respelt.peekable(), Vec::new(), Vec::new());
        while let Some(word) = words.next() {
            // The flags of a subcommand are all clap's.
            let is_lammps_style = others.get(1).is_none_or(is_flag) && is_flag(&word);
            let name = word.to_str().filter(|_| is_lammps_style).unwrap_or_default();
            let is_accelerator = ACCELERATORS.contains(&name);
            let takes_values = word == "--var" || is_accelerator;
            let values: Vec<_> =
                std::iter::from_fn(|| words.next_if(|next| takes_values && !is_flag(next))).collect();
            let refuse = |cause: String| Err(Self::command().error(ErrorKind::UnknownArgument, cause));
            if is_accelerator && values.is_empty() {
                return refuse(format!("`{name}` needs a value"));
            } else if UNSUPPORTED.split_whitespace().any(|flag| flag == name) {
                return refuse(format!("the LAMMPS flag `{name}` is not supported"));
            } else if name.len() > 2 && !name.starts_with("--") && !is_accelerator {
                return refuse(format!("unknown flag `{name}`"));
            } else if is_accelerator {
                continue;
            } else if values.len() >= 2 {
                variables.push(values.iter().map(|value| value.to_string_lossy().into_owned()).collect());
            } else {
                others.extend([word].into_iter().chain(values));
            }
        }
        Ok(Self { variables, ..Self::try_parse_from(others)? })
    }

    /// 0 without `-partition`.
    pub fn replicas(&self) -> usize {
        self.partition.iter().sum()
    }

    /// Each `-var`'s name and values.
    pub fn variables(&self) -> impl Iterator<Item = (&String, &[String])> {
        self.variables.iter().filter_map(|words| words.split_first())
    }
}

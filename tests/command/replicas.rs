//! `-partition`: the replicas' files and variables, how a job ends, tempering, bands, and their plots.

use super::{CRYSTAL, Folder, Outcome, assert_has, assert_near, column, printed};

const HOP: &str = include_str!("../data/hop.in");

impl Folder {
    fn replicas(&self, count: usize, script: &str) -> Outcome {
        self.write("in.lmp", script).moissan(&["-partition", &format!("{count}x1"), "-in", "in.lmp"])
    }

    fn with_hop() -> Self {
        let folder = Self::new();
        folder.write("hop.final", include_str!("../data/hop.final"));
        folder
    }
}

#[test]
fn each_replica_has_its_own_files_values_and_folder() {
    let script = "variable name world a b c\nvariable given world 1 2 3\nshell mkdir ${name}\nshell cd ${name}
        print \"is ${name} $(part) ${given}\" file own.txt\nprint \"from ${name}\" universe yes\npartition no 1*2 print third";
    let folder = Folder::new();
    folder.write("in.lmp", script);
    let out = folder.moissan(&["-partition", "2x4", "1", "-var", "given", "7", "-in", "in.lmp"]).succeeded();
    assert_has(&out, &["Running on 3 partitions of processors", "from a"]);
    assert!(!out.contains("from b") && out == folder.read("log.lammps"));
    assert_eq!(
        ["a", "b", "c"].map(|name| folder.read(&format!("{name}/own.txt"))),
        ["is a 0 7\n", "is b 1 7\n", "is c 2 7\n"]
    );
    assert_has(&folder.read("log.lammps.1"), &["Processor partition = 1", "shell cd b", "Total wall time"]);
    assert_eq!(
        [0, 1, 2].map(|number| folder.read(&format!("screen.{number}")).contains("third")),
        [false, false, true]
    );

    for (flags, files) in [
        ("-p 1x1", "in log.lammps log.lammps.0 screen.0"),
        ("-p 2x1 -log l -screen s", "in l l.0 l.1 s s.0 s.1"),
        ("-p 2x1 -log none -screen none -plog p", "in p.0 p.1"),
        ("-p 2x1 -pl none -ps q", "in log.lammps q.0 q.1"),
    ] {
        let folder = Folder::new();
        folder
            .write("in", "print hello")
            .moissan(&flags.split(' ').chain(["-in", "in"]).collect::<Vec<_>>())
            .succeeded();
        assert_eq!(folder.list().join(" "), files);
    }
}

#[test]
fn jobs_go_to_the_replica_that_has_taken_the_fewest_steps() {
    let script = format!(
        "variable job uloop 6 pad\nvariable steps universe 30 5 10 5 20 5\nlabel top\nclear\n{CRYSTAL}run ${{steps}}
        print \"did ${{job}}\"\nnext job steps\njump SELF top
        partition yes 1 variable own uloop 2\nvariable own delete\nvariable again uloop 3\nlabel end\nprint \"also ${{again}}\"\nnext again\njump SELF end"
    );
    let folder = Folder::new();
    let out = folder.replicas(2, &script).succeeded();
    let of = |number: usize, label: &str| {
        let screen = folder.read(&format!("screen.{number}"));
        screen.lines().filter_map(|line| line.strip_prefix(label)).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        [of(0, "did "), of(1, "did "), of(0, "also "), of(1, "also ")],
        ["1 6", "2 3 4 5", "1 3", "2"]
    );
    assert_has(
        &out,
        &["Increment via next: value 3 on partition 1", "Increment via next: value 6 on partition 0"],
    );
    // Without partitions, one takes all.
    let alone = folder.run("variable n uloop 10 pad\nlabel top\nprint \"is $n\"\nnext n\njump SELF top");
    assert!(alone.contains("is 01\nis 02\n") && alone.contains("is 10\n"));
}

#[test]
fn an_error_names_its_replica_and_ends_all_but_a_quit_ends_only_one() {
    let (folder, forever) = (Folder::new(), "label top\njump SELF top");
    let error = folder.replicas(3, &format!("partition yes 2 include absent\n{forever}")).failed();
    assert_has(&error, &["in replica 1: ", "absent", "in.lmp:1"]);
    assert_has(&folder.read("log.lammps.2"), &["since another replica has failed"]);

    folder.write("in.lmp", "partition yes 1 quit 3\nprint \"goes on\"");
    let status = folder.command(&["-p", "2x1", "-in", "in.lmp"]).output().unwrap().status;
    assert_eq!((status.code(), folder.read("screen.1").contains("goes on")), (Some(3), true));
}

#[test]
fn what_cannot_be_done_is_refused_by_name() {
    let (bath, band) =
        (format!("{CRYSTAL}fix t all nvt temp 1 1 1\n"), format!("{HOP}fix b all neb 1\nmin_style fire\n"));
    for (count, script, cause) in [
        (4097, String::new(), "the most is 4096"),
        (3, "variable a uloop 2".into(), "a has 2, for 3"),
        (2, "variable a uloop 2\nvariable b universe 1 2 3".into(), "b has 3 and a has 2"),
        (2, "variable a uloop 2\nvariable b universe 1 2\nnext a".into(), "lacks b"),
        (2, "variable a uloop 2\nvariable b index 1 2\nnext a b".into(), "no other with them"),
        (2, "variable w world 1 2\nnext w".into(), "w is none of those"),
        (
            4,
            "partition yes 5 print a".into(),
            "in replica 0 (3 others have failed too): there is no replica 5",
        ),
        (
            2,
            format!("{band}min_modify delaystep $(part)\nneb 0 1 10 10 10 none"),
            "`min_modify` in every replica",
        ),
        (
            2,
            format!(
                "{bath}variable s equal step\npartition yes 2 fix h all halt 5 v_s > 0 error hard\ntemper 1000000000 1000000000 1 t 0 1"
            ),
            "in replica 1: ",
        ),
        (1, format!("{bath}temper 10 5 1 t 0 1"), "two replicas or more"),
        (2, format!("{bath}temper 10 4 1 t 0 1"), "must divide"),
        (2, format!("{bath}temper/npt 10 5 1 t 0 1 0"), "needs a fix npt"),
        (2, format!("{bath}temper 10 5 1 t 0 1 1"), "no replica has 0"),
        (2, format!("{bath}temper 10 5 1 t 0 $(part+1)"), "replicas 0 and 1 differ"),
        (2, format!("{bath}partition yes 1 temper 10 5 1 t 0 1"), "replica 1 has ended"),
        (2, format!("{HOP}min_style fire\nneb 0 1 10 10 10 none"), "needs a `fix neb`"),
        (
            2,
            format!("{band}partition yes 2 create_atoms 1 single 0 0 0\nneb 0 1 10 10 10 none"),
            "the same atom ids",
        ),
        (
            2,
            format!("{band}print 1 file $(part) screen no\nneb 0 1 10 10 10 each 1"),
            "ends after 0 of its 1 atoms",
        ),
        (2, format!("{band}neb 0 1 10 10 10 final gone.final"), "there is no atom 53"),
    ] {
        assert_has(
            &Folder::new().write("gone.final", "1\n53 0 0 0").replicas(count, &script).failed(),
            &[cause],
        );
    }
    assert_has(&Folder::new().moissan(&["-p", "2x1"]).failed(), &["--in"]);
    assert_has(&Folder::new().moissan(&["-p", "0x1", "-in", "a"]).failed(), &["write NxM"]);
}

/// At equal temperatures every swap is accepted, and changes nothing.
#[test]
fn tempering_at_one_temperature_is_a_plain_run_with_the_same_noise() {
    let start = format!(
        "{CRYSTAL}velocity all create 900 $(part+1)\nfix m all nve\nfix t all langevin 900 900 0.1 7\nthermo 4
        thermo_style custom step elapsed temp pe\nthermo_modify format float %.17g\n"
    );
    let [plain, tempered] = ["run 18", "temper 18 6 900 t 0 5"].map(|command| {
        let folder = Folder::new();
        (folder.replicas(2, &(start.clone() + command)).succeeded(), folder.read("log.lammps.1"))
    });
    assert_has(&tempered.0, &["Step T0 T1\n0 0 1\n6 1 0\n12 1 0\n18 0 1\n"]);
    assert_eq!(tempered.1.matches("Loop time").count(), 1);
    for title in ["Step", "Elapsed", "Temp", "PotEng"] {
        assert_eq!(column(&tempered.1, title), column(&plain.1, title));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_saves_every_replica_at_one_step_of_tempering() {
    use std::io::{BufRead, BufReader};
    let folder = Folder::new();
    let script = format!(
        "{CRYSTAL}fix m all nve\nfix t all langevin 900 900 0.1 7\ntemper 1000000000 5 $(900+part) t 0 5"
    );
    let mut command = folder.write("in.lmp", script).command(&["-p", "2x1", "-in", "in.lmp"]);
    let mut child =
        command.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    lines.find(|line| line.starts_with("10 ")).unwrap();
    assert!(
        std::process::Command::new("bash")
            .args(["-c", &format!("kill {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    let last = lines.last().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(143));
    let [step, _, index] = last.split(' ').collect::<Vec<_>>()[..] else { panic!("{last}") };
    assert_has(
        &folder.read("log.lammps.1"),
        &[&format!("stopped.{step}.restart.1"), &format!("with {index} as")],
    );
    folder.replicas(2, "read_restart stopped.*.restart.$(part)\nprint \"at $(step)\"").succeeded();
    for number in 0..2 {
        assert_eq!(printed(&folder.read(&format!("screen.{number}")), "at"), [step.parse::<f64>().unwrap()]);
    }
}

/// The values are LAMMPS's, at the end of each stage. Which of two mirror images climbs is a matter of rounding.
#[test]
fn the_springs_of_a_band_give_the_paths_of_lammps() {
    for (options, barriers, lengths) in [
        ("parallel ideal", [0.54523835, 0.72418734], [2.7327892, 2.7483313]),
        ("perp 3", [0.54837953, 0.72550664], [2.7116972, 2.7337489]),
    ] {
        let script = format!(
            "{HOP}fix b all neb 5 {options}\ntimestep 0.005\nmin_style fire\nneb 0 1e-4 3000 3000 3000 final hop.final"
        );
        let folder = Folder::with_hop();
        let out = folder.replicas(4, &script).succeeded();
        let ends = |title| [1, 3].map(|row| column(&out, title)[row]);
        assert_near(&ends("EBF"), &barriers, 3e-5, 0.0);
        assert_near(&ends("RDT"), &lengths, 1e-4, 0.0);
        assert_eq!(folder.read("log.lammps.2").matches("Stopping criterion = force tolerance").count(), 2);
    }
}

#[test]
fn neither_rows_nor_a_replicas_own_units_of_output_or_longer_timestep_change_a_band() {
    let ends =
        [("", 20), ("partition yes 2 thermo_modify norm yes\npartition yes 3 timestep 0.02\nthermo 3", 2)]
            .map(|(own, every)| {
                let script = format!(
                    "{HOP}fix b all neb 5\nmin_style quickmin\n{own}\nneb 0 0 20 20 {every} final hop.final"
                );
                Folder::with_hop().replicas(4, &script).succeeded().lines().last().unwrap().to_owned()
            });
    assert_eq!(ends[0], ends[1]);
}

#[test]
fn a_fix_after_the_band_holds_its_atoms_and_the_path_is_plotted() {
    let script = format!(
        "{HOP}group hopper id 54\npartition yes 2 displace_atoms hopper move 0.2 0 0 units box\nfix b all neb 5
        fix hold hopper setforce 0 0 0\nmin_style quickmin\nvariable was equal $(x[54])
        neb 0 0 10 10 5 final hop.final\nprint \"moved $(x[54]-v_was)\""
    );
    let folder = Folder::with_hop();
    let out = folder.replicas(3, &script).succeeded();
    assert_eq!(column(&out, "Step"), [0.0, 5.0, 10.0, 10.0, 15.0, 20.0]);
    // As in LAMMPS, the true force is the one before the later fix.
    assert_near(&column(&out, "GradV0")[..1], &[0.57102365], 1e-7, 0.0);
    // It has only been put half way to the final file's place, which was 3.615 / 2 + 0.2 behind it.
    assert_near(&printed(&folder.read("screen.1"), "moved"), &[-0.5 * (1.8075 + 0.2)], 1e-9, 0.0);

    let plot = |arguments: &[&str]| folder.moissan(&[&["plot", "-o", "-"], arguments].concat()).succeeded();
    assert_has(&plot(&["log.lammps"]), &["Reaction coordinate", "before climbing", "log.lammps: barrier"]);
    assert_has(&plot(&["log.lammps", "EBF"]), &["EBF", "Step"]);
    assert_has(&plot(&["log.lammps.0", "log.lammps.1", "etotal"]), &["log.lammps.1", "TotEng"]);
    assert_has(
        &plot(&["log.lammps.0", "log.lammps.1", "log.lammps.2", "--mean"]),
        &["mean of 3", "<polygon"],
    );
    assert_has(&folder.moissan(&["plot", "log.lammps.0", "--mean"]).failed(), &["two files or more"]);
}

//! The script language, its output and its errors.

use crate::{CRYSTAL, Folder, assert_has, assert_near, column, numbers};

#[test]
fn thermo_and_dump_match_lammps() {
    let folder = Folder::new();
    folder.run(include_str!("../data/alloy.in"));
    let (log, expected) = (folder.read("log.lammps"), include_str!("../data/alloy.log"));
    for title in expected.lines().next().unwrap().split_whitespace() {
        let absolute = if title.starts_with('P') && title != "PotEng" {
            10.0
        } else if title == "Enthalpy" {
            5e-3
        } else {
            0.0
        };
        assert_near(&column(&log, title), &column(expected, title), absolute, 2e-5);
    }
    let (dump, expected) = (folder.read("alloy.dump"), include_str!("../data/alloy.dump"));
    let last_frame: Vec<_> = dump[dump.rfind("ITEM: TIMESTEP").unwrap()..].lines().collect();
    assert_eq!(last_frame[..9], expected.lines().take(9).collect::<Vec<_>>());
    assert_eq!(last_frame.len(), expected.lines().count());
    for (ours, theirs) in last_frame.iter().zip(expected.lines()).skip(9) {
        let (ours, theirs) = (numbers(ours).unwrap(), numbers(theirs).unwrap());
        assert_near(&ours[..9], &theirs[..9], 1e-4, 0.0);
        assert_near(&ours[9..], &theirs[9..], 200.0, 0.0);
    }
}

#[test]
fn the_log_has_the_lines_that_parsers_look_for() {
    let folder = Folder::new();
    folder.run(&format!("{CRYSTAL}fix 1 all nve\nreset_timestep 7\nthermo 10\nrun 25"));
    let log = folder.read("log.lammps");
    let heading = "   Step          Temp          E_pair         E_mol          TotEng         Press     ";
    assert_has(
        &log,
        &[
            "Per MPI rank memory allocation",
            heading,
            "on 1 procs for 25 steps with 64 atoms",
            "ns/day",
            "Total wall time: ",
        ],
    );
    assert_eq!(column(&log, "Step"), [7.0, 10.0, 20.0, 30.0, 32.0]);
}

#[test]
fn a_dump_has_each_due_step_once() {
    let folder = Folder::new();
    folder.run(&format!("{CRYSTAL}fix 1 all nve\ndump 1 all atom 4 a.dump\ndump 2 all custom 8 b.*.dump id z\ndump_modify 2 sort -2\nrun 8\nrun 6"));
    let dump = folder.read("a.dump");
    let steps: Vec<_> =
        dump.split("ITEM: TIMESTEP\n").skip(1).map(|frame| frame.lines().next().unwrap()).collect();
    assert_eq!(steps, ["0", "4", "8", "12"]);
    assert_has(&dump, &["ITEM: ATOMS id type xs ys zs\n1 1 0 0 0\n2 1 0 0.25 0.25\n"]);
    assert_has(&folder.read("b.0.dump"), &["ITEM: ATOMS id z\n38 9.50425\n"]);
}

#[test]
fn quotes_continuations_and_substitution() {
    let script = "\u{feff}variable a string 'x y'\r\nvariable long index 3\r\nprint &\r\n\t\"$a # ${long} '$a'\"  # note\r\nprint \"\"\"one\r\n two\"\"\"";
    assert_has(&Folder::new().run(script), &["x y # 3 '$a'\n", "one\n two\n"]);
}

#[test]
fn errors_show_the_line_and_the_cause() {
    for (line, parts) in [
        ("timestpe 0.002", &["unknown command `timestpe`", "did you mean `timestep`?"][..]),
        ("bond_style harmonic", &["`bond_style` is not supported"]),
        ("timestep -1", &["must be positive"]),
        ("timestep 1 2", &["does not take `2`"]),
        ("run ${steps}", &["variable steps is not defined"]),
        ("run 1e3", &["whole number"]),
        ("print \"open", &["never closed"]),
        ("fix 1 all nvk", &["fix style `nvk` is not supported"]),
        ("fix 1 wall nve", &["no group `wall`"]),
        ("thermo_style custom step tmep", &["did you mean `temp`?"]),
        ("thermo_modify format float %s", &["not a format"]),
        ("neigh_modify include all", &["`include` is not"]),
        ("pair_coeff * * Si.sw Ge", &["no element Ge"]),
        ("pair_coeff * * Ge.sw Ge", &["cannot read Ge.sw", "LAMMPS_POTENTIALS"]),
        ("dump 1 all custom 1 a.dump c_none", &["no compute `none`"]),
        ("write_dump all atom no/folder/a.dump", &["cannot write no/folder/a.dump"]),
        ("mass 2 1.0", &["no atom type 2"]),
        ("units real", &["before the box"]),
        ("replicate 1000 1000 1000", &["the limit is"]),
    ] {
        let folder = Folder::new();
        let error = folder.refuse(&format!("{CRYSTAL}{line}\nprint unreached"));
        assert_has(&error, parts);
        assert_has(&error, &["in.lmp:9", line]);
        assert_has(&folder.read("log.lammps"), &["ERROR: "]);
    }
}

#[test]
fn settings_for_lammps_own_parallelism_change_nothing() {
    let run = "velocity all create 900 5\nfix 1 all nve\nthermo_modify format float %.17g\nrun 20";
    let tuned = format!(
        "newton on\nprocessors * * 1\npackage gpu 1\nsuffix gpu\natom_modify map array\n{}comm_modify vel no\n\
         neighbor 0.3 bin\nneigh_modify every 100 delay 0 check no one 10\n{}",
        CRYSTAL.replace("pair_style sw", "pair_style sw/kk"),
        run.replace("nve", "nve/omp")
    );
    let energies = |script: &str| column(&Folder::new().run(script), "TotEng");
    assert_eq!(energies(&tuned), energies(&format!("{CRYSTAL}{run}")));
}

//! What is said of names that LAMMPS has, and what `moissan check` finds.

use crate::{CRYSTAL, Folder, assert_has};

#[test]
fn a_name_of_lammps_is_not_taken_for_other_physics() {
    for (line, name) in [
        ("pair_style meam/ms", "pair style `meam/ms`"),
        ("pair_style tersoff/table", "pair style `tersoff/table`"),
        ("fix 1 all msst z 1", "fix style `msst`"),
        ("fix 1 all nvk", "fix style `nvk`"),
        ("compute 1 all ptm/atom all 0", "compute style `ptm/atom`"),
        ("create_bonds many all all 1 1 2", "command `create_bonds`"),
        ("min_style hftn", "minimiser `hftn`"),
    ] {
        let error = Folder::new().refuse(&format!("{CRYSTAL}{line}"));
        assert_has(&error, &[&format!("the LAMMPS {name} is not supported")]);
        assert!(!error.contains("did you mean"), "{error}");
    }
    assert_has(&Folder::new().refuse("pair_style tersof"), &["did you mean `tersoff`?"]);
    assert_has(&Folder::new().refuse("pair_style lcbopp"), &["LAMMPS's `lcbop`, which is not supported"]);
}

/// What `check` says of some lines after the crystal's, which it must refuse.
fn checked(folder: &Folder, lines: &str) -> String {
    let outcome = folder.write("in", format!("{CRYSTAL}{lines}")).moissan(&["check", "in"]);
    assert!(!outcome.success, "{lines}: {}", outcome.out);
    outcome.out
}

#[test]
fn check_reports_a_missing_script_unless_the_run_may_make_it() {
    let folder = Folder::new();
    assert_has(&checked(&folder, "include settings"), &["cannot read settings", "in:9"]);
    assert_has(&checked(&folder, "variable part index in absent\njump ${part}"), &["cannot read absent"]);
    for lines in ["print 'run 0' file made\ninclude made", "if $(is_file(extra)) then 'include extra'"] {
        folder.write("in", lines).moissan(&["check", "in"]).succeeded();
    }
}

#[test]
fn check_reports_every_fault_on_a_line() {
    for (line, faults) in [
        ("thermo_style custom step tmep pe prss", ["`tmep`", "`prss`"]),
        ("dump 1 all custom 1 a.dump id radius x omegax", ["`radius`", "`omegax`"]),
        ("velocity all create 300 1 bias yes rigid all", ["`bias`", "`rigid`"]),
        ("variable a equal sqr(2)+tmep", ["`sqr`", "`tmep`"]),
    ] {
        let out = checked(&Folder::new(), line);
        assert_has(&out, &faults);
        assert_has(&out, &["1 line would be refused"]);
    }
}

#[test]
fn check_passes_nothing_that_a_run_refuses_for_lack_of_support() {
    let folder = Folder::new();
    folder
        .write("bonded", "A title\n2 atoms\n1 atom types\n1 bonds\n")
        .write("theirs", "LammpS RestartT\0\x01");
    for lines in [
        "variable style index nve nvk \n label again \n fix 1 all ${style} \n next style \n jump SELF again",
        "variable r atom random(0,1,1) \n variable f atom 2*v_r \n fix 1 all addforce v_f 0 0 \n run 1",
        "compute e all pe/atom \n variable f atom c_e \n fix 1 all addforce v_f 0 0 \n run 1",
        "compute c all chunk/atom bin/1d x lower 2 \n variable f atom c_c \n fix 1 all addforce v_f 0 0 \n run 1",
        "variable f atom stagger(id+2,1) \n fix 1 all addforce v_f 0 0 \n run 1",
        "change_box all boundary p p s \n variable f atom zs \n fix 1 all addforce v_f 0 0 \n run 1",
        "variable T atom x \n fix 1 all temp/berendsen v_T 300 1 \n run 1",
        "fix 1 all box/relax iso 0 \n thermo_style custom step f_1[2] \n run 0",
        "fix 1 all nvt temp 300 300 1 \n fix_modify 1 energy yes",
        "dump 1 all xyz 1 a.xyz \n dump_modify 1 image yes",
        "dump 1 all dcd 1 a.*.dcd",
        "clear \n read_data bonded",
        "clear \n read_restart theirs",
    ] {
        folder.refuse(&format!("{CRYSTAL}{lines}"));
        checked(&folder, lines);
    }
}

#[test]
fn a_label_that_no_type_has_is_named() {
    for line in [
        "mass Si 29",
        "pair_style lj/cut 3 \n pair_coeff Si Si 1 1",
        "group silicon type Si",
        "set atom 1 type Si",
        "set type Si x 1",
        "create_atoms Si single 1 1 1",
    ] {
        assert_has(&Folder::new().refuse(&format!("{CRYSTAL}{line}")), &["label", "`Si`"]);
        Folder::new().run(&format!("{CRYSTAL}labelmap atom 1 Si \n {line}"));
    }
}

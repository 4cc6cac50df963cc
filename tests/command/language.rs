//! Formulas, control flow, and `moissan check`.

use crate::{CRYSTAL, Folder, assert_has, assert_near, printed};

/// The expected values are LAMMPS's.
#[test]
fn formulas() {
    let script = "variable a equal 2\nvariable b equal v_a^3\nvariable a equal 3\nvariable c format b %06.1f\n\
        print \"all $(-2^2) $(2^3^2) $(round(-2.5)) $(log(100)) $(7%-3) $(1<2==1) $(1|^1||0) $(!0+1) $b $(ternary(v_a>2,PI,0):%.2f)\"\nprint [$c]";
    let out = Folder::new().run(script);
    assert_has(&out, &["all 4 64 -2 2 1 1 0 2 27 3.14\n", "[0027.0]"]);
}

#[test]
fn loops_branches_and_includes() {
    let folder = Folder::new();
    folder.write("body", "if \"$i == 2 && ${word} != b\" then \"jump SELF out\" else \"print 'at $i ${word}' append out/list screen no\"\nprint ran\nlabel out");
    let script = "shell mkdir out\nvariable i loop 3\nvariable word index a c b\nlabel top\ninclude body\nnext i word\njump SELF top\n\
                  shell cd out\nif $(is_file(list)) then 'quit 0'\nprint unreached";
    let out = folder.run(script);
    assert_eq!((folder.read("out/list").as_str(), out.matches("ran").count()), ("at 1 a\nat 3 b\n", 2));
    assert!(!out.contains("unreached"));
}

#[test]
fn values_between_runs_are_those_of_the_present_atoms() {
    let script = format!(
        "{CRYSTAL}velocity all create 300 1\nprint \"first $(temp) $(pe/atoms)\"\ndelete_atoms region cell\nprint \"none $(atoms) $(count(all)) $(temp)\""
    );
    let out = Folder::new().run(&script);
    assert_near(&printed(&out, "first"), &[300.0, -2.0 * 2.1683], 1e-5, 0.0);
    assert_eq!(printed(&out, "none"), [0.0; 3]);
}

#[test]
fn bad_formulas_and_flow_name_their_cause() {
    let doubling: String = (1..40).map(|i| format!("variable v{i} equal v_v{0}+v_v{0}\n", i - 1)).collect();
    for (lines, cause) in [
        ("print $(1/0)", "`/` has no finite value"),
        ("print $(2*(3+4)", "never closed"),
        ("print $(sqr(4))", "did you mean `sqrt`?"),
        ("print $(x)", "has a value for each atom"),
        ("print $(c_thermo_temp[7])", "no entry 7"),
        ("variable a equal v_b\nvariable b equal v_a\nprint $a", "defined in terms of itself"),
        ("variable a index 1\nvariable a equal 2", "exists in another style"),
        ("jump SELF nowhere", "no label `nowhere`"),
        ("include in.lmp", "before the box is made"),
        ("if \"1+1 == 2 > a\" then quit", "can only be compared"),
        ("shell rm -r out", "starts no program"),
        (&format!("print $({}1)", "-".repeat(5000)), "nested more than"),
        (&format!("variable v0 equal 1\n{doubling}print ${{v39}}"), "too large"),
    ] {
        assert_has(&Folder::new().refuse(&format!("{CRYSTAL}{lines}")), &[cause]);
    }
    assert_has(&Folder::new().refuse("include in.lmp"), &["nested more than 64 deep"]);
}

#[test]
fn check_lists_every_bad_line_and_no_good_one() {
    let folder = Folder::new();
    folder.write("part", "fix 1 all nvk\n");
    let script = "variable style index nvt\nvariable T equal 300\nfix 1 all ${style} temp $T $T $(100*dt)\nlattice fcc $T origin $(1/4) 0 0\n\
        timestpe 1\nif \"$T > 1\" then \"bond_style harmonic\"\ninclude part\nprint \"$(tmep)\"\nvelocity all create $T 1 dsit gaussian\nrun ${steps}";
    folder.write("in", script);
    let mut command = folder.command(&["check", "in"]);
    let outcome =
        crate::Outcome::of(command.env("VK_DRIVER_FILES", "none.json").env("VK_ICD_FILENAMES", "none.json"));
    assert!(!outcome.success);
    assert_has(
        &outcome.out,
        &["in:5", "in:6", "part:1", "in:8", "in:9", "did you mean `dist`?", "5 lines would be refused"],
    );
    assert_has(&folder.moissan(&["check", "in", "-var", "style", "nvx"]).out, &["in:3", "6 lines"]);

    folder.write("late", "print first\nquit\ntimestpe 1");
    assert_has(
        &folder.moissan(&["-in", "late"]).succeeded(),
        &["WARNING: the script will stop if it reaches late:3: unknown command `timestpe`\nfirst"],
    );
    for example in std::fs::read_dir(crate::project("examples")).unwrap().map(|entry| entry.unwrap().path()) {
        if example.extension().is_some_and(|extension| extension == "in") {
            folder.moissan(&["check", example.to_str().unwrap()]).succeeded();
        }
    }
}

/// The values are LAMMPS's.
#[test]
fn vectors_files_labels_and_single_atoms() {
    let folder = Folder::new();
    folder.write("values.txt", "# two values\r\n7\r\n\r\n9\r\n").write("atoms.txt", "2\n3 0.5\n5 -2\n");
    let out = folder.run(include_str!("../data/language.in"));
    for line in include_str!("../data/language.log").lines() {
        let label = line.split(' ').take(2).collect::<Vec<_>>().join(" ");
        assert_near(&printed(&out, &label), &printed(line, &label), 2e-5, 1e-6);
    }
}

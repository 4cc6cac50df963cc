//! The command line.

use crate::{CRYSTAL, Folder, Outcome, assert_has};

const GREETING: &str = "variable who index nobody\nprint \"hello ${who}\"\n";

#[test]
fn the_script_comes_from_a_flag_or_standard_input() {
    let folder = Folder::new();
    folder.write("a script", GREETING);
    for flag in ["-in", "-i", "--in"] {
        assert_has(&folder.moissan(&[flag, "a script", "-nocite"]).succeeded(), &["hello nobody"]);
    }
    let input = std::fs::File::open(folder.path().join("a script")).unwrap();
    assert_has(&Outcome::of(folder.command(&[]).stdin(input)).succeeded(), &["hello nobody"]);
    assert_has(&folder.moissan(&["-in", "missing"]).failed(), &["cannot read missing"]);
}

#[test]
fn variables_override_the_script() {
    let folder = Folder::new();
    folder.write("in", format!("{GREETING}print \"cold $T\""));
    let out =
        folder.moissan(&["-var", "who", "you all", "them", "-v", "T", "-1.5e-3", "-in", "in"]).succeeded();
    assert_has(&out, &["hello you all\n", "cold -1.5e-3\n"]);
    assert_has(&folder.moissan(&["-in", "in", "-var", "who"]).failed(), &["--var"]);
}

#[test]
fn log_screen_and_echo_go_where_they_are_sent() {
    let folder = Folder::new();
    folder.write("in", GREETING);
    let out = folder.moissan(&["-in", "in", "-log", "none", "-echo", "screen"]).succeeded();
    assert_has(&out, &["variable who index nobody"]);
    assert!(!folder.path().join("log.lammps").exists());

    assert_eq!(folder.moissan(&["-in", "in", "-l", "my.log", "-sc", "my.screen"]).succeeded(), "");
    assert_has(&folder.read("my.log"), &["variable who index nobody", "hello nobody"]);
    assert!(
        folder.read("my.screen").contains("hello nobody") && !folder.read("my.screen").contains("variable")
    );

    assert_eq!(folder.moissan(&["-in", "in", "-screen", "none", "-echo", "none"]).succeeded(), "");
    assert!(
        folder.read("log.lammps").contains("hello nobody") && !folder.read("log.lammps").contains("variable")
    );
    assert_has(
        &folder.moissan(&["-in", "in", "-log", "no/folder/log"]).failed(),
        &["cannot write no/folder/log"],
    );
}

#[test]
fn devices_are_listed_named_and_chosen() {
    let folder = Folder::new();
    let list = folder.write("in", "").moissan(&["devices"]).succeeded();
    let name =
        list.lines().next().unwrap().strip_prefix("0: ").unwrap().strip_suffix(" (the default)").unwrap();
    for choice in ["0", &name.to_uppercase()] {
        let out = folder.moissan(&["-in", "in", "--device", choice]).succeeded();
        assert_has(out.lines().next().unwrap(), &["Moissan", name]);
    }
    assert_has(
        &folder.moissan(&["-in", "in", "--device", "abacus"]).failed(),
        &["no device matches `abacus`", name],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_driver_it_says_what_to_install() {
    let folder = Folder::new();
    folder.write("in", "");
    for arguments in [&["devices"][..], &["-in", "in"]] {
        let mut command = folder.command(arguments);
        command.env("VK_DRIVER_FILES", "none.json").env("VK_ICD_FILENAMES", "none.json");
        assert_has(&Outcome::of(&mut command).failed(), &["no GPU adapter", "mesa-vulkan-drivers"]);
    }
}

#[test]
fn the_profile_counts_each_kernel_and_no_bar_reaches_a_pipe() {
    let folder = Folder::new();
    let outcome =
        folder.write("in", format!("{CRYSTAL}fix 1 all nve\nrun 300")).moissan(&["-in", "in", "--profile"]);
    assert!(!outcome.err.contains("steps,") && !outcome.out.contains('\u{1b}'));
    let out = outcome.succeeded();
    let row = out.lines().find_map(|line| line.strip_prefix("sw: moments")).unwrap();
    assert_eq!(row.split_whitespace().next(), Some("301"));
}

#[test]
fn the_profile_names_the_lines_that_fetch_atoms_and_wait() {
    let script = format!(
        "{CRYSTAL}fix 1 all nve\nvariable edge equal 1e-3*bound(all,xmax)\nfix slow all addforce v_edge 0 0\nrun 50\nunfix slow
        dump all all atom 10 all.dump\nvariable centre equal xcm(all,x)\nfix quick all ave/time 1 1 1 v_centre\nrun 50"
    );
    let out = Folder::new().write("in", script).moissan(&["-in", "in", "--profile"]).succeeded();
    let waits = |command: &str| -> u32 {
        let table = &out[out.find("Caused by").unwrap()..];
        let row = table.lines().find(|row| row.contains(" in:") && row.contains(command));
        row.map_or(0, |row| row.split_whitespace().nth(3).unwrap().parse().unwrap())
    };
    // A copy of the atoms comes in four arrays.
    assert!(waits("fix slow") >= 50 && waits("dump all") == 4 * 6 && waits("fix quick") == 0, "{out}");
}

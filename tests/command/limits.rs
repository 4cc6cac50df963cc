//! Input past each limit of `docs/limits.md` is refused within 1 GiB, and input at a limit is taken.

use std::io::Write;

use crate::{CRYSTAL, Folder, assert_has, printed, project};

const MEMORY: &str = "-d 1048576";
const ATOMS: &str = "134217728";

#[track_caller]
fn assert_refused(folder: &Folder, script: &str, expected: &str) {
    let error = folder.limited(MEMORY, script, &["-log", "none"]).failed();
    assert!(error.contains(expected) && error.len() < 20_000, "`{expected}` is not in {error:.2000}");
}

#[track_caller]
fn assert_all_refused(start: &str, cases: &[(&str, &str)]) {
    for (commands, expected) in cases {
        assert_refused(&Folder::new(), &format!("{start}{commands}"), expected);
    }
}

#[test]
fn too_many_atoms_types_and_groups() {
    let groups: String = (0..32).map(|group| format!("group g{group} empty\n")).collect();
    assert_all_refused(
        CRYSTAL,
        &[
            ("replicate 10000 10000 10000", ATOMS),
            ("replicate 2147483647 2147483647 2147483647", ATOMS),
            ("replicate 128 128 129", ATOMS),
            ("replicate 128 128 128", "not enough memory for 134217728 atoms"),
            ("create_atoms 1 random 1000000000000 1 NULL", ATOMS),
            ("lattice fcc 0.001\ncreate_atoms 1 box", ATOMS),
            ("lattice fcc 0.001\nregion ball sphere 0 0 0 9 units box\ncreate_atoms 1 region ball", ATOMS),
            ("lattice custom 1 a1 1e-9 0 0 a2 0 1e9 0 basis 0 0 0\ncreate_atoms 1 box", "would search"),
            ("clear\nregion cell block 0 1 0 1 0 1\ncreate_box 257 cell", "from 1 to 256"),
            (&groups, "at most 32 groups"),
        ],
    );
}

#[test]
fn places_and_boxes_too_far_or_too_thin() {
    assert_all_refused(
        CRYSTAL,
        &[
            ("displace_atoms all move 1e30 0 0", "atom 1 would lie a million boxes away"),
            ("displace_atoms all random 1e308 0 0 1", "a million boxes away"),
            ("set atom 3 y -1e300", "atom 3 would lie a million boxes away"),
            ("change_box all triclinic xy final 1e308", "a tilt of the box is infinite"),
            ("change_box all x scale 1e300", "infinite along x"),
            ("change_box all x scale 1e5\nrun 0", "positions keep their accuracy"),
            ("change_box all x scale 1e-5 remap\nrun 0", "under 1/15 of the cutoff"),
        ],
    );
}

#[test]
fn a_data_file_that_claims_too_much() {
    let wide = format!("1 atom types\nPair Coeffs\n{}", "1 ".repeat(300));
    for (header, expected) in [
        ("1000000000000 atoms\n1 atom types", ATOMS),
        ("134217728 atoms\n1 atom types\nAtoms\n1 1 0 0 0", "ends after 1 of its 134217728 lines"),
        ("1 atoms\n1000000000 atom types", "from 1 to 256"),
        ("1 atoms\n1 atom types\nAtoms\n2147483648 1 0 0 0", "from 1 to 2147483647"),
        (&wide, "longer than 500 bytes"),
    ] {
        assert_refused(
            Folder::new().write("big.data", format!("title\n{header}")),
            "read_data big.data",
            expected,
        );
    }
}

#[test]
fn tables_that_claim_too_much() {
    let elements: String = (0..33).map(|element| format!(" E{element}")).collect();
    for (grids, expected) in [
        ("1000000000000 0.1 5 0.1 4", "from 5 to 1000000"),
        ("1000000 0.1 1000000 0.1 4", "the limit is 4000000"),
        ("500000 0.1 500000 0.1 4", "ends before value 4 of the 500000"),
    ] {
        let script =
            "region cell block 0 9 0 9 0 9\ncreate_box 2 cell\npair_style eam/fs\npair_coeff * * big A B";
        assert_refused(
            Folder::new().write("big", format!("\n\n\n2 A B\n{grids}\n1 1\n1 2 3")),
            script,
            expected,
        );
    }
    let script = format!(
        "region cell block 0 9 0 9 0 9\ncreate_box 33 cell\npair_style sw\npair_coeff * * Si.sw{elements}"
    );
    assert_refused(&Folder::new(), &script, "the limit of 32");
}

/// Each file would expand to 10 GB.
#[test]
fn compressed_files_without_end() {
    for (line, command) in [
        ("\n", "include big.gz"),
        ("\n", "clear\nread_data big.gz"),
        ("0 bonds\n", "clear\nread_data big.gz"),
        ("# a note\n", "pair_coeff * * big.gz Si"),
        ("A B C 1 1 1 1 1 1 1 1 1 1 0\n", "pair_coeff * * big.gz Si"),
        ("\n", "pair_style eam/alloy\npair_coeff * * big.gz Si"),
    ] {
        let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        member.write_all(line.repeat(10_000_000 / line.len()).as_bytes()).unwrap();
        let expected =
            if command.starts_with("include") { "larger than 64 MiB" } else { "100 times its size" };
        let folder = Folder::new();
        assert_refused(
            folder.write("big.gz", member.finish().unwrap().repeat(1000)),
            &format!("{CRYSTAL}{command}"),
            expected,
        );
    }
}

#[test]
fn a_file_without_end() {
    for command in ["include /dev/zero", "clear\nread_data /dev/zero", "pair_coeff * * /dev/zero Si"] {
        assert_refused(&Folder::new(), &format!("{CRYSTAL}{command}"), "longer than 1048576 bytes");
    }
    assert_refused(&Folder::new(), "read_restart /dev/zero", "not a Moissan checkpoint");
}

#[test]
fn a_checkpoint_that_claims_too_much() {
    let good = std::fs::read(project("tests/data/version-1.restart")).unwrap();
    let folder = Folder::new();
    folder.write("big", [&good[..20], &(1u64 << 60).to_le_bytes(), &good[28..]].concat());
    assert_refused(&folder, "read_restart big", "is truncated");
    // The groups' names end with empty ones. Then come the number of atoms, 64, and the first atom's id, 1.
    let count = good.windows(12).position(|bytes| bytes == b"\0\0\0\0\0\0\0\0\0\0\x40\x01").unwrap() + 10;
    let body = [&good[32..count], &[0xff; 8], &[0x0f], &good[count + 1..]].concat();
    let (length, checksum) = ((body.len() as u64).to_le_bytes(), crc32fast::hash(&body).to_le_bytes());
    folder.write("big", [&good[..20], &length, &checksum, &body].concat());
    assert_refused(&folder, "read_restart big", "its contents are not a simulation");
}

/// `v_a0` to `v_aCOUNT`, each made from the one before.
fn chain(count: usize, formula: &str) -> String {
    let link =
        |link| format!("variable a{} equal {}\n", link + 1, formula.replace('@', &format!("v_a{link}")));
    format!(
        "variable a0 equal 1\n{}print \"value $(v_a{count})\"\n",
        (0..count).map(link).collect::<String>()
    )
}

#[test]
fn formulas_too_deep_or_too_large() {
    let doubling: String = std::iter::repeat_n("variable a string $a$a\n", 60).collect();
    let regions: String = (0..60).map(|id| format!("region r{} union 2 r{id} r{id}\n", id + 1)).collect();
    assert_all_refused(
        "",
        &[
            (&format!("print $({}1{})", "(".repeat(100_000), ")".repeat(100_000)), "more than 100 deep"),
            (&format!("print $({}1)", "-".repeat(100_000)), "more than 100 deep"),
            (&format!("if \"{}1\" then quit", "!".repeat(100_000)), "more than 100 deep"),
            (&format!("print $(1{})", "+1".repeat(100_000)), "more than 1000 operands"),
            (&chain(2000, "@"), "the formula is too large"),
            (&chain(60, "@+@"), "the formula is too large"),
            ("variable a equal v_b\nvariable b equal v_a\nprint $a", "in terms of itself"),
            (&format!("variable a string x\n{doubling}"), "longer than 1048576 bytes"),
            ("variable a index '$a'\nprint $a", "substitution does not end"),
            ("print $(1:%1000000000000f)", "not a format"),
            (&format!("region r0 sphere 0 0 0 1\n{regions}"), "at most 1000 shapes"),
        ],
    );
}

#[test]
fn what_is_at_a_limit_is_taken() {
    let script = format!(
        "print \"deep $({}1{})\"\nprint \"long $(1{})\"\n{}variable i loop 1000000000000000000\nnext i\nprint \"next $i\"\n\
         region cell block 0 1 0 1 0 1\ncreate_box 256 cell\nvariable depth loop 62\ninclude again",
        "(".repeat(99),
        ")".repeat(99),
        "+1".repeat(999),
        chain(599, "@+1"),
    );
    let folder = Folder::new();
    folder.write("again", "if ${depth}==62 then 'print \"depth 62\"' quit\nnext depth\ninclude again");
    let out = folder.limited(MEMORY, &script, &[]).succeeded();
    let values = ["deep", "long", "value", "next", "depth"].map(|label| printed(&out, label)[0]);
    assert_eq!(values, [1.0, 1000.0, 600.0, 2.0, 62.0]);
}

#[test]
fn steps_end_at_the_largest() {
    let start =
        format!("{CRYSTAL}displace_atoms all random 0.02 0.02 0.02 1\nreset_timestep {}\n", i64::MAX - 2);
    assert_refused(&Folder::new(), &format!("{start}run 3"), "the step number would pass");
    let out = Folder::new().run(&format!("{start}minimize 0 0 100 1000"));
    assert_has(&out, &["max iterations", "Iterations, force evaluations = 2 "]);
}

#[test]
fn scripts_that_include_without_end() {
    assert_refused(&Folder::new(), "include in.lmp", "nested more than 64 deep");
    assert_refused(&Folder::new(), "variable a index 'if 1 then \"$a\"'\n$a", "nested more than 64 deep");
    let names: String = (0..64).map(|slashes| format!("include .{}/in.lmp\n", "/".repeat(slashes))).collect();
    let notes = format!("# {}\n", "x".repeat(100_000)).repeat(200);
    assert_refused(&Folder::new(), &(names + &notes), "open at once are larger than 64 MiB");
}

#[test]
fn a_file_that_is_no_script_gets_a_short_report() {
    let folder = Folder::new();
    let outcome = folder.limited(MEMORY, &"1 1 0.5 0.5 0.5\n".repeat(500_000), &["check", "in.lmp"]);
    assert_has(&outcome.out, &["1000 lines would be refused"]);
    let long = "x".repeat(1_000_000);
    assert_refused(
        &folder,
        &format!("variable {long} index 1\nprint ${{{}}}", &long[..500]),
        "is not defined",
    );
}

#[test]
fn measurements_too_large() {
    let fixes: String = (0..100).map(|id| format!("fix t{id} all temp/berendsen 1 1 1\n")).collect();
    assert_all_refused(
        CRYSTAL,
        &[
            ("compute r all rdf 1000000000", "from 1 to 100000"),
            (&format!("compute r all coord/atom cutoff 3{}", " 1".repeat(257)), "at most 256 atom types"),
            ("compute r all rdf 100000\nthermo_style custom c_r[*][*]", "the limit is 100000"),
            ("compute r all rdf 10 cutoff 1e9\nprint $(c_r[1][1])", "neighbours an atom"),
            (
                "compute c all chunk/atom bin/1d z lower 1e-12\nfix p all ave/chunk 1 1 1 c vx\nrun 0",
                "the limit is 1e7",
            ),
            ("fix c all ave/correlate 1 1000000000000 1 c_thermo_temp ave running", "more than 1e8 numbers"),
            ("fix bath all nvt temp 1 1 1 tchain 1000000000", "from 1 to 8"),
            (&format!("{fixes}run 0"), "more room than the step has"),
        ],
    );
}

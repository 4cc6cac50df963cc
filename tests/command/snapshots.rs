//! Structures from extended XYZ files, from dumps, and from several data files.

use crate::{CRYSTAL, Folder, assert_has, assert_near, column, printed};

/// As GPUMD has it, with velocities in Å/fs.
const MODEL: &str = "3
pbc=\"T T F\" Lattice=\"6 0 0 1 7 0 0 0 20\" Properties=species:S:1:pos:R:3:vel:R:3:group:I:1
Si 0.5 0.5 5.0 0.001 0 0 0
C 2.0 1.5 6.0 0 -0.002 0 1
Si 3.5 6.5 7.5 0 0 0.003 1
";

const READ: &str = "units metal \n read_data model.xyz \n group carbon type C
print \"read $(atoms) $(count(carbon)) $(mass(all)) $(lx) $(xy) $(y[3]) $(vy[2]) $(lz<3)\"";

#[test]
fn an_extended_xyz_file_is_a_structure_however_it_is_saved() {
    for text in [
        MODEL.to_owned(),
        MODEL.replace('\n', "\r\n"),
        MODEL.replace(' ', " \t"),
        format!("\u{feff}{MODEL}\n\n"),
        MODEL.replace("Lattice=", "lattice = ").trim_end().to_owned(),
    ] {
        let out = Folder::new().write("model.xyz", text).run(READ);
        assert_near(&printed(&out, "read"), &[3.0, 1.0, 68.181, 6.0, 1.0, 6.5, -2.0, 1.0], 1e-9, 0.0);
    }
}

#[test]
fn a_broken_extended_xyz_file_is_refused_with_its_line() {
    for (old, new, expected) in [
        ("3\n", "4\n", "ends after 3 of its 4 atoms"),
        ("0 0 20", "0 20", "`Lattice` must have 9 numbers"),
        ("1 7 0", "1 0 0", "lie in one plane"),
        ("pos:R:3", "place:R:3", "must have `species` and `pos`"),
        ("1.5 6.0", "1,5 6.0", "not `1,5`"),
        (" -0.002", "", "must have 8 columns"),
    ] {
        let error = Folder::new().write("model.xyz", MODEL.replacen(old, new, 1)).refuse(READ);
        assert_has(&error, &[expected, "model.xyz:"]);
    }
}

const DUMPED: &str = "change_box all triclinic xy final 0.3 remap \n velocity all create 3000 1
fix 1 all npt temp 3000 3000 0.1 tri 0 0 0.3 \n thermo_style custom step pe temp xy \n thermo 20
dump 1 all custom 20 all.dump id type xs ys zs vx vy vz \n dump_modify 1 format float %.15g \n run 60";

#[test]
fn a_rerun_has_the_energies_of_the_run() {
    let folder = Folder::new();
    let run = folder.run(&format!("{CRYSTAL}{DUMPED}"));
    let start =
        format!("{CRYSTAL}change_box all triclinic \n thermo_style custom step pe temp xy \n thermo 1\n");
    for text in [folder.read("all.dump"), folder.read("all.dump").replace('\n', "\r\n")] {
        let rerun =
            folder.write("read.dump", text).run(&format!("{start}rerun read.dump dump x y z vx vy vz"));
        for title in ["Step", "PotEng", "Temp", "Xy"] {
            assert_near(&column(&rerun, title), &column(&run, title), 1e-7, 2e-6);
        }
    }
    let read = folder.run(&format!(
        "{start}delete_atoms group all \n read_dump all.dump 40 x y z add keep \n print \"read $(step) $(atoms) $(pe)\""
    ));
    assert_near(&printed(&read, "read"), &[40.0, 64.0, column(&run, "PotEng")[2]], 2e-4, 0.0);

    let text = folder.read("all.dump");
    folder.write("cut.dump", &text[..text.rfind("\n33 ").unwrap()]);
    assert_has(
        &folder.refuse(&format!("{start}rerun cut.dump dump x y z")),
        &["cut.dump:", "middle of a snapshot"],
    );
    assert_has(&folder.refuse(&format!("{start}read_dump all.dump 7 x")), &["no snapshot of step 7"]);
    assert_has(
        &folder.refuse(&format!("{start}read_dump all.dump 0 fx")),
        &["all.dump:9", "no column for `fx`"],
    );
}

/// Two halves make the crystal, whose energy is −2ε an atom.
#[test]
fn data_files_add_up() {
    let out = Folder::new().run(&format!(
        "{CRYSTAL}write_data half.data \n clear \n units metal \n read_data half.data extra/atom/types 1
        read_data half.data add append offset 1 0 0 0 0 shift 10.862 0 0 group second \n pair_style sw \n pair_coeff * * Si.sw Si Si
        print \"whole $(atoms) $(lx) $(pe/atoms) $(count(second)) $(type[65])\""
    ));
    assert_near(&printed(&out, "whole"), &[128.0, 21.724, -4.3366, 64.0, 2.0], 1e-5, 0.0);
}

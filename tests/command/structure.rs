//! Building and editing structures.

use crate::{Folder, assert_near, printed};

#[test]
fn regions_groups_and_edits_match_lammps() {
    let out = Folder::new().run(include_str!("../data/structure.in"));
    for label in ["counts", "body"] {
        assert_near(
            &printed(&out, label),
            &printed(include_str!("../data/structure.log"), label),
            1e-9,
            1e-9,
        );
    }
}

/// A uniform ball has a radius of gyration of √(3/5) of its own.
#[test]
fn random_atoms_fill_their_region_and_keep_apart() {
    let script = "region cell block -10 10 -10 10 -10 10\ncreate_box 2 cell\nmass * 1\nregion ball sphere 0 0 0 9\n\
        create_atoms 1 random 2000 5 ball overlap 0.5 maxtry 100\ndelete_atoms overlap 0.499 all all\nset group all type/fraction 2 0.25 9\n\
        group second type 2\nprint \"made $(atoms) $(count(all,ball)) $(gyration(all)/9) $(count(second)/atoms)\"";
    assert_near(
        &printed(&Folder::new().run(script), "made"),
        &[2000.0, 2000.0, 0.6f64.sqrt(), 0.25],
        0.03,
        0.0,
    );
}

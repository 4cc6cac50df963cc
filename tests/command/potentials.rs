//! The pair styles, as scripts set them up.

use crate::{Folder, assert_has, assert_near, column, printed};

const MIXTURE: &str = "lattice fcc 0.9
region cell block 0 4 0 4 0 4
create_box 2 cell
create_atoms 1 box basis 2 2
mass * 1
";
const COEFFICIENTS: &str = "pair_style lj/cut 2.5
pair_coeff * * 1 1
pair_coeff 2 2 0.5 0.9 2.2
pair_modify shift yes
";

/// LAMMPS's restart files have `lj/cut` too, so scripts do not give it again.
#[test]
fn a_checkpoint_brings_lennard_jones_back() {
    let run = "fix 1 all nvt temp 1 1 0.1 \n run 20 \n";
    let out = Folder::new().run(&format!(
        "{MIXTURE}{COEFFICIENTS} velocity all create 1 1 \n {run} write_restart saved \n run 20 \n print 'whole $(pe)'
        clear \n read_restart saved \n {run} print 'resumed $(pe)'"
    ));
    assert_eq!(printed(&out, "whole"), printed(&out, "resumed"));
}

#[test]
fn data_files_carry_coefficients() {
    let folder = Folder::new();
    let out = folder.run(&format!(
        "{MIXTURE} pair_style lj/cut 2.5 \n pair_coeff 1 1 1 1 \n pair_coeff 2 2 0.5 0.9 \n print 'given $(pe)'
        write_data a.data \n clear \n pair_style lj/cut 2.5 \n read_data a.data \n print 'read $(pe)'"
    ));
    assert_eq!(printed(&out, "given"), printed(&out, "read"));
    assert_has(&folder.refuse("read_data a.data"), &["must come after `pair_style`", "a.data:", "nocoeff"]);
    assert_has(&folder.refuse("pair_style sw \n read_data a.data"), &["for the pair style lj/cut"]);
    folder.run("read_data a.data nocoeff");

    let out = folder.run(&format!(
        "{MIXTURE} pair_style lj/cut 2.5 \n pair_coeff * * 1 1 \n pair_coeff 1 2 0.25 1.1 2 \n print 'given $(pe)'
        write_data a.data pair ij \n clear \n pair_style lj/cut 3 \n read_data a.data \n print 'read $(pe)'"
    ));
    assert_eq!(printed(&out, "given"), printed(&out, "read"));
    assert_has(
        &folder.read("a.data"),
        &["PairIJ Coeffs # lj/cut\n\n1 1 1 1 2.5\n1 2 0.25 1.1 2\n2 2 1 1 2.5\n"],
    );
}

/// Two argon atoms in a box that is thicker than twice the cutoff, and in one that is not.
#[test]
fn weak_forces_keep_their_digits_in_any_box() {
    let sixth = (3.4f64 / 5.0).powi(6);
    for width in [30, 11] {
        let out = Folder::new().run(&format!(
            "units metal \n region cell block 0 30 0 30 0 {width} \n create_box 1 cell \n mass 1 40
            create_atoms 1 single 1 1 1 \n create_atoms 1 single 6 1 1
            pair_style lj/cut 10 \n pair_coeff 1 1 0.0104 3.4 \n print 'pull $(fmax)'"
        ));
        assert_near(&printed(&out, "pull"), &[24.0 * 0.0104 * sixth * (1.0 - 2.0 * sixth) / 5.0], 7e-8, 0.0);
    }
}

#[test]
fn what_is_missing_or_wrong_is_named() {
    for (commands, expected) in [
        ("pair_style lj/cut 2.5 \n pair_coeff 1 1 1 1 \n run 0", "`pair_coeff 2 2`"),
        ("pair_style lj/cut", "one number, the cutoff"),
        ("pair_style lj/cut 2.5 \n pair_coeff 1 3 1 1", "beyond the box's 2 atom types"),
        ("pair_style lj/cut 2.5 \n pair_coeff 1 1 -1 1", "epsilon must be from 0"),
        (
            "pair_style lj/cut 2.5 \n pair_coeff * * 1 1 \n pair_modify tail yes shift yes \n run 0",
            "both `shift yes` and `tail yes`",
        ),
        ("pair_style buck 2.5 \n pair_coeff 1 1 1 0 1", "rho must be positive"),
        ("pair_style born 2.5 \n pair_coeff 1 1 1 1 1", "`pair_coeff I J A RHO SIGMA C D`"),
        ("pair_style zbl 2 1", "cannot start beyond the cutoff"),
        ("pair_style zbl 1 2 \n pair_coeff 1 1 6 7", "the same atomic number"),
        ("pair_style zbl 1 2 \n pair_coeff 1 2 6 7 3", "too many numbers"),
        ("pair_style table bitmap 10", "not supported"),
        ("pair_style table linear 10 \n run 0", "atom types 1 and 1 have no table"),
        ("pair_style hybrid/scaled lj/cut 2.5", "factor"),
        ("pair_style airebo 3 1", "flags"),
        ("pair_style meam \n pair_coeff * * library.meam", "LIBRARY ELEMENTS PARAMETERS ELEMENTS"),
        ("pair_style zero 2 \n pair_coeff * * \n pair_write 1 3 9 r 1 2 a.table A", "only 2 atom types"),
        ("pair_modify shift yes", "must come after `pair_style`"),
        ("pair_style tersoff shift", "shift"),
        ("pair_style tersoff \n run 0", "has no parameters"),
        ("pair_style sw/mod maxdelcs 0.4 0.2", "must rise"),
    ] {
        assert_has(&Folder::new().refuse(&format!("{MIXTURE}{commands}")), &[expected]);
    }
}

/// Overlaps like these have forces far past the range of the GPU's sums.
#[test]
fn atoms_thrown_in_at_random_can_be_minimised() {
    let out = Folder::new().run(
        "region cell block 0 7 0 7 0 7 \n create_box 1 cell \n create_atoms 1 random 250 1 cell \n mass 1 1
        pair_style lj/cut 2.5 \n pair_coeff 1 1 1 1 \n minimize 1e-4 0 300 3000 \n fix 1 all nve \n run 20",
    );
    let energies = column(&out, "E_pair");
    assert!(energies[0] > 1e3 && (-7.0..-4.0).contains(&energies[1]), "{energies:?}");
}

/// The step has its own sum of the virial. Under a barostat it must be the one that thermo output shows, or the
/// conserved energy would not stay.
#[test]
fn every_family_conserves_under_a_barostat() {
    for (lattice, pair) in [
        ("fcc 3.6", "eam/alloy \n pair_coeff * * Cu.eam.alloy Cu"),
        ("fcc 3.6", "lj/cut 5.2 \n pair_coeff * * 0.4 2.33 \n pair_modify shift yes"),
        ("diamond 5.4", "tersoff \n pair_coeff * * Si.tersoff Si"),
    ] {
        let out = Folder::new().run(&format!(
            "units metal \n lattice {lattice} \n region cell prism 0 3 0 3 0 3 0 0 0 \n create_box 1 cell
            create_atoms 1 box \n mass 1 60 \n pair_style {pair} \n velocity all create 600 1
            fix 1 all nph tri 3e4 3e4 0.3 pchain 0 \n thermo_style custom step vol econserve \n thermo 50 \n run 300"
        ));
        let (volumes, conserved) = (column(&out, "Volume"), column(&out, "Econserve"));
        assert!(
            volumes.iter().any(|volume| (volume / volumes[0] - 1.0).abs() > 0.005),
            "{pair}: {volumes:?}"
        );
        assert_near(&conserved, &[conserved[0]; 7], 0.03, 0.0);
    }
}

/// With the mass and the temperature scaled as ε is, the trajectory is the same, and all energies scale.
#[test]
fn a_weak_lennard_jones_well_gives_the_numbers_of_a_deep_one_to_scale() {
    let script = |well: f64| {
        format!(
            "lattice fcc 1 \n region cell block 0 3 0 3 0 3 \n create_box 1 cell \n create_atoms 1 box \n mass 1 {well}
            pair_style lj/cut 2.4 \n pair_coeff 1 1 {well} 1 \n velocity all create {well} 3 \n fix 1 all nve
            compute e all pe/atom \n compute s all stress/atom NULL \n compute most all reduce max c_e c_s[4]
            thermo_style custom step pe ke press fnorm c_most[*] \n thermo_modify format float %.9g \n run 20"
        )
    };
    let scaled = |well: f64| {
        let out = Folder::new().run(&script(well));
        ["PotEng", "KinEng", "Press", "Fnorm", "c_most[1]", "c_most[2]"]
            .map(|title| column(&out, title)[1] / well)
    };
    let deep = scaled(1.0);
    for well in [1e-3, 1e-8] {
        assert_near(&scaled(well), &deep, 0.0, 5e-5);
    }
    assert_has(&Folder::new().refuse(&script(1e-12)), &["too weak for the GPU's sums"]);
}

/// Two of them are in one place, and `soft` gives those no direction.
#[test]
fn soft_and_zero_allow_overlaps() {
    for (style, height, energy) in [("soft", "1.5", 3.0), ("zero", "", 0.0)] {
        let out = Folder::new().run(&format!(
            "region cell block 0 9 0 9 0 9 \n create_box 1 cell \n mass 1 1 \n create_atoms 1 single 1 1 1 \n create_atoms 1 single 1 1 1
            pair_style {style} 2 \n pair_coeff 1 1 {height} \n fix 1 all nve \n thermo_modify norm no \n run 2 \n print 'found $(pe) $(fmax)'"
        ));
        assert_near(&printed(&out, "found"), &[energy, 0.0], 1e-6, 0.0);
    }
}

#[test]
fn checkpoints_and_data_files_carry_every_pair_function() {
    for (style, numbers, modifier) in [
        ("born 2.5", "0.2 0.3 1 1 -0.4", "tail yes"),
        ("buck 2.5", "40 0.3 1", "shift yes"),
        ("lj/expand 2.2", "1 0.8 0.2", "tail yes"),
        ("lj/smooth/linear 2.5", "1 1", "mix arithmetic"),
        ("soft 1.5", "2", "mix arithmetic"),
        ("zbl 1 2", "3 3", "mix arithmetic"),
    ] {
        let out = Folder::new().run(&format!(
            "{MIXTURE} pair_style {style} \n pair_coeff * * {numbers} \n pair_modify {modifier} \n print 'given $(pe)'
            write_restart saved \n write_data a.data pair ij \n clear \n read_restart saved \n print 'resumed $(pe)'
            clear \n pair_style {style} \n pair_modify {modifier} \n read_data a.data \n print 'read $(pe)'"
        ));
        assert_near(
            &[printed(&out, "resumed")[0], printed(&out, "read")[0]],
            &[printed(&out, "given")[0]; 2],
            0.0,
            1e-12,
        );
    }
}

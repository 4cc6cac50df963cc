//! Coulomb's law, the long-range solver and electric fields, in scripts.

use crate::{Folder, assert_columns, assert_has, assert_near, column, printed};

/// Rock salt of 64 ions.
const SALT: &str = "units metal \n atom_style charge \n lattice sc 2.8 origin 0.5 0.5 0.5 \n region cell block 0 4 0 4 0 4
    create_box 2 cell \n create_atoms 1 box \n variable kind atom 1+round((x+y+z)/2.8-1.5)%2 \n set group all type v_kind
    mass * 30 \n set type 1 charge 1 \n set type 2 charge -1 \n velocity all create 900 1\n";
const PAIRS: &str = "pair_style buck/coul/long 5.2 \n pair_coeff * * 1200 0.32 0\n";
const SOLVER: &str = "kspace_style pppm 1e-4\n";

#[test]
fn every_style_follows_lammps() {
    assert_columns(
        &Folder::new().run(include_str!("../data/charges.in")),
        include_str!("../data/charges.log"),
        &[
            ("PotEng E_vdwl E_coul E_long c_between c_between[1] c_short c_long", 1e-3),
            ("c_part f_field f_field[3] Fnorm", 5e-4),
            ("Press Pxy", 0.3),
        ],
    );
}

/// The box outgrows its first mesh on the way, and its second.
#[test]
fn pieces_restarts_and_output_change_no_bit_in_a_growing_box() {
    let fixes =
        "fix 1 all nvt temp 900 900 0.1 \n fix 2 all deform 1 z erate 5 \n fix 3 all efield 0.1 0 0\n";
    let (piece, show) = ("run 20 start 0 stop 60\n", "print \"end $(pe:%.17g) $(ke:%.17g) $(pzz:%.17g)\"\n");
    let whole = Folder::new().run(&format!("{SALT}{PAIRS}{SOLVER}{fixes} run 60 \n {show}"));
    let pieces = Folder::new().run(&format!(
        "{SALT}{PAIRS}{SOLVER}{fixes}{piece} thermo 7 \n {piece} write_restart saved \n clear \n read_restart saved \n {SOLVER}{fixes}{piece}{show}"
    ));
    assert_eq!(printed(&whole, "end"), printed(&pieces, "end"));
    let grids: Vec<_> = pieces.lines().filter_map(|line| line.split_once("grid = ")).collect();
    assert!(grids.len() > 1 && grids[0] != grids[grids.len() - 1], "{pieces}");
}

#[test]
fn a_melt_keeps_its_energy_and_its_momentum() {
    let out = Folder::new().run(&format!(
        "{SALT}{PAIRS} pair_modify shift yes \n kspace_style pppm 1e-5 \n velocity all create 5000 1 \n fix 1 all nve
        variable drift equal vcm(all,x) \n thermo_style custom step etotal v_drift \n thermo 50 \n run 400"
    ));
    let energies = column(&out, "TotEng");
    assert_near(&energies, &[energies[0]; 9], 0.01, 0.0);
    assert_near(&column(&out, "v_drift"), &[0.0; 9], 1e-5, 0.0);
}

#[test]
fn charges_that_change_between_runs_change_the_forces() {
    let coulomb = "pair_style coul/dsf 0.2 5 \n pair_coeff * * \n displace_atoms all random 0.1 0.1 0.1 1 \n fix 1 all nve \n timestep 1e-9 \n run 1\n";
    let norm = |label: &str| format!("run 1 \n print \"{label} $(fnorm)\"\n");
    let out = Folder::new().run(&format!(
        "{SALT}{coulomb}{} variable q atom 2*q \n set group all charge v_q \n {}",
        norm("once"),
        norm("twice")
    ));
    assert_near(&printed(&out, "twice"), &[4.0 * printed(&out, "once")[0]], 0.0, 1e-5);
}

#[test]
fn a_fix_that_reads_evdwl_gets_no_energy_of_charges() {
    let out = Folder::new().run(&format!(
        "{SALT}{PAIRS}{SOLVER} variable push equal evdwl \n fix 1 all addforce v_push 0 0 \n run 0 \n print \"pushed $(fcm(all,x)/atoms/evdwl)\""
    ));
    assert_near(&printed(&out, "pushed"), &[1.0], 1e-5, 0.0);
}

#[test]
fn swapped_atoms_trade_their_charges() {
    let swaps = "fix 1 all atom/swap 1 5 1 1e9 types 1 2 \n run 2\n";
    let out = Folder::new().run(&format!(
        "{SALT} pair_style coul/wolf 0.2 5 \n pair_coeff * * \n {swaps} group cations type 1 \n print \"swapped $(f_1[2]) $(charge(cations))\""
    ));
    assert_eq!(printed(&out, "swapped"), [10.0, 32.0]);
    assert_has(
        &Folder::new().refuse(&format!("{SALT}{PAIRS}{SOLVER}{swaps}")),
        &["unlike charges", "kspace_style"],
    );
}

#[test]
fn data_files_and_pair_tables_have_the_charges() {
    let folder = Folder::new();
    let out = folder.run(&format!(
        "{SALT} pair_style lj/cut/coul/cut 4 5 \n pair_coeff * * 0 2 \n pair_coeff 1 2 0 2 3 4.5 \n replicate 2 1 1 \n run 0
        pair_write 1 2 2 r 2 4 table Q 1 -2 \n write_data data pair ij
        clear \n units metal \n atom_style charge \n pair_style lj/cut/coul/cut 1 \n read_data data \n run 0"
    ));
    let energies = column(&out, "E_pair");
    assert!(energies[0] == energies[1] && energies[0] != 0.0, "{out}");
    assert_near(
        &printed(&folder.read("table").replace("       1", "first"), "first"),
        &[2.0, -14.399645, -7.1998225],
        1e-9,
        0.0,
    );
}

#[test]
fn doubtful_set_ups_get_warnings() {
    for (commands, parts) in [
        ("set atom 1 charge 1.5", &["not neutral", "0.5"][..]),
        ("kspace_style pppm 1e-9", &["single precision", "relative accuracy of only"]),
        ("kspace_modify gewald 0.2", &["`gewald` is too small"]),
        ("compute 1 all group/group all", &["group/group", "gewald"]),
        ("change_box all boundary p p f \n kspace_modify slab 1.5", &["under 2"]),
        ("neigh_modify exclude type 1 2", &["exclude", "long-range"]),
        (
            "pair_style hybrid coul/long 5 zero 5 \n pair_coeff * * coul/long \n pair_coeff 1 2 zero",
            &["types 1 and 2"],
        ),
    ] {
        let out = Folder::new().run(&format!("{SALT}{PAIRS}{SOLVER}{commands} \n minimize 0 0 0 0"));
        assert_has(&out[out.rfind("WARNING").unwrap()..], parts);
    }
}

#[test]
fn mistakes_are_named() {
    for (commands, parts) in [
        ("kspace_style none", &["needs a long-range solver"][..]),
        ("pair_style coul/cut 5 \n pair_coeff * *", &["`kspace_style` needs a pair style"]),
        ("pair_style none", &["`kspace_style` needs a pair style"]),
        ("change_box all boundary p f p", &["periodic", "along y"]),
        ("kspace_modify slab 3", &["boundary p p f"]),
        ("kspace_modify slab nozforce", &["`slab nozforce` is not supported"]),
        ("kspace_modify slab 1", &["over 1"]),
        ("kspace_style msm 1e-4", &["`msm` is not a supported"]),
        ("kspace_style pppm 5", &["accuracy"]),
        ("kspace_modify gewald 1e4", &["mesh", "more than"]),
        ("change_box all x final 0 3e4 y final 0 3e4 units box", &["mesh", "empty space"]),
        ("pair_style coul/dsf 5", &["damping parameter and a cutoff"]),
        ("pair_style coul/long 5 \n pair_coeff * * 4", &["too many numbers"]),
        (
            "pair_style hybrid/overlay coul/long 5 coul/long 4 \n pair_coeff * * coul/long 1 \n pair_coeff * * coul/long 2",
            &["one Coulomb cutoff"],
        ),
        ("pair_style hybrid/scaled 0.5 coul/long 5 \n pair_coeff * * coul/long", &["factor"]),
        ("compute 1 all stress/atom NULL pair", &["`pair` and `kspace`"]),
        ("fix 1 all efield 0 0 1 energy v_kind", &["field that is a variable"]),
        ("set atom 1 charge 1e30", &["within 1e9"]),
        ("dielectric 2", &["not supported"]),
    ] {
        assert_has(&Folder::new().refuse(&format!("{SALT}{PAIRS}{SOLVER}{commands} \n run 0")), parts);
    }
    for command in
        ["set atom 1 charge 1", "fix 1 all efield 0 0 1", "pair_style coul/cut 5 \n pair_coeff * * \n run 0"]
    {
        assert_has(
            &Folder::new().refuse(&format!("{}{command}", crate::CRYSTAL)),
            &["atom_style atomic", "charges"],
        );
    }
}

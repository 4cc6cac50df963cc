//! Reads a parameter file under each pair style that has one, and computes with it in `f64`. Taking a potential also
//! makes its tables for the GPU.

#![no_main]

use moissan::{Detail, Precision};
use moissan_fuzz::{simulation, takes};

const SYSTEM: &str = "units metal
atom_style molecular
boundary s s s
lattice diamond 5.431
region cell block 0 0.99 0 0.99 0 0.99
create_box 2 cell
create_atoms 1 box basis 5 2
set type 1 mol 1
mass * 28.0855";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut simulation = simulation(input);
    assert!(takes(&mut simulation, SYSTEM));
    let several = [
        "sw",
        "sw/mod",
        "tersoff",
        "tersoff/zbl",
        "tersoff/mod",
        "tersoff/mod/c",
        "eam/alloy",
        "eam/fs",
        "eam/he",
        "adp",
        "vashishta",
        "meam/spline",
        "kolmogorov/crespi/z 5",
        "ilp/graphene/hbn 5",
    ]
    .map(|style| format!("pair_style {style} \n pair_coeff * * input X Y"));
    let others = [
        "pair_style eam \n pair_coeff 1 1 input \n pair_coeff 2 2 Y.eam",
        "pair_style edip \n pair_coeff * * input X X",
        "pair_style table spline 99 \n pair_coeff * * input EVEN",
        "pair_style meam \n pair_coeff * * input X Y NULL X Y",
        "pair_style meam \n pair_coeff * * library.meam X Y input X Y",
        "pair_style nep \n pair_coeff * * input C Si",
        "pair_style pace \n pair_coeff * * input X Y",
        "pair_style snap \n pair_coeff * * input random.snapparam X Y",
        "pair_style snap \n pair_coeff * * random.snapcoeff input X Y",
        "pair_style airebo 3 \n pair_coeff * * input C H",
    ];
    for commands in several.iter().map(String::as_str).chain(others) {
        if takes(&mut simulation, commands) {
            let _ = pollster::block_on(simulation.single_point(Precision::Double, Detail::PerAtom));
        }
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    moissan_fuzz::mutate_text(data, size, max_size, seed)
});

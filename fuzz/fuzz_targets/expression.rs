//! Evaluates a formula for the system and for each atom, and takes it as a condition and as a format.

#![no_main]

use moissan_fuzz::{simulation, takes, try_each};

const SYSTEM: &str = "units metal
lattice diamond 5.431
region cell block 0 1 0 1 0 1
create_box 1 cell
create_atoms 1 box
mass 1 28.0855
group low id 1:4
group none empty
compute msd all msd
compute kinetic all ke/atom
compute rdf all rdf 5 cutoff 3
variable one equal 1
variable word string two
variable height atom z
fix mean all ave/time 1 1 1 c_msd[*]";

libfuzzer_sys::fuzz_target!(|formula: &str| {
    let mut simulation = simulation(&[]);
    assert!(takes(&mut simulation, SYSTEM));
    let _ = pollster::block_on(simulation.evaluate(formula)).map_err(|error| error.to_string());
    let _ = pollster::block_on(simulation.per_atom(formula)).map_err(|error| error.to_string());
    let _ = pollster::block_on(simulation.vector(formula)).map_err(|error| error.to_string());
    let _ = pollster::block_on(simulation.array(formula)).map_err(|error| error.to_string());
    try_each(
        &mut simulation,
        &format!("if '{formula}' then 'print yes' \n print $({formula}) \n print $(1:{formula})"),
    );
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    moissan_fuzz::mutate_text(data, size, max_size, seed)
});

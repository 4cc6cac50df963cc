//! Reads a data file, and uses the system that it gives.

#![no_main]

use moissan_fuzz::{simulation, takes, try_each};

const SETTINGS: [&str; 3] = ["", "boundary s m f", "atom_style full \n boundary p f s"];

const USES: &str = "write_dump all atom atoms.dump
write_restart saved
mass * 1
pair_coeff * * 0.1 2
run 0
replicate 2 1 1
create_atoms 1 random 2 1 NULL overlap 1";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for settings in SETTINGS {
        let mut simulation = simulation(input);
        let read = |file| format!("clear \n {settings} \n pair_style lj/cut 3 \n read_data {file}");
        if takes(&mut simulation, &read("input")) {
            assert!(takes(&mut simulation, "write_data written"));
            try_each(&mut simulation, USES);
            takes(&mut simulation, &read("written"));
        }
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    moissan_fuzz::mutate_text(data, size, max_size, seed)
});

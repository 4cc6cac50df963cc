//! Checks a script, and runs it.

#![no_main]

use moissan_fuzz::{simulation, takes};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (mut simulation, text) = (simulation(input), String::from_utf8_lossy(input));
    simulation.check("input", &text).iter().for_each(|problem| drop(problem.to_string()));
    // Only lines that are echoed count towards the end of an endless loop.
    takes(&mut simulation, &format!("echo screen\n{}", text.replace("echo", "print")));
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    moissan_fuzz::mutate_text(data, size, max_size, seed)
});

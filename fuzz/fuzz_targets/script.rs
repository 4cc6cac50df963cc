//! Checks a script, runs it, and runs its lines one by one as a program might that goes on after errors.

#![no_main]

use moissan_fuzz::{simulation, takes, try_each};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (mut simulation, text) = (simulation(input), String::from_utf8_lossy(input));
    simulation.check("input", &text).iter().for_each(|problem| drop(problem.to_string()));
    // Only lines that are echoed count towards the end of an endless loop.
    let text = format!("echo screen\n{}", text.replace("echo", "print"));
    if !takes(&mut simulation, &text) {
        try_each(&mut moissan_fuzz::simulation(input), &text);
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    moissan_fuzz::mutate_text(data, size, max_size, seed)
});

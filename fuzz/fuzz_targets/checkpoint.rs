//! Reads a checkpoint whose length and checksum have been made right, and goes on from it.

#![no_main]

use moissan_fuzz::{simulation, takes, try_each};

/// The fixes and computes have the ids of those in the seeds, so that they get their state back.
const USES: &str = r#"print "$(time) $(vol) $(density) $(xcm(all,x)) $(count(low))"
write_data written
write_dump all atom atoms.dump
compute msd all msd
fix bath all npt temp 500 500 0.05 x 0 0 0.2
fix noise all langevin 500 500 0.1 1 tally yes
fix pull all deform 1 xy erate 0.1
if "$(is_defined(compute,msd))" then "print $(c_msd[4])"
group few id 1:4
write_restart again
pair_coeff 1 1 0.1 2
run 3
pair_style sw
pair_coeff * * Si.sw Si
run 3
replicate 2 1 1"#;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    takes(&mut simulation(input), "read_restart input");
    let Some((header, body)) = input.split_at_checked(32) else { return };
    let (length, checksum) = ((body.len() as u64).to_le_bytes(), crc32fast::hash(body).to_le_bytes());
    let mut simulation = simulation(&[&header[..20], &length, &checksum, body].concat());
    if takes(&mut simulation, "read_restart input") {
        try_each(&mut simulation, USES);
    }
});

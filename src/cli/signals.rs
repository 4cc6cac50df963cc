//! The signals that the command catches.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// Has a write past the limit on a file's size fail, where it would end the program without a word.
pub(super) fn survive_size_limit() -> io::Result<()> {
    #[cfg(unix)]
    flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    Ok(())
}

/// Has Ctrl-C, and the signals that batch systems end a job with, put their number into `signal`. A second Ctrl-C ends
/// the program at once.
pub(super) fn catch_stops(signal: &Arc<AtomicUsize>) -> io::Result<()> {
    let interrupted = Arc::new(AtomicBool::new(false));
    flag::register_conditional_shutdown(SIGINT, 128 + SIGINT, interrupted.clone())?;
    flag::register(SIGINT, interrupted)?;
    let mut stops = [SIGINT, SIGTERM].into_iter().chain(other_stops());
    stops.try_for_each(|number| flag::register_usize(number, signal.clone(), number as usize).map(drop))
}

/// Those of them that are not being ignored, as SIGHUP is under `nohup`.
#[cfg(unix)]
fn other_stops() -> Vec<i32> {
    use signal_hook::consts::{SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU};
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask =
        status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    // Only Linux shows the mask. Elsewhere SIGHUP is left as it is, so that `nohup` holds.
    let ignored = mask.unwrap_or(1 << (SIGHUP - 1));
    [SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU]
        .into_iter()
        .filter(|number| ignored >> (number - 1) & 1 == 0)
        .collect()
}

#[cfg(not(unix))]
fn other_stops() -> Vec<i32> {
    Vec::new()
}

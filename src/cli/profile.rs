//! The tables of `--profile`.

use std::time::Duration;

use crate::error::Result;
use crate::gpu::Gpu;
use crate::output::Log;
use crate::profile::Account;

/// The most lines of the script that are listed.
const MOST_LINES: usize = 20;

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

pub(super) async fn print(gpu: &Gpu, log: &mut Log) -> Result<()> {
    let accounts = crate::profile::finish();
    let times = gpu.finish_profiling().await?;
    let total: f64 = times.iter().map(|time| milliseconds(time.total)).sum();
    log.line(&format!(
        "\n{:<28} {:>10} {:>12} {:>12} {:>7}",
        "Kernel", "calls", "us/call", "total ms", "share"
    ))?;
    for time in times {
        let (name, calls, spent) = (time.name, time.calls, milliseconds(time.total));
        let (each, share) = (spent / calls as f64 * 1e3, spent / total * 100.0);
        log.line(&format!("{name:<28} {calls:>10} {each:>12.1} {spent:>12.2} {share:>6.1}%"))?;
    }
    log.line(&format!(
        "\n{:>10} {:>12} {:>10} {:>8} {:>9}  Caused by",
        "Host ms", "compiling ms", "waiting ms", "waits", "MB read"
    ))?;
    for (label, Account { working, compiling, waiting, waits, bytes }) in
        accounts.into_iter().take(MOST_LINES)
    {
        let [working, compiling, waiting] = [working, compiling, waiting].map(milliseconds);
        let read = bytes as f64 / 1e6;
        log.line(&format!(
            "{working:>10.1} {compiling:>12.1} {waiting:>10.1} {waits:>8} {read:>9.1}  {label:.80}"
        ))?;
    }
    Ok(())
}

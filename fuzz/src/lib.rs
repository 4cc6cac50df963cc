//! What the fuzz targets share: a simulation with files in memory, on a device that checks its work and does none.

use std::io;
use std::sync::LazyLock;

use moissan::gpu::Gpu;
use moissan::{MemoryFiles, Observer, Progress, Remote, Simulation};

/// The lines of output after which a script is taken to loop for good, as scripts may.
const MAX_LINES: usize = 400;

static GPU: LazyLock<Gpu> = LazyLock::new(|| {
    let (device, queue) = wgpu::Device::noop(&Default::default());
    Gpu::from_device(device, queue)
});

static SAMPLES: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let folders = ["examples", "tests/data"].map(|name| format!("{}/../{name}", env!("CARGO_MANIFEST_DIR")));
    let entries = folders.into_iter().flat_map(|folder| std::fs::read_dir(folder).unwrap()).flatten();
    let entries = entries.filter(|entry| entry.path().is_file());
    entries
        .map(|entry| (entry.file_name().into_string().unwrap(), std::fs::read(entry.path()).unwrap()))
        .collect()
});

/// Ends each run after its first steps, and the script after some lines.
struct Impatient {
    remote: Remote,
    lines: usize,
}

impl Observer for Impatient {
    fn line(&mut self, _: &str) -> io::Result<()> {
        self.lines += 1;
        if self.lines > MAX_LINES { Err(io::ErrorKind::BrokenPipe.into()) } else { Ok(()) }
    }

    fn progress(&mut self, progress: Option<Progress>) {
        if progress.is_some_and(|progress| progress.steps_done > 2) {
            self.remote.stop();
        }
    }
}

/// A simulation that has the files of `examples` and `tests/data`, and one named `input`.
pub fn simulation(input: &[u8]) -> Simulation {
    let (mut simulation, files) = (Simulation::new(&GPU), MemoryFiles::new());
    SAMPLES.iter().for_each(|(name, contents)| files.insert(name, &contents[..]));
    files.insert("input", input);
    simulation.set_files(files);
    simulation.set_observer(Impatient { remote: simulation.remote(), lines: 0 });
    simulation
}

/// Runs some commands, and says whether all were taken. An error is rendered, as it would be for a user.
pub fn takes(simulation: &mut Simulation, commands: &str) -> bool {
    pollster::block_on(simulation.command(commands)).map_err(|error| error.to_string()).is_ok()
}

/// Runs each line, whatever became of those before.
pub fn try_each(simulation: &mut Simulation, lines: &str) {
    for line in lines.lines() {
        takes(simulation, line);
    }
}

/// A mutator for text. Half of the time it puts an extreme in the place of a number, which changes to bytes seldom do.
pub fn mutate_text(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    const EXTREMES: &str = "0 -0.0 1 -1 2 3 256 257 65536 2147483647 4294967295 9223372036854775807 \
        18446744073709551615 1e-320 1e-300 1e-40 1e-11 1e-5 1e5 9e8 1e14 1e29 1e39 1e300 1.7e308 -1e14 -1.7e308";
    let is_part = |byte: &u8| byte.is_ascii_digit() || b".-e".contains(byte);
    let starts_number = |&at: &usize| data[at].is_ascii_digit() && (at == 0 || !is_part(&data[at - 1]));
    let (starts, extremes): (Vec<_>, Vec<_>) =
        ((0..size).filter(starts_number).collect(), EXTREMES.split_whitespace().collect());
    let chance = crc32fast::hash(&seed.to_le_bytes()) as usize;
    if chance.is_multiple_of(2) || starts.is_empty() {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    }
    let (start, extreme) = (starts[(chance >> 12) % starts.len()], extremes[(chance >> 1) % extremes.len()]);
    let end = start + data[start..size].iter().take_while(|byte| is_part(byte)).count();
    let changed = [&data[..start], extreme.as_bytes(), &data[end..size]].concat();
    let length = changed.len().min(max_size);
    data[..length].copy_from_slice(&changed[..length]);
    length
}

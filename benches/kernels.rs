//! Every kernel of the compute library, against a buffer-to-buffer copy in the same run.
//!
//! `MOISSAN_BENCH_MIB` sets the size of the large buffers, and `MOISSAN_BENCH_DEVICE` picks the device.

use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode, Throughput};
use moissan::forces::{NeighborList, StillingerWeber, Tally};
use moissan::gpu::{Buffer, DeviceChoice, Dispatch, Gpu, INVOCATION_WGSL, Overrides, Shader, wgpu};
use moissan::ops::{self, Channel, Rect};
use pollster::block_on;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The most repetitions in one submission.
const BATCH: u64 = 1000;

struct Bench {
    gpu: Gpu,
    criterion: Criterion,
    rows: Vec<Row>,
}

/// One line of the closing table. The times are medians for one repetition, in seconds.
struct Row {
    name: String,
    throughput: Throughput,
    running: f64,
    recording: f64,
}

impl Bench {
    /// Times from the submission of many repetitions until the queue has drained.
    fn commands(
        &mut self,
        name: &str,
        throughput: Throughput,
        record: impl Fn(&mut wgpu::CommandEncoder, u64),
    ) {
        let (device, queue) = (self.gpu.device(), self.gpu.queue());
        let submit = |commands: Option<wgpu::CommandBuffer>| {
            let start = Instant::now();
            queue.submit(commands);
            device.poll(wgpu::PollType::wait_indefinitely()).expect("the GPU finishes");
            start.elapsed()
        };
        // Uploads, and wgpu's zeroing of buffers at their first use, are not to be timed.
        let mut encoder = device.create_command_encoder(&Default::default());
        record(&mut encoder, 1);
        submit(Some(encoder.finish()));

        let mut samples = Vec::new();
        let mut measure = |repetitions: u64| {
            let (mut running, mut recording) = (Duration::ZERO, Duration::ZERO);
            for done in (0..repetitions).step_by(BATCH as usize) {
                let start = Instant::now();
                let mut encoder = device.create_command_encoder(&Default::default());
                record(&mut encoder, BATCH.min(repetitions - done));
                let commands = encoder.finish();
                recording += start.elapsed();
                running += submit(Some(commands));
            }
            samples.push([running, recording].map(|time| time.as_secs_f64() / repetitions as f64));
            running
        };
        let mut group = self.criterion.benchmark_group("kernels");
        group.sampling_mode(SamplingMode::Flat).throughput(throughput.clone());
        group.bench_function(name, |bencher| bencher.iter_custom(&mut measure));
        group.finish();

        // The earlier samples are Criterion's warm-up. A benchmark that is filtered out has none.
        let mut last = samples.split_off(samples.len().saturating_sub(10));
        last.sort_by(|a, b| a[0].total_cmp(&b[0]));
        if let Some(&[running, recording]) = last.get(last.len() / 2) {
            self.rows.push(Row { name: name.to_owned(), throughput, running, recording });
        }
    }

    fn dispatch(&mut self, name: &str, throughput: Throughput, dispatch: &Dispatch) {
        self.commands(name, throughput, |encoder, repetitions| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            (0..repetitions).for_each(|_| dispatch.record(&mut pass));
        });
    }

    fn print_table(&self) {
        let rate = |row: &Row| match row.throughput {
            Throughput::Bytes(count) | Throughput::Elements(count) => count as f64 / row.running,
            _ => f64::NAN,
        };
        let copy = self.rows.iter().find(|row| row.name == "copy").map_or(f64::NAN, rate);
        println!("\n{}: bytes read plus written, and the host's time to record", self.gpu.name());
        println!("{:<30} {:>11} {:>8} {:>9} {:>8}", "benchmark", "GPU us", "host us", "GB/s", "of copy");
        for row in &self.rows {
            let speed = match row.throughput {
                Throughput::Bytes(_) => {
                    format!("{:>9.1} {:>7.0}%", rate(row) / 1e9, 100.0 * rate(row) / copy)
                }
                _ => format!("{:>9.1} M items/s", rate(row) / 1e6),
            };
            println!("{:<30} {:>11.1} {:>8.1} {speed}", row.name, row.running * 1e6, row.recording * 1e6);
        }
    }
}

/// The first `bytes` of a buffer, as another type.
fn view<T: bytemuck::Pod>(buffer: &Buffer<u8>, bytes: u64) -> Result<Buffer<T>> {
    Ok(Buffer::from_raw(buffer.raw().clone(), bytes as usize / size_of::<T>())?)
}

fn copy_clear_and_reduce(bench: &mut Bench, first: &Buffer<u8>, second: &Buffer<u8>) -> Result {
    let (gpu, size) = (bench.gpu.clone(), first.len() as u64);
    let mut recorder = gpu.recorder();
    recorder.dispatch(&ops::fill(&gpu, first, Rect::new(size / 4, 1), &[0.5f32])?);
    recorder.submit()?;
    bench.commands("copy", Throughput::Bytes(2 * size), |encoder, repetitions| {
        (0..repetitions).for_each(|_| encoder.copy_buffer_to_buffer(first.raw(), 0, second.raw(), 0, size));
    });

    let vectors = view(first, size)?;
    for copies in [2, 4, 16] {
        let (len, name) = (size / 16 / copies, format!("{copies} copies"));
        let reduce = ops::reduce(&gpu, &vectors, copies as usize)?;
        bench.dispatch(&format!("reduce, {name}"), Throughput::Bytes(size + 16 * len), &reduce);
        let reduce = ops::reduce_forces(&gpu, &vectors, copies as usize, &view(second, 24 * len)?)?;
        bench.dispatch(&format!("reduce forces, {name}"), Throughput::Bytes(size + 40 * len), &reduce);
    }
    for (name, bytes) in [("clear", size), ("clear, odd length", size - 4)] {
        let clear = ops::clear(&gpu, &[view::<u32>(first, bytes)?.binding()])?;
        bench.dispatch(name, Throughput::Bytes(bytes), &clear);
    }
    Ok(())
}

fn small_clears(bench: &mut Bench) -> Result {
    let lengths = [3072, 1024, 6144, 257, 64, 7];
    let buffers = lengths.iter().map(|&len| Buffer::<u32>::zeroed(&bench.gpu, "small", len));
    let buffers = buffers.collect::<moissan::gpu::Result<Vec<_>>>()?;
    let bytes = Throughput::Bytes(4 * lengths.iter().sum::<usize>() as u64);
    let clear = ops::clear(&bench.gpu, &buffers.iter().map(Buffer::binding).collect::<Vec<_>>())?;
    bench.dispatch("six small, clear", bytes.clone(), &clear);
    bench.commands("six small, clear_buffer", bytes, |encoder, repetitions| {
        for buffer in (0..repetitions).flat_map(|_| &buffers) {
            encoder.clear_buffer(buffer.raw(), 0, None);
        }
    });
    Ok(())
}

/// Fills as many rows as the buffer has room for.
fn fill<C: Channel>(
    bench: &mut Bench,
    name: &str,
    buffer: &Buffer<u8>,
    [offset, step, columns]: [u64; 3],
    value: &[C],
) -> Result {
    let rows = (buffer.len() as u64 - offset) / step;
    let dispatch = ops::fill(&bench.gpu, buffer, Rect::new(columns, rows).offset(offset).step(step), value)?;
    bench.dispatch(name, Throughput::Bytes(rows * columns * size_of_val(value) as u64), &dispatch);
    Ok(())
}

fn fills(bench: &mut Bench, buffer: &Buffer<u8>) -> Result {
    fill(bench, "fill f32, contiguous", buffer, [0, 32_768, 8192], &[1.5f32])?;
    fill(bench, "fill f32 x4, pitched", buffer, [0, 32_768, 2040], &[1.0f32, 2.0, 3.0, 4.0])?;
    fill(bench, "fill f64 x3, pitched", buffer, [8, 32_768, 1360], &[1.0f64, 2.0, 3.0])?;
    fill(bench, "fill u8, unaligned", buffer, [3, 32_771, 32_765], &[7u8])?;
    fill(bench, "fill u8 x3, unaligned", buffer, [3, 32_771, 10_921], &[7u8, 8, 9])?;
    fill(bench, "fill u8, unaligned, 1 kB rows", buffer, [3, 1031, 1025], &[7u8])
}

fn accumulate(bench: &mut Bench, buffer: &Buffer<u8>) -> Result {
    const SOURCE: &str = "
        override TARGETS: u32;
        @compute @workgroup_size(256)
        fn add(invocation: Invocation) {
            let i = thread_index(invocation, 256u);
            accumulate(i % TARGETS, f32(i % 7u) * 0.37 - 1.11);
        }";
    let (gpu, terms) = (bench.gpu.clone(), buffer.len() as u32 / 64);
    let shader = Shader::new("accumulate", SOURCE).with(INVOCATION_WGSL).with(ops::ACCUMULATE_WGSL);
    let flag = Buffer::<u32>::zeroed(&gpu, "flag", 1)?;
    let buffers = [("accumulators", buffer.binding()), ("accumulate_flag", flag.binding())];
    for (name, targets) in [("accumulate, spread", terms), ("accumulate, 1024 sums", 1024)] {
        let kernel = gpu.kernel(&shader, "add", &Overrides::new().set("TARGETS", targets))?;
        bench.dispatch(name, Throughput::Elements(terms.into()), &kernel.bind(&gpu, &buffers, terms / 256)?);
    }
    Ok(())
}

/// A cube of silicon with free faces: its positions, and the offsets and entries of a list with 1 Å of skin.
fn silicon_cube(cells: i32) -> (Vec<[f32; 4]>, Vec<u32>, Vec<u32>) {
    let cube =
        |side: i32| (0..side.pow(3)).map(move |n| glam::ivec3(n % side, n / side % side, n / side / side));
    // In quarters of the lattice constant.
    let is_site =
        |p: &glam::IVec3| p.x % 2 == p.y % 2 && p.x % 2 == p.z % 2 && p.element_sum() % 4 == 3 * (p.x % 2);
    let sites: Vec<_> = cube(4 * cells).filter(is_site).collect();
    let index: std::collections::HashMap<_, _> = sites.iter().copied().zip(0u32..).collect();
    let reach: Vec<_> =
        cube(7).map(|step| step - 3).filter(|step| (1..=12).contains(&step.length_squared())).collect();
    let (mut offsets, mut entries) = (vec![0], Vec::new());
    for &site in &sites {
        let around = reach.iter().map(|&step| site + step).filter(is_site);
        entries.extend(around.filter_map(|other| index.get(&other)));
        offsets.push(entries.len() as u32);
    }
    (
        sites.iter().map(|site| (site.as_vec3() * 5.431 / 4.0).extend(0.0).to_array()).collect(),
        offsets,
        entries,
    )
}

fn stillinger_weber(bench: &mut Bench, cells: i32) -> Result {
    let gpu = bench.gpu.clone();
    let entry = "Si Si Si 2.1683 2.0951 1.8 21 1.2 -0.333333333333 7.049556277 0.6022245584 4 0 0";
    let silicon = StillingerWeber::parse(entry, &["Si"])?;
    let (positions, offsets, entries) = silicon_cube(cells);
    let atoms = positions.len();
    let positions = Buffer::from_slice(&gpu, "positions", &positions)?;
    let words = |words: &[u32]| Buffer::from_slice(&gpu, "list", words);
    let (owned, offsets, entries) =
        (words(&Vec::from_iter(0..atoms as u32))?, words(&offsets)?, words(&entries)?);
    let planes = |count: usize| Buffer::zeroed(&gpu, "sums", count * atoms);
    let (sums, energies, virials) = (planes(3)?, planes(1)?, planes(6)?);
    let builder = silicon.forces(&positions, NeighborList::packed(&owned, &offsets, &entries), &sums);
    let variants = [
        ("forces", builder),
        ("totals", builder.energy(Tally::Total).virial(Tally::Total)),
        ("per atom", builder.energy(Tally::PerAtom(&energies)).virial(Tally::PerAtom(&virials))),
    ];
    for (name, builder) in variants {
        let forces = block_on(builder.build(&gpu))?;
        bench.dispatch(
            &format!("sw {name}, {atoms} atoms"),
            Throughput::Elements(atoms as u64),
            forces.dispatch(),
        );
        block_on(forces.check(&gpu))?;
    }
    Ok(())
}

fn main() -> Result {
    let choice =
        std::env::var("MOISSAN_BENCH_DEVICE").map_or(DeviceChoice::Best, |name| name.as_str().into());
    let gpu = block_on(Gpu::new(&choice))?;
    let is_software = gpu.device().adapter_info().device_type == wgpu::DeviceType::Cpu;
    let limits = gpu.device().limits();
    let largest = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) as usize >> 20;
    let usual = if is_software { 16 } else { largest.min(1024) };
    let mebibytes = std::env::var("MOISSAN_BENCH_MIB").map_or(Ok(usual), |text| text.parse())?.max(1);
    let large = || Buffer::<u8>::zeroed(&gpu, "large", mebibytes << 20);
    let (first, second) = (large()?, large()?);

    let criterion = Criterion::default()
        .sample_size(10)
        .nresamples(2000)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(700))
        .configure_from_args();
    let mut bench = Bench { gpu: gpu.clone(), criterion, rows: Vec::new() };
    copy_clear_and_reduce(&mut bench, &first, &second)?;
    fills(&mut bench, &first)?;
    small_clears(&mut bench)?;
    accumulate(&mut bench, &second)?;
    stillinger_weber(&mut bench, if is_software { 8 } else { 32 })?;
    bench.criterion.bench_function("probe, with the host's part", |bencher| {
        bencher.iter(|| block_on(ops::probe_accuracy(&gpu)).expect("the probe runs"));
    });
    bench.criterion.final_summary();
    bench.print_table();
    println!("The large buffers have {mebibytes} MiB.");
    Ok(())
}

//! The compute library, through its public interface, held against plain host loops.

mod accumulate;
mod clear;
mod device;
mod fill;
mod forces;
mod list_faults;
mod oracle;
mod reduce;

use std::sync::LazyLock;

use bytemuck::Pod;
use moissan::gpu::{Buffer, Dispatch, Gpu, adapters, wgpu};
use pollster::block_on;
use proptest::test_runner::{Config, RngSeed};

/// A device of the caller's, with no optional feature and with wgpu's panicking error handler.
fn open(required_limits: wgpu::Limits) -> Gpu {
    static ADAPTER: LazyLock<wgpu::Adapter> =
        LazyLock::new(|| block_on(adapters()).into_iter().next().expect("a GPU adapter"));
    let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    let (device, queue) = block_on(ADAPTER.request_device(&descriptor)).unwrap();
    Gpu::from_device(device, queue)
}

/// At WebGPU's default limits.
static GPU: LazyLock<Gpu> = LazyLock::new(|| open(wgpu::Limits::default()));

/// Its workgroups have one thread, so a few megabytes take more than 65,535 of them.
static NARROW: LazyLock<Gpu> =
    LazyLock::new(|| open(wgpu::Limits { max_compute_invocations_per_workgroup: 1, ..Default::default() }));

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() }
}

fn upload<T: Pod>(gpu: &Gpu, data: &[T]) -> Buffer<T> {
    Buffer::from_slice(gpu, "test data", data).unwrap()
}

fn download<T: Pod>(gpu: &Gpu, buffer: &Buffer<T>) -> Vec<T> {
    block_on(buffer.read(gpu)).unwrap()
}

/// The start of a buffer, whose other elements are then guards.
fn front<T: Pod>(buffer: &Buffer<T>, len: usize) -> Buffer<T> {
    Buffer::from_raw(buffer.raw().clone(), len).unwrap()
}

fn run(gpu: &Gpu, dispatch: &Dispatch) {
    let mut recorder = gpu.recorder();
    recorder.dispatch(dispatch);
    recorder.submit().unwrap();
}

/// Repeatable bits with no pattern: SplitMix64's output function.
fn noise(seed: u64, index: usize) -> u64 {
    let mut bits = seed.wrapping_add((index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// From −1 to 1.
fn uniform(seed: u64, index: usize) -> f32 {
    noise(seed, index) as i64 as f32 / 2f32.powi(63)
}

macro_rules! assert_fails {
    ($outcome:expr, $error:pat) => {{
        let outcome = $outcome;
        assert!(matches!(outcome, Err($error)), "{outcome:?}");
    }};
}
use assert_fails;

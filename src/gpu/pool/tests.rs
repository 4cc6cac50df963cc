//! Members must get what they would get alone, whatever the others do.

use super::side_by_side;
use crate::gpu::{Assembly, Buffer, DeviceChoice, Gpu, Result};
use crate::system::SplitMix;

const SOURCE: &str = "
struct Terms { factor: u32, offsets: vec4<u32> }
var<uniform> terms: Terms;
var<storage, read> table: array<u32>;
var<storage, read> before: array<u32>;
var<storage, read_write> after: array<u32>;

@compute @workgroup_size(32)
fn mix_up(invocation: Invocation) {
    let index = thread_index(invocation, 32u);
    if index < arrayLength(&after) {
        let table = table[before[index] % arrayLength(&table)];
        after[index] += terms.factor * before[arrayLength(&before) - 1u - index] + table + terms.offsets[index % 4u];
    }
}";

/// Some rounds of allocating, writing, launching and reading at random, each held against the host's arithmetic.
async fn check_rounds(gpu: Gpu, seed: usize) -> Result<()> {
    let mut random = SplitMix::new(seed as u64, 0);
    let table: Vec<u32> = (0..5 + seed as u32 % 3).map(|entry| entry * entry).collect();
    let on_gpu = Buffer::constant(&gpu, "table", &table)?;
    for _ in 0..1 + random.below(6) {
        let length = 1 + random.below(if seed == 3 { 40_000 } else { 300 });
        let mut words = |count: usize| Vec::from_iter((0..count).map(|_| random.bits() as u32));
        let (terms, before) = (words(8), words(length));
        // These two have one label, and so share a page. The second must be zero, though an earlier round has used its place.
        let (source, target) =
            (Buffer::from_slice(&gpu, "words", &before)?, Buffer::<u32>::zeroed(&gpu, "words", length)?);
        let uniform = Buffer::from_slice(&gpu, "terms", &terms)?;
        let assembly =
            Assembly::new(&gpu, "mix").source(SOURCE).bind("terms", &uniform).bind("table", &on_gpu);
        let dispatch = assembly
            .bind("before", &source)
            .bind("after", &target)
            .dispatch("mix_up", length.div_ceil(32))?;
        let mut readbacks = Vec::new();
        for _ in 0..1 + random.below(4) {
            let mut recorder = gpu.recorder();
            recorder.dispatch(&dispatch);
            readbacks.push(recorder.read(&target)?);
            recorder.submit()?;
        }
        drop((dispatch, source, target));
        for (times, readback) in (1u32..).zip(readbacks) {
            let expected = (0..length).map(|index| {
                let parts = [
                    terms[0].wrapping_mul(before[length - 1 - index]),
                    table[before[index] as usize % table.len()],
                    terms[4 + index % 4],
                ];
                parts.into_iter().fold(0, u32::wrapping_add).wrapping_mul(times)
            });
            assert!(readback.get().await?.into_iter().eq(expected), "member {seed}");
        }
    }
    Ok(())
}

#[test]
fn members_get_the_hosts_results_on_roomy_pages_on_small_ones_and_without_a_pool() {
    let own = pollster::block_on(Gpu::new(&DeviceChoice::Best)).unwrap();
    let small = wgpu::Limits { max_storage_buffer_binding_size: 1 << 19, ..own.limits().clone() };
    let devices =
        [(own, 24), (Gpu::for_tests_with(wgpu::Features::empty(), small), 24), (Gpu::for_tests(), 1)];
    for (gpu, sharers) in devices {
        let outcomes = side_by_side(&gpu, 24, async |seed, gpu| {
            assert_eq!(gpu.sharers(), sharers);
            check_rounds(gpu, seed).await
        });
        outcomes.unwrap().into_iter().for_each(Result::unwrap);
    }
}

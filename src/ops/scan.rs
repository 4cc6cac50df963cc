//! Exclusive prefix sums.

use crate::gpu::{Buffer, Dispatch, Gpu, Overrides, Result, Shader, wgsl};

/// The numbers that one workgroup scans.
const BLOCK: usize = 1024;

/// The dispatches that set `sums[i]` to the sum of `values[..i]`. Both have one length, a multiple of four.
pub(crate) fn exclusive_scan(gpu: &Gpu, values: &Buffer<u32>, sums: &Buffer<u32>) -> Result<Vec<Dispatch>> {
    let shader = Shader::new("scan", wgsl!("ops/scan")).with(wgsl!("lib/dispatch"));
    let blocks = values.len().div_ceil(BLOCK);
    let totals = Buffer::<u32>::zeroed(gpu, "block totals", blocks.next_multiple_of(4))?;
    let offsets = Buffer::<u32>::zeroed(gpu, "block offsets", totals.len())?;
    let buffers = [
        ("values", values.binding()),
        ("sums", sums.binding()),
        ("block_totals", totals.binding()),
        ("block_offsets", offsets.binding()),
    ];
    let stage = |entry| gpu.kernel(&shader, entry, &Overrides::new())?.bind(gpu, &buffers, blocks as u32);
    let mut stages = vec![stage("scan_blocks")?];
    if blocks > 1 {
        stages.extend(exclusive_scan(gpu, &totals, &offsets)?);
        stages.push(stage("add_offsets")?);
    }
    Ok(stages)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_a_host_loop_through_three_levels() {
        let gpu = Gpu::for_tests();
        for len in [4, 1024, 1028, 70_000, 1_100_000] {
            let numbers: Vec<u32> = (0..len).map(|i: u32| i.wrapping_mul(2_654_435_761) >> 28).collect();
            let values = Buffer::from_slice(&gpu, "values", &numbers).unwrap();
            let sums = Buffer::zeroed(&gpu, "sums", numbers.len()).unwrap();
            let mut recorder = gpu.recorder();
            exclusive_scan(&gpu, &values, &sums).unwrap().iter().for_each(|stage| recorder.dispatch(stage));
            recorder.submit().unwrap();
            let expected: Vec<_> =
                numbers.iter().scan(0, |sum, n| Some(std::mem::replace(sum, *sum + n))).collect();
            assert!(pollster::block_on(sums.read(&gpu)).unwrap() == expected, "length {len}");
        }
    }
}

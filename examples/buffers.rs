//! Fills, reduces and clears buffers in one submission, and probes the device's arithmetic.

use moissan::gpu::{Buffer, DeviceChoice, Gpu, Result};
use moissan::ops::{Rect, clear, fill, probe_accuracy, reduce_forces};

fn main() -> Result<()> {
    pollster::block_on(run())
}

async fn run() -> Result<()> {
    let gpu = Gpu::new(&DeviceChoice::Best).await?;
    println!("{}\n{:#?}", gpu.name(), probe_accuracy(&gpu).await?);

    // Three partial force arrays for two atoms, and a force of (1.5, 0, 0) on the second in fixed point.
    let partial = Buffer::<[f32; 4]>::zeroed(&gpu, "partial forces", 3 * 2)?;
    let fixed = Buffer::from_slice(&gpu, "fixed-point forces", &[0, 3i64 << 31, 0, 0, 0, 0])?;
    // An image of 4 rows, 11 bytes apart.
    let image = Buffer::<u8>::zeroed(&gpu, "image", 4 * 11)?;

    let mut recorder = gpu.recorder();
    recorder.dispatch(&fill(&gpu, &image, Rect::new(3, 2).offset(11 + 1).step(11), &[1u8, 2, 3])?);
    recorder.dispatch(&fill(&gpu, &partial, Rect::new(6, 1), &[1.0f32, 2.0, 3.0, 4.0])?);
    recorder.dispatch(&reduce_forces(&gpu, &partial, 3, &fixed)?);
    let sums = recorder.read(&partial)?;
    recorder.dispatch(&clear(&gpu, &[partial.binding(), fixed.binding()])?);
    recorder.submit()?;

    println!("summed forces: {:?}", &sums.get().await?[..2]);
    println!("cleared for the next step: {:?}", fixed.read(&gpu).await?);
    for row in image.read(&gpu).await?.chunks(11) {
        println!("{row:?}");
    }
    Ok(())
}

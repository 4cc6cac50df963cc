//! Noticing work that never ran.
//!
//! Metal reports no error for a command buffer that it has dropped, and a read-back then gives zeros or old values. So each
//! pass of a [`Recorder`](super::Recorder) ends by adding 1 to a count on the GPU. Each read-back brings that count along,
//! and the host compares it with the passes that it has submitted.

use super::{Buffer, Dispatch, Error, Gpu, Overrides, Result, Shader, wgsl};

#[derive(Clone)]
pub(super) struct RollCall {
    pub count: Buffer<u32>,
    /// Adds 1 to the count.
    pub answer: Dispatch,
    /// What the count is to be once all that has been submitted has run. It wraps.
    pub due: u32,
}

impl RollCall {
    /// The device's roll call, which starts when it is first needed.
    pub fn of(gpu: &Gpu) -> Result<Self> {
        let mut known = gpu.roll_call();
        if let Some(known) = &*known {
            return Ok(known.clone());
        }
        gpu.check()?;
        // No caller has a part in this, so only the device can be at fault.
        let started = Self::start(gpu).map_err(|error| Error::Device(error.to_string()))?;
        Ok(known.insert(started).clone())
    }

    fn start(gpu: &Gpu) -> Result<Self> {
        // Not 0, which is what a read-back holds if it never ran.
        const FIRST: u32 = 1;
        let count = Buffer::from_slice(gpu, "passes", &[FIRST])?;
        let kernel =
            gpu.kernel(&Shader::new("roll call", wgsl!("gpu/roll_call")), "answer", &Overrides::new())?;
        let answer = kernel.bind(gpu, &[("passes", count.binding())], 1)?;
        Ok(Self { count, answer, due: FIRST })
    }
}

//! Time per kernel, from timestamp queries.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::commands::{Commands, Staged};
use super::{Buffer, Error, Gpu, Result};

const LAPS_PER_SET: usize = 256;

/// The GPU time that one kernel has taken. See [`Gpu::start_profiling`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelTime {
    /// The shader's label and the entry point.
    pub name: String,
    /// How often it was dispatched.
    pub calls: u64,
    /// The time of all those dispatches.
    pub total: Duration,
}

/// The kernels timed by one query set, in order.
type Laps = Vec<Arc<str>>;

#[derive(Default)]
pub(super) struct Profile {
    pending: VecDeque<(Laps, Staged)>,
    /// Calls and timestamp ticks, by kernel.
    totals: HashMap<Arc<str>, (u64, u64)>,
}

impl Profile {
    fn add(&mut self, laps: Laps, stamps: &[u64]) {
        for (name, lap) in laps.into_iter().zip(stamps.chunks_exact(2)) {
            let (calls, ticks) = self.totals.entry(name).or_default();
            *calls += 1;
            *ticks += lap[1].saturating_sub(lap[0]);
        }
    }

    fn collect_finished(&mut self) {
        while let Some(stamps) = self.pending.front_mut().and_then(|(_, readback)| readback.try_get()) {
            let laps = self.pending.pop_front().map(|(laps, _)| laps).unwrap_or_default();
            self.add(laps, &stamps);
        }
    }
}

/// The timestamps of one submission.
#[derive(Default)]
pub(super) struct Stopwatch(Vec<(wgpu::QuerySet, Laps)>);

impl Stopwatch {
    pub(super) fn lap(&mut self, gpu: &Gpu, name: &Arc<str>) -> wgpu::ComputePassTimestampWrites<'_> {
        if self.0.last().is_none_or(|(_, laps)| laps.len() == LAPS_PER_SET) {
            let descriptor = wgpu::QuerySetDescriptor {
                label: None,
                ty: wgpu::QueryType::Timestamp,
                count: 2 * LAPS_PER_SET as u32,
            };
            self.0.push((gpu.device().create_query_set(&descriptor), Vec::new()));
        }
        let last = self.0.len() - 1;
        let (query_set, laps) = &mut self.0[last];
        let start = 2 * laps.len() as u32;
        laps.push(name.clone());
        wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(start),
            end_of_pass_write_index: Some(start + 1),
        }
    }

    pub(super) fn stop(self, gpu: &Gpu, recorder: &mut Commands) -> Result<()> {
        for (query_set, laps) in self.0 {
            let stamps = 2 * laps.len();
            let descriptor = wgpu::BufferDescriptor {
                label: Some("timestamps"),
                size: (stamps * size_of::<u64>()) as u64,
                usage: wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC,
                mapped_at_creation: false,
            };
            let resolved = gpu.guarded(|| gpu.device().create_buffer(&descriptor))?;
            recorder.encoder().resolve_query_set(&query_set, 0..stamps as u32, &resolved, 0);
            let readback = recorder.read(&[Buffer::<u64>::from_raw(resolved, stamps)?.binding()])?;
            if let Some(profile) = gpu.profile().as_mut() {
                profile.collect_finished();
                profile.pending.push_back((laps, readback));
            }
        }
        Ok(())
    }
}

impl Gpu {
    /// Times every dispatch from now on. Each then gets a pass of its own, which slows short kernels down.
    ///
    /// Only work that goes through a [`Recorder`](super::Recorder) is timed. A device without timestamp queries is an
    /// [`Error::Argument`].
    ///
    /// ```
    /// # use moissan::gpu::*;
    /// # pollster::block_on(async {
    /// # let gpu = Gpu::new(&DeviceChoice::Best).await?;
    /// let buffer = Buffer::<u32>::zeroed(&gpu, "numbers", 1000)?;
    /// if gpu.start_profiling().is_ok() {
    ///     let mut recorder = gpu.recorder();
    ///     recorder.dispatch(&moissan::ops::clear(&gpu, &[buffer.binding()])?);
    ///     recorder.submit()?;
    ///     assert_eq!(gpu.finish_profiling().await?[0].calls, 1);
    /// }
    /// # Result::Ok(()) }).unwrap();
    /// ```
    pub fn start_profiling(&self) -> Result<()> {
        if !self.device().features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return Err(Error::Argument(format!("{} has no timestamp queries to profile with", self.name())));
        }
        self.profile().get_or_insert_default();
        Ok(())
    }

    /// Stops profiling, waits for the timed work, and returns the time per kernel, longest first.
    pub async fn finish_profiling(&self) -> Result<Vec<KernelTime>> {
        let mut profile = self.profile().take().unwrap_or_default();
        while let Some((laps, readback)) = profile.pending.pop_front() {
            profile.add(laps, &readback.bytes(bytemuck::pod_collect_to_vec).await?);
        }
        let seconds_per_tick = f64::from(self.queue().get_timestamp_period()) * 1e-9;
        let time = |(name, (calls, ticks)): (Arc<str>, (u64, u64))| KernelTime {
            name: name.to_string(),
            calls,
            total: Duration::from_secs_f64(ticks as f64 * seconds_per_tick),
        };
        let mut times: Vec<_> = profile.totals.into_iter().map(time).collect();
        times.sort_by_key(|time| std::cmp::Reverse(time.total));
        Ok(times)
    }
}

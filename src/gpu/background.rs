//! Work that may be done on a thread of its own, such as compiling a kernel. A step has some twenty, and a driver takes from
//! a few milliseconds to a second for each.

use std::sync::{Arc, LazyLock};
use std::thread::JoinHandle;

#[cfg(not(target_family = "wasm"))]
type Work<T> = Box<dyn FnOnce() -> T + Send>;
#[cfg(target_family = "wasm")]
type Work<T> = Box<dyn FnOnce() -> T>;

pub(super) struct Background<T> {
    result: Arc<LazyLock<T, Work<T>>>,
    worker: Option<JoinHandle<()>>,
}

impl<T: wgpu::WasmNotSendSync + 'static> Background<T> {
    /// Where no thread is wanted or can be had, [`Self::get`] does the work.
    #[cfg_attr(target_family = "wasm", allow(clippy::arc_with_non_send_sync, unused_variables))]
    pub fn new(work: Work<T>, has_thread: bool) -> Self {
        let result = Arc::new(LazyLock::new(work));
        #[cfg(target_family = "wasm")]
        let worker = None;
        #[cfg(not(target_family = "wasm"))]
        let worker = has_thread.then(|| result.clone()).and_then(|shared| {
            // A driver's compiler may need as much stack as a program's first thread has.
            let builder = std::thread::Builder::new().stack_size(8 << 20);
            builder.spawn(move || _ = LazyLock::force(&shared)).ok()
        });
        Self { result, worker }
    }

    /// Waits for the result.
    pub fn get(&self) -> &T {
        LazyLock::get(&self.result).unwrap_or_else(|| {
            let _charge = crate::profile::compiling();
            LazyLock::force(&self.result)
        })
    }
}

/// A process must not end while a thread of it is in the driver.
impl<T> Drop for Background<T> {
    fn drop(&mut self) {
        let _ = self.worker.take().map(JoinHandle::join);
    }
}

impl<T> std::fmt::Debug for Background<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Background").finish_non_exhaustive()
    }
}

//! An open device, with its caches.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use super::kernel::Cache;
use super::pool::Member;
use super::roll_call::RollCall;
use super::team::Crew;
use super::timing::Profile;
use super::{DeviceChoice, Error, Overrides, Result};

/// An open device and its pipeline cache. Clones share both.
///
/// ```
/// let gpu = pollster::block_on(moissan::gpu::Gpu::new(&Default::default()))?;
/// println!("running on {}", gpu.name());
/// # moissan::gpu::Result::Ok(())
/// ```
#[derive(Clone)]
pub struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    shared: Arc<Shared>,
    /// Set for a replica, whose work goes through a pool. Such a `Gpu` never leaves the crate.
    member: Option<Arc<Member>>,
    /// Set if its work goes to the devices of some ranks. Nor does such a one.
    crew: Option<Crew>,
    alert_for: Duration,
}

struct Shared {
    limits: wgpu::Limits,
    cache: Mutex<Cache>,
    profile: Mutex<Option<Profile>>,
    proof: OnceLock<Proof>,
    roll_call: Mutex<Option<RollCall>>,
    failure: Arc<Failure>,
}

/// What a device has shown of itself, once its arithmetic has been found right.
pub(crate) struct Proof {
    /// The constants for a shader that includes `wgsl/lib/math.wgsl`.
    pub math: Overrides,
    /// Each aligned run of so many local indices is in one subgroup, in order. It is 0 without subgroups.
    pub consecutive_threads: u32,
}

/// What wgpu has reported outside any call of ours.
#[derive(Default)]
struct Failure {
    /// Returned once, by the next call.
    refusal: Mutex<Option<Error>>,
    /// Returned by every later call.
    loss: OnceLock<Error>,
}

impl Gpu {
    /// Opens an adapter with its own limits, and with subgroups and timestamps where it has them.
    ///
    /// An error in a wgpu call of the caller's on this device does not panic: the next call of ours returns it.
    pub async fn new(choice: &DeviceChoice) -> Result<Self> {
        Self::with_all_of(&choice.find().await?).await
    }

    pub(crate) async fn with_all_of(adapter: &wgpu::Adapter) -> Result<Self> {
        let mut features = wgpu::Features::TIMESTAMP_QUERY;
        // Browsers need `enable subgroups;`, which naga rejects.
        features.set(wgpu::Features::SUBGROUP, cfg!(not(target_family = "wasm")));
        Self::open(adapter, features & adapter.features(), adapter.limits()).await
    }

    pub(crate) async fn open(
        adapter: &wgpu::Adapter,
        features: wgpu::Features,
        limits: wgpu::Limits,
    ) -> Result<Self> {
        let descriptor = wgpu::DeviceDescriptor {
            required_features: features,
            required_limits: limits,
            // Blocks start small, since a driver takes tens of milliseconds to pin and to free the default's first.
            memory_hints: wgpu::MemoryHints::Manual {
                suballocated_device_memory_block_size: 16 << 20..256 << 20,
            },
            ..Default::default()
        };
        let (device, queue) =
            adapter.request_device(&descriptor).await.map_err(|error| Error::Device(error.to_string()))?;
        let gpu = Self::from_device(device, queue);
        let failure = gpu.shared.failure.clone();
        gpu.device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            failure.refusal.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error.into());
        }));
        let failure = gpu.shared.failure.clone();
        gpu.device.set_device_lost_callback(move |_, why| {
            failure.loss.get_or_init(|| Error::Device(format!("the device was lost: {why}")));
        });
        Ok(gpu)
    }

    /// Works on a device that the caller owns. Its error and loss handlers are left as they are.
    ///
    /// WebGPU's default limits are enough, and no feature is needed. On native targets, errors in this
    /// crate's calls are returned and never reach the device's handler.
    ///
    /// ```
    /// # use moissan::gpu::*;
    /// # pollster::block_on(async {
    /// let adapter = &adapters().await[0];
    /// let (device, queue) = adapter.request_device(&Default::default()).await.unwrap();
    /// let gpu = Gpu::from_device(device.clone(), queue);
    /// assert_eq!(gpu.device(), &device);
    /// # Result::Ok(()) }).unwrap();
    /// ```
    #[cfg_attr(target_family = "wasm", allow(clippy::arc_with_non_send_sync))]
    pub fn from_device(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let is_software = device.adapter_info().device_type == wgpu::DeviceType::Cpu;
        let alert_for = Duration::from_micros(if is_software { 0 } else { 500 });
        let shared = Shared {
            limits: device.limits(),
            cache: Mutex::default(),
            profile: Mutex::default(),
            proof: OnceLock::new(),
            roll_call: Mutex::default(),
            failure: Arc::default(),
        };
        Self { device, queue, shared: Arc::new(shared), member: None, crew: None, alert_for }
    }

    /// A browser has no pools, and its build is smaller for knowing so.
    pub(super) fn member(&self) -> Option<&Arc<Member>> {
        self.member.as_ref().filter(|_| cfg!(not(target_family = "wasm")))
    }

    pub(super) fn as_member(&self, member: Option<Arc<Member>>) -> Self {
        Self { member, ..self.clone() }
    }

    /// The same device, outside any pool.
    pub(super) fn alone(&self) -> Self {
        self.as_member(None)
    }

    /// Nor has a browser any ranks.
    pub(super) fn crew(&self) -> Option<&Crew> {
        self.crew.as_ref().filter(|_| cfg!(not(target_family = "wasm")))
    }

    pub(super) fn with_crew(&self, crew: Option<Crew>) -> Self {
        Self { crew, ..self.clone() }
    }

    /// This process's device, outside any pool or team.
    pub(crate) fn local(&self) -> Self {
        self.alone().with_crew(None)
    }

    /// The underlying device.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// The underlying queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// The adapter's name and backend, such as `NVIDIA H100 80GB HBM3 (vulkan)`.
    pub fn name(&self) -> String {
        let info = self.device.adapter_info();
        format!("{} ({})", info.name, info.backend)
    }

    pub(crate) fn limits(&self) -> &wgpu::Limits {
        &self.shared.limits
    }

    /// The most bytes that one storage binding can hold.
    pub(crate) fn binding_limit(&self) -> u64 {
        let limits = self.limits();
        // WGSL's byte offsets are 32 bits wide, whatever the driver offers.
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(u64::from(u32::MAX))
    }

    /// The fewest threads in a subgroup, if shaders may use subgroup operations.
    pub(crate) fn subgroup_size(&self) -> Option<u32> {
        let usable =
            cfg!(not(target_family = "wasm")) && self.device.features().contains(wgpu::Features::SUBGROUP);
        usable.then(|| self.device.adapter_info().subgroup_min_size)
    }

    /// Whether it is a driver that runs on the CPU, such as lavapipe.
    pub fn is_software(&self) -> bool {
        self.device.adapter_info().device_type == wgpu::DeviceType::Cpu
    }

    /// How long a thread that waits keeps asking before it sleeps. Waking can take longer than a small system's work. A software device
    /// needs the cores itself.
    pub(crate) fn alert_for(&self) -> Duration {
        self.alert_for
    }

    /// The same for a thread that other ranks wait for, and that has nothing else to do.
    pub(super) fn staying_alert(&self) -> Self {
        Self { alert_for: 40 * self.alert_for, ..self.clone() }
    }

    pub(crate) fn proof(&self) -> &OnceLock<Proof> {
        &self.shared.proof
    }

    /// All that the engine chooses kernels and sizes by, once the device has been proved.
    #[cfg(feature = "cli")]
    pub(crate) fn abilities(&self) -> String {
        let proof = self.proof().get().map(|proof| (&proof.math, proof.consecutive_threads));
        let limits = (self.binding_limit(), self.limits().max_storage_buffers_per_shader_stage);
        format!("{proof:?} {limits:?}")
    }

    pub(super) fn roll_call(&self) -> MutexGuard<'_, Option<RollCall>> {
        self.shared.roll_call.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn cache(&self) -> MutexGuard<'_, Cache> {
        self.shared.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn profile(&self) -> MutexGuard<'_, Option<Profile>> {
        self.shared.profile.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn check(&self) -> Result<()> {
        let Failure { refusal, loss } = &*self.shared.failure;
        let refusal = refusal.lock().unwrap_or_else(PoisonError::into_inner).take();
        loss.get().cloned().or(refusal).map_or(Ok(()), Err)
    }

    /// Runs wgpu calls, and returns the error that wgpu would otherwise panic with.
    pub(crate) fn guarded<T>(&self, calls: impl FnOnce() -> T) -> Result<T> {
        self.check()?;
        catching(&self.device, calls)
    }
}

#[cfg(not(target_family = "wasm"))]
pub(super) fn catching<T>(device: &wgpu::Device, calls: impl FnOnce() -> T) -> Result<T> {
    use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
    let scopes = [Validation, Internal, OutOfMemory].map(|filter| device.push_error_scope(filter));
    let value = calls();
    let errors: Vec<_> =
        scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
    errors.into_iter().next().map_or(Ok(value), |error| Err(error.into()))
}

/// A browser reports errors late, so there they surface at the next call or read-back.
#[cfg(target_family = "wasm")]
pub(super) fn catching<T>(_: &wgpu::Device, calls: impl FnOnce() -> T) -> Result<T> {
    Ok(calls())
}

impl std::fmt::Debug for Gpu {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Gpu").field(&self.name()).finish()
    }
}

#[cfg(test)]
impl Gpu {
    /// The best adapter at WebGPU's default limits, with no optional feature.
    pub(crate) fn for_tests() -> Self {
        static GPU: OnceLock<Gpu> = OnceLock::new();
        GPU.get_or_init(|| Self::for_tests_with(wgpu::Features::empty(), wgpu::Limits::default())).clone()
    }

    /// The best adapter at the given limits, with those of `features` that it has.
    pub(crate) fn for_tests_with(features: wgpu::Features, limits: wgpu::Limits) -> Self {
        static ADAPTER: OnceLock<wgpu::Adapter> = OnceLock::new();
        let adapter = ADAPTER.get_or_init(|| pollster::block_on(DeviceChoice::Best.find()).unwrap());
        pollster::block_on(Self::open(adapter, features & adapter.features(), limits)).unwrap()
    }
}

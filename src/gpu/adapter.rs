//! Finding adapters and choosing one.

use super::{Error, Result, visible};

/// Which adapter to open.
///
/// ```
/// # use moissan::gpu::DeviceChoice;
/// assert_eq!(DeviceChoice::from("1"), DeviceChoice::Index(1));
/// assert_eq!(DeviceChoice::from("nvidia"), DeviceChoice::Name("nvidia".into()));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceChoice {
    /// The first of [`adapters`]: a discrete GPU, else an integrated one, else a software driver.
    #[default]
    Best,
    /// The adapter at this place in [`adapters`].
    Index(usize),
    /// The best adapter whose name, backend or type (such as `cpu`) contains this text, in any case.
    Name(String),
}

impl From<&str> for DeviceChoice {
    /// Reads a number as an index and anything else as a name.
    fn from(text: &str) -> Self {
        text.parse().map_or_else(|_| Self::Name(text.to_owned()), Self::Index)
    }
}

/// The machine's adapters, best first. If `CUDA_VISIBLE_DEVICES` is set, NVIDIA's are only those that it lists, in its
/// order. If that list cannot be understood there are none, and [`Gpu::new`](super::Gpu::new) says why.
///
/// ```
/// for adapter in pollster::block_on(moissan::gpu::adapters()) {
///     println!("{}", adapter.get_info().name);
/// }
/// ```
pub async fn adapters() -> Vec<wgpu::Adapter> {
    usable_adapters().await.unwrap_or_default()
}

/// The same, of which there must be some.
pub(crate) async fn usable_adapters() -> Result<Vec<wgpu::Adapter>> {
    let found = visible::only_listed(all_adapters().await)?;
    if found.is_empty() { Err(Error::NoAdapter) } else { Ok(found) }
}

/// The adapter for the rank with a number among those on its machine. They take the cards of the best kind in turn.
#[cfg(feature = "cli")]
pub(crate) async fn card_of_rank(local_rank: usize) -> Result<wgpu::Adapter> {
    let mut found = usable_adapters().await?;
    let infos: Vec<_> = found.iter().map(wgpu::Adapter::get_info).collect();
    let cards: Vec<_> =
        infos.iter().map(|info| ((info.device_type, info.backend), &*info.device_pci_bus_id)).collect();
    Ok(found.swap_remove(visible::dealt(
        &cards,
        std::env::var_os(visible::VISIBLE_DEVICES).is_some(),
        local_rank,
    )))
}

async fn all_adapters() -> Vec<wgpu::Adapter> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    let instance = wgpu::Instance::new(descriptor.with_env());
    if cfg!(target_family = "wasm") {
        // A browser offers one adapter, and by default the one that saves power.
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        return instance.request_adapter(&options).await.into_iter().collect();
    }
    let mut found = instance.enumerate_adapters(wgpu::Backends::PRIMARY).await;
    found.sort_by_key(|adapter| match adapter.get_info().device_type {
        wgpu::DeviceType::DiscreteGpu => 0,
        wgpu::DeviceType::IntegratedGpu => 1,
        wgpu::DeviceType::VirtualGpu => 2,
        wgpu::DeviceType::Other => 3,
        wgpu::DeviceType::Cpu => 4,
    });
    found
}

impl DeviceChoice {
    pub(super) async fn find(&self) -> Result<wgpu::Adapter> {
        let mut found = usable_adapters().await?;
        let infos: Vec<_> = found.iter().map(wgpu::Adapter::get_info).collect();
        let (index, wanted) = match self {
            Self::Best => (Some(0), String::new()),
            Self::Index(index) => ((*index < found.len()).then_some(*index), index.to_string()),
            Self::Name(name) => (infos.iter().position(|info| is_called(info, name)), name.clone()),
        };
        index.map(|index| found.swap_remove(index)).ok_or_else(|| {
            let names: Vec<_> =
                infos.iter().enumerate().map(|(i, info)| format!("{i}: {}", info.name)).collect();
            Error::NoSuchAdapter { wanted, available: names.join(", ") }
        })
    }
}

fn is_called(info: &wgpu::AdapterInfo, name: &str) -> bool {
    // Mesa's software driver is known as lavapipe but reports itself as llvmpipe.
    let name = name.to_lowercase().replace("lavapipe", "llvmpipe");
    format!("{} {} {:?}", info.name, info.backend, info.device_type).to_lowercase().contains(&name)
}

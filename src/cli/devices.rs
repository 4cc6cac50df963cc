//! `moissan devices`.

use std::io::Write;

use crate::error::{Result, error};
use crate::gpu::{self, adapters};

pub(super) async fn list() -> Result<()> {
    let adapters = adapters().await;
    if adapters.is_empty() {
        return Err(gpu::Error::NoAdapter.into());
    }
    for (index, adapter) in adapters.iter().enumerate() {
        let (info, limits) = (adapter.get_info(), adapter.limits());
        let kind = match info.device_type {
            wgpu::DeviceType::DiscreteGpu => "discrete GPU",
            wgpu::DeviceType::IntegratedGpu => "integrated GPU",
            wgpu::DeviceType::VirtualGpu => "virtual GPU",
            wgpu::DeviceType::Cpu => "software on the CPU",
            wgpu::DeviceType::Other => "other",
        };
        let lines = [
            format!("{index}: {}{}", info.name, if index == 0 { " (the default)" } else { "" }),
            format!("   {kind}, {}, driver {} {}", info.backend, info.driver, info.driver_info),
            format!("   largest binding {} MiB", limits.max_storage_buffer_binding_size >> 20),
        ];
        writeln!(std::io::stdout(), "{}", lines.join("\n"))
            .map_err(|why| error!("cannot write to the screen: {why}"))?;
    }
    Ok(())
}

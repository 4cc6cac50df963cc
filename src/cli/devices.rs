//! `moissan devices`.

use std::io::Write;

use crate::error::{Result, error};
use crate::gpu::{self, Gpu, adapters};
use crate::ops::probe_accuracy;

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
            accuracy(adapter).await.unwrap_or_else(|why| format!("   cannot be used: {why}")),
        ];
        writeln!(std::io::stdout(), "{}", lines.join("\n"))
            .map_err(|why| error!("cannot write to the screen: {why}"))?;
    }
    Ok(())
}

async fn accuracy(adapter: &wgpu::Adapter) -> gpu::Result<String> {
    let gpu = Gpu::open(adapter, wgpu::Features::empty(), adapter.limits()).await?;
    let found = probe_accuracy(&gpu).await?;
    let source = |polynomial| if polynomial { "a polynomial" } else { "the device's" };
    Ok(format!(
        "   worst relative error: sqrt {:.1e}, inverseSqrt {:.1e}, 1/x {:.1e}, exp {:.1e}, log {:.1e}\n   \
         worst absolute error of log near 1: {:.1e}\n   forces use {} exp and {} log",
        found.sqrt,
        found.inverse_sqrt,
        found.reciprocal,
        found.exp,
        found.log,
        found.log_near_one,
        source(found.polynomial_exp),
        source(found.polynomial_log),
    ))
}

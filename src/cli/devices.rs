//! `moissan devices`.

use std::io::Write;

use crate::check_device;
use crate::error::{Result, error};
use crate::gpu::{Gpu, VISIBLE_DEVICES, usable_adapters};
use crate::ops::probe_accuracy;

/// What to say of a run that is on the CPU without having asked for it.
pub(super) fn fallback_warning() -> String {
    let hidden = std::env::var(VISIBLE_DEVICES).map(|list| format!(" ({VISIBLE_DEVICES} is `{list}`)"));
    format!(
        "no GPU was found{}, so this runs on the CPU, which is far slower. `moissan devices` lists what there is, and \
         `--device cpu` asks for the CPU",
        hidden.unwrap_or_default()
    )
}

/// Returns the exit status, which is 1 if no device can be used.
pub(super) async fn list() -> Result<u8> {
    let mut status = 1;
    for (index, adapter) in usable_adapters().await?.iter().enumerate() {
        let verdict = accuracy(adapter).await.inspect(|_| status = 0);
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
            verdict.unwrap_or_else(|why| format!("   cannot be used: {}", why.message())),
        ];
        writeln!(std::io::stdout(), "{}", lines.join("\n"))
            .map_err(|why| error!("cannot write to the screen: {why}"))?;
    }
    Ok(status)
}

async fn accuracy(adapter: &wgpu::Adapter) -> Result<String> {
    let gpu = Gpu::with_all_of(adapter).await?;
    let (error, found) = (check_device(&gpu).await?, probe_accuracy(&gpu).await?);
    let source = |polynomial| if polynomial { "a polynomial" } else { "the device's" };
    Ok(format!(
        "   worst relative error: sqrt {:.1e}, inverseSqrt {:.1e}, 1/x {:.1e}, exp {:.1e}, log {:.1e}\n   \
         worst absolute error of log near 1: {:.1e}\n   forces use {} exp and {} log\n   \
         its sums are right, and its forces on a test crystal are within {error:.1e} eV/Å of double precision",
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

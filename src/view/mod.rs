//! Pictures of a running simulation, drawn straight from its buffers on the GPU.
//!
//! ```
//! use moissan::gpu::{Gpu, wgpu};
//! use moissan::view::{Look, Viewer};
//!
//! # pollster::block_on(async {
//! let gpu = Gpu::new(&Default::default()).await?;
//! let mut simulation = moissan::Simulation::new(&gpu);
//! let mut viewer = Viewer::new(&simulation, wgpu::TextureFormat::Rgba8Unorm)?;
//! simulation.script("silicon", "variable n index 2 \n variable steps index 10
//!     shell cd examples \n include silicon.in").await?;
//!
//! let picture = gpu.device().create_texture(&wgpu::TextureDescriptor {
//!     label: None,
//!     size: wgpu::Extent3d { width: 640, height: 480, depth_or_array_layers: 1 },
//!     mip_level_count: 1,
//!     sample_count: 1,
//!     dimension: wgpu::TextureDimension::D2,
//!     format: wgpu::TextureFormat::Rgba8Unorm,
//!     usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
//!     view_formats: &[],
//!     texture_binding_view_dimension: None,
//! });
//! let look = Look::default();
//! assert_eq!(viewer.legend(&look).await?[0].label, "Si");
//! viewer.draw(&picture, &look)?;
//! # moissan::Result::Ok(()) }).unwrap();
//! ```

mod legend;
mod look;
mod painter;

#[cfg(test)]
pub(crate) use self::painter::shader as drawing_shader;
pub use legend::Swatch;
pub use look::{Colouring, Look};

use self::legend::Scale;
use self::painter::Painter;
use crate::dynamics::{Remote, Scene};
use crate::gpu::{Gpu, Recorder};
use crate::{Result, Simulation};

/// Draws a simulation's atoms as shaded spheres, with the outline of its cell. See the [module's example](self).
///
/// It draws whatever step the GPU has reached, so a run neither waits for it nor is changed by it. Atoms reach the GPU
/// with the first run or minimisation after the viewer is made, and edits show with the next.
pub struct Viewer {
    gpu: Gpu,
    remote: Remote,
    painter: Painter,
    /// The energies of the first and the last colour.
    energy_range: Option<[f32; 2]>,
}

impl Viewer {
    /// A viewer that draws into textures of this format. Colours are written as sRGB, so use one that does not convert.
    pub fn new(simulation: &Simulation, format: wgpu::TextureFormat) -> Result<Self> {
        let (gpu, remote) = (simulation.gpu().clone(), simulation.remote());
        remote.stage().is_watched = true;
        Ok(Self { painter: Painter::new(&gpu, format)?, gpu, remote, energy_range: None })
    }

    /// Submits the drawing of a picture, and returns without waiting for it. With no atoms yet it is blank.
    pub fn draw(&mut self, target: &wgpu::Texture, look: &Look) -> Result<()> {
        let mut stage = self.remote.stage();
        let mut recorder = self.gpu.recorder();
        let shown = match &mut stage.scene {
            Some(scene) => {
                recorder = find_values(scene, look.colouring)?;
                Some((&*scene, Scale::new(scene, look.colouring, self.energy_range)))
            }
            None => None,
        };
        self.painter.paint(recorder.encoder(), target, look, shown)?;
        Ok(recorder.submit()?)
    }

    /// What the colours stand for. It also fits the colours of energies to the present atoms, so call it now and then.
    pub async fn legend(&mut self, look: &Look) -> Result<Vec<Swatch>> {
        let mut energies = None;
        if let (Some(scene), Colouring::Energy) = (&mut self.remote.stage().scene, look.colouring) {
            let mut recorder = find_values(scene, Colouring::Energy)?;
            energies = Some(recorder.read(&scene.values)?);
            recorder.submit()?;
        }
        if let Some(energies) = energies {
            let energies = energies.get().await?.into_iter().map(|value| value.value() as f32);
            // Before the first lists are built, every atom seems to be alone.
            let energies: Vec<_> = energies.collect();
            if energies.iter().any(|&energy| energy != 0.0) {
                self.energy_range = Some(legend::fitted_range(energies, self.energy_range));
            }
        }
        let stage = self.remote.stage();
        let scale = stage.scene.as_ref().map(|scene| Scale::new(scene, look.colouring, self.energy_range));
        Ok(scale.map(|scale| scale.swatches).unwrap_or_default())
    }
}

/// Starts a submission with the kernels that leave each atom's value in the scene.
fn find_values(scene: &mut Scene, colouring: Colouring) -> Result<Recorder> {
    let kernels = match colouring {
        Colouring::Element => &[][..],
        Colouring::Energy => &scene.energies,
        Colouring::Coordination => &scene.coordination,
    };
    let mut recorder = scene.state.gpu.recorder();
    scene.state.control.reset(&scene.state.gpu)?;
    kernels.iter().for_each(|kernel| recorder.dispatch(kernel));
    Ok(recorder)
}

impl std::fmt::Debug for Viewer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Viewer").finish_non_exhaustive()
    }
}

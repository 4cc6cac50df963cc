//! What can go wrong on the way to the GPU.

/// A failure of the GPU layer. Only [`Error::Device`] may leave the device unusable.
///
/// ```
/// # use moissan::gpu::*;
/// # pollster::block_on(async {
/// # let gpu = Gpu::new(&DeviceChoice::Best).await?;
/// let too_large = Buffer::<f32>::zeroed(&gpu, "everything", usize::MAX);
/// assert!(matches!(too_large, Err(Error::Limit { .. })));
/// # Result::Ok(()) }).unwrap();
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The machine has no adapter that can run compute shaders.
    #[error(
        "no GPU adapter was found. Install your GPU's driver, with Vulkan support on Linux. To run on \
         the CPU instead, install lavapipe: `mesa-vulkan-drivers` on Debian, Ubuntu and Fedora, \
         `vulkan-swrast` on Arch"
    )]
    NoAdapter,
    /// No adapter matches the one asked for.
    #[error("no device matches `{wanted}`; this machine has {available}")]
    #[non_exhaustive]
    NoSuchAdapter {
        /// What was asked for.
        wanted: String,
        /// The numbered adapters that exist.
        available: String,
    },
    /// A shader does not compile, or does not have the entry point or overrides asked for.
    #[error("shader `{label}`: {message}")]
    #[non_exhaustive]
    Shader {
        /// The shader's label.
        label: String,
        /// The compiler's message.
        message: String,
    },
    /// A buffer or a dispatch is larger than the device allows.
    #[error("{what} needs {needed}, but this device allows {limit}")]
    #[non_exhaustive]
    Limit {
        /// What is too large, with the unit that it is counted in.
        what: String,
        /// The size asked for.
        needed: u64,
        /// The largest size allowed.
        limit: u64,
    },
    /// An argument is out of range or does not fit the others.
    #[error("{0}")]
    Argument(String),
    /// The device has too little free memory.
    #[error("the GPU is out of memory")]
    OutOfMemory,
    /// The device was lost or refused a command.
    #[error("the GPU failed: {0}")]
    Device(String),
}

/// The result of an operation of the GPU layer.
pub type Result<T> = std::result::Result<T, Error>;

impl From<wgpu::Error> for Error {
    fn from(error: wgpu::Error) -> Self {
        match error {
            wgpu::Error::OutOfMemory { .. } => Self::OutOfMemory,
            wgpu::Error::Validation { description, .. } => Self::Argument(description),
            wgpu::Error::Internal { description, .. } => Self::Device(description),
        }
    }
}

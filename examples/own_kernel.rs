//! A program with its own device, buffer, kernel and submission, which borrows Moissan's exact sums.

use moissan::gpu::{Buffer, Gpu, INVOCATION_WGSL, Overrides, Shader, wgpu};
use moissan::ops::{ACCUMULATE_WGSL, clear, reduce_forces};

/// Springs between the neighbours in a chain. Each thread pulls on two atoms.
const SPRINGS: &str = "
    override STIFFNESS: f32;
    var<storage, read> positions: array<vec4<f32>>;

    @compute @workgroup_size(64)
    fn springs(invocation: Invocation) {
        let i = thread_index(invocation, 64u);
        if i + 1u < arrayLength(&positions) {
            let pull = STIFFNESS * (positions[i + 1u] - positions[i]).xyz;
            accumulate_force(i, pull);
            accumulate_force(i + 1u, -pull);
        }
    }";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    pollster::block_on(run())
}

async fn run() -> Result<(), Box<dyn std::error::Error>> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = instance.request_adapter(&Default::default()).await?;
    let (device, queue) = adapter.request_device(&Default::default()).await?;
    let chain = [0.0f32, 1.0, 3.0, 6.0].map(|x| [x, 0.0, 0.0, 0.0]);
    let own_buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("positions"),
        size: 1024,
        usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    queue.write_buffer(&own_buffer, 0, bytemuck::cast_slice(&chain));

    let gpu = Gpu::from_device(device.clone(), queue.clone());
    let positions = Buffer::<[f32; 4]>::from_raw(own_buffer, chain.len())?;
    let sums = Buffer::<i64>::zeroed(&gpu, "sums", 3 * chain.len())?;
    let flag = Buffer::<u32>::zeroed(&gpu, "flag", 1)?;
    let forces = Buffer::<[f32; 4]>::zeroed(&gpu, "forces", chain.len())?;

    let shader = Shader::new("chain", SPRINGS).with(INVOCATION_WGSL).with(ACCUMULATE_WGSL);
    let kernel = gpu.kernel(&shader, "springs", &Overrides::new().set("STIFFNESS", 0.5))?;
    let buffers = [
        ("positions", positions.binding()),
        ("accumulators", sums.binding()),
        ("accumulate_flag", flag.binding()),
    ];
    let steps = [
        clear(&gpu, &[sums.binding(), forces.binding()])?,
        kernel.bind(&gpu, &buffers, chain.len().div_ceil(64) as u32)?,
        reduce_forces(&gpu, &forces, 1, &sums)?,
    ];

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    steps.iter().for_each(|step| step.record(&mut pass));
    drop(pass);
    queue.submit([encoder.finish()]);

    if flag.read(&gpu).await? != [0] {
        return Err("a spring's force was out of range".into());
    }
    for (position, force) in chain.iter().zip(forces.read(&gpu).await?) {
        println!("x = {}: force {}", position[0], force[0]);
    }
    Ok(())
}

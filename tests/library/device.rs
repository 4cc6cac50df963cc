//! A caller's device, buffers and kernels. The device panics on any error that is not caught.

use moissan::gpu::{Error, Overrides, Shader};
use moissan::ops::{Rect, clear, fill, reduce};
use wgpu::BufferUsages;

use crate::*;

const SCALE: &str = "
    override FACTOR: f32;
    override THREADS = 1u;
    @group(0) @binding(0) var<storage, read_write> values: array<vec4<f32>>;
    @compute @workgroup_size(THREADS)
    fn scale(@builtin(global_invocation_id) id: vec3<u32>) { values[id.x] *= FACTOR; }";

fn scale(gpu: &Gpu, factor: f32) -> moissan::gpu::Kernel {
    gpu.kernel(&Shader::new("caller", SCALE), "scale", &Overrides::new().set("FACTOR", factor)).unwrap()
}

fn raw(gpu: &Gpu, size: u64, usage: BufferUsages) -> wgpu::Buffer {
    gpu.device().create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    })
}

fn assert_usable(gpu: &Gpu) {
    let values = upload(gpu, &[[1.0f32; 4]]);
    run(gpu, &scale(gpu, 2.0).bind(gpu, &[("values", values.binding())], 1).unwrap());
    assert_eq!(download(gpu, &values), [[2.0; 4]]);
}

#[test]
fn the_callers_kernel_and_ours_share_the_callers_pass() {
    let values = Buffer::from_raw(raw(&GPU, 64, BufferUsages::STORAGE | BufferUsages::COPY_SRC), 4).unwrap();
    let steps: Dispatch = [
        fill(&GPU, &values, Rect::new(4, 1), &[1.0f32, 2.0, 3.0, 4.0]).unwrap(),
        scale(&GPU, 10.0).bind(&GPU, &[("values", values.binding())], 1).unwrap(),
        reduce(&GPU, &values, 4).unwrap(),
    ]
    .into_iter()
    .collect();
    let mut encoder = GPU.device().create_command_encoder(&Default::default());
    steps.record(&mut encoder.begin_compute_pass(&Default::default()));
    GPU.queue().submit([encoder.finish()]);
    assert_eq!(download(&GPU, &values)[0], [13.0, 26.0, 39.0, 52.0]);
}

#[test]
fn the_cache_is_keyed_by_source_and_overrides() {
    assert_eq!(scale(&GPU, 3.0), scale(&GPU.clone(), 3.0));
    assert_ne!(scale(&GPU, 3.0), scale(&GPU, 4.0));
    let other = Shader::new("caller", SCALE.replace("*=", "+="));
    assert_ne!(scale(&GPU, 3.0), GPU.kernel(&other, "scale", &Overrides::new().set("FACTOR", 3)).unwrap());
}

#[test]
fn bad_shaders_are_errors() {
    let good = Overrides::new().set("FACTOR", 1);
    let cases = [
        (SCALE.replace("*=", "**"), "scale", good.clone()),
        (SCALE.replace("FACTOR;", "true;"), "scale", good.clone()),
        (SCALE.replace("@group(0)", "@group(1)"), "scale", good.clone()),
        (SCALE.replace("*= FACTOR", "*= f32(f64(FACTOR))"), "scale", good.clone()),
        ("@fragment fn scale() {}".into(), "scale", Overrides::new()),
        (SCALE.into(), "missing", good.clone()),
        (SCALE.into(), "scale", Overrides::new()),
        (SCALE.into(), "scale", good.clone().set("UNKNOWN", 1)),
        (SCALE.into(), "scale", good.clone().set("FACTOR", f32::NAN)),
        (SCALE.into(), "scale", good.clone().set("FACTOR", 1e300)),
        (SCALE.into(), "scale", good.clone().set("THREADS", 0)),
        (SCALE.into(), "scale", good.clone().set("THREADS", -1)),
        (SCALE.into(), "scale", good.clone().set("THREADS", 100_000)),
    ];
    for (source, entry, overrides) in cases {
        assert_fails!(GPU.kernel(&Shader::new("bad", source), entry, &overrides), Error::Shader { .. });
    }
    assert_usable(&GPU);
}

#[test]
fn bad_bindings_are_errors() {
    let kernel = scale(&GPU, 2.0);
    let bind =
        |buffer: &Buffer<u32>, workgroups| kernel.bind(&GPU, &[("values", buffer.binding())], workgroups);
    assert_fails!(kernel.bind(&GPU, &[], 1), Error::Argument(_));
    assert_fails!(bind(&upload(&GPU, &[0; 3]), 1), Error::Argument(_));
    assert_fails!(bind(&upload(&GPU, &[0; 4]), u32::MAX), Error::Limit { .. });
    assert_fails!(
        bind(&Buffer::from_raw(raw(&GPU, 16, BufferUsages::VERTEX), 4).unwrap(), 1),
        Error::Argument(_)
    );
    assert_fails!(
        bind(&Buffer::from_raw(raw(&GPU, 0, BufferUsages::STORAGE), 0).unwrap(), 1),
        Error::Argument(_)
    );
    assert_fails!(bind(&upload(&NARROW, &[0; 4]), 1), Error::Argument(_));
    assert_usable(&GPU);
}

#[test]
fn bad_buffers_are_errors() {
    assert_fails!(Buffer::<u32>::zeroed(&GPU, "huge", (1 << 26) + 1), Error::Limit { .. });
    assert_fails!(Buffer::<u32>::zeroed(&GPU, "huge", usize::MAX), Error::Limit { .. });
    assert_fails!(Buffer::<()>::zeroed(&GPU, "nothing", 1), Error::Argument(_));
    let storage = raw(&GPU, 16, BufferUsages::STORAGE);
    assert_fails!(Buffer::<u32>::from_raw(storage.clone(), 5), Error::Argument(_));
    assert_fails!(Buffer::<u8>::from_raw(storage.clone(), 5), Error::Argument(_));
    let sealed = Buffer::<u32>::from_raw(storage, 4).unwrap();
    assert_fails!(sealed.write(&GPU, 0, &[1]), Error::Argument(_));
    assert_fails!(block_on(sealed.read(&GPU)), Error::Argument(_));

    let bytes = upload(&GPU, &[1u8; 10]);
    for (first, count) in [(8, 3), (usize::MAX, 1), (1, 4), (0, 3), (9, 1)] {
        assert_fails!(bytes.write(&GPU, first, &vec![0; count]), Error::Argument(_));
    }
    bytes.write(&GPU, 8, &[2, 3]).unwrap();
    assert_eq!(download(&GPU, &bytes), [1, 1, 1, 1, 1, 1, 1, 1, 2, 3]);
}

#[test]
fn a_dropped_or_refused_recording_does_nothing() {
    let (kept, destroyed) = (upload(&GPU, &[7u32]), upload(&GPU, &[7u32]));
    let both = [&kept, &destroyed].map(|buffer| clear(&GPU, &[buffer.binding()]).unwrap());
    destroyed.raw().destroy();
    for submit in [false, true] {
        let mut recorder = GPU.recorder();
        let readback = recorder.read(&kept).unwrap();
        both.iter().for_each(|dispatch| recorder.dispatch(dispatch));
        if submit {
            assert_fails!(recorder.submit(), Error::Argument(_));
        } else {
            drop(recorder);
        }
        assert_fails!(block_on(readback.get()), Error::Argument(_));
        assert_eq!(download(&GPU, &kept), [7]);
    }
}

#[test]
fn work_for_another_device_is_an_error() {
    let foreign = clear(&NARROW, &[upload(&NARROW, &[1u32]).binding()]).unwrap();
    let mut recorder = GPU.recorder();
    recorder.dispatch(&foreign);
    assert_fails!(recorder.submit(), Error::Argument(_));
    assert_fails!(GPU.start_profiling(), Error::Argument(_));
    assert_usable(&GPU);
}

#[test]
fn a_destroyed_device_gives_errors() {
    let gpu = open(wgpu::Limits::default());
    let buffer = upload(&gpu, &[1u32]);
    let dispatch = clear(&gpu, &[buffer.binding()]).unwrap();
    gpu.device().destroy();
    let mut recorder = gpu.recorder();
    recorder.dispatch(&dispatch);
    assert_fails!(recorder.submit(), Error::Device(_));
    assert_fails!(block_on(buffer.read(&gpu)), Error::Device(_));
}

#[test]
fn a_callers_mistake_on_our_device_is_returned_once() {
    let gpu = block_on(Gpu::new(&Default::default())).unwrap();
    raw(&gpu, 16, BufferUsages::empty());
    assert_fails!(Buffer::<u32>::zeroed(&gpu, "next", 1), Error::Argument(_));
    assert_usable(&gpu);
}

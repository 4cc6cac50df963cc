use moissan::gpu::{Buffer, Error, Gpu};
use moissan::ops::clear;
use proptest::prelude::*;

use crate::*;

const GUARDS: usize = 5;

fn check(gpu: &Gpu, lengths: &[usize]) {
    let wholes: Vec<_> = lengths.iter().map(|len| upload(gpu, &vec![u32::MAX; len + GUARDS])).collect();
    let fronts: Vec<_> = wholes.iter().zip(lengths).map(|(whole, &len)| front(whole, len)).collect();
    let dispatch = clear(gpu, &fronts.iter().map(Buffer::binding).collect::<Vec<_>>()).unwrap();
    assert_eq!(dispatch.launches(), lengths.iter().filter(|&&len| len > 0).count().div_ceil(6));
    run(gpu, &dispatch);
    for (whole, &len) in wholes.iter().zip(lengths) {
        assert!(download(gpu, whole) == [vec![0; len], vec![u32::MAX; GUARDS]].concat(), "{len} words");
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn zeroes_every_word_and_no_guard(
        lengths in prop::collection::vec(prop_oneof![0usize..6, 0usize..3000], 0..15),
        unit in prop::sample::select(&[1, 4]),
    ) {
        check(&GPU, &lengths.iter().map(|len| len * unit).collect::<Vec<_>>());
    }
}

#[test]
fn long_buffers_beside_short_ones() {
    check(&GPU, &[7, 300_001, 1, 270_000]);
    check(&GPU, &[8, 300_004, 4, 270_000]);
}

#[test]
fn past_65535_workgroups() {
    check(&NARROW, &[16 * 70_001 + 3, 5]);
    check(&NARROW, &[16 * 70_001 + 4, 8]);
}

#[test]
fn a_buffer_named_twice_is_bound_once() {
    let whole = upload(&GPU, &[1u32; 9]);
    let (short, long) = (front(&whole, 2), front(&whole, 7));
    run(&GPU, &clear(&GPU, &[short.binding(), long.binding(), long.binding()]).unwrap());
    assert_eq!(download(&GPU, &whole), [0, 0, 0, 0, 0, 0, 0, 1, 1]);
}

#[test]
fn a_buffer_past_the_binding_limit_is_refused() {
    let gpu = open(wgpu::Limits { max_storage_buffer_binding_size: 1024, ..Default::default() });
    assert_fails!(clear(&gpu, &[upload(&gpu, &[1u32; 257]).binding()]), Error::Limit { needed: 1028, .. });
    check(&gpu, &[256]);
}

use moissan::gpu::{Error, Gpu};
use moissan::ops::{Channel, Rect, fill};
use proptest::prelude::*;

use crate::*;

#[derive(Clone, Copy, Debug)]
struct Case {
    channels: usize,
    columns: usize,
    rows: usize,
    offset: usize,
    /// The bytes between one row's end and the next one's start, and after the last row.
    gap: usize,
    after: usize,
}

fn check<C: Channel + Pod>(gpu: &Gpu, case: Case) {
    let Case { channels, columns, rows, offset, gap, after } = case;
    let element: Vec<u8> = (0..channels * size_of::<C>()).map(|i| 0xff - i as u8).collect();
    let width = columns * element.len();
    let step = width + gap;
    let size = offset + (rows * step).saturating_sub(gap) + after;
    // No byte of the element is under 0x80.
    let mut bytes: Vec<u8> = (0..size).map(|i| noise(0, i) as u8 & 0x7f).collect();
    let buffer = upload(gpu, &bytes);
    for row in 0..rows {
        for column in 0..columns {
            bytes[offset + row * step + column * element.len()..][..element.len()].copy_from_slice(&element);
        }
    }
    let rect = Rect::new(columns as u64, rows as u64).offset(offset as u64).step(step as u64);
    run(gpu, &fill(gpu, &buffer, rect, &bytemuck::pod_collect_to_vec::<u8, C>(&element)).unwrap());
    let wrong = download(gpu, &buffer).iter().zip(&bytes).position(|(found, expected)| found != expected);
    assert_eq!(wrong, None, "{case:?} of {}", std::any::type_name::<C>());
}

const TYPES: [fn(&Gpu, Case); 8] = [
    check::<u8>,
    check::<i8>,
    check::<u16>,
    check::<i16>,
    check::<u32>,
    check::<i32>,
    check::<f32>,
    check::<f64>,
];

prop_compose! {
    fn cases()(
        channels in 1usize..=4,
        columns in prop_oneof![0usize..4, 0usize..40, 0usize..1500],
        rows in prop_oneof![0usize..4, 0usize..40],
        offset in prop_oneof![0usize..20, 0usize..900, Just(272)],
        gap in prop_oneof![0usize..4, 0usize..70, Just(16)],
        after in prop_oneof![Just(0), 0usize..40],
    ) -> Case {
        Case { channels, columns, rows, offset, gap, after }
    }
}

proptest! {
    #![proptest_config(seeded(250))]

    #[test]
    fn matches_a_host_loop_for_every_type(case in cases()) {
        TYPES.iter().for_each(|check| check(&GPU, case));
    }
}

#[test]
fn many_rows_that_share_words() {
    for (columns, gap) in [(1, 1), (1, 2), (2, 1), (3, 2), (5, 1), (6, 1), (17, 2), (33, 1)] {
        for offset in 0..4 {
            check::<u8>(&GPU, Case { channels: 1, columns, rows: 5000, offset, gap, after: 7 });
        }
    }
}

#[test]
fn past_65535_workgroups() {
    check::<u8>(&NARROW, Case { channels: 3, columns: 17, rows: 70_001, offset: 5, gap: 2, after: 9 });
    check::<u16>(&NARROW, Case { channels: 1, columns: 2_300_001, rows: 1, offset: 3, gap: 0, after: 9 });
}

#[test]
fn only_the_rectangles_span_must_fit_a_binding() {
    let gpu = open(wgpu::Limits { max_storage_buffer_binding_size: 1024, ..Default::default() });
    let buffer = upload(&gpu, &[0u8; 4096]);
    assert_fails!(fill(&gpu, &buffer, Rect::new(2, 2).step(2000), &[1u8]), Error::Limit { .. });
    check::<u8>(&gpu, Case { channels: 1, columns: 50, rows: 9, offset: 3001, gap: 3, after: 3000 });
}

#[test]
fn bad_rectangles_are_refused() {
    let buffer = upload(&GPU, &[0u8; 30]);
    let outside = [
        Rect::new(4, 4),
        Rect::new(5, 3).offset(1),
        Rect::new(2, 2).step(27),
        Rect::new(2, 2).step(3),
        Rect::new(2, 1).step(3),
        Rect::new(u64::MAX, 1),
        Rect::new(1, u64::MAX),
        Rect::new(1, 1).offset(u64::MAX),
        Rect::new(1, 3).step(1 << 63),
    ];
    for rect in outside {
        assert_fails!(fill(&GPU, &buffer, rect, &[1u16]), Error::Argument(_));
    }
    assert_fails!(fill(&GPU, &buffer, Rect::new(1, 1), &[1u8; 5]), Error::Argument(_));
    assert_fails!(fill(&GPU, &buffer, Rect::new(1, 1), &[1u8; 0]), Error::Argument(_));
    assert_eq!(fill(&GPU, &buffer, Rect::new(0, 99).offset(99), &[1u8]).unwrap().launches(), 0);
    run(&GPU, &fill(&GPU, &buffer, Rect::new(5, 3), &[0x0101u16]).unwrap());
    assert_eq!(download(&GPU, &buffer), [1; 30]);
}

//! The SpaceMouse's decoder, from bytes.
#![cfg(target_os = "linux")]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use showhow_hardware::Puck;
use showhow_robot::Gripper;

fn after(reports: &[&[u8]]) -> Puck {
    let mut puck = Puck::default();
    reports.iter().for_each(|report| puck.take(report, 1.0));
    puck
}

fn counts(puck: &Puck, time: f64) -> [f64; 6] {
    puck.reading(time).axes.map(|axis| (axis * 350.0).round()).into()
}

#[test]
fn captures_from_a_compact_decode_and_the_wireless_layout_gives_the_same() {
    let compact = after(&[&[1, 0x12, 0, 0, 0, 0xf8, 0], &[2, 0x20, 0, 0, 0, 0x17, 0]]);
    assert_eq!(counts(&compact, 1.0), [18.0, 0.0, 248.0, 32.0, 0.0, 23.0]);
    assert_eq!(
        counts(&after(&[&[1, 0x12, 0, 0, 0, 0xf8, 0, 0x20, 0, 0, 0, 0x17, 0]]), 1.0),
        counts(&compact, 1.0)
    );
    assert_eq!(
        counts(&after(&[&[2, 0xff, 0xff, 0xa2, 0xfe, 0xff, 0x7f]]), 1.0),
        [0.0, 0.0, 0.0, -1.0, -350.0, 350.0]
    );
    assert_eq!(counts(&after(&[&[0x17, 100, 1, 1, 1, 1, 1], &[1, 5, 5, 5], &[]]), 1.0), [0.0; 6]);
}

#[test]
fn silence_ends_a_deflection_and_only_a_new_press_changes_the_fingers() {
    let mut puck = after(&[&[1, 9, 0, 0, 0, 0, 0], &[3, 1, 0], &[3, 1, 0], &[3, 0, 0]]);
    puck.take(&[2, 7, 0, 0, 0, 0, 0], 1.15);
    assert_eq!(
        (counts(&puck, 1.2), counts(&puck, 1.3)),
        ([0.0, 0.0, 0.0, 7.0, 0.0, 0.0], [0.0; 6])
    );
    assert_eq!(puck.reading(9.0).gripper, Gripper::Closed);
    puck.take(&[3, 2, 0], 9.0);
    assert_eq!(puck.reading(9.0).gripper, Gripper::Open);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_bytes_leave_the_axes_within_their_range(
        reports in prop::collection::vec((0..5u8, prop::collection::vec(any::<u8>(), 0..16)), 0..30),
    ) {
        let mut puck = Puck::default();
        for (number, bytes) in reports {
            for report in [[&[number], &bytes[..]].concat(), bytes] {
                puck.take(&report, 0.0);
                prop_assert!(puck.reading(0.0).axes.amax() <= 1.0);
            }
        }
    }
}

//! Each metric against its authors' values, a closed form, or its definition computed by brute
//! force.

mod common;

use common::{RATE, is_near, minimum_jerk, motion, poses, set};
use nalgebra::{DMatrix, DVector};
use showhow_analysis::metrics::smoothness::{
    Sparc, dimensionless_jerk, envelope_distance, ldlj, sparc, speed_peaks,
};
use showhow_analysis::metrics::{Comparison, DatasetMetrics, Motion, Parts, Score};
use showhow_base::Seed;
use statrs::function::gamma::digamma;

#[test]
#[ignore = "reads SHOWHOW_TEST_DATA"]
fn outside_data_from_the_authors_code_gives_the_same_smoothness() {
    let path = std::path::Path::new(&std::env::var_os("SHOWHOW_TEST_DATA").unwrap())
        .join("smoothness_vectors.json");
    let vectors: serde_json::Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert_eq!(vectors["cases"].as_array().unwrap().len(), 25);
    for case in vectors["cases"].as_array().unwrap() {
        let (speed, expected): (Vec<f64>, _) =
            (serde_json::from_value(case["speed"].clone()).unwrap(), &case["expected"]);
        let [rate, level, highest_hz, least_magnitude] =
            ["fs", "padlevel", "fc", "amp_th"].map(|it| case[it].as_f64().unwrap());
        let ours = [
            Sparc { padding_level: level as u32, highest_hz, least_magnitude }.of(&speed, rate),
            dimensionless_jerk(&speed),
            ldlj(&speed),
        ];
        let theirs = [
            expected.get("sparc_fc_clamped_to_nyquist").unwrap_or(&expected["sparc"]),
            &expected["dlj"],
            &expected["ldlj"],
        ];
        for (ours, theirs) in ours.into_iter().zip(theirs) {
            assert!(
                is_near(ours.unwrap(), theirs.as_f64().unwrap(), 1e-9),
                "{}: {ours:?} {theirs}",
                case["name"]
            );
        }
    }
}

fn measured(episodes: &[Motion], neighbours: usize) -> DatasetMetrics {
    Comparison { neighbours, equal_counts: true }.run(&[set(episodes.to_vec())]).remove(0)
}

#[test]
fn a_minimum_jerk_move_has_its_known_figures_and_stillness_has_none() {
    let path = DMatrix::from_fn(1, 4001, |_, frame| minimum_jerk(frame as f64 / 4000.0));
    let speed = Motion::new(0, 4000.0, Parts::of_path(path.clone())).speed;
    assert!(
        is_near(dimensionless_jerk(&speed).unwrap(), -204.8, 5e-3)
            && is_near(sparc(&speed, 4000.0).unwrap(), -1.40, 1e-2)
    );
    assert!(speed_peaks(&speed) == Some(1) && envelope_distance(&path, &[]).unwrap() < 1e-12);
    assert_eq!(speed_peaks(&[0.0, 1.0, 0.97, 1.0, 0.5, 0.6, 0.0, 0.04, 0.0, 0.3]), Some(3));

    let still = measured(&[Motion::new(7, RATE, Parts::of_path(DMatrix::repeat(3, 30, 0.1)))], 5);
    let episode = &still.episodes[0];
    assert_eq!(
        (episode.moves, episode.sparc, episode.ldlj, episode.envelope_distance, episode.idle_share),
        (false, None, None, None, 1.0)
    );
    assert_eq!(still.worst_episodes[0].reason, "it never moves");
}

#[test]
fn the_envelope_leaves_a_ripple_and_may_break_at_a_grasp() {
    let rippled = DMatrix::from_fn(2, 2000, |axis, frame| {
        [frame as f64 / 2000.0, 0.01 * (frame as f64 * 0.3).sin()][axis]
    });
    assert!(is_near(
        envelope_distance(&rippled, &[]).unwrap(),
        0.01 / 2f64.sqrt() * 12f64.sqrt(),
        1e-2
    ));
    let corner = DMatrix::from_fn(1, 100, |_, frame| (frame as f64 - 40.0).abs());
    assert!(
        envelope_distance(&corner, &[]).unwrap() > 0.01
            && envelope_distance(&corner, &[40]).unwrap() < 1e-12
    );
}

/// One frame, with its state and its action normalised as the manual says.
struct Frame<'a> {
    episode: usize,
    at: usize,
    motion: &'a Motion,
    spaces: [DVector<f64>; 2],
}

fn frames(episodes: &[Motion]) -> Vec<Frame<'_>> {
    let spread = |part: fn(&Motion) -> &DMatrix<f64>| {
        DMatrix::from_columns(
            &episodes.iter().flat_map(|it| part(it).column_iter()).collect::<Vec<_>>(),
        )
        .column_variance()
        .sum()
        .sqrt()
    };
    let states = [spread(|it| &it.states.position), spread(|it| &it.states.rotation).max(0.3)];
    let shift = spread(|it| &it.actions.as_ref().unwrap().position);
    let actions = [
        shift,
        spread(|it| &it.actions.as_ref().unwrap().rotation).max(shift * states[1] / states[0]),
    ];
    let scaled = |parts: &Parts, at: usize, [shift, turn]: [f64; 2]| {
        DVector::from_vec(
            (parts.position.column(at) / shift)
                .iter()
                .chain(&(parts.rotation.column(at) / turn))
                .copied()
                .collect(),
        )
    };
    let places = episodes
        .iter()
        .enumerate()
        .flat_map(|(episode, it)| (0..it.states.position.ncols()).map(move |at| (episode, at, it)));
    let spaces = |it: &Motion, at| {
        [scaled(&it.states, at, states), scaled(it.actions.as_ref().unwrap(), at, actions)]
    };
    places
        .map(|(episode, at, motion)| Frame { episode, at, motion, spaces: spaces(motion, at) })
        .collect()
}

/// Equation 4: the mean squared distance from `value` to its mean over the `count` nearest by
/// `distance`.
fn brute_force(
    frames: &[&Frame],
    count: usize,
    distance: impl Fn(&Frame, &Frame) -> Option<f64>,
    value: impl Fn(&Frame) -> DVector<f64>,
) -> f64 {
    let deviation = |own: &&Frame| {
        let mut others: Vec<_> =
            frames.iter().filter_map(|other| Some((distance(own, other)?, other))).collect();
        others.sort_by(|a, b| a.0.total_cmp(&b.0));
        others.truncate(count);
        (others.iter().map(|(_, other)| value(other)).sum::<DVector<f64>>() / others.len() as f64
            - value(own))
        .norm_squared()
    };
    frames.iter().map(deviation).sum::<f64>() / frames.len() as f64
}

/// Noisy, so that no two distances tie.
fn noisy_episodes(lengths: &[usize]) -> Vec<Motion> {
    let mut random = Seed(9).random();
    let mut jitter =
        |pose| nalgebra::Isometry3::new(random.normal3() * 0.002, random.normal3() * 0.01) * pose;
    let mut episode = |(at, &frames)| {
        motion(&poses(Seed(at as u64), frames).into_iter().map(&mut jitter).collect::<Vec<_>>())
    };
    lengths.iter().enumerate().map(&mut episode).collect()
}

#[test]
fn the_neighbour_metrics_match_a_brute_force_computation() {
    let episodes = noisy_episodes(&[130, 64, 201, 3, 77, 160]);
    let frames = frames(&episodes);
    let all = Vec::from_iter(&frames);
    let apart =
        |a: &Frame, b: &Frame, space: usize| a.spaces[space].metric_distance(&b.spaces[space]);
    for count in [2, 17, 200, 600, 5000] {
        let ours = measured(&episodes, count);
        for (spread, is_action) in
            [(ours.state_diversity.unwrap(), false), (ours.action_variance.unwrap(), true)]
        {
            for (split, is_across) in
                [(spread.plain, false), (spread.across_episodes.unwrap(), true)]
            {
                for (figure, is_rotation) in
                    [(split.position, false), (split.rotation.unwrap(), true)]
                {
                    let value = |it: &Frame| {
                        let parts = if is_action {
                            it.motion.actions.as_ref().unwrap()
                        } else {
                            &it.motion.states
                        };
                        if is_rotation { &parts.rotation } else { &parts.position }
                            .column(it.at)
                            .into()
                    };
                    let expected = brute_force(
                        &all,
                        count,
                        |a, b| (!is_across || a.episode != b.episode).then(|| apart(a, b, 0)),
                        value,
                    );
                    assert!(
                        is_near(figure, expected, 1e-4),
                        "{count} {is_action} {is_across} {is_rotation}: {figure} {expected}"
                    );
                }
            }
        }
    }

    let with_next =
        Vec::from_iter(frames.iter().filter(|it| it.at + 1 < it.motion.states.position.ncols()));
    let step = |it: &Frame| {
        it.motion.states.position.column(it.at + 1) - it.motion.states.position.column(it.at)
    };
    let expected =
        brute_force(&with_next, 10, |a, b| Some(apart(a, b, 0).hypot(apart(a, b, 1))), step);
    let ours = measured(&episodes, 2);
    assert!(is_near(ours.transition_diversity.unwrap().position, expected, 1e-4));

    // All frames fit into one batch, so the estimate is Kraskov's over the whole set.
    let share = |own: &Frame, k: usize| {
        let distances: Vec<_> = frames
            .iter()
            .filter(|it| !std::ptr::eq(*it, own))
            .map(|it| [0, 1].map(|space| apart(own, it, space)))
            .collect();
        let mut joint: Vec<f64> = distances.iter().map(|it| it[0].max(it[1])).collect();
        joint.sort_by(f64::total_cmp);
        let nearer = |space: usize| {
            digamma(1.0 + distances.iter().filter(|it| it[space] < joint[k - 1]).count() as f64)
        };
        digamma(k as f64) + digamma(frames.len() as f64) - nearer(0) - nearer(1)
    };
    let expected =
        frames[..130].iter().flat_map(|own| [5, 6, 7].map(|k| share(own, k))).sum::<f64>() / 390.0;
    assert!(is_near(ours.episodes[0].mutual_information.unwrap(), expected, 1e-3));
}

#[test]
fn thousands_of_equal_states_neither_break_nor_stall_the_search() {
    let path = DMatrix::from_fn(2, 60_000, |_, frame| (frame / 20_000) as f64);
    let metrics = measured(&[Motion::new(0, RATE, Parts::of_path(path))], 200);
    assert_eq!(metrics.state_diversity.unwrap().plain.position, 0.0);
}

#[test]
fn the_mutual_information_of_gaussians_is_the_closed_form() {
    for correlation in [0.0, 0.6, 0.95f64] {
        let mut random = Seed(4).random();
        let states = DMatrix::from_fn(1, 5000, |_, _| random.normal());
        let actions = states
            .map(|it| correlation * it + (1.0 - correlation.powi(2)).sqrt() * random.normal());
        let episode = Motion {
            actions: Some(Parts::of_path(actions)),
            ..Motion::new(0, RATE, Parts::of_path(states))
        };
        let estimate = measured(&[episode], 2).scores[&Score::MutualInformation].mean.value;
        assert!(
            (estimate + 0.5 * (1.0 - correlation.powi(2)).ln()).abs() < 0.03,
            "{correlation}: {estimate}"
        );
    }
}

#[test]
fn jerkiness_is_the_second_difference_of_the_actions() {
    let actions = Parts::of_path(DMatrix::from_row_slice(
        2,
        5,
        &[0.0, 0.0, 3.0, 6.0, 9.0, 0.0, 0.0, 4.0, 8.0, 13.0],
    ));
    let episode = Motion { actions: Some(actions.clone()), ..Motion::new(0, RATE, actions) };
    let jerkiness = measured(&[episode], 2).jerkiness.unwrap();
    assert_eq!(
        (jerkiness.mean.position, jerkiness.maximum.position, jerkiness.mean.rotation),
        (2.0, 5.0, None)
    );
}

#[test]
fn a_held_press_and_a_grasp_in_progress_are_not_idle() {
    // It waits for 20 frames, moves for 20, and then stands still for 60.
    let row = |value: &dyn Fn(usize) -> f64| DMatrix::from_fn(1, 100, |_, frame| value(frame));
    let path = row(&|frame| 0.01 * (frame.clamp(20, 40) - 20) as f64);
    let busy = |press: f64, closes_at: usize| {
        let offsets = row(&|frame| {
            [0.0, 0.01, press, 0.001][[20, 40, 70].partition_point(|&end| end <= frame)]
        });
        let actions = Some(Parts {
            gripper: row(&|frame| f64::from(frame >= closes_at)),
            ..Parts::of_path(offsets)
        });
        let idle = Motion {
            offsets: actions.clone(),
            actions,
            ..Motion::new(0, RATE, Parts::of_path(path.clone()))
        }
        .idle_frames();
        [idle.iter().position(|idle| !idle).unwrap(), idle.iter().rposition(|idle| !idle).unwrap()]
    };
    assert_eq!(
        [busy(0.001, 100), busy(0.02, 100), busy(0.001, 60)],
        [[20, 40], [20, 69], [20, 80]]
    );
}

#[test]
fn a_sample_of_a_wide_states_frames_gives_the_figure_of_them_all() {
    // Columns of zeros make the state wide, and change no distance.
    let diversity = |width: usize| {
        let mut random = Seed(3).random();
        let episode = |number: usize| {
            let noise = |row, _| if row < 6 { random.normal() } else { 0.0 };
            Motion::new(number, RATE, Parts::of_path(DMatrix::from_fn(width, 600, noise)))
        };
        let metrics = Comparison::default().run(&[set((0..20).map(episode))]);
        metrics[0].state_diversity.unwrap().plain.position
    };
    let share = diversity(24) / diversity(6);
    assert!(share != 1.0 && (share - 1.0).abs() < 0.05, "{share}");
}

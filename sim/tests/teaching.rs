//! The simulated operator, the initial states, the scenario check, and the replay methods.

mod common;

use common::{attempt, attempt_by, simulator, state};
use nalgebra::{UnitQuaternion, Vector3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use showhow_base::{Described, Seed, Unwatched};
use showhow_robot::{ArmModel, Delta, Gripper, Motion, Pose, SafetyLimits, pose};
use showhow_scenarios::{Modality, OperatorProfile, ReplayMethod, Scenario};
use showhow_sim::{Fault, Simulator};
use showhow_teach::replay::{Recording, Replay, Replayed};
use showhow_teach::{Backend, Collection, StateSet, features, trial_states};

const TASKS: [&str; 3] = ["open-drawer", "flip-glass", "push-sanitizer"];
const MODALITIES: [Modality; 3] = [Modality::Kinesthetic, Modality::Vr, Modality::Spacemouse];

fn record(simulator: &Simulator, number: usize) -> Recording {
    let guided = attempt(simulator, "expert", Modality::Kinesthetic, number);
    Recording::from_stored(&features::to_stored(simulator.scenario(), &guided, None)).unwrap()
}

fn replay(
    simulator: &Simulator,
    replay: impl Into<Replay>,
    recording: &Recording,
    number: usize,
) -> Replayed {
    replay
        .into()
        .run(
            &mut simulator.rig(Seed(0), 0.0).unwrap(),
            simulator.scenario(),
            &state(number),
            recording,
            0.0,
            Seed(0),
        )
        .unwrap()
}

/// A recording that starts at home and is displaced from there by each of `offsets`.
fn imagined(scenario: &Scenario, offsets: impl Iterator<Item = Delta>) -> Recording {
    let home = ArmModel::panda().frames(&scenario.arm.home).tool;
    let poses: Vec<Pose> = offsets.map(|offset| pose::displace(&home, &offset)).collect();
    Recording {
        joints: vec![scenario.arm.home; poses.len()],
        grippers: vec![Gripper::Open; poses.len()],
        wrist_wrenches: None,
        poses,
    }
}

fn delta(reach: f64, turn: f64) -> impl Strategy<Value = Delta> {
    (prop::array::uniform3(-reach..reach), prop::array::uniform3(-turn..turn))
        .prop_map(|(a, b)| pose::join(a.into(), b.into()))
}

#[test]
fn the_expert_completes_every_task_by_every_modality_and_faster_than_the_novice() {
    for (name, modality) in
        TASKS.into_iter().flat_map(|name| MODALITIES.map(|modality| (name, modality)))
    {
        let simulator = simulator(name);
        let [expert, novice] = ["expert", "novice"].map(|profile| {
            (0..7).map(|number| attempt(&simulator, profile, modality, number)).collect::<Vec<_>>()
        });
        let seconds = [&expert, &novice]
            .map(|attempts| attempts.iter().map(|it| it.seconds()).sum::<f64>() / 7.0);
        assert!(expert.iter().filter(|it| it.outcome.success).count() >= 6, "{name} by {modality}");
        assert!(
            (4.0..20.0).contains(&seconds[0]) && seconds[0] < seconds[1],
            "{name} by {modality}: {seconds:?}"
        );
    }
}

/// A sweep reuses the demonstrations of the modalities that a parameter is declared not to concern.
#[test]
fn a_parameter_of_one_modality_leaves_the_others_demonstrations_as_they_are() {
    let simulator = simulator("open-drawer");
    let expert = OperatorProfile::load("expert").unwrap();
    for modality in MODALITIES {
        let mut changed = expert.clone();
        for line in OperatorProfile::BUILT_IN[0].1.lines() {
            let Some((name, value)) = line.split_once(" = ").filter(|(name, _)| *name != "name")
            else {
                continue;
            };
            let value = 1.3 * value.split(' ').next().unwrap().parse::<f64>().unwrap();
            if !expert.clone().set(name, value, modality).unwrap() {
                changed.set(name, value, modality).unwrap();
            }
        }
        assert!(changed != expert);
        assert!(
            attempt_by(&simulator, &changed, modality, 0)
                == attempt(&simulator, "expert", modality, 0),
            "{modality}"
        );
    }
}

#[test]
fn objects_vary_over_10_cm_and_out_of_distribution_states_lie_just_outside() {
    for scenario in TASKS.map(|name| Scenario::load(name).unwrap()) {
        for variation in &scenario.variations {
            let index = scenario.body_index(&variation.bodies[0]);
            let mut furthest = Vector3::zeros();
            for state in trial_states(Seed(0), 400) {
                let shift = (state.body_poses(&scenario)[index].translation.vector
                    - scenario.bodies[index].position)
                    .abs();
                let excess = (shift.x - variation.shift[0]).max(shift.y - variation.shift[1]);
                assert!(
                    excess <= variation.beyond
                        && (excess > 0.0) == (state.set == StateSet::OutOfDistribution)
                );
                furthest = if excess > 0.0 { furthest } else { furthest.sup(&shift) };
            }
            assert!(furthest.xy().min() > 0.049);
        }
    }
}

#[test]
fn the_check_passes_the_built_in_tasks_and_finds_planted_faults() {
    let states = trial_states(Seed(0), 40);
    for name in TASKS {
        let findings = simulator(name).inspect(&states).findings;
        assert!(findings.is_empty(), "{name}: {findings:?}");
    }
    let mut scenario = Scenario::load("push-sanitizer").unwrap();
    scenario.bodies[1].position.z -= 0.004;
    scenario.plan[3].move_to.as_mut().unwrap().position.x += 0.6;
    let findings = Simulator::new(scenario).unwrap().inspect(&states).findings;
    let sunk = Fault::Penetration { between: ["table".into(), "bottle".into()] };
    assert_eq!(
        findings.iter().map(|it| (&it.fault, it.states)).collect::<Vec<_>>(),
        [(&sunk, 40), (&Fault::Unreachable { plan_step: 4 }, 40)]
    );
    assert!((findings[0].worst - 0.004).abs() < 1e-4);
}

#[test]
fn under_contact_the_plain_replay_fails_and_the_iterative_one_succeeds_gently() {
    let simulator = simulator("push-sanitizer").with_wrist_sensor(true);
    for number in 0..5 {
        let recording = record(&simulator, number);
        let [plain, learned, fed] =
            [ReplayMethod::Pose, ReplayMethod::Iterative, ReplayMethod::Force]
                .map(|method| replay(&simulator, method, &recording, number));
        assert!(
            !plain.trajectory.outcome.success
                && learned.trajectory.outcome.success
                && fed.trajectory.outcome.success,
            "{number}"
        );
        assert!(
            learned.record.passes <= 3
                && learned.record.peak_force < 35.0
                && learned.record.jerkiness < 2.0 * plain.record.jerkiness,
            "{:?}",
            learned.record
        );
    }
}

#[test]
fn the_force_replay_is_refused_without_a_sensor_and_the_others_do_not_use_one() {
    let bare = simulator("push-sanitizer");
    let fitted = simulator("push-sanitizer").with_wrist_sensor(true);
    let refusal = Replay::from(ReplayMethod::Force).run(
        &mut bare.rig(Seed(0), 0.0).unwrap(),
        bare.scenario(),
        &state(0),
        &record(&bare, 0),
        0.0,
        Seed(0),
    );
    assert!(refusal.err().unwrap().to_string().contains("wrist sensor"));
    let [without, with] = [&bare, &fitted].map(|simulator| {
        replay(simulator, ReplayMethod::Iterative, &record(simulator, 0), 0).record
    });
    assert_eq!(without, with);
}

#[test]
fn a_speed_limit_that_holds_the_arm_back_does_not_shake_its_targets() {
    let jerkiness = |speed_share| {
        let mut scenario = Scenario::load("open-drawer").unwrap();
        scenario.arm.limits.speed_share = speed_share;
        let collection = Collection {
            modality: Modality::Kinesthetic,
            operator: Some(OperatorProfile::load("expert").unwrap()),
            replay: ReplayMethod::Pose.into(),
            noise: Default::default(),
            pictures: None,
            seed: Seed(0),
        };
        let simulator = Simulator::new(scenario).unwrap();
        let out = tempfile::tempdir().unwrap();
        collection.run(&simulator, 3, out.path(), &Unwatched).unwrap().replay.unwrap().jerkiness
    };
    let [limited, free] = [0.4, 0.85].map(jerkiness);
    assert!(limited < 1.5 * free, "{limited} {free}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    /// The bound is the distance that the recording covers in 0.15 s, plus 3 mm.
    #[test]
    fn in_free_space_a_replay_lags_under_150_ms_and_ends_within_3_mm(reach in delta(0.12, 0.4), frames in 25..60u8) {
        let simulator = simulator("push-sanitizer");
        let phases = (0..=frames).map(|frame| f64::from(frame) / f64::from(frames));
        let recording = imagined(simulator.scenario(), phases.map(|s| reach * s.powi(3) * (10.0 - 15.0 * s + 6.0 * s * s)));
        let replayed = replay(&simulator, ReplayMethod::Iterative, &recording, 0);
        let distance = |a: &Pose, b: &Pose| (a.translation.vector - b.translation.vector).norm();
        for (step, seen) in replayed.trajectory.observations().enumerate().take(recording.poses.len()) {
            let covered = distance(&recording.poses[step], &recording.poses[step.saturating_sub(3)]);
            prop_assert!(distance(&seen.robot.pose, &recording.poses[step]) < covered + 0.003, "step {step}");
        }
        let miss = distance(&replayed.trajectory.last.robot.pose, recording.poses.last().unwrap());
        prop_assert!(miss < 0.003 && replayed.record.passes == 1, "{miss}");
    }

    #[test]
    fn compensated_with_lambda_0_equals_pose_and_the_quaternions_sign_does_not_matter(number in 0..1000usize, flips: u64) {
        let simulator = simulator("push-sanitizer");
        let mut recording = record(&simulator, number);
        let actions = |replayed: Replayed| features::to_stored(simulator.scenario(), &replayed.trajectory, None).matrix("action").unwrap();
        let plain = actions(replay(&simulator, ReplayMethod::Pose, &recording, number));
        let uncompensated = replay(&simulator, Replay { lambda: 0.0, ..ReplayMethod::Compensated.into() }, &recording, number);
        prop_assert_eq!(uncompensated.record.passes, 2);
        prop_assert_eq!(&actions(uncompensated), &plain);

        let compensated = actions(replay(&simulator, ReplayMethod::Compensated, &recording, number));
        for (_, pose) in recording.poses.iter_mut().enumerate().filter(|(step, _)| flips >> (step % 64) & 1 == 1) {
            pose.rotation = UnitQuaternion::new_unchecked(-*pose.rotation);
        }
        prop_assert_eq!(&actions(replay(&simulator, ReplayMethod::Compensated, &recording, number)), &compensated);
        prop_assert_ne!(compensated, plain);
    }

    #[test]
    fn no_recording_however_wild_yields_a_command_outside_the_limits(
        jumps in prop::collection::vec((delta(1.0, 4.0), -2.0..9.0f64, 1..15usize), 2..8),
        method in prop::sample::select(&[ReplayMethod::Pose, ReplayMethod::Compensated, ReplayMethod::Iterative, ReplayMethod::Force]),
    ) {
        let simulator = simulator("push-sanitizer");
        let offsets = || jumps.iter().flat_map(|(jump, exponent, frames)| std::iter::repeat_n(jump * 10f64.powf(*exponent), *frames));
        let mut recording = Recording { wrist_wrenches: Some(offsets().map(|it| it * 100.0).collect()), ..imagined(simulator.scenario(), offsets()) };
        let limits = SafetyLimits::default();
        let model = ArmModel::panda();
        // One that leaves the workspace is refused outright. Its jumps, turns and wrenches stay as
        // wild.
        let is_outside = recording.poses.iter().any(|pose| limits.excursion(pose).norm() > 0.04);
        prop_assert_eq!(recording.check_within(&simulator.scenario().setup()).is_err(), is_outside);
        for pose in &mut recording.poses {
            pose.translation.vector -= limits.excursion(pose);
        }
        for frame in replay(&simulator, method, &recording, 0).trajectory.frames {
            let (robot, Motion::Target(target)) = (frame.observation.robot, frame.applied.motion) else { panic!("not a target") };
            let offset = pose::difference(&target, &robot.pose);
            prop_assert!(pose::linear(&offset).norm() < 0.0751 && pose::angular(&offset).norm() < 0.3001);
            prop_assert!(limits.excursion(&target).norm() <= limits.excursion(&robot.pose).norm() + 1e-4);
            prop_assert!(model.joint_margin(&robot.joints) > 0.0);
            prop_assert!((robot.joint_speeds.abs() - model.per_joint(|joint| joint.max_speed)).max() < 0.0, "{}", robot.joint_speeds);
        }
    }
}

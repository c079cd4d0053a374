//! Pose arithmetic, inverse kinematics and the controller's limits.

use nalgebra::{UnitQuaternion, Vector3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use showhow_robot::{
    ArmModel, Controller, Delta, Gains, Joints, Motion, Pose, RobotError, SafetyLimits, Setup, pose,
};

fn setup() -> Setup {
    let gains = Gains::default();
    let limits = SafetyLimits::default();
    Setup { model: ArmModel::panda(), gains, limits, action_period: 0.05, control_period: 0.001 }
}

fn home() -> Joints {
    [0.0, -0.4, 0.0, -2.2, 0.0, 1.9, 0.8].into()
}

fn delta(reach: f64, turn: f64) -> impl Strategy<Value = Delta> {
    (prop::array::uniform3(-reach..reach), prop::array::uniform3(-turn..turn))
        .prop_map(|(a, b)| pose::join(a.into(), b.into()))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn difference_inverts_displace_for_either_quaternion_sign(start in delta(1.0, 3.0), step in delta(1.0, 1.8)) {
        let from = pose::displace(&Pose::identity(), &start);
        let mut to = pose::displace(&from, &step);
        prop_assert!((pose::difference(&to, &from) - step).norm() < 1e-9);
        to.rotation = UnitQuaternion::new_unchecked(-*to.rotation);
        prop_assert!((pose::difference(&to, &from) - step).norm() < 1e-9);
    }

    #[test]
    fn the_continuous_form_round_trips(start in delta(1.0, 3.0)) {
        let original = pose::displace(&Pose::identity(), &start);
        let restored = pose::from_position_and_6d(&pose::to_position_and_6d(&original).map(|value| value as f32));
        prop_assert!(pose::difference(&restored, &original).norm() < 1e-6);
    }

    #[test]
    fn a_nearby_target_is_applied_as_asked(step in delta(0.008, 0.02)) {
        let target = pose::displace(&setup().model.frames(&home()).tool, &step);
        let Motion::Target(applied) = Controller::new(setup(), &home()).command(Motion::Target(target), &home()).unwrap() else {
            panic!("a target became a guide command");
        };
        prop_assert!(pose::difference(&applied, &target).norm() < 1e-6);
    }

    #[test]
    fn no_wall_puts_energy_into_the_arm_and_a_target_at_rest_stays_where_it_is(
        shares in prop::array::uniform7(0.0..1.0f64),
        speeds in prop::array::uniform7(-3.0..3.0f64),
        speed_share in 0.01..0.9,
    ) {
        let setup = Setup { limits: SafetyLimits { speed_share, ..Default::default() }, ..setup() };
        let joints = Joints::from_fn(|i, _| {
            let [low, high] = setup.model.joints[i].range;
            low + shares[i] * (high - low)
        });
        let frames = setup.model.frames(&joints);
        let speeds = Joints::from(speeds);
        prop_assert!(setup.wall_torque(&frames, &joints, &speeds).dot(&speeds) <= 0.0);
        prop_assert_eq!(setup.wall_torque(&frames, &joints, &Joints::zeros()), Joints::zeros());
        let (_, goal) = setup.plan(Motion::Target(frames.tool), &joints, &joints).unwrap();
        prop_assert!((goal.unwrap() - joints).amax() < 0.005);
    }

    #[test]
    fn wild_targets_and_measurements_stay_within_every_limit(
        steps in prop::collection::vec((delta(1.0, 4.0), -3.0..12.0f64, prop::array::uniform7(-0.2..0.2f64)), 1..30),
    ) {
        let Setup { model, limits, .. } = setup();
        let mut controller = Controller::new(setup(), &home());
        let mut joints = home();
        let mut previous = Joints::zeros();
        for (step, exponent, drift) in steps {
            joints += Joints::from(drift);
            let frames = model.frames(&joints);
            let target = pose::displace(&frames.tool, &(step * 10f64.powf(exponent)));
            let Motion::Target(applied) = controller.command(Motion::Target(target), &joints).unwrap() else {
                panic!("a target became a guide command");
            };
            let offset = pose::difference(&applied, &frames.tool);
            prop_assert!(pose::linear(&offset).norm() < 0.0751 && pose::angular(&offset).norm() < 0.3001);
            prop_assert!(limits.excursion(&applied).norm() <= limits.excursion(&frames.tool).norm() + 1e-4);
            for _ in 0..50 {
                let torque = controller.torque(&frames, &joints, &(Joints::from(drift) * 20.0));
                prop_assert!((torque - previous).amax() <= 1.0 + 1e-9);
                prop_assert!((torque.abs() - model.per_joint(|joint| joint.max_torque)).max() <= 0.0);
                previous = torque;
            }
        }
    }
}

#[test]
fn a_non_finite_target_is_refused_and_the_arm_holds() {
    let mut controller = Controller::new(setup(), &home());
    let no_rotation = UnitQuaternion::new_unchecked(nalgebra::Quaternion::new(0.0, 0.0, 0.0, 0.0));
    for target in [
        Pose::translation(f64::NAN, 0.0, 0.0),
        Pose::from_parts(Vector3::zeros().into(), no_rotation),
    ] {
        assert!(matches!(
            controller.command(Motion::Target(target), &home()),
            Err(RobotError::InvalidTarget)
        ));
    }
    assert_eq!(
        controller.torque(&setup().model.frames(&home()), &home(), &Joints::zeros()),
        Joints::zeros()
    );
}

#[test]
fn guiding_gives_no_torque_but_against_motion_into_a_wall() {
    let model = setup().model;
    let torque = |joints: Joints, speed: f64| {
        let mut controller = Controller::new(setup(), &joints);
        controller.command(Motion::Guide, &joints).unwrap();
        controller.torque(&model.frames(&joints), &joints, &(Joints::ith(6, speed)))[6]
    };
    let mut joints = home();
    assert!(torque(joints, 0.5).abs() < 1e-9);
    joints[6] = 2.88;
    assert!(
        torque(joints, 0.0) == 0.0
            && torque(joints, -0.5).abs() < 1e-9
            && torque(joints, 0.5) < -0.9
    );
}

//! Our kinematics and dynamics against franka-rs's independent implementation.
#![cfg(target_os = "linux")]

use std::fmt::Write;

use franka::{Frame, Model};
use nalgebra::{Matrix4, Vector3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use showhow_robot::{ArmModel, Jacobian, Joints};

/// Joint angles within their ranges, and speeds within theirs.
fn motion() -> impl Strategy<Value = (Joints, Joints)> {
    (prop::array::uniform7(0.0..1.0), prop::array::uniform7(-1.0..1.0)).prop_map(
        |(at, speed): ([f64; 7], [f64; 7])| {
            let model = ArmModel::panda();
            let joints = Joints::from_fn(|i, _| {
                let [min, max] = model.joints[i].range;
                min + at[i] * (max - min)
            });
            (joints, model.per_joint(|joint| joint.max_speed).component_mul(&Joints::from(speed)))
        },
    )
}

fn coriolis(peer: &Model, joints: Joints, speeds: Joints) -> Joints {
    let hand = ArmModel::panda().hand.inertia;
    let tensor = hand.tensor.as_slice().try_into().unwrap();
    peer.coriolis_q(
        &joints.into(),
        &speeds.into(),
        tensor,
        hand.mass,
        &hand.centre.into(),
        &[0.0, 0.0, -9.81],
    )
    .into()
}

/// The peer's own Panda, with its fitted link inertias replaced by ours.
fn peer_with_our_inertias() -> Model {
    let original = franka::model::FER_URDF;
    let mut parts = original[original.rfind("<robot").unwrap()..].split("<inertial>");
    let mut urdf = parts.next().unwrap().to_owned();
    for (joint, part) in ArmModel::panda().joints.iter().zip(parts) {
        let centre = joint.link.centre;
        let tensor = joint.link.tensor;
        write!(
            urdf,
            r#"<inertial><origin rpy="0 0 0" xyz="{} {} {}"/>"#,
            centre.x, centre.y, centre.z
        )
        .unwrap();
        write!(
            urdf,
            r#"<mass value="{}"/><inertia ixx="{}" iyy="{}" "#,
            joint.link.mass, tensor.m11, tensor.m22
        )
        .unwrap();
        write!(
            urdf,
            r#"izz="{}" ixy="{}" ixz="{}" iyz="{}"/>"#,
            tensor.m33, tensor.m12, tensor.m13, tensor.m23
        )
        .unwrap();
        urdf += &part[part.find("</inertial>").unwrap()..];
    }
    Model::from_urdf(&urdf).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn pose_and_jacobian_agree_to_1e_9((joints, _) in motion()) {
        let model = ArmModel::panda();
        let peer = Model::native_fer();
        let tool = model.hand.mount * nalgebra::Translation::from(Vector3::z() * 0.1034);
        let flat = |matrix: Matrix4<f64>| <[f64; 16]>::try_from(matrix.as_slice()).unwrap();
        let tool = flat(tool.to_homogeneous());
        let identity = flat(Matrix4::identity());
        let frames = model.frames(&joints);
        for (frame, ours) in [(Frame::Flange, frames.flange), (Frame::EndEffector, frames.tool)] {
            let pose = Matrix4::from_column_slice(&peer.pose_q(frame, &joints.into(), &tool, &identity));
            let jacobian = Jacobian::from_column_slice(&peer.zero_jacobian_q(frame, &joints.into(), &tool, &identity));
            prop_assert!((pose - ours.to_homogeneous()).amax() < 1e-9);
            prop_assert!((jacobian - frames.jacobian(&ours)).amax() < 1e-9);
        }
    }

    #[test]
    fn mass_and_gravity_agree_to_1e_9_given_the_same_inertias((joints, speeds) in motion()) {
        let model = ArmModel::panda();
        let peer = peer_with_our_inertias();
        let frames = model.frames(&joints);
        let links = model.loaded_links();
        let hand = model.hand.inertia;
        let mass = peer.mass_q(&joints.into(), hand.tensor.as_slice().try_into().unwrap(), hand.mass, &hand.centre.into());
        let rotors = model.per_joint(|joint| joint.armature).component_mul(&speeds);
        let theirs = nalgebra::SMatrix::<f64, 7, 7>::from_column_slice(&mass) * speeds + rotors;
        prop_assert!((model.mass_times(&frames, &links, &speeds) - theirs).amax() < 1e-9);
        let gravity = peer.gravity_q(&joints.into(), hand.mass, &hand.centre.into(), &[0.0, 0.0, -9.81]);
        prop_assert!((frames.gravity(&links) - Joints::from(gravity)).amax() < 1e-9);
    }

    #[test]
    fn coriolis_agrees_to_1e_9_given_the_same_inertias((joints, speeds) in motion()) {
        let model = ArmModel::panda();
        let ours = model.frames(&joints).coriolis(&model.loaded_links(), &speeds);
        prop_assert!((ours - coriolis(&peer_with_our_inertias(), joints, speeds)).amax() < 1e-9);
    }

    /// The two sets of inertias were identified separately, so they differ.
    #[test]
    fn coriolis_is_near_the_native_models((joints, speeds) in motion()) {
        let model = ArmModel::panda();
        let ours = model.frames(&joints).coriolis(&model.loaded_links(), &speeds);
        let native = coriolis(&Model::native_fer(), joints, speeds);
        prop_assert!((ours - native).norm() < 0.3 + 0.1 * native.norm(), "{ours} against {native}");
    }
}

#[test]
fn the_fr3s_ranges_and_speeds_are_libfrankas() {
    let model = ArmModel::fr3();
    let (min, max) = franka::rate_limiting::JOINT_POSITION_LIMITS;
    assert_eq!(model.joints.map(|joint| joint.range), std::array::from_fn(|i| [min[i], max[i]]));
    for share in [0.0, 0.01, 0.04, 0.5, 0.9, 0.98, 1.0] {
        let joints = Joints::from(min).lerp(&max.into(), share);
        let [down, up] = model.top_speeds(&joints);
        assert!(
            (up - Joints::from(franka::compute_upper_limits_joint_velocity(&joints.into()))).amax()
                < 2e-3
        );
        assert!(
            (down + Joints::from(franka::compute_lower_limits_joint_velocity(&joints.into())))
                .amax()
                < 2e-3
        );
    }
}

//! The arm's inertia, and the velocity-dependent part of its dynamics.

use nalgebra::Vector3;

use crate::{ArmModel, Frames, Inertia, Joints};

/// m/s².
pub const GRAVITY: f64 = 9.81;

impl ArmModel {
    /// The mass matrix times `rates`, with the rotors' inertia. `links` are the [`ArmModel::loaded_links`].
    pub fn mass_times(&self, frames: &Frames, links: &[Inertia; 7], rates: &Joints) -> Joints {
        // Outward: each link's momentum, and its angular momentum about the base's origin.
        let [mut spin, mut velocity, mut origin] = [Vector3::zeros(); 3];
        let momenta = std::array::from_fn(|i| {
            let (frame, link) = (&frames.links[i], &links[i]);
            velocity += spin.cross(&(frame.translation.vector - origin));
            origin = frame.translation.vector;
            spin += frames.axis(i) * rates[i];

            let arm = frame.rotation * link.centre;
            let linear = link.mass * (velocity + spin.cross(&arm));
            let own =
                frame.rotation * (link.tensor * frame.rotation.inverse_transform_vector(&spin));
            (linear, own + (origin + arm).cross(&linear))
        });
        frames.carry(&momenta) + self.per_joint(|joint| joint.armature).component_mul(rates)
    }
}

impl Frames {
    /// Coriolis and centrifugal torques `C(q, dq) dq`: Newton-Euler with no gravity and no joint acceleration.
    pub fn coriolis(&self, links: &[Inertia; 7], speeds: &Joints) -> Joints {
        // Outward: each link's force, and its moment about the base's origin.
        let [mut spin, mut spin_rate, mut acceleration, mut origin] = [Vector3::zeros(); 4];
        let loads: [_; 7] = std::array::from_fn(|i| {
            let (frame, link) = (&self.links[i], &links[i]);
            let step = frame.translation.vector - origin;
            acceleration += spin_rate.cross(&step) + spin.cross(&spin.cross(&step));
            origin = frame.translation.vector;
            let joint_spin = self.axis(i) * speeds[i];
            spin_rate += spin.cross(&joint_spin);
            spin += joint_spin;

            let rotation = frame.rotation.to_rotation_matrix().into_inner();
            let arm = rotation * link.centre;
            let force =
                link.mass * (acceleration + spin_rate.cross(&arm) + spin.cross(&spin.cross(&arm)));
            let momentum = |rate: &Vector3<f64>| rotation * (link.tensor * rotation.tr_mul(rate));
            (
                force,
                momentum(&spin_rate) + spin.cross(&momentum(&spin)) + (origin + arm).cross(&force),
            )
        });
        self.carry(&loads)
    }

    /// The torques that carry the links' weight.
    pub fn gravity(&self, links: &[Inertia; 7]) -> Joints {
        self.carry(&std::array::from_fn(|i| {
            let force = Vector3::z() * links[i].mass * GRAVITY;
            (force, self.links[i].transform_point(&links[i].centre.into()).coords.cross(&force))
        }))
    }

    /// Each joint's share of the links' forces and moments about the base's origin. A joint carries every link beyond it.
    fn carry(&self, loads: &[(Vector3<f64>, Vector3<f64>); 7]) -> Joints {
        let [mut force, mut moment] = [Vector3::zeros(); 2];
        let mut torques = Joints::zeros();
        for i in (0..7).rev() {
            force += loads[i].0;
            moment += loads[i].1;
            torques[i] =
                self.axis(i).dot(&(moment - self.links[i].translation.vector.cross(&force)));
        }
        torques
    }
}

//! The velocity-dependent part of the arm's dynamics.

use nalgebra::Vector3;

use crate::{Frames, Inertia, Joints};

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
            let force = link.mass * (acceleration + spin_rate.cross(&arm) + spin.cross(&spin.cross(&arm)));
            let momentum = |rate: &Vector3<f64>| rotation * (link.tensor * rotation.tr_mul(rate));
            (force, momentum(&spin_rate) + spin.cross(&momentum(&spin)) + (origin + arm).cross(&force))
        });

        // Inward: a joint carries every link beyond it.
        let [mut force, mut moment] = [Vector3::zeros(); 2];
        let mut torques = Joints::zeros();
        for i in (0..7).rev() {
            force += loads[i].0;
            moment += loads[i].1;
            torques[i] = self.axis(i).dot(&(moment - self.links[i].translation.vector.cross(&force)));
        }
        torques
    }
}

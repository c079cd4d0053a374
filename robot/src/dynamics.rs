//! The arm's inertia, and the velocity-dependent part of its dynamics.

use nalgebra::Vector3;

use crate::inertia::Inertia;
use crate::kinematics::Frames;
use crate::model::{ArmModel, Joints};

/// The acceleration of gravity, in m/s².
pub const GRAVITY: f64 = 9.81;

/// A force with its moment, or a momentum with its angular momentum, about the base's origin.
struct SpatialVector {
    linear: Vector3<f64>,
    angular: Vector3<f64>,
}

impl ArmModel {
    /// Gives the mass matrix times `rates`, with the rotors' inertia. `links` are the
    /// [`ArmModel::loaded_links`].
    pub fn mass_times(&self, frames: &Frames, links: &[Inertia; 7], rates: &Joints) -> Joints {
        let mut origin = Vector3::zeros();
        let mut velocity = Vector3::zeros();
        let mut angular_velocity = Vector3::zeros();
        let momenta = std::array::from_fn(|i| {
            let frame = &frames.links[i];
            let link = &links[i];

            // Carry the motion outward to this link's origin, and add its joint's.
            velocity += angular_velocity.cross(&(frame.translation.vector - origin));
            origin = frame.translation.vector;
            angular_velocity += frames.axis(i) * rates[i];

            // Find the link's momentum, and its angular momentum about the base's origin.
            let lever = frame.rotation * link.centre;
            let linear = link.mass * (velocity + angular_velocity.cross(&lever));
            let in_link_frame = frame.rotation.inverse_transform_vector(&angular_velocity);
            let about_centre = frame.rotation * (link.tensor * in_link_frame);
            SpatialVector { linear, angular: about_centre + (origin + lever).cross(&linear) }
        });
        let rotors = self.per_joint(|joint| joint.armature).component_mul(rates);
        frames.project_onto_joints(&momenta) + rotors
    }
}

impl Frames {
    /// Gives the Coriolis and centrifugal torques `C(q, dq) dq`, by Newton-Euler with no gravity
    /// and no joint acceleration.
    pub fn coriolis(&self, links: &[Inertia; 7], velocities: &Joints) -> Joints {
        let mut origin = Vector3::zeros();
        let mut acceleration = Vector3::zeros();
        let mut angular_velocity = Vector3::zeros();
        let mut angular_acceleration = Vector3::zeros();
        let loads = std::array::from_fn(|i| {
            let frame = &self.links[i];
            let link = &links[i];

            // Carry the acceleration outward to this link's origin.
            let step = frame.translation.vector - origin;
            acceleration +=
                angular_acceleration.cross(&step) + centripetal(&angular_velocity, &step);
            origin = frame.translation.vector;

            // Add the turning of its joint.
            let joint_velocity = self.axis(i) * velocities[i];
            angular_acceleration += angular_velocity.cross(&joint_velocity);
            angular_velocity += joint_velocity;

            // Newton's law gives the force at the centre of mass.
            let rotation = frame.rotation.to_rotation_matrix().into_inner();
            let lever = rotation * link.centre;
            let centre_acceleration = acceleration
                + angular_acceleration.cross(&lever)
                + centripetal(&angular_velocity, &lever);
            let force = link.mass * centre_acceleration;

            // Euler's law gives the moment about it.
            let inertia_times =
                |rate: &Vector3<f64>| rotation * (link.tensor * rotation.tr_mul(rate));
            let gyroscopic = angular_velocity.cross(&inertia_times(&angular_velocity));
            let about_centre = inertia_times(&angular_acceleration) + gyroscopic;
            SpatialVector { linear: force, angular: about_centre + (origin + lever).cross(&force) }
        });
        self.project_onto_joints(&loads)
    }

    /// Gives the torques that carry the links' weight.
    pub fn gravity(&self, links: &[Inertia; 7]) -> Joints {
        let loads = std::array::from_fn(|i| {
            let force = Vector3::z() * links[i].mass * GRAVITY;
            let centre = self.links[i].transform_point(&links[i].centre.into());
            SpatialVector { linear: force, angular: centre.coords.cross(&force) }
        });
        self.project_onto_joints(&loads)
    }

    /// Gives each joint's share of the links' loads. A joint carries every link beyond it.
    fn project_onto_joints(&self, loads: &[SpatialVector; 7]) -> Joints {
        let mut force = Vector3::zeros();
        let mut moment = Vector3::zeros();
        let mut torques = Joints::zeros();
        for i in (0..7).rev() {
            force += loads[i].linear;
            moment += loads[i].angular;
            let about_joint = moment - self.links[i].translation.vector.cross(&force);
            torques[i] = self.axis(i).dot(&about_joint);
        }
        torques
    }
}

/// Gives the centripetal acceleration `ω × (ω × r)` at the end of a lever.
fn centripetal(angular_velocity: &Vector3<f64>, lever: &Vector3<f64>) -> Vector3<f64> {
    angular_velocity.cross(&angular_velocity.cross(lever))
}

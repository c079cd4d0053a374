//! Reads contact forces and overlaps out of rapier.

use std::collections::BTreeMap;

use nalgebra::Vector3;
use rapier3d::prelude::{ContactPair, PhysicsWorld};

use super::colliders::Owner;
use super::convert;

/// One point at which the arm touched a body in the last step.
pub struct ArmContact {
    /// The index of the arm's part.
    pub part: usize,
    /// The index of the scenario's body.
    pub body: usize,
    /// The point in the base frame.
    pub point: Vector3<f64>,
    /// The force on the body, in N.
    pub force: Vector3<f64>,
}

/// Two things that are inside each other.
pub(crate) struct Overlap {
    /// The two in ascending order, so that a part of the arm comes before a body.
    pub owners: [Owner; 2],
    /// The depth, in m.
    pub depth: f64,
}

fn owners(physics: &PhysicsWorld, pair: &ContactPair) -> [Owner; 2] {
    [pair.collider1, pair.collider2].map(|collider| physics.colliders[collider].user_data.into())
}

/// Calls `visit` with each contact between the arm and a body in the last step.
pub fn for_each_arm_contact(physics: &PhysicsWorld, mut visit: impl FnMut(ArmContact)) {
    let period = physics.integration_parameters.dt;
    for pair in physics.contact_pairs().filter(|pair| pair.has_any_active_contact()) {
        // The sign turns a force on the second collider into the force on the body.
        let (part, body, sign) = match owners(physics, pair) {
            [Owner::Arm(part), Owner::Body(body)] => (part, body, 1.0),
            [Owner::Body(body), Owner::Arm(part)] => (part, body, -1.0),
            _ => continue,
        };
        let first_pose = physics.colliders[pair.collider1].position();
        for manifold in pair.solver_manifolds() {
            for solver_contact in manifold.data.solver_contacts.iter() {
                let contact = &manifold.points[solver_contact.contact_indices()[0] as usize];

                // The normal points from the first collider to the second, and friction is stored
                // as it acts on the first.
                let impulse = manifold.data.normal * contact.data.warmstart_impulse
                    - contact.data.warmstart_tangent_world;
                let point = convert::from_vector(first_pose * contact.local_p1);
                let force = convert::from_vector(impulse * (sign / period));
                visit(ArmContact { part, body, point, force });
            }
        }
    }
}

/// The sums over the contacts between one part and one body, each weighted by its force's size.
#[derive(Default)]
struct ContactSums {
    weight: f64,
    weighted_point: Vector3<f64>,
    force: Vector3<f64>,
}

/// Gives the middle of the contacts by force and the whole force on the body, for each part and
/// body that touch.
pub fn resultants(physics: &PhysicsWorld) -> Vec<[Vector3<f64>; 2]> {
    let mut sums_by_pair = BTreeMap::<_, ContactSums>::new();
    for_each_arm_contact(physics, |ArmContact { part, body, point, force }| {
        let sums = sums_by_pair.entry((part, body)).or_default();
        sums.weight += force.norm();
        sums.weighted_point += point * force.norm();
        sums.force += force;
    });
    sums_by_pair
        .into_values()
        .filter(|sums| sums.weight > 0.0)
        .map(|sums| [sums.weighted_point / sums.weight, sums.force])
        .collect()
}

/// Finds each pair of colliders that overlap as things stand.
pub(super) fn overlaps(physics: &mut PhysicsWorld) -> Vec<Overlap> {
    physics.detect_collisions(&(), &());
    let mut overlaps = Vec::new();
    for pair in physics.contact_pairs() {
        let Some((_, deepest)) = pair.find_deepest_contact() else { continue };
        let depth = -f64::from(deepest.dist);
        if depth > 0.0 {
            let mut owners = owners(physics, pair);
            owners.sort();
            overlaps.push(Overlap { owners, depth });
        }
    }
    overlaps
}

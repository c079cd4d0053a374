//! Reads contact forces and overlaps out of rapier.

use nalgebra::Vector3;
use rapier3d::prelude::ContactPair;

use super::{Owner, World, convert};

impl World {
    fn owners(&self, pair: &ContactPair) -> [Owner; 2] {
        [pair.collider1, pair.collider2]
            .map(|collider| self.physics.colliders[collider].user_data.into())
    }

    /// Calls `visit` with the arm's part, the body, the point, and the force on the body, for each contact of the last step.
    pub(super) fn for_each_arm_contact(
        &self,
        mut visit: impl FnMut(usize, usize, Vector3<f64>, Vector3<f64>),
    ) {
        let period = self.physics.integration_parameters.dt;
        for pair in self.physics.contact_pairs().filter(|pair| pair.has_any_active_contact()) {
            let (part, body, sign) = match self.owners(pair) {
                [Owner::Arm(part), Owner::Body(body)] => (part, body, 1.0),
                [Owner::Body(body), Owner::Arm(part)] => (part, body, -1.0),
                _ => continue,
            };
            let first = self.physics.colliders[pair.collider1].position();
            for manifold in pair.solver_manifolds() {
                for contact in manifold
                    .data
                    .solver_contacts
                    .iter()
                    .map(|it| &manifold.points[it.contact_indices()[0] as usize])
                {
                    // The normal points from the first collider to the second, and friction is stored as it acts on the first.
                    let impulse = manifold.data.normal * contact.data.warmstart_impulse
                        - contact.data.warmstart_tangent_world;
                    visit(
                        part,
                        body,
                        convert::from_vector(first * contact.local_p1),
                        convert::from_vector(impulse * (sign / period)),
                    );
                }
            }
        }
    }

    /// For each part and body that touch, the middle of their contacts by force, and the whole force on the body.
    pub(crate) fn contacts(&self) -> Vec<[Vector3<f64>; 2]> {
        let mut sums = std::collections::BTreeMap::<_, (f64, Vector3<f64>, Vector3<f64>)>::new();
        self.for_each_arm_contact(|part, body, point, force| {
            let (weight, middle, whole) = sums.entry((part, body)).or_default();
            (*weight, *middle, *whole) =
                (*weight + force.norm(), *middle + point * force.norm(), *whole + force);
        });
        sums.into_values()
            .filter(|it| it.0 > 0.0)
            .map(|(weight, middle, whole)| [middle / weight, whole])
            .collect()
    }

    /// Each pair that overlaps as things stand, with the depth.
    pub(crate) fn overlaps(&mut self) -> Vec<([Owner; 2], f64)> {
        self.physics.detect_collisions(&(), &());
        let depth = |pair: &ContactPair| {
            Some((self.owners(pair), -f64::from(pair.find_deepest_contact()?.1.dist)))
        };
        self.physics.contact_pairs().filter_map(depth).filter(|(_, depth)| *depth > 0.0).collect()
    }
}

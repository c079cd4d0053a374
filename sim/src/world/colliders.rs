//! Gives rigid bodies their colliders, and says what each belongs to and collides with.

use rapier3d::prelude::{ColliderBuilder, Group, InteractionGroups, PhysicsWorld, RigidBodyHandle};
use showhow_robot::Pose;
use showhow_scenarios::arm;

use super::convert;
use super::solids::Solid;

/// The number of the mechanism that is the arm. The scene's mechanisms follow it.
pub const ARM_MECHANISM: usize = 0;

/// What a collider belongs to. It is stored as the collider's user data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Owner {
    /// An index into [`arm::PARTS`].
    Arm(usize),
    /// An index into the scenario's bodies.
    Body(usize),
}

impl From<Owner> for u128 {
    fn from(owner: Owner) -> Self {
        match owner {
            Owner::Arm(part) => part as u128,
            Owner::Body(index) => (arm::PARTS.len() + index) as u128,
        }
    }
}

impl From<u128> for Owner {
    fn from(user_data: u128) -> Self {
        let number = user_data as usize;
        match number.checked_sub(arm::PARTS.len()) {
            Some(index) => Self::Body(index),
            None => Self::Arm(number),
        }
    }
}

/// Gives the groups that keep the parts of one mechanism, such as the arm, from colliding with each
/// other.
///
/// Saying so by groups spares rapier the contact search. Beyond 30 mechanisms there are no groups
/// left, and only the contacts are dropped.
fn collision_groups(mechanism: Option<usize>) -> InteractionGroups {
    match mechanism {
        Some(number) if number < 31 => InteractionGroups::all()
            .with_memberships(Group::from_bits_retain(1 << number))
            .with_filter(Group::from_bits_retain(!(1 << number))),
        _ => InteractionGroups::all().with_memberships(Group::GROUP_32),
    }
}

/// Attaches `solids` to `rigid_body` at `offset`, as massless colliders.
pub(super) fn add_colliders(
    world: &mut PhysicsWorld,
    rigid_body: RigidBodyHandle,
    offset: &Pose,
    solids: &[Solid],
    owner: Owner,
    mechanism: Option<usize>,
) {
    for solid in solids {
        let collider = ColliderBuilder::new(solid.shape.clone())
            .position(convert::pose(&(offset * solid.pose)))
            .density(0.0)
            .friction(solid.friction)
            .collision_groups(collision_groups(mechanism))
            .user_data(owner.into());
        world.insert_collider(collider, Some(rigid_body));
    }
}

//! The mechanics of teleoperation with a SpaceMouse.

use nalgebra::{Matrix6, Vector6};
use showhow_base::Random;
use showhow_robot::trajectory::MINIMUM_JERK_PEAK_SPEED;
use showhow_robot::{Command, Delta, Pose, Setup};
use showhow_scenarios::OperatorProfile;
use showhow_teach::{SpaceMouseMapping, SpaceMouseReading};

use super::interface::{Intent, Mechanics, Reach};

/// A SpaceMouse reports whole numbers up to this.
const FULL_COUNTS: f64 = 350.0;

/// A sprung puck whose deflection is a rate.
pub struct Puck {
    profile: OperatorProfile,
    /// The action period, in s.
    period: f64,
    /// The time by which the arm trails its target, in s.
    arm_lag: f64,
    /// Each column is the deflection that a push along one axis causes.
    cross_talk: Matrix6<f64>,
    mapping: SpaceMouseMapping,
}

impl Puck {
    pub fn new(setup: &Setup, profile: &OperatorProfile, random: &mut Random) -> Self {
        let cross_talk = Matrix6::from_fn(|row, column| {
            if row == column { 1.0 } else { profile.cross_talk * random.normal() }
        });
        Self {
            profile: profile.clone(),
            period: setup.action_period,
            arm_lag: setup.gains.lag(),
            cross_talk,
            mapping: SpaceMouseMapping::new(setup.action_period, setup.limits),
        }
    }
}

impl Mechanics for Puck {
    fn lag(&self) -> f64 {
        self.arm_lag
    }

    fn refractory_period(&self) -> f64 {
        self.profile.rate_refractory
    }

    fn feasible_reach(&mut self, wanted: Delta, _: &Delta, random: &mut Random) -> Option<Reach> {
        // A person works only a few axes at once. Round the profile's mean number at random.
        let axis_count = (self.profile.axes_at_once + (random.symmetric() + 1.0) / 2.0) as usize;

        // Keep the axes that would take longest at full deflection.
        let times: Vector6<f64> = wanted.abs().component_div(&SpaceMouseMapping::FULL_RATE);
        let rank = |axis: usize| times.iter().filter(|&&other| other > times[axis]).count();
        let amplitude =
            Delta::from_fn(|axis, _| if rank(axis) < axis_count { wanted[axis] } else { 0.0 });

        // The submovement's peak speed must not need more than full deflection.
        Some(Reach { amplitude, min_duration: times.max() * MINIMUM_JERK_PEAK_SPEED })
    }

    fn command(&mut self, intent: &Intent, measured: &Pose, _: &mut Random) -> Command {
        let rates = (intent.step / self.period).component_div(&SpaceMouseMapping::FULL_RATE);
        let deflection = self.cross_talk * rates.map(past_dead_zone);
        let axes = SpaceMouseMapping::swap_axes(&deflection).map(quantise);
        self.mapping.command(&SpaceMouseReading { axes, gripper: intent.gripper }, measured)
    }
}

/// Gives the push for a share of the full rate. A practised hand pushes through the dead zone.
fn past_dead_zone(rate: f64) -> f64 {
    if rate == 0.0 {
        return 0.0;
    }
    rate * (1.0 - SpaceMouseMapping::DEAD_ZONE) + rate.signum() * SpaceMouseMapping::DEAD_ZONE
}

/// Rounds a deflection to one that the device can report.
fn quantise(deflection: f64) -> f64 {
    (deflection.clamp(-1.0, 1.0) * FULL_COUNTS).round() / FULL_COUNTS
}

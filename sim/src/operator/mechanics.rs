//! How an intended motion reaches the arm. This is all that differs between modalities.

use nalgebra::{Vector3, Vector6};
use showhow_base::Random;
use showhow_robot::{Command, Delta, Gripper, Motion, Pose, pose};
use showhow_scenarios::{Modality, OperatorProfile};
use showhow_teach::{SpaceMouseMapping, SpaceMouseReading, VrMapping, VrReading};

use super::motor::PEAK_SPEED;
use crate::Handle;

/// A SpaceMouse reports whole numbers up to this.
const SPACEMOUSE_COUNTS: f64 = 350.0;

/// What the operator does in one action period.
pub struct Intent {
    pub step: Delta,
    pub tremor: Vector3<f64>,
    pub at_rest: bool,
    pub gripper: Gripper,
}

pub trait Mechanics: Send {
    /// The time by which the operator has learned that the arm trails them.
    fn lag(&self) -> f64;
    /// The least time between submovements.
    fn refractory(&self) -> f64;
    /// The part of `wanted` that one submovement can do, and the least time that it takes. `None` while busy.
    fn feasible(
        &mut self,
        wanted: Delta,
        remaining: &Delta,
        random: &mut Random,
    ) -> Option<(Delta, f64)>;
    fn express(&mut self, intent: &Intent, measured: &Pose, random: &mut Random) -> Command;
}

pub fn of(
    modality: Modality,
    handle: &Handle,
    profile: &OperatorProfile,
    random: &mut Random,
) -> Box<dyn Mechanics> {
    let (profile, setup) = (profile.clone(), &handle.blueprint.setup);
    let (period, arm_lag) = (setup.action_period, setup.gains.lag());
    match modality {
        Modality::Kinesthetic => Box::new(Guiding { handle: handle.clone(), profile, period }),
        Modality::Vr => {
            let scale = 1.0 + profile.tracking_scale_error * random.normal();
            let (mapping, hand, clutch) = (VrMapping::default(), Pose::identity(), Clutch::Held);
            Box::new(Controller { profile, period, arm_lag, scale, mapping, hand, clutch })
        }
        Modality::Spacemouse => {
            let leaks = nalgebra::Matrix6::from_fn(|row, column| {
                if row == column { 1.0 } else { profile.cross_talk * random.normal() }
            });
            Box::new(Puck {
                mapping: SpaceMouseMapping::new(period, setup.limits),
                profile,
                period,
                arm_lag,
                leaks,
            })
        }
        other => unreachable!("the table of modalities gives `{other}` no simulated operator"),
    }
}

/// A compliant hand on the gravity-compensated arm.
struct Guiding {
    handle: Handle,
    profile: OperatorProfile,
    period: f64,
}

impl Mechanics for Guiding {
    fn lag(&self) -> f64 {
        0.0
    }

    fn refractory(&self) -> f64 {
        self.profile.position_refractory
    }

    fn feasible(&mut self, wanted: Delta, _: &Delta, _: &mut Random) -> Option<(Delta, f64)> {
        Some((wanted, 0.0))
    }

    fn express(&mut self, intent: &Intent, measured: &Pose, _: &mut Random) -> Command {
        let step = intent.step + pose::join(intent.tremor, Vector3::zeros());
        self.handle.guide(&self.profile, measured, step / self.period);
        Command { motion: Motion::Guide, gripper: intent.gripper }
    }
}

enum Clutch {
    Held,
    /// The hand is running out of range, and will let go once it has stopped.
    AtLimit,
    /// Seconds until it is pressed again.
    Released(f64),
}

/// A tracked controller in a hand of limited range.
struct Controller {
    profile: OperatorProfile,
    period: f64,
    arm_lag: f64,
    scale: f64,
    mapping: VrMapping,
    /// From its neutral pose.
    hand: Pose,
    clutch: Clutch,
}

impl Mechanics for Controller {
    fn lag(&self) -> f64 {
        self.arm_lag + self.profile.tracking_latency
    }

    fn refractory(&self) -> f64 {
        self.profile.position_refractory
    }

    fn feasible(
        &mut self,
        wanted: Delta,
        remaining: &Delta,
        _: &mut Random,
    ) -> Option<(Delta, f64)> {
        let Clutch::Held = self.clutch else { return None };
        let planned = pose::difference(&self.hand, &Pose::identity()) + remaining;
        let fits = |share: &f64| {
            let end = planned + wanted * *share;
            pose::linear(&end).norm() <= self.profile.hand_range
                && pose::angular(&end).norm() <= self.profile.wrist_range_deg.to_radians()
        };
        let share = (1..=20).rev().map(|twentieths| f64::from(twentieths) / 20.0).find(fits);
        if share != Some(1.0) {
            self.clutch = Clutch::AtLimit;
        }
        share.map(|share| (wanted * share, 0.0))
    }

    fn express(&mut self, intent: &Intent, measured: &Pose, random: &mut Random) -> Command {
        match self.clutch {
            Clutch::AtLimit if intent.at_rest => {
                (self.clutch, self.hand) =
                    (Clutch::Released(self.profile.reclutch_time), Pose::identity())
            }
            Clutch::Released(left) => {
                self.clutch = if left > self.period {
                    Clutch::Released(left - self.period)
                } else {
                    Clutch::Held
                }
            }
            _ => {}
        }
        self.hand = pose::displace(
            &self.hand,
            &(intent.step + pose::join(intent.tremor, Vector3::zeros())),
        );
        let mut tracked = pose::displace(
            &self.hand,
            &(intent.step * -self.profile.tracking_latency / self.period),
        );
        tracked.translation.vector = tracked.translation.vector * self.scale
            + random.normal3() * self.profile.tracking_jitter;
        let reading = VrReading {
            pose: Some(tracked),
            clutch: !matches!(self.clutch, Clutch::Released(_)),
            gripper: intent.gripper,
        };
        self.mapping.command(&reading, measured)
    }
}

/// A sprung puck whose deflection is a rate.
struct Puck {
    profile: OperatorProfile,
    period: f64,
    arm_lag: f64,
    /// How a push along one axis deflects each.
    leaks: nalgebra::Matrix6<f64>,
    mapping: SpaceMouseMapping,
}

impl Mechanics for Puck {
    fn lag(&self) -> f64 {
        self.arm_lag
    }

    fn refractory(&self) -> f64 {
        self.profile.rate_refractory
    }

    /// Keeps the few axes that have furthest to go.
    fn feasible(&mut self, wanted: Delta, _: &Delta, random: &mut Random) -> Option<(Delta, f64)> {
        let times: Vector6<f64> = wanted.abs().component_div(&SpaceMouseMapping::FULL_RATE);
        let axes = (self.profile.axes_at_once + (random.symmetric() + 1.0) / 2.0) as usize;
        let is_kept =
            |axis: usize| times.iter().filter(|&&other| other > times[axis]).count() < axes;
        Some((
            Delta::from_fn(|axis, _| if is_kept(axis) { wanted[axis] } else { 0.0 }),
            times.max() * PEAK_SPEED,
        ))
    }

    fn express(&mut self, intent: &Intent, measured: &Pose, _: &mut Random) -> Command {
        // A practised hand pushes through the dead zone.
        let past_dead_zone = |rate: f64| {
            if rate == 0.0 {
                0.0
            } else {
                rate * (1.0 - SpaceMouseMapping::DEAD_ZONE)
                    + rate.signum() * SpaceMouseMapping::DEAD_ZONE
            }
        };
        let push = (intent.step / self.period)
            .component_div(&SpaceMouseMapping::FULL_RATE)
            .map(past_dead_zone);
        let axes = SpaceMouseMapping::swap_axes(&(self.leaks * push))
            .map(|axis| (axis.clamp(-1.0, 1.0) * SPACEMOUSE_COUNTS).round() / SPACEMOUSE_COUNTS);
        self.mapping.command(&SpaceMouseReading { axes, gripper: intent.gripper }, measured)
    }
}

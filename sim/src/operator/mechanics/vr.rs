//! The mechanics of teleoperation with a VR controller.

use showhow_base::Random;
use showhow_robot::{Command, Delta, Pose, Setup, pose};
use showhow_scenarios::OperatorProfile;
use showhow_teach::{VrMapping, VrReading};

use super::interface::{Intent, Mechanics, Reach};

enum Clutch {
    Held,
    /// The hand is running out of range, and will let go once it has stopped.
    AtLimit,
    /// The hand is returning to its neutral pose, and presses the clutch again after this time.
    Released {
        seconds_left: f64,
    },
}

/// A tracked controller in a hand of limited range.
pub struct TrackedController {
    profile: OperatorProfile,
    /// The action period, in s.
    period: f64,
    /// The time by which the arm trails its target, in s.
    arm_lag: f64,
    /// The tracked distance for each unit of true distance.
    tracking_scale: f64,
    mapping: VrMapping,
    /// The hand's pose relative to its neutral one.
    hand: Pose,
    clutch: Clutch,
}

impl TrackedController {
    pub fn new(setup: &Setup, profile: &OperatorProfile, random: &mut Random) -> Self {
        Self {
            profile: profile.clone(),
            period: setup.action_period,
            arm_lag: setup.gains.lag(),
            tracking_scale: 1.0 + profile.tracking_scale_error * random.normal(),
            mapping: VrMapping::default(),
            hand: Pose::identity(),
            clutch: Clutch::Held,
        }
    }

    /// Tells whether the hand can be this far from its neutral pose.
    fn is_in_range(&self, offset: &Delta) -> bool {
        pose::linear(offset).norm() <= self.profile.hand_range
            && pose::angular(offset).norm() <= self.profile.wrist_range_deg.to_radians()
    }

    /// Lets go once the hand has stopped at its limit, and presses again when it is back.
    fn update_clutch(&mut self, is_at_rest: bool) {
        match self.clutch {
            Clutch::AtLimit if is_at_rest => {
                self.clutch = Clutch::Released { seconds_left: self.profile.reclutch_time };
                self.hand = Pose::identity();
            }
            Clutch::Released { seconds_left } if seconds_left > self.period => {
                self.clutch = Clutch::Released { seconds_left: seconds_left - self.period };
            }
            Clutch::Released { .. } => self.clutch = Clutch::Held,
            Clutch::Held | Clutch::AtLimit => {}
        }
    }

    /// Gives the hand's pose as the tracker reports it: late, wrongly scaled, and with jitter.
    fn tracked_pose(&self, step: &Delta, random: &mut Random) -> Pose {
        let way_back = step * -self.profile.tracking_latency / self.period;
        let mut tracked = pose::displace(&self.hand, &way_back);
        let jitter = random.normal3() * self.profile.tracking_jitter;
        tracked.translation.vector = tracked.translation.vector * self.tracking_scale + jitter;
        tracked
    }
}

impl Mechanics for TrackedController {
    fn lag(&self) -> f64 {
        self.arm_lag + self.profile.tracking_latency
    }

    fn refractory_period(&self) -> f64 {
        self.profile.position_refractory
    }

    fn feasible_reach(
        &mut self,
        wanted: Delta,
        remaining: &Delta,
        _: &mut Random,
    ) -> Option<Reach> {
        let Clutch::Held = self.clutch else { return None };

        // Find the largest share of the motion, in twentieths, that keeps the hand in range.
        let planned = pose::difference(&self.hand, &Pose::identity()) + remaining;
        let share = (1..=20)
            .rev()
            .map(|twentieths| f64::from(twentieths) / 20.0)
            .find(|&share| self.is_in_range(&(planned + wanted * share)));

        // The rest has to wait until the hand has clutched.
        if share != Some(1.0) {
            self.clutch = Clutch::AtLimit;
        }
        Some(Reach { amplitude: wanted * share?, min_duration: 0.0 })
    }

    fn command(&mut self, intent: &Intent, measured: &Pose, random: &mut Random) -> Command {
        self.update_clutch(intent.is_at_rest);
        self.hand = pose::displace(&self.hand, &intent.step_with_tremor());
        let reading = VrReading {
            pose: Some(self.tracked_pose(&intent.step, random)),
            clutch: !matches!(self.clutch, Clutch::Released { .. }),
            gripper: intent.gripper,
        };
        self.mapping.command(&reading, measured)
    }
}

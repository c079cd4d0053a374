//! How demonstrations are given: the replay, injected noise, and the simulated operator's profile.

use std::path::Path;

use serde::{Deserialize, Serialize};
use showhow_base::checks::{list, within};
use showhow_base::{Described, choice};

use crate::modality::Modality;

choice! {
    /// How a kinesthetic recording becomes actions.
    #[derive(Default)]
    ReplayMethod {
        /// The recorded poses are the targets.
        Pose,
        /// If the recorded poses fail, they are tried once more with the first pass's error added.
        Compensated,
        /// A smooth, force-limited correction is learnt where the arm was in contact.
        #[default]
        Iterative,
        /// The wrench of a wrist sensor is fed forward.
        Force,
    }
}

/// Noise injected while collecting: standard deviations in metres, drawn for each axis and action.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Noise {
    /// The noise that pushes the arm as if its target had moved. The stored actions do not hold it.
    pub system: f64,
    /// The noise that is added to the operator's targets, and stored with them.
    pub action: f64,
}

impl Noise {
    /// Fails on a value that is negative or beyond 5 cm.
    pub fn validate(&self) -> Result<(), String> {
        within("the system noise", self.system, 0.0..=0.05)?;
        within("the action noise", self.action, 0.0..=0.05)
    }
}

/// Declares the profile's numbers, each with its range and, if only one modality uses it, that
/// modality.
macro_rules! profile {
    ($($(#[$doc:meta])* $field:ident: $range:expr $(=> $only:ident)?,)*) => {
        /// The parameters of the simulated operator. The built-in files give the source of each.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct OperatorProfile {
            /// The profile's name, which is stored with each episode.
            pub name: String,
            $($(#[$doc])* pub $field: f64,)*
        }

        impl OperatorProfile {
            /// Sets one number by name, and tells whether that changes demonstrations of this
            /// modality.
            pub fn set(
                &mut self,
                parameter: &str,
                value: f64,
                modality: Modality,
            ) -> Result<bool, String> {
                // Find the field, and the modality that it is limited to, if any.
                let (field, limited_to): (_, &[Modality]) = match parameter {
                    $(stringify!($field) => (&mut self.$field, &[$(Modality::$only)?]),)*
                    _ => {
                        let names = list([$(stringify!($field)),*]);
                        return Err(format!(
                            "`{parameter}` is no parameter of the operator; choose from {names}"
                        ));
                    }
                };

                // Set it, and check its range.
                let applies = limited_to.iter().all(|&only| only == modality);
                let is_changed = applies && *field != value;
                *field = value;
                self.validate()?;
                Ok(is_changed)
            }

            fn validate(&self) -> Result<(), String> {
                $(within(concat!("`", stringify!($field), "`"), self.$field, $range)?;)*
                Ok(())
            }
        }
    };
}

profile! {
    /// The age of what the operator sees, in s.
    visual_delay: 0.0..=1.0,
    /// The time between looks, in s.
    look_interval: 0.02..=2.0,
    /// The error in a judged position across the line of sight, in m.
    lateral_error: 0.0..=0.05,
    /// The error in a judged position along the line of sight, in m.
    depth_error: 0.0..=0.05,
    /// The error in a judged orientation, in degrees.
    angle_error_deg: 0.0..=20.0,
    /// The further error in a judgement, as a share of the distance still to go.
    distance_error: 0.0..=0.5,
    /// The duration of the shortest submovement, in s.
    shortest_move: 0.1..=2.0,
    /// The time that a submovement takes for each square root of a metre, in s.
    move_time: 0.1..=10.0,
    /// The distance that a radian of turn counts as, in m.
    turn_length: 0.01..=1.0,
    /// The spread of the pace from one demonstration to the next, as a share.
    pace_spread: 0.0..=0.5,
    /// The error of a submovement, as a share of its size.
    motor_noise: 0.0..=0.5,
    /// The amplitude of the hand's tremor, in m.
    tremor: 0.0..=0.005,
    /// The frequency of the hand's tremor, in Hz.
    tremor_hz: 1.0..=20.0,
    /// The least time between submovements when controlling position, in s.
    position_refractory: 0.0..=2.0,
    /// The least time between submovements when controlling rate, in s.
    rate_refractory: 0.0..=2.0 => Spacemouse,
    /// The linear stiffness of the hand on the arm, in N/m.
    hand_stiffness: 50.0..=3000.0 => Kinesthetic,
    /// The angular stiffness of the hand on the arm, in Nm/rad.
    wrist_stiffness: 1.0..=60.0 => Kinesthetic,
    /// The hand's damping divided by its stiffness, in s.
    hand_damping_time: 0.01..=0.3 => Kinesthetic,
    /// The force beyond which the hand yields, in N.
    hand_force: 5.0..=100.0 => Kinesthetic,
    /// How far the wrist turns a VR controller from neutral, in degrees.
    wrist_range_deg: 20.0..=180.0 => Vr,
    /// How far the operator's arm carries a VR controller, in m.
    hand_range: 0.05..=2.0 => Vr,
    /// The time to release the clutch, return and press again, in s.
    reclutch_time: 0.1..=5.0 => Vr,
    /// The latency of the VR tracking, in s.
    tracking_latency: 0.0..=0.2 => Vr,
    /// The error of the VR tracking, as a share of the distance moved.
    tracking_scale_error: 0.0..=0.2 => Vr,
    /// The jitter of the VR tracking, in m.
    tracking_jitter: 0.0..=0.01 => Vr,
    /// The number of SpaceMouse axes that one submovement uses. A fraction is the chance of one
    /// more.
    axes_at_once: 1.0..=6.0 => Spacemouse,
    /// The share of a SpaceMouse's deflection that leaks into other axes.
    cross_talk: 0.0..=0.5 => Spacemouse,
}

impl Described for OperatorProfile {
    const KIND: &'static str = "operator profile";
    const BUILT_IN: &'static [(&'static str, &'static str)] = &[
        ("expert", include_str!("../builtin/operators/expert.toml")),
        ("novice", include_str!("../builtin/operators/novice.toml")),
    ];

    fn resolve(&mut self, _: &Path) -> Result<(), String> {
        self.validate()
    }
}

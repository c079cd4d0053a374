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
        /// If that fails, once more with the first pass's error added.
        Compensated,
        /// Learns a smooth, force-limited correction where the arm was in contact.
        #[default]
        Iterative,
        /// Feeds the wrench of a wrist sensor forward.
        Force,
    }
}

/// Noise injected while collecting: standard deviations in metres, drawn for each axis and action.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Noise {
    /// Pushes the arm as if its target had moved this far. The stored actions do not hold it.
    pub system: f64,
    /// Added to the operator's targets, and stored with them.
    pub action: f64,
}

impl Noise {
    /// Fails on a value that is negative or beyond 5 cm.
    pub fn validate(&self) -> Result<(), String> {
        within("the system noise", self.system, 0.0..=0.05).and(within(
            "the action noise",
            self.action,
            0.0..=0.05,
        ))
    }
}

/// Declares the profile's numbers, each with its range and, if only one modality uses it, that modality.
macro_rules! profile {
    ($($(#[$doc:meta])* $field:ident: $range:expr $(=> $only:ident)?,)*) => {
        /// The parameters of the simulated operator. The built-in files give the source of each.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct OperatorProfile {
            /// Stored with each episode.
            pub name: String,
            $($(#[$doc])* pub $field: f64,)*
        }

        impl OperatorProfile {
            /// Sets one number by name, and tells whether that changes demonstrations of this modality.
            pub fn set(&mut self, parameter: &str, value: f64, modality: Modality) -> Result<bool, String> {
                let (field, only): (_, &[Modality]) = match parameter {
                    $(stringify!($field) => (&mut self.$field, &[$(Modality::$only)?]),)*
                    _ => {
                        let names = list([$(stringify!($field)),*]);
                        return Err(format!("`{parameter}` is no parameter of the operator; choose from {names}"));
                    }
                };
                let is_changed = *field != value && only.iter().all(|&it| it == modality);
                *field = value;
                self.validate().map(|()| is_changed)
            }

            fn validate(&self) -> Result<(), String> {
                $(within(concat!("`", stringify!($field), "`"), self.$field, $range)?;)*
                Ok(())
            }
        }
    };
}

profile! {
    /// The age of what the operator sees, s.
    visual_delay: 0.0..=1.0,
    /// Time between looks, s.
    look_interval: 0.02..=2.0,
    /// Error in a judged position across the line of sight, m.
    lateral_error: 0.0..=0.05,
    /// The same along the line of sight, m.
    depth_error: 0.0..=0.05,
    /// Error in a judged orientation.
    angle_error_deg: 0.0..=20.0,
    /// Further error, as a share of the distance still to go.
    distance_error: 0.0..=0.5,
    /// The shortest submovement, s.
    shortest_move: 0.1..=2.0,
    /// Time added for each root of a metre, s.
    move_time: 0.1..=10.0,
    /// The distance that a radian of turn counts as, m.
    turn_length: 0.01..=1.0,
    /// Spread of the pace from one demonstration to the next, as a share.
    pace_spread: 0.0..=0.5,
    /// Error of a submovement, as a share of its size.
    motor_noise: 0.0..=0.5,
    /// Amplitude of the hand's tremor, m.
    tremor: 0.0..=0.005,
    /// Its frequency.
    tremor_hz: 1.0..=20.0,
    /// The least time between submovements when controlling position, s.
    position_refractory: 0.0..=2.0,
    /// The same when controlling rate, s.
    rate_refractory: 0.0..=2.0 => Spacemouse,
    /// Of the hand on the arm, N/m.
    hand_stiffness: 50.0..=3000.0 => Kinesthetic,
    /// Of the hand on the arm, Nm/rad.
    wrist_stiffness: 1.0..=60.0 => Kinesthetic,
    /// Its damping divided by its stiffness, s.
    hand_damping_time: 0.01..=0.3 => Kinesthetic,
    /// The hand yields beyond this, N.
    hand_force: 5.0..=100.0 => Kinesthetic,
    /// How far the wrist turns a VR controller from neutral.
    wrist_range_deg: 20.0..=180.0 => Vr,
    /// How far the arm carries it, m.
    hand_range: 0.05..=2.0 => Vr,
    /// Time to release the clutch, return and press again, s.
    reclutch_time: 0.1..=5.0 => Vr,
    /// Of the VR tracking, s.
    tracking_latency: 0.0..=0.2 => Vr,
    /// Its error, as a share of the distance moved.
    tracking_scale_error: 0.0..=0.2 => Vr,
    /// Its jitter, m.
    tracking_jitter: 0.0..=0.01 => Vr,
    /// SpaceMouse axes that one submovement uses; a fraction is the chance of one more.
    axes_at_once: 1.0..=6.0 => Spacemouse,
    /// Deflection that leaks into other axes, as a share.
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

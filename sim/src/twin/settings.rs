//! The twin's settings.

use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use showhow_base::Seed;
use showhow_robot::{Joints, Payload};

/// What the twin is like when it is switched on.
#[derive(Clone, Debug, PartialEq)]
pub struct TwinSettings {
    /// The address that it listens on. Its ports are fixed, as the arm's are.
    pub host: IpAddr,
    /// The arm's posture. Without one, it is the scenario's home.
    pub joints: Option<Joints>,
    /// What the hand really carries.
    pub payload: Option<Payload>,
    /// What an earlier program has told the arm that it carries.
    pub declared_payload: Option<Payload>,
    /// Whether the hand has measured its travel.
    pub is_hand_homed: bool,
    /// The time from a command to the fingers' first motion, in s. Without one, it is the simulated
    /// hand's.
    pub hand_latency: Option<f64>,
    /// How long the arm's clock has run already.
    pub uptime: Duration,
    /// The simulated seconds for each real one, as far as the computer and the client keep up.
    pub pace: f64,
    /// How long the twin and its clock wait for each command of a motion. A longer wait is a
    /// reflex.
    pub patience: Duration,
    /// The seed of the initial states, the sensors' noise and the simulated operator.
    pub seed: Seed,
}

impl Default for TwinSettings {
    fn default() -> Self {
        Self {
            host: Ipv4Addr::LOCALHOST.into(),
            joints: None,
            payload: None,
            declared_payload: None,
            is_hand_homed: true,
            hand_latency: None,
            uptime: Duration::ZERO,
            pace: 1.0,
            patience: Duration::from_millis(250),
            seed: Seed(0),
        }
    }
}

//! The twin: the simulator behind the Panda's own wire protocol, FCI version 5, and behind that of its hand.
//!
//! It follows the protocol's bytes and their order. Where the firmware's behaviour is not published, it is an assumption.

mod arm;
mod cameras;
mod generator;
mod hand;
mod link;
mod machine;
mod person;
mod request;
mod server;
mod state;

use std::net::{IpAddr, Ipv4Addr};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::Duration;

pub use arm::Mode;
use machine::Machine;
pub use machine::Status;
pub use request::Request;
use server::Server;
use showhow_base::Seed;
use showhow_robot::{Joints, Payload};
use showhow_scenarios::Scenario;
use showhow_teach::TeachError;

/// The time between two states, s.
const TICK: f64 = 1e-3;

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
    /// The time from a command to the fingers' first motion, s. Without one, it is the simulated hand's.
    pub hand_latency: Option<f64>,
    /// How long the arm's clock has run already.
    pub uptime: Duration,
    /// Simulated seconds for each real one, as far as the machine and the client keep up.
    pub pace: f64,
    /// During a motion it waits for each command, and its clock with it. After this long that is a reflex.
    pub patience: Duration,
    /// Decides the initial states, the sensors' noise and the simulated operator.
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

/// What the twin's threads share.
struct Shared {
    machine: Mutex<Machine>,
    is_off: AtomicBool,
}

impl Shared {
    fn machine(&self) -> MutexGuard<'_, Machine> {
        self.machine.lock().expect("no thread panics while stepping")
    }

    fn is_off(&self) -> bool {
        self.is_off.load(Ordering::Relaxed)
    }
}

/// A running twin. Dropping it is like pulling the arm's cable.
pub struct Twin {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
    host: IpAddr,
}

impl Twin {
    /// Switches it on. The receiver gets a line of text for each thing that a person beside the arm would notice.
    pub fn start(
        scenario: &Scenario,
        settings: &TwinSettings,
    ) -> Result<(Self, Receiver<String>), TeachError> {
        let (events, noticed) = mpsc::channel();
        let machine = Machine::new(scenario, settings, events)?;
        let simulator = machine.simulator.clone();
        let shared =
            Arc::new(Shared { machine: Mutex::new(machine), is_off: AtomicBool::new(false) });

        let host = settings.host;
        let taken = |cause| {
            TeachError::Refused(format!(
                "{host}: cannot listen here ({cause}); choose another host, such as 127.0.0.2"
            ))
        };
        let server = Server::bind(settings, shared.clone()).map_err(taken)?;
        let cameras = cameras::Server::bind(host, simulator, shared.clone()).map_err(taken)?;
        let threads =
            vec![std::thread::spawn(|| server.run()), std::thread::spawn(|| cameras.run())];
        Ok((Self { shared, threads, host }, noticed))
    }

    /// A rig file for this twin and its cameras.
    pub fn rig_file(&self) -> String {
        format!(
            "address = \"{}\"\nrealtime = false\n{}",
            self.host,
            cameras::rig_entries(self.host)
        )
    }

    /// Does what a person beside the arm would do.
    pub fn request(&self, request: Request) -> Result<(), TeachError> {
        self.shared.machine().request(request).map_err(TeachError::Refused)
    }

    /// The ground truth now.
    pub fn status(&self) -> Status {
        self.shared.machine().status()
    }

    /// Calls `observer` after every tick, in place of any earlier one. The twin waits for it.
    pub fn watch(&self, observer: impl FnMut(&Status) + Send + 'static) {
        self.shared.machine().observer = Some(Box::new(observer));
    }
}

impl Drop for Twin {
    fn drop(&mut self) {
        self.shared.is_off.store(true, Ordering::Relaxed);
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

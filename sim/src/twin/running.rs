//! Starts and stops the twin's threads.

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};

use showhow_scenarios::Scenario;
use showhow_teach::TeachError;

use super::cameras::{self, CameraServer};
use super::machine::Machine;
use super::request::Request;
use super::server::RobotServer;
use super::settings::TwinSettings;
use super::shared::SharedMachine;
use super::status::Status;

/// A running twin. Dropping it is like pulling the arm's cable.
pub struct Twin {
    shared: Arc<SharedMachine>,
    threads: Vec<JoinHandle<()>>,
    host: IpAddr,
}

impl Twin {
    /// Switches a twin on. The receiver gets a line of text for each thing that a person beside the
    /// arm would notice.
    pub fn start(
        scenario: &Scenario,
        settings: &TwinSettings,
    ) -> Result<(Self, Receiver<String>), TeachError> {
        let (event_sender, events) = mpsc::channel();
        let machine = Machine::new(scenario, settings, event_sender)?;
        let simulator = machine.simulator.clone();
        let shared = Arc::new(SharedMachine::new(machine));

        // Bind every port before any thread starts, so that a failure leaves nothing running.
        let host = settings.host;
        let cannot_listen = |cause| {
            TeachError::Refused(format!(
                "{host}: cannot listen here ({cause}); choose another host, such as 127.0.0.2"
            ))
        };
        let robot = RobotServer::bind(settings, shared.clone()).map_err(cannot_listen)?;
        let cameras = CameraServer::bind(host, simulator, shared.clone()).map_err(cannot_listen)?;

        let threads = vec![thread::spawn(|| robot.run()), thread::spawn(|| cameras.run())];
        Ok((Self { shared, threads, host }, events))
    }

    /// Gives the text of a rig file for this twin and its cameras.
    pub fn rig_file(&self) -> String {
        let cameras = cameras::rig_entries(self.host);
        format!("address = \"{}\"\nrealtime = false\n{cameras}", self.host)
    }

    /// Does what a person beside the arm would do.
    pub fn request(&self, request: Request) -> Result<(), TeachError> {
        self.shared.machine().request(request).map_err(TeachError::Refused)
    }

    /// Gives the ground truth now.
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
        self.shared.switch_off();
        for thread in self.threads.drain(..) {
            drop(thread.join());
        }
    }
}

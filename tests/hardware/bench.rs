//! A twin on a loopback address of its own, with a record of all that its arm does.

use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use showhow::hardware::{Franka, FrankaSettings, RigFile};
use showhow::nalgebra::Vector3;
use showhow::robot::Payload;
use showhow::scenarios::Scenario;
use showhow::sim::twin::{Request, Status, Twin, TwinSettings};

use crate::common::Lab;
use crate::isolation::eventually;

/// A tool that is slower than this is at rest, m/s.
pub const AT_REST: f64 = 0.01;
/// The limits of the manual's first steps.
pub const CAUTIOUS: &str =
    "speed_share = 0.1\nmax_offset = 0.02\nworkspace_min = [0.25, -0.4, 0.2]\n";

pub struct Bench {
    pub twin: Twin,
    pub events: mpsc::Receiver<String>,
    pub host: String,
    pub scenario: Scenario,
    trace: Arc<Mutex<Vec<Status>>>,
}

pub fn load(mass: f64) -> Option<Payload> {
    Some(Payload { mass, centre: Some(Vector3::z() * 0.05) })
}

/// As fast as the machine runs it.
pub fn hurried() -> TwinSettings {
    TwinSettings { pace: 100.0, ..TwinSettings::default() }
}

/// The rig file's limits as TOML, on a kernel that need not be real-time.
pub fn rig(limits: &str) -> RigFile {
    showhow::base::Described::parse(&format!("realtime = false\n{limits}"), "".as_ref()).unwrap()
}

impl Bench {
    pub fn new(scenario: Scenario, settings: TwinSettings) -> Self {
        static TAKEN: AtomicU8 = AtomicU8::new(1);
        let [low, high, ..] = std::process::id().to_le_bytes();
        let host = Ipv4Addr::new(127, high | 1, low, TAKEN.fetch_add(1, Ordering::Relaxed));
        // A busy machine must not trip the reflex for lost commands.
        let settings =
            TwinSettings { host: host.into(), patience: Duration::from_millis(900), ..settings };
        let (twin, events) = Twin::start(&scenario, &settings).unwrap();
        let trace = Arc::new(Mutex::new(Vec::new()));
        let shared = trace.clone();
        twin.watch(move |status| shared.lock().unwrap().push(*status));
        Self { twin, events, host: host.to_string(), scenario, trace }
    }

    pub fn connect(&self, rig: &RigFile) -> Franka {
        Franka::connect(FrankaSettings::new(&self.host, rig, &self.scenario)).unwrap()
    }

    /// A folder whose `rig.toml` has these limits, and names the twin. Its commands take
    /// `--robot franka`.
    pub fn lab(&self, limits: &str) -> Lab {
        let lab = Lab::new();
        std::fs::write(
            lab.path("rig.toml"),
            format!("address = '{}'\nrealtime = false\n{limits}", self.host),
        )
        .unwrap();
        lab
    }

    pub fn request(&self, request: Request) {
        self.twin.request(request).unwrap();
    }

    pub fn now(&self) -> f64 {
        self.twin.status().time
    }

    /// Waits on the twin's clock.
    pub fn wait(&self, seconds: f64) {
        let end = self.now() + seconds;
        while self.now() < end {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// The first status that is as wanted.
    pub fn until(&self, is_wanted: impl Fn(&Status) -> bool) -> Status {
        eventually(|| {
            Some(self.twin.status())
                .filter(&is_wanted)
                .ok_or_else(|| format!("{:?}", self.twin.status()))
        })
    }

    /// A figure of each tick from this time on.
    pub fn series(&self, since: f64, figure: impl Fn(&Status) -> f64) -> Vec<f64> {
        let trace = self.trace.lock().unwrap();
        trace[trace.partition_point(|status| status.time < since)..].iter().map(figure).collect()
    }

    /// The largest of those.
    pub fn most(&self, since: f64, figure: impl Fn(&Status) -> f64) -> f64 {
        self.series(since, figure).into_iter().reduce(f64::max).expect("no tick since then")
    }

    /// Watches for a second, and gives how long after `stop` the tool last moved.
    pub fn stopping_time(&self, stop: f64) -> f64 {
        self.wait(stop + 1.0 - self.now());
        self.most(stop, |status| if status.tool_speed > AT_REST { status.time - stop } else { 0.0 })
    }

    /// Forgets the ticks so far.
    pub fn clear(&self) {
        self.trace.lock().unwrap().clear();
    }
}

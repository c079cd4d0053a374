//! A 3Dconnexion SpaceMouse, through hidraw.

mod puck;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use hidapi::{DeviceInfo, HidApi};
pub use puck::Puck;
use showhow_robot::{Command, Gripper, Setup};
use showhow_teach::{ActionSource, Observation, SpaceMouseMapping, TeachError};

const VENDORS: [u16; 2] = [0x046d, 0x256f];
/// The HID usage page and usage of a SpaceMouse. The same vendors make ordinary mice.
const GENERIC_DESKTOP: u16 = 1;
const MULTI_AXIS_CONTROLLER: u16 = 8;
/// How long one read waits, ms.
const READ_TIMEOUT: i32 = 100;

/// A SpaceMouse whose reports a thread keeps reading, since old ones would make the arm lag.
#[derive(Clone)]
pub struct SpaceMouse {
    /// What the device has reported, or else why it is gone.
    puck: Arc<Mutex<Result<Puck, String>>>,
    opened: Instant,
}

impl SpaceMouse {
    /// Opens the SpaceMouse with this hidraw file, or else the first that is plugged in.
    pub fn open(hidraw: Option<&Path>) -> Result<Self, TeachError> {
        match hidraw {
            Some(path) => Self::open_file(path),
            None => Self::open_first(),
        }
    }

    fn open_file(path: &Path) -> Result<Self, TeachError> {
        let mut file =
            File::open(path).map_err(|cause| refused(format!("{}: {cause}", path.display())))?;
        let read = move |report: &mut [u8]| match file.read(report) {
            Ok(0) => Err("its file has ended".into()),
            other => other.map_err(|cause| cause.to_string()),
        };
        Ok(Self::reading_from(read))
    }

    fn open_first() -> Result<Self, TeachError> {
        // Find the device, and the udev rule that would give access to it.
        let api = HidApi::new()
            .map_err(|cause| refused(format!("none was found ({cause}); plug one in")))?;
        let interfaces = || api.device_list().filter(|info| is_spacemouse(info));
        let first =
            interfaces().next().ok_or_else(|| refused("none was found; plug one in".into()))?;
        let rule = format!(
            r#"KERNEL=="hidraw*", ATTRS{{idVendor}}=="{:04x}", TAG+="uaccess""#,
            first.vendor_id()
        );

        // Behind the Universal Receiver it may report on any of several interfaces, so all are
        // read.
        let mouse = Self::unread();
        for interface in interfaces().filter(|info| info.product_id() == first.product_id()) {
            let device = interface.open_device(&api).map_err(|cause| {
                refused(format!(
                    "{cause}; put `{rule}` into /etc/udev/rules.d/70-spacemouse.rules, and plug \
                     it in again"
                ))
            })?;
            mouse.keep_reading(move |report| {
                device.read_timeout(report, READ_TIMEOUT).map_err(|cause| cause.to_string())
            });
        }
        Ok(mouse)
    }

    /// Makes a SpaceMouse whose reports come from `read`. That gives a report's length, or 0 after
    /// a short wait without one.
    pub fn reading_from(
        read: impl FnMut(&mut [u8]) -> Result<usize, String> + Send + 'static,
    ) -> Self {
        let mouse = Self::unread();
        mouse.keep_reading(read);
        mouse
    }

    fn unread() -> Self {
        Self { puck: Arc::new(Mutex::new(Ok(Puck::default()))), opened: Instant::now() }
    }

    /// Starts a thread that decodes reports, until the device is gone or no longer in use.
    fn keep_reading(
        &self,
        mut read: impl FnMut(&mut [u8]) -> Result<usize, String> + Send + 'static,
    ) {
        let shared = Arc::downgrade(&self.puck);
        let opened = self.opened;
        std::thread::spawn(move || {
            let mut report = [0; 64];
            loop {
                let length = read(&mut report);
                let Some(puck) = shared.upgrade() else { return };
                match (length, &mut *puck.lock().expect("decoding does not panic")) {
                    (Ok(length), Ok(puck)) => {
                        puck.take(&report[..length], opened.elapsed().as_secs_f64())
                    }
                    (Err(cause), puck) => {
                        *puck = Err(cause);
                        return;
                    }
                    (Ok(_), Err(_)) => return,
                }
            }
        });
    }

    /// Tells whether the puck has reported a deflection since it was opened.
    pub fn has_reported(&self) -> bool {
        self.puck.lock().expect("decoding does not panic").as_ref().is_ok_and(|puck| puck.has_moved)
    }

    /// Gives the commands for one attempt on a robot, starting with the fingers open. It fails once
    /// the device is unplugged.
    pub fn source(&self, setup: &Setup) -> Box<dyn ActionSource> {
        Box::new(SpaceMouseSource {
            mouse: self.clone(),
            mapping: SpaceMouseMapping::new(setup.action_period, setup.limits),
        })
    }
}

fn is_spacemouse(info: &DeviceInfo) -> bool {
    VENDORS.contains(&info.vendor_id())
        && info.usage_page() == GENERIC_DESKTOP
        && info.usage() == MULTI_AXIS_CONTROLLER
}

fn refused(cause: String) -> TeachError {
    TeachError::Refused(format!("SpaceMouse: {cause}"))
}

struct SpaceMouseSource {
    mouse: SpaceMouse,
    mapping: SpaceMouseMapping,
}

impl ActionSource for SpaceMouseSource {
    fn next_command(&mut self, observation: &Observation) -> Result<Option<Command>, TeachError> {
        let mut puck = self.mouse.puck.lock().expect("decoding does not panic");
        let gone = |cause: &mut String| {
            TeachError::Refused(format!("the SpaceMouse is gone ({cause}); plug it in again"))
        };
        let puck = puck.as_mut().map_err(gone)?;
        if observation.step == 0 {
            puck.gripper = Gripper::Open;
        }
        let reading = puck.reading(self.mouse.opened.elapsed().as_secs_f64());
        Ok(Some(self.mapping.command(&reading, &observation.robot.pose)))
    }
}

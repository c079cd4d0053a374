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
/// Generic desktop, multi-axis controller. The same vendors make ordinary mice.
const USAGE: [u16; 2] = [1, 8];
/// How long one read waits, ms.
const READ_TIMEOUT: i32 = 100;

/// A SpaceMouse whose reports a thread keeps reading, since old ones would make the arm lag.
#[derive(Clone)]
pub struct SpaceMouse {
    /// Or why it is gone.
    puck: Arc<Mutex<Result<Puck, String>>>,
    opened: Instant,
}

impl SpaceMouse {
    /// The one with this hidraw file, or else the first that is plugged in.
    pub fn open(hidraw: Option<&Path>) -> Result<Self, TeachError> {
        let refused = |cause: String| TeachError::Refused(format!("SpaceMouse: {cause}"));
        if let Some(path) = hidraw {
            let mut file = File::open(path)
                .map_err(|cause| refused(format!("{}: {cause}", path.display())))?;
            let read = move |report: &mut [u8]| match file.read(report) {
                Ok(0) => Err("its file has ended".into()),
                other => other.map_err(|cause| cause.to_string()),
            };
            return Ok(Self::reading_from(read));
        }
        let api = HidApi::new()
            .map_err(|cause| refused(format!("none was found ({cause}); plug one in")))?;
        let is_one = |it: &&DeviceInfo| {
            VENDORS.contains(&it.vendor_id()) && [it.usage_page(), it.usage()] == USAGE
        };
        let first = api
            .device_list()
            .find(is_one)
            .ok_or_else(|| refused("none was found; plug one in".into()))?;
        let rule = format!(
            r#"KERNEL=="hidraw*", ATTRS{{idVendor}}=="{:04x}", TAG+="uaccess""#,
            first.vendor_id()
        );

        // Behind the Universal Receiver it may report on any of several interfaces, so all are read.
        let mouse = Self::unread();
        for interface in
            api.device_list().filter(is_one).filter(|it| it.product_id() == first.product_id())
        {
            let device = interface.open_device(&api).map_err(|cause| {
                refused(format!(
                    "{cause}; put `{rule}` into /etc/udev/rules.d/70-spacemouse.rules, and plug it in again"
                ))
            })?;
            mouse.keep_reading(move |report| {
                device.read_timeout(report, READ_TIMEOUT).map_err(|it| it.to_string())
            });
        }
        Ok(mouse)
    }

    /// One whose reports come from `read`. That gives a report's length, or 0 after a short wait without one.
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

    fn keep_reading(
        &self,
        mut read: impl FnMut(&mut [u8]) -> Result<usize, String> + Send + 'static,
    ) {
        let (shared, opened, mut report) = (Arc::downgrade(&self.puck), self.opened, [0; 64]);
        std::thread::spawn(move || {
            while let (length, Some(puck)) = (read(&mut report), shared.upgrade()) {
                match (length, &mut *puck.lock().expect("decoding does not panic")) {
                    (Ok(length), Ok(puck)) => {
                        puck.take(&report[..length], opened.elapsed().as_secs_f64())
                    }
                    (Err(cause), puck) => return *puck = Err(cause),
                    (Ok(_), Err(_)) => return,
                }
            }
        });
    }

    /// Whether the puck has reported a deflection since it was opened.
    pub fn has_reported(&self) -> bool {
        self.puck.lock().expect("decoding does not panic").as_ref().is_ok_and(|puck| puck.has_moved)
    }

    /// Commands for one attempt on a robot, starting with the fingers open. It fails once the device is unplugged.
    pub fn source(&self, setup: &Setup) -> Box<dyn ActionSource> {
        Box::new(Source {
            mouse: self.clone(),
            mapping: SpaceMouseMapping::new(setup.action_period, setup.limits),
        })
    }
}

struct Source {
    mouse: SpaceMouse,
    mapping: SpaceMouseMapping,
}

impl ActionSource for Source {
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

//! From a SpaceMouse's HID reports to its readings.

use nalgebra::Vector6;
use showhow_robot::Gripper;
use showhow_teach::SpaceMouseReading;

/// The report of a full deflection.
const FULL: f64 = 350.0;
/// A deflected puck reports all the time, so a deflection that is older than this is gone, s.
const SILENCE: f64 = 0.1;

/// The last report of three axes: either the translation or the rotation.
#[derive(Clone, Copy, Debug, Default)]
struct Deflection {
    counts: [i16; 3],
    /// The time of the report, in s.
    time: f64,
}

impl Deflection {
    fn decode(bytes: &[u8], time: f64) -> Self {
        let count = |axis: usize| i16::from_le_bytes([bytes[2 * axis], bytes[2 * axis + 1]]);
        Self { counts: std::array::from_fn(count), time }
    }

    /// Gives each axis from -1 to 1, or zeros if the report is too old at `time`.
    fn axes(&self, time: f64) -> [f64; 3] {
        if time - self.time <= SILENCE {
            self.counts.map(|count| (f64::from(count) / FULL).clamp(-1.0, 1.0))
        } else {
            [0.0; 3]
        }
    }
}

/// What a SpaceMouse has reported.
#[derive(Clone, Debug, Default)]
pub struct Puck {
    translation: Deflection,
    rotation: Deflection,
    buttons: u8,
    /// The state of the fingers. Each press of one of the first eight buttons toggles it.
    pub(super) gripper: Gripper,
    /// Whether any report has held a deflection.
    pub(super) has_moved: bool,
}

impl Puck {
    /// Takes a report that came at `time`, in seconds. One of an unknown number or length is
    /// ignored.
    pub fn take(&mut self, report: &[u8], time: f64) {
        match *report {
            [1, ref bytes @ ..] if bytes.len() == 12 => {
                self.translation = Deflection::decode(bytes, time);
                self.rotation = Deflection::decode(&bytes[6..], time);
            }
            [1, ref bytes @ ..] if bytes.len() == 6 => {
                self.translation = Deflection::decode(bytes, time)
            }
            [2, ref bytes @ ..] if bytes.len() == 6 => {
                self.rotation = Deflection::decode(bytes, time)
            }
            [3, buttons, ..] => {
                if buttons & !self.buttons != 0 {
                    self.gripper = self.gripper.toggled();
                }
                self.buttons = buttons;
            }
            _ => {}
        }
        self.has_moved |= self.translation.counts != [0; 3] || self.rotation.counts != [0; 3];
    }

    /// Gives the state at `time`.
    pub fn reading(&self, time: f64) -> SpaceMouseReading {
        let axes = [self.translation.axes(time), self.rotation.axes(time)];
        SpaceMouseReading {
            axes: Vector6::from_column_slice(axes.as_flattened()),
            gripper: self.gripper,
        }
    }
}

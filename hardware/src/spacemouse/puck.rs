//! From a SpaceMouse's HID reports to its readings.

use nalgebra::Vector6;
use showhow_robot::Gripper;
use showhow_teach::SpaceMouseReading;

/// The report of a full deflection.
const FULL: f64 = 350.0;
/// A deflected puck reports all the time, so a deflection that is older than this is gone, s.
const SILENCE: f64 = 0.1;

/// What a SpaceMouse has reported.
#[derive(Clone, Debug, Default)]
pub struct Puck {
    /// Translation and rotation, each with the time of its report.
    parts: [([i16; 3], f64); 2],
    buttons: u8,
    /// Each press of one of the first eight buttons changes it.
    pub(super) gripper: Gripper,
    /// Whether any report has held a deflection.
    pub(super) has_moved: bool,
}

impl Puck {
    /// Takes a report that came at `time`, in seconds. One of an unknown number or length is ignored.
    pub fn take(&mut self, report: &[u8], time: f64) {
        let part = |bytes: &[u8]| {
            (std::array::from_fn(|at| i16::from_le_bytes([bytes[2 * at], bytes[2 * at + 1]])), time)
        };
        match *report {
            [1, ref both @ ..] if both.len() == 12 => self.parts = [part(both), part(&both[6..])],
            [number @ (1 | 2), ref one @ ..] if one.len() == 6 => {
                self.parts[usize::from(number) - 1] = part(one)
            }
            [3, buttons, ..] => {
                if buttons & !self.buttons != 0 {
                    self.gripper = self.gripper.toggled();
                }
                self.buttons = buttons;
            }
            _ => {}
        }
        self.has_moved |= self.parts.iter().any(|(counts, _)| *counts != [0; 3]);
    }

    /// Its state at `time`.
    pub fn reading(&self, time: f64) -> SpaceMouseReading {
        let axis = |axis: usize, _| match self.parts[axis / 3] {
            (counts, reported) if time - reported <= SILENCE => {
                (f64::from(counts[axis % 3]) / FULL).clamp(-1.0, 1.0)
            }
            _ => 0.0,
        };
        SpaceMouseReading { axes: Vector6::from_fn(axis), gripper: self.gripper }
    }
}

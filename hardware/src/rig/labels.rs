//! The keys with which the person labels an attempt.

use showhow_robot::Gripper;
use showhow_teach::Progress;

/// The keys that toggle the fingers.
pub const FINGER_KEYS: [char; 2] = [' ', 'b'];

/// What the person has said about the attempt in progress.
#[derive(Clone, Copy, Default)]
pub struct OperatorLabels {
    pub progress: Progress,
    /// Whether the person has ended the attempt.
    pub is_decided: bool,
    /// The state of the fingers, as the last command or finger key has left it.
    pub gripper: Gripper,
}

impl OperatorLabels {
    /// Applies one key, in a task of `stage_count` stages. A key without a meaning is ignored.
    pub fn apply_key(&mut self, key: char, stage_count: usize) {
        match key {
            'n' => {
                self.progress.stages = stage_count;
                self.is_decided = true;
            }
            'r' | 'f' => {
                self.progress.failed = true;
                self.is_decided = true;
            }
            _ if FINGER_KEYS.contains(&key) => self.gripper = self.gripper.toggled(),
            _ => {
                if let Some(digit) = key.to_digit(10) {
                    self.progress.stages = stage_count.min(digit as usize);
                }
            }
        }
    }
}

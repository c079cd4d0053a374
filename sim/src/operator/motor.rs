//! Movement as a sum of overlapping minimum-jerk submovements.

use std::collections::VecDeque;

use showhow_robot::Delta;
use showhow_robot::trajectory::minimum_jerk;

/// The motor remembers its own motion for this long, in s.
const MEMORY_TIME: f64 = 2.0;

struct Submovement {
    amplitude: Delta,
    duration: f64,
    /// The time since its launch, in s.
    age: f64,
}

impl Submovement {
    fn remaining(&self) -> Delta {
        self.amplitude * (1.0 - minimum_jerk(self.age / self.duration))
    }
}

/// The operator's motor system.
#[derive(Default)]
pub struct Motor {
    active: Vec<Submovement>,
    /// The latest steps, newest first.
    recent: VecDeque<Delta>,
}

impl Motor {
    pub fn launch(&mut self, amplitude: Delta, duration: f64) {
        self.active.push(Submovement { amplitude, duration, age: 0.0 });
    }

    /// Drops what is left of every submovement.
    pub fn halt(&mut self) {
        self.active.clear();
    }

    pub fn is_at_rest(&self) -> bool {
        self.active.is_empty()
    }

    /// Gives the motion that is still to come.
    pub fn remaining(&self) -> Delta {
        self.active.iter().map(Submovement::remaining).sum()
    }

    /// Gives the motion of the last `steps` steps, a fraction of the oldest included.
    pub fn recent(&self, steps: f64) -> Delta {
        self.recent
            .iter()
            .enumerate()
            .map(|(age, step)| step * (steps - age as f64).clamp(0.0, 1.0))
            .sum()
    }

    /// Advances by `period` seconds, and gives the motion in that time.
    pub fn advance(&mut self, period: f64) -> Delta {
        let before = self.remaining();
        for submovement in &mut self.active {
            submovement.age += period;
        }
        self.active.retain(|submovement| submovement.age < submovement.duration);
        let step = before - self.remaining();

        self.recent.push_front(step);
        self.recent.truncate((MEMORY_TIME / period) as usize);
        step
    }
}

#[cfg(test)]
mod tests {
    use showhow_robot::trajectory::MINIMUM_JERK_PEAK_SPEED;

    use super::*;

    #[test]
    fn a_submovement_is_bell_shaped_and_covers_its_amplitude() {
        let mut motor = Motor::default();
        motor.launch(Delta::x(), 1.0);
        let steps: Vec<f64> = (0..101).map(|_| motor.advance(0.01).x).collect();
        assert!(motor.is_at_rest() && (steps.iter().sum::<f64>() - 1.0).abs() < 1e-12);
        assert!((steps[50] / 0.01 - MINIMUM_JERK_PEAK_SPEED).abs() < 1e-2 && steps[0] < 1e-4);
    }
}

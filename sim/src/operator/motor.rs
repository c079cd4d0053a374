//! Movement as a sum of overlapping minimum-jerk submovements.

use std::collections::VecDeque;

use showhow_robot::Delta;
use showhow_robot::trajectory::minimum_jerk;

/// Its peak speed, over its mean speed.
pub const PEAK_SPEED: f64 = 1.875;

struct Submovement {
    amplitude: Delta,
    duration: f64,
    age: f64,
}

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

    /// The motion that is still to come.
    pub fn remaining(&self) -> Delta {
        self.active.iter().map(|it| it.amplitude * (1.0 - minimum_jerk(it.age / it.duration))).sum()
    }

    /// The motion of the last `steps` steps, a fraction of the oldest included.
    pub fn recent(&self, steps: f64) -> Delta {
        self.recent
            .iter()
            .enumerate()
            .map(|(age, step)| step * (steps - age as f64).clamp(0.0, 1.0))
            .sum()
    }

    /// The motion of the next `period` seconds. Two seconds of it are remembered.
    pub fn advance(&mut self, period: f64) -> Delta {
        let before = self.remaining();
        self.active.iter_mut().for_each(|it| it.age += period);
        self.active.retain(|it| it.age < it.duration);
        let step = before - self.remaining();
        self.recent.push_front(step);
        self.recent.truncate((2.0 / period) as usize);
        step
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_submovement_is_bell_shaped_and_covers_its_amplitude() {
        let mut motor = Motor::default();
        motor.launch(Delta::x(), 1.0);
        let steps: Vec<f64> = (0..101).map(|_| motor.advance(0.01).x).collect();
        assert!(motor.is_at_rest() && (steps.iter().sum::<f64>() - 1.0).abs() < 1e-12);
        assert!((steps[50] / 0.01 - PEAK_SPEED).abs() < 1e-2 && steps[0] < 1e-4);
    }
}

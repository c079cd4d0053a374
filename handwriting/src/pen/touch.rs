//! Finds the paper with the arm's own wrench estimate, which is biased and noisy, and so is used
//! only in differences.

use nalgebra::Vector3;
use showhow_base::statistics::mean;

use super::driver::PenDriver;
use super::trajectory::{CLEARANCE, glide};
use crate::error::{HandwritingError, Result};
use crate::writing::RATE;

/// The paper may be this far from the scenario's height, in m.
pub const SEARCH_DEPTH: f64 = 0.025;
/// The speed of the descent, in m/s.
const SPEED: f64 = 0.012;
/// The pen has touched once the force has risen by this much, in N.
const TOUCH_FORCE: f64 = 1.5;
/// The number of actions in one measurement on the way down.
const DESCENT_ACTIONS: usize = 10;
/// The number of actions in one measurement at rest.
const REST_ACTIONS: usize = 80;

/// What the arm measures of the pen.
struct TouchReading {
    /// The downward force, in N.
    force: f64,
    /// The height of the unloaded tip, in m.
    height: f64,
}

/// Gives the height of the paper under the pen: `z + (F_pressed - F_free) / k`. The pen ends just
/// above it.
pub fn find_paper(driver: &mut PenDriver) -> Result<f64> {
    let stiffness = driver.rig.stiffness;

    // Measure the force in the air, and then on the paper.
    let free = measure_at_rest(driver)?;
    descend_until_touch(driver, free.force)?;
    let pressed = measure_at_rest(driver)?;

    // Rise clear of the paper, and measure the bias again where the pen now is.
    let compression = (pressed.force - free.force).max(TOUCH_FORCE) / stiffness;
    let above = driver.target + Vector3::z() * (compression + 2.0 * CLEARANCE);
    measure_along(driver, glide(driver.target, above, REST_ACTIONS / 2))?;
    let lifted = measure_at_rest(driver)?;
    Ok(pressed.height + (pressed.force - lifted.force) / stiffness)
}

/// Lowers the pen until the force rises over `free_force`. If it finds no paper, it goes back up.
fn descend_until_touch(driver: &mut PenDriver, free_force: f64) -> Result<()> {
    let start = driver.target;
    let lowest = driver.rig.centre.z - SEARCH_DEPTH - TOUCH_FORCE / driver.rig.stiffness;
    loop {
        let from = driver.target;
        let descent =
            (1..=DESCENT_ACTIONS).map(|action| from - Vector3::z() * SPEED * action as f64 / RATE);
        if measure_along(driver, descent)?.force - free_force > TOUCH_FORCE {
            return Ok(());
        }
        if driver.target.z < lowest {
            measure_along(driver, glide(driver.target, start, 2 * RATE as usize))?;
            return Err(HandwritingError::Refused(format!(
                "the pen felt no paper down to a height of {lowest:.3} m; lay it under the pen, or \
                 give its height"
            )));
        }
    }
}

fn measure_at_rest(driver: &mut PenDriver) -> Result<TouchReading> {
    measure_along(driver, std::iter::repeat_n(driver.target, REST_ACTIONS))
}

/// Follows `targets`, and gives the mean reading over the later half of them.
fn measure_along(
    driver: &mut PenDriver,
    targets: impl Iterator<Item = Vector3<f64>>,
) -> Result<TouchReading> {
    let rig = driver.rig;
    let mut readings = Vec::new();
    for target in targets {
        let robot = &driver.step(target)?.robot;
        let height = rig.unloaded_tip(&robot.pose).z;
        readings.push(TouchReading { force: -robot.wrench.z, height });
    }
    let settled = &readings[readings.len() / 2..];
    Ok(TouchReading {
        force: mean(settled.iter().map(|reading| reading.force)),
        height: mean(settled.iter().map(|reading| reading.height)),
    })
}

//! Checks a scenario's stages and plan.

use showhow_base::checks::within;

use super::rules::{MAX_LENGTH, Validity, bodies_exist, each_within, ensure, find_body};
use crate::scenario::Scenario;
use crate::task::{Bounds, Check, Stage, Step};

pub(super) fn validate_stage(scenario: &Scenario, stage: &Stage) -> Validity {
    ensure(!stage.when.is_empty(), "`when` is empty")?;
    within("`hold`", stage.hold, 0.0..=scenario.time_limit)?;
    validate_checks(scenario, &stage.when)
}

pub(super) fn validate_step(scenario: &Scenario, step: &Step) -> Validity {
    within("`tolerance`", step.tolerance, 1e-4..=1.0)?;
    within("`tolerance_deg`", step.tolerance_deg, 0.1..=180.0)?;
    within("`pause`", step.pause, 0.0..=scenario.time_limit)?;
    validate_checks(scenario, &step.until)?;

    // A goal must give a whole pose, relative to bodies that exist.
    let Some(goal) = &step.move_to else {
        return ensure(step.until.is_empty(), "`until` needs `move_to`");
    };
    bodies_exist(&scenario.bodies, goal.carry.iter().chain([&goal.body]))?;
    each_within("position", goal.position.as_slice(), -MAX_LENGTH, MAX_LENGTH)?;
    let sine = goal.approach.normalize().cross(&goal.fingers.normalize()).norm();
    ensure(sine > 0.1, "`approach` and `fingers` must be two different directions")
}

pub(super) fn validate_checks(scenario: &Scenario, checks: &[Check]) -> Validity {
    for check in checks {
        bodies_exist(&scenario.bodies, check.bodies())?;
        match check {
            Check::Near { at, within, .. } => {
                each_within("at", at.as_slice(), -MAX_LENGTH, MAX_LENGTH)?;
                each_within("within", &[*within], 1e-4, MAX_LENGTH)?;
            }
            Check::Joint(bounds) => {
                validate_bounds(bounds)?;
                let body = find_body(&scenario.bodies, &bounds.body)?;
                ensure(body.joint.is_some(), &format!("`{}` has no joint", bounds.body))?;
            }
            Check::Height(bounds) | Check::TiltDeg(bounds) => validate_bounds(bounds)?,
            Check::Grasped(_) | Check::Released(_) | Check::Still(_) => {}
        }
    }
    Ok(())
}

fn validate_bounds(bounds: &Bounds) -> Validity {
    let given: Vec<f64> = bounds.min.into_iter().chain(bounds.max).collect();
    ensure(!given.is_empty() && given.is_sorted(), "give `min`, `max`, or both in order")?;
    each_within("min` or `max", &given, -180.0, 180.0)
}

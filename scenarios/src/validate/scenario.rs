//! Checks a scenario as a whole, part by part.

use showhow_base::checks::{distinct, within};
use showhow_robot::Pose;

use super::arm::validate_arm;
use super::body::validate_body;
use super::rules::{Validity, at, bodies_exist, each_within, ensure, find_body};
use super::task::{validate_checks, validate_stage, validate_step};
use crate::scenario::{Scenario, Variation};

const MAX_BODIES: usize = 100;

impl Scenario {
    /// Fails on the first value or name that is wrong, and says where it stands in the file.
    pub(crate) fn validate(&self) -> Validity {
        self.validate_timing()?;
        self.validate_lists()?;
        at("[arm]", validate_arm(&self.arm))?;
        self.validate_cameras()?;

        // Check the scene.
        for (index, body) in self.bodies.iter().enumerate() {
            let earlier = &self.bodies[..index];
            at(format_args!("body `{}`", body.name), validate_body(self, body, earlier))?;
        }

        // Check all that refers to its bodies.
        at("`observe`", bodies_exist(&self.bodies, &self.observe))?;
        at("`fail_when`", validate_checks(self, &self.fail_when))?;
        for variation in &self.variations {
            at("[[vary]]", self.validate_variation(variation))?;
        }
        for stage in &self.stages {
            at(format_args!("stage `{}`", stage.name), validate_stage(self, stage))?;
        }
        for (index, step) in self.plan.iter().enumerate() {
            at(format_args!("plan step {}", index + 1), validate_step(self, step))?;
        }
        Ok(())
    }

    fn validate_timing(&self) -> Validity {
        within("`rate_hz`", self.rate_hz, 5..=200)?;
        within("`physics_hz`", self.physics_hz, 200..=4000)?;
        let is_multiple = self.physics_hz.is_multiple_of(self.rate_hz);
        ensure(is_multiple, "`physics_hz` must be a multiple of `rate_hz`")?;
        within("`time_limit`", self.time_limit, 1.0..=600.0)
    }

    /// Checks the length of each list, and the names in it.
    fn validate_lists(&self) -> Validity {
        within("the number of bodies", self.bodies.len(), 1..=MAX_BODIES)?;
        within("the number of stages", self.stages.len(), 1..=20)?;
        within("the number of plan steps", self.plan.len(), 1..=200)?;
        distinct("scenario", [&self.name])?;
        distinct("stage", self.stages.iter().map(|stage| &stage.name))?;
        distinct("body", self.bodies.iter().map(|body| &body.name))?;
        distinct("observed body", &self.observe)?;
        distinct("varied body", self.variations.iter().flat_map(|variation| &variation.bodies))
    }

    fn validate_cameras(&self) -> Validity {
        at("[view]", self.view.validate())?;
        if let Some(external) = &self.cameras.external {
            at("[cameras.external]", external.validate())?;
        }
        at("[cameras.wrist]", self.cameras.wrist.on(&Pose::identity()).validate())
    }

    fn validate_variation(&self, variation: &Variation) -> Validity {
        each_within("shift", &variation.shift, 0.0, 1.0)?;
        each_within("yaw_deg", &[variation.yaw_deg], 0.0, 180.0)?;
        each_within("beyond", &[variation.beyond], 0.001, 1.0)?;
        ensure(!variation.bodies.is_empty(), "`bodies` is empty")?;

        // Only a body that nothing carries can be displaced.
        for name in &variation.bodies {
            let body = find_body(&self.bodies, name)?;
            ensure(!body.on_tool, &format!("`{name}` moves with the hand"))?;
            let is_root = body.parent.is_none();
            ensure(is_root, &format!("`{name}` moves with its parent, so name that"))?;
        }
        Ok(())
    }
}

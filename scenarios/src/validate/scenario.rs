//! Checks a scenario's values and names, so that nothing later has to.

use nalgebra::Vector3;
use showhow_base::checks::{distinct, list, within};

use crate::{Arm, Body, Check, Geometry, Scenario, Step};

type Verdict = Result<(), String>;

const MAX_BODIES: usize = 100;
/// No length in a table-top scene comes near this, m.
const FAR: f64 = 10.0;

fn ensure(is_sound: bool, cause: &str) -> Verdict {
    if is_sound { Ok(()) } else { Err(cause.into()) }
}

fn each_within(name: &str, values: &[f64], min: f64, max: f64) -> Verdict {
    values.iter().try_for_each(|&value| within(format_args!("`{name}`"), value, min..=max))
}

fn placed(position: &Vector3<f64>, rotation_deg: &Vector3<f64>) -> Verdict {
    each_within("position", position.as_slice(), -FAR, FAR)?;
    each_within("rotation_deg", rotation_deg.as_slice(), -360.0, 360.0)
}

fn at(place: impl std::fmt::Display, verdict: Verdict) -> Verdict {
    verdict.map_err(|cause| format!("{place}: {cause}"))
}

impl Scenario {
    pub(crate) fn validate(&self) -> Verdict {
        within("`rate_hz`", self.rate_hz, 5..=200)?;
        within("`physics_hz`", self.physics_hz, 200..=4000)?;
        ensure(
            self.physics_hz.is_multiple_of(self.rate_hz),
            "`physics_hz` must be a multiple of `rate_hz`",
        )?;
        within("`time_limit`", self.time_limit, 1.0..=600.0)?;
        within("the number of bodies", self.bodies.len(), 1..=MAX_BODIES)?;
        within("the number of stages", self.stages.len(), 1..=20)?;
        within("the number of plan steps", self.plan.len(), 1..=200)?;
        distinct("scenario", [&self.name])?;
        distinct("stage", self.stages.iter().map(|stage| &stage.name))?;
        distinct("body", self.bodies.iter().map(|body| &body.name))?;
        distinct("observed body", &self.observe)?;
        distinct("varied body", self.variations.iter().flat_map(|variation| &variation.bodies))?;
        at("[arm]", arm(&self.arm))?;
        at("[view]", self.view.validate())?;
        at("[cameras.external]", self.cameras.external.map_or(Ok(()), |camera| camera.validate()))?;
        at("[cameras.wrist]", self.cameras.wrist.on(&Default::default()).validate())?;

        for (index, body) in self.bodies.iter().enumerate() {
            at(format_args!("body `{}`", body.name), self.body(body, &self.bodies[..index]))?;
        }
        at("`observe`", self.observe.iter().try_for_each(|name| self.named(name).map(drop)))?;
        at("`fail_when`", self.checks(&self.fail_when))?;
        for variation in &self.variations {
            at("[[vary]]", each_within("shift", &variation.shift, 0.0, 1.0))?;
            at("[[vary]]", each_within("yaw_deg", &[variation.yaw_deg], 0.0, 180.0))?;
            at("[[vary]]", each_within("beyond", &[variation.beyond], 0.001, 1.0))?;
            ensure(!variation.bodies.is_empty(), "[[vary]]: `bodies` is empty")?;
            for name in &variation.bodies {
                let body = self.named(name).map_err(|cause| format!("[[vary]]: {cause}"))?;
                ensure(!body.on_tool, &format!("[[vary]]: `{name}` moves with the hand"))?;
                let is_root = body.parent.is_none();
                ensure(
                    is_root,
                    &format!("[[vary]]: `{name}` moves with its parent, so name that"),
                )?;
            }
        }
        for stage in &self.stages {
            let verdict = ensure(!stage.when.is_empty(), "`when` is empty").and(within(
                "`hold`",
                stage.hold,
                0.0..=self.time_limit,
            ));
            at(format_args!("stage `{}`", stage.name), verdict.and(self.checks(&stage.when)))?;
        }
        self.plan.iter().enumerate().try_for_each(|(index, step)| {
            at(format_args!("plan step {}", index + 1), self.step(step))
        })
    }

    fn named(&self, name: &str) -> Result<&Body, String> {
        let unknown = || {
            format!(
                "there is no body `{name}`; the bodies are {}",
                list(self.bodies.iter().map(|body| &body.name))
            )
        };
        self.bodies.iter().find(|body| body.name == name).ok_or_else(unknown)
    }

    fn checks(&self, checks: &[Check]) -> Verdict {
        for check in checks {
            check.bodies().into_iter().try_for_each(|name| self.named(name).map(drop))?;
            match check {
                Check::Near { at, within, .. } => each_within("at", at.as_slice(), -FAR, FAR)
                    .and(each_within("within", &[*within], 1e-4, FAR))?,
                Check::Joint(bounds) | Check::Height(bounds) | Check::TiltDeg(bounds) => {
                    let given: Vec<f64> = bounds.min.into_iter().chain(bounds.max).collect();
                    ensure(
                        !given.is_empty() && given.is_sorted(),
                        "give `min`, `max`, or both in order",
                    )?;
                    each_within("min` or `max", &given, -180.0, 180.0)?;
                    let lacks_joint = matches!(check, Check::Joint(_))
                        && self.named(&bounds.body)?.joint.is_none();
                    ensure(!lacks_joint, &format!("`{}` has no joint", bounds.body))?;
                }
                Check::Grasped(_) | Check::Released(_) | Check::Still(_) => {}
            }
        }
        Ok(())
    }

    fn step(&self, step: &Step) -> Verdict {
        within("`tolerance`", step.tolerance, 1e-4..=1.0)?;
        within("`tolerance_deg`", step.tolerance_deg, 0.1..=180.0)?;
        within("`pause`", step.pause, 0.0..=self.time_limit)?;
        self.checks(&step.until)?;
        let Some(goal) = &step.move_to else {
            return ensure(step.until.is_empty(), "`until` needs `move_to`");
        };
        goal.carry.iter().chain([&goal.body]).try_for_each(|name| self.named(name).map(drop))?;
        each_within("position", goal.position.as_slice(), -FAR, FAR)?;
        ensure(
            goal.approach.normalize().cross(&goal.fingers.normalize()).norm() > 0.1,
            "`approach` and `fingers` must be two different directions",
        )
    }

    fn body(&self, body: &Body, earlier: &[Body]) -> Verdict {
        placed(&body.position, &body.rotation_deg)?;
        within("the number of shapes", body.shapes.len(), 0..=100)?;
        ensure(
            !body.on_tool || (body.parent.is_none() && body.mass.is_none()),
            "with `on_tool` it is part of the hand, so it has no `parent` and no `mass`",
        )?;
        match &body.parent {
            Some(parent) => {
                self.named(parent)?;
                ensure(
                    earlier.iter().any(|other| &other.name == parent),
                    "its parent must stand before it in the file",
                )?;
            }
            None => ensure(body.joint.is_none(), "a joint needs a `parent`")?,
        }
        ensure(
            body.joint.is_none() || body.mass.is_some(),
            "it has a joint, so it needs a `mass`",
        )?;
        if let Some(mass) = body.mass.filter(|_| self.can_move(body)) {
            within("`mass`", mass, 1e-3..=1e3)?;
            let has_bulk = body.inertia.is_some() || body.shapes.iter().any(|shape| shape.collides);
            ensure(has_bulk, "it can move, so it needs a colliding shape")?;
        }
        if let Some(inertia) = &body.inertia {
            let is_sound = inertia.tensor.norm().is_finite()
                && inertia.tensor.cholesky().is_some()
                && inertia.centre.norm() < FAR;
            ensure(
                is_sound && body.mass == Some(inertia.mass),
                "its inertia must be positive definite, and of its `mass`",
            )?;
        }
        if let Some(joint) = &body.joint {
            within("the length of `axis`", joint.axis.norm(), 1e-3..=1e3)?;
            each_within(
                "friction`, `damping`, `stiffness` or `preload",
                &[joint.friction, joint.damping, joint.stiffness, joint.preload],
                0.0,
                1e5,
            )?;
            ensure(joint.preload == 0.0 || joint.stiffness > 0.0, "`preload` needs `stiffness`")?;
            if let Some([min, max]) = joint.range {
                each_within("range", &[min, max], -100.0, 100.0)?;
                ensure(
                    min <= 0.0 && 0.0 <= max && min < max,
                    "a joint starts at 0, so its `range` must include 0",
                )?;
            }
        }
        for shape in &body.shapes {
            placed(&shape.position, &shape.rotation_deg)?;
            within("`friction`", shape.friction, 0.0..=5.0)?;
            let sizes = match &shape.geometry {
                Geometry::Box(size) => size.as_slice().to_vec(),
                Geometry::Sphere(radius) => vec![*radius],
                Geometry::Cylinder { radius, height } | Geometry::Capsule { radius, height } => {
                    vec![*radius, *height]
                }
                Geometry::Mesh(source) => source.mesh.check().map(|()| Vec::new())?,
            };
            each_within("geometry", &sizes, 1e-4, FAR)?;
        }
        Ok(())
    }
}

fn arm(arm: &Arm) -> Verdict {
    let Arm { home, gains, limits, collision_force, .. } = arm;
    let model = arm.robot_model();
    for (index, (joint, &angle)) in model.joints.iter().zip(home).enumerate() {
        within(
            format_args!("joint {} of `home`", index + 1),
            angle,
            joint.range[0]..=joint.range[1],
        )?;
    }
    each_within("cartesian_stiffness", &gains.cartesian_stiffness, 0.0, 5000.0)?;
    each_within("cartesian_damping", &gains.cartesian_damping, 0.0, 300.0)?;
    each_within("joint_stiffness", gains.joint_stiffness.as_slice(), 0.1, 1000.0)?;
    each_within("joint_damping", gains.joint_damping.as_slice(), 0.0, 50.0)?;
    within("`velocity_feed_forward`", gains.velocity_feed_forward, 0.0..=1.0)?;
    within("`friction_feed_forward`", gains.friction_feed_forward, 0.0..=1.0)?;
    within("`collision_force`", *collision_force, 1.0..=100.0)?;
    within("`max_offset`", limits.max_offset, 0.001..=0.2)?;
    within("`max_turn`", limits.max_turn, 0.01..=1.0)?;
    within("`speed_share`", limits.speed_share, 0.01..=0.9)?;
    within("`joint_margin`", limits.joint_margin, 0.01..=0.5)?;
    each_within(
        "workspace_min` or `workspace_max",
        &[limits.workspace_min.as_slice(), limits.workspace_max.as_slice()].concat(),
        -FAR,
        FAR,
    )?;
    ensure(
        limits.excursion(&model.frames(home).tool).norm() == 0.0,
        "at `home` the tool is outside the workspace",
    )
}

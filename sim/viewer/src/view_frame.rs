//! What the window shows.

use nalgebra::Vector3;
use showhow_dataset::Image;
use showhow_render::Renderer;
use showhow_robot::Pose;
use showhow_scenarios::{Arm, Scenario, SceneState};

/// A joint that is nearer than this to an end of its range gets a warning, rad.
const WARNING_MARGIN: f64 = 0.15;
/// The side of a camera's inset, in pixels.
pub(crate) const INSET: usize = 176;

/// One frame of an episode.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ViewFrame {
    /// Which arm is shown.
    pub arm: Arm,
    /// The arm, and the bodies if they are known. Without it, the pictures fill the window.
    pub scene: Option<SceneState>,
    /// Where the tool is being sent.
    pub target: Option<Pose>,
    /// The point and the force of each contact, as the arm exerts it.
    pub forces: Vec<[Vector3<f64>; 2]>,
    /// Each with its title.
    pub pictures: Vec<(String, Image)>,
    /// Lines of text, such as the task's stage.
    pub notes: Vec<String>,
}

impl ViewFrame {
    /// A scene, with what the scenario's cameras see of it.
    pub fn of(scene: SceneState, scenario: &Scenario, renderer: &Renderer) -> Self {
        let inset = |name: &str| {
            Some((
                name.into(),
                renderer.render(&scene, &scenario.camera(name, &scene)?, [INSET; 2]),
            ))
        };
        Self {
            pictures: Scenario::CAMERAS.into_iter().filter_map(inset).collect(),
            arm: scenario.arm.clone(),
            scene: Some(scene),
            ..Self::default()
        }
    }

    /// Each joint that is near a limit: a warning, and where the joint is.
    pub fn joint_warnings(&self) -> Vec<(String, Vector3<f64>)> {
        let (Some(scene), model) = (&self.scene, self.arm.robot_model()) else { return Vec::new() };
        let links = model.frames(&scene.joints).links;
        let warning = |joint: usize| {
            let ([low, high], angle) = (model.joints[joint].range, scene.joints[joint]);
            let margin = (angle - low).min(high - angle).max(0.0);
            let text =
                format!("Joint {} is {:.0} degrees from its limit", joint + 1, margin.to_degrees());
            (margin < WARNING_MARGIN).then(|| (text, links[joint].translation.vector))
        };
        (0..7).filter_map(warning).collect()
    }
}

/// The line that says how far the task has come.
pub(crate) fn stage_note(scenario: &Scenario, reached: usize) -> String {
    let mark = |(at, stage): (usize, &showhow_scenarios::Stage)| {
        format!("[{}] {}", if at < reached { 'x' } else { ' ' }, stage.name)
    };
    Vec::from_iter(scenario.stages.iter().enumerate().map(mark)).join("  ")
}

/// The words around a moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Caption {
    /// Which episode this is.
    pub heading: String,
    /// What is going on, or what to do.
    pub status: String,
    /// The controls, a line for each group.
    pub keys: String,
    /// The place on the timeline, from 0 to 1, if there is one.
    pub position: Option<f64>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_joint_near_either_limit_gets_a_warning() {
        let (mut joints, model) =
            (showhow_scenarios::Arm::default().home, Arm::default().robot_model());
        (joints[1], joints[5]) = (model.joints[1].range[0] + 0.1, model.joints[5].range[1]);
        let scene = Some(SceneState { joints, gripper_width: 0.0, bodies: Vec::new() });
        let warnings = Vec::from_iter(
            ViewFrame { scene, ..ViewFrame::default() }.joint_warnings().into_iter().map(|it| it.0),
        );
        assert_eq!(
            warnings,
            ["Joint 2 is 6 degrees from its limit", "Joint 6 is 0 degrees from its limit"]
        );
    }
}

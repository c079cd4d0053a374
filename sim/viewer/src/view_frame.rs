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
    /// The pictures, each with its title.
    pub pictures: Vec<(String, Image)>,
    /// Lines of text, such as the task's stage.
    pub notes: Vec<String>,
}

impl ViewFrame {
    /// Makes the frame of a scene, with what the scenario's cameras see of it.
    pub fn of(scene: SceneState, scenario: &Scenario, renderer: &Renderer) -> Self {
        let inset = |name: &str| {
            let camera = scenario.camera(name, &scene)?;
            Some((name.into(), renderer.render(&scene, &camera, [INSET; 2])))
        };
        Self {
            pictures: Scenario::CAMERAS.into_iter().filter_map(inset).collect(),
            arm: scenario.arm.clone(),
            scene: Some(scene),
            ..Self::default()
        }
    }

    /// Gives a warning for each joint that is near a limit.
    pub fn joint_warnings(&self) -> Vec<JointWarning> {
        let Some(scene) = &self.scene else { return Vec::new() };
        let model = self.arm.robot_model();
        let links = model.frames(&scene.joints).links;
        let mut warnings = Vec::new();
        for (joint, &angle) in scene.joints.iter().enumerate() {
            let [low, high] = model.joints[joint].range;
            let margin = (angle - low).min(high - angle).max(0.0);
            if margin < WARNING_MARGIN {
                let degrees = margin.to_degrees();
                warnings.push(JointWarning {
                    text: format!("Joint {} is {degrees:.0} degrees from its limit", joint + 1),
                    position: links[joint].translation.vector,
                });
            }
        }
        warnings
    }
}

/// A warning about a joint that is near a limit.
#[derive(Clone, Debug, PartialEq)]
pub struct JointWarning {
    /// The words that are shown.
    pub text: String,
    /// The joint's position in the base frame, in m.
    pub position: Vector3<f64>,
}

/// Gives the line that says how far the task has come.
pub(crate) fn stage_note(scenario: &Scenario, reached: usize) -> String {
    let mark = |(at, stage): (usize, &showhow_scenarios::Stage)| {
        format!("[{}] {}", if at < reached { 'x' } else { ' ' }, stage.name)
    };
    Vec::from_iter(scenario.stages.iter().enumerate().map(mark)).join("  ")
}

/// The words around a frame.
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
        let mut joints = Arm::default().home;
        let model = Arm::default().robot_model();
        joints[1] = model.joints[1].range[0] + 0.1;
        joints[5] = model.joints[5].range[1];
        let scene = Some(SceneState { joints, gripper_width: 0.0, bodies: Vec::new() });
        let warnings = Vec::from_iter(
            ViewFrame { scene, ..ViewFrame::default() }
                .joint_warnings()
                .into_iter()
                .map(|warning| warning.text),
        );
        assert_eq!(
            warnings,
            ["Joint 2 is 6 degrees from its limit", "Joint 6 is 0 degrees from its limit"]
        );
    }
}

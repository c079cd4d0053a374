//! One episode in memory, and the frames that the window shows of it.

use showhow_base::Seed;
use showhow_dataset::{
    ACTION, ActionMeaning, CAMERA_PREFIX, Dataset, DatasetError, Episode, Image, Matrix, STATE,
};
use showhow_render::Renderer;
use showhow_robot::{Motion, Pose, Wrench, pose};
use showhow_scenarios::{Scenario, SceneState};
use showhow_teach::{InitialState, features, stored_command};

use crate::traces;
use crate::view_frame::{INSET, ViewFrame, stage_note};

/// The arm's estimate is biased, so less than this is not shown as a force, N.
const LEAST_ESTIMATE: f64 = 4.0;
/// The height of a picture where there is no scene beside it, in pixels.
const LARGE: usize = 230;
/// A long episode's pictures are shrunk until they have no more pixels than this in all.
const MOST_PIXELS: usize = 200_000_000;
/// The most numbers of one feature that are written out.
const MOST_NUMBERS: usize = 12;

/// A scenario, with the renderer that draws its cameras' views.
pub(crate) struct RenderedScenario {
    pub scenario: Scenario,
    renderer: Renderer,
}

impl RenderedScenario {
    pub fn new(scenario: Scenario) -> Self {
        Self { renderer: Renderer::new(&scenario), scenario }
    }
}

/// One camera's stored pictures, one for each frame.
struct CameraTrack {
    name: String,
    pictures: Vec<Image>,
}

/// A feature's numbers over time, and their plot.
struct FeatureTrace {
    feature: &'static str,
    values: Matrix,
    plot: Image,
}

/// One episode, in memory. What its dataset lacks is empty.
#[derive(Default)]
pub struct Clip<'a> {
    /// The number of frames, which is at least one.
    pub frames: usize,
    scenario: Option<&'a RenderedScenario>,
    pub(crate) heading: String,
    task: String,
    scenes: Vec<SceneState>,
    /// The actions, if they are pose deltas.
    actions: Matrix,
    wrenches: Matrix,
    stages: Matrix,
    cameras: Vec<CameraTrack>,
    /// The plots that are shown where there is no scene.
    traces: Vec<FeatureTrace>,
}

impl<'a> Clip<'a> {
    /// Makes a clip of one frame: the state that a demonstration of seed 0 starts from.
    pub(crate) fn of_initial_state(rendered: &'a RenderedScenario, number: usize) -> Self {
        let scenario = &rendered.scenario;
        let bodies = InitialState::demonstration(Seed(0), number).body_poses(scenario);
        let gripper_width = scenario.setup().model.hand.max_width;
        Self {
            frames: 1,
            scenario: Some(rendered),
            heading: format!("{}, state {number}", scenario.name),
            task: scenario.instruction.clone(),
            scenes: vec![SceneState { joints: scenario.arm.home, gripper_width, bodies }],
            ..Self::default()
        }
    }

    /// Reads the first episode of `view`.
    pub(crate) fn of_episode(
        view: &Dataset,
        scenario: Option<&'a RenderedScenario>,
    ) -> Result<Self, DatasetError> {
        let episode = view.episodes(|_| true).next().expect("one episode")?;

        // Take the columns that have the width that showhow writes.
        let matrix = |feature, width| {
            episode.matrix(feature).filter(|matrix| matrix.width == width).unwrap_or_default()
        };
        let mut clip = Self {
            frames: episode.frame_count(),
            scenario,
            heading: heading(view, &episode),
            task: episode.task().into(),
            scenes: features::arm_states(&episode).unwrap_or_default(),
            wrenches: matrix(features::WRENCH_ESTIMATE, 6),
            stages: matrix(features::STAGE, 1),
            ..Self::default()
        };
        if view.description().action_meaning() == ActionMeaning::PoseDelta {
            clip.actions = matrix(ACTION, 7);
        }
        clip.read_cameras(view, &episode)?;

        // Without a scene, plots of the state and the action take its place.
        if clip.scenes.is_empty() {
            for feature in [STATE, ACTION] {
                if let Some(values) = episode.matrix(feature) {
                    clip.traces.push(FeatureTrace { feature, plot: traces::plot(&values), values });
                }
            }
        }
        Ok(clip)
    }

    /// Reads each camera's pictures, shrunk to fit both the window and the memory.
    fn read_cameras(&mut self, view: &Dataset, episode: &Episode) -> Result<(), DatasetError> {
        let cameras = view.description().cameras();
        let shown_height = if self.scenes.is_empty() { LARGE } else { INSET };
        for (feature, size) in &cameras {
            let [width, height] = *size;
            let affordable = (MOST_PIXELS / (self.frames * cameras.len()) * height / width).isqrt();
            let wanted = affordable.min(shown_height);
            let shrunk = size.map(|side| (side * wanted / height.max(wanted)).max(1));
            self.cameras.push(CameraTrack {
                name: feature.strip_prefix(CAMERA_PREFIX).unwrap_or(feature).to_owned(),
                pictures: view.pictures(episode, feature, shrunk)?,
            });
        }
        Ok(())
    }

    /// Tells how far into the episode a frame is, from 0 to 1.
    pub(crate) fn position(&self, frame: usize) -> f64 {
        frame as f64 / (self.frames - 1).max(1) as f64
    }

    /// Gives what is shown of one frame. The insets are the stored pictures, or else drawn from the
    /// scene.
    ///
    /// # Panics
    /// Panics if `frame` is past the last.
    pub fn view_frame(&self, frame: usize) -> ViewFrame {
        let mut view = self.scene_and_insets(frame);

        // Say what the task is, and how far it has come.
        view.notes.push(self.task.clone());
        if let Some(rendered) = self.scenario
            && let Some(stage) = self.stages.rows().nth(frame)
        {
            view.notes.push(stage_note(&rendered.scenario, stage[0] as usize));
        }
        self.add_traces(&mut view, frame);

        // Mark the target and the force at the tool.
        if let Some(scene) = &view.scene {
            let tool = view.arm.robot_model().frames(&scene.joints).tool;
            view.target = self.target(&tool, frame);
            self.add_force(&mut view, &tool, frame);
        }
        view
    }

    fn scene_and_insets(&self, frame: usize) -> ViewFrame {
        let scene = self.scenes.get(frame).cloned();
        let mut view = match (scene, self.scenario) {
            (Some(scene), Some(rendered)) if self.cameras.is_empty() => {
                ViewFrame::of(scene, &rendered.scenario, &rendered.renderer)
            }
            (scene, rendered) => ViewFrame {
                scene,
                arm: rendered.map(|rendered| rendered.scenario.arm.clone()).unwrap_or_default(),
                ..ViewFrame::default()
            },
        };
        for camera in &self.cameras {
            view.pictures.push((camera.name.clone(), camera.pictures[frame].clone()));
        }
        view
    }

    /// Adds each trace's numbers at this frame, and its plot with the frame marked.
    fn add_traces(&self, view: &mut ViewFrame, frame: usize) {
        for FeatureTrace { feature, values, plot } in &self.traces {
            let numbers =
                values.row(frame).iter().take(MOST_NUMBERS).map(|value| format!("{value:8.3}"));
            view.notes.push(format!("{feature:18}{}", Vec::from_iter(numbers).join(" ")));
            view.pictures.push((feature.to_string(), traces::marked(plot, self.position(frame))));
        }
    }

    /// Gives the pose that this frame's action sends the tool to, if there is one.
    fn target(&self, tool: &Pose, frame: usize) -> Option<Pose> {
        let action = self.actions.rows().nth(frame)?;
        match stored_command(tool, action)?.motion {
            Motion::Target(target) => Some(target),
            Motion::Guide => None,
        }
    }

    /// Adds the arm's estimate of its force, if that stands out from the estimate's bias.
    fn add_force(&self, view: &mut ViewFrame, tool: &Pose, frame: usize) {
        let Some(wrench) = self.wrenches.rows().nth(frame) else { return };
        let force = pose::linear(&Wrench::from_fn(|axis, _| wrench[axis].into()));
        if force.norm() > LEAST_ESTIMATE {
            view.forces.push([tool.translation.vector, force]);
            view.notes.push(format!("The arm's estimate of its force: {:.0} N", force.norm()));
        }
    }
}

/// Names the episode, and says who gave it if that is known.
fn heading(view: &Dataset, episode: &Episode) -> String {
    let name = format!("{}, episode {}", view.name(), view.stored_number(0));
    let Some(provenance) = &episode.provenance else { return name };
    let operator = if provenance.simulated_operator { "simulated" } else { "human" };
    format!("{name} ({}, {operator} operator)", provenance.modality)
}

//! The moments of a dataset's episodes, or of a scenario's initial states.

use showhow_base::Seed;
use showhow_dataset::{
    ACTION, ActionMeaning, CAMERA_PREFIX, Dataset, DatasetError, Image, Matrix, STATE,
};
use showhow_render::Renderer;
use showhow_robot::{Motion, Wrench, pose};
use showhow_scenarios::{Scenario, SceneState};
use showhow_teach::{InitialState, features, stored_command};

use crate::view_frame::{INSET, stage_note};
use crate::{Caption, ViewFrame, traces};

/// The arm's estimate is biased, so less than this is not shown as a force, N.
const LEAST_ESTIMATE: f64 = 4.0;
/// The height of a picture where there is no scene beside it.
const LARGE: usize = 230;
/// How many of a scenario's initial states can be looked at.
const STATES: usize = 100;
/// A long episode's pictures are shrunk until they have no more in all.
const MOST_PIXELS: usize = 200_000_000;
const MOST_NUMBERS: usize = 12;

/// What there is to look at.
pub struct Playback {
    dataset: Option<Dataset>,
    scenario: Option<(Scenario, Renderer)>,
}

impl Playback {
    /// A dataset's episodes, in the scenario that they were collected in if it is known.
    pub fn of_dataset(dataset: Dataset, scenario: Option<Scenario>) -> Result<Self, DatasetError> {
        if dataset.episode_count() == 0 {
            return Err(DatasetError::unsuitable(dataset.root(), "has no episodes"));
        }
        Ok(Self {
            dataset: Some(dataset),
            scenario: scenario.and_then(|it| Self::of_scenario(it).scenario),
        })
    }

    /// The states that the demonstrations of seed 0 start from, each as an episode of one frame.
    pub fn of_scenario(scenario: Scenario) -> Self {
        let renderer = Renderer::new(&scenario);
        Self { dataset: None, scenario: Some((scenario, renderer)) }
    }

    /// The scenario, if it is known.
    pub fn scenario(&self) -> Option<&Scenario> {
        self.scenario.as_ref().map(|(scenario, _)| scenario)
    }

    /// How many episodes there are.
    pub fn episode_count(&self) -> usize {
        self.dataset.as_ref().map_or(STATES, Dataset::episode_count)
    }

    /// Frames each second.
    pub fn rate(&self) -> f64 {
        self.dataset.as_ref().map_or(20.0, |dataset| dataset.description().fps)
    }

    /// Where a frame of one of its clips stands.
    pub fn caption(&self, clip: &Clip, frame: usize) -> Caption {
        let status = format!(
            "Frame {frame} of 0 to {}, {:.2} s",
            clip.frames - 1,
            frame as f64 / self.rate()
        );
        let (status, position) =
            if clip.frames > 1 { (status, Some(clip.position(frame))) } else { Default::default() };
        Caption { heading: clip.heading.clone(), status, keys: String::new(), position }
    }

    /// Reads one episode.
    ///
    /// # Panics
    /// If it is past the last.
    pub fn clip(&self, number: usize) -> Result<Clip<'_>, DatasetError> {
        let mut clip = Clip { scenario: self.scenario.as_ref(), frames: 1, ..Clip::default() };
        if let Some(dataset) = &self.dataset {
            clip.read(&dataset.select([number]))?;
        } else if let Some(scenario) = self.scenario() {
            let bodies = InitialState::demonstration(Seed(0), number).body_poses(scenario);
            let gripper_width = scenario.setup().model.hand.max_width;
            clip.scenes = vec![SceneState { joints: scenario.arm.home, gripper_width, bodies }];
            (clip.heading, clip.task) =
                (format!("{}, state {number}", scenario.name), scenario.instruction.clone());
        }
        Ok(clip)
    }
}

/// One episode, in memory. What its dataset lacks is empty.
#[derive(Default)]
pub struct Clip<'a> {
    /// How many it has: at least one.
    pub frames: usize,
    scenario: Option<&'a (Scenario, Renderer)>,
    heading: String,
    task: String,
    scenes: Vec<SceneState>,
    /// If they are pose deltas.
    actions: Matrix,
    wrenches: Matrix,
    stages: Matrix,
    pictures: Vec<(String, Vec<Image>)>,
    /// Where there is no scene: a feature's name, its numbers and their plot.
    traces: Vec<(&'static str, Matrix, Image)>,
}

impl Clip<'_> {
    fn read(&mut self, view: &Dataset) -> Result<(), DatasetError> {
        let (episode, description) =
            (view.episodes(|_| true).next().expect("one episode")?, view.description());
        let matrix = |feature, width| {
            episode.matrix(feature).filter(|it| it.width == width).unwrap_or_default()
        };
        let given = episode.provenance.as_ref().map_or(String::new(), |it| {
            format!(
                " ({}, {} operator)",
                it.modality,
                if it.simulated_operator { "simulated" } else { "human" }
            )
        });
        self.heading = format!("{}, episode {}{given}", view.name(), view.stored_number(0));
        (self.frames, self.task) = (episode.frame_count(), episode.task().into());
        self.scenes = features::arm_states(&episode).unwrap_or_default();
        (self.wrenches, self.stages) =
            (matrix(features::WRENCH_ESTIMATE, 6), matrix(features::STAGE, 1));
        if description.action_meaning() == ActionMeaning::PoseDelta {
            self.actions = matrix(ACTION, 7);
        }
        let cameras = description.cameras();
        for (feature, size) in cameras.iter().cloned() {
            let affordable =
                (MOST_PIXELS / (self.frames * cameras.len()) * size[1] / size[0]).isqrt();
            let height = affordable.min(if self.scenes.is_empty() { LARGE } else { INSET });
            let shrunk = size.map(|side| (side * height / size[1].max(height)).max(1));
            let name = feature.strip_prefix(CAMERA_PREFIX).unwrap_or(&feature).to_owned();
            self.pictures.push((name, view.pictures(&episode, &feature, shrunk)?));
        }
        for feature in [STATE, ACTION].into_iter().filter(|_| self.scenes.is_empty()) {
            self.traces
                .extend(episode.matrix(feature).map(|it| (feature, it.clone(), traces::plot(&it))));
        }
        Ok(())
    }

    /// How far into the episode a frame is, from 0 to 1.
    fn position(&self, frame: usize) -> f64 {
        frame as f64 / (self.frames - 1).max(1) as f64
    }

    /// One frame. The insets are the stored pictures, or else drawn from the scene.
    ///
    /// # Panics
    /// If it is past the last.
    pub fn moment(&self, frame: usize) -> ViewFrame {
        let scene = self.scenes.get(frame).cloned();
        let mut moment = match (scene, self.scenario) {
            (Some(scene), Some((scenario, renderer))) if self.pictures.is_empty() => {
                ViewFrame::of(scene, scenario, renderer)
            }
            (scene, scenario) => ViewFrame {
                scene,
                arm: scenario.map(|(it, _)| it.arm.clone()).unwrap_or_default(),
                ..ViewFrame::default()
            },
        };
        moment
            .pictures
            .extend(self.pictures.iter().map(|(name, all)| (name.clone(), all[frame].clone())));
        moment.notes.push(self.task.clone());
        let stage = self.scenario.zip(self.stages.rows().nth(frame));
        moment
            .notes
            .extend(stage.map(|((scenario, _), stage)| stage_note(scenario, stage[0] as usize)));
        for (feature, matrix, plot) in &self.traces {
            let numbers =
                matrix.row(frame).iter().take(MOST_NUMBERS).map(|value| format!("{value:8.3}"));
            moment.notes.push(format!("{feature:18}{}", Vec::from_iter(numbers).join(" ")));
            moment.pictures.push((feature.to_string(), traces::marked(plot, self.position(frame))));
        }

        let Some(tool) =
            moment.scene.as_ref().map(|it| moment.arm.robot_model().frames(&it.joints).tool)
        else {
            return moment;
        };
        let command =
            self.actions.rows().nth(frame).and_then(|action| stored_command(&tool, action));
        if let Some(Motion::Target(target)) = command.map(|command| command.motion) {
            moment.target = Some(target);
        }
        let force = self
            .wrenches
            .rows()
            .nth(frame)
            .map(|it| pose::linear(&Wrench::from_fn(|at, _| it[at].into())));
        if let Some(force) = force.filter(|force| force.norm() > LEAST_ESTIMATE) {
            moment.forces.push([tool.translation.vector, force]);
            moment.notes.push(format!("The arm's estimate of its force: {:.0} N", force.norm()));
        }
        moment
    }
}

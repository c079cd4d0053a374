//! The episodes of a dataset, or the initial states of a scenario, as clips to look at.

use showhow_dataset::{Dataset, DatasetError};
use showhow_scenarios::Scenario;

use crate::clip::{Clip, RenderedScenario};
use crate::view_frame::Caption;

/// How many of a scenario's initial states can be looked at.
const STATES: usize = 100;

/// The episodes that there are to look at.
pub struct Playback {
    dataset: Option<Dataset>,
    scenario: Option<RenderedScenario>,
}

impl Playback {
    /// Plays a dataset's episodes, in the scenario that they were collected in if it is known.
    pub fn of_dataset(dataset: Dataset, scenario: Option<Scenario>) -> Result<Self, DatasetError> {
        if dataset.episode_count() == 0 {
            return Err(DatasetError::unsuitable(dataset.root(), "has no episodes"));
        }
        Ok(Self { dataset: Some(dataset), scenario: scenario.map(RenderedScenario::new) })
    }

    /// Plays the states that the demonstrations of seed 0 start from, each as an episode of one
    /// frame.
    pub fn of_scenario(scenario: Scenario) -> Self {
        Self { dataset: None, scenario: Some(RenderedScenario::new(scenario)) }
    }

    /// Gives the scenario, if it is known.
    pub fn scenario(&self) -> Option<&Scenario> {
        self.scenario.as_ref().map(|rendered| &rendered.scenario)
    }

    /// Gives the number of episodes.
    pub fn episode_count(&self) -> usize {
        self.dataset.as_ref().map_or(STATES, Dataset::episode_count)
    }

    /// Gives the frame rate, in Hz.
    pub fn rate(&self) -> f64 {
        self.dataset.as_ref().map_or(20.0, |dataset| dataset.description().fps)
    }

    /// Gives the caption that says where a frame stands in its clip.
    pub fn caption(&self, clip: &Clip, frame: usize) -> Caption {
        let mut caption = Caption { heading: clip.heading.clone(), ..Caption::default() };
        if clip.frames > 1 {
            let seconds = frame as f64 / self.rate();
            caption.status = format!("Frame {frame} of 0 to {}, {seconds:.2} s", clip.frames - 1);
            caption.position = Some(clip.position(frame));
        }
        caption
    }

    /// Reads one episode.
    ///
    /// # Panics
    /// Panics if `number` is past the last episode.
    pub fn clip(&self, number: usize) -> Result<Clip<'_>, DatasetError> {
        let scenario = self.scenario.as_ref();
        match (&self.dataset, scenario) {
            (Some(dataset), _) => Clip::of_episode(&dataset.select([number]), scenario),
            (None, Some(scenario)) => Ok(Clip::of_initial_state(scenario, number)),
            (None, None) => unreachable!("a playback has a dataset or a scenario"),
        }
    }
}

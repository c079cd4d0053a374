//! The simulator's cameras. A picture depends on the scene alone, so it is drawn only when it is asked for.

use showhow_render::{Image, Renderer};
use showhow_scenarios::{Scenario, SceneState};
use showhow_teach::{Cameras, Observation, SceneCameras, TeachError};

use crate::Simulator;

impl Cameras for Simulator {
    fn names(&self) -> Vec<String> {
        Scenario::CAMERAS.map(String::from).into()
    }

    fn picture(
        &self,
        name: &str,
        observation: &Observation,
        size: [usize; 2],
    ) -> Result<Image, TeachError> {
        let unseen = || TeachError::Refused("the observation is not from a simulated rig".into());
        self.picture_of(name, &observation.scene_state().ok_or_else(unseen)?, size)
    }
}

impl SceneCameras for Simulator {
    fn picture_of(
        &self,
        name: &str,
        scene: &SceneState,
        size: [usize; 2],
    ) -> Result<Image, TeachError> {
        let (scenario, unknown) =
            (&self.0.scenario, || TeachError::Refused(format!("there is no camera `{name}`")));
        let camera = scenario.camera(name, scene).ok_or_else(unknown)?;
        Ok(self
            .0
            .renderer
            .get_or_init(|| Renderer::new(scenario).into())
            .render(scene, &camera, size))
    }
}

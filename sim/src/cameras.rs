//! The simulator's cameras. A picture depends on the scene alone, so it is drawn only when it is
//! asked for.

use showhow_render::{Image, Renderer};
use showhow_scenarios::{Scenario, SceneState};
use showhow_teach::{Cameras, Observation, SceneCameras, TeachError};

use crate::backend::Simulator;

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
        let Some(scene) = observation.scene_state() else {
            return Err(TeachError::Refused("the observation is not from a simulated rig".into()));
        };
        self.picture_of(name, &scene, size)
    }
}

impl SceneCameras for Simulator {
    fn picture_of(
        &self,
        name: &str,
        scene: &SceneState,
        size: [usize; 2],
    ) -> Result<Image, TeachError> {
        let scenario = &self.sim_model.scenario;
        let Some(camera) = scenario.camera(name, scene) else {
            return Err(TeachError::Refused(format!("there is no camera `{name}`")));
        };
        let renderer = self.sim_model.renderer.get_or_init(|| Renderer::new(scenario).into());
        Ok(renderer.render(scene, &camera, size))
    }
}

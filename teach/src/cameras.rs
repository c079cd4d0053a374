//! Cameras, and their pictures in datasets.

use std::path::Path;

use serde_json::json;
use showhow_base::{Monitor, ordered};
use showhow_dataset::{
    CAMERA_PREFIX, Dataset, DatasetError, Description, Episode, Feature, Image, Sidecar,
    StagedDataset,
};
use showhow_scenarios::{Filming, PictureFormat, SceneState};

use crate::error::Result;
use crate::{Observation, features};

/// The cameras of a backend's rigs.
pub trait Cameras: Sync {
    /// Names the cameras.
    fn names(&self) -> Vec<String>;
    /// Gives what one of them saw at an observation, at this width and height. It is asked only for
    /// pictures that are used.
    fn picture(&self, name: &str, observation: &Observation, size: [usize; 2]) -> Result<Image>;
    /// Describes the pictures that are stored even if none are asked for, because they cannot be
    /// drawn later.
    fn always_kept(&self) -> Option<Filming> {
        None
    }
}

/// Cameras that can draw any stored scene.
pub trait SceneCameras: Cameras {
    /// Draws what one of them sees of `scene`.
    fn picture_of(&self, name: &str, scene: &SceneState, size: [usize; 2]) -> Result<Image>;
}

/// Gives the name of the camera that a feature stands for, if `cameras` has it.
pub(crate) fn camera_of(feature: &str, cameras: &dyn Cameras) -> Option<String> {
    cameras.names().into_iter().find(|name| feature.strip_prefix(CAMERA_PREFIX) == Some(name))
}

/// Gives `description` a feature for each camera. It fails at once if they cannot be written.
pub(crate) fn add_features(
    description: &mut Description,
    cameras: &dyn Cameras,
    filming: Filming,
) -> Result<()> {
    Filming::check_size(filming.size).map_err(crate::TeachError::Refused)?;
    let feature = match filming.format {
        PictureFormat::Image => Feature::image(filming.size),
        PictureFormat::Video => showhow_dataset::video::check()
            .map(|()| Feature::video(filming.size, description.fps))?,
    };
    let features =
        cameras.names().into_iter().map(|name| (format!("{CAMERA_PREFIX}{name}"), feature.clone()));
    description.features.extend(features);
    Ok(())
}

/// Sets each camera's feature. `picture` gives one by the camera's name, the frame and the size.
pub(crate) fn add_pictures(
    episode: &mut Episode,
    description: &Description,
    cameras: &dyn Cameras,
    picture: impl Fn(&str, usize, [usize; 2]) -> Result<Image>,
) -> Result<()> {
    for (feature, size) in description.cameras() {
        if let Some(name) = camera_of(&feature, cameras) {
            let pictures = (0..episode.frame_count()).map(|frame| picture(&name, frame, size));
            episode.set_pictures(description, &feature, pictures)?;
        }
    }
    Ok(())
}

/// Copies a dataset to `out`, which appears whole or not at all, with pictures drawn from its
/// stored scene states.
pub fn render_dataset(
    source: &Dataset,
    cameras: &dyn SceneCameras,
    filming: Filming,
    out: &Path,
    monitor: &dyn Monitor,
) -> Result<Dataset> {
    let origin = json!({"rendered": source.name(), "pictures": filming});
    let sidecar = Some(Sidecar { origin, ..source.description().sidecar_or_implied() });
    let mut description = Description { sidecar, ..source.description().clone() };
    add_features(&mut description, cameras, filming)?;
    let mut draft = StagedDataset::begin(out, description.clone(), &[])?;
    let make = |number: usize| -> Result<Episode> {
        let view = source.select([number]);
        let mut episode =
            view.episodes(|it| camera_of(it, cameras).is_none()).next().expect("one episode")?;
        let scenes = features::scene_states(&episode).ok_or_else(|| {
            DatasetError::unsuitable(source.root(), "holds no scene states to draw from")
        })?;
        add_pictures(&mut episode, &description, cameras, |name, at, size| {
            cameras.picture_of(name, &scenes[at], size)
        })?;
        Ok(episode)
    };
    let threads = rayon::current_num_threads();
    ordered::make_and_store(0..source.episode_count(), threads, monitor, make, |it| {
        Ok(draft.append(&it)?)
    })?;
    Ok(draft.finish()?)
}

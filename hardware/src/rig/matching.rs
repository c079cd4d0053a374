//! Helps a person to arrange the same initial state again: where things go, and how it looked the first time.

use std::path::{Path, PathBuf};

use showhow_base::durable;
use showhow_dataset::{DatasetError, Image};
use showhow_scenarios::Scenario;
use showhow_teach::{InitialState, StateSet};

/// The file that shows the cameras' view over the state's first picture.
const OVERLAY: &str = "match.png";

/// One initial state's first picture, which all modalities and policies share.
pub struct Reference {
    file: PathBuf,
    overlay: PathBuf,
    first: Option<Image>,
}

impl Reference {
    pub fn open(
        folder: &Path,
        scenario: &Scenario,
        state: &InitialState,
    ) -> Result<Self, DatasetError> {
        let (task, set) =
            (scenario.name.replace(|it: char| !it.is_alphanumeric(), "-"), <&str>::from(state.set));
        let file = folder.join(format!(
            "{task}-seed-{}-{}-{}.png",
            state.seed.0,
            set.to_lowercase(),
            state.number
        ));
        let read = || {
            Image::decode(&std::fs::read(&file).map_err(DatasetError::io(&file))?)
                .map_err(|it| DatasetError::damaged(&file, it))
        };
        Ok(Self {
            first: file.exists().then(read).transpose()?,
            overlay: folder.join(OVERLAY),
            file,
        })
    }

    /// Where to look, if the state has been arranged before.
    pub fn hint(&self) -> String {
        let hint =
            |_| format!("\n  {} shows the cameras over its first picture.", self.overlay.display());
        self.first.as_ref().map(hint).unwrap_or_default()
    }

    /// Writes the view and the first picture, each at half strength.
    pub fn compare(&self, view: Image) -> Result<(), DatasetError> {
        let Some(first) = &self.first else { return Ok(()) };
        let mut view = view.resized(first.size);
        let pairs = view.pixels.as_flattened_mut().iter_mut().zip(first.pixels.as_flattened());
        pairs.for_each(|(now, then)| *now = now.midpoint(*then));
        Ok(durable::write(&self.overlay, &view.png())?)
    }

    /// Keeps the view, unless there is a first picture already.
    pub fn keep(&self, view: &Image) -> Result<(), DatasetError> {
        if self.first.is_some() { Ok(()) } else { Ok(durable::write(&self.file, &view.png())?) }
    }
}

/// The state's number, and where each body that varies stands in the robot's frame.
pub fn instructions(scenario: &Scenario, state: &InitialState) -> String {
    let set = match state.set {
        StateSet::Demonstration => "demonstration",
        StateSet::Probe => "probe",
        StateSet::InDistribution => "in-distribution",
        StateSet::OutOfDistribution => "out-of-distribution",
    };
    let poses = state.body_poses(scenario);
    let place = |name: &String| {
        let pose = poses[scenario.body_index(name)];
        let (at, yaw) =
            (pose.translation.vector * 100.0, pose.rotation.euler_angles().2.to_degrees());
        format!("\n  {name}: x {:.1} cm, y {:.1} cm, turned {yaw:.0} degrees", at.x, at.y)
    };
    let places: String =
        scenario.variations.iter().flat_map(|variation| &variation.bodies).map(place).collect();
    format!("\nArrange {set} state {} of {}:{places}", state.number, scenario.name)
}

//! Helps a person to arrange the same initial state again: where things go, and how it looked the
//! first time.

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
    /// Reads the first picture of `state` from `folder`, if there is one.
    pub fn open(
        folder: &Path,
        scenario: &Scenario,
        state: &InitialState,
    ) -> Result<Self, DatasetError> {
        let task = scenario.name.replace(|letter: char| !letter.is_alphanumeric(), "-");
        let set = <&str>::from(state.set).to_lowercase();
        let file = folder.join(format!("{task}-seed-{}-{set}-{}.png", state.seed.0, state.number));
        let first = if file.exists() { Some(read_picture(&file)?) } else { None };
        Ok(Self { first, overlay: folder.join(OVERLAY), file })
    }

    /// Says where to look, if the state has been arranged before.
    pub fn hint(&self) -> String {
        if self.first.is_none() {
            return String::new();
        }
        format!("\n  {} shows the cameras over its first picture.", self.overlay.display())
    }

    /// Writes the view and the first picture, each at half strength.
    pub fn compare(&self, view: Image) -> Result<(), DatasetError> {
        let Some(first) = &self.first else { return Ok(()) };
        let mut view = view.resized(first.size);
        let pairs = view.pixels.as_flattened_mut().iter_mut().zip(first.pixels.as_flattened());
        for (now, then) in pairs {
            *now = now.midpoint(*then);
        }
        Ok(durable::write(&self.overlay, &view.png())?)
    }

    /// Keeps the view, unless there is a first picture already.
    pub fn keep(&self, view: &Image) -> Result<(), DatasetError> {
        if self.first.is_some() { Ok(()) } else { Ok(durable::write(&self.file, &view.png())?) }
    }
}

fn read_picture(file: &Path) -> Result<Image, DatasetError> {
    let bytes = std::fs::read(file).map_err(DatasetError::io(file))?;
    Image::decode(&bytes).map_err(|cause| DatasetError::damaged(file, cause))
}

/// Gives the state's number, and where each body that varies stands in the robot's frame.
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
        let centimetres = pose.translation.vector * 100.0;
        let (_, _, yaw) = pose.rotation.euler_angles();
        format!(
            "\n  {name}: x {:.1} cm, y {:.1} cm, turned {:.0} degrees",
            centimetres.x,
            centimetres.y,
            yaw.to_degrees()
        )
    };
    let places: String =
        scenario.variations.iter().flat_map(|variation| &variation.bodies).map(place).collect();
    format!("\nArrange {set} state {} of {}:{places}", state.number, scenario.name)
}

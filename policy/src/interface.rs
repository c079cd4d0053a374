//! What a policy takes from a dataset, and the settings that the dataset decides.

use showhow_dataset::{
    ACTION, ActionMeaning, CAMERA_PREFIX, Dataset, DatasetError, Description, ENVIRONMENT_STATE,
    STATE,
};
use showhow_scenarios::Filming;
use showhow_teach::PolicySpec;

use crate::{ActionSpace, Inputs, PolicyError, TrainOptions};

pub const MAX_CAMERAS: usize = 16;
/// ACT's.
const ENSEMBLING: f64 = 0.01;

/// Whether the columns are there that the actions' meaning refers to.
pub fn is_consistent(interface: &PolicySpec) -> bool {
    let state = interface
        .inputs
        .first()
        .filter(|(feature, _)| feature == STATE)
        .map_or(0, |(_, columns)| columns.len());
    interface.action.fits(state, interface.action_names.len())
}

/// The settings with all that was left out filled in for these datasets, and the interface of a policy that learns with
/// them.
pub fn resolve(
    datasets: &[Dataset],
    settings: &TrainOptions,
) -> Result<(TrainOptions, PolicySpec), PolicyError> {
    settings.validate().map_err(PolicyError::Refused)?;
    let first = datasets
        .first()
        .ok_or_else(|| PolicyError::Refused("training needs at least one dataset".into()))?;
    let is_simulated =
        datasets.iter().try_fold(true, |all, it| it.is_simulated().map(|own| all && own))?;
    Ok(derive(first.description(), settings, is_simulated)
        .map_err(|cause| DatasetError::unsuitable(first.root(), cause))?)
}

fn derive(
    description: &Description,
    settings: &TrainOptions,
    is_simulated: bool,
) -> Result<(TrainOptions, PolicySpec), String> {
    let has_targets = matches!(description.action_meaning(), ActionMeaning::StateTarget { .. });
    let actions = settings
        .actions
        .or(has_targets.then_some(ActionSpace::Relative))
        .unwrap_or(settings.action_space());
    let needs_cameras =
        description.columns(ENVIRONMENT_STATE).is_none() && !description.cameras().is_empty();
    let kind =
        settings.inputs.unwrap_or(if needs_cameras { Inputs::Cameras } else { Inputs::State });
    let (features, cameras) = match kind {
        Inputs::State => (&[STATE, ENVIRONMENT_STATE][..], Vec::new()),
        Inputs::Cameras => (&[STATE][..], cameras(description, &settings.cameras)?),
    };
    let picture_size = settings.picture_size.or(cameras.first().map(|&(_, size)| shrunk(size)));
    let settings = TrainOptions {
        inputs: Some(kind),
        actions: Some(actions),
        picture_size,
        ..settings.clone()
    };
    let settings = if is_simulated { settings } else { settings.for_people() };
    let [steps, batch, noise_draws] =
        [settings.steps(), settings.batch(), settings.noise_draws()].map(Some);
    let [observation_steps, horizon, action_steps] =
        [settings.observation_steps(), settings.horizon(), settings.action_steps()].map(Some);
    let settings = TrainOptions {
        steps,
        batch,
        noise_draws,
        observation_steps,
        horizon,
        action_steps,
        ensembling: Some(settings.ensembling()),
        widths: settings.layer_widths().into(),
        ..settings
    };
    settings.validate()?;

    let inputs = Vec::from_iter(
        features.iter().filter_map(|&it| Some((it.to_owned(), description.columns(it)?))),
    );
    if inputs.is_empty() {
        return Err(format!("has no numeric feature `{}`", features.join("` or `")));
    }
    let interface = PolicySpec {
        rate_hz: description.fps,
        inputs,
        cameras,
        action_names: description.columns(ACTION).ok_or("has no numeric feature `action`")?,
        action: description.action_meaning(),
        observation_steps: settings.observation_steps(),
        picture_steps: settings.picture_steps,
        action_steps: settings.action_steps(),
        ensembling: settings.ensembling().then_some(ENSEMBLING),
    };
    match interface.action {
        ActionMeaning::Guided => {
            Err("holds raw recordings, which have no actions; turn them into episodes with `showhow replay`".into())
        }
        ActionMeaning::StateTarget { .. } if actions == ActionSpace::Delta => {
            Err("its actions are absolute targets; learn them as `relative` or `absolute`".into())
        }
        _ if !is_consistent(&interface) => Err("the declared meaning of its actions does not fit its columns".into()),
        _ => Ok((settings, interface)),
    }
}

/// The features of the `chosen` cameras, or of all.
fn cameras(
    description: &Description,
    chosen: &[String],
) -> Result<Vec<(String, [usize; 2])>, String> {
    let all = description.cameras();
    let name = |feature: &String| feature.strip_prefix(CAMERA_PREFIX).unwrap_or(feature).to_owned();
    let find = |wanted: &String| {
        let names = || Vec::from_iter(all.iter().map(|(feature, _)| name(feature))).join("`, `");
        let found = all.iter().find(|(feature, _)| name(feature) == *wanted).cloned();
        found.ok_or_else(|| format!("has no camera `{wanted}`; choose from `{}`", names()))
    };
    match chosen {
        _ if all.is_empty() => {
            Err("has no pictures; collect with --cameras, or add them to a simulated dataset with `showhow render`"
                .into())
        }
        _ if all.len() > MAX_CAMERAS => Err(format!("has more than {MAX_CAMERAS} cameras")),
        [] => Ok(all),
        _ => chosen.iter().map(find).collect(),
    }
}

/// In the same proportions, with the shorter side at most the usual one.
fn shrunk(size: [usize; 2]) -> [usize; 2] {
    let scale = (Filming::USUAL_SIZE[0] as f64 / size[0].min(size[1]) as f64).min(1.0);
    size.map(|side| {
        ((side as f64 * scale).round() as usize).clamp(Filming::SIDES[0], Filming::SIDES[1])
    })
}

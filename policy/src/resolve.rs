//! The settings that a dataset decides, and the spec of a policy that learns from it.

use showhow_dataset::{
    ACTION, ActionMeaning, CAMERA_PREFIX, Dataset, DatasetError, Description, ENVIRONMENT_STATE,
    STATE,
};
use showhow_scenarios::Filming;
use showhow_teach::PolicySpec;

use crate::choices::{ActionSpace, Inputs};
use crate::error::PolicyError;
use crate::options::TrainOptions;

pub const MAX_CAMERAS: usize = 16;
/// The coefficient of temporal ensembling, as in ACT.
const ENSEMBLING: f64 = 0.01;

/// A camera's feature, and the width and height of its pictures.
type CameraFeature = (String, [usize; 2]);

/// Tells whether the columns are there that the actions' meaning refers to.
pub fn is_consistent(spec: &PolicySpec) -> bool {
    let state_width = match spec.inputs.first() {
        Some((feature, columns)) if feature == STATE => columns.len(),
        _ => 0,
    };
    spec.action.fits(state_width, spec.action_names.len())
}

/// Gives the settings with all that was left out filled in for these datasets, and the spec of a
/// policy that learns with them.
pub fn resolve(
    datasets: &[Dataset],
    settings: &TrainOptions,
) -> Result<(TrainOptions, PolicySpec), PolicyError> {
    settings.validate().map_err(PolicyError::Refused)?;
    let Some(first) = datasets.first() else {
        return Err(PolicyError::Refused("training needs at least one dataset".into()));
    };
    let mut is_simulated = true;
    for dataset in datasets {
        is_simulated &= dataset.is_simulated()?;
    }
    resolve_for(first.description(), settings, is_simulated)
        .map_err(|cause| DatasetError::unsuitable(first.root(), cause).into())
}

fn resolve_for(
    description: &Description,
    settings: &TrainOptions,
    is_simulated: bool,
) -> Result<(TrainOptions, PolicySpec), String> {
    let mut settings = settings.clone();

    // Absolute targets are learned as relative ones by default.
    let has_targets = matches!(description.action_meaning(), ActionMeaning::StateTarget { .. });
    let usual_space = if has_targets { ActionSpace::Relative } else { settings.action_space() };
    settings.actions.get_or_insert(usual_space);

    // Cameras are the default only where there are no poses of objects.
    let needs_cameras =
        description.columns(ENVIRONMENT_STATE).is_none() && !description.cameras().is_empty();
    let usual_inputs = if needs_cameras { Inputs::Cameras } else { Inputs::State };
    let (features, cameras) = match settings.inputs.get_or_insert(usual_inputs) {
        Inputs::State => (&[STATE, ENVIRONMENT_STATE][..], Vec::new()),
        Inputs::Cameras => (&[STATE][..], find_cameras(description, &settings.cameras)?),
    };
    if let Some(&(_, size)) = cameras.first() {
        settings.picture_size.get_or_insert(shrunk(size));
    }

    // The learner's defaults fill in the rest.
    if !is_simulated {
        settings = settings.for_people();
    }
    let settings = with_defaults(&settings);
    settings.validate()?;

    let spec = policy_spec(description, &settings, features, cameras)?;
    check_actions(&spec, settings.action_space())?;
    Ok((settings, spec))
}

/// Writes the defaults out, so that a checkpoint does not depend on them.
fn with_defaults(settings: &TrainOptions) -> TrainOptions {
    TrainOptions {
        steps: Some(settings.steps()),
        batch: Some(settings.batch()),
        noise_draws: Some(settings.noise_draws()),
        observation_steps: Some(settings.observation_steps()),
        horizon: Some(settings.horizon()),
        action_steps: Some(settings.action_steps()),
        ensembling: Some(settings.ensembling()),
        widths: settings.layer_widths().into(),
        ..settings.clone()
    }
}

/// Gives the spec of a policy that observes `cameras`, and those of `features` that the dataset
/// has.
fn policy_spec(
    description: &Description,
    settings: &TrainOptions,
    features: &[&str],
    cameras: Vec<CameraFeature>,
) -> Result<PolicySpec, String> {
    let mut inputs = Vec::new();
    for &feature in features {
        if let Some(columns) = description.columns(feature) {
            inputs.push((feature.to_owned(), columns));
        }
    }
    if inputs.is_empty() {
        return Err(format!("has no numeric feature `{}`", features.join("` or `")));
    }
    Ok(PolicySpec {
        rate_hz: description.fps,
        inputs,
        cameras,
        action_names: description.columns(ACTION).ok_or("has no numeric feature `action`")?,
        action: description.action_meaning(),
        observation_steps: settings.observation_steps(),
        picture_steps: settings.picture_steps,
        action_steps: settings.action_steps(),
        ensembling: settings.ensembling().then_some(ENSEMBLING),
    })
}

/// Fails on actions that cannot be learned in this `space`.
fn check_actions(spec: &PolicySpec, space: ActionSpace) -> Result<(), &'static str> {
    match spec.action {
        ActionMeaning::Guided => {
            Err("holds raw recordings, which have no actions; turn them into episodes with \
                 `showhow replay`")
        }
        ActionMeaning::StateTarget { .. } if space == ActionSpace::Delta => {
            Err("its actions are absolute targets; learn them as `relative` or `absolute`")
        }
        _ if !is_consistent(spec) => {
            Err("the declared meaning of its actions does not fit its columns")
        }
        _ => Ok(()),
    }
}

/// Gives the features of the `chosen` cameras, or of all if none is chosen.
fn find_cameras(
    description: &Description,
    chosen: &[String],
) -> Result<Vec<CameraFeature>, String> {
    let all = description.cameras();
    if all.is_empty() {
        let cause = "has no pictures; collect with --cameras, or add them to a simulated dataset \
                     with `showhow render`";
        return Err(cause.into());
    }
    if all.len() > MAX_CAMERAS {
        return Err(format!("has more than {MAX_CAMERAS} cameras"));
    }
    if chosen.is_empty() {
        return Ok(all);
    }

    let names = Vec::from_iter(
        all.iter().map(|(feature, _)| feature.strip_prefix(CAMERA_PREFIX).unwrap_or(feature)),
    );
    let find = |wanted: &String| match names.iter().position(|name| name == wanted) {
        Some(index) => Ok(all[index].clone()),
        None => Err(format!("has no camera `{wanted}`; choose from `{}`", names.join("`, `"))),
    };
    chosen.iter().map(find).collect()
}

/// Gives a size in the same proportions, with the shorter side at most the usual one.
fn shrunk(size: [usize; 2]) -> [usize; 2] {
    let [shortest, longest] = Filming::SIDES;
    let scale = (Filming::DEFAULT_SIZE[0] as f64 / size[0].min(size[1]) as f64).min(1.0);
    size.map(|side| ((side as f64 * scale).round() as usize).clamp(shortest, longest))
}

//! Reads the episodes of a dataset.

use showhow_dataset::{
    ACTION, ActionMeaning, Columns, Dataset, DatasetError, ENVIRONMENT_STATE, Episode, Matrix,
    STATE, ready_mapping,
};

use super::layout::Layout;
use super::motion::{Motion, Parts};

const MEASURED_TIME: &str = "measured_time";

/// Tells whether 32 bits hold these times to 0.2% of a frame. They do not where an arm's uptime was
/// stored, and the frames' nominal times are then nearer to the truth.
fn is_finely_resolved(times: &[f32], rate: f64) -> bool {
    times.iter().all(|time| time.is_finite())
        && f64::from(times[0].abs() * f32::EPSILON) * rate < 0.002
}

/// Episodes that are measured together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Motions {
    /// The name that tables and figures show.
    pub name: String,
    /// How the state's columns were read.
    pub state_columns: Layout,
    /// How the action's columns were read, if there are actions.
    pub action_columns: Option<Layout>,
    /// The unit of the state's position, where it is declared.
    pub unit: Option<String>,
    /// Whether any episode came from a simulated operator.
    pub simulated_operator: bool,
    /// The episodes, of which there is at least one.
    pub episodes: Vec<Motion>,
}

/// What is kept of a stored episode until the layouts are known.
struct StoredEpisode<'a> {
    dataset: &'a Dataset,
    number: usize,
    task: String,
    simulated_operator: bool,
    times: Option<Vec<f64>>,
    states: Matrix,
    actions: Option<Matrix>,
}

/// Takes an episode's measured times where they can be trusted, and else its timestamps.
fn take_times(episode: &mut Episode, dataset: &Dataset, rate: f64) -> Option<Vec<f64>> {
    let has_gaps = dataset.description().sidecar.as_ref().is_some_and(|sidecar| sidecar.pauses_cut);
    if let Some(measured) = episode.matrix(MEASURED_TIME)
        && measured.width == 1
        && !has_gaps
        && is_finely_resolved(&measured.values, rate)
    {
        return Some(measured.values.into_iter().map(f64::from).collect());
    }
    episode.timestamps.take()
}

/// Reads the feature `state` of every episode, with its times and perhaps its actions.
fn read_episodes<'a>(
    datasets: &'a [Dataset],
    state: &str,
    has_actions: bool,
) -> Result<Vec<StoredEpisode<'a>>, DatasetError> {
    let wanted = |feature: &str| [state, ACTION, MEASURED_TIME].contains(&feature);
    showhow_dataset::check_alike(datasets, wanted)?;

    let rate = datasets[0].description().fps;
    let mut stored = Vec::new();
    for dataset in datasets {
        for (index, episode) in dataset.episodes(wanted).enumerate() {
            let mut episode = episode?;
            let provenance = episode.provenance.as_ref();
            stored.push(StoredEpisode {
                dataset,
                number: dataset.stored_number(index),
                task: episode.task().into(),
                simulated_operator: provenance.is_some_and(|it| it.simulated_operator),
                times: take_times(&mut episode, dataset, rate),
                states: episode.matrix(state).unwrap_or_default(),
                actions: if has_actions { episode.matrix(ACTION) } else { None },
            });
        }
    }
    Ok(stored)
}

fn action_layout(names: &[String], meaning: &ActionMeaning, stored: &[StoredEpisode]) -> Layout {
    if *meaning == ActionMeaning::PoseDelta {
        return Layout::of_pose_delta(names);
    }
    let actions = Vec::from_iter(stored.iter().flat_map(|episode| &episode.actions));
    Layout::of_columns(names, Columns::find(names, &actions))
}

impl Motions {
    /// Reads the episodes of datasets that are alike, as one set. No picture is read.
    ///
    /// # Panics
    /// If there is no dataset.
    pub fn of_datasets(name: &str, datasets: &[Dataset]) -> Result<Self, DatasetError> {
        let description = datasets[0].description();
        let refuse = |cause| DatasetError::unsuitable(datasets[0].root(), cause);

        // Find the features that hold the state and the action.
        let named = |feature| Some((feature, description.columns(feature)?));
        let Some((state, state_names)) = [STATE, ENVIRONMENT_STATE].into_iter().find_map(named)
        else {
            let cause = "has no `observation.state`; name the state's columns to `showhow convert`";
            return Err(refuse(cause));
        };
        let meaning = description.action_meaning();
        let action_names = description.columns(ACTION).filter(|_| meaning != ActionMeaning::Guided);
        if action_names.as_ref().is_some_and(|names| !meaning.fits(state_names.len(), names.len()))
        {
            return Err(refuse("the declared meaning of its actions does not fit its columns"));
        }

        let stored = read_episodes(datasets, state, action_names.is_some())?;
        if stored.is_empty() {
            return Err(refuse("has no episodes"));
        }

        // Tell position, rotation and gripper apart, by the columns' names and values.
        let states = Vec::from_iter(stored.iter().map(|episode| &episode.states));
        let columns = Columns::find(&state_names, &states);
        let remedy = ready_mapping((description.stored_name(state), &columns), None);
        let sidecar = description.sidecar.as_ref();
        let mut motions = Self {
            name: name.into(),
            state_columns: Layout::of_columns(&state_names, columns),
            action_columns: action_names.map(|names| action_layout(&names, &meaning, &stored)),
            unit: sidecar.and_then(|sidecar| sidecar.units.get(state)?.first().cloned()),
            simulated_operator: stored.iter().any(|episode| episode.simulated_operator),
            episodes: Vec::new(),
        };

        // Split each episode into those parts.
        for episode in stored {
            let root = episode.dataset.root();
            let number = episode.number;
            let fault = |(frame, cause)| {
                DatasetError::unsuitable(root, format!("episode {number}, frame {frame}: {cause}"))
            };
            let motion = motions.motion(episode, &meaning, description.fps, &remedy);
            motions.episodes.push(motion.map_err(fault)?);
        }
        Ok(motions)
    }

    /// Converts one episode. An error gives the frame at fault, and the cause.
    fn motion(
        &self,
        stored: StoredEpisode,
        meaning: &ActionMeaning,
        rate: f64,
        remedy: &str,
    ) -> Result<Motion, (usize, String)> {
        let parts = |layout: &Layout, rows: &Matrix| {
            layout.parts(rows).map_err(|frame| {
                (frame, format!("`{}` is no rotation; {remedy}", layout.rotation.join("`, `")))
            })
        };
        let states = parts(&self.state_columns, &stored.states)?;
        let mut motion = Motion::new(stored.number, rate, states);
        motion.task = stored.task;

        // Add the actions, and their offsets from the states where their meaning gives them.
        if let Some(layout) = &self.action_columns
            && let Some(rows) = stored.actions
        {
            let actions = parts(layout, &rows)?;
            motion.offsets = match meaning {
                ActionMeaning::PoseDelta => Some(actions.clone()),
                ActionMeaning::StateTarget { state_columns } => {
                    let states = stored.states.rows();
                    let values = states.flat_map(|row| state_columns.iter().map(|&at| row[at]));
                    let targeted = Matrix { width: rows.width, values: values.collect() };
                    let current = parts(layout, &targeted)?;
                    Some(Parts {
                        position: &actions.position - current.position,
                        rotation: &actions.rotation - current.rotation,
                        gripper: actions.gripper.clone(),
                    })
                }
                _ => None,
            };
            motion.actions = Some(actions);
        }

        match stored.times {
            Some(times) => motion.timed(&times),
            None => Ok(motion),
        }
    }
}

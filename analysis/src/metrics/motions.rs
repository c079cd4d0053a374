//! Reads the episodes of a dataset or of a CSV file.

use std::collections::HashMap;
use std::path::Path;

use nalgebra::DMatrix;
use showhow_dataset::{
    ACTION, ActionMeaning, Columns, CsvTable, Dataset, DatasetError, ENVIRONMENT_STATE, Episode,
    Matrix, STATE, ready_mapping,
};

use super::{Layout, Motion, Parts};

const MEASURED_TIME: &str = "measured_time";

/// Whether 32 bits hold these times to 0.2% of a frame. They do not where an arm's uptime was stored, and the frames'
/// nominal times are then nearer to the truth.
fn is_finely_resolved(times: &[f32], rate: f64) -> bool {
    times.iter().all(|time| time.is_finite())
        && f64::from(times[0].abs() * f32::EPSILON) * rate < 0.002
}

/// Episodes that are measured together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Motions {
    /// For tables and figures.
    pub name: String,
    /// How the state's columns were read.
    pub state_columns: Layout,
    /// How the action's were, if there are actions.
    pub action_columns: Option<Layout>,
    /// The unit of the state's position, where it is declared.
    pub unit: Option<String>,
    /// Whether any came from a simulated operator.
    pub simulated_operator: bool,
    /// At least one.
    pub episodes: Vec<Motion>,
}

/// What is kept of a stored episode until the layouts are known.
struct Stored<'a> {
    dataset: &'a Dataset,
    number: usize,
    task: String,
    times: Option<Vec<f64>>,
    states: Matrix,
    actions: Option<Matrix>,
}

impl Motions {
    /// The episodes of datasets that are alike, as one set. No picture is read.
    ///
    /// # Panics
    /// If there is no dataset.
    pub fn of_datasets(name: &str, datasets: &[Dataset]) -> Result<Self, DatasetError> {
        let (description, refuse) = (datasets[0].description(), |cause| {
            DatasetError::unsuitable(datasets[0].root(), cause)
        });
        let (state, state_names) = [STATE, ENVIRONMENT_STATE]
            .into_iter()
            .find_map(|feature| Some((feature, description.columns(feature)?)))
            .ok_or_else(|| {
                refuse("has no `observation.state`; name the state's columns to `showhow convert`")
            })?;
        let meaning = description.action_meaning();
        let action_names = description.columns(ACTION).filter(|_| meaning != ActionMeaning::Guided);
        if action_names.as_ref().is_some_and(|names| !meaning.fits(state_names.len(), names.len()))
        {
            return Err(refuse("the declared meaning of its actions does not fit its columns"));
        }
        let wanted = |feature: &str| [state, ACTION, MEASURED_TIME].contains(&feature);
        showhow_dataset::check_alike(datasets, wanted)?;

        let (mut stored, mut simulated_operator) = (Vec::new(), false);
        for dataset in datasets {
            let has_gaps = dataset.description().sidecar.as_ref().is_some_and(|it| it.pauses_cut);
            for (index, episode) in dataset.episodes(wanted).enumerate() {
                let mut episode: Episode = episode?;
                simulated_operator |=
                    episode.provenance.as_ref().is_some_and(|it| it.simulated_operator);
                let measured =
                    episode.matrix(MEASURED_TIME).filter(|it| it.width == 1 && !has_gaps);
                let measured =
                    measured.filter(|it| is_finely_resolved(&it.values, description.fps));
                stored.push(Stored {
                    dataset,
                    number: dataset.stored_number(index),
                    task: episode.task().into(),
                    times: measured
                        .map(|it| it.values.into_iter().map(f64::from).collect())
                        .or(episode.timestamps.take()),
                    states: episode.matrix(state).unwrap_or_default(),
                    actions: action_names.as_ref().and_then(|_| episode.matrix(ACTION)),
                });
            }
        }
        if stored.is_empty() {
            return Err(refuse("has no episodes"));
        }

        let found =
            Columns::find(&state_names, &Vec::from_iter(stored.iter().map(|it| &it.states)));
        let remedy = ready_mapping((description.stored_name(state), &found), None);
        let state_columns = Layout::of_columns(&state_names, found);
        let action_columns = action_names.map(|names| match meaning {
            ActionMeaning::PoseDelta => Layout::of_pose_delta(&names),
            _ => Layout::of_columns(
                &names,
                Columns::find(&names, &Vec::from_iter(stored.iter().flat_map(|it| &it.actions))),
            ),
        });
        let unit =
            description.sidecar.as_ref().and_then(|it| it.units.get(state)?.first().cloned());
        let mut motions = Self {
            name: name.into(),
            state_columns,
            action_columns,
            unit,
            simulated_operator,
            episodes: Vec::new(),
        };
        for episode in stored {
            let (root, number) = (episode.dataset.root(), episode.number);
            let fault = |(frame, cause)| {
                DatasetError::unsuitable(root, format!("episode {number}, frame {frame}: {cause}"))
            };
            motions
                .episodes
                .push(motions.motion(episode, &meaning, description.fps, &remedy).map_err(fault)?);
        }
        Ok(motions)
    }

    fn motion(
        &self,
        stored: Stored,
        meaning: &ActionMeaning,
        rate: f64,
        remedy: &str,
    ) -> Result<Motion, (usize, String)> {
        let parts = |layout: &Layout, rows: &Matrix| {
            layout.parts(rows).map_err(|frame| {
                (frame, format!("`{}` is no rotation; {remedy}", layout.rotation.join("`, `")))
            })
        };
        let mut motion = Motion {
            task: stored.task,
            ..Motion::new(stored.number, rate, parts(&self.state_columns, &stored.states)?)
        };
        if let Some((layout, rows)) = self.action_columns.as_ref().zip(stored.actions) {
            let actions = parts(layout, &rows)?;
            motion.offsets = match meaning {
                ActionMeaning::PoseDelta => Some(actions.clone()),
                ActionMeaning::StateTarget { state_columns } => {
                    let values = stored
                        .states
                        .rows()
                        .flat_map(|row| state_columns.iter().map(|&column| row[column]));
                    let from =
                        parts(layout, &Matrix { width: rows.width, values: values.collect() })?;
                    let (position, rotation) =
                        (&actions.position - from.position, &actions.rotation - from.rotation);
                    Some(Parts { position, rotation, gripper: actions.gripper.clone() })
                }
                _ => None,
            };
            motion.actions = Some(actions);
        }
        stored.times.iter().try_fold(motion, |motion, times| motion.timed(times))
    }

    /// A CSV file with the columns `time`, in seconds, and either `speed` or `x`, `y` and perhaps `z`. An `episode`
    /// column splits it. With both a speed and a path, the path is used.
    pub fn of_csv(path: &Path) -> Result<Self, DatasetError> {
        let sheet = CsvTable::read(path, &["time", "speed", "x", "y", "z", "episode"])?;
        let times = sheet.numbers("time")?.unwrap_or_default();
        let (axes, speeds): (Vec<_>, _) =
            match [sheet.numbers("x")?, sheet.numbers("y")?, sheet.numbers("z")?] {
                [Some(x), Some(y), z] => ([x, y].into_iter().chain(z).collect(), None),
                _ => {
                    let missing = || {
                        DatasetError::unsuitable(
                            path,
                            "it needs a column `speed`, or the columns `x` and `y`",
                        )
                    };
                    (Vec::new(), Some(sheet.numbers("speed")?.ok_or_else(missing)?))
                }
            };

        let (mut groups, mut places): (Vec<(&str, Vec<usize>)>, _) = (Vec::new(), HashMap::new());
        let labels =
            sheet.texts("episode").map_or_else(|| vec!["0"; times.len()], Iterator::collect);
        for (row, label) in labels.into_iter().enumerate() {
            if label.is_empty() {
                return Err(sheet.error(row, "`episode` is empty"));
            }
            let place = *places.entry(label).or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), || (label, Vec::new()));
            groups[place].1.push(row);
        }
        let motion = |(label, rows): &(&str, Vec<usize>)| {
            let pick = |column: &Vec<f64>| rows.iter().map(|&row| column[row]).collect::<Vec<_>>();
            if rows.len() < 2 {
                return Err(sheet.error(rows[0], "its episode has no other row"));
            }
            let path =
                DMatrix::from_fn(axes.len(), rows.len(), |axis, frame| axes[axis][rows[frame]]);
            let number = label.parse::<u64>().ok().filter(|number| number.to_string() == *label);
            let mut motion = Motion::new(
                number.map_or(serde_json::Value::from(*label), Into::into),
                1.0,
                Parts::of_path(path),
            );
            speeds.iter().for_each(|speeds| motion.speed = pick(speeds));
            motion.timed(&pick(&times)).map_err(|(frame, cause)| sheet.error(rows[frame], cause))
        };
        let names: Vec<String> =
            ["x", "y", "z"][..axes.len()].iter().map(|&name| name.into()).collect();
        Ok(Self {
            name: path.display().to_string(),
            state_columns: Layout::of_columns(&names, Columns::find(&names, &[])),
            episodes: groups.iter().map(motion).collect::<Result<_, _>>()?,
            ..Self::default()
        })
    }
}

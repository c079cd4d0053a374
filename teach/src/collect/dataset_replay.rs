//! Replays stored recordings into a new dataset.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;
use showhow_base::{Monitor, Seed, ordered};
use showhow_dataset::{ActionMeaning, Dataset, DatasetError, Effort, Episode, Provenance, Writer};
use showhow_scenarios::Filming;

use super::store::{Store, describe_episodes};
use super::summary::Summary;
use crate::backend::{Backend, threads_for};
use crate::error::Result;
use crate::features;
use crate::initial_state::InitialState;
use crate::replay::{Recording, Replay, check_same_tool};

/// A recording, and how it was made.
struct Recorded {
    recording: Recording,
    provenance: Provenance,
}

/// What came of one recording.
struct Outcome {
    provenance: Provenance,
    /// The replay, if it succeeded and is not stored yet.
    episode: Option<Episode>,
}

/// Replays every recording, and stores those replays that succeed. The summary covers the failed
/// ones too, and its time is that of the replays alone.
pub fn replay_dataset(
    backend: &dyn Backend,
    recordings: &Dataset,
    replay: &Replay,
    pictures: Option<Filming>,
    out: &Path,
    monitor: &dyn Monitor,
) -> Result<Summary> {
    // Read and check every recording before the arm moves.
    let source = recordings.description();
    let sidecar = source.sidecar.as_ref().filter(|it| it.action == ActionMeaning::Guided);
    let sidecar = sidecar.ok_or_else(|| not_recordings(recordings))?;
    replay.check_sensor(source.features.contains_key(features::WRIST_WRENCH))?;
    let recorded = read_checked(recordings, backend)?;

    // Open the new dataset, and see which replays an earlier run stored.
    let origin = json!({"recordings": sidecar.origin, "replay": replay, "pictures": pictures});
    let description = describe_episodes(backend, pictures, origin)?;
    let mut writer = Writer::open(out, description.clone())?;
    let identity = |it: &Provenance| (it.seed, it.initial_state, it.attempt);
    let finished = writer.finished().iter().flatten();
    let finished = BTreeMap::from_iter(finished.map(|it| (identity(it), it.clone())));

    let store = Store { backend, out, episodes: &description, recordings: &description };
    let make = |index: usize| match finished.get(&identity(&recorded[index].provenance)) {
        Some(provenance) => Ok(Outcome { provenance: provenance.clone(), episode: None }),
        None => replay_one(&store, replay, &recorded[index], own_effort(&recorded, index)),
    };
    let mut replays = Vec::new();
    let append = |Outcome { provenance, episode }| {
        let replay_seconds = provenance.effort.replay_seconds;
        let effort = Effort { attempts: 1, replay_seconds, ..Effort::default() };
        replays.push(Provenance { effort, ..provenance });
        Ok(episode.iter().try_for_each(|episode| writer.append(episode))?)
    };
    ordered::make_and_store(0..recorded.len(), threads_for(backend), monitor, make, append)?;
    Ok(Summary::of(&replays))
}

fn not_recordings(dataset: &Dataset) -> DatasetError {
    let cause =
        "holds no kinesthetic recordings; give a dataset from `collect --modality kinesthetic`";
    DatasetError::unsuitable(dataset.root(), cause)
}

/// Reads the recordings, and fails on one that this backend's arm may not replay.
fn read_checked(dataset: &Dataset, backend: &dyn Backend) -> Result<Vec<Recorded>> {
    let setup = backend.rig(Seed(0), 0.0)?.robot.setup().clone();
    let mut recorded = Vec::new();
    for (number, episode) in dataset.episodes(|_| true).enumerate() {
        let episode = episode?;
        let recording = Recording::from_stored(&episode).ok_or_else(|| not_recordings(dataset))?;
        let provenance = episode.provenance.ok_or_else(|| not_recordings(dataset))?;

        let unfit = |cause| {
            DatasetError::unsuitable(dataset.root(), format!("recording {number}: {cause}"))
        };
        recording.check_within(&setup).map_err(unfit)?;
        check_same_tool(&provenance.setup, &setup, backend.is_physical()).map_err(unfit)?;
        recorded.push(Recorded { recording, provenance });
    }
    Ok(recorded)
}

fn replay_one(
    store: &Store,
    replay: &Replay,
    recorded: &Recorded,
    effort: Effort,
) -> Result<Outcome> {
    let made = &recorded.provenance;
    let state = InitialState::demonstration(Seed(made.seed), made.initial_state);
    let seed = state.own_seed().named("replay").at(made.attempt);
    let mut rig = store.backend.rig(seed, 0.0)?;
    let mut provenance = Provenance {
        backend: rig.robot.backend().into(),
        setup: json!(rig.robot.setup()),
        system_noise: 0.0,
        action_noise: 0.0,
        ..made.clone()
    };

    let scenario = store.backend.scenario();
    let trajectory = match replay.run(&mut rig, scenario, &state, &recorded.recording, 0.0, seed) {
        Ok(replayed) => {
            provenance.replay = Some(replayed.record);
            provenance.effort = Effort { replay_seconds: replayed.seconds, ..effort };
            replayed.trajectory
        }
        Err(error) => {
            let broken = store.salvage(error, &provenance)?;
            provenance.replay = None;
            provenance.effort = Effort { replay_seconds: broken.seconds(), ..effort };
            broken
        }
    };
    provenance.outcome = trajectory.outcome;
    let episode =
        trajectory.outcome.success.then(|| store.episode(&trajectory, provenance.clone()));
    Ok(Outcome { episode: episode.transpose()?, provenance })
}

/// Gives the effort of one recording alone. The stored effort counts from the first attempt at its
/// state, so that of an earlier recording there is taken off.
fn own_effort(recorded: &[Recorded], index: usize) -> Effort {
    let made = &recorded[index].provenance;
    let before = recorded[..index].last().map(|it| &it.provenance);
    let earlier = before
        .filter(|before| before.initial_state == made.initial_state)
        .map_or(Effort::default(), |before| before.effort);
    Effort {
        attempts: made.effort.attempts.saturating_sub(earlier.attempts),
        demonstration_seconds: made.effort.demonstration_seconds - earlier.demonstration_seconds,
        replay_seconds: 0.0,
        hand_work: made.effort.hand_work - earlier.hand_work,
    }
}

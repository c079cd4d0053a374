//! Replays stored recordings into a new dataset.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;
use showhow_dataset::{ActionMeaning, Dataset, DatasetError, Effort, Provenance, Writer};
use showhow_scenarios::Filming;

use super::{Salvage, Summary, describe, to_stored};
use crate::error::Result;
use crate::replay::{Recording, Replay, check_same_tool};
use crate::workcell::threads_for;
use crate::{Backend, InitialState, Monitor, Seed, features, ordered};

/// Replays every recording, and stores those replays that succeed. The summary covers the failed ones too,
/// and its time is that of the replays alone.
pub fn replay_dataset(
    backend: &dyn Backend,
    recordings: &Dataset,
    replay: &Replay,
    pictures: Option<Filming>,
    out: &Path,
    monitor: &dyn Monitor,
) -> Result<Summary> {
    let unsuitable = || {
        DatasetError::unsuitable(
            recordings.root(),
            "holds no kinesthetic recordings; give a dataset from `collect --modality kinesthetic`",
        )
    };
    let sidecar = recordings
        .description()
        .sidecar
        .as_ref()
        .filter(|it| it.action == ActionMeaning::Guided)
        .ok_or_else(unsuitable)?;
    replay.check_sensor(recordings.description().features.contains_key(features::WRIST_WRENCH))?;
    let read = |episode: showhow_dataset::Episode| {
        Recording::from_stored(&episode).zip(episode.provenance).ok_or_else(unsuitable)
    };
    let recorded =
        recordings.episodes(|_| true).map(|episode| read(episode?)).collect::<std::result::Result<Vec<_>, _>>()?;

    let (scenario, setup) = (backend.scenario(), backend.rig(Seed(0), 0.0)?.robot.setup().clone());
    for (number, (recording, made)) in recorded.iter().enumerate() {
        let unfit = |cause| DatasetError::unsuitable(recordings.root(), format!("recording {number}: {cause}"));
        recording.check_within(&setup).map_err(unfit)?;
        check_same_tool(&made.setup, &setup, backend.is_physical()).map_err(unfit)?;
    }
    let origin = json!({"recordings": sidecar.origin, "replay": replay, "pictures": pictures});
    let description = describe(backend, false, pictures, origin)?;
    let mut writer = Writer::open(out, description.clone())?;
    let salvage = Salvage { backend, out, descriptions: [&description; 2] };
    let identity = |it: &Provenance| (it.seed, it.initial_state, it.attempt);
    let stored: BTreeMap<_, _> = writer.finished().iter().flatten().map(|it| (identity(it), it.clone())).collect();

    let make = |index: usize| {
        let (recording, made) = &recorded[index];
        if let Some(finished) = stored.get(&identity(made)) {
            return Ok((finished.clone(), None));
        }
        let state = InitialState::demonstration(Seed(made.seed), made.initial_state);
        let seed = state.own_seed().named("replay").at(made.attempt);
        let mut rig = backend.rig(seed, 0.0)?;
        let made = Provenance {
            backend: rig.robot.backend().into(),
            setup: json!(rig.robot.setup()),
            system_noise: 0.0,
            action_noise: 0.0,
            ..made.clone()
        };
        let (trajectory, record, replay_seconds) = match replay.run(&mut rig, scenario, &state, recording, 0.0, seed) {
            Ok(replayed) => (replayed.trajectory, Some(replayed.record), replayed.seconds),
            Err(error) => {
                let broken = salvage.keep(error, &made)?;
                let seconds = broken.seconds();
                (broken, None, seconds)
            }
        };
        let effort = Effort { replay_seconds, ..own_effort(&recorded, index) };
        let provenance = Provenance { replay: record, outcome: trajectory.outcome, effort, ..made };
        let stored = || to_stored(backend, &description, &trajectory, provenance.clone());
        let episode = provenance.outcome.success.then(stored).transpose()?;
        Ok((provenance, episode))
    };
    let mut replays = Vec::new();
    ordered::make_and_store(0..recorded.len(), threads_for(backend), monitor, make, |(provenance, episode)| {
        replays.push(Provenance {
            effort: Effort { attempts: 1, replay_seconds: provenance.effort.replay_seconds, ..Effort::default() },
            ..provenance
        });
        Ok(episode.iter().try_for_each(|episode| writer.append(episode))?)
    })?;
    Ok(Summary::of(&replays))
}

/// A recording's effort counts from the first attempt at its state, so that of an earlier recording there is taken off.
fn own_effort(recorded: &[(Recording, Provenance)], index: usize) -> Effort {
    let made = &recorded[index].1;
    let earlier = recorded[..index]
        .last()
        .filter(|(_, it)| it.initial_state == made.initial_state)
        .map_or(Effort::default(), |(_, it)| it.effort);
    Effort {
        attempts: made.effort.attempts.saturating_sub(earlier.attempts),
        demonstration_seconds: made.effort.demonstration_seconds - earlier.demonstration_seconds,
        replay_seconds: 0.0,
        hand_work: made.effort.hand_work - earlier.hand_work,
    }
}

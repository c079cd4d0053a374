//! Runs a collection, and goes on where an earlier run stopped.

use std::path::Path;
use std::sync::Mutex;

use showhow_base::{Monitor, ordered};
use showhow_dataset::{Episode, Provenance, Writer};
use showhow_scenarios::Setting;

use super::attempts::Attempts;
use super::settings::Collection;
use super::store::{Store, describe_episodes, describe_recordings};
use super::summary::Summary;
use crate::backend::{Backend, threads_for};
use crate::error::{Result, TeachError};
use crate::features;

/// The raw recordings of a guided collection, which are a dataset of their own.
struct Recordings {
    writer: Option<Mutex<Writer>>,
    /// The last one that an earlier run stored.
    last: Option<Provenance>,
}

impl Recordings {
    fn new(writer: Option<Writer>) -> Self {
        let last = writer.as_ref().and_then(|writer| writer.finished().last()?.clone());
        Self { writer: writer.map(Mutex::new), last }
    }

    /// Stores a recording, unless a run that was killed has stored it already.
    fn keep(&self, recording: Episode) -> Result<()> {
        let place = |it: &Option<Provenance>| it.as_ref().map(|it| (it.initial_state, it.attempt));
        if let Some(writer) = &self.writer
            && place(&recording.provenance) > place(&self.last)
        {
            writer.lock().expect("no thread panics while storing").append(&recording)?;
        }
        Ok(())
    }
}

/// What came of the attempts at one initial state.
struct Collected {
    /// The recordings that have still to be stored, also where no attempt was kept.
    recordings: Vec<Episode>,
    episode: Result<Episode>,
}

impl Collection {
    /// Brings the dataset in `out` up to `episodes` successful demonstrations, or until a person
    /// stops.
    pub fn run(
        &self,
        backend: &dyn Backend,
        episodes: usize,
        out: &Path,
        monitor: &dyn Monitor,
    ) -> Result<Summary> {
        // Refuse what cannot work before anything is written.
        let is_guided = self.modality.is_guided();
        if self.operator.is_some() {
            self.modality
                .check_works_in(Setting::SimulatedOperator)
                .map_err(TeachError::Refused)?;
        }
        let recorded = describe_recordings(backend, self.origin())?;
        if is_guided {
            self.replay.check_sensor(recorded.features.contains_key(features::WRIST_WRENCH))?;
        }
        let description = describe_episodes(backend, self.pictures, self.origin())?;

        // Open the dataset, and see how far an earlier run came.
        let mut writer = Writer::open(out, description.clone())?;
        let open_recordings = || Writer::open(&out.join(Self::RECORDINGS), recorded.clone());
        let recordings = Recordings::new(is_guided.then(open_recordings).transpose()?);
        let done = writer.finished().len();
        monitor.resume(done);

        // Collect the missing episodes side by side, and store them in order.
        let store = Store { backend, out, episodes: &description, recordings: &recorded };
        let collect = |number| Ok(self.collect_one(&store, &recordings, number));
        let append = |collected: Collected| {
            collected.recordings.into_iter().try_for_each(|it| recordings.keep(it))?;
            Ok(writer.append(&collected.episode?)?)
        };
        match ordered::make_and_store(
            done..episodes,
            threads_for(backend),
            monitor,
            collect,
            append,
        ) {
            Ok(()) | Err(TeachError::Stopped) => {
                Ok(Summary::of(writer.finished().iter().flatten()))
            }
            Err(error) => Err(error),
        }
    }

    fn collect_one(&self, store: &Store, recordings: &Recordings, number: usize) -> Collected {
        // With one rig, as a person has, a recording is stored at once. Otherwise it waits its
        // turn.
        let mut waiting = Vec::new();
        let record = |recording| {
            if threads_for(store.backend) == 1 {
                return recordings.keep(recording);
            }
            waiting.push(recording);
            Ok(())
        };
        let earlier = recordings.last.as_ref().filter(|last| last.initial_state == number);
        let episode = Attempts::begin(self, store, number, earlier)
            .and_then(|attempts| attempts.until_kept(record))
            .and_then(|kept| store.episode(&kept.trajectory, kept.provenance));
        Collected { recordings: waiting, episode }
    }
}

//! A person's decisions, with no window. The simulated operator is plugged in as their device, and
//! presses the keys.

use std::path::Path;
use std::sync::Mutex;

use showhow_base::{Described, Seed, Unwatched};
use showhow_dataset::{Dataset, Provenance};
use showhow_robot::Command;
use showhow_scenarios::{Modality, OperatorProfile, ReplayMethod, Scenario};
use showhow_sim::Simulator;
use showhow_teach::{ActionSource, Collection, Observation, Summary, TeachError};
use showhow_viewer::{Controls, Device, Event, Key, LiveSimulator, Screen};

fn tap(screen: &Screen, key: Key) {
    let mut controls = Controls::new(screen.clone(), Default::default(), [1.0; 2]);
    controls.handle(Event::Key(key, true));
}

/// Demonstrates, and presses `key` once so many stages are reached.
struct Pressing {
    source: Box<dyn ActionSource>,
    screen: Screen,
    stages: usize,
    key: Key,
}

impl ActionSource for Pressing {
    fn next_command(&mut self, observation: &Observation) -> Result<Option<Command>, TeachError> {
        if observation.progress.stages >= self.stages {
            tap(&self.screen, self.key);
        }
        self.source.next_command(observation)
    }
}

/// One sitting at the sanitizer, with an entry of `presses` for each attempt.
fn sit(out: &Path, replay: ReplayMethod, presses: &'static [(usize, Key)]) -> Summary {
    let screen = Screen::default();
    let presses = Mutex::new(presses.iter());
    let shared = screen.clone();
    let device = Device::new("", move |_, handle| {
        let &(stages, key) = presses.lock().unwrap().next().unwrap_or(&(0, Key::Escape));
        let mut operator = handle.operator(&OperatorProfile::load("expert").unwrap());
        tap(&shared, Key::Enter);
        let source = operator.demonstrate(Modality::Kinesthetic, Seed(0)).unwrap();
        Box::new(Pressing { source, screen: shared.clone(), stages, key })
    });
    let simulator = Simulator::new(Scenario::load("push-sanitizer").unwrap()).unwrap();
    let modality = Modality::Mouse;
    let noise = Default::default();
    let collection = Collection {
        modality,
        operator: None,
        replay: replay.into(),
        noise,
        pictures: None,
        seed: Seed(0),
    };
    collection
        .run(&LiveSimulator::new(simulator, screen).with_person(device, 5), 5, out, &Unwatched)
        .unwrap()
}

fn made(folder: &Path) -> Vec<Provenance> {
    let dataset = Dataset::open(folder).unwrap();
    (0..dataset.episode_count())
        .map(|episode| dataset.provenance(episode).unwrap().unwrap())
        .collect()
}

#[test]
fn a_redo_discards_and_stopping_keeps_a_finished_task_but_not_an_unfinished_one() {
    let out = tempfile::tempdir().unwrap();
    assert_eq!(sit(out.path(), ReplayMethod::Iterative, &[(1, Key::Letter('q'))]).episodes, 0);
    let summary = sit(out.path(), ReplayMethod::Iterative, &[(3, Key::Left), (3, Key::Escape)]);
    assert_eq!((summary.episodes, summary.attempts, summary.simulated_operator), (1, 2, false));
    assert_eq!(
        Vec::from_iter(made(&out.path().join(Collection::RECORDINGS)).iter().map(|it| it.attempt)),
        [1]
    );
}

#[test]
fn recordings_whose_replay_fails_are_all_kept_from_one_sitting_to_the_next() {
    let out = tempfile::tempdir().unwrap();
    for _ in 0..2 {
        assert_eq!(sit(out.path(), ReplayMethod::Pose, &[(3, Key::Escape)]).episodes, 0);
    }
    let recordings = made(&out.path().join(Collection::RECORDINGS));
    assert_eq!(
        Vec::from_iter(recordings.iter().map(|it| (it.attempt, it.effort.attempts))),
        [(0, 1), (1, 2)]
    );
}

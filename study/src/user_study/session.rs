//! One participant's way through the protocol. Each answer is on the disk before the next question.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use showhow_base::durable::{self, FolderLock};
use showhow_base::{Described, Monitor, Seed};
use showhow_dataset::Dataset;
use showhow_scenarios::{Modality, Noise, OperatorProfile, ReplayMethod, Scenario};
use showhow_teach::{Backend, Collection, TeachError};

use super::{ANSWERS, FORMAT_VERSION, MANIFEST, Manifest, answers, demonstrations};
use crate::user_study::UserStudy;
use crate::user_study::analysis::{PRACTICE, PREFERENCES, Participant, TLX};

/// This is more than anybody practises.
const PRACTICE_EPISODES: usize = 999;

/// Puts questions to a participant, and gives them the arm.
pub trait Interviewer {
    /// The place in `choices` of their answer.
    fn ask(&mut self, question: &str, choices: &[String]) -> Result<usize>;

    /// Gives them the arm in a scenario, for `episodes` demonstrations at most. The backend is dropped
    /// before the next question.
    fn backend(
        &mut self,
        scenario: Scenario,
        modality: Modality,
        episodes: usize,
    ) -> Result<Box<dyn Backend>>;

    /// Gives the simulated operator who rehearses the protocol, or `None` for a person.
    fn simulated_operator(&self) -> Option<&OperatorProfile>;

    /// Gives the monitor that watches a block of so many demonstrations.
    fn monitor(&self, episodes: usize) -> Box<dyn Monitor>;
}

/// A participant at a study's folder.
pub struct ParticipantSession<'a> {
    study: &'a UserStudy,
    out: &'a Path,
    /// From 0.
    number: usize,
    /// Such as `P01`. Nothing else identifies them.
    pub id: String,
    answers: Participant,
    _lock: FolderLock,
}

/// Lets the participant demonstrate into the dataset `out`, until it has `episodes` or they stop.
fn collect(
    interviewer: &mut dyn Interviewer,
    scenario: Scenario,
    modality: Modality,
    episodes: usize,
    out: &Path,
) -> Result<()> {
    let collection = Collection {
        modality,
        operator: interviewer.simulated_operator().cloned(),
        replay: ReplayMethod::default().into(),
        noise: Noise::default(),
        pictures: None,
        seed: Seed(0),
    };
    let backend = interviewer.backend(scenario, modality, episodes)?;
    collection.run(&*backend, episodes, out, &*interviewer.monitor(episodes))?;
    Ok(())
}

/// Runs `work`, and meanwhile calls `tick` once a second on another thread.
fn with_ticks<T>(tick: impl Fn() + Send, work: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        let (_working, has_ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while has_ended.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
                tick();
            }
        });
        work()
    })
}

fn is_finished(participant: &Participant) -> bool {
    participant.preferences.len() == PREFERENCES.len()
}

impl<'a> ParticipantSession<'a> {
    /// For the participant `id`, or else the next new one. `setting` names the backend and the operator, which must be
    /// the same for all.
    pub fn open(
        study: &'a UserStudy,
        out: &'a Path,
        setting: &str,
        id: Option<&str>,
    ) -> Result<Self> {
        let (manifest, _lock, path) =
            (Manifest::of(study, setting)?, FolderLock::claim(out, MANIFEST)?, out.join(MANIFEST));
        let is_same = !path.exists()
            || durable::read_versioned::<Manifest>(&path, FORMAT_VERSION)? == manifest;
        ensure!(
            is_same,
            "{}: holds a study with another protocol or robot, which stays as it is; choose another folder",
            out.display()
        );
        durable::write_json(&path, &manifest)?;

        let mut all = answers(out)?.0;
        let number_of = |id: &str| {
            id.trim_start_matches(['P', 'p']).parse::<u16>().ok()?.checked_sub(1).map(usize::from)
        };
        let last =
            all.iter().filter_map(|(id, it)| Some((number_of(id)?, id, it))).max_by_key(|it| it.0);
        let number = match (id, last) {
            (Some(id), _) => number_of(id).with_context(|| {
                format!("`{id}` is no participant's id; those are P01, P02 and so on")
            })?,
            (None, Some((number, id, answers))) => {
                ensure!(
                    is_finished(answers),
                    "{id} has not finished; go on with --participant {id}, or leave them with --participant P{:02}",
                    number + 2
                );
                number + 1
            }
            (None, None) => 0,
        };
        let id = format!("P{:02}", number + 1);
        let mut answers = all.remove(&id).unwrap_or_default();
        let order = Vec::from_iter(study.order(number).iter().map(Modality::to_string));
        let new = order
            .iter()
            .filter(|it| answers.rows.iter().all(|(own, _)| own != *it))
            .map(|it| (it.clone(), Default::default()));
        answers.rows.extend(Vec::from_iter(new));
        answers
            .rows
            .sort_by_key(|(own, _)| order.iter().position(|it| it == own).unwrap_or(usize::MAX));
        Ok(Self { study, out, number, id, answers, _lock })
    }

    fn save(&self) -> Result<()> {
        Ok(durable::write(
            &self.out.join(ANSWERS).join(format!("{}.csv", self.id)),
            &self.answers.csv(&self.id),
        )?)
    }

    /// The time on the clock until they say that they are ready, with that of a practice that was interrupted.
    fn practise(&self, modality: Modality, interviewer: &mut dyn Interviewer) -> Result<f64> {
        let folder: PathBuf = self.out.join("practice").join(&self.id).join(modality.to_string());
        let clock = folder.with_extension("json");
        let mut seconds: f64 = if clock.exists() { durable::read_json(&clock)? } else { 0.0 };
        let choices = ["practise", "ready"].map(String::from);
        loop {
            let (question, offered) = match seconds > 0.0 {
                true => (
                    format!(
                        "Are you confident with `{modality}`, or do you want to practise more?"
                    ),
                    &choices[..],
                ),
                false => (
                    format!(
                        "Next is `{modality}`. Practise until you are confident, and then stop with Q or Esc."
                    ),
                    &choices[..1],
                ),
            };
            if interviewer.ask(&question, offered)? == 1 {
                return Ok((10.0 * seconds).round() / 10.0);
            }
            let started = Instant::now();
            let note = || durable::write_json(&clock, &(seconds + started.elapsed().as_secs_f64()));
            let scenario = Scenario::load(&self.study.practice)?;
            let episodes =
                if interviewer.simulated_operator().is_some() { 1 } else { PRACTICE_EPISODES };
            // The arm is in their hands, so a clock that cannot be saved waits until they are done.
            with_ticks(
                || drop(note()),
                || collect(interviewer, scenario, modality, episodes, &folder),
            )?;
            note()?;
            seconds = durable::read_json(&clock)?;
        }
    }

    fn demonstrate(
        &self,
        task: &str,
        modality: Modality,
        interviewer: &mut dyn Interviewer,
    ) -> Result<()> {
        let (scenario, wanted) = (Scenario::load(task)?, self.study.demonstrations);
        let folder = demonstrations(self.out, &self.id, modality, &scenario.name);
        if let left @ 1.. = wanted.saturating_sub(Dataset::episodes_in(&folder)?) {
            interviewer.ask(
                &format!("{} Do that {left} times with `{modality}`.", scenario.instruction),
                &["begin".into()],
            )?;
            collect(interviewer, scenario, modality, wanted, &folder)?;
        }
        ensure!(Dataset::episodes_in(&folder)? >= wanted, TeachError::Stopped);
        Ok(())
    }

    /// Does what is left of the protocol.
    pub fn run(&mut self, interviewer: &mut dyn Interviewer) -> Result<()> {
        let scale = Vec::from_iter((1..=7).map(|it: u8| it.to_string()));
        if self.answers.expertise.is_none() {
            let question =
                "How much experience do you have with robot arms? 1 is none and 7 is an expert's.";
            self.answers.expertise = Some(interviewer.ask(question, &scale)? as f64 + 1.0);
            self.save()?;
        }
        let order = self.study.order(self.number);
        for (at, &modality) in order.iter().enumerate() {
            if !self.answers.rows[at].1.contains_key(PRACTICE) {
                let seconds = self.practise(modality, interviewer)?;
                self.answers.rows[at].1.insert(PRACTICE, seconds);
                self.save()?;
            }
            self.study
                .tasks_of(self.number)
                .into_iter()
                .try_for_each(|task| self.demonstrate(task, modality, interviewer))?;
            for (column, question) in TLX {
                if !self.answers.rows[at].1.contains_key(column) {
                    let rating =
                        interviewer.ask(&format!("With `{modality}`: {question}"), &scale)?;
                    self.answers.rows[at].1.insert(column, rating as f64 + 1.0);
                    self.save()?;
                }
            }
        }
        let names = Vec::from_iter(order.iter().map(Modality::to_string));
        for (column, question) in PREFERENCES {
            if !self.answers.preferences.contains_key(column) {
                self.answers
                    .preferences
                    .insert(column, names[interviewer.ask(question, &names)?].clone());
                self.save()?;
            }
        }
        Ok(())
    }
}

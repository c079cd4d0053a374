//! One participant's way through the protocol. Each answer is on the disk before the next question.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use showhow_base::durable::{self, FolderLock};
use showhow_base::{Described, Monitor, Seed};
use showhow_dataset::Dataset;
use showhow_scenarios::{Modality, Noise, OperatorProfile, ReplayMethod, Scenario};
use showhow_teach::{Backend, Collection, TeachError};

use super::analysis::{
    Answers, ModalityAnswers, PRACTICE, PREFERENCES, Participant, Question, TLX,
};
use super::folder::{MANIFEST, Manifest, answers_file, demonstrations_folder, read_answers};
use super::protocol::UserStudy;

/// This is more than anybody practises.
const PRACTICE_EPISODES: usize = 999;

/// Puts questions to a participant, and gives them the arm.
pub trait Interviewer {
    /// Asks a question, and gives the place of their answer in `choices`.
    fn ask(&mut self, question: &str, choices: &[String]) -> Result<usize>;

    /// Gives them the arm in a scenario, for `episodes` demonstrations at most. The backend is
    /// dropped before the next question.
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
    /// Their number, counted from 0.
    number: usize,
    /// Their id, such as `P01`. Nothing else identifies them.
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

/// Gives the number, counted from 0, that an id such as `P01` stands for.
fn number_of(id: &str) -> Option<usize> {
    let from_one: u16 = id.trim_start_matches(['P', 'p']).parse().ok()?;
    from_one.checked_sub(1).map(usize::from)
}

/// Gives the number of a new participant. It fails if the last one has not finished.
fn next_number(participants: &BTreeMap<String, Participant>) -> Result<usize> {
    let numbered = participants.keys().filter_map(|id| Some((number_of(id)?, id)));
    let Some((last, id)) = numbered.max_by_key(|&(number, _)| number) else { return Ok(0) };
    ensure!(
        participants[id].is_finished(),
        "{id} has not finished; go on with --participant {id}, or leave them with --participant \
         P{:02}",
        last + 2
    );
    Ok(last + 1)
}

/// Asks for a rating from 1 to 7.
fn ask_rating(interviewer: &mut dyn Interviewer, question: &str) -> Result<f64> {
    let scale = Vec::from_iter((1..=7).map(|rating: u8| rating.to_string()));
    Ok(interviewer.ask(question, &scale)? as f64 + 1.0)
}

/// Asks whether they are ready to leave the practice, which is offered only after some.
fn ask_if_ready(
    interviewer: &mut dyn Interviewer,
    modality: Modality,
    has_practised: bool,
) -> Result<bool> {
    let choices = ["practise", "ready"].map(String::from);
    let answer = if has_practised {
        let question =
            format!("Are you confident with `{modality}`, or do you want to practise more?");
        interviewer.ask(&question, &choices)?
    } else {
        let question = format!(
            "Next is `{modality}`. Practise until you are confident, and then stop with Q or Esc."
        );
        interviewer.ask(&question, &choices[..1])?
    };
    Ok(answer == 1)
}

impl<'a> ParticipantSession<'a> {
    /// Opens the session of the participant `id`, or else of the next new one. `setting` names the
    /// backend and the operator, which must be the same for all.
    pub fn open(
        study: &'a UserStudy,
        out: &'a Path,
        setting: &str,
        id: Option<&str>,
    ) -> Result<Self> {
        // Claim the folder for this protocol.
        let manifest = Manifest::of(study, setting)?;
        let _lock = FolderLock::claim(out, MANIFEST)?;
        manifest.write(out)?;

        // Find the participant, and what they have answered so far.
        let Answers(mut participants) = read_answers(out)?;
        let number = match id {
            Some(id) => number_of(id).with_context(|| {
                format!("`{id}` is no participant's id; those are P01, P02 and so on")
            })?,
            None => next_number(&participants)?,
        };
        let id = format!("P{:02}", number + 1);
        let mut answers = participants.remove(&id).unwrap_or_default();

        // Give them a row for each modality, in their order.
        let order = Vec::from_iter(study.order(number).iter().map(Modality::to_string));
        for modality in &order {
            if answers.row(modality).is_none() {
                answers
                    .rows
                    .push(ModalityAnswers { modality: modality.clone(), values: BTreeMap::new() });
            }
        }
        let place_of = |row: &ModalityAnswers| order.iter().position(|name| *name == row.modality);
        answers.rows.sort_by_key(|row| place_of(row).unwrap_or(usize::MAX));
        Ok(Self { study, out, number, id, answers, _lock })
    }

    /// Does what is left of the protocol.
    pub fn run(&mut self, interviewer: &mut dyn Interviewer) -> Result<()> {
        if self.answers.expertise.is_none() {
            let question = "How much experience do you have with robot arms? 1 is none and 7 is an \
                            expert's.";
            self.answers.expertise = Some(ask_rating(interviewer, question)?);
            self.save()?;
        }

        let order = self.study.order(self.number);
        for (row, &modality) in order.iter().enumerate() {
            self.run_modality(row, modality, interviewer)?;
        }

        // Ask which modality they prefer.
        let names = Vec::from_iter(order.iter().map(Modality::to_string));
        for Question { column, text } in PREFERENCES {
            if !self.answers.preferences.contains_key(column) {
                let chosen = interviewer.ask(text, &names)?;
                self.answers.preferences.insert(column, names[chosen].clone());
                self.save()?;
            }
        }
        Ok(())
    }

    /// Does what is left of one modality: the practice, the tasks and NASA-TLX.
    fn run_modality(
        &mut self,
        row: usize,
        modality: Modality,
        interviewer: &mut dyn Interviewer,
    ) -> Result<()> {
        if !self.answers.rows[row].values.contains_key(PRACTICE) {
            let seconds = self.practise(modality, interviewer)?;
            self.answers.rows[row].values.insert(PRACTICE, seconds);
            self.save()?;
        }
        for task in self.study.tasks_of(self.number) {
            self.demonstrate(task, modality, interviewer)?;
        }
        for Question { column, text } in TLX {
            if !self.answers.rows[row].values.contains_key(column) {
                let rating = ask_rating(interviewer, &format!("With `{modality}`: {text}"))?;
                self.answers.rows[row].values.insert(column, rating);
                self.save()?;
            }
        }
        Ok(())
    }

    fn save(&self) -> Result<()> {
        Ok(durable::write(&answers_file(self.out, &self.id), &self.answers.csv(&self.id))?)
    }

    /// Lets them practise until they are ready, and gives the seconds that it took, with those of a
    /// practice that was interrupted.
    fn practise(&self, modality: Modality, interviewer: &mut dyn Interviewer) -> Result<f64> {
        let folder = self.out.join("practice").join(&self.id).join(modality.to_string());
        let clock = folder.with_extension("json");
        let mut seconds: f64 = if clock.exists() { durable::read_json(&clock)? } else { 0.0 };
        while !ask_if_ready(interviewer, modality, seconds > 0.0)? {
            let started = Instant::now();
            let save_clock =
                || durable::write_json(&clock, &(seconds + started.elapsed().as_secs_f64()));
            let scenario = Scenario::load(&self.study.practice)?;
            let is_simulated = interviewer.simulated_operator().is_some();
            let episodes = if is_simulated { 1 } else { PRACTICE_EPISODES };

            // The arm is in their hands, so a clock that cannot be saved waits until they are done.
            with_ticks(
                || drop(save_clock()),
                || collect(interviewer, scenario, modality, episodes, &folder),
            )?;
            save_clock()?;
            seconds = durable::read_json(&clock)?;
        }
        Ok((10.0 * seconds).round() / 10.0)
    }

    /// Collects the demonstrations of a task that are still missing.
    fn demonstrate(
        &self,
        task: &str,
        modality: Modality,
        interviewer: &mut dyn Interviewer,
    ) -> Result<()> {
        let scenario = Scenario::load(task)?;
        let folder = demonstrations_folder(self.out, &self.id, modality, &scenario.name);
        let wanted = self.study.demonstrations;
        let left = wanted.saturating_sub(Dataset::episodes_in(&folder)?);
        if left > 0 {
            let request =
                format!("{} Do that {left} times with `{modality}`.", scenario.instruction);
            interviewer.ask(&request, &["begin".into()])?;
            collect(interviewer, scenario, modality, wanted, &folder)?;
        }
        ensure!(Dataset::episodes_in(&folder)? >= wanted, TeachError::Stopped);
        Ok(())
    }
}

//! One participant's way through the protocol. Each answer is on the disk before the next question.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use showhow_analysis::people::{PRACTICE, PREFERENCES, Participant, TLX};
use showhow_dataset::Dataset;
use showhow_dataset::durable::{self, FolderLock};
use showhow_scenarios::{Described, Modality, Scenario, UserStudy};
use showhow_teach::TeachError;

use super::{ANSWERS, FORMAT_VERSION, MANIFEST, Manifest, answers, demonstrations};

/// Puts questions to a participant, and gives them the arm.
pub trait Interviewer {
    /// The place in `choices` of their answer.
    fn ask(&mut self, question: &str, choices: &[String]) -> Result<usize>;

    /// Lets them demonstrate into the dataset `out`, until it has `episodes` or they stop. Without a number, only they
    /// decide. It calls `meanwhile` about once a second.
    fn collect(
        &mut self,
        scenario: &str,
        modality: Modality,
        episodes: Option<usize>,
        out: &Path,
        meanwhile: &dyn Fn() -> Result<()>,
    ) -> Result<()>;
}

/// A participant at a study's folder.
pub struct Sitting<'a> {
    study: &'a UserStudy,
    out: &'a Path,
    /// From 0.
    number: usize,
    /// Such as `P01`. Nothing else identifies them.
    pub id: String,
    answers: Participant,
    _lock: FolderLock,
}

fn is_finished(participant: &Participant) -> bool {
    participant.preferences.len() == PREFERENCES.len()
}

impl<'a> Sitting<'a> {
    /// For the participant `id`, or else the next new one. `setting` names the backend and the operator, which must be
    /// the same for all.
    pub fn open(study: &'a UserStudy, out: &'a Path, setting: &str, id: Option<&str>) -> Result<Self> {
        let (manifest, _lock, path) =
            (Manifest::of(study, setting)?, FolderLock::claim(out, MANIFEST)?, out.join(MANIFEST));
        let is_same = !path.exists() || durable::read_versioned::<Manifest>(&path, FORMAT_VERSION)? == manifest;
        ensure!(
            is_same,
            "{}: holds a study with another protocol or robot, which stays as it is; choose another folder",
            out.display()
        );
        durable::write_json(&path, &manifest)?;

        let mut all = answers(out)?.0;
        let number_of =
            |id: &str| id.trim_start_matches(['P', 'p']).parse::<u16>().ok()?.checked_sub(1).map(usize::from);
        let last = all.iter().filter_map(|(id, it)| Some((number_of(id)?, id, it))).max_by_key(|it| it.0);
        let number = match (id, last) {
            (Some(id), _) => {
                number_of(id).with_context(|| format!("`{id}` is no participant's id; those are P01, P02 and so on"))?
            }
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
        answers.rows.sort_by_key(|(own, _)| order.iter().position(|it| it == own).unwrap_or(usize::MAX));
        Ok(Self { study, out, number, id, answers, _lock })
    }

    fn save(&self) -> Result<()> {
        Ok(durable::write(&self.out.join(ANSWERS).join(format!("{}.csv", self.id)), &self.answers.csv(&self.id))?)
    }

    /// The time on the clock until they say that they are ready, with that of a practice that was interrupted.
    fn practise(&self, modality: Modality, interviewer: &mut dyn Interviewer) -> Result<f64> {
        let folder: PathBuf = self.out.join("practice").join(&self.id).join(modality.to_string());
        let clock = folder.with_extension("json");
        let mut seconds: f64 = if clock.exists() { durable::read_json(&clock)? } else { 0.0 };
        let choices = ["practise", "ready"].map(String::from);
        loop {
            let (question, offered) = match seconds > 0.0 {
                true => {
                    (format!("Are you confident with `{modality}`, or do you want to practise more?"), &choices[..])
                }
                false => (
                    format!("Next is `{modality}`. Practise until you are confident, and then stop with Q or Esc."),
                    &choices[..1],
                ),
            };
            if interviewer.ask(&question, offered)? == 1 {
                return Ok((10.0 * seconds).round() / 10.0);
            }
            let started = Instant::now();
            let note = || Ok(durable::write_json(&clock, &(seconds + started.elapsed().as_secs_f64()))?);
            interviewer.collect(&self.study.practice, modality, None, &folder, &note)?;
            note()?;
            seconds = durable::read_json(&clock)?;
        }
    }

    fn demonstrate(&self, task: &str, modality: Modality, interviewer: &mut dyn Interviewer) -> Result<()> {
        let (scenario, wanted) = (Scenario::load(task)?, self.study.demonstrations);
        let folder = demonstrations(self.out, &self.id, modality, &scenario.name);
        if let left @ 1.. = wanted.saturating_sub(Dataset::episodes_in(&folder)?) {
            interviewer
                .ask(&format!("{} Do that {left} times with `{modality}`.", scenario.instruction), &["begin".into()])?;
            interviewer.collect(task, modality, Some(wanted), &folder, &|| Ok(()))?;
        }
        ensure!(Dataset::episodes_in(&folder)? >= wanted, TeachError::Stopped);
        Ok(())
    }

    /// Does what is left of the protocol.
    pub fn run(&mut self, interviewer: &mut dyn Interviewer) -> Result<()> {
        let scale = Vec::from_iter((1..=7).map(|it: u8| it.to_string()));
        if self.answers.expertise.is_none() {
            let question = "How much experience do you have with robot arms? 1 is none and 7 is an expert's.";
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
                    let rating = interviewer.ask(&format!("With `{modality}`: {question}"), &scale)?;
                    self.answers.rows[at].1.insert(column, rating as f64 + 1.0);
                    self.save()?;
                }
            }
        }
        let names = Vec::from_iter(order.iter().map(Modality::to_string));
        for (column, question) in PREFERENCES {
            if !self.answers.preferences.contains_key(column) {
                self.answers.preferences.insert(column, names[interviewer.ask(question, &names)?].clone());
                self.save()?;
            }
        }
        Ok(())
    }
}

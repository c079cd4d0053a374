//! `showhow handwriting compare`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;
use showhow::base::Seed;
use showhow::base::durable::{self, FolderLock};
use showhow::handwriting::Corpus;
use showhow::handwriting::comparison::{FOLDS, GeneratedLetters, Method, Scores, folds};
use showhow::handwriting::reports::{comparison, diffusion, save_letters};
use showhow::policy::{Device, TrainOptions};

use super::fit::LETTERS;
use super::shared::writer_note;
use crate::cli::progress::Bar;
use crate::cli::{Output, choice, folder_name, table};

const RESULT: &str = "comparison.json";
const DIFFUSION: &str = "diffusion";

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of CSV files, by at least three writers
    demonstrations: PathBuf,
    /// The folder for the report and each method's letters. Those of an earlier comparison are
    /// replaced
    #[arg(long)]
    out: PathBuf,
    /// More folders of generated letters, such as the authors'
    #[arg(long, num_args = 1..)]
    against: Vec<PathBuf>,
    /// The diffusion policy's gradient steps in each fold; 0 leaves it out
    #[arg(long, value_parser = clap::value_parser!(u32).range(..=10_000_000), default_value_t = TrainOptions::default().steps() as u32)]
    steps: u32,
    /// Where it computes
    #[arg(long, value_parser = choice::<Device>(), default_value_t)]
    device: Device,
    /// Decides every random draw
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        let corpus = Corpus::read(&self.demonstrations)?;
        let seed = Seed(self.seed);
        let steps = self.steps as usize;
        let mut methods =
            Vec::from_iter(Method::usual().into_iter().map(|(name, method)| (name, Some(method))));
        methods.extend((steps > 0).then(|| (DIFFUSION.into(), None)));
        for folder in &self.against {
            let name = folder_name(folder)?;
            let given = Corpus::read(folder)?;
            ensure!(
                methods.iter().all(|(other, _)| *other != name),
                "{}: a method is called `{name}` already; rename it",
                folder.display()
            );
            ensure!(
                given.pressing == corpus.pressing,
                "{}: has no `{}`, as the demonstrations do",
                folder.display(),
                corpus.pressing.column()
            );
            methods.push((name, Some(Method::Given(given))));
        }
        let folds = folds(&corpus)?;
        let _lock =
            FolderLock::claim_to_replace(&self.out, RESULT, &["methods", "simulated_writer"])?;

        let mut results = Vec::new();
        for (name, method) in methods {
            let bar = Bar::new(&name, FOLDS * if method.is_some() { 1 } else { steps + 1 });
            let mut scores = Scores::default();
            let mut written = GeneratedLetters::new();
            for (fold, [training, held_out]) in folds.iter().enumerate() {
                written = match &method {
                    Some(method) => method.write(training, seed.at(fold))?,
                    None => diffusion::write(training, steps, self.device, seed.at(fold), &bar)?,
                };
                scores.add(&written, held_out, seed.named("held out").at(fold));
                bar.step()?;
            }
            results.push((name, scores, written));
        }

        let standings = comparison::standings(results)?;
        let page = self.out.join("report.html");
        let json = json!({"methods": standings, "simulated_writer": corpus.is_simulated, "report": page.display().to_string()});
        durable::write_json(&self.out.join(RESULT), &json)?;
        for it in &standings {
            save_letters(
                &self.out.join(LETTERS).join(&it.method),
                &it.written,
                &corpus.author(&it.method),
                corpus.pressing,
            )?;
        }
        comparison::write(&standings, corpus.pressing, corpus.is_simulated, &page)?;
        let (header, rows) = comparison::table(&standings, corpus.pressing);
        let paragraphs = [
            table(header, rows),
            comparison::notes(),
            writer_note(corpus.is_simulated),
            format!("Report: {}", page.display()),
        ];
        Ok(Output::new(paragraphs, json))
    }
}

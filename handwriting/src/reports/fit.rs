//! A fitted alphabet beside its demonstrations: their figures, and the page that shows them.

use std::path::Path;

use anyhow::Result;
use maud::{Markup, html};
use serde::Serialize;
use showhow_analysis::page::{self, Page};
use showhow_base::statistics::mean;

use super::drawing;
use super::notice::simulation_notice;
use crate::alphabet::Alphabet;
use crate::corpus::{Corpus, Demonstration, Pressing};
use crate::writing::Writing;

/// Means over pieces of writing, each of which counts the same.
#[derive(Clone, Debug, Serialize)]
pub struct Figures {
    /// The length of the path, lifts included.
    pub path_mm: f64,
    /// The force over the samples in contact, if it was measured.
    pub contact_force_n: Option<f64>,
    /// A stylus's pressure from 0 to 1, if that was recorded in place of a force.
    pub contact_pressure: Option<f64>,
    /// The duration, lifts included.
    pub seconds: f64,
}

impl Figures {
    fn of<'a>(writings: impl Iterator<Item = &'a Writing> + Clone, pressing: Pressing) -> Self {
        let mean_of = |figure: fn(&Writing) -> f64| mean(writings.clone().map(figure));
        let force = mean_of(Writing::force);
        Self {
            path_mm: mean_of(Writing::path),
            contact_force_n: (pressing == Pressing::Newtons).then_some(force),
            contact_pressure: (pressing == Pressing::Pressure).then_some(force),
            seconds: mean_of(Writing::duration),
        }
    }

    fn row(&self, name: &str) -> Vec<String> {
        let force = self.contact_force_n.or(self.contact_pressure).unwrap_or_default();
        vec![
            name.into(),
            format!("{:.2}", self.path_mm),
            format!("{force:.3}"),
            format!("{:.2}", self.seconds),
        ]
    }
}

/// One character's model, beside its demonstrations.
#[derive(Clone, Debug, Serialize)]
pub struct Fitted {
    /// The character that was learned.
    pub character: char,
    /// The number of its demonstrations.
    pub demonstrations: usize,
    /// The number of demonstrations that have the model's number of strokes.
    pub usual: usize,
    /// The number of components, K, for each stroke.
    pub components: Vec<usize>,
    /// The model's number of strokes.
    pub strokes: usize,
    /// The letter that regression gives.
    #[serde(skip)]
    pub written: Writing,
    #[serde(skip)]
    demonstrated: Vec<Writing>,
}

impl Fitted {
    fn of(alphabet: &Alphabet, demonstrations: &[Demonstration]) -> Self {
        let character = demonstrations[0].character;
        let letter = &alphabet.letters[&character];
        let strokes = letter.mixtures.len();
        let lift_rule = alphabet.settings.lift_rule;
        let demonstrated = Vec::from_iter(demonstrations.iter().map(|it| it.writing(lift_rule)));
        Self {
            character,
            demonstrations: demonstrated.len(),
            usual: demonstrated.iter().filter(|writing| writing.0.len() == strokes).count(),
            components: letter.mixtures.iter().map(|mixture| mixture.components().len()).collect(),
            strokes,
            written: letter.write(),
            demonstrated,
        }
    }

    /// Draws the letter among its demonstrations, over a caption.
    fn figure(&self, pressing: Pressing) -> Markup {
        let Self { character, strokes, usual, demonstrations, .. } = self;
        let plural = if *strokes > 1 { "s" } else { "" };
        let seconds = self.written.duration();
        let caption = format!(
            "{character}: {strokes} stroke{plural} in {usual} of {demonstrations}; {seconds:.1} s"
        );
        let svg = drawing::letter(&self.written, &self.demonstrated, pressing);
        html! {
            figure {
                (page::picture("image/svg+xml", svg, &caption))
                figcaption { (caption) }
            }
        }
    }
}

/// A whole alphabet, beside its corpus.
#[derive(Clone, Debug, Serialize)]
pub struct FitSummary {
    /// The means over all demonstrations.
    pub human: Figures,
    /// The means over the generated letters.
    pub generated: Figures,
    /// The figures of each letter.
    pub letters: Vec<Fitted>,
    /// Whether the writers were simulated.
    pub simulated_writer: bool,
    #[serde(skip)]
    pressing: Pressing,
}

impl FitSummary {
    /// Sums up an alphabet and the corpus that it was fitted to.
    pub fn of(alphabet: &Alphabet, corpus: &Corpus) -> Self {
        let pressing = corpus.pressing;
        let letters =
            Vec::from_iter(corpus.by_character().map(|group| Fitted::of(alphabet, group)));
        let human = Figures::of(letters.iter().flat_map(|letter| &letter.demonstrated), pressing);
        let generated = Figures::of(letters.iter().map(|letter| &letter.written), pressing);
        Self { human, generated, letters, simulated_writer: corpus.is_simulated, pressing }
    }

    /// Gives a header, and a row each for the demonstrations and the generated letters.
    pub fn table(&self) -> ([&str; 4], [Vec<String>; 2]) {
        let force = if self.pressing == Pressing::Newtons {
            "force in contact (N)"
        } else {
            "pressure in contact (0 to 1, not calibrated)"
        };
        (
            ["", "path with lifts (mm)", force, "duration (s)"],
            [self.human.row("demonstrated"), self.generated.row("generated")],
        )
    }

    /// Writes the page.
    pub fn write(&self, path: &Path) -> Result<()> {
        let (header, rows) = self.table();
        let body = html! {
            (simulation_notice(self.simulated_writer))
            (page::table(header, rows))
            p {
                "Each figure is a mean over demonstrations, or over letters. Below, each letter is \
                 drawn with its demonstrations in orange, and a wider line presses harder. A \
                 letter has the number of strokes that most of its demonstrations have, and is \
                 learned from those alone, less any that were written in another order or \
                 direction."
            }
            .letters {
                @for letter in &self.letters { (letter.figure(self.pressing)) }
            }
        };
        Ok(Page::new(path).write("Learned letters", body)?)
    }
}

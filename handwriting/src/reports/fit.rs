//! A fitted alphabet beside its demonstrations: their figures, and the page that shows them.

use std::path::Path;

use anyhow::Result;
use maud::html;
use serde::Serialize;
use showhow_analysis::page::{self, Page};
use showhow_base::statistics::mean;

use super::{drawing, simulation_notice};
use crate::{Alphabet, Corpus, Pressing, Writing};

/// Means over pieces of writing, each of which counts the same.
#[derive(Clone, Debug, Serialize)]
pub struct Figures {
    /// Lifts included.
    pub path_mm: f64,
    /// Over the samples in contact, if it was measured.
    pub contact_force_n: Option<f64>,
    /// In its place, a stylus's pressure from 0 to 1.
    pub contact_pressure: Option<f64>,
    /// Lifts included.
    pub seconds: f64,
}

impl Figures {
    fn of<'a>(writings: impl Iterator<Item = &'a Writing> + Clone, pressing: Pressing) -> Self {
        let over =
            |figure: fn(&Writing) -> f64| mean(&Vec::from_iter(writings.clone().map(figure)));
        let [contact_force_n, contact_pressure] = [Pressing::Newtons, Pressing::Pressure]
            .map(|it| (it == pressing).then(|| over(Writing::force)));
        Self {
            path_mm: over(Writing::path),
            contact_force_n,
            contact_pressure,
            seconds: over(Writing::duration),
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

/// One character.
#[derive(Clone, Debug, Serialize)]
pub struct Fitted {
    /// Which.
    pub character: char,
    /// All of them.
    pub demonstrations: usize,
    /// Those that have its number of strokes.
    pub usual: usize,
    /// K for each stroke.
    pub components: Vec<usize>,
    /// How many it has.
    pub strokes: usize,
    /// What regression gives.
    #[serde(skip)]
    pub written: Writing,
    #[serde(skip)]
    shown: Vec<Writing>,
}

/// A whole alphabet.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// Over all demonstrations.
    pub human: Figures,
    /// Over the letters.
    pub generated: Figures,
    /// Each of them.
    pub letters: Vec<Fitted>,
    /// Whether the writers were simulated.
    pub simulated_writer: bool,
    #[serde(skip)]
    pressing: Pressing,
}

impl Summary {
    /// Of an alphabet and the corpus that it was fitted to.
    pub fn of(alphabet: &Alphabet, corpus: &Corpus) -> Self {
        let fitted = |demonstrations: &[crate::Demonstration]| {
            let (character, shown) = (
                demonstrations[0].character,
                Vec::from_iter(
                    demonstrations.iter().map(|it| it.writing(alphabet.settings.lift_rule)),
                ),
            );
            let letter = &alphabet.letters[&character];
            let (strokes, components) = (
                letter.mixtures.len(),
                letter.mixtures.iter().map(|it| it.components().len()).collect(),
            );
            let usual = shown.iter().filter(|it| it.0.len() == strokes).count();
            Fitted {
                character,
                demonstrations: shown.len(),
                usual,
                components,
                strokes,
                written: letter.write(),
                shown,
            }
        };
        let (letters, pressing) =
            (Vec::from_iter(corpus.by_character().map(fitted)), corpus.pressing);
        let human = Figures::of(letters.iter().flat_map(|it| &it.shown), pressing);
        let generated = Figures::of(letters.iter().map(|it| &it.written), pressing);
        Self { human, generated, letters, simulated_writer: corpus.is_simulated, pressing }
    }

    /// A header, and a row each for the demonstrations and the generated letters.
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
                "Each figure is a mean over demonstrations, or over letters. Below, each letter is drawn with its demonstrations in orange, \
                 and a wider line presses harder. A letter has the number of strokes that most of its demonstrations have, and is \
                 learned from those alone, less any that were written in another order or direction."
            }
            .letters {
                @for it in &self.letters {
                    @let caption = format!("{}: {} stroke{} in {} of {}; {:.1} s", it.character, it.strokes, if it.strokes > 1 { "s" } else { "" }, it.usual, it.demonstrations, it.written.duration());
                    figure {
                        (page::picture("image/svg+xml", drawing::letter(&it.written, &it.shown, self.pressing), &caption))
                        figcaption { (caption) }
                    }
                }
            }
        };
        Ok(Page::new(path).write("Learned letters", body)?)
    }
}

//! The protocol of a study with human participants.

use std::path::Path;

use serde::{Deserialize, Serialize};
use showhow_base::Described;
use showhow_base::checks::{distinct, within};
use showhow_base::toml_file::locate;
use showhow_scenarios::{Modality, Scenario};

/// With each modality, a participant practises, demonstrates each of their tasks, and answers
/// NASA-TLX.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UserStudy {
    /// The report's title.
    pub name: String,
    /// The modalities that are compared.
    pub modalities: Vec<Modality>,
    /// The scenario that is practised on.
    pub practice: String,
    /// Each entry lists scenarios, of which a participant gets one.
    pub tasks: Vec<Vec<String>>,
    /// The number of successful demonstrations for each modality and task.
    pub demonstrations: usize,
}

impl UserStudy {
    /// Gives the number of orders in a full counterbalancing.
    fn orders(&self) -> usize {
        self.modalities.len() * (1 + self.modalities.len() % 2)
    }

    /// Gives the modalities of a participant, counted from 0, by a Williams design: over a full
    /// round of participants, each stands equally often at each place, and after each other.
    pub fn order(&self, participant: usize) -> Vec<Modality> {
        let count = self.modalities.len();
        let row = participant % self.orders();
        // The first row runs 0, 1, n - 1, 2, ..., and each later row adds one to it.
        let zigzag =
            |place: usize| if place % 2 == 1 { place.div_ceil(2) } else { count - place / 2 };
        // An odd count needs every row backwards as well.
        let place = |at: usize| if row < count { at } else { count - 1 - at };
        (0..count).map(|at| self.modalities[(row + zigzag(place(at))) % count]).collect()
    }

    /// Gives a participant's tasks. The choices go round, and move on by one after each full round
    /// of orders.
    pub fn tasks_of(&self, participant: usize) -> Vec<&String> {
        let turn = participant % self.orders() + participant / self.orders();
        self.tasks.iter().map(|choices| &choices[turn % choices.len()]).collect()
    }
}

impl Described for UserStudy {
    const KIND: &'static str = "user study";
    const BUILT_IN: &'static [(&'static str, &'static str)] = &[
        ("paper", include_str!("../../builtin/user-studies/paper.toml")),
        ("desk", include_str!("../../builtin/user-studies/desk.toml")),
    ];

    fn resolve(&mut self, folder: &Path) -> Result<(), String> {
        within("the number of `modalities`", self.modalities.len(), 2..=5)?;
        distinct("modality", &Vec::from_iter(self.modalities.iter().map(Modality::to_string)))?;
        within("`demonstrations`", self.demonstrations, 1..=1000)?;
        within("the number of `tasks`", self.tasks.len(), 1..=10)?;
        for choices in &self.tasks {
            within("the number of a task's scenarios", choices.len(), 1..=10)?;
        }
        for entry in self.tasks.iter_mut().flatten().chain([&mut self.practice]) {
            *entry = locate::<Scenario>(entry, folder);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn each_modality_stands_equally_often_at_each_place_and_after_each_other() {
        for count in 2..=5 {
            let study = UserStudy {
                modalities: Modality::iter().take(count).collect(),
                ..UserStudy::load("paper").unwrap()
            };
            let mut places = BTreeMap::<_, usize>::new();
            let mut pairs = BTreeMap::<_, usize>::new();
            for order in (0..study.orders()).map(|participant| study.order(participant)) {
                for (at, &modality) in order.iter().enumerate() {
                    *places.entry((at, modality)).or_default() += 1;
                }
                for pair in order.windows(2) {
                    *pairs.entry((pair[0], pair[1])).or_default() += 1;
                }
            }
            assert_eq!([places.len(), pairs.len()], [count * count, count * (count - 1)]);
            assert!(
                places.values().chain(pairs.values()).all(|&times| times == study.orders() / count)
            );
            let both = (0..2 * study.orders()).map(|it| (study.order(it), study.tasks_of(it)));
            assert_eq!(BTreeSet::from_iter(both).len(), 2 * study.orders());
        }
    }
}

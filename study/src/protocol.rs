//! Where a study departs from the protocol of Li, Cui and Sadigh.

use std::collections::BTreeSet;

use showhow_policy::{ActionSpace, Backbone, Denoiser, Method, Prediction, TrainOptions};
use showhow_scenarios::{Modality, Noise, ReplayMethod};

use crate::file::{Origin, Study, Variant};

/// Lists each departure as a sentence.
pub fn departures(study: &Study, variants: &[&Variant], is_simulated: bool) -> Vec<String> {
    let policies = Vec::from_iter(variants.iter().map(|variant| &variant.policy));
    let origins = Vec::from_iter(variants.iter().flat_map(|variant| variant.origins()));
    let mut departures = Departures::default();
    if is_simulated {
        departures.of_simulation(&origins);
    }
    departures.of_inputs(&policies);
    departures.of_data(variants, &origins);
    departures.of_methods(&policies, &origins);
    departures.of_training(&policies);
    departures.of_evaluation(study, &policies);
    departures.sentences
}

/// Joins the distinct values by "or", or gives `None` if there are none.
fn any_of<T: Ord + ToString>(values: impl IntoIterator<Item = T>) -> Option<String> {
    let words = Vec::from_iter(BTreeSet::from_iter(values).iter().map(T::to_string));
    (!words.is_empty()).then(|| words.join(" or "))
}

#[derive(Default)]
struct Departures {
    sentences: Vec<String>,
}

impl Departures {
    fn add(&mut self, sentence: impl Into<String>) {
        self.sentences.push(sentence.into());
    }

    fn of_simulation(&mut self, origins: &[&Origin]) {
        if origins.iter().any(|origin| matches!(origin, Origin::Collected { .. })) {
            self.add("A simulated operator stands in for a person.");
        }
        self.add("A simulated Panda stands in for a real one.");
    }

    fn of_inputs(&mut self, policies: &[&TrainOptions]) {
        let visual = || policies.iter().filter(|policy| policy.filming().is_some());
        if policies.iter().any(|policy| policy.filming().is_none()) {
            self.add("A policy sees the objects' poses, where the paper's sees two cameras.");
        }
        if visual().any(|policy| policy.cameras.len() == 1) {
            self.add("A policy sees one camera; the paper's sees two.");
        }
        if visual().any(|policy| policy.encoder != Backbone::Resnet18) {
            self.add("Pictures go through a compact CNN; the paper uses a ResNet.");
        }
    }

    fn of_data(&mut self, variants: &[&Variant], origins: &[&Origin]) {
        let counts = variants.iter().filter_map(|variant| variant.episodes());
        if let Some(counts) = any_of(counts.filter(|&count| count != 100)) {
            self.add(format!("Conditions have {counts} demonstrations; the paper has 100."));
        }
        if variants.iter().any(|variant| variant.episodes().is_none()) {
            self.add("Conditions have as many demonstrations as fit into a time.");
        }
        if variants.iter().any(|variant| variant.curation != Default::default()) {
            self.add("Demonstrations are curated.");
        }
        let replays = origins.iter().filter_map(|origin| match origin {
            Origin::Collected { modality: Modality::Kinesthetic, replay, .. } => Some(*replay),
            _ => None,
        });
        if let Some(methods) = any_of(replays.filter(|&replay| replay != ReplayMethod::Compensated))
        {
            self.add(format!(
                "Conditions use the {methods} replay; the paper uses the compensated one."
            ));
        }
    }

    fn of_methods(&mut self, policies: &[&TrainOptions], origins: &[&Origin]) {
        let methods = policies.iter().map(|policy| policy.method);
        if let Some(methods) = any_of(methods.filter(|&method| method != Method::Diffusion)) {
            self.add(format!("Some policies are {methods}; the paper's are diffusion."));
        }
        let is_noisy = |origin: &&Origin| match origin {
            Origin::Collected { noise, .. } => *noise != Noise::default(),
            Origin::Pool(_) => false,
        };
        if origins.iter().any(is_noisy) {
            self.add("Noise is injected while collecting.");
        }
        let diffusion = || policies.iter().filter(|policy| policy.method == Method::Diffusion);
        if diffusion().any(|policy| policy.denoiser != Denoiser::Unet) {
            self.add("The denoiser is a residual MLP; the paper's is a U-Net.");
        }
        if diffusion().any(|policy| policy.prediction != Prediction::Noise) {
            self.add("The network predicts v; the paper's predicts the noise.");
        }
    }

    fn of_training(&mut self, policies: &[&TrainOptions]) {
        let spaces = policies.iter().map(|policy| policy.action_space());
        if let Some(spaces) = any_of(spaces.filter(|&space| space != ActionSpace::Delta)) {
            self.add(format!(
                "Actions are learned as {spaces} targets; the paper learns per-step deltas."
            ));
        }
        let chunks = policies
            .iter()
            .filter(|policy| policy.action_steps() != 8 || policy.horizon() != 16)
            .map(|policy| format!("{} of {}", policy.action_steps(), policy.horizon()));
        if let Some(chunks) = any_of(chunks) {
            self.add(format!(
                "A policy executes {chunks} predicted actions; the paper's executes 8 of 16."
            ));
        }
        let steps = policies.iter().map(|policy| policy.steps());
        if let Some(steps) = any_of(steps.filter(|&steps| steps != 800_000)) {
            self.add(format!("Training takes {steps} steps; the paper's takes 800,000."));
        }
    }

    fn of_evaluation(&mut self, study: &Study, policies: &[&TrainOptions]) {
        if study.probes == 0 {
            self.add(
                "The last checkpoint is evaluated; the paper takes the best of five probed ones.",
            );
        } else if policies.iter().any(|policy| policy.checkpoint_interval != Some(10_000)) {
            self.add("The probed checkpoints are not 10,000 steps apart.");
        }
        if study.trials != 20 {
            self.add(format!("Each policy gets {} trials; the paper gives 20.", study.trials));
        }
        if study.replicates > 1 {
            self.add(format!(
                "Each condition has {} replicates; the paper has one.",
                study.replicates
            ));
        }
    }
}

//! Where a study departs from the protocol of Li, Cui and Sadigh.

use std::collections::BTreeSet;

use showhow_policy::{ActionSpace, Backbone, Denoiser, Method, Prediction};
use showhow_scenarios::{Modality, Noise, ReplayMethod};

use crate::file::{Origin, Study, Variant};

/// The distinct values, joined by "or". `None` if there are none.
fn any_of<T: Ord + ToString>(values: impl IntoIterator<Item = T>) -> Option<String> {
    Some(Vec::from_iter(BTreeSet::from_iter(values).iter().map(T::to_string)).join(" or "))
        .filter(|it| !it.is_empty())
}

pub fn departures(study: &Study, variants: &[&Variant], is_simulated: bool) -> Vec<String> {
    let policies = || variants.iter().map(|variant| &variant.policy);
    let diffusing = || policies().filter(|it| it.method == Method::Diffusion);
    let seeing = || policies().filter(|it| it.filming().is_some());
    let origins =
        || variants.iter().flat_map(|variant| &variant.supplies).map(|supply| &supply.origin);
    let other_replay = |origin: &Origin| match *origin {
        Origin::Collected { modality: Modality::Kinesthetic, replay, .. }
            if replay != ReplayMethod::Compensated =>
        {
            Some(replay)
        }
        _ => None,
    };
    let is_noisy = |origin: &Origin| matches!(origin, Origin::Collected { noise, .. } if *noise != Noise::default());
    let chunks = policies().map(|it| (it.horizon(), it.action_steps())).filter(|&it| it != (16, 8));
    [
        origins()
            .any(|it| is_simulated && matches!(it, Origin::Collected { .. }))
            .then(|| "A simulated operator stands in for a person.".into()),
        is_simulated.then(|| "A simulated Panda stands in for a real one.".to_owned()),
        policies().any(|it| it.filming().is_none()).then(|| {
            "A policy sees the objects' poses, where the paper's sees two cameras.".into()
        }),
        seeing()
            .any(|it| it.cameras.len() == 1)
            .then(|| "A policy sees one camera, against two.".into()),
        seeing()
            .any(|it| it.encoder != Backbone::Resnet18)
            .then(|| "Pictures go through a compact CNN, against a ResNet.".into()),
        any_of(variants.iter().filter_map(|it| it.episodes()).filter(|&count| count != 100))
            .map(|counts| format!("Conditions have {counts} demonstrations, against 100.")),
        variants
            .iter()
            .any(|it| it.episodes().is_none())
            .then(|| "Conditions have as many demonstrations as fit into a time.".into()),
        variants
            .iter()
            .any(|it| it.curation != Default::default())
            .then(|| "Demonstrations are curated.".into()),
        any_of(origins().filter_map(other_replay)).map(|methods| {
            format!("Conditions use the {methods} replay, against the compensated one.")
        }),
        any_of(policies().map(|it| it.method).filter(|&it| it != Method::Diffusion))
            .map(|methods| format!("Some policies are {methods}, against diffusion.")),
        origins().any(is_noisy).then(|| "Noise is injected while collecting.".into()),
        diffusing()
            .any(|it| it.denoiser != Denoiser::Unet)
            .then(|| "The denoiser is a residual MLP, against a U-Net.".into()),
        diffusing()
            .any(|it| it.prediction != Prediction::Noise)
            .then(|| "It predicts v, against the noise.".into()),
        any_of(policies().map(|it| it.action_space()).filter(|&it| it != ActionSpace::Delta)).map(
            |spaces| format!("Actions are learned as {spaces} targets, against per-step deltas."),
        ),
        any_of(chunks.map(|(horizon, executed)| format!("{executed} of {horizon}")))
            .map(|chunks| format!("It executes {chunks} predicted actions, against 8 of 16.")),
        any_of(policies().map(|it| it.steps()).filter(|&steps| steps != 800_000))
            .map(|steps| format!("Training takes {steps} steps, against 800,000.")),
        (study.probes == 0).then(|| {
            "The last checkpoint is evaluated, against the best of five probed ones.".into()
        }),
        (study.probes > 0 && policies().any(|it| it.checkpoint_interval != Some(10_000)))
            .then(|| "The probed checkpoints are not 10,000 steps apart.".into()),
        (study.trials != 20)
            .then(|| format!("Each policy gets {} trials, against 20.", study.trials)),
        (study.replicates > 1)
            .then(|| format!("Each condition has {} replicates, against one.", study.replicates)),
    ]
    .into_iter()
    .flatten()
    .collect()
}

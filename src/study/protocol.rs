//! Where a study departs from the protocol of Li, Cui and Sadigh.

use showhow_scenarios::{ActionSpace, Denoiser, Modality, Noise, Prediction, ReplayMethod, Study};

pub fn departures(study: &Study) -> Vec<String> {
    let policy = &study.policy;
    let sources = || study.conditions.iter().flat_map(|condition| &condition.data);
    let sizes =
        study.conditions.iter().map(|condition| condition.data.iter().map(|source| source.episodes).sum::<usize>());
    let sizes: Vec<_> = std::collections::BTreeSet::from_iter(sizes).iter().map(ToString::to_string).collect();
    let other_replay =
        sources().find(|it| it.modality == Modality::Kinesthetic && it.replay != ReplayMethod::Compensated);
    [
        Some("A simulated operator and a simulated Panda stand in for one person and a real arm.".to_owned()),
        Some("The policy sees the objects' poses, where the paper's sees two cameras.".into()),
        (sizes != ["100"]).then(|| format!("A condition has {} demonstrations, against 100.", sizes.join(" or "))),
        other_replay.map(|source| format!("Kinesthetic recordings use the {} replay, against the compensated one.", source.replay)),
        sources().any(|source| source.noise != Noise::default()).then(|| "Noise is injected while collecting.".into()),
        (policy.denoiser != Denoiser::Unet).then(|| "The denoiser is a residual MLP, against a U-Net.".into()),
        (policy.prediction != Prediction::Noise).then(|| "It predicts v, against the noise.".into()),
        (policy.action_space() != ActionSpace::Delta).then(|| format!("Actions are learned as {} targets, against per-step deltas.", policy.action_space())),
        ((policy.horizon, policy.action_steps) != (16, 8)).then(|| format!("It predicts {} actions and executes {}, against 16 and 8.", policy.horizon, policy.action_steps)),
        Some(format!("Training takes {} steps and its averaged weights are evaluated, against 800,000 steps and the best of five probed checkpoints.", policy.steps)),
        (study.trials != 20).then(|| format!("Each policy gets {} trials, against 20.", study.trials)),
    ]
    .into_iter()
    .flatten()
    .collect()
}

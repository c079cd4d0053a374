//! `showhow check`.

use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;
use serde_json::json;
use showhow::base::durable::{self, FolderLock};
use showhow::base::{Described, Seed};
use showhow::render::animation::{LARGE, animate};
use showhow::render::{Image, Renderer};
use showhow::scenarios::{Modality, OperatorProfile, Scenario};
use showhow::sim::Simulator;
use showhow::teach::{Backend, InitialState, Observation, run_episode, trial_states};

use super::{Output, count, operator_note, table};

const RESULT: &str = "check.json";
const PICTURE: [usize; 2] = [440, 330];

#[derive(clap::Args)]
pub struct Arguments {
    /// open-drawer, flip-glass, push-sanitizer, lift-cube, write, or a TOML file
    scenario: String,
    /// The folder for the pictures. Those of an earlier check are replaced
    #[arg(long, default_value = "showhow-check")]
    out: PathBuf,
    /// Initial states to inspect: half in distribution and half out of it
    #[arg(long, value_parser = count(100_000), default_value_t = 200)]
    states: usize,
    /// Decides those states
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        let simulator = Simulator::new(Scenario::load(&self.scenario)?)?;
        let scenario = simulator.scenario();
        let states = trial_states(Seed(self.seed), self.states);
        let _lock =
            FolderLock::claim_to_replace(&self.out, RESULT, &["findings", "convex_pieces"])?;
        let inspection = simulator.inspect(&states);
        let (stages, film) = demonstrate(&simulator, &states[0])?;
        let pieces = simulator.collision_meshes();
        let json = json!({
            "states": self.states,
            "findings": inspection.findings,
            "joint_margin": inspection.joint_margin,
            "convex_pieces": pieces[1].iter().map(Vec::len).sum::<usize>(),
            "demonstration_succeeded": stages == scenario.stages.len(),
            "simulated_operator": true,
            "folder": self.out.display().to_string(),
        });
        durable::write_json(&self.out.join(RESULT), &json)?;

        // Each pose of the plan as it looks, and beside it as it collides.
        let renderers = [Renderer::new(scenario), Renderer::of_pieces(scenario, &pieces.concat())];
        let pictures: Vec<_> = inspection
            .scenes
            .par_iter()
            .flat_map_iter(|scene| {
                renderers.iter().map(|it| it.illustrate(scene, &scenario.view, PICTURE))
            })
            .collect();
        let [shapes, animation] =
            ["shapes.png", "demonstration.gif"].map(|name| self.out.join(name));
        durable::write(&shapes, &Image::grid(&pictures, 4).png())?;
        durable::write(&animation, &film)?;

        let rows = inspection.findings.iter().map(|it| {
            [
                it.fault.to_string(),
                format!("{} of {}", it.states, self.states),
                format!("{:.1} mm", 1e3 * it.worst),
            ]
        });
        let paragraphs = [
            match inspection.findings.is_empty() {
                true => format!(
                    "No penetration and no unreachable goal in {} initial states.",
                    self.states
                ),
                false => table(["fault", "states", "worst"], rows),
            },
            format!("The plan comes within {:.2} rad of a joint limit.", inspection.joint_margin),
            match scenario.stages.get(stages) {
                None => format!("One VR attempt reached every stage. {}", operator_note(true)),
                Some(next) => format!(
                    "One VR attempt ended before the stage `{}`. {}",
                    next.name,
                    operator_note(true)
                ),
            },
            format!("Pictures: {} and {}", shapes.display(), animation.display()),
        ];
        Ok(Output { is_failure: !inspection.findings.is_empty(), ..Output::new(paragraphs, json) })
    }
}

/// The stages that one attempt by the expert reaches, and its film.
fn demonstrate(simulator: &Simulator, state: &InitialState) -> Result<(usize, Vec<u8>)> {
    let (mut rig, mut operator) =
        simulator.staffed_rig(state.own_seed(), 0.0, &OperatorProfile::load("expert")?)?;
    let attempt = run_episode(
        &mut rig,
        simulator.scenario(),
        state,
        &mut *operator.demonstrate(Modality::Vr, state.seed)?,
    )?;
    Ok((
        attempt.outcome.stages,
        animate(
            simulator.scenario(),
            &attempt.observations().filter_map(Observation::scene_state).collect::<Vec<_>>(),
            LARGE,
        )?,
    ))
}

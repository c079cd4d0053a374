//! The operations that a study spends its time on.

mod common;

use common::{Model, Workload};
use criterion::{Criterion, criterion_group, criterion_main};
use showhow::base::{Described, Seed};
use showhow::policy::{Denoiser, Device, TrainOptions};
use showhow::render::Renderer;
use showhow::robot::{Command, Gripper, Joints};
use showhow::scenarios::Scenario;
use showhow::sim::Simulator;
use showhow::teach::{Backend, Env, trial_states};

fn simulation(criterion: &mut Criterion) {
    let simulator = Simulator::new(Scenario::load("open-drawer").unwrap()).unwrap();
    let scenario = simulator.scenario();
    let state = trial_states(Seed(0), 1)[0];
    let mut world = simulator.world(&state);
    criterion
        .bench_function("physics step", |bencher| bencher.iter(|| world.step(&Joints::zeros())));

    let mut rig = simulator.rig(Seed(0), 0.0).unwrap();
    let start = Env::new(&mut rig, scenario.clone()).reset(&state).unwrap().clone();
    let hold = Command::target(start.robot.pose, Gripper::Open);
    criterion.bench_function("simulation step (one action)", |bencher| {
        bencher.iter(|| rig.robot.act(hold).unwrap())
    });

    let renderer = Renderer::new(scenario);
    let scene = start.scene_state().unwrap();
    criterion.bench_function("picture 96x96", |bencher| {
        bencher.iter(|| renderer.render(&scene, &scenario.view, [96, 96]))
    });
}

fn policy(criterion: &mut Criterion) {
    for (denoiser, batch) in [(Denoiser::Mlp, 256), (Denoiser::Unet, 64)] {
        let settings = TrainOptions {
            denoiser,
            batch: Some(batch),
            steps: Some(1_000_000),
            ..TrainOptions::default()
        };
        let mut workload = Workload::new(
            Model { settings, state_width: 24, action_width: 7, ..Model::default() },
            Device::Cpu,
        );
        let mut group = criterion.benchmark_group(denoiser.to_string());
        group
            .sample_size(20)
            .bench_function("training step", |bencher| bencher.iter(|| workload.training_step()));
        group.bench_function("action chunk", |bencher| bencher.iter(|| workload.chunk()));
    }
}

criterion_group!(benches, simulation, policy);
criterion_main!(benches);

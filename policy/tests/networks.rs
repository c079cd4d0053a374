//! Whole networks: every parameter learns, and a GPU back end agrees with the CPU.

use safetensors::SafeTensors;
use showhow_base::Seed;
use showhow_policy::networks::{CameraShape, Network, Observed};
use showhow_policy::{Backbone, Batch, Denoiser, Device, Method, TrainOptions, Trainer, Weights};

const EXAMPLES: usize = 3;
const PICTURE: [usize; 2] = [40, 48];

fn networks() -> [(TrainOptions, Network, usize); 9] {
    let kinds = [
        (Method::Diffusion, Denoiser::Mlp, None),
        (Method::Diffusion, Denoiser::Unet, None),
        (Method::Diffusion, Denoiser::Mlp, Some(Backbone::Compact)),
        (Method::Diffusion, Denoiser::Unet, Some(Backbone::Resnet18)),
        (Method::Act, Denoiser::Mlp, None),
        (Method::Act, Denoiser::Mlp, Some(Backbone::Compact)),
        (Method::Bc, Denoiser::Mlp, None),
        (Method::BcRnn, Denoiser::Mlp, None),
        (Method::BcRnn, Denoiser::Mlp, Some(Backbone::Compact)),
    ];
    kinds.map(|(method, denoiser, trunk)| {
        let widths = if denoiser == Denoiser::Mlp { vec![48; 2] } else { vec![16, 24, 40] };
        let encoder = trunk.unwrap_or(Backbone::Compact);
        let count = usize::from(trunk.is_some());
        let [batch, steps, horizon, observation_steps] = [EXAMPLES, 30, 16, 2].map(Some);
        let settings = TrainOptions {
            method,
            denoiser,
            encoder,
            widths,
            batch,
            steps,
            horizon,
            observation_steps,
            ..TrainOptions::default()
        };
        let network = Network::new(&settings, 5, 7, CameraShape { count, size: PICTURE });
        (settings, network, count)
    })
}

fn batch(examples: usize, cameras: usize) -> Batch {
    let mut random = Seed(1).random();
    let mut draw =
        |count: usize| (0..examples * count).map(|_| random.normal() as f32).collect::<Vec<_>>();
    let pictures = (0..cameras).map(|_| draw(PICTURE[0] * PICTURE[1] * 3)).collect();
    Batch { observed: Observed { states: draw(2 * 5), pictures }, chunks: draw(16 * 7) }
}

fn by_name(network: &Network, weights: &Weights) -> Vec<(String, Vec<f32>)> {
    let bytes = network.layout.encode(&[("", weights)]);
    let floats =
        |data: &[u8]| data.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    let mut tensors: Vec<_> = SafeTensors::deserialize(&bytes)
        .unwrap()
        .iter()
        .map(|(name, view)| (name.to_owned(), floats(view.data())))
        .collect();
    tensors.sort_by(|a, b| a.0.cmp(&b.0));
    tensors
}

/// The output, then each parameter's gradient.
fn fit(
    settings: &TrainOptions,
    network: &Network,
    cameras: usize,
    device: Device,
) -> Vec<(String, Vec<f32>)> {
    let weights = network.layout.initialise(Seed(0), &device.open().unwrap());
    let fit = network
        .learn(&weights, settings, batch(EXAMPLES, cameras), |at, _| Seed(at as u64).random());
    [("output".to_owned(), fit.output)]
        .into_iter()
        .chain(by_name(network, &fit.gradients))
        .collect()
}

/// The loss of each step on one small batch.
fn losses(
    settings: &TrainOptions,
    network: &Network,
    cameras: usize,
    device: Device,
    steps: usize,
) -> Vec<f32> {
    let mut learner =
        Trainer::new(network.clone(), settings.clone(), Seed(0), &device.open().unwrap());
    (0..steps)
        .map(|_| learner.step(|examples| Ok::<_, ()>(batch(examples.len(), cameras))).unwrap())
        .collect()
}

fn largest(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().map(f32::abs).max_by(f32::total_cmp).unwrap()
}

#[test]
fn every_parameter_of_every_network_gets_a_gradient() {
    for (settings, network, cameras) in networks() {
        // A softmax ignores a shift of all its inputs.
        for (name, gradient) in fit(&settings, &network, cameras, Device::Cpu)
            .into_iter()
            .filter(|(name, _)| !name.ends_with("pool.nets.bias"))
        {
            assert!((1e-7..1e3).contains(&largest(gradient)), "{name}");
        }
    }
}

#[test]
fn the_shards_change_only_the_rounding() {
    for (settings, network, cameras) in &networks()[..2] {
        let [one, three] = [1, 3].map(|shards| {
            let mut learner = Trainer::new(
                network.clone(),
                TrainOptions { shards, ..settings.clone() },
                Seed(0),
                &Device::Cpu.open().unwrap(),
            );
            // All examples are alike here, so that it does not matter which shard loads which.
            let alike = |count: usize| {
                let Batch { observed, chunks } = batch(1, *cameras);
                Batch {
                    observed: Observed {
                        states: observed.states.repeat(count),
                        pictures: Vec::new(),
                    },
                    chunks: chunks.repeat(count),
                }
            };
            (0..10)
                .map(|_| learner.step(|examples| Ok::<_, ()>(alike(examples.len()))).unwrap())
                .collect::<Vec<_>>()
        });
        assert!(largest(one.iter().zip(&three).map(|(a, b)| a - b)) < 1e-4, "{one:?} {three:?}");
    }
}

#[test]
fn every_network_learns() {
    for (settings, network, cameras) in networks() {
        let losses = losses(&settings, &network, cameras, Device::Cpu, 30);
        assert!(
            losses[20..].iter().sum::<f32>() < 0.97 * losses[..10].iter().sum::<f32>(),
            "{losses:?}"
        );
    }
}

#[cfg(feature = "vulkan")]
#[test]
fn vulkan_agrees_with_the_cpu() {
    for (settings, network, cameras) in networks() {
        let mut worst = 0.0f32;
        for ((name, cpu), (_, gpu)) in fit(&settings, &network, cameras, Device::Cpu)
            .into_iter()
            .zip(fit(&settings, &network, cameras, Device::Vulkan))
        {
            let error = largest(cpu.iter().zip(&gpu).map(|(a, b)| a - b)) / largest(cpu).max(1e-3);
            assert!(error < 1e-3, "{name}: {error}");
            worst = worst.max(error);
        }
        let [cpu, gpu] = [Device::Cpu, Device::Vulkan]
            .map(|device| losses(&settings, &network, cameras, device, 3));
        let drift = largest(cpu.iter().zip(&gpu).map(|(a, b)| a - b));
        println!(
            "{} ({}) with {cameras} cameras: outputs and gradients within {worst:e}, losses \
             within {drift:e}",
            settings.method, settings.denoiser
        );
        assert!(drift < 1e-3);
    }
}

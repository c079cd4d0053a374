//! Each frame's share of the mutual information between state and action, after DemInf (Hejna et
//! al. 2025).

use rayon::prelude::*;
use showhow_base::Seed;
use showhow_dataset::Matrix;
use statrs::function::gamma::digamma;

use super::neighbours::vectorised;

/// Estimates are made in random batches, so that they do not depend on the dataset's size, and so
/// that a frame's neighbours are seldom its own episode's next frames.
const BATCH: usize = 1024;
/// The estimate is averaged over these values of k.
const NEIGHBOURS: [usize; 3] = [5, 6, 7];
/// Small datasets are shuffled several times, to bring down the noise of the draw.
const MOST_SHUFFLES: usize = 4;
const ENOUGH_DRAWS: usize = 100_000;

/// Gives each frame's share in nats, by the first estimator of Kraskov et al. It is `None` with too
/// few frames.
pub(super) fn shares(states: &Matrix, actions: &Matrix) -> Option<Vec<f64>> {
    let frames = states.height();
    if frames <= NEIGHBOURS[2] {
        return None;
    }
    let batches = frames.div_ceil(BATCH);
    let shuffles = ENOUGH_DRAWS.div_ceil(frames).min(MOST_SHUFFLES);
    let digammas: Vec<f64> = (0..=BATCH).map(|count| digamma(count.max(1) as f64)).collect();
    let mut shares = vec![0.0; frames];
    for shuffle in 0..shuffles {
        // Deal the frames into batches of equal size, and estimate within each.
        let order = Seed(0).named("mutual information").at(shuffle).random().permutation(frames);
        let batch = |at: usize| {
            let rows = &order[at * frames / batches..(at + 1) * frames / batches];
            vectorised(
                #[inline(always)]
                || in_batch([states, actions], rows, &digammas),
            )
        };
        let estimates: Vec<_> = (0..batches).into_par_iter().flat_map_iter(batch).collect();

        // Average over the shuffles.
        for (&frame, share) in order.iter().zip(estimates) {
            shares[frame] += share / shuffles as f64;
        }
    }
    Some(shares)
}

/// Gives, for each of a batch's `rows`, `ψ(k) + ψ(N) - ψ(n_s + 1) - ψ(n_a + 1)`, where `n_s` and
/// `n_a` count the states and the actions that are nearer than the k-th neighbour in both together.
/// Where that one is a duplicate, all duplicates count, as in Gao et al. 2017.
#[inline(always)]
fn in_batch(spaces: [&Matrix; 2], rows: &[usize], digammas: &[f64]) -> Vec<f64> {
    // Gather the batch by column, so that the loops below run over contiguous values.
    let columns = spaces.map(|space| {
        let column = |axis| rows.iter().map(move |&row| space.row(row)[axis]);
        Vec::from_iter((0..space.width).flat_map(column))
    });
    let mut distances = [0; 2].map(|_| vec![0.0; rows.len()]);
    let mut joint = distances[0].clone();
    let mut shares = Vec::new();
    for own in 0..rows.len() {
        // Take the squared distances to all other frames, in state and in action.
        for (distances, columns) in distances.iter_mut().zip(&columns) {
            distances.fill(0.0);
            for column in columns.chunks_exact(rows.len()) {
                let value = column[own];
                distances
                    .iter_mut()
                    .zip(column)
                    .for_each(|(sum, other)| *sum += (other - value) * (other - value));
            }
            distances[own] = f32::INFINITY;
        }

        // The joint distance is the larger of the two.
        for (joint, (&state, &action)) in
            joint.iter_mut().zip(distances[0].iter().zip(&distances[1]))
        {
            *joint = if state > action { state } else { action };
        }

        // Keep the smallest joint distances, in order.
        let mut nearest = [f32::INFINITY; NEIGHBOURS[2]];
        for &distance in &joint {
            if distance < nearest[NEIGHBOURS[2] - 1] {
                let mut carried = distance;
                nearest
                    .iter_mut()
                    .for_each(|kept| (*kept, carried) = (kept.min(carried), kept.max(carried)));
            }
        }

        // Count the frames within the k-th distance, in each space alone.
        let mut share = 0.0;
        for k in NEIGHBOURS {
            let reach = nearest[k - 1].max(f32::MIN_POSITIVE);
            let k = if nearest[k - 1] > 0.0 { k } else { nearer(&joint, reach) };
            share += digammas[k] + digammas[rows.len()]
                - digammas[nearer(&distances[0], reach) + 1]
                - digammas[nearer(&distances[1], reach) + 1];
        }
        shares.push(share / NEIGHBOURS.len() as f64);
    }
    shares
}

/// Counts the distances that are below `reach`.
#[inline(always)]
fn nearer(distances: &[f32], reach: f32) -> usize {
    distances.iter().map(|&distance| u32::from(distance < reach)).sum::<u32>() as usize
}

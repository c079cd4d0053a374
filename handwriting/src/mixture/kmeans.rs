//! Seeded k-means, from which EM starts.

use showhow_base::Seed;
use showhow_base::statistics::mean;

const ROUNDS: usize = 10;

/// Gives the indices of each cluster's points. No cluster is empty.
pub fn cluster(points: &[&[f64]], count: usize, seed: Seed) -> Vec<Vec<usize>> {
    let mut centres = initial_centres(points, count, seed);
    let mut clusters = Vec::new();
    for _ in 0..ROUNDS {
        // Give each point to its nearest centre.
        clusters = vec![Vec::new(); centres.len()];
        for (index, point) in points.iter().enumerate() {
            clusters[nearest(&centres, point)].push(index);
        }
        clusters.retain(|members| !members.is_empty());

        // Move each centre to the middle of its points.
        centres = clusters.iter().map(|members| centroid(points, members)).collect();
    }
    clusters
}

/// Draws centres by k-means++: each next one is a point, drawn by its squared distance from the
/// nearest centre so far.
fn initial_centres(points: &[&[f64]], count: usize, seed: Seed) -> Vec<Vec<f64>> {
    let mut random = seed.random();
    let mut next = random.below(points.len());
    let mut distances = vec![f64::INFINITY; points.len()];
    let mut centres = Vec::new();
    while centres.len() < count {
        let centre = points[next];
        centres.push(centre.to_vec());
        for (distance, point) in distances.iter_mut().zip(points) {
            *distance = distance.min(squared_distance(point, centre));
        }
        if !distances.iter().any(|&distance| distance > 0.0) {
            break;
        }
        next = random.weighted(&distances);
    }
    centres
}

fn nearest(centres: &[Vec<f64>], point: &[f64]) -> usize {
    let distances = centres.iter().map(|centre| squared_distance(point, centre));
    let least = distances.enumerate().min_by(|(_, a), (_, b)| a.total_cmp(b));
    least.map_or(0, |(index, _)| index)
}

fn centroid(points: &[&[f64]], members: &[usize]) -> Vec<f64> {
    let mean_of = |row: usize| mean(members.iter().map(|&member| points[member][row]));
    (0..points[0].len()).map(mean_of).collect()
}

fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum()
}

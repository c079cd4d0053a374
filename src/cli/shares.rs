//! `DATASET[:COUNT][@WEIGHT]`, as `mix` and `train` take it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use showhow::dataset::{Dataset, Share};

/// Splits a number off the end, unless the whole is a path.
fn split<T: std::str::FromStr>(argument: &str, mark: char) -> (&str, Option<T>) {
    let parts = argument.rsplit_once(mark).filter(|_| !Path::new(argument).exists());
    parts
        .and_then(|(path, number)| Some((path, Some(number.parse().ok()?))))
        .unwrap_or((argument, None))
}

/// The shares, and their weights if they have any. Without a count, a share is its whole dataset.
pub fn parse(arguments: &[String]) -> Result<(Vec<Share>, Vec<f64>)> {
    let mut shares = Vec::new();
    let mut weights = Vec::new();
    for argument in arguments {
        let (rest, weight) = split::<f64>(argument, '@');
        let (path, count) = split(rest, ':');
        let dataset = Dataset::open(path.as_ref());
        let dataset = if path.contains([':', '@']) {
            dataset.context("a share is DATASET, DATASET:COUNT or DATASET@WEIGHT")?
        } else {
            dataset?
        };
        ensure!(
            weight.is_none_or(|it| (1e-6..=1e6).contains(&it)),
            "`{argument}`: a weight must be from 0.000001 to 1000000"
        );
        shares.push(Share { count: count.unwrap_or(dataset.episode_count()), dataset });
        weights.extend(weight);
    }
    ensure!(
        weights.is_empty() || weights.len() == shares.len(),
        "give a weight for every dataset, or for none"
    );
    Ok((shares, weights))
}

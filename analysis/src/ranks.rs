//! Paired tests on ranks. Each chooses between its exact and its approximate form as SciPy does.

use serde::Serialize;
use statrs::distribution::{ChiSquared, ContinuousCDF, Normal};
use statrs::statistics::{Data, OrderStatistics, RankTieBreaker};

/// The most pairs whose test is exact: with ties or zeros among them, and without.
const EXACT: [usize; 2] = [13, 50];

/// From 1, with tied values sharing their mean rank.
pub(crate) fn ranks(values: &[f64]) -> Vec<f64> {
    Data::new(values.to_vec()).ranks(RankTieBreaker::Average)
}

/// Wilcoxon's signed-rank test. Differences of zero are left out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct SignedRank {
    /// The smaller of the two sums of ranks.
    pub statistic: f64,
    /// Two-sided.
    pub p_value: f64,
    /// The matched rank-biserial correlation: from -1, where all differences are negative, to 1.
    pub effect: f64,
}

impl SignedRank {
    /// `None` of no differences.
    pub fn of(differences: &[f64]) -> Option<Self> {
        differences.first()?;
        let nonzero = Vec::from_iter(differences.iter().copied().filter(|&it| it != 0.0));
        if nonzero.is_empty() {
            return Some(Self { statistic: 0.0, p_value: 1.0, effect: 0.0 });
        }
        let ranks = ranks(&Vec::from_iter(nonzero.iter().map(|it| it.abs())));
        let (total, squares) =
            (ranks.iter().sum::<f64>(), ranks.iter().map(|it| it * it).sum::<f64>());
        let positive: f64 =
            ranks.iter().zip(&nonzero).filter(|(_, it)| **it > 0.0).map(|(rank, _)| rank).sum();
        let statistic = positive.min(total - positive).abs();
        let is_plain =
            squares == (1..=differences.len()).map(|rank| (rank as f64).powi(2)).sum::<f64>();
        let tail = match differences.len() <= EXACT[usize::from(is_plain)] {
            true => chance_of_at_most(statistic, &ranks),
            false => Normal::standard().cdf((statistic - total / 2.0) / (squares / 4.0).sqrt()),
        };
        Some(Self {
            statistic,
            p_value: (2.0 * tail).min(1.0),
            effect: 2.0 * positive / total - 1.0,
        })
    }
}

/// The chance that the ranks that a fair coin picks sum to at most `sum`. Ranks are whole or half.
fn chance_of_at_most(sum: f64, ranks: &[f64]) -> f64 {
    let mut chances = vec![0.0; (2.0 * sum) as usize + 1];
    chances[0] = 1.0;
    for rank in ranks.iter().map(|rank| (2.0 * rank) as usize) {
        for at in (0..chances.len()).rev() {
            chances[at] =
                (chances[at] + at.checked_sub(rank).map_or(0.0, |before| chances[before])) / 2.0;
        }
    }
    chances.iter().sum()
}

/// Friedman's test, corrected for ties.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Friedman {
    /// χ².
    pub statistic: f64,
    /// From the χ² distribution, and so rough for a handful of rows.
    pub p_value: f64,
    /// Kendall's W: from 0 to 1, where all rows rank alike.
    pub effect: f64,
}

impl Friedman {
    /// Each row holds one subject's value under each condition. `None` with fewer than three conditions, or where no row
    /// tells any two apart.
    pub fn of(rows: &[Vec<f64>]) -> Option<Self> {
        let (count, freedom) =
            (rows.first()?.len(), rows[0].len().checked_sub(1).filter(|&it| it > 1)? as f64);
        let centred =
            Vec::from_iter(rows.iter().map(|row| {
                Vec::from_iter(ranks(row).iter().map(|rank| rank - (freedom + 2.0) / 2.0))
            }));
        let between: f64 =
            (0..count).map(|at| centred.iter().map(|row| row[at]).sum::<f64>().powi(2)).sum();
        let statistic = freedom * between
            / Some(centred.iter().flatten().map(|it| it * it).sum::<f64>())
                .filter(|&it| it > 0.0)?;
        Some(Self {
            statistic,
            p_value: ChiSquared::new(freedom).ok()?.sf(statistic),
            effect: statistic / (rows.len() as f64 * freedom),
        })
    }
}

//! Paired tests on ranks. Each chooses between its exact and its approximate form as SciPy does.

use serde::Serialize;
use statrs::distribution::{ChiSquared, ContinuousCDF, Normal};
use statrs::statistics::{Data, OrderStatistics, RankTieBreaker};

/// The most pairs whose test is exact, with ties or zeros among them.
const MOST_EXACT_WITH_TIES: usize = 13;
/// The most pairs whose test is exact, without ties or zeros among them.
const MOST_EXACT_WITHOUT_TIES: usize = 50;

/// Ranks the values from 1, with tied values sharing their mean rank.
pub(crate) fn ranks(values: &[f64]) -> Vec<f64> {
    Data::new(values.to_vec()).ranks(RankTieBreaker::Average)
}

/// Wilcoxon's signed-rank test. Differences of zero are left out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct SignedRank {
    /// The smaller of the two sums of ranks.
    pub statistic: f64,
    /// The two-sided p-value.
    pub p_value: f64,
    /// The matched rank-biserial correlation: from -1, where all differences are negative, to 1.
    pub effect: f64,
}

impl SignedRank {
    /// Tests paired differences. It gives `None` if there are none.
    pub fn of(differences: &[f64]) -> Option<Self> {
        if differences.is_empty() {
            return None;
        }
        let nonzero = Vec::from_iter(differences.iter().copied().filter(|&it| it != 0.0));
        if nonzero.is_empty() {
            return Some(Self { statistic: 0.0, p_value: 1.0, effect: 0.0 });
        }

        // Rank the differences by size, and sum the ranks of each sign.
        let ranks = ranks(&Vec::from_iter(nonzero.iter().map(|difference| difference.abs())));
        let total: f64 = ranks.iter().sum();
        let of_positive = ranks.iter().zip(&nonzero).filter(|&(_, &difference)| difference > 0.0);
        let positive: f64 = of_positive.map(|(rank, _)| rank).sum();
        let statistic = positive.min(total - positive).abs();

        // Ties and zeros show in the sum of the squared ranks.
        let squares: f64 = ranks.iter().map(|rank| rank * rank).sum();
        let untied: f64 = (1..=differences.len()).map(|rank| (rank as f64).powi(2)).sum();
        let most_exact =
            if squares == untied { MOST_EXACT_WITHOUT_TIES } else { MOST_EXACT_WITH_TIES };

        // Count the tail exactly for few pairs, and else take the normal approximation.
        let tail = if differences.len() <= most_exact {
            chance_of_at_most(statistic, &ranks)
        } else {
            Normal::standard().cdf((statistic - total / 2.0) / (squares / 4.0).sqrt())
        };
        Some(Self {
            statistic,
            p_value: (2.0 * tail).min(1.0),
            effect: 2.0 * positive / total - 1.0,
        })
    }
}

/// Gives the chance that the ranks that a fair coin picks sum to at most `sum`. Ranks are whole or
/// half.
fn chance_of_at_most(sum: f64, ranks: &[f64]) -> f64 {
    // Keep the chance of each doubled sum, and add one rank at a time.
    let mut chances = vec![0.0; (2.0 * sum) as usize + 1];
    chances[0] = 1.0;
    for rank in ranks.iter().map(|rank| (2.0 * rank) as usize) {
        for at in (0..chances.len()).rev() {
            let if_picked = at.checked_sub(rank).map_or(0.0, |before| chances[before]);
            chances[at] = (chances[at] + if_picked) / 2.0;
        }
    }
    chances.iter().sum()
}

/// Friedman's test, corrected for ties.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Friedman {
    /// The statistic, χ².
    pub statistic: f64,
    /// The p-value. It is from the χ² distribution, and so is rough for a handful of rows.
    pub p_value: f64,
    /// Kendall's W: from 0 to 1, where all rows rank alike.
    pub effect: f64,
}

impl Friedman {
    /// Tests rows that each hold one subject's value under each condition. It gives `None` with
    /// fewer than three conditions, or where no row tells any two apart.
    pub fn of(rows: &[Vec<f64>]) -> Option<Self> {
        let conditions = rows.first()?.len();
        if conditions < 3 {
            return None;
        }
        let freedom = (conditions - 1) as f64;

        // Rank within each row, around the mean rank.
        let mean_rank = (freedom + 2.0) / 2.0;
        let centre = |row: &[f64]| Vec::from_iter(ranks(row).iter().map(|rank| rank - mean_rank));
        let centred = Vec::from_iter(rows.iter().map(|row| centre(row)));

        // Set the squares between the conditions against all squares.
        let rank_sum = |condition: usize| centred.iter().map(|row| row[condition]).sum::<f64>();
        let between: f64 = (0..conditions).map(|condition| rank_sum(condition).powi(2)).sum();
        let total: f64 = centred.iter().flatten().map(|rank| rank * rank).sum();
        let statistic = (total > 0.0).then(|| freedom * between / total)?;
        Some(Self {
            statistic,
            p_value: ChiSquared::new(freedom).ok()?.sf(statistic),
            effect: statistic / (rows.len() as f64 * freedom),
        })
    }
}

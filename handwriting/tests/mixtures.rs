//! Mixtures and their regression, against what is known in closed form.

use nalgebra::{DMatrix, dmatrix, dvector};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use showhow_base::Seed;
use showhow_handwriting::mixture::{Em, Gaussian, Mixture};

/// Round blobs of unit variance, ten apart along the diagonal.
fn blobs(size: usize, blobs: usize, count: usize, seed: u64) -> DMatrix<f64> {
    let mut random = Seed(seed).random();
    DMatrix::from_fn(size, count, |_, at| 10.0 * (at % blobs) as f64 + random.normal())
}

#[test]
fn one_gaussian_regresses_to_its_conditional() {
    let joint = Gaussian {
        mean: dvector![1.0, 2.0, 3.0],
        covariance: dmatrix![2.0, 1.0, 0.0; 1.0, 4.0, 2.0; 0.0, 2.0, 3.0],
    };
    let given = Mixture::try_from(vec![(1.0, joint)]).unwrap().regression(&[1]).predict(&[6.0]);
    assert!((given.mean - dvector![2.0, 5.0]).norm() < 1e-12);
    assert!((given.covariance - dmatrix![1.75, -0.5; -0.5, 2.0]).norm() < 1e-12);
}

#[test]
fn far_from_every_component_the_nearest_one_answers() {
    let at = |x: f64, y: f64| {
        (0.5, Gaussian { mean: dvector![x, y], covariance: DMatrix::identity(2, 2) * 1e-4 })
    };
    let regression = Mixture::try_from(vec![at(0.0, 7.0), at(1.0, 9.0)]).unwrap().regression(&[0]);
    assert_eq!([-1e3, 1e3].map(|x| regression.predict(&[x]).mean[0]), [7.0, 9.0]);
    assert!((regression.predict(&[0.5]).covariance[0] - 1.0001).abs() < 1e-9);
}

#[test]
fn held_out_points_choose_the_true_number_of_components() {
    let points = blobs(3, 4, 200, 0);
    let held_out = blobs(3, 4, 400, 1);
    assert_eq!(
        Em::default()
            .choose_components(&points, &held_out, &[1, 2, 4, 16], &[0, 1, 2], Seed(0))
            .unwrap(),
        4
    );
}

#[test]
fn collapsed_components_and_repeated_points_are_survived() {
    let em = Em { floor: 0.0, ..Em::default() };
    let same = DMatrix::from_element(2, 50, 3.0);
    let at = |x: f64| (0.5, Gaussian { mean: dvector![x, x], covariance: DMatrix::identity(2, 2) });
    let (fitted, _) = em.fit(Mixture::try_from(vec![at(3.0), at(1e6)]).unwrap(), &same);
    assert!(fitted.components()[1].0 < 1e-9 && fitted.log_likelihood(&same).is_finite());
    assert_eq!(Em::default().start(&same, 20, &[0], Seed(0)).unwrap().components().len(), 1);
    assert!(Em::default().start(&(same * f64::NAN), 2, &[0], Seed(0)).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_iteration_lowers_the_likelihood(size in 1..8usize, components in 1..6usize, count in 150..400usize, seed in 0..99u64) {
        let points = blobs(size, 2, count, seed);
        let em = Em { iterations: 1, floor: 1e-12, ..Em::default() };
        let mut mixture = em.start(&points, components, &[0], Seed(seed)).unwrap();
        prop_assert_eq!(&mixture, &em.start(&points, components, &[0], Seed(seed)).unwrap());
        for _ in 0..5 {
            let before = mixture.log_likelihood(&points);
            mixture = em.fit(mixture, &points).0;
            prop_assert!(mixture.log_likelihood(&points) >= before - 1e-9);
        }
    }
}

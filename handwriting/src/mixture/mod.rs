//! Gaussian mixtures with full covariances, in any number of dimensions. Points are the columns of
//! a matrix.

mod em;
mod expectation;
mod gaussian;
mod kmeans;
mod regression;

pub use em::Em;
pub use gaussian::{Gaussian, Mixture};
pub use regression::Regression;

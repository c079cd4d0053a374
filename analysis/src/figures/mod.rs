//! Figures, each as SVG text and as a table of its numbers.

mod drawing;
mod figure;
pub mod paths;
mod rows;
mod scatter;

pub use figure::{Figure, Table};
pub use rows::{candles, dots, shares};
pub use scatter::{Series, scatter};

//! Articulated objects from URDF files, as bodies.

mod elements;
mod import;

pub(crate) use import::Urdf;

//! Triangle meshes from STL, OBJ and glTF files.

mod formats;
mod source;
mod triangles;

pub use formats::read_gltf;
pub(crate) use formats::{read_mesh, text_of};
pub use source::{LengthUnit, MeshSource};
pub use triangles::Mesh;

//! Triangle meshes from STL, OBJ and glTF files.

use std::collections::HashMap;
use std::error::Error;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nalgebra::{Matrix4, Point3, Vector3};
use serde::{Deserialize, Serialize};
use showhow_base::checks::within;
use showhow_base::toml_file::read_bounded;

const MAX_BYTES: u64 = 64 << 20;
const MAX_TRIANGLES: usize = 200_000;
const MAX_NODES: usize = 10_000;
/// A mesh that is thinner than this is a sheet, m.
const THINNEST: f32 = 1e-4;
/// A binary STL has this much text, then the number of its triangles, and then so many bytes for each.
const STL_HEADER: usize = 80;
const STL_TRIANGLE: u64 = 50;

type Fallible<T> = Result<T, Box<dyn Error>>;

/// Triangles, in metres.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mesh {
    /// The corners.
    pub vertices: Vec<Point3<f32>>,
    /// Indices of corners, anticlockwise from outside.
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// Joins triangles at the corners that they share.
    pub fn welded(triangles: impl IntoIterator<Item = [Point3<f32>; 3]>) -> Self {
        let (mut vertices, mut known) = (Vec::new(), HashMap::new());
        let mut index_of = |corner: Point3<f32>| {
            *known.entry(corner.coords.map(|value| (value + 0.0).to_bits())).or_insert_with(|| {
                vertices.push(corner);
                vertices.len() as u32 - 1
            })
        };
        let triangles = triangles.into_iter().map(|corners| corners.map(&mut index_of)).collect();
        Self { vertices, triangles }
    }

    /// The corners of each triangle.
    pub fn corners(&self) -> impl Iterator<Item = [Point3<f32>; 3]> {
        self.triangles.iter().map(|triangle| triangle.map(|index| self.vertices[index as usize]))
    }

    fn indexed(vertices: Vec<Point3<f32>>, indices: &[u32]) -> Fallible<Self> {
        if indices.iter().any(|&index| index as usize >= vertices.len()) {
            return Err("a face names a vertex that does not exist".into());
        }
        Ok(Self { vertices, triangles: indices.as_chunks().0.to_vec() })
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        within("the number of triangles", self.triangles.len(), 4..=MAX_TRIANGLES)?;
        let has_corners = self
            .triangles
            .as_flattened()
            .iter()
            .all(|&index| (index as usize) < self.vertices.len());
        if !has_corners || !self.vertices.iter().all(|vertex| vertex.coords.norm().is_finite()) {
            return Err("a vertex is missing or not finite".into());
        }
        let (low, high) =
            self.vertices.iter().fold((self.vertices[0], self.vertices[0]), |(low, high), it| {
                (low.inf(it), high.sup(it))
            });
        within("its longest side in metres", (high - low).max(), 0.002..=3.0)
            .map_err(|cause| cause + "; check `unit`")?;
        within("its shortest side in metres", (high - low).min(), THINNEST..=3.0)
    }

    /// The volume that it encloses, m³.
    pub(crate) fn volume(&self) -> f32 {
        let origin = self.vertices[0];
        self.corners()
            .map(|[a, b, c]| (a - origin).dot(&(b - origin).cross(&(c - origin))) / 6.0)
            .sum::<f32>()
            .abs()
    }

    /// The two faces of a plate of this thickness, if the mesh is a flat sheet.
    pub(crate) fn as_plate(&self, thickness: f32) -> Option<Self> {
        let areas = self.corners().map(|[a, b, c]| (b - a).cross(&(c - a)));
        let normal = areas.max_by(|a, b| a.norm().total_cmp(&b.norm()))?.try_normalize(0.0)?;
        let is_flat =
            self.vertices.iter().all(|it| (it - self.vertices[0]).dot(&normal).abs() < THINNEST);
        let half = normal * thickness / 2.0;
        let faces = self
            .corners()
            .flat_map(|[a, b, c]| [[a, b, c].map(|it| it + half), [c, b, a].map(|it| it - half)]);
        is_flat.then(|| Self::welded(faces))
    }
}

/// The length that 1 stands for in a mesh file. Files do not say, so it must be given.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LengthUnit {
    /// Metres.
    M,
    /// Centimetres.
    Cm,
    /// Millimetres.
    Mm,
    /// Inches.
    In,
}

/// A mesh file, and once loaded its triangles.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MeshSource {
    /// Relative to the scenario file.
    pub file: PathBuf,
    /// The file's unit.
    pub unit: LengthUnit,
    /// Collide as the convex hull, which is faster. Otherwise the mesh is split into convex pieces.
    #[serde(default)]
    pub convex: bool,
    /// Stored with datasets, so that they do not depend on the file.
    #[serde(default)]
    pub mesh: Arc<Mesh>,
}

impl MeshSource {
    pub(crate) fn load(&mut self, folder: &Path) -> Result<(), String> {
        let metres = match self.unit {
            LengthUnit::M => 1.0,
            LengthUnit::Cm => 0.01,
            LengthUnit::Mm => 0.001,
            LengthUnit::In => 0.0254,
        };
        if self.mesh.triangles.is_empty() {
            self.mesh =
                read(&folder.join(&self.file), Vector3::repeat(metres), |mesh| mesh)?.into();
        }
        Ok(())
    }
}

/// Reads a mesh by its file's ending, scales it along each axis, and checks what `mend` makes of it.
pub(crate) fn read(
    path: &Path,
    scale: Vector3<f32>,
    mend: impl FnOnce(Mesh) -> Mesh,
) -> Result<Mesh, String> {
    let decode = || -> Fallible<Mesh> {
        let bytes = read_bounded(path, MAX_BYTES)?;
        let parts = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("stl") => vec![read_stl(bytes)?],
            Some("obj") => read_obj(&bytes)?,
            Some("gltf" | "glb") => {
                // glTF has y up, and scenes have z up.
                let upright = Matrix4::new_rotation(Vector3::x() * std::f32::consts::FRAC_PI_2);
                read_gltf(&bytes, path.parent(), upright)?
                    .into_iter()
                    .map(|(mesh, _)| mesh)
                    .collect()
            }
            _ => return Err("a mesh file must end in .stl, .obj, .gltf or .glb".into()),
        };
        let scaled = |corners: [Point3<f32>; 3]| {
            let [a, b, c] = corners.map(|corner| corner.coords.component_mul(&scale).into());
            // A mirror would turn it inside out.
            if scale.product() < 0.0 { [c, b, a] } else { [a, b, c] }
        };
        let mesh = mend(Mesh::welded(parts.iter().flat_map(Mesh::corners).map(scaled)));
        mesh.check()?;
        Ok(mesh)
    };
    decode().map_err(|cause| format!("mesh {}: {cause}", path.display()))
}

/// stl_io takes any file that begins with `solid ` for text, and reads only its first solid. So it is given a binary file
/// without its header, or a text's vertices as one solid.
fn read_stl(mut bytes: Vec<u8>) -> Fallible<Mesh> {
    // In a text, these four bytes would give more triangles than the file has room for.
    let count = bytes
        .get(STL_HEADER..)
        .and_then(<[u8]>::first_chunk)
        .map(|&it| u64::from(u32::from_le_bytes(it)));
    if count.is_some_and(|count| count * STL_TRIANGLE + 4 <= (bytes.len() - STL_HEADER) as u64) {
        bytes[..STL_HEADER].fill(0);
    } else {
        let text = text_of(&bytes).to_lowercase();
        if !text.contains("endsolid") {
            return Err("it is not an STL file, or is cut short".into());
        }
        let facets = text
            .lines()
            .map(str::trim)
            .filter(|it| !it.starts_with("solid") && !it.starts_with("endsolid"));
        // Some tools write the normal of a sliver as `-1.#IND`, and no normal is used.
        let facets =
            facets.map(|line| if line.starts_with("facet") { "facet normal 0 0 0" } else { line });
        bytes = format!("solid all\n{}\nendsolid", Vec::from_iter(facets).join("\n")).into_bytes();
    }
    let stl = stl_io::read_stl(&mut Cursor::new(bytes))?;
    let indices: Vec<u32> =
        stl.faces.iter().flat_map(|face| face.vertices.map(|index| index as u32)).collect();
    Mesh::indexed(stl.vertices.iter().map(|vertex| vertex.0.into()).collect(), &indices)
}

fn read_obj(bytes: &[u8]) -> Fallible<Vec<Mesh>> {
    let options = tobj::LoadOptions {
        triangulate: true,
        ignore_points: true,
        ignore_lines: true,
        ..Default::default()
    };
    let (models, _) =
        tobj::load_obj_buf(&mut text_of(bytes).as_bytes(), &options, |_| Ok(Default::default()))?;
    let mesh = |it: tobj::Mesh| {
        Mesh::indexed(
            it.positions.as_chunks::<3>().0.iter().map(|&vertex| vertex.into()).collect(),
            &it.indices,
        )
    };
    models.into_iter().map(|model| mesh(model.mesh)).collect()
}

/// Each part of a glTF scene under `transform`, with its linear base colour. Buffers are looked for in `folder`.
pub fn read_gltf(
    bytes: &[u8],
    folder: Option<&Path>,
    transform: Matrix4<f32>,
) -> Fallible<Vec<(Mesh, [f32; 3])>> {
    let gltf::Gltf { document, blob } = gltf::Gltf::from_slice(bytes)?;
    let buffers = gltf::import_buffers(&document, folder, blob)?;
    let scene =
        document.default_scene().or_else(|| document.scenes().next()).ok_or("it holds no scene")?;
    let mut pending: Vec<_> = scene.nodes().map(|node| (node, transform)).collect();
    let (mut parts, mut triangles) = (Vec::new(), 0);
    for _ in 0..=MAX_NODES {
        let Some((node, parent)) = pending.pop() else { return Ok(parts) };
        let transform = parent * Matrix4::from(node.transform().matrix());
        pending.extend(node.children().map(|child| (child, transform)));
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            let reader =
                primitive.reader(|buffer| buffers.get(buffer.index()).map(|data| &data[..]));
            let positions =
                reader.read_positions().filter(|_| primitive.mode() == gltf::mesh::Mode::Triangles);
            let vertices: Vec<_> = positions
                .ok_or("a part is not a list of triangles")?
                .map(|it| transform.transform_point(&it.into()))
                .collect();
            let indices: Vec<u32> = reader
                .read_indices()
                .map_or_else(|| (0..vertices.len() as u32).collect(), |it| it.into_u32().collect());
            triangles += indices.len() / 3;
            within("the number of triangles", triangles, 0..=MAX_TRIANGLES)?;
            let [red, green, blue, _] =
                primitive.material().pbr_metallic_roughness().base_color_factor();
            parts.push((Mesh::indexed(vertices, &indices)?, [red, green, blue]));
        }
    }
    Err(format!("it has more than {MAX_NODES} nodes").into())
}

/// The text of a file from a CAD tool, in which only names and comments may be other than ASCII.
pub(crate) fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').into()
}

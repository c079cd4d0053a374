//! Readers of STL, OBJ and glTF files.

use std::error::Error;
use std::io::Cursor;
use std::path::Path;

use nalgebra::{Matrix4, Point3, Vector3};
use showhow_base::checks::within;
use showhow_base::toml_file::read_bounded;

use super::triangles::{MAX_TRIANGLES, Mesh};

const MAX_BYTES: u64 = 64 << 20;
const MAX_GLTF_NODES: usize = 10_000;
/// The bytes of text that a binary STL begins with. The number of triangles follows, in four bytes.
const STL_HEADER_BYTES: usize = 80;
/// The bytes that each triangle takes in a binary STL.
const STL_TRIANGLE_BYTES: u64 = 50;

type Fallible<T> = Result<T, Box<dyn Error>>;

/// Reads a mesh, scales it along each axis, and checks what `repair` makes of it.
pub(crate) fn read_mesh(
    path: &Path,
    scale: Vector3<f32>,
    repair: impl FnOnce(Mesh) -> Mesh,
) -> Result<Mesh, String> {
    let scaled = |corners: [Point3<f32>; 3]| {
        let [a, b, c] = corners.map(|corner| corner.coords.component_mul(&scale).into());
        // A mirror would turn the triangle inside out.
        if scale.product() < 0.0 { [c, b, a] } else { [a, b, c] }
    };
    let read = || -> Fallible<Mesh> {
        let parts = read_parts(path)?;
        let triangles = parts.iter().flat_map(Mesh::corners).map(scaled);
        let mesh = repair(Mesh::welded(triangles));
        mesh.check()?;
        Ok(mesh)
    };
    read().map_err(|cause| format!("mesh {}: {cause}", path.display()))
}

/// Reads each part of a file, in the format that its extension names.
fn read_parts(path: &Path) -> Fallible<Vec<Mesh>> {
    let bytes = read_bounded(path, MAX_BYTES)?;
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    match extension.to_str() {
        Some("stl") => Ok(vec![read_stl(bytes)?]),
        Some("obj") => read_obj(&bytes),
        Some("gltf" | "glb") => {
            // glTF has y up, and scenes have z up.
            let upright = Matrix4::new_rotation(Vector3::x() * std::f32::consts::FRAC_PI_2);
            let parts = read_gltf(&bytes, path.parent(), upright)?;
            Ok(parts.into_iter().map(|(mesh, _color)| mesh).collect())
        }
        _ => Err("a mesh file must end in .stl, .obj, .gltf or .glb".into()),
    }
}

fn read_stl(mut bytes: Vec<u8>) -> Fallible<Mesh> {
    // stl_io takes any file that begins with `solid ` for text, and reads only its first solid. So
    // it is given a binary file with a blank header, or a text's facets as one solid.
    if is_binary_stl(&bytes) {
        bytes[..STL_HEADER_BYTES].fill(0);
    } else {
        bytes = as_one_solid(&text_of(&bytes))?.into_bytes();
    }

    // Take its vertices and faces.
    let stl = stl_io::read_stl(&mut Cursor::new(bytes))?;
    let vertices = stl.vertices.iter().map(|vertex| vertex.0.into()).collect();
    let indices = stl.faces.iter().flat_map(|face| face.vertices);
    let indices: Vec<u32> = indices.map(|index| index as u32).collect();
    indexed_mesh(vertices, &indices)
}

/// Tells whether the file has room for the triangles that it counts. In a text, the four bytes of
/// that count would give too many.
fn is_binary_stl(bytes: &[u8]) -> bool {
    let Some(body) = bytes.get(STL_HEADER_BYTES..) else { return false };
    let Some(&count) = body.first_chunk() else { return false };
    let triangles = u64::from(u32::from_le_bytes(count));
    triangles * STL_TRIANGLE_BYTES + 4 <= body.len() as u64
}

/// Puts the facets of every solid in a text STL into one solid.
fn as_one_solid(text: &str) -> Fallible<String> {
    let text = text.to_lowercase();
    if !text.contains("endsolid") {
        return Err("it is not an STL file, or is cut short".into());
    }
    let mut facets = Vec::new();
    for line in text.lines().map(str::trim) {
        if line.starts_with("facet") {
            // Some tools write the normal of a sliver as `-1.#IND`, and no normal is used.
            facets.push("facet normal 0 0 0");
        } else if !line.starts_with("solid") && !line.starts_with("endsolid") {
            facets.push(line);
        }
    }
    Ok(format!("solid all\n{}\nendsolid", facets.join("\n")))
}

fn read_obj(bytes: &[u8]) -> Fallible<Vec<Mesh>> {
    let options = tobj::LoadOptions {
        triangulate: true,
        ignore_points: true,
        ignore_lines: true,
        ..Default::default()
    };
    let text = text_of(bytes);
    let (models, _materials) =
        tobj::load_obj_buf(&mut text.as_bytes(), &options, |_| Ok(Default::default()))?;

    let mut parts = Vec::new();
    for model in models {
        let (positions, _) = model.mesh.positions.as_chunks::<3>();
        let vertices = positions.iter().map(|&position| position.into()).collect();
        parts.push(indexed_mesh(vertices, &model.mesh.indices)?);
    }
    Ok(parts)
}

/// Gives each part of a glTF scene under `transform`, with its linear base colour. Buffers are
/// looked for in `folder`.
pub fn read_gltf(
    bytes: &[u8],
    folder: Option<&Path>,
    transform: Matrix4<f32>,
) -> Fallible<Vec<(Mesh, [f32; 3])>> {
    let gltf::Gltf { document, blob } = gltf::Gltf::from_slice(bytes)?;
    let buffers = gltf::import_buffers(&document, folder, blob)?;
    let scene = document.default_scene().or_else(|| document.scenes().next());
    let scene = scene.ok_or("it holds no scene")?;

    // Walk the tree of nodes for a bounded time, since a damaged file may hold a loop.
    let mut pending: Vec<_> = scene.nodes().map(|node| (node, transform)).collect();
    let mut parts = Vec::new();
    let mut triangles = 0;
    for _ in 0..=MAX_GLTF_NODES {
        let Some((node, parent_transform)) = pending.pop() else { return Ok(parts) };
        let transform = parent_transform * Matrix4::from(node.transform().matrix());
        pending.extend(node.children().map(|child| (child, transform)));

        // Each primitive of a node becomes a part.
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            let (vertices, indices) = read_primitive(&primitive, &buffers, &transform)?;
            triangles += indices.len() / 3;
            within("the number of triangles", triangles, 0..=MAX_TRIANGLES)?;
            let [red, green, blue, _alpha] =
                primitive.material().pbr_metallic_roughness().base_color_factor();
            parts.push((indexed_mesh(vertices, &indices)?, [red, green, blue]));
        }
    }
    Err(format!("it has more than {MAX_GLTF_NODES} nodes").into())
}

/// Gives a glTF primitive's vertices under `transform`, and three indices for each triangle.
fn read_primitive(
    primitive: &gltf::Primitive,
    buffers: &[gltf::buffer::Data],
    transform: &Matrix4<f32>,
) -> Fallible<(Vec<Point3<f32>>, Vec<u32>)> {
    let reader = primitive.reader(|buffer| buffers.get(buffer.index()).map(|data| &data[..]));
    let positions = match reader.read_positions() {
        Some(positions) if primitive.mode() == gltf::mesh::Mode::Triangles => positions,
        _ => return Err("a part is not a list of triangles".into()),
    };
    let vertices: Vec<_> =
        positions.map(|position| transform.transform_point(&position.into())).collect();

    // Without indices, each three vertices in a row form a triangle.
    let indices = match reader.read_indices() {
        Some(indices) => indices.into_u32().collect(),
        None => (0..vertices.len() as u32).collect(),
    };
    Ok((vertices, indices))
}

/// Makes a mesh from its vertices and three indices for each triangle.
fn indexed_mesh(vertices: Vec<Point3<f32>>, indices: &[u32]) -> Fallible<Mesh> {
    if indices.iter().any(|&index| index as usize >= vertices.len()) {
        return Err("a face names a vertex that does not exist".into());
    }
    let (triangles, _) = indices.as_chunks();
    Ok(Mesh { vertices, triangles: triangles.to_vec() })
}

/// Gives the text of a file from a CAD tool, in which only names and comments may be other than
/// ASCII.
pub(crate) fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').into()
}

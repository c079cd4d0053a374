//! Reading scenario, study and mesh files.

use std::path::Path;

use nalgebra::Point3;
use showhow_base::Described;
use showhow_scenarios::{Geometry, OperatorProfile, Scenario};

const DRAWER: &str = Scenario::BUILT_IN[0].1;
const CORNERS: [[f32; 3]; 4] =
    [[0.0, 0.0, 0.0], [10.0, 0.0, 0.0], [0.0, 20.0, 0.0], [0.0, 0.0, 30.0]];
const FACES: [[usize; 3]; 4] = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];

fn refusal(from: &str, to: &str) -> String {
    assert!(DRAWER.contains(from));
    Scenario::parse(&DRAWER.replacen(from, to, 1), Path::new("")).unwrap_err()
}

/// The highest coordinates of a mesh file's vertices, in metres.
fn extent(name: &str, bytes: &[u8], unit: &str) -> Result<Point3<f32>, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    let text = format!(
        "{DRAWER}\n[[body]]\nname = 'thing'\nshape = [{{ geometry.mesh = {{ file = '{name}', \
         unit = '{unit}' }} }}]"
    );
    let scenario = Scenario::parse(&text, folder.path())?;
    assert_eq!(Scenario::from_stored(&serde_json::json!(scenario)).unwrap(), scenario);
    let Geometry::Mesh(source) = &scenario.bodies.last().unwrap().shapes[0].geometry else {
        panic!("not a mesh")
    };
    assert_eq!((source.mesh.vertices.len(), source.mesh.triangles.len()), (4, 4));
    Ok(source.mesh.vertices.iter().fold(Point3::origin(), |highest, vertex| highest.sup(vertex)))
}

fn obj() -> String {
    CORNERS.map(|[x, y, z]| format!("v {x} {y} {z}\r\n")).concat()
        + &FACES.map(|[a, b, c]| format!("f {} {} {}\r\n", a + 1, b + 1, c + 1)).concat()
}

#[test]
fn every_built_in_loads_under_its_own_name() {
    assert!(Scenario::BUILT_IN.iter().all(|(name, _)| Scenario::load(name).unwrap().name == *name));
    assert!(
        OperatorProfile::BUILT_IN
            .iter()
            .all(|(name, _)| OperatorProfile::load(name).unwrap().name == *name)
    );
    assert!(
        Scenario::load("open-draw")
            .unwrap_err()
            .to_string()
            .contains("`open-drawer`, `flip-glass`")
    );
}

#[test]
fn a_typo_or_a_bad_value_is_named_with_its_place() {
    for (from, to, expected) in [
        ("time_limit", "time_limt", ["line 3", "unknown field `time_limt`"]),
        ("damping", "Damping", ["unknown field `Damping`", "`damping`"]),
        (
            "grasped = \"drawer\"",
            "grasped = \"draw\"",
            ["stage `grasp`", "there is no body `draw`; the bodies are `table`"],
        ),
        ("mass = 0.6", "mass = nan", ["body `drawer`", "`mass` is NaN"]),
        ("mass = 0.6", "", ["body `drawer`", "needs a `mass`"]),
        ("parent = \"cabinet\"", "parent = \"drawer\"", ["body `drawer`", "must stand before it"]),
        (
            "fingers = [0, -1, 0]",
            "fingers = [0, 0, 0]",
            ["plan step 1", "two different directions"],
        ),
        (
            "joint = { body = \"drawer\"",
            "joint = { body = \"table\"",
            ["stage `open`", "`table` has no joint"],
        ),
        ("position = [0.67, 0, 0]", "position = [0,67, 0, 0]", ["line", "length"]),
    ] {
        let message = refusal(from, to);
        assert!(expected.iter().all(|part| message.contains(part)), "{message}");
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let saved = format!("\u{feff}{}", DRAWER.replace('\n', "\r\n"));
    assert_eq!(
        Scenario::parse(&saved, Path::new("")).unwrap(),
        Scenario::load("open-drawer").unwrap()
    );
}

#[test]
fn every_mesh_format_gives_the_same_solid_in_metres_with_z_up() {
    let triangles = FACES.map(|face| face.map(|corner| CORNERS[corner]));
    let facet = |corners: [[f32; 3]; 3]| {
        format!(
            "facet normal 0 0 1\nouter loop\n{}endloop\nendfacet\n",
            corners.map(|[x, y, z]| format!("vertex {x} {y} {z}\n")).concat()
        )
    };
    let text_stl = format!("solid thing\n{}endsolid thing\n", triangles.map(facet).concat());
    let floats =
        |values: &[f32]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>();
    let records =
        triangles.map(|corners| [vec![0; 12], floats(corners.as_flattened()), vec![0; 2]].concat());
    let binary_stl = [vec![0; 80], 4u32.to_le_bytes().to_vec(), records.concat()].concat();

    // In metres after the node's scale, with y up.
    let y_up = floats(
        triangles
            .as_flattened()
            .iter()
            .flat_map(|&[x, y, z]| [x, z, -y])
            .collect::<Vec<_>>()
            .as_slice(),
    );
    let mut json = serde_json::json!({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0, "scale": [0.001, 0.001, 0.001]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}], "buffers": [{"byteLength": 144}],
        "bufferViews": [{"buffer": 0, "byteLength": 144}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 12, "type": "VEC3", "min": [0, 0, -20], "max": [10, 30, 0]}],
    }).to_string().into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let word = |value: usize| (value as u32).to_le_bytes();
    let glb = [
        b"glTF",
        &word(2)[..],
        &word(28 + json.len() + 144),
        &word(json.len()),
        b"JSON",
        &json,
        &word(144),
        b"BIN\0",
        &y_up,
    ]
    .concat();

    for (name, bytes, unit) in [
        ("a.obj", obj().as_bytes(), "mm"),
        ("a.STL", text_stl.as_bytes(), "mm"),
        ("a.stl", &binary_stl, "mm"),
        ("a.glb", &glb, "m"),
    ] {
        assert!(
            (extent(name, bytes, unit).unwrap() - Point3::new(0.01, 0.02, 0.03)).norm() < 1e-7,
            "{name}"
        );
        assert!(extent(name, &bytes[..bytes.len() * 2 / 3], unit).unwrap_err().contains(name));
    }
}

#[test]
fn a_mesh_in_the_wrong_unit_is_refused() {
    assert!(extent("a.obj", obj().as_bytes(), "m").unwrap_err().contains("check `unit`"));
}

//! Meshes and URDF files as other tools write them.

use std::f32::consts::PI;
use std::fs;

use showhow::base::Described;
use showhow::scenarios::{Body, Geometry, Scenario};
use showhow::sim::Simulator;

use crate::common::Lab;

/// A tetrahedron, mm.
const CORNERS: [[f32; 3]; 4] =
    [[0.0, 0.0, 0.0], [30.0, 0.0, 0.0], [0.0, 40.0, 0.0], [0.0, 0.0, 50.0]];
const FACES: [[usize; 3]; 4] = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];

/// The bodies that `more` adds to a scene, which the simulator must accept.
fn added(lab: &Lab, more: &str) -> Vec<Body> {
    let (name, text) = Scenario::BUILT_IN[0];
    let scenario = Scenario::parse(&format!("{text}\n{more}"), &lab.path("")).unwrap();
    Simulator::new(scenario.clone()).unwrap();
    scenario.bodies[Scenario::load(name).unwrap().bodies.len()..].into()
}

fn triangles_of(name: &str, bytes: &[u8]) -> Vec<[[f32; 3]; 3]> {
    let lab = Lab::new();
    fs::write(lab.path(name), bytes).unwrap();
    let shape = format!("geometry.mesh = {{ file = '{name}', unit = 'mm', convex = true }}");
    let body = added(&lab, &format!("[[body]]\nname = 'part'\nshape = [{{ {shape} }}]")).remove(0);
    let Geometry::Mesh(source) = &body.shapes[0].geometry else { panic!("not a mesh") };
    source
        .mesh
        .corners()
        .map(|corners| corners.map(|it| it.coords.map(|it| (1e3 * it).round()).into()))
        .collect()
}

fn obj(corners: &[[f32; 3]], faces: &[[usize; 3]]) -> String {
    let faces = faces.iter().map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1));
    corners.iter().map(|[x, y, z]| format!("v {x} {y} {z}\n")).chain(faces).collect()
}

#[test]
fn every_way_to_save_a_mesh_gives_the_same_triangles() {
    let triangles = FACES.map(|face| face.map(|corner| CORNERS[corner]));
    let facets = triangles.map(|corners| {
        let vertices = corners.map(|[x, y, z]| format!("  vertex {x} {y} {z}\r\n")).concat();
        format!("facet normal -1.#IND 0 0\r\n outer loop\r\n{vertices} endloop\r\nendfacet\r\n")
    });
    let solid = |facets: &[String]| format!("solid\r\n{}endsolid\r\n", facets.concat());
    let mut binary = format!("{:80}\x04\0\0\0", "solid from a CAD tool\n").into_bytes();
    for corners in triangles {
        let numbers = [0.0; 3].iter().chain(corners.as_flattened()).flat_map(|it| it.to_le_bytes());
        binary.extend(numbers.chain([0, 0]));
    }
    for (name, bytes) in [
        ("nameless.stl", solid(&facets).into_bytes()),
        ("marked.stl", format!("\u{feff}{}", solid(&facets).to_uppercase()).into()),
        ("two-solids.stl", (solid(&facets[..2]) + &solid(&facets[2..])).into()),
        ("latin.stl", [b"solid K\xf6rper", &solid(&facets).as_bytes()[5..]].concat()),
        ("binary.stl", binary),
        ("latin.obj", [b"# K\xf6rper\n", obj(&CORNERS, &FACES).as_bytes()].concat()),
        ("marked.obj", format!("\u{feff}{}", obj(&CORNERS, &FACES)).into()),
    ] {
        assert_eq!(triangles_of(name, &bytes), triangles, "{name}");
    }
}

#[test]
fn a_finely_divided_ball_has_a_hull() {
    const STEPS: usize = 300;
    let corner = |at: usize| {
        let [down, round] = [at / STEPS, 2 * (at % STEPS)].map(|it| PI * it as f32 / STEPS as f32);
        [down.sin() * round.cos(), down.sin() * round.sin(), down.cos()].map(|it| 15.0 * it)
    };
    let corners = Vec::from_iter((0..STEPS * (STEPS + 1) + 1).map(corner));
    let faces = (0..STEPS * STEPS)
        .flat_map(|at| [[at, at + STEPS, at + 1], [at + 1, at + STEPS, at + STEPS + 1]]);
    assert_eq!(
        triangles_of("ball.obj", obj(&corners, &Vec::from_iter(faces)).as_bytes()).len(),
        180_000
    );
}

#[test]
fn a_urdf_may_lack_masses_and_speeds_have_sheets_frames_and_placeholders_and_be_scaled() {
    let lab = Lab::new();
    fs::create_dir(lab.path("meshes")).unwrap();
    let sheet = obj(
        &[[0.0, 0.0, 0.0], [0.2, 0.0, 0.1], [0.2, 0.2, 0.1], [0.0, 0.2, 0.0]],
        &[[0, 1, 2], [0, 2, 3]],
    );
    fs::write(lab.path("meshes/sheet.obj"), sheet).unwrap();
    let inertial = |mass: f64, rest: f64| {
        format!(
            "<inertial><mass value='{mass}'/><inertia ixx='1' iyy='{rest}' izz='{rest}' ixy='0' \
             ixz='0' iyz='0'/></inertial>"
        )
    };
    let token = inertial(1e-6, 1.0);
    let placeholder = inertial(2.0, 0.0);
    let urdf = format!(
        "\u{feff}<?xml version='1.0'?><robot name='r'>
        <link name='case'>{placeholder}
          <collision><geometry><mesh filename='package://meshes/sheet.obj'/></geometry></collision></link>
        <link name='frame'>{token}</link>
        <link name='slide'><collision><geometry><box size='0.2 0.2 0.1'/></geometry></collision></link>
        <joint name='a' type='fixed'><parent link='case'/><child link='frame'/></joint>
        <joint name='b' type='prismatic'><parent link='frame'/><child link='slide'/><origin xyz='0 0 0.4'/>
          <axis xyz='1 0 0'/><limit lower='0' upper='0.3'/></joint></robot>"
    );
    fs::write(lab.path("r.urdf"), urdf).unwrap();
    let bodies = added(
        &lab,
        "[[urdf]]\nname = 'r'\nfile = 'r.urdf'\nposition = [0, 1, 0]\nfree = true\nscale = 0.5",
    );
    let slide = &bodies[2];
    assert_eq!((bodies[0].mass, bodies[1].mass), (Some(2.0), None));
    assert_eq!((slide.position.z, slide.joint.as_ref().unwrap().range), (0.2, Some([0.0, 0.15])));
    assert!((slide.mass.unwrap() - 500.0 * 0.1 * 0.1 * 0.05).abs() < 1e-9);
}

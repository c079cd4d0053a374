//! The renderer against the pinhole model.

use nalgebra::Vector3;
use showhow_render::{Image, Renderer};
use showhow_scenarios::{Camera, Described, Geometry, Scenario, SceneState, Shape};

const SIZE: usize = 200;

/// Red and green shapes over a blue floor, seen along x by a camera 1 m up with a focal length of
/// 100 pixels.
fn picture(red: Shape, green: Shape) -> Image {
    let mut scenario = Scenario::load("open-drawer").unwrap();
    let floor =
        Shape::new(Geometry::Box([9.0, 9.0, 0.01].into()), Vector3::zeros(), Vector3::zeros());
    scenario.bodies.truncate(1);
    scenario.bodies[0].shapes = vec![
        Shape { color: [255, 0, 0], ..red },
        Shape { color: [0, 255, 0], ..green },
        Shape { color: [0, 0, 255], ..floor },
    ];
    let state = SceneState {
        joints: scenario.arm.home,
        gripper_width: 0.0,
        bodies: vec![Default::default()],
    };
    let camera = Camera {
        position: [2.0, 0.0, 1.0].into(),
        look_at: [3.0, 0.0, 1.0].into(),
        fov_deg: 90.0,
        up: Vector3::z(),
    };
    Renderer::new(&scenario).render(&state, &camera, [SIZE; 2])
}

/// The columns and rows of the pixels that have only this channel.
fn places(image: &Image, channel: usize) -> Vec<[usize; 2]> {
    let is_pure = |pixel: &[u8; 3]| (0..3).all(|other| (pixel[other] > 0) == (other == channel));
    image
        .pixels
        .iter()
        .enumerate()
        .filter(|(_, pixel)| is_pure(pixel))
        .map(|(at, _)| [at % SIZE, at / SIZE])
        .collect()
}

fn plate(position: [f64; 3], side: f64) -> Shape {
    Shape::new(Geometry::Box([1e-4, side, side].into()), position.into(), Vector3::zeros())
}

#[test]
fn a_plate_covers_exactly_the_pixels_that_the_pinhole_model_gives_and_hides_what_is_behind() {
    let image = picture(plate([3.0, 0.3, 1.2], 0.2), plate([4.0, 0.6, 1.4], 0.8));
    let square = |columns: std::ops::Range<usize>, rows: std::ops::Range<usize>| {
        rows.flat_map(move |row| columns.clone().map(move |column| [column, row]))
    };
    assert_eq!(places(&image, 0), square(60..80, 70..90).collect::<Vec<_>>());
    assert_eq!(places(&image, 1).len(), 40 * 40 - 20 * 20);
}

#[test]
fn a_floor_that_passes_under_the_camera_is_clipped_and_not_dropped() {
    let image = picture(plate([0.0, 0.0, 3.0], 0.1), plate([0.0, 0.0, 3.0], 0.1));
    // Its far edge is 2.5 m away, and so 40 pixels below the horizon.
    assert_eq!(places(&image, 2).len(), 60 * SIZE);
}

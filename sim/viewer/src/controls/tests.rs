use showhow_scenarios::{Arm, SceneState};

use super::*;
use crate::ViewFrame;

/// The tool is in the middle of the window and 1 m ahead, along x. The focal length is 500 pixels.
fn controls(steering: Steering) -> Controls {
    let screen = Screen::default();
    let joints = Arm::default().home;
    screen.show(ViewFrame {
        scene: Some(SceneState { joints, gripper_width: 0.0, bodies: vec![] }),
        ..ViewFrame::default()
    });
    screen.steer(steering);
    let look_at =
        showhow_scenarios::Arm::default().robot_model().frames(&joints).tool.translation.vector;
    let camera =
        Camera { position: look_at - Vector3::x(), look_at, up: Vector3::z(), fov_deg: 90.0 };
    Controls::new(screen, camera, [1000.0; 2])
}

fn motion_after(controls: &mut Controls, events: &[Event]) -> [f64; 6] {
    events.iter().for_each(|&event| controls.handle(event));
    std::mem::take(&mut controls.screen.input().motion).map(|it| (it * 1e6).round() / 1e6).into()
}

fn drag(from: [f64; 2], to: [f64; 2]) -> [Event; 3] {
    [Event::Cursor(from), Event::Button(Button::Left, true), Event::Cursor(to)]
}

#[test]
fn the_arm_follows_the_cursor_and_the_wheel_and_turns_under_shift() {
    let controls = &mut controls(Steering::Mouse);
    let camera = controls.camera;
    assert_eq!(
        motion_after(controls, &drag([500.0; 2], [550.0, 400.0])),
        [0.0, -0.1, 0.2, 0.0, 0.0, 0.0]
    );
    assert_eq!(motion_after(controls, &[Event::Wheel(2.0)]), [0.01, 0.0, 0.0, 0.0, 0.0, 0.0]);
    let turned = [Event::Key(Key::Shift, true), Event::Cursor([650.0, 400.0]), Event::Wheel(1.0)];
    assert_eq!(motion_after(controls, &turned), [0.0, 0.0, 0.0, 0.035, 0.0, 0.6]);
    assert_eq!(controls.camera, camera);
}

#[test]
fn a_drag_beside_the_arm_or_while_watching_circles_and_never_passes_the_pole() {
    for (steering, from) in [(Steering::Mouse, [950.0, 500.0]), (Steering::Watching, [500.0; 2])] {
        let controls = &mut controls(steering);
        assert_eq!(motion_after(controls, &drag(from, [from[0], 5000.0])), [0.0; 6]);
        let offset = controls.camera.position - controls.camera.look_at;
        assert!(
            (offset - Vector3::new(-0.05f64.sin(), 0.0, 0.05f64.cos())).norm() < 1e-9,
            "{offset}"
        );
    }
}

#[test]
fn a_tap_nudges_once_however_slow_the_frames_and_a_held_key_moves_until_focus_is_lost() {
    let controls = &mut controls(Steering::Keyboard);
    let key = Key::Letter('d');
    controls.handle(Event::Key(key, true));
    controls.tick(0.5);
    assert_eq!(motion_after(controls, &[Event::Key(key, true), Event::Key(key, false)])[1], -0.005);
    controls.handle(Event::Key(key, true));
    (0..12).for_each(|_| controls.tick(0.05));
    controls.handle(Event::FocusLost);
    controls.tick(1.0);
    assert_eq!(motion_after(controls, &[]), [0.0, -0.053, 0.0, 0.0, 0.0, 0.0]);
}

//! What the mouse and the keys do: to the camera, to the timeline, and to the arm.

use nalgebra::{Vector2, Vector3};
use showhow_robot::{Delta, pose};
use showhow_scenarios::Camera;

use crate::orbit;
use crate::screen::{Key, Screen, Steering};

/// How near to the arm's axis a press takes hold of it, m.
const GRIP_RADIUS: f64 = 0.09;
/// A key that is down for longer than this moves the tool steadily, s.
const HOLD: f64 = 0.15;
/// The speed at which a held key moves the tool, in nudges each second.
const HELD_RATE: f64 = 24.0;
/// The distance that one key press or one notch of the wheel moves the tool, m.
const NUDGE_DISTANCE: f64 = 0.005;
/// The angle by which one key press or one notch of the wheel turns the tool, rad.
const NUDGE_ANGLE: f64 = 0.035;
/// Each pair moves the tool along one axis: forward, right and up, then about the same three.
const MOTION_KEYS: [[char; 2]; 6] =
    [['w', 's'], ['d', 'a'], ['e', 'c'], ['l', 'j'], ['i', 'k'], ['u', 'o']];

/// A mouse button.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Button {
    /// The left button holds the arm or the timeline, or else circles.
    Left,
    /// Any other button pans.
    Other,
}

/// Something that the person did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// A key went down (`true`) or up.
    Key(Key, bool),
    /// A button went down (`true`) or up.
    Button(Button, bool),
    /// The cursor moved to this pixel, counted from the top left.
    Cursor([f64; 2]),
    /// The wheel turned by this many notches away from the person.
    Wheel(f64),
    /// The window lost the focus, so no release will be seen of what is held.
    FocusLost,
}

#[derive(Clone, Copy)]
enum Drag {
    Circle,
    Pan,
    Timeline,
    /// The arm is held, with the tool at this depth, in m.
    Arm(f64),
}

struct HeldKey {
    key: Key,
    /// How long the key has been seen down, in s.
    seconds: f64,
}

/// Turns events into the camera's motion, and into input for a screen's job.
pub struct Controls {
    /// What the window looks through.
    pub camera: Camera,
    /// The window's width and height.
    pub size: [f64; 2],
    screen: Screen,
    cursor: Vector2<f64>,
    drag: Option<Drag>,
    held: Vec<HeldKey>,
}

impl Controls {
    /// The height of the timeline, at the window's bottom edge, in pixels.
    pub const TIMELINE: f64 = 22.0;
    /// The distance in m, and then the angle in rad, of one key press or one notch of the wheel.
    pub const NUDGE: [f64; 2] = [NUDGE_DISTANCE, NUDGE_ANGLE];

    /// Makes the controls of a window of `size` that starts out looking through `camera`.
    pub fn new(screen: Screen, camera: Camera, size: [f64; 2]) -> Self {
        Self { camera, size, screen, cursor: Vector2::zeros(), drag: None, held: Vec::new() }
    }

    /// Lets `seconds` pass after the events that came in them.
    pub fn tick(&mut self, seconds: f64) {
        for held in &self.held {
            self.nudge(held.key, HELD_RATE * (held.seconds - HOLD).clamp(0.0, seconds));
        }
        for held in &mut self.held {
            held.seconds += seconds;
        }
    }

    /// Takes one event.
    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Key(key, true) => self.press(key),
            Event::Key(key, false) => self.held.retain(|held| held.key != key),
            Event::Button(button, true) => {
                self.drag = Some(self.grab(button));
                self.drag_by(Vector2::zeros());
            }
            Event::Button(_, false) => self.drag = None,
            Event::Cursor(place) => {
                let from = std::mem::replace(&mut self.cursor, place.into());
                self.drag_by(self.cursor - from);
            }
            Event::Wheel(notches) => self.scroll(notches),
            Event::FocusLost => {
                self.drag = None;
                self.held.clear();
            }
        }
    }

    fn is_held(&self, key: Key) -> bool {
        self.held.iter().any(|held| held.key == key)
    }

    fn steering(&self) -> Steering {
        self.screen.input().steering
    }

    /// Adds to the motion that is asked of the tool.
    fn ask(&self, linear: Vector3<f64>, angular: Vector3<f64>) {
        self.screen.input().motion += pose::join(linear, angular);
    }

    fn press(&mut self, key: Key) {
        let is_repeat = self.is_held(key);
        if !is_repeat {
            self.held.push(HeldKey { key, seconds: 0.0 });
        }
        match (key, self.steering()) {
            (Key::Escape | Key::Letter('q'), _) => self.screen.close(),
            // A held arrow scrubs. No other key repeats, so that one long press cannot decide two
            // episodes.
            (Key::Left | Key::Right, Steering::Watching) => self.screen.input().keys.push_back(key),
            _ if is_repeat => {}
            (Key::Space, Steering::Mouse | Steering::Keyboard) => {
                let gripper = &mut self.screen.input().gripper;
                *gripper = gripper.toggled();
            }
            _ => {
                self.nudge(key, 1.0);
                self.screen.input().keys.push_back(key);
            }
        }
    }

    /// Moves the tool as `key` asks, by so many nudges. Forward and right are those of the view,
    /// but level.
    fn nudge(&self, key: Key, nudges: f64) {
        let sign = |[plus, minus]: [char; 2]| {
            f64::from(key == Key::Letter(plus)) - f64::from(key == Key::Letter(minus))
        };
        let asked = Delta::from(MOTION_KEYS.map(sign)) * nudges;

        // Turn the view's level axes into the base frame's.
        let level_right = orbit::axes(&self.camera).right.xy();
        let right = level_right.try_normalize(1e-6).unwrap_or(Vector2::x()).push(0.0);
        let forward = Vector3::z().cross(&right);
        let along = |part: Vector3<f64>| forward * part.x + right * part.y + Vector3::z() * part.z;
        if self.steering() == Steering::Keyboard {
            self.ask(
                along(pose::linear(&asked)) * NUDGE_DISTANCE,
                along(pose::angular(&asked)) * NUDGE_ANGLE,
            );
        }
    }

    /// Chooses what a press of `button` at the cursor takes hold of.
    fn grab(&self, button: Button) -> Drag {
        if button == Button::Other {
            return Drag::Pan;
        }
        let has_timeline = self.screen.caption().position.is_some();
        if has_timeline && self.cursor.y > self.size[1] - Self::TIMELINE {
            return Drag::Timeline;
        }
        match self.tool_depth() {
            Some(depth) if self.steering() == Steering::Mouse => Drag::Arm(depth),
            _ => Drag::Circle,
        }
    }

    /// Tells how far ahead the tool is, if the cursor is on the arm.
    fn tool_depth(&self) -> Option<f64> {
        let shown = self.screen.view_frame();
        let frames = shown.arm.robot_model().frames(&shown.scene.as_ref()?.joints);
        let points = Vec::from_iter(
            frames.links.iter().chain([&frames.tool]).map(|frame| frame.translation.vector),
        );

        // Cast a ray from the eye through the cursor.
        let eye = self.camera.position;
        let forward = orbit::axes(&self.camera).forward;
        let off_centre = self.cursor - Vector2::from(self.size) / 2.0;
        let ray =
            (forward + orbit::follow(&self.camera, off_centre, 1.0, self.size[1])).normalize();

        // The ray hits the arm if it passes near a point on the line through the arm's joints.
        let mut axis = points
            .windows(2)
            .flat_map(|ends| (0..=8).map(|at| ends[0].lerp(&ends[1], f64::from(at) / 8.0)));
        let is_hit = axis.any(|point| (point - eye).cross(&ray).norm() < GRIP_RADIUS);
        is_hit.then(|| (frames.tool.translation.vector - eye).dot(&forward).max(GRIP_RADIUS))
    }

    fn drag_by(&mut self, pixels: Vector2<f64>) {
        match self.drag {
            Some(Drag::Circle) => orbit::circle(&mut self.camera, pixels),
            Some(Drag::Pan) => orbit::pan(&mut self.camera, pixels, self.size[1]),
            Some(Drag::Timeline) => {
                self.screen.input().seek = Some((self.cursor.x / self.size[0]).clamp(0.0, 1.0))
            }
            Some(Drag::Arm(_)) if self.is_held(Key::Shift) => {
                self.ask(Vector3::zeros(), orbit::roll(&self.camera, pixels))
            }
            Some(Drag::Arm(depth)) => {
                self.ask(orbit::follow(&self.camera, pixels, depth, self.size[1]), Vector3::zeros())
            }
            None => {}
        }
    }

    fn scroll(&mut self, notches: f64) {
        let forward = orbit::axes(&self.camera).forward;
        let along = forward * NUDGE_DISTANCE * notches;
        let about = forward * NUDGE_ANGLE * notches;
        match self.drag {
            Some(Drag::Arm(_)) if self.is_held(Key::Shift) => self.ask(Vector3::zeros(), about),
            Some(Drag::Arm(depth)) => {
                self.drag = Some(Drag::Arm((depth + NUDGE_DISTANCE * notches).max(GRIP_RADIUS)));
                self.ask(along, Vector3::zeros());
            }
            _ => orbit::zoom(&mut self.camera, notches),
        }
    }
}

#[cfg(test)]
mod tests;

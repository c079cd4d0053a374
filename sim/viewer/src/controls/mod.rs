//! What the mouse and the keys do: to the camera, to the timeline, and to the arm.

use nalgebra::{Vector2, Vector3};
use showhow_robot::{Delta, pose};
use showhow_scenarios::Camera;

use crate::screen::Steering;
use crate::{Key, Screen, orbit};

/// How near to the arm's axis a press takes hold of it, m.
const GRIP_RADIUS: f64 = 0.09;
/// A key that is down for longer than this moves the tool steadily, s.
const HOLD: f64 = 0.15;
/// That motion, in nudges each second.
const HELD_RATE: f64 = 24.0;
/// Each pair moves the tool along one axis: forward, right and up, then about the same three.
const MOTION_KEYS: [[char; 2]; 6] =
    [['w', 's'], ['d', 'a'], ['e', 'c'], ['l', 'j'], ['i', 'k'], ['u', 'o']];

/// A mouse button.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Button {
    /// Holds the arm or the timeline, or else circles.
    Left,
    /// Any other pans.
    Other,
}

/// Something that the person did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// It went down, or up.
    Key(Key, bool),
    /// It went down, or up.
    Button(Button, bool),
    /// To this pixel, counted from the top left.
    Cursor([f64; 2]),
    /// Notches away from the person.
    Wheel(f64),
    /// No release will be seen of what is held.
    FocusLost,
}

#[derive(Clone, Copy)]
enum Drag {
    Circle,
    Pan,
    Timeline,
    /// With the tool at this depth.
    Arm(f64),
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
    /// Each key that is down, and for how long it has been seen so.
    held: Vec<(Key, f64)>,
}

impl Controls {
    /// The height of the timeline, at the window's bottom edge, in pixels.
    pub const TIMELINE: f64 = 22.0;
    /// What one key press or one notch of the wheel moves the tool by: m, or rad.
    pub const NUDGE: [f64; 2] = [0.005, 0.035];

    /// For a window of `size` that starts out looking through `camera`.
    pub fn new(screen: Screen, camera: Camera, size: [f64; 2]) -> Self {
        Self { camera, size, screen, cursor: Vector2::zeros(), drag: None, held: Vec::new() }
    }

    /// Lets `seconds` pass after the events that came in them.
    pub fn tick(&mut self, seconds: f64) {
        for (key, time) in self.held.clone() {
            self.nudge(key, HELD_RATE * (time - HOLD).clamp(0.0, seconds));
        }
        self.held.iter_mut().for_each(|(_, time)| *time += seconds);
    }

    /// Takes one event.
    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Key(key, true) => self.press(key),
            Event::Key(key, false) => self.held.retain(|(other, _)| *other != key),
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
            Event::FocusLost => (self.drag, self.held) = (None, Vec::new()),
        }
    }

    fn is_held(&self, key: Key) -> bool {
        self.held.iter().any(|(other, _)| *other == key)
    }

    fn steering(&self) -> Steering {
        self.screen.input().steering
    }

    fn ask(&self, linear: Vector3<f64>, angular: Vector3<f64>) {
        self.screen.input().motion += pose::join(linear, angular);
    }

    fn press(&mut self, key: Key) {
        let is_repeat = self.is_held(key);
        self.held.extend((!is_repeat).then_some((key, 0.0)));
        match (key, self.steering()) {
            (Key::Escape | Key::Letter('q'), _) => self.screen.close(),
            // A held arrow scrubs. No other key repeats, so that one long press cannot decide two episodes.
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

    /// Forward and right are those of the view, but level.
    fn nudge(&self, key: Key, nudges: f64) {
        let sign = |[plus, minus]: [char; 2]| {
            f64::from(key == Key::Letter(plus)) - f64::from(key == Key::Letter(minus))
        };
        let asked = Delta::from(MOTION_KEYS.map(sign)) * nudges;
        let right =
            orbit::axes(&self.camera)[0].xy().try_normalize(1e-6).unwrap_or(Vector2::x()).push(0.0);
        let along = |part: Vector3<f64>| {
            Vector3::z().cross(&right) * part.x + right * part.y + Vector3::z() * part.z
        };
        if self.steering() == Steering::Keyboard {
            self.ask(
                along(pose::linear(&asked)) * Self::NUDGE[0],
                along(pose::angular(&asked)) * Self::NUDGE[1],
            );
        }
    }

    fn grab(&self, button: Button) -> Drag {
        match button {
            Button::Other => Drag::Pan,
            _ if self.screen.caption().position.is_some()
                && self.cursor.y > self.size[1] - Self::TIMELINE =>
            {
                Drag::Timeline
            }
            _ => self
                .tool_depth()
                .filter(|_| self.steering() == Steering::Mouse)
                .map_or(Drag::Circle, Drag::Arm),
        }
    }

    /// How far ahead the tool is, if the cursor is on the arm.
    fn tool_depth(&self) -> Option<f64> {
        let shown = self.screen.moment();
        let frames = shown.arm.robot_model().frames(&shown.scene.as_ref()?.joints);
        let points = Vec::from_iter(
            frames.links.iter().chain([&frames.tool]).map(|it| it.translation.vector),
        );
        let (eye, forward) = (self.camera.position, orbit::axes(&self.camera)[2]);
        let off_centre = self.cursor - Vector2::from(self.size) / 2.0;
        let ray =
            (forward + orbit::follow(&self.camera, off_centre, 1.0, self.size[1])).normalize();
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
        let [along, about] =
            Self::NUDGE.map(|nudge| orbit::axes(&self.camera)[2] * nudge * notches);
        match self.drag {
            Some(Drag::Arm(_)) if self.is_held(Key::Shift) => self.ask(Vector3::zeros(), about),
            Some(Drag::Arm(depth)) => {
                self.drag = Some(Drag::Arm((depth + Self::NUDGE[0] * notches).max(GRIP_RADIUS)));
                self.ask(along, Vector3::zeros());
            }
            _ => orbit::zoom(&mut self.camera, notches),
        }
    }
}

#[cfg(test)]
mod tests;

//! From the window's events to the controls', in the order in which they came.

use bevy::input::keyboard::Key as Logical;
use bevy::input::mouse::{MouseScrollPixelsPerLine, MouseScrollUnit};
use bevy::prelude::*;
use bevy::window::WindowEvent;

use super::WindowState;
use crate::{Button, Event, Key};

/// A frame that took longer, such as the first, does not move a held key further, s.
const LONGEST_TICK: f64 = 0.25;

fn key(logical: &Logical) -> Option<Key> {
    Some(match logical {
        Logical::Character(text) => Key::Letter(text.chars().next()?.to_ascii_lowercase()),
        Logical::ArrowLeft => Key::Left,
        Logical::ArrowRight => Key::Right,
        Logical::Space => Key::Space,
        Logical::Enter => Key::Enter,
        Logical::Escape => Key::Escape,
        Logical::Shift => Key::Shift,
        _ => return None,
    })
}

fn event(event: &WindowEvent) -> Option<Event> {
    Some(match event {
        WindowEvent::KeyboardInput(it) => Event::Key(key(&it.logical_key)?, it.state.is_pressed()),
        WindowEvent::MouseButtonInput(it) => {
            let button = if it.button == MouseButton::Left { Button::Left } else { Button::Other };
            Event::Button(button, it.state.is_pressed())
        }
        WindowEvent::CursorMoved(it) => Event::Cursor(it.position.as_dvec2().into()),
        // Some systems turn the wheel sideways under Shift.
        WindowEvent::MouseWheel(it) => Event::Wheel(f64::from(match it.unit {
            MouseScrollUnit::Line => it.x + it.y,
            MouseScrollUnit::Pixel => (it.x + it.y) / MouseScrollPixelsPerLine::default(),
        })),
        WindowEvent::WindowFocused(it) if !it.focused => Event::FocusLost,
        _ => return None,
    })
}

pub fn listen(
    mut events: MessageReader<WindowEvent>,
    window: Single<&Window>,
    time: Res<Time<Real>>,
    mut desk: ResMut<WindowState>,
) {
    desk.controls.size = window.size().as_dvec2().into();
    events.read().filter_map(event).for_each(|event| desk.controls.handle(event));
    desk.controls.tick(time.delta_secs_f64().min(LONGEST_TICK));
}

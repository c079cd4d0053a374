//! From the window's events to the controls', in the order in which they came.

use bevy::input::keyboard::Key as Logical;
use bevy::input::mouse::{MouseScrollPixelsPerLine, MouseScrollUnit};
use bevy::prelude::*;
use bevy::window::WindowEvent;

use super::resources::WindowState;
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
        WindowEvent::KeyboardInput(input) => {
            Event::Key(key(&input.logical_key)?, input.state.is_pressed())
        }
        WindowEvent::MouseButtonInput(input) => {
            let button =
                if input.button == MouseButton::Left { Button::Left } else { Button::Other };
            Event::Button(button, input.state.is_pressed())
        }
        WindowEvent::CursorMoved(cursor) => Event::Cursor(cursor.position.as_dvec2().into()),
        // Some systems turn the wheel sideways under Shift.
        WindowEvent::MouseWheel(wheel) => Event::Wheel(f64::from(match wheel.unit {
            MouseScrollUnit::Line => wheel.x + wheel.y,
            MouseScrollUnit::Pixel => (wheel.x + wheel.y) / MouseScrollPixelsPerLine::default(),
        })),
        WindowEvent::WindowFocused(focus) if !focus.focused => Event::FocusLost,
        _ => return None,
    })
}

/// Passes this frame's events to the controls, and then lets the frame's time pass.
pub fn listen(
    mut events: MessageReader<WindowEvent>,
    window: Single<&Window>,
    time: Res<Time<Real>>,
    mut state: ResMut<WindowState>,
) {
    state.controls.size = window.size().as_dvec2().into();
    for event in events.read().filter_map(event) {
        state.controls.handle(event);
    }
    state.controls.tick(time.delta_secs_f64().min(LONGEST_TICK));
}

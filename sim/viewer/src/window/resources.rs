//! The resources that the window's systems share.

use std::sync::Arc;

use bevy::prelude::*;

use crate::controls::Controls;
use crate::screen::Screen;
use crate::view_frame::ViewFrame;

/// The screen that is drawn, and the camera and controls in front of it.
#[derive(Resource)]
pub struct WindowState {
    pub screen: Screen,
    pub controls: Controls,
}

/// The frame on display. It counts as changed only when the job has shown another.
#[derive(Resource, Default)]
pub struct Shown(pub Arc<ViewFrame>);

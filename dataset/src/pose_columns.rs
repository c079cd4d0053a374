//! The names and units of the columns in showhow's own datasets.

/// A column's name and its unit.
pub type Label = (&'static str, &'static str);

/// A position in the base frame.
pub const POSITION: [Label; 3] = [("x", "m"), ("y", "m"), ("z", "m")];
/// A 6-D rotation: the first two columns of its matrix.
pub const ROTATION: [Label; 6] =
    [("r11", "1"), ("r21", "1"), ("r31", "1"), ("r12", "1"), ("r22", "1"), ("r32", "1")];
/// A translation along the base frame's axes.
pub const SHIFT: [Label; 3] = [("dx", "m"), ("dy", "m"), ("dz", "m")];
const TURN: [Label; 3] = [("drx", "rad"), ("dry", "rad"), ("drz", "rad")];
const FINGERS: [Label; 2] = [("gripper_width", "m"), ("gripper_closed", "1")];
const GRIP: [Label; 1] = [("gripper", "1")];

/// Lists the state's columns: the tool's pose, the fingers' opening and their last command.
pub fn state() -> Vec<Label> {
    [&POSITION[..], &ROTATION, &FINGERS].concat()
}

/// Lists the action's columns: from the measured pose to the target, and the gripper's command.
pub fn action() -> Vec<Label> {
    [&SHIFT[..], &TURN, &GRIP].concat()
}

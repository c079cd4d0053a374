//! The faults that an inspection of a scenario can find.

use serde::Serialize;
use showhow_teach::InitialState;

/// Something wrong with an initial state.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Fault {
    /// Two things start inside each other.
    Penetration {
        /// The names of the two, each a body or a part of the arm.
        between: [String; 2],
    },
    /// The arm cannot take a goal of the plan within its limits.
    Unreachable {
        /// The step of the plan, counted from 1.
        plan_step: usize,
    },
    /// At a goal of the plan, the arm is inside a body that cannot move.
    Collision {
        /// The step of the plan, counted from 1.
        plan_step: usize,
        /// The names of the arm's part and of the body.
        between: [String; 2],
    },
}

impl std::fmt::Display for Fault {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Penetration { between: [first, second] } => {
                write!(formatter, "`{first}` and `{second}` start inside each other")
            }
            Self::Unreachable { plan_step } => {
                write!(formatter, "the goal of plan step {plan_step} is unreachable")
            }
            Self::Collision { plan_step, between: [part, body] } => {
                write!(formatter, "at plan step {plan_step}, `{part}` is inside `{body}`")
            }
        }
    }
}

/// One fault, summed up over all the states that were inspected.
#[derive(Clone, Debug, Serialize)]
pub struct FaultSummary {
    /// What is wrong.
    pub fault: Fault,
    /// The number of states that have this fault.
    pub states: usize,
    /// The largest depth or miss, in m.
    pub worst: f64,
    /// The state in which the depth or miss is largest.
    pub worst_state: InitialState,
}

//! What a person beside the twin can do, and the lines of text that ask for it.

use std::str::FromStr;

use nalgebra::Vector3;
use showhow_robot::Joints;
use showhow_teach::StateSet;

/// The hardest push, N.
const MOST_FORCE: f64 = 200.0;

/// One thing that a person does to the arm, its hand or the scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Request {
    /// Presses the stop button, and leaves it down.
    PressStop,
    /// Releases it.
    ReleaseStop,
    /// Arranges the scene in a numbered initial state.
    Arrange(StateSet, usize),
    /// Puts an arm that no client is moving into a posture, at once.
    Place(Joints),
    /// Takes the arm by hand, leads the tool to a position, and lets go.
    Lead(Vector3<f64>),
    /// Pushes the tool with a steady force, N.
    Push(Vector3<f64>),
    /// The simulated operator takes the arm by hand, and leads it through the scenario's plan.
    Demonstrate,
    /// Ends any leading, push or demonstration.
    LetGo,
    /// Holds the fingers fast.
    BlockFingers,
    /// Frees them.
    FreeFingers,
    /// Makes the hand abort its command in progress, or else its next.
    AbortFingers,
}

impl Request {
    /// Each line that [`Request::from_str`] reads.
    pub const HELP: &str = "\
stop, release        the stop button
arrange [SET] N      initial state N of a set: demonstration (the default), probe, in-distribution, out-of-distribution
demonstrate          the simulated operator guides the loose arm through the plan
lead X Y Z           a hand leads the tool there, in metres
push FX FY FZ        a steady force on the tool, in newtons
let go               ends those three
place Q1 ... Q7      puts an idle arm into this posture, in radians
block, free, abort   holds the fingers fast, frees them, or aborts a command of theirs";
}

/// Exactly `N` finite numbers.
fn numbers<const N: usize>(words: &[&str]) -> Result<[f64; N], String> {
    let numbers: Option<Vec<f64>> =
        words.iter().map(|word| word.parse().ok().filter(|it: &f64| it.is_finite())).collect();
    numbers
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or_else(|| format!("give {N} numbers, with decimal points"))
}

impl FromStr for Request {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let line = line.to_lowercase();
        let words = Vec::from_iter(
            line.split(|it: char| it.is_whitespace() || it == ',').filter(|word| !word.is_empty()),
        );
        Ok(match words[..] {
            ["stop"] => Self::PressStop,
            ["release"] => Self::ReleaseStop,
            ["demonstrate"] => Self::Demonstrate,
            ["let", "go"] => Self::LetGo,
            ["block"] => Self::BlockFingers,
            ["free"] => Self::FreeFingers,
            ["abort"] => Self::AbortFingers,
            ["lead", ref rest @ ..] => Self::Lead(numbers(rest)?.into()),
            ["place", ref rest @ ..] => Self::Place(numbers::<7>(rest)?.into()),
            ["push", ref rest @ ..] => match Vector3::from(numbers(rest)?) {
                force if force.norm() <= MOST_FORCE => Self::Push(force),
                _ => return Err(format!("a push may be {MOST_FORCE} N at most")),
            },
            // The word `state` is there when showhow's own question is pasted.
            ["arrange", ref set @ .., number] => {
                let set = match set.strip_suffix(&["state"]).unwrap_or(set) {
                    [] | ["demonstration"] => StateSet::Demonstration,
                    ["probe"] => StateSet::Probe,
                    ["in-distribution"] => StateSet::InDistribution,
                    ["out-of-distribution"] => StateSet::OutOfDistribution,
                    _ => {
                        return Err("the sets are demonstration, probe, in-distribution and out-of-distribution".into());
                    }
                };
                Self::Arrange(set, number.parse().map_err(|_| "give the state's number")?)
            }
            _ => return Err(format!("type one of these:\n{}", Self::HELP)),
        })
    }
}

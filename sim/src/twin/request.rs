//! What a person beside the twin can do, and the lines of text that ask for it.

use std::str::FromStr;

use nalgebra::Vector3;
use showhow_robot::Joints;
use showhow_teach::StateSet;

/// The hardest push, in N.
const MAX_FORCE: f64 = 200.0;

/// One thing that a person does to the arm, its hand or the scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Request {
    /// Presses the stop button, and leaves it down.
    PressStop,
    /// Releases the stop button.
    ReleaseStop,
    /// Arranges the scene in a numbered initial state.
    Arrange(StateSet, usize),
    /// Puts an arm that no client is moving into a posture, at once.
    Place(Joints),
    /// Takes the arm by hand, leads the tool to a position, and lets go.
    Lead(Vector3<f64>),
    /// Pushes the tool with a steady force, in N.
    Push(Vector3<f64>),
    /// The simulated operator takes the arm by hand, and leads it through the scenario's plan.
    Demonstrate,
    /// Ends any leading, push or demonstration.
    LetGo,
    /// Holds the fingers fast.
    BlockFingers,
    /// Frees the fingers.
    FreeFingers,
    /// Makes the hand abort its command in progress, or else its next.
    AbortFingers,
}

impl Request {
    /// The help text, which lists each line that [`Request::from_str`] reads.
    pub const HELP: &str = "\
stop, release        the stop button
arrange [SET] N      initial state N of a set: demonstration (the default), probe, \
in-distribution, out-of-distribution
demonstrate          the simulated operator guides the loose arm through the plan
lead X Y Z           a hand leads the tool there, in metres
push FX FY FZ        a steady force on the tool, in newtons
let go               ends those three
place Q1 ... Q7      puts an idle arm into this posture, in radians
block, free, abort   holds the fingers fast, frees them, or aborts a command of theirs";
}

impl FromStr for Request {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let line = line.to_lowercase();
        let is_separator = |character: char| character.is_whitespace() || character == ',';
        let words: Vec<&str> = line.split(is_separator).filter(|word| !word.is_empty()).collect();
        Ok(match words[..] {
            ["stop"] => Self::PressStop,
            ["release"] => Self::ReleaseStop,
            ["demonstrate"] => Self::Demonstrate,
            ["let", "go"] => Self::LetGo,
            ["block"] => Self::BlockFingers,
            ["free"] => Self::FreeFingers,
            ["abort"] => Self::AbortFingers,
            ["lead", ref rest @ ..] => Self::Lead(parse_numbers(rest)?.into()),
            ["place", ref rest @ ..] => Self::Place(parse_numbers::<7>(rest)?.into()),
            ["push", ref rest @ ..] => Self::Push(parse_force(rest)?),
            ["arrange", ref set @ .., number] => {
                let set = parse_state_set(set)?;
                Self::Arrange(set, number.parse().map_err(|_| "give the state's number")?)
            }
            _ => return Err(format!("type one of these:\n{}", Self::HELP)),
        })
    }
}

/// Reads exactly `N` finite numbers.
fn parse_numbers<const N: usize>(words: &[&str]) -> Result<[f64; N], String> {
    let parse = |word: &&str| word.parse::<f64>().ok().filter(|number| number.is_finite());
    let numbers: Option<Vec<f64>> = words.iter().map(parse).collect();
    numbers
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or_else(|| format!("give {N} numbers, with decimal points"))
}

fn parse_force(words: &[&str]) -> Result<Vector3<f64>, String> {
    let force = Vector3::from(parse_numbers(words)?);
    if force.norm() > MAX_FORCE {
        return Err(format!("a push may be {MAX_FORCE} N at most"));
    }
    Ok(force)
}

fn parse_state_set(words: &[&str]) -> Result<StateSet, &'static str> {
    // The word `state` is there when showhow's own question is pasted.
    match words.strip_suffix(&["state"]).unwrap_or(words) {
        [] | ["demonstration"] => Ok(StateSet::Demonstration),
        ["probe"] => Ok(StateSet::Probe),
        ["in-distribution"] => Ok(StateSet::InDistribution),
        ["out-of-distribution"] => Ok(StateSet::OutOfDistribution),
        _ => Err("the sets are demonstration, probe, in-distribution and out-of-distribution"),
    }
}

//! What participants are asked.

/// One question of the protocol.
#[derive(Clone, Copy, Debug)]
pub struct Question {
    /// The column that holds its answers.
    pub column: &'static str,
    /// The words that the participant sees.
    pub text: &'static str,
}

/// The column of the time until a participant felt ready, in seconds.
pub const PRACTICE: &str = "practice_seconds";
/// The scales of NASA-TLX, each from 1 to 7. A higher `performance` is a better one.
pub const TLX: [Question; 6] = [
    Question {
        column: "mental",
        text: "How much thinking and attention did it take? 1 is very little and 7 very much.",
    },
    Question {
        column: "physical",
        text: "How much bodily effort did it take? 1 is very little and 7 very much.",
    },
    Question { column: "temporal", text: "How hurried did you feel? 1 is not at all and 7 very." },
    Question {
        column: "performance",
        text: "How well did you do? 1 is very badly and 7 very well.",
    },
    Question {
        column: "effort",
        text: "How hard did you have to work for that? 1 is not at all and 7 very.",
    },
    Question {
        column: "frustration",
        text: "How irritated or discouraged did you feel? 1 is not at all and 7 very.",
    },
];
/// The final questions, each of which is answered with a modality.
pub const PREFERENCES: [Question; 2] = [
    Question {
        column: "prefers_for_control",
        text: "Which would you choose to get one task done with the arm?",
    },
    Question {
        column: "prefers_for_collection",
        text: "Which would you choose to collect hundreds of demonstrations?",
    },
];

/// Gives the columns that hold a number for each modality.
pub fn numeric_columns() -> impl Iterator<Item = &'static str> {
    [PRACTICE].into_iter().chain(TLX.map(|question| question.column))
}

/// Gives the columns that name a preferred modality.
pub fn preference_columns() -> impl Iterator<Item = &'static str> {
    PREFERENCES.into_iter().map(|question| question.column)
}

/// Tells whether a column names a preferred modality.
pub fn is_preference(column: &str) -> bool {
    preference_columns().any(|own| own == column)
}

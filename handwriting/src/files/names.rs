//! The names of characters in files and in their paths.

/// Gives a name such as `A_Uppercase`, which a file system that ignores case can tell from
/// `A_Lowercase`. Other characters than A to Z go by their code, as `U+00E4` does.
pub fn name_of(letter: char) -> String {
    let case = if letter.is_ascii_uppercase() { "Uppercase" } else { "Lowercase" };
    if letter.is_ascii_alphabetic() {
        format!("{}_{case}", letter.to_ascii_uppercase())
    } else {
        format!("U+{:04X}", u32::from(letter))
    }
}

/// Gives the character that a text is, or that it names anywhere as [`name_of`] does.
pub fn character_named(text: &str) -> Option<char> {
    let words = Vec::from_iter(text.split(['_', '-', ' ', '.']));
    let by_case = words.windows(2).find_map(|pair| letter_in_case(pair[0], pair[1]));
    let by_code = words.iter().copied().find_map(character_of_code);
    let character = by_case.or(by_code).or(text.parse().ok())?;
    (!character.is_whitespace() && !character.is_control()).then_some(character)
}

fn letter_in_case(letter: &str, case: &str) -> Option<char> {
    let letter = letter.parse::<char>().ok().filter(|letter| letter.is_alphabetic())?;
    match case.to_lowercase().as_str() {
        "uppercase" => letter.to_uppercase().next(),
        "lowercase" => letter.to_lowercase().next(),
        _ => None,
    }
}

fn character_of_code(word: &str) -> Option<char> {
    let digits = word.strip_prefix("U+")?;
    char::from_u32(u32::from_str_radix(digits, 16).ok()?)
}

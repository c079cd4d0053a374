//! Writes guesses about columns as a mapping file.

use super::parts::Columns;

/// Gives the remedy for a layout that is unclear: a mapping file with our best guesses, for a
/// person to correct. Each side is a feature's name with its columns.
pub fn ready_mapping(state: (&str, &Columns), absolute_action: Option<(&str, &Columns)>) -> String {
    let (feature, columns) = state;
    let state = mapping_table("state", feature, columns);
    let action = match absolute_action {
        Some((feature, columns)) => {
            mapping_table("action", feature, columns) + "kind = \"absolute\"\n"
        }
        None => "[action]\nkind = \"next-state\"\n".into(),
    };
    format!(
        "correct these guesses, and give them to `showhow convert --mapping \
         FILE`:\n\n{state}\n{action}"
    )
}

/// Writes one feature's columns as one table of a mapping file.
fn mapping_table(title: &str, feature: &str, columns: &Columns) -> String {
    let Columns { position, rotation, form, in_degrees, gripper } = columns;
    let line = |key: &str, rest: String| format!("{key} = {{ feature = {feature:?}, {rest} }}\n");
    let mut table = format!("[{title}]\n");

    // Three columns are taken for a point, and any other number for joints.
    if position.len() == 3 {
        table += &line("position", format!("columns = {position:?}, unit = \"m\""));
    } else {
        table += &line("joints", format!("columns = {position:?}, unit = \"rad\""));
    }

    // Only a rotation of three angles has a unit.
    if let Some(form) = form {
        let unit = if *in_degrees { ", unit = \"deg\"" } else { ", unit = \"rad\"" };
        let unit = if rotation.len() == 3 { unit } else { "" };
        table += &line("rotation", format!("columns = {rotation:?}, form = {form:?}{unit}"));
    }
    if let Some(column) = gripper.first() {
        table += &line("gripper", format!("column = {column}, open = 1, closed = 0"));
    }
    table
}

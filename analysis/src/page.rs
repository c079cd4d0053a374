//! A report: one HTML file that needs nothing else, with each figure beside it as SVG and as CSV.
//! The template escapes all text.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, Render, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use showhow_base::durable;
use showhow_dataset::DatasetError;

use crate::figures::{Figure, Table};

/// Every page of ours holds this tag.
const GENERATOR: &str = r#"<meta name="generator" content="showhow">"#;
/// Every folder of figures holds this empty file.
const FIGURES_MARKER: &str = ".showhow";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// A page in the making, with the files that will lie beside it.
pub struct Page {
    path: PathBuf,
    folder: String,
    files: Vec<(String, Vec<u8>)>,
}

/// Gives an image that the page itself holds.
pub fn picture(media_type: &str, bytes: impl AsRef<[u8]>, description: &str) -> Markup {
    let data = BASE64_STANDARD.encode(bytes);
    html! { img src={ "data:" (media_type) ";base64," (data) } alt=(description); }
}

/// Gives a table in which each row's first cell is its heading.
pub fn table(
    header: impl IntoIterator<Item = impl Render>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> Markup {
    html! {
        .scroll { table {
            tr { @for title in header { th { (title) } } }
            @for row in rows {
                tr {
                    @for (column, cell) in row.iter().enumerate() {
                        @if column == 0 { th { (cell) } } @else { td { (cell) } }
                    }
                }
            }
        } }
    }
}

/// Gives the notice that heads every page whose demonstrations came from the simulated operator.
pub fn simulation_notice() -> Markup {
    html! {
        p.notice {
            strong { "The operator was simulated. " }
            "These results describe a model of a person, several of whose parameters are "
            "assumptions. They are not evidence about people or about a physical robot."
        }
    }
}

/// Keeps only what is safe in a file's name and in a link.
pub fn slug(text: &str) -> String {
    text.chars()
        .take(60)
        .map(|it| if it.is_ascii_alphanumeric() || it == '_' { it } else { '-' })
        .collect()
}

/// Escapes a file's name as part of a link.
fn escaped(name: &str) -> String {
    utf8_percent_encode(name, ESCAPED).to_string()
}

impl Page {
    /// Starts a page for the file `path`. Its figures go into a folder of the same name that ends
    /// in `-figures`.
    pub fn new(path: &Path) -> Self {
        let folder = format!("{}-figures", path.file_stem().unwrap_or_default().to_string_lossy());
        Self { path: path.into(), folder, files: Vec::new() }
    }

    fn link(&self, file: &str) -> String {
        format!("{}/{}", escaped(&self.folder), escaped(file))
    }

    /// Removes the files that the page at this path links to and this one lacks.
    fn remove_outdated(&self, folder: &Path) -> std::io::Result<()> {
        let Ok(earlier) = std::fs::read_to_string(&self.path) else { return Ok(()) };
        for entry in std::fs::read_dir(folder).into_iter().flatten() {
            let name = entry?.file_name().to_string_lossy().into_owned();
            let was_linked = earlier.contains(&format!("href=\"{}\"", self.link(&name)));
            if was_linked && self.files.iter().all(|(own, _)| *own != name) {
                std::fs::remove_file(folder.join(name))?;
            }
        }
        Ok(())
    }

    /// Adds a file under a name that no other has, and gives a link to it.
    fn attach(&mut self, name: &str, ending: &str, bytes: Vec<u8>) -> Markup {
        let numbered = (2..).map(|number| format!("{}-{number}.{ending}", slug(name)));
        let mut names = [format!("{}.{ending}", slug(name))].into_iter().chain(numbered);
        let is_free =
            |name: &String| self.files.iter().all(|(other, _)| !other.eq_ignore_ascii_case(name));
        let name = names.find(is_free).unwrap_or_default();
        let link = html! { a href=(self.link(&name)) { (ending.to_uppercase()) } };
        self.files.push((name, bytes));
        link
    }

    /// Attaches a table as CSV, and gives a link to it.
    pub fn numbers(&mut self, name: &str, table: &Table) -> Markup {
        self.attach(name, "csv", table.csv())
    }

    /// Gives a figure, with links to its SVG and its CSV.
    pub fn figure(&mut self, name: &str, Figure { svg, table }: Figure, caption: &str) -> Markup {
        html! {
            figure {
                (picture("image/svg+xml", &svg, caption))
                figcaption {
                    (caption) " "
                    (self.attach(name, "svg", svg.into())) " "
                    (self.numbers(name, &table))
                }
            }
        }
    }

    /// Writes the page and its files.
    pub fn write(self, title: &str, body: Markup) -> Result<(), DatasetError> {
        // Bring the folder of figures up to date, while the earlier page still lists its files.
        let folder = self.path.with_file_name(&self.folder);
        self.remove_outdated(&folder).map_err(DatasetError::io(&folder))?;
        if !self.files.is_empty() {
            std::fs::create_dir_all(&folder)
                .and_then(|()| std::fs::write(folder.join(FIGURES_MARKER), []))
                .map_err(DatasetError::io(&folder))?;
        }
        for (name, bytes) in &self.files {
            durable::write(&folder.join(name), bytes)?;
        }

        // Replace the page itself.
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta name="generator" content="showhow";
                    title { (title) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body { h1 { (title) } (body) }
            }
        };
        Ok(durable::write(&self.path, page.into_string().as_bytes())?)
    }
}

/// Fails if `path` or its folder of figures holds anything but an earlier report whose title begins
/// with `kind`.
pub fn check_replaceable(path: &Path, kind: &str) -> Result<(), DatasetError> {
    let refuse = |taken| {
        let cause =
            "is not a report of showhow's of this kind, and stays as it is; choose another name";
        Err(DatasetError::unsuitable(taken, cause))
    };
    let figures = path.with_file_name(Page::new(path).folder);
    if path.exists() {
        let head = format!("{GENERATOR}<title>{kind}");
        let is_ours = std::fs::read_to_string(path).is_ok_and(|page| page.contains(&head));
        if is_ours { Ok(()) } else { refuse(path) }
    } else if durable::is_occupied(&figures) && !figures.join(FIGURES_MARKER).exists() {
        refuse(&figures)
    } else {
        Ok(())
    }
}

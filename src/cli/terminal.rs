//! Standard output and standard error. Colour follows the terminal and `NO_COLOR`.
//!
//! Everything that shiftvet says passes through here, where it loses credentials and CI commands.

use std::io::{self, Write};
use std::path::Path;

use crate::error::{Error, Result};
use crate::yaml::{credentials, inert};

/// `COLUMNS`, or else the terminal's. `None` in a pipe.
pub fn width() -> Option<usize> {
    let of_terminal = || terminal_size::terminal_size_of(io::stdout()).map(|(columns, _)| columns.0.into());
    std::env::var("COLUMNS")
        .ok()
        .and_then(|columns| columns.parse().ok())
        .or_else(of_terminal)
        .filter(|width| *width >= 20)
}

/// Text for people.
pub fn print(text: &str) -> Result<()> {
    write(anstream::stdout().lock(), &guarded(text))
}

/// There is nowhere to report that standard error is closed.
pub fn note(text: &str) {
    _ = anstream::stderr().write_all(guarded(text).as_bytes());
}

/// JSON, whose values stay as they are.
pub fn print_json(json: &str) -> Result<()> {
    print_verbatim(&inert::json(json))
}

/// GitHub's workflow commands, one to a line. None can hold a second.
pub fn print_annotations(commands: &str) -> Result<()> {
    print_verbatim(&commands.lines().map(|command| inert::within_line(command) + "\n").collect::<String>())
}

/// A manifest or a script, of which no byte may change. Nothing is guarded.
pub fn print_verbatim(data: &str) -> Result<()> {
    write(io::stdout().lock(), data)
}

fn guarded(text: &str) -> String {
    let lines: Vec<_> = text.split('\n').map(credentials::hide).collect();
    inert::text(&lines.join("\n"))
}

fn write(mut stdout: impl Write, text: &str) -> Result<()> {
    let written = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
    written.map_err(Error::io("write to", Path::new("standard output")))
}

/// Shows a spinner, on a terminal only, while the cloud is asked.
#[cfg(feature = "net")]
pub fn show_progress(ask: &mut dyn FnMut() -> bool) -> bool {
    use indicatif::{ProgressBar, ProgressStyle};

    let style = ProgressStyle::with_template("{spinner} asking the cloud ({elapsed})");
    let spinner = ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(std::time::Duration::from_millis(120));
    }
    let asked = ask();
    spinner.finish_and_clear();
    asked
}

#[cfg(not(feature = "net"))]
pub fn show_progress(ask: &mut dyn FnMut() -> bool) -> bool {
    ask()
}

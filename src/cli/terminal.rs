//! Standard output and standard error. Colour follows the terminal and `NO_COLOR`.
//!
//! Everything that shiftvet says passes through here, where it loses credentials and CI commands.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::yaml::{credentials, inert};

const BUFFER_BYTES: usize = 64 << 10;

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

/// The same, as it is serialised.
pub fn print_document(document: &impl Serialize) -> Result<()> {
    let mut lines = BufWriter::with_capacity(BUFFER_BYTES, InertJson(Vec::new()));
    let written = serde_json::to_writer_pretty(&mut lines, document).map_err(io::Error::from);
    written.and_then(|()| lines.write_all(b"\n")).and_then(|()| lines.flush()).map_err(write_error())
}

/// Guards and prints each line when it is whole, and holds the rest.
struct InertJson(Vec<u8>);

impl Write for InertJson {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (lines, rest) = bytes.split_at(memchr::memrchr(b'\n', bytes).map_or(0, |at| at + 1));
        if !lines.is_empty() {
            self.0.extend(lines);
            io::stdout().write_all(inert::json(&String::from_utf8_lossy(&self.0)).as_bytes())?;
            self.0.clear();
        }
        self.0.extend(rest);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

/// Text for people, in pieces of whole lines.
pub fn print_pieces(pieces: impl Iterator<Item = String>) -> Result<()> {
    in_batches(pieces, print)
}

/// GitHub's workflow commands, one to a line. None can hold a second.
pub fn print_annotations(commands: impl Iterator<Item = String>) -> Result<()> {
    in_batches(commands, |batch| {
        print_verbatim(&batch.lines().map(|command| inert::within_line(command) + "\n").collect::<String>())
    })
}

fn in_batches(pieces: impl Iterator<Item = String>, print: impl Fn(&str) -> Result<()>) -> Result<()> {
    let mut batch = String::new();
    for piece in pieces {
        batch += &piece;
        if batch.len() >= BUFFER_BYTES {
            print(&std::mem::take(&mut batch))?;
        }
    }
    print(&batch)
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
    written.map_err(write_error())
}

fn write_error() -> impl FnOnce(io::Error) -> Error {
    Error::io("write to", Path::new("standard output"))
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

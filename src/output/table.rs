//! Aligned columns that fit the terminal. A word is never cut, since it may be a name to copy.

use std::sync::OnceLock;

use textwrap::{Options, WordSplitter};

use crate::yaml::secrets::one_line;

const USUAL_WIDTH: usize = 100;
/// A last column that is narrower than this gets lines of its own.
const NARROWEST_WRAPPED: usize = 24;
const GAP: usize = 2;

static WIDTH: OnceLock<usize> = OnceLock::new();

/// Says how wide the terminal is, before anything is laid out.
pub fn set_width(columns: usize) {
    WIDTH.get_or_init(|| columns);
}

pub fn width() -> usize {
    WIDTH.get().copied().unwrap_or(USUAL_WIDTH)
}

pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    lay_out(header, rows, width())
}

/// `text` after `start`, with further lines that begin at `indent`.
pub fn wrapped(text: &str, start: &str, indent: &str) -> String {
    wrap_to(width(), start, indent.len(), text)
}

fn wrap_to(width: usize, start: &str, indent: usize, text: &str) -> String {
    let hanging = " ".repeat(indent);
    let options = Options::new(width).break_words(false).word_splitter(WordSplitter::NoHyphenation);
    textwrap::fill(text, options.initial_indent(start).subsequent_indent(&hanging)) + "\n"
}

fn lay_out<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>, width: usize) -> String {
    let cell = |text: String| if text.is_empty() { "-".to_owned() } else { one_line(&text) };
    let mut lines = vec![header.map(str::to_owned)];
    lines.extend(rows.into_iter().map(|row| row.map(cell)));
    let widest = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or_default();
    let widths: [usize; N] = std::array::from_fn(|column| widest(column).min(width));
    let end_of = |columns: usize| widths[..columns].iter().map(|width| GAP + width).sum::<usize>();
    let wraps_last = end_of(N) > width && end_of(N - 1) + GAP + NARROWEST_WRAPPED <= width;
    let aligned = (1..=N).rfind(|columns| end_of(*columns) <= width).unwrap_or(1);

    let mut table = String::new();
    for (number, line) in lines.iter().enumerate() {
        let start: String =
            line[..aligned].iter().zip(widths).map(|(cell, width)| format!("  {cell:width$}")).collect();
        if wraps_last {
            table += &wrap_to(width, &format!("{start}  "), end_of(N - 1) + GAP, &line[N - 1]);
            continue;
        }
        table += start.trim_end();
        table.push('\n');
        for (name, cell) in header.iter().zip(line).skip(aligned).filter(|(_, cell)| number > 0 && *cell != "-") {
            table += &wrap_to(width, &format!("    {}: ", name.to_lowercase()), 6, cell);
        }
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at_width(width: usize) -> String {
        lay_out(
            ["NAME", "CPUS", "ZONES"],
            [["m6i.xlarge", "4", "us-east-1a us-east-1b us-east-1c"].map(str::to_owned)],
            width,
        )
    }

    #[test]
    fn what_does_not_fit_is_wrapped_or_goes_below() {
        assert_eq!(at_width(52).lines().count(), 2);
        assert!(at_width(45).ends_with("  4     us-east-1a us-east-1b\n                    us-east-1c\n"));
        assert!(at_width(34).ends_with("  m6i.xlarge  4\n    zones: us-east-1a us-east-1b\n      us-east-1c\n"));
    }

    #[test]
    fn no_line_is_too_long_and_no_word_is_lost() {
        for width in 22..60 {
            let table = at_width(width);
            assert!(table.lines().all(|line| line.len() <= width), "{width}:\n{table}");
            assert_eq!(table.matches("us-east-1").count(), 3);
        }
    }
}

//! Aligned columns.

use crate::yaml::secrets::one_line;

/// A longer cell does not widen its column.
const MAX_WIDTH: usize = 200;

pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let cell = |text: String| if text.is_empty() { "-".to_owned() } else { one_line(&text) };
    let mut lines = vec![header.map(str::to_owned)];
    lines.extend(rows.into_iter().map(|row| row.map(cell)));
    let mut widths = [0; N];
    for line in &lines {
        for (width, cell) in widths.iter_mut().zip(line) {
            *width = cell.chars().count().min(MAX_WIDTH).max(*width);
        }
    }
    let mut table = String::new();
    for line in &lines {
        let padded: String = line.iter().zip(widths).map(|(cell, width)| format!("  {cell:width$}")).collect();
        table += padded.trim_end();
        table.push('\n');
    }
    table
}

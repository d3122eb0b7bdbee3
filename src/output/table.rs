//! Aligned columns.

use crate::yaml::secrets::one_line;

pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let cell = |text: String| if text.is_empty() { "-".to_owned() } else { one_line(&text) };
    let rows: Vec<[String; N]> =
        std::iter::once(header.map(str::to_owned)).chain(rows).map(|row| row.map(cell)).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(200));
    let line = |row: &[String; N]| {
        let padded: String = row.iter().zip(widths).map(|(cell, width)| format!("  {cell:width$}")).collect();
        format!("{}\n", padded.trim_end())
    };
    rows.iter().map(line).collect()
}

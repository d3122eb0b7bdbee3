//! Files and standard input, and the documents in them.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::Arc;

use super::json;
use crate::error::{Error, Result};
use crate::files::{self, FileId};

const MAX_FILE_BYTES: u64 = 256 << 20;
const LONG_STREAM_BYTES: u64 = 1 << 20;
const MAX_DOCUMENTS: usize = 1_000_000;
pub const BOM: char = '\u{feff}';

#[derive(Clone)]
pub struct SourceFile {
    pub name: Arc<str>,
    pub text: String,
    /// Some bytes were no text, and stand in `text` as U+FFFD.
    pub damaged: bool,
    pub embedding: Embedding,
}

/// Where text that was taken out of a file stood in it, so that findings point there.
#[derive(Clone, Copy, Default)]
pub struct Embedding {
    pub lines_before: u32,
    /// Characters before its first line.
    pub columns_before: u32,
    /// Spaces before every line, as in a block scalar.
    pub indent: u32,
    /// The line and column that stand for all of it, if it was decoded or built and so has none of its own.
    pub pinned: Option<(u32, u32)>,
}

/// The text of one YAML document. Each is parsed alone, so that a broken one does not hide the rest.
#[derive(Clone, Copy)]
pub struct DocumentText<'t> {
    pub file: &'t SourceFile,
    pub text: &'t str,
    /// Where `text` starts in the file, in bytes.
    pub offset: usize,
    pub lines_before: u32,
    /// Characters before `text` on its first line, which JSON objects may share.
    pub columns_before: u32,
}

impl SourceFile {
    pub fn new(name: &str, text: String) -> Self {
        Self::embedded(name, text, Embedding::default())
    }

    /// Text from within the file `name`.
    pub fn embedded(name: &str, text: String, embedding: Embedding) -> Self {
        Self { name: name.into(), text, damaged: false, embedding }
    }

    /// Reads a file, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self> {
        let from_stdin = path == Path::new("-");
        let name = if from_stdin { "<stdin>".into() } else { path.to_string_lossy() };
        let bytes = if from_stdin { read_stdin() } else { read_file(path) };
        let Some(bytes) = bytes.map_err(Error::io("read", path))? else {
            return Err(Error::Limit { place: name.into(), limit: format!("{} MiB a file", MAX_FILE_BYTES >> 20) });
        };
        let file = Self::from_bytes(&name, bytes);
        // Each document takes at least a byte, so a short file need not be counted.
        if file.text.len() > MAX_DOCUMENTS && file.documents().nth(MAX_DOCUMENTS).is_some() {
            return Err(Error::Limit {
                place: file.name.to_string(),
                limit: format!("{MAX_DOCUMENTS} documents a file"),
            });
        }
        Ok(file)
    }

    /// A byte-order mark may say that it is UTF-16.
    pub fn from_bytes(name: &str, bytes: Vec<u8>) -> Self {
        match String::from_utf8(bytes) {
            Ok(text) => Self::new(name, text),
            Err(not_utf8) => {
                let (text, _, damaged) = encoding_rs::UTF_8.decode(not_utf8.as_bytes());
                Self { damaged, ..Self::new(name, text.into_owned()) }
            }
        }
    }

    /// The text without its byte-order mark, for parsers other than ours.
    pub fn content(&self) -> &str {
        self.text.trim_start_matches(BOM)
    }

    /// It reads no further than it is asked to.
    pub fn documents(&self) -> impl Iterator<Item = DocumentText<'_>> {
        let mut start = 0;
        let mut cursor =
            Cursor { offset: 0, lines: self.embedding.lines_before, columns: self.embedding.columns_before };
        // YAML forbids `---` at the start of a line anywhere but between documents.
        let markers = memchr::memmem::find_iter(self.text.as_bytes(), "---").filter(|&at| self.starts_document(at));
        let ends = json::later_documents(&self.text).chain(markers).chain([self.text.len()]);
        ends.filter_map(move |end| {
            let text = from_content(self.text.get(start..end)?);
            let offset = end - text.len();
            start = end;
            cursor.move_to(&self.text, offset);
            let text = &text[..end_of_content(text)];
            if text.is_empty() {
                return None;
            }
            Some(DocumentText { file: self, text, offset, lines_before: cursor.lines, columns_before: cursor.columns })
        })
    }

    fn starts_document(&self, at: usize) -> bool {
        let before = self.text[..at].trim_end_matches(BOM);
        let after = &self.text[at + "---".len()..];
        (before.is_empty() || before.ends_with('\n'))
            && after.chars().next().is_none_or(|c| c.is_whitespace() || c == '#')
    }
}

/// Counts the lines and columns before a place that only moves forward, so that no text is counted twice.
struct Cursor {
    offset: usize,
    lines: u32,
    columns: u32,
}

impl Cursor {
    fn move_to(&mut self, text: &str, offset: usize) {
        let mut passed = &text[self.offset..offset];
        if let Some((_, last_line)) = passed.rsplit_once('\n') {
            self.lines += memchr::memchr_iter(b'\n', passed.as_bytes()).count() as u32;
            self.columns = 0;
            passed = last_line;
        }
        self.columns += passed.trim_start_matches(BOM).chars().count() as u32;
        self.offset = offset;
    }
}

/// Leaves out what `oc` takes at the start of a document and our parser does not: a comment straight after the
/// marker, and a byte-order mark on the next line, where joining files puts it.
fn from_content(text: &str) -> &str {
    let text = text.trim_start_matches(BOM);
    let Some(after_marker) = text.strip_prefix("---") else { return text };
    let (on_its_line, below) = after_marker.split_at(after_marker.find('\n').unwrap_or(after_marker.len()));
    let is_bare = on_its_line.trim().is_empty() || on_its_line.trim().starts_with('#');
    match below.strip_prefix("\n\u{feff}") {
        Some(content) if is_bare => content,
        _ if on_its_line.starts_with('#') => below,
        _ => text,
    }
}

/// Leaves out what belongs to the next document: its byte-order mark and its `%YAML` line.
fn end_of_content(text: &str) -> usize {
    let text = text.trim_end_matches(BOM);
    let last_line = text.trim_end().rfind('\n').map_or(0, |at| at + 1);
    if text[last_line..].starts_with("%YAML") { last_line } else { text.len() }
}

fn read_stdin() -> io::Result<Option<Vec<u8>>> {
    // With `< FILE` it is a file, which `--out` could name too.
    let metadata = File::from(io::stdin().as_fd().try_clone_to_owned()?).metadata()?;
    files::note_input(FileId::of(&metadata));
    read_bounded(io::stdin().lock(), 0)
}

fn read_file(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    files::note_input(FileId::of(&metadata));
    let size = metadata.len();
    if size > MAX_FILE_BYTES { Ok(None) } else { read_bounded(file, size as usize) }
}

/// `None` if there is more than a file may hold. `expected` is 0 for a stream.
fn read_bounded(reader: impl Read, expected: usize) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::with_capacity(expected + 1);
    let mut reader = reader.take(MAX_FILE_BYTES + 1);
    // Growing by doubling would hold a long stream twice. Memory that is reserved and never touched costs nothing.
    if expected == 0 {
        let first_part = reader.by_ref().take(LONG_STREAM_BYTES).read_to_end(&mut bytes)?;
        if first_part as u64 == LONG_STREAM_BYTES {
            // If that much is refused, the buffer grows as usual.
            _ = bytes.try_reserve_exact(MAX_FILE_BYTES as usize);
        }
    }
    reader.read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= MAX_FILE_BYTES).then_some(bytes))
}

//! Files, folders and standard input, and the documents in them.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use crate::error::{Error, Result};
use crate::files::{self, FileId};

const MAX_FILE_BYTES: u64 = 256 << 20;
const MAX_DOCUMENTS: usize = 1_000_000;
pub const BOM: char = '\u{feff}';

#[derive(Clone)]
pub struct SourceFile {
    pub name: Arc<str>,
    pub text: String,
    /// Some bytes were no text, and stand in `text` as U+FFFD.
    pub damaged: bool,
}

/// The text of one YAML document. Each is parsed alone, so that a broken one does not hide the rest.
#[derive(Clone, Copy)]
pub struct Chunk<'t> {
    pub file: &'t SourceFile,
    pub text: &'t str,
    /// Where `text` starts in the file, in bytes.
    pub offset: usize,
    pub lines_before: u32,
}

impl SourceFile {
    pub fn new(name: &str, text: String) -> Self {
        Self { name: name.into(), text, damaged: false }
    }

    /// Reads a file, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self> {
        let from_stdin = path == Path::new("-");
        let name = if from_stdin { "<stdin>".into() } else { path.to_string_lossy() };
        let bytes = if from_stdin { read_stdin() } else { read_file(path) };
        let Some(bytes) = bytes.map_err(Error::io("read", path))? else {
            return Err(Error::Limit { place: name.into(), limit: format!("{} MiB a file", MAX_FILE_BYTES >> 20) });
        };
        let (text, damaged) = String::from_utf8(bytes).map(|text| (text, false)).unwrap_or_else(|other| {
            let (text, _, damaged) = encoding_rs::UTF_8.decode(other.as_bytes());
            (text.into_owned(), damaged)
        });
        let file = Self { name: name.into(), text, damaged };
        if file.text.len() > MAX_DOCUMENTS && file.documents().nth(MAX_DOCUMENTS).is_some() {
            return Err(Error::Limit {
                place: file.name.to_string(),
                limit: format!("{MAX_DOCUMENTS} documents a file"),
            });
        }
        Ok(file)
    }

    /// The text without its byte-order mark, for parsers other than ours.
    pub fn content(&self) -> &str {
        self.text.trim_start_matches(BOM)
    }

    pub fn chunks(&self) -> Vec<Chunk<'_>> {
        self.documents().collect()
    }

    /// Like [`Self::chunks`], but reads no further than it is asked to.
    pub fn documents(&self) -> impl Iterator<Item = Chunk<'_>> {
        let (mut start, mut lines) = (0, 0);
        // YAML forbids `---` at the start of a line anywhere but between documents.
        let markers = memchr::memmem::find_iter(self.text.as_bytes(), "---").filter(|&at| self.starts_document(at));
        self.json_starts().chain(markers).chain([self.text.len()]).filter_map(move |end| {
            let whole = self.text.get(start..end)?;
            // Go lets a comment follow the marker directly, and our parser does not.
            let text = whole.trim_start_matches(BOM);
            let text = if text.starts_with("---#") { &text[text.find('\n').unwrap_or(text.len())..] } else { text };
            let chunk = Chunk {
                file: self,
                text: &text[..end_of_content(text)],
                offset: end - text.len(),
                lines_before: lines,
            };
            lines += memchr::memchr_iter(b'\n', whole.as_bytes()).count() as u32;
            start = end;
            (!chunk.text.is_empty()).then_some(chunk)
        })
    }

    fn starts_document(&self, at: usize) -> bool {
        let (before, after) = (self.text[..at].trim_end_matches(BOM), &self.text[at + 3..]);
        (before.is_empty() || before.ends_with('\n'))
            && after.chars().next().is_none_or(|c| c.is_whitespace() || c == '#')
    }

    /// Where the second and later of several JSON objects start, as `jq '.items[]'` prints them.
    fn json_starts(&self) -> impl Iterator<Item = usize> {
        let content = self.content();
        let several = content.starts_with('{') && content.contains("\n{");
        let mut values = serde_json::Deserializer::from_str(content).into_iter::<serde::de::IgnoredAny>();
        std::iter::from_fn(move || {
            several.then(|| values.next()?.ok())??;
            let rest = content[values.byte_offset()..].trim_start();
            rest.starts_with('{').then(|| self.text.len() - rest.len())
        })
        .fuse()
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

fn read_bounded(reader: impl Read, expected: usize) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::with_capacity(expected + 1);
    let mut reader = reader.take(MAX_FILE_BYTES + 1);
    // Growing by doubling would hold a long stream twice. Memory that is reserved and never touched costs nothing.
    if expected == 0 && reader.by_ref().take(1 << 20).read_to_end(&mut bytes)? == 1 << 20 {
        _ = bytes.try_reserve_exact(MAX_FILE_BYTES as usize);
    }
    reader.read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= MAX_FILE_BYTES).then_some(bytes))
}

pub fn is_manifest_name(path: &Path) -> bool {
    path.extension().is_some_and(|found| ["yaml", "yml", "json"].iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// The files that `paths` name, each once, with folders walked in name order.
/// Hidden entries are passed over, and so are folders that `claim` takes for itself.
pub fn discover(paths: &[PathBuf], mut claim: impl FnMut(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let walk = WalkDir::new(path).follow_links(true).sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
        let entries = walk.into_iter().filter_entry(|entry| {
            let hidden = entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
            !(hidden || entry.file_type().is_dir() && claim(entry.path()))
        });
        for entry in entries {
            match entry {
                Ok(entry) if entry.file_type().is_file() && is_manifest_name(entry.path()) => {
                    files.push(entry.into_path());
                }
                Ok(_) => {}
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) => {
                    let place = error.path().unwrap_or(path).to_owned();
                    let dangling_link = place.is_symlink() && !is_manifest_name(&place);
                    if !dangling_link {
                        return Err(Error::io("read", &place)(error.into()));
                    }
                }
            }
        }
    }
    if paths.len() > 1 {
        let mut seen = std::collections::HashSet::new();
        files.retain(|file| seen.insert(file.strip_prefix(".").unwrap_or(file).to_owned()));
    }
    Ok(files)
}

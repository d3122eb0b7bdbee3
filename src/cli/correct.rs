//! `check --fix` and `check --diff`

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::fleet::Part;
use super::shared::{Shared, lock_folder, policy};
use super::terminal;
use crate::clouds::FactSource;
use crate::error::{Error, Result};
use crate::files::{self, Allowed, Changes, FileId};
use crate::fix;
use crate::input::{Role, Source};
use crate::settings::Settings;
use crate::yaml::SourceFile;
use crate::yaml::secrets::one_line;

/// By account.
pub type FactSources = BTreeMap<Option<String>, FactSource>;

pub enum Action {
    Show,
    Write,
}

struct Corrected {
    path: PathBuf,
    was: SourceFile,
    text: String,
}

/// What is written is put into `parts` too, since they are checked next.
pub fn run(
    parts: &mut [Part],
    sources: &mut FactSources,
    action: Action,
    settings: &Settings,
    shared: &Shared,
) -> Result<()> {
    if parts.iter().any(|part| !part.inputs.directories.is_empty()) {
        terminal::note(
            "An install directory is not fixed file by file; `shiftvet render --install-dir` mends it. \
             To fix a file that you added there, name that file.\n",
        );
    }
    if parts.iter().flat_map(|part| &part.inputs.repository.sources).any(|source| matches!(source.role, Role::Built(_)))
    {
        terminal::note(
            "What kustomize or Helm has built is not fixed. Without --expand, resources that nothing patches are.\n",
        );
    }
    // A correction is worked out from one text, and replaces only that.
    parts.iter_mut().flat_map(|part| &mut part.inputs.repository.sources).try_for_each(Source::hold)?;
    let corrected = agreed_corrections(parts, sources, settings);
    match action {
        Action::Write => write(corrected, parts, shared),
        Action::Show => corrected
            .iter()
            .try_for_each(|file| shared.show(fix::diff(&file.was.name, &file.was.text, &file.text).trim_end())),
    }
}

/// A file that clusters share is corrected only if each of them would correct it in the same way.
fn agreed_corrections(parts: &[Part], fact_sources: &mut FactSources, settings: &Settings) -> Vec<Corrected> {
    let mut corrected: Vec<Corrected> = Vec::new();
    let mut texts_by_file: HashMap<Option<FileId>, Vec<Option<String>>> = HashMap::new();
    for part in parts {
        let sources = &part.inputs.repository.sources;
        let Some(facts) = fact_sources.get_mut(&part.account) else { continue };
        let corrections = fix::corrections(sources, &part.context, &policy(settings), facts);
        let mut texts: HashMap<usize, String> = corrections.into_iter().map(|fix| (fix.file, fix.text)).collect();
        for (index, source) in sources.iter().enumerate() {
            let Some(path) = &source.path else { continue };
            let text = texts.remove(&index);
            let of_other_parts = texts_by_file.entry(FileId::at(path)).or_default();
            if let Some(text) = text.clone().filter(|_| of_other_parts.iter().all(Option::is_none)) {
                corrected.push(Corrected { path: path.clone(), was: source.file().into_owned(), text });
            }
            of_other_parts.push(text);
        }
    }
    corrected.retain(|file| {
        let mut texts = texts_by_file.get(&FileId::at(&file.path)).into_iter().flatten();
        let is_agreed = texts.all(|text| text.as_ref() == Some(&file.text));
        if !is_agreed {
            terminal::note(&format!("{} was not fixed, since its clusters differ on it.\n", one_line(&file.was.name)));
        }
        is_agreed
    });
    corrected
}

fn write(mut corrected: Vec<Corrected>, parts: &mut [Part], shared: &Shared) -> Result<()> {
    corrected.retain(|file| {
        let Some(why) = why_not_rewritable(&file.path) else { return true };
        terminal::note(&format!("{} {why}; --diff shows the changes.\n", one_line(&file.was.name)));
        false
    });
    let Some(first) = corrected.first() else { return Ok(()) };
    let first = first.path.canonicalize().map_err(Error::io("write", &first.path))?;
    let new_texts: HashMap<_, _> = corrected.iter().map(|file| (FileId::at(&file.path), &file.text)).collect();
    for source in parts.iter_mut().flat_map(|part| &mut part.inputs.repository.sources) {
        if let Some(text) = source.path.as_deref().and_then(|path| new_texts.get(&FileId::at(path))) {
            *source = source.with_text_of(&SourceFile { text: text.to_string(), ..source.file().into_owned() });
        }
    }
    let mut changes = Changes::protecting(files::Inputs::read_so_far());
    for file in &corrected {
        changes.replace(&file.path, file.text.clone(), Allowed::Edit { was: file.was.text.clone() });
    }
    changes.commit(&lock_folder(files::folder_of(&first))?)?;
    corrected.iter().try_for_each(|file| shared.say(&format!("Fixed {}.", one_line(&file.path.to_string_lossy()))))
}

fn why_not_rewritable(path: &Path) -> Option<&'static str> {
    if path.as_os_str() == "-" || !path.is_file() {
        Some("is no file that can be rewritten")
    } else if std::fs::read(path).is_ok_and(|bytes| std::str::from_utf8(&bytes).is_err()) {
        Some("is not a UTF-8 file, so it was not fixed")
    } else {
        None
    }
}

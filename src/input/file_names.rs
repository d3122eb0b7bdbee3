//! What a file's name and place say about it.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use crate::files::is_same_file;

const MANIFEST_ENDINGS: [&str; 3] = ["yaml", "yml", "json"];
const TEMPLATE_ENDINGS: [&str; 13] =
    ["j2", "tmpl", "tpl", "template", "in", "jinja", "jinja2", "gotmpl", "tftpl", "templ", "envsubst", "erb", "hbs"];
/// Prose and programs, which may quote a manifest and are none.
const OTHER_ENDINGS: [&str; 9] = ["md", "adoc", "rst", "html", "sh", "bash", "py", "go", "tf"];
pub const KUSTOMIZATION_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

fn ends_in(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|found| endings.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

pub fn is_manifest_name(path: &Path) -> bool {
    ends_in(path, &MANIFEST_ENDINGS)
}

pub fn is_prose_or_program(path: &Path) -> bool {
    let is_template = ends_in(path, &TEMPLATE_ENDINGS);
    ends_in(path, &OTHER_ENDINGS) || (is_template && ends_in(&path.with_extension(""), &OTHER_ENDINGS))
}

pub fn may_hold_manifests(path: &Path) -> bool {
    if ends_in(path, &TEMPLATE_ENDINGS) {
        return !is_prose_or_program(path);
    }
    is_manifest_name(path) || is_kustomization(path) || chart_of_template(path).is_some()
}

/// Such as `install-config.yaml.example` or `gpu.yaml.bak`, which nothing applies.
pub fn is_set_aside(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    (name.contains(".yaml") || name.contains(".yml")) && !may_hold_manifests(path) && !is_prose_or_program(path)
}

/// The name of the file that a template becomes.
pub fn without_template_ending(name: &str) -> &str {
    name.rsplit_once('.').filter(|_| ends_in(Path::new(name), &TEMPLATE_ENDINGS)).map_or(name, |(stem, _)| stem)
}

pub fn is_kustomization(path: &Path) -> bool {
    path.file_name().is_some_and(|name| KUSTOMIZATION_NAMES.iter().any(|known| name == *known))
}

pub fn is_chart(folder: &Path) -> bool {
    folder.join("Chart.yaml").is_file()
}

/// The folder of the chart that renders this file. Helm prints `NOTES.txt` and applies none of it.
pub fn chart_of_template(path: &Path) -> Option<&Path> {
    let templates = path.ancestors().skip(1).filter(|folder| folder.file_name() == Some(OsStr::new("templates")));
    templates.filter_map(Path::parent).find(|folder| is_chart(folder)).filter(|_| !path.ends_with("NOTES.txt"))
}

/// `a/../b` as `b`, unless a link makes the two differ.
pub fn tidied(path: &Path) -> PathBuf {
    let short = without_dots(path);
    if is_same_file(&short, path) || !path.exists() { short } else { path.to_owned() }
}

pub fn without_dots(path: &Path) -> PathBuf {
    let mut short = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if short.file_name().is_some() => _ = short.pop(),
            other => short.push(other),
        }
    }
    if short.as_os_str().is_empty() { ".".into() } else { short }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_is_read_unless_it_makes_prose_or_a_program() {
        for name in ["a.YAML", "a.yaml.j2", "set-4.10.tmpl", "Kustomization"] {
            assert!(may_hold_manifests(Path::new(name)), "{name}");
        }
        for name in ["README.md", "README.md.j2", "setup.sh.tpl", "Makefile"] {
            assert!(!may_hold_manifests(Path::new(name)), "{name}");
        }
    }
}

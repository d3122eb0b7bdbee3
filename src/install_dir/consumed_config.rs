//! The install-config that the installer consumed, of which it keeps a copy in a ConfigMap.

use serde_json::Value;

use super::file::at;
use crate::clouds::on_cloud;
use crate::error::{Result, refuse};
use crate::openshift::Platform;
use crate::provider::Cloud;
use crate::provider::installer_files::InstallerFiles;
use crate::yaml::edit::{self, Edit, value_of};
use crate::yaml::{Embedding, FieldPath, NodeKind, SourceFile, member};

/// The cloud of an install-config.
pub fn platform_named_in(config: &Value) -> Option<Platform> {
    Platform::all().find(|platform| member(member(config, "platform"), platform.key()).is_object())
}

pub fn consumed_config(config_map: &SourceFile) -> Result<SourceFile> {
    for document_text in config_map.documents() {
        let document = document_text.parse()?;
        if let Some(config) = document.root().find("data.install-config")
            && config.kind() == NodeKind::Quoted
            && let Some(key) = config.key()
        {
            let text = edit::apply(config.text(), &superseded_fields(&value_of(config.text())?))?;
            let (line, column) = key.position();
            let embedding =
                Embedding { lines_before: line, columns_before: 0, indent: column.min(80) + 1, pinned: None };
            return Ok(SourceFile::embedded(&config_map.name, text, embedding));
        }
    }
    refuse!("{} has no data.install-config", config_map.name)
}

/// The installer keeps deprecated fields beside the lists that it made of them. These edits remove them.
fn superseded_fields(config: &Value) -> Vec<Edit> {
    let Some(platform) = platform_named_in(config) else { return Vec::new() };
    let block = FieldPath::from("platform").key(platform.key());
    let mut edits = Vec::new();
    for (list, deprecated) in on_cloud!(platform, C => <C as Cloud>::Spec::CONVERTED_FIELDS) {
        if at(config, block.clone().join(*list)).as_array().is_some_and(|items| !items.is_empty()) {
            edits.push(Edit::remove(block.clone().join(*deprecated)));
        }
    }
    edits
}

//! The values of placeholders: the user's, and the defaults of an OpenShift Template.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::file_names::without_template_ending;
use crate::yaml::placeholder::{Filling, Form, Placeholder, Unfilled, bare_markers_in, placeholders_in};
use crate::yaml::{Document, DocumentText, Node, NodeKind};

/// From `--var` and the settings.
pub type Vars = BTreeMap<String, String>;

/// A Template's parameters. One that is generated or has no default has no value.
#[derive(Clone, Default)]
pub struct Parameters(Arc<BTreeMap<String, Option<String>>>);

impl Parameters {
    pub fn of(template: Node) -> Self {
        let declared = template.get("parameters").into_iter().flat_map(Node::items).map(|parameter| {
            let value = parameter.get("value").filter(|value| !value.is_unknown() && !value.text().is_empty());
            (parameter.get_text("name").to_owned(), value.map(|value| value.text().to_owned()))
        });
        Self(Arc::new(declared.collect()))
    }

    /// `None` if the Template does not replace this placeholder, and `Some(None)` if its value is not known.
    fn value_of<'v>(&'v self, placeholder: &Placeholder, vars: &'v Vars) -> Option<Option<&'v str>> {
        let default = self.0.get(placeholder.name).filter(|_| placeholder.form != Form::Value)?;
        Some(vars.get(placeholder.name).or(default.as_ref()).map(String::as_str))
    }
}

pub fn is_template(object: Node) -> bool {
    let version = object.get_text("apiVersion");
    object.get_text("kind") == "Template" && (version == "v1" || version.starts_with("template.openshift.io/"))
}

/// `outer` are the parameters of a Template in which all this text is one string.
pub fn parse_with_values<'t>(
    text: DocumentText<'t>,
    vars: &Vars,
    outer: &Parameters,
) -> Result<Document<'t>, Unfilled> {
    let templates = templates_in(text);
    let mut placeholders = placeholders_in(text.text);
    let name = &*text.file.name;
    if placeholders.is_empty() && without_template_ending(name) != name {
        placeholders = bare_markers_in(text.text);
    }
    text.parse_replacing(&placeholders, |placeholder| {
        let started = &templates[..templates.partition_point(|(bytes, _)| bytes.start <= placeholder.bytes.start)];
        let own = started.last().filter(|(bytes, _)| bytes.contains(&placeholder.bytes.start));
        let user_value = || vars.get(placeholder.name).or_else(|| vars.get(variable_in(placeholder.name)));
        if let Some(value) = outer.value_of(placeholder, vars) {
            return value.map_or(Filling::Unknown, Filling::Raw);
        }
        match own.and_then(|(_, parameters)| parameters.value_of(placeholder, vars)) {
            Some(Some(value)) if placeholder.form == Form::DoubleBraced => Filling::Json(value),
            Some(Some(value)) => Filling::Text(value),
            Some(None) if placeholder.form == Form::Braced => Filling::UnknownText,
            Some(None) => Filling::Unknown,
            None => user_value().map_or(Filling::Unknown, |value| Filling::Raw(value)),
        }
    })
}

/// `x` of `.x` and of `x | default(2)`. Any other expression makes something else of its variable.
fn variable_in(expression: &str) -> &str {
    let with_default = expression
        .split_once('|')
        .filter(|(_, filter)| filter.trim_start().starts_with("default") && !filter.contains('|'));
    with_default.map_or(expression, |(variable, _)| variable).trim().trim_start_matches('.')
}

/// The bytes of each outermost Template's objects, in order, with its parameters.
fn templates_in(text: DocumentText) -> Vec<(Range<usize>, Parameters)> {
    let mut templates: Vec<(Range<usize>, Parameters)> = Vec::new();
    if !["${", "Template", "parameters"].iter().all(|word| text.text.contains(word)) {
        return templates;
    }
    let Ok(document) = text.parse_filled(|_| Filling::Unknown) else { return templates };
    for template in document.nodes().filter(|node| node.kind() == NodeKind::Mapping && is_template(*node)) {
        let is_outermost = templates.last().is_none_or(|(earlier, _)| earlier.end <= template.span().start);
        if is_outermost && let Some(objects) = template.get("objects") {
            templates.push((objects.span(), Parameters::of(template)));
        }
    }
    templates
}

//! Label selectors.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::names::{is_label_value, is_qualified};
use crate::finding::Report;
use crate::finding::schema_rules::NOT_ALLOWED;
use crate::yaml::{List, StringMap, Text};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Selector {
    /// Labels that must all have these values.
    pub match_labels: StringMap,
    /// Conditions that must all hold.
    pub match_expressions: List<Expression>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[schemars(extend("x-required" = ["key", "operator"]))]
pub struct Expression {
    /// The label's key.
    pub key: Text,
    /// `In`, `NotIn`, `Exists` or `DoesNotExist`.
    pub operator: Text,
    /// The values, for `In` and `NotIn`.
    pub values: List<String>,
}

/// An object's labels in one allocation, since a fleet's worth is kept until the end of the run.
#[derive(Clone, Debug, Default)]
pub struct Labels(Box<str>);

impl Labels {
    /// Most keys start with the same 33 bytes, which a mark that no valid key has stands for.
    pub fn shorten(key: &str) -> [&str; 2] {
        key.strip_prefix("machine.openshift.io/cluster-api-").map_or(["", key], |rest| ["~", rest])
    }

    pub fn new(labels: &StringMap) -> Self {
        let lines = labels.iter().flat_map(|(key, value)| Self::shorten(key).into_iter().chain(["=", value, "\n"]));
        Self(lines.collect::<Vec<_>>().concat().into())
    }

    /// Each key as [`Self::shorten`] gives it, and its value.
    pub fn pairs(&self) -> impl Iterator<Item = ([&str; 2], &str)> {
        let pairs = self.0.lines().filter_map(|line| line.split_once('='));
        pairs.map(|(key, value)| (key.strip_prefix('~').map_or(["", key], |rest| ["~", rest]), value))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        let [mark, rest] = Self::shorten(key);
        self.0.lines().find_map(|line| line.strip_prefix(mark)?.strip_prefix(rest)?.strip_prefix('='))
    }
}

impl Selector {
    pub fn is_empty(&self) -> bool {
        self.match_labels.is_blank() && self.match_expressions.is_blank()
    }

    /// The first requirement that the labels miss: its key, and the field to point at.
    pub fn first_miss<'l>(&self, label: impl Fn(&str) -> Option<&'l str>) -> Option<(&str, &Text)> {
        self.misses(label).next()
    }

    pub fn misses<'l>(&self, label: impl Fn(&str) -> Option<&'l str>) -> impl Iterator<Item = (&str, &Text)> {
        let exact = self.match_labels.iter().map(|(key, value)| (key.as_str(), value, None));
        let other = self.match_expressions.iter().map(|it| (it.key.as_str(), &it.key, Some(it)));
        let missed = exact.chain(other).filter(move |(key, value, expression)| match expression {
            None => label(key) != Some(value.as_str()),
            Some(expression) => !expression.holds(label(key)),
        });
        missed.map(|(key, field, _)| (key, field))
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.first_miss(|key| labels.get(key)).is_none()
    }

    /// Reports what is malformed. Returns whether the selector can be used.
    pub fn check(&self, report: &mut Report) -> bool {
        let mut usable = check_labels(&self.match_labels, report) && !self.match_expressions.is_unread();
        for expression in self.match_expressions.iter() {
            let Expression { key, operator, values } = &expression.value;
            usable &= report.require(key) && report.allow(key, is_qualified(key, 63), "a label key");
            let known = ["In", "NotIn", "Exists", "DoesNotExist"].contains(&operator.as_str());
            if !(report.require(operator) && report.allow(operator, known, "In, NotIn, Exists or DoesNotExist")) {
                usable = false;
            } else if operator.ends_with("In") {
                usable &= report.require(values);
            } else if values.is_non_empty() {
                report.add(&NOT_ALLOWED, values, format!("must be empty with operator {operator}"));
                usable = false;
            }
        }
        usable
    }
}

impl Expression {
    fn holds(&self, value: Option<&str>) -> bool {
        let listed = value.is_some_and(|value| self.values.iter().any(|it| it.as_str() == value));
        match self.operator.as_str() {
            "In" => listed,
            "NotIn" => !listed,
            "Exists" => value.is_some(),
            _ => value.is_none(),
        }
    }
}

/// Reports keys and values that are no valid labels. Returns whether all are.
pub fn check_labels(labels: &StringMap, report: &mut Report) -> bool {
    let mut valid = !labels.is_unread();
    for (key, value) in labels.iter() {
        if !is_qualified(key, 63) {
            report.add(&NOT_ALLOWED, value, "is not a valid label key");
            valid = false;
        }
        valid &= report.allow(
            value,
            is_label_value(value),
            "up to 63 letters, digits and `-_.`, with a letter or digit at each end",
        );
    }
    valid
}

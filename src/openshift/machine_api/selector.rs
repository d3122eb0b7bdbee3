//! Label selectors.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::names::is_label_key;
use super::{Labels, check_labels};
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

/// What an expression's `operator` may be. The field stays text, as the schema has it.
#[derive(Clone, Copy, strum::EnumString)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl Selector {
    pub fn is_empty(&self) -> bool {
        self.match_labels.is_blank() && self.match_expressions.is_blank()
    }

    /// The first requirement that the labels miss: its key, and the field to point at.
    pub fn first_miss<'l>(&self, label: impl Fn(&str) -> Option<&'l str>) -> Option<(&str, &Text)> {
        self.misses(label).next()
    }

    /// Every requirement that the labels miss, as [`Self::first_miss`] gives it.
    pub fn misses<'l>(&self, label: impl Fn(&str) -> Option<&'l str>) -> impl Iterator<Item = (&str, &Text)> {
        let labels = self.match_labels.iter().map(|(key, value)| Requirement::Label { key, value });
        let expressions = self.match_expressions.iter().map(|expression| Requirement::Expression(expression));
        labels.chain(expressions).filter_map(move |requirement| match requirement {
            Requirement::Label { key, value } if label(key) != Some(value.as_str()) => Some((key, value)),
            Requirement::Expression(expression) if !expression.holds(label(&expression.key)) => {
                Some((expression.key.as_str(), &expression.key))
            }
            _ => None,
        })
    }

    /// Each label that a match must have, and the values that it may have. None means any.
    pub fn needed_labels(&self) -> impl Iterator<Item = (&str, &[Text])> {
        let labels = self.match_labels.iter().map(|(key, value)| (key.as_str(), std::slice::from_ref(value)));
        let expressions = self.match_expressions.iter();
        let needed = expressions.filter(|one| matches!(one.operator.parse(), Ok(Operator::In | Operator::Exists)));
        labels.chain(needed.map(|one| (one.key.as_str(), one.values.as_slice())))
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.first_miss(labels.for_many_look_ups()).is_none()
    }

    /// Reports what is malformed. Returns whether the selector can be used.
    pub fn check(&self, report: &mut Report) -> bool {
        let mut usable = check_labels(&self.match_labels, report) && !self.match_expressions.is_unread();
        for expression in self.match_expressions.iter() {
            if !expression.check(report) {
                usable = false;
            }
        }
        usable
    }
}

enum Requirement<'s> {
    Label { key: &'s str, value: &'s Text },
    Expression(&'s Expression),
}

impl Expression {
    fn holds(&self, label: Option<&str>) -> bool {
        let is_listed = label.is_some_and(|label| self.values.iter().any(|value| value.as_str() == label));
        match self.operator.parse() {
            Ok(Operator::In) => is_listed,
            Ok(Operator::NotIn) => !is_listed,
            Ok(Operator::Exists) => label.is_some(),
            Ok(Operator::DoesNotExist) | Err(_) => label.is_none(),
        }
    }

    /// Returns whether it can be used.
    fn check(&self, report: &mut Report) -> bool {
        let Self { key, operator, values } = self;
        let key_is_valid = report.require(key) && report.allow(key, is_label_key(key), "a label key");
        if !report.require(operator) {
            return false;
        }
        let values_fit = match operator.parse() {
            Ok(Operator::In | Operator::NotIn) => report.require(values) && !values.iter().any(Text::is_unknown),
            Ok(Operator::Exists | Operator::DoesNotExist) if values.is_non_empty() => {
                report.add(&NOT_ALLOWED, values, format!("must be empty with operator {operator}"));
                false
            }
            Ok(Operator::Exists | Operator::DoesNotExist) => true,
            Err(_) => report.allow(operator, false, "In, NotIn, Exists or DoesNotExist"),
        };
        key_is_valid && values_fit
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::Strictness;
    use crate::decode::testing::Input;
    use crate::openshift::machine_api::ROLE_LABEL;
    use crate::yaml::Field;

    fn selects(selector: &str, labels: &str) -> bool {
        let (selector, _) = Input::new(selector, Strictness::Kubernetes).decode::<Selector>();
        let (labels, _) = Input::new(labels, Strictness::Kubernetes).decode();
        selector.matches(&Labels::new(&labels))
    }

    #[test]
    fn each_operator_against_a_listed_an_unlisted_and_a_missing_label() {
        for (expression, expected) in [
            ("operator: In, values: [a, b]", [true, false, false]),
            ("operator: NotIn, values: [a, b]", [false, true, true]),
            ("operator: Exists", [true, true, false]),
            ("operator: DoesNotExist", [false, false, true]),
        ] {
            let selector = format!("matchExpressions: [{{key: team, {expression}}}]");
            assert_eq!(
                ["team: b", "team: c", "teams: b"].map(|labels| selects(&selector, labels)),
                expected,
                "{expression}"
            );
        }
    }

    #[test]
    fn every_label_must_match_by_its_whole_key() {
        let selector = format!("matchLabels: {{{ROLE_LABEL}: worker, team: a}}");
        assert!(selects(&selector, &format!("{{{ROLE_LABEL}: worker, team: a, extra: b}}")));
        assert!(!selects(&selector, &format!("{{{ROLE_LABEL}: worker}}")));
        assert!(!selects(&selector, "{machine-role: worker, team: a}"));
    }

    #[test]
    fn values_must_suit_the_operator() {
        let text = "matchExpressions: [{key: a, operator: In}, {key: a, operator: Exists, values: [b]}, {key: a, operator: in}]";
        let messages = Input::new(text, Strictness::Kubernetes)
            .check(|selector: &Field<Selector>, report| assert!(!selector.check(report)));
        assert_eq!(
            messages,
            [
                "`values` is required",
                "`values` must be empty with operator \"Exists\"",
                "`operator` \"in\" is not allowed; it must be In, NotIn, Exists or DoesNotExist",
            ]
        );
    }
}

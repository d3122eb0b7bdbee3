//! A list of rules by topic. The command line makes the list of all of them, and hands it down.

use super::{Rule, suggest};

pub struct Catalogue {
    pub topics: Vec<Topic>,
    /// The rules that may stay silent only because the cloud was not asked.
    pub needing_facts: Vec<&'static Rule>,
}

pub struct Topic {
    pub name: &'static str,
    pub rules: Vec<&'static Rule>,
}

impl Catalogue {
    pub fn rules(&self) -> impl Iterator<Item = &'static Rule> {
        self.topics.iter().flat_map(|topic| topic.rules.iter().copied())
    }

    /// The rule whose id a user has typed.
    pub fn find(&self, id: &str) -> Option<&'static Rule> {
        self.rules().find(|rule| rule.id.is_spelt(id))
    }

    /// "did you mean X? `lead` A, B and C".
    pub fn nearest(&self, id: &str, lead: &str) -> String {
        let ids: Vec<String> = self.rules().map(|rule| rule.id.to_string()).collect();
        suggest::choices(id, lead, ids.iter().map(String::as_str))
    }
}

//! Files that people would else copy by hand: MachineSets like a cluster's workers, and a first install-config.

pub mod install_config;
pub mod machine_sets;
mod models;
mod object;
mod provider_spec;

use crate::check::Verified;
use crate::error::{Error, Result};
use crate::finding::{Reason, Unverified};
use crate::yaml::SourceFile;

/// A file that has yet to be checked.
pub struct Draft {
    pub file: SourceFile,
    /// What the user should know of the choices that were made.
    pub notes: Vec<String>,
}

impl Draft {
    pub fn into_text(self, _: Verified) -> String {
        self.file.text
    }
}

/// Why there is no draft.
pub enum Obstacle {
    Refused(Error),
    /// The cloud has not told what a choice depends on.
    Unanswered(Box<Unverified>),
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

type Attempt<T> = Result<T, Obstacle>;

fn refusal(why: String) -> Obstacle {
    Error::Refused(why).into()
}

fn answered<T>(lookup: Result<T, Reason>, what: &str) -> Attempt<T> {
    lookup.map_err(|why| Obstacle::Unanswered(Box::new(Unverified::new(what, why, None))))
}

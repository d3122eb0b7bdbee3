//! What could not be checked, and why.

use std::sync::Arc;

use crate::yaml::Location;

/// Why there is no answer. It never means that the thing does not exist.
#[derive(Clone, Debug, PartialEq, Eq, strum::Display)]
pub enum Reason {
    /// The question has not been put to the cloud, or had not been when the facts were recorded.
    #[strum(to_string = "it is not in the facts file")]
    NotRecorded,
    #[strum(to_string = "this build has no client for that cloud; use --facts, or a full build")]
    NoClient,
    /// The cloud was asked, and gave no answer.
    #[strum(to_string = "{0}")]
    Failed(Arc<str>),
    #[strum(to_string = "shiftvet can ask {supported} only")]
    OtherPlatform { supported: String },
    #[strum(to_string = "it is a placeholder, whose value is not known; give it with --var")]
    Placeholder,
    #[strum(to_string = "the definition is partial")]
    Partial,
    #[strum(
        to_string = "the finding is suppressed, but the value is still unread or unresolved; correct the key or the name"
    )]
    Suppressed,
    /// The input, the reply or shiftvet itself does not go far enough.
    #[strum(to_string = "{0}")]
    Limitation(&'static str),
    /// A whole document could not be checked.
    #[strum(to_string = "{0}")]
    Refused(String),
    /// Why a definition was not judged, or not as it will be applied, and the way out.
    #[strum(to_string = "{0}")]
    NotJudged(Arc<str>),
    /// An object that another names is not in sight. No cloud could tell, so it is listed with `--offline` too.
    #[strum(to_string = "{0}")]
    Unlinked(String),
    #[strum(to_string = "it runs, and is not among the paths")]
    OnlyRuns,
    /// kustomize or Helm is missing, or has failed.
    #[strum(to_string = "{0}")]
    NotBuilt(String),
}

impl Reason {
    /// Whether no cloud could have answered, whatever the credentials.
    pub fn is_beyond_the_cloud(&self) -> bool {
        matches!(
            self,
            Self::OtherPlatform { .. }
                | Self::Placeholder
                | Self::Partial
                | Self::Suppressed
                | Self::NotJudged(_)
                | Self::NotBuilt(_)
                | Self::Unlinked(_)
                | Self::OnlyRuns
        )
    }
}

pub type Lookup<T> = Result<T, Reason>;

/// A question that the cloud, or the recording of it, did not answer.
#[derive(Clone, Debug)]
pub struct Unverified {
    pub what: String,
    pub why: Reason,
    /// A reference, without which nothing is rendered; otherwise advice, such as quota.
    pub blocking: bool,
    pub location: Option<Location>,
    /// In a fleet, the cluster that it is about.
    pub cluster: Option<Arc<str>>,
}

impl Unverified {
    /// One that blocks.
    pub fn new(what: impl Into<String>, why: Reason, location: Option<Location>) -> Self {
        Self { what: what.into(), why, blocking: true, location, cluster: None }
    }

    /// One that blocks nothing.
    pub fn not_checked(what: impl Into<String>, why: Reason, location: Option<Location>) -> Self {
        Self { blocking: false, ..Self::new(what, why, location) }
    }
}

//! Reasons that shiftvet could not run. Faults in the user's input are findings instead.

use std::io;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {path}: {cause}")]
    Io { action: &'static str, path: String, cause: io::Error },
    #[error("{place} is over the limit: {limit}")]
    Limit { place: String, limit: String },
    #[error("{0}")]
    Refused(String),
}

impl Error {
    pub fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.display().to_string(), cause }
    }
}

/// Returns early with [`Error::Refused`].
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::error::Error::Refused(format!($($message)*))) };
}
pub(crate) use refuse;

//! Standard output and standard error. Colour follows the terminal and `NO_COLOR`.

use std::io::Write;
use std::path::Path;

use crate::error::{Error, Result};

pub fn print(text: &str) -> Result<()> {
    let mut out = anstream::stdout().lock();
    out.write_all(text.as_bytes())
        .and_then(|()| out.flush())
        .map_err(Error::io("write to", Path::new("standard output")))
}

/// There is nowhere to report that standard error is closed.
pub fn note(text: &str) {
    _ = anstream::stderr().write_all(text.as_bytes());
}

//! Parses one document, and says where it is broken.

use std::borrow::Cow;

use serde_saphyr::granit_parser::{ErrorKind, Parser, ScanError};

use super::build::{Builder, Keep, MAX_DEPTH, offset};
use super::{Chunk, Document, Location, go_yaml};
use crate::error::Error;

/// Each repair parses the document again, so this many bytes may be parsed in all.
const REPAIR_BUDGET: usize = 4 << 20;

pub enum ParseError {
    Syntax { message: String, location: Box<Location> },
    Limit(Error),
}

impl From<ParseError> for Error {
    fn from(error: ParseError) -> Self {
        match error {
            ParseError::Syntax { message, location } => Self::Refused(format!("{location}: {message}")),
            ParseError::Limit(error) => error,
        }
    }
}

impl<'t> Chunk<'t> {
    pub fn parse(self) -> Result<Document<'t>, ParseError> {
        if let Some(at) = self.file.damaged.then(|| self.text.find('\u{fffd}')).flatten() {
            return Err(self.syntax_error("the file is not UTF-8 text; save it as UTF-8".into(), at));
        }
        let document = self.build(self.text, |value| value)?.or_else(|error| self.parse_repaired(&error))?;
        match go_yaml::stray_tab(&document) {
            Some(at) => Err(self.syntax_error("a tab indents this line; use spaces".into(), at)),
            None => Ok(document),
        }
    }

    /// The inner error is the parser's own, which a repair may overcome.
    fn build<'s>(self, text: &'s str, keep: impl Keep<'s, 't>) -> Result<Result<Document<'t>, ScanError>, ParseError> {
        let mut builder = Builder::new(self);
        for event in Parser::new_from_str(text) {
            match event {
                Ok((event, span)) => builder.take(event, span, keep)?,
                Err(error) => return Ok(Err(error)),
            }
        }
        builder.finish().map(Ok)
    }

    fn parse_repaired(self, first: &ScanError) -> Result<Document<'t>, ParseError> {
        let (mut text, mut error) = (Cow::Borrowed(self.text), first.clone());
        for _ in 0..(REPAIR_BUDGET / self.text.len().max(1)).clamp(1, 256) {
            let Some(repaired) = go_yaml::repair(&text, error.kind(), offset(error.marker()) as usize) else { break };
            match self.build(&repaired, |value: Cow<str>| go_yaml::restore(&value))? {
                Ok(document) => return Ok(document),
                Err(next) => error = next,
            }
            text = repaired.into();
        }
        // A tab taken for a space may be what the later error comes of.
        Err(self.scan_error(if matches!(first.kind(), ErrorKind::TabInBlockIndentation) { first } else { &error }))
    }

    fn scan_error(self, error: &ScanError) -> ParseError {
        let at = offset(error.marker()) as usize;
        match (error.kind(), go_yaml::false_space(self.text, at)) {
            (ErrorKind::RecursionLimitExceeded, _) => self.limit(format!("{MAX_DEPTH} levels of nesting")),
            (_, Some((at, c))) => {
                self.syntax_error(format!("the invisible character U+{:04X} stands here; use a space", c as u32), at)
            }
            _ => self.syntax_error(error.info(), at),
        }
    }

    pub(super) fn syntax_error(self, message: String, at: usize) -> ParseError {
        ParseError::Syntax { message, location: Box::new(Location::in_broken_text(self, at)) }
    }

    pub(super) fn limit(self, limit: String) -> ParseError {
        let place = format!("the document at {}:{}", self.file.name, self.lines_before + 1);
        ParseError::Limit(Error::Limit { place, limit })
    }
}

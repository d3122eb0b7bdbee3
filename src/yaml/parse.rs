//! Parses one document, and says where it is broken.

use std::borrow::Cow;

use serde_saphyr::granit_parser::{ErrorKind, Marker, Parser, ScanError, Span, options};

use super::build::{Builder, Keep, MAX_DEPTH, offset};
use super::repair::Repaired;
use super::{Document, DocumentSource, DocumentText, Location, block, go_yaml, json};
use crate::error::Error;

pub enum ParseError {
    /// `at` is an offset in the document's text.
    Syntax {
        message: String,
        location: Box<Location>,
        at: usize,
    },
    Limit(Error),
}

impl From<ParseError> for Error {
    fn from(error: ParseError) -> Self {
        match error {
            ParseError::Syntax { message, location, .. } => Self::Refused(format!("{location}: {message}")),
            ParseError::Limit(error) => error,
        }
    }
}

impl<'t> DocumentText<'t> {
    pub fn parse(self) -> Result<Document<'t>, ParseError> {
        if self.file.damaged
            && let Some(at) = self.text.find('\u{fffd}')
        {
            return Err(self.source().syntax_error("the file is not UTF-8 text; save it as UTF-8".into(), at));
        }
        if json::is_object(self.text) {
            return json::parse(self);
        }
        block::read(self).map_or_else(|| self.parse_whole_yaml(), Ok)
    }

    pub(super) fn parse_whole_yaml(self) -> Result<Document<'t>, ParseError> {
        let document = match self.build(self.text, |value| value, |span| span)? {
            Ok(document) => document,
            Err(error) => self.parse_repaired(&error)?,
        };
        match go_yaml::stray_tab(&document) {
            Some(at) => Err(self.source().syntax_error("a tab indents this line; use spaces".into(), at)),
            None => Ok(document),
        }
    }

    /// The inner error is the parser's own, which a repair may overcome.
    fn build<'s>(
        self,
        text: &'s str,
        keep: impl Keep<'s, 't>,
        place: impl Fn(Span) -> Span,
    ) -> Result<Result<Document<'t>, ScanError>, ParseError> {
        let mut builder = Builder::new(self.source());
        for event in Parser::new_from_str_with_options(text, options! { bom_inside_document_as_content: true }) {
            match event {
                Ok((event, span)) => builder.add_event(event, place(span), keep)?,
                Err(error) => return Ok(Err(error)),
            }
        }
        builder.finish().map(Ok)
    }

    fn parse_repaired(self, error: &ScanError) -> Result<Document<'t>, ParseError> {
        let Some(repaired) = Repaired::of(self.text) else { return Err(self.scan_error(error, *error.marker())) };
        let keep = |value: Cow<str>| Cow::Owned(value.into_owned());
        let parsed = self.build(&repaired.text, keep, |span| repaired.original_span(span))?;
        parsed.map_err(|error| self.scan_error(&error, repaired.original_place(*error.marker())))
    }

    fn scan_error(self, error: &ScanError, place: Marker) -> ParseError {
        if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
            return self.source().too_deep();
        }
        let at = offset(&place) as usize;
        if let Some((at, character)) = go_yaml::false_space(self.text, at) {
            let message = format!("the invisible character U+{:04X} stands here; use a space", character as u32);
            return self.source().syntax_error(message, at);
        }
        self.source().syntax_error(error.info(), at)
    }

    fn source(self) -> DocumentSource<'t> {
        DocumentSource::Text(self)
    }
}

impl DocumentSource<'_> {
    pub(super) fn syntax_error(self, message: String, at: usize) -> ParseError {
        ParseError::Syntax { message, location: Box::new(Location::in_broken_text(self, at)), at }
    }

    pub(super) fn too_deep(self) -> ParseError {
        self.limit(format!("{MAX_DEPTH} levels of nesting"))
    }

    pub(super) fn limit(self, limit: String) -> ParseError {
        let (first_line, _) = self.position(1, 0);
        let place = format!("the document at {}:{first_line}", self.name());
        ParseError::Limit(Error::Limit { place, limit })
    }
}

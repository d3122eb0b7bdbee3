//! Checks the texts of a repository: placeholders are filled, carriers are opened, and every definition is listed.

use super::alike::Alike;
use super::{Context, FirstConfig, Results, check_definitions, check_each};
use crate::clouds::Facts;
use crate::error::Error;
use crate::finding::suppression;
use crate::input::carriers::{self, Holds, InnerText, Surroundings};
use crate::input::repository::{Repository, source_name};
use crate::input::{self, Caveat, Role, SYNTAX, Source, Strictly, Unjudged};
use crate::yaml::placeholder::{Unfilled, has_statements};
use crate::yaml::{DocumentText, SourceFile};

/// Joining the threads' results holds them twice, so a large fleet is checked a part at a time.
const BATCHES: usize = 16;
const SMALLEST_BATCH: usize = 32;

pub fn check_repository(repository: &Repository, context: &Context, facts: &Facts) -> Results {
    let mut results = check_sources(&repository.sources, context, facts);
    repository.unjudged.iter().cloned().for_each(|unjudged| results.add_unjudged(unjudged));
    results.add_unverified(repository.failed_builds.iter().cloned());
    results.suppressions.extend(repository.suppressions.iter().cloned());
    results.skipped += repository.unrelated;
    // By themselves they are nothing to check.
    if !results.is_empty() {
        results.listings.extend(repository.aside.iter().cloned());
    }
    results
}

pub fn check_sources(sources: &[Source], context: &Context, facts: &Facts) -> Results {
    let alike = &Alike::default();
    let check = |source, results: &mut Results| results.append(Reader { source, context, facts, alike }.check());
    let mut batches = sources.chunks(sources.len().div_ceil(BATCHES).max(SMALLEST_BATCH));
    let mut results = check_each(batches.next().unwrap_or_default().iter().collect(), check);
    results.reserve_for_more(batches.len());
    batches.for_each(|batch| results.append(check_each(batch.iter().collect(), check)));
    results.with_kept_checked(context, facts)
}

/// Reads one source, and the texts within it.
struct Reader<'a> {
    source: &'a Source,
    context: &'a Context,
    facts: &'a Facts,
    alike: &'a Alike,
}

impl Reader<'_> {
    fn check(&self) -> Results {
        let file = &*match self.source.read() {
            Ok(file) => file,
            Err(why) => return Results { refusals: vec![why], ..Results::default() },
        };
        let mut results = match &self.source.role {
            Role::Forbidden => return Results { skipped: 1, ..Results::default() },
            _ => self.check_text(file, &self.source.surroundings()),
        };
        if let Role::Built(trace) = &self.source.role {
            trace.follow(&mut results.findings, file);
            results.declarations_mut().for_each(|declaration| trace.follow_places(declaration.places_mut(), file));
            results.kept.iter_mut().for_each(|kept| kept.trace = Some(trace.clone()));
            // The comments in the user's own files count.
            results.suppressions.clear();
        }
        if self.source.path.is_none() {
            results.forget_fixes();
        }
        if self.source.strictly == Strictly::AsFound {
            // What is not supported has been listed, and must not keep a whole repository from being judged.
            results.refusals.retain(|refusal| !matches!(refusal, Error::Refused(_)));
        }
        results
    }

    fn check_text(&self, file: &SourceFile, around: &Surroundings) -> Results {
        let documents: Vec<DocumentText> = file.documents().collect();
        let first_config = FirstConfig::default();
        let has_branches = documents.len() > 1 && has_statements(&file.text);
        let mut results = check_each(documents, |text, results| {
            // The documents may be the branches of a condition.
            let branch = has_branches.then(|| Surroundings {
                bundle: Some(format!("{}@{}", file.name, text.offset).into()),
                ..around.clone()
            });
            let mut own = self.check_document(text, &first_config, branch.as_ref().unwrap_or(around));
            if let Some(template) = source_name(text).filter(|_| !matches!(self.source.role, Role::Built(_))) {
                own.findings.iter_mut().for_each(|finding| finding.message += &format!(" (from {template})"));
            }
            self.alike.share(&mut own);
            results.append(own);
        });
        let is_meant_for_us = around.strictly == Strictly::AsNamed || around.holds == Holds::InstallConfig;
        let holds_a_definition = !results.kept.is_empty()
            || results.listings.iter().any(|listing| listing.judged.why() != carriers::WITHIN_A_STRANGER);
        if !is_meant_for_us && !holds_a_definition {
            results.skipped += results.findings.extract_if(.., |finding| *finding.rule == SYNTAX).count();
            results.skipped += results.refusals.drain(..).count();
        }
        results
    }

    fn check_document(&self, text: DocumentText, first_config: &FirstConfig, around: &Surroundings) -> Results {
        let document = match input::parse_with_values(text, &self.context.vars, &around.parameters) {
            Ok(document) => document,
            Err(unfilled) => return self.list_unparsed(text, unfilled, around),
        };
        let contents = carriers::open(&document, around);
        let mut results = Results {
            findings: contents.faults,
            skipped: contents.skipped,
            secrets: contents.secrets,
            ..Results::default()
        };
        contents.unjudged.into_iter().for_each(|unjudged| results.add_unjudged(unjudged));
        let definitions = contents.definitions.into_iter().map(|definition| self.source.unbuilt(definition));
        check_definitions(definitions.collect(), text, first_config, self.context, self.facts, &mut results);
        results.append(check_each(contents.texts, |inner, results| results.append(self.check_inner_text(inner))));
        if results.has_definitions() {
            results.suppressions.extend(suppression::from_comments(&document));
        }
        results
    }

    fn check_inner_text(&self, inner: InnerText) -> Results {
        let mut results = self.check_text(&inner.file, &inner.surroundings);
        results.forget_fixes();
        if let Some(listing) = inner.listing.filter(|_| !results.has_definitions()) {
            let is_in_chart = matches!(self.source.role, Role::ChartTemplate);
            let listing = if is_in_chart { listing.because(&Caveat::Chart.to_string()) } else { listing };
            results.add_unjudged(Unjudged::blocking(listing));
        }
        results
    }

    fn list_unparsed(&self, text: DocumentText, unfilled: Unfilled, around: &Surroundings) -> Results {
        let mut results = Results::default();
        let why = match unfilled {
            _ if matches!(self.source.role, Role::ChartTemplate) => Caveat::Chart.to_string(),
            Unfilled::Statements => {
                "a loop or a condition decides its shape; render it, and pipe the result to `shiftvet check -`".into()
            }
            Unfilled::NotYamlYet => {
                "it is not YAML until its placeholders are filled; give them with --var, or check the rendered file"
                    .into()
            }
            Unfilled::Broken(error) => match input::syntax_fault(error) {
                Ok(fault) => {
                    results.findings.push(fault);
                    "it is not valid YAML; correct the syntax error".into()
                }
                Err(limit) => results.refusals.push_mut(limit).to_string(),
            },
        };
        let mut listings = input::outlined(text, around);
        if listings.is_empty() {
            listings.extend(input::last_resort_listing(text));
        }
        // A syntax error or a limit has failed the run already.
        let blocks = results.findings.is_empty() && results.refusals.is_empty();
        results.skipped += usize::from(blocks && listings.is_empty());
        for listing in listings {
            let is_ours = listing.judged.why() != carriers::WITHIN_A_STRANGER;
            results.add_unjudged(Unjudged {
                listing: if is_ours { listing.because(&why) } else { listing },
                blocks: blocks && is_ours,
            });
        }
        results
    }
}

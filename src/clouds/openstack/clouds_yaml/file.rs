//! Reads one cloud from one file, with serde_yaml. The other clouds' entries may hold anything.

use std::collections::BTreeSet;
use std::path::Path;

use serde::de::{DeserializeSeed, MapAccess};

use super::mapping::{Mapping, ReadInto, skip_value};
use super::respell::respelt_for_serde_yaml;
use super::settings::{Extent, Settings};
use crate::yaml::{DocumentText, SourceFile};

/// Which cloud to read, and how much of it.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub name: &'a str,
    pub extent: Extent,
}

pub struct CloudsFile<'a> {
    pub clouds: Clouds<'a>,
    public_clouds: Option<Clouds<'a>>,
}

/// A mapping from names to clouds, of which one is wanted.
pub struct Clouds<'a> {
    wanted: Wanted<'a>,
    pub names: BTreeSet<String>,
    pub entry: Option<Settings>,
}

impl<'a> CloudsFile<'a> {
    pub fn read(path: &Path, wanted: Wanted<'a>) -> Result<Self, String> {
        let file = SourceFile::read(path).map_err(|error| error.to_string())?;
        Self::parse(&file, wanted)
    }

    /// Reads the first document that is not empty.
    fn parse(file: &SourceFile, wanted: Wanted<'a>) -> Result<Self, String> {
        let empty = || Self { clouds: Clouds::new(wanted), public_clouds: None };
        for document in file.documents() {
            refuse_undecoded_bytes(document)?;
            let text = respelt_for_serde_yaml(document.text);
            let Some(yaml) = serde_yaml::Deserializer::from_str(&text).next() else { continue };
            let parsed = ReadInto(empty()).deserialize(yaml).map_err(|error| unreadable(document, &error))?;
            if let Some(parsed) = parsed {
                return Ok(parsed);
            }
        }
        Ok(empty())
    }

    /// The wanted entry of a clouds-public.yaml, which lists them under either key.
    pub fn into_profile(self) -> Option<Settings> {
        self.public_clouds.unwrap_or(self.clouds).entry
    }
}

impl<'a> Clouds<'a> {
    fn new(wanted: Wanted<'a>) -> Self {
        Self { wanted, names: BTreeSet::new(), entry: None }
    }

    fn read<'de, A: MapAccess<'de>>(wanted: Wanted<'a>, entries: &mut A) -> Result<Self, A::Error> {
        let clouds = entries.next_value_seed(ReadInto(Self::new(wanted)))?;
        Ok(clouds.unwrap_or_else(|| Self::new(wanted)))
    }
}

impl Mapping for CloudsFile<'_> {
    fn read_value<'de, A: MapAccess<'de>>(&mut self, key: &str, entries: &mut A) -> Result<(), A::Error> {
        let wanted = self.clouds.wanted;
        match key {
            "clouds" => self.clouds = Clouds::read(wanted, entries)?,
            "public-clouds" => self.public_clouds = Some(Clouds::read(wanted, entries)?),
            _ => skip_value(entries)?,
        }
        Ok(())
    }
}

impl Mapping for Clouds<'_> {
    fn read_value<'de, A: MapAccess<'de>>(&mut self, name: &str, entries: &mut A) -> Result<(), A::Error> {
        self.names.insert(name.to_owned());
        if name != self.wanted.name {
            return skip_value(entries);
        }
        self.entry = entries.next_value_seed(ReadInto(Settings::to_read(self.wanted.extent)))?;
        Ok(())
    }
}

/// A password with a byte replaced would be sent, and count as a failed sign-in.
fn refuse_undecoded_bytes(document: DocumentText) -> Result<(), String> {
    if document.file.damaged
        && let Some((before, _)) = document.text.split_once(char::REPLACEMENT_CHARACTER)
    {
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|character| *character != '\n').count() + 1;
        return Err(format!("{}: the file is not UTF-8 text; save it as UTF-8", place(document, line, column)));
    }
    Ok(())
}

/// Gives the place alone, since serde_yaml's own words can quote a password.
fn unreadable(document: DocumentText, error: &serde_yaml::Error) -> String {
    let place = match error.location() {
        Some(location) => place(document, location.line(), location.column()),
        None => document.file.name.to_string(),
    };
    format!("{place}: this is not valid YAML, or not the kind of value that belongs here")
}

fn place(document: DocumentText, line_in_document: usize, column: usize) -> String {
    format!("{}:{}:{column}", document.file.name, document.lines_before as usize + line_in_document)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lab(text: &str) -> Result<Option<Settings>, String> {
        let file = SourceFile::new("clouds.yaml", text.to_owned());
        Ok(CloudsFile::parse(&file, Wanted { name: "lab", extent: Extent::Whole })?.clouds.entry)
    }

    fn password(text: &str) -> Option<String> {
        lab(text).unwrap().unwrap().auth.password
    }

    #[test]
    fn a_value_stays_as_it_was_typed() {
        for typed in ["0123", "no", "1e3", "0x1F", "1_000", "1.10", "True", "12:30", "2024-01-01", "a#b", "a?b"] {
            assert_eq!(password(&format!("clouds:\n  lab:\n    auth:\n      password: {typed}\n")).unwrap(), typed);
            let merged = format!("shared: &shared {{password: {typed}}}\nclouds: {{lab: {{auth: {{<<: *shared}}}}}}");
            assert_eq!(password(&merged).unwrap(), typed);
        }
        assert_eq!(password("clouds: {lab: {auth: {password: 'null'}}}").unwrap(), "null");
    }

    #[test]
    fn anchors_and_merge_keys_work_at_every_level() {
        let anchors = "x: [&pw a, &a {password: a}, &b {password: b}, &c {auth: *a}, &d {auth: *b}, &e {lab: *c}]";
        let cases = [
            ("{lab: {auth: {password: *pw}}}", Some("a")),
            ("{lab: *c}", Some("a")),
            ("{<<: *e}", Some("a")),
            ("{lab: {<<: *c}}", Some("a")),
            ("{lab: {<<: [*d, *c]}}", Some("b")),
            ("{lab: {auth: {<<: [*a, *b]}}}", Some("a")),
            ("{lab: {auth: {<<: [{username: me}, {<<: *b}, *a]}}}", Some("b")),
            ("{lab: {auth: {<<: *a, password: own}}}", Some("own")),
            ("{lab: {auth: {password: own, <<: *a}}}", Some("a")),
            ("{lab: {auth: {<<: *a, password: null}}}", None),
            // A merge is shallow.
            ("{lab: {<<: *c, auth: {username: me}}}", None),
        ];
        for (clouds, expected) in cases {
            assert_eq!(password(&format!("{anchors}\nclouds: {clouds}")).as_deref(), expected, "{clouds}");
        }
    }

    #[test]
    fn an_alias_takes_the_latest_anchor_of_its_name() {
        let text = "x: [&pw old, &pw new]\nclouds: {lab: {auth: {password: *pw}}, prod: {auth: {password: &b other}}}";
        assert_eq!(password(text).unwrap(), "new");
        let text = "x: &pw old\nclouds: {lab: {auth: {password: *pw}}, prod: {auth: {password: &pw other}}}";
        assert_eq!(password(text).unwrap(), "old");
        assert_eq!(password("# &pw\nclouds: {lab: {auth: {password: &pw 'a &pw'}}}").unwrap(), "a &pw");
    }

    #[test]
    fn a_binary_value_is_decoded() {
        for written in ["!!binary cMOkc3M=", "!!binary 'cMOkc3M='", "!!binary &pw |\n        cMOk\n        c3M="] {
            let text = format!("# é\nclouds:\n  lab:\n    auth:\n      password: {written}\n      username: me\n");
            assert_eq!(password(&text).unwrap(), "päss", "{written}");
        }
    }

    #[test]
    fn the_last_of_a_repeated_key_wins() {
        for text in [
            "clouds: {lab: {auth: {password: old, password: new}}}",
            "clouds: {lab: {auth: {password: old}, auth: {password: new}}}",
            "clouds: {lab: {auth: {password: old}}, lab: {auth: {password: new}}}",
            "clouds: {lab: {auth: {password: old}}}\nclouds: {lab: {auth: {password: new}}}",
        ] {
            assert_eq!(password(text).unwrap(), "new", "{text}");
        }
    }

    #[test]
    fn what_surrounds_the_entry_does_not_matter() {
        let plain = "clouds:\n  lab:\n    auth:\n      password: pw\n";
        for text in [
            format!("\u{feff}{plain}"),
            plain.replace('\n', "\r\n"),
            format!("---\n---\n# nothing\n---\n{plain}"),
            format!("%YAML 1.1\n---\n{plain}...\n"),
            format!("{plain}    cacert: !!null\n    cert: !!null ''\n"),
            format!("{plain}---\n[broken"),
            format!("cache: {{expiration: [1]}}\n{plain}    regions: [{{name: a}}]\n    cacert:\n    verify: ~\n"),
            format!("{plain}  a: text\n  b: [1]\n  c:\n  7: {{auth: {{password: [x], password: {{}}}}}}\n"),
            "{\n\t\"clouds\":{\"lab\":{\"auth\":{\"password\":\"pw\"}}}\n}".to_owned(),
        ] {
            assert_eq!(password(&text).unwrap(), "pw", "{text}");
        }
    }

    #[test]
    fn an_empty_file_has_no_entry() {
        for text in ["", "# nothing\n", "---\n", "null", "clouds:", "clouds: {lab: null}"] {
            assert!(lab(text).unwrap().is_none(), "{text}");
        }
    }

    #[test]
    fn an_error_gives_the_place_and_never_the_value() {
        let cases = [
            ("clouds:\n  lab:\n    auth: hunter2\n", "3:11"),
            ("---\n---\nclouds:\n  lab:\n    auth: {password: *hunter2}\n", "5:22"),
            ("clouds:\n  lab:\n    auth: {password: [hunter2]}\n", "3:22"),
            ("clouds:\n  lab:\n    auth: {<<: hunter2}\n", "3:16"),
            ("clouds:\n  lab: &lab {<<: *lab}\n", "2:8"),
        ];
        for (text, place) in cases {
            let expected =
                format!("clouds.yaml:{place}: this is not valid YAML, or not the kind of value that belongs here");
            assert_eq!(lab(text).err().unwrap(), expected);
        }
    }
}

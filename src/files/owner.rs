//! Whose a file is. What shiftvet writes opens with a stamp, a comment with the file's name and a checksum of the rest,
//! so that a copy or an edit makes it the user's.

use super::sha256;

const STAMP: &str = "# shiftvet wrote ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// shiftvet wrote it under this name, and nobody has edited it since.
    Shiftvet,
    /// It holds nothing that `openshift-install` would not have written. Only an install directory can tell.
    Installer,
    User,
}

impl Owner {
    /// `name` is the file's own, without its folder.
    pub fn of(name: &str, text: &str) -> Self {
        let (first_line, rest) = text.split_once('\n').unwrap_or_default();
        if first_line.trim_end() == stamp(name, rest) { Self::Shiftvet } else { Self::User }
    }
}

/// `text` with a fresh stamp, in place of any that it has.
pub fn stamped(name: &str, text: &str) -> String {
    let body = without_stamp(text);
    let line_end = if body.contains("\r\n") { "\r\n" } else { "\n" };
    format!("{}{line_end}{body}", stamp(name, body))
}

pub fn is_stamp(line: &str) -> bool {
    line.starts_with(STAMP)
}

/// Whether shiftvet once wrote this file, edited since or not.
pub fn is_stamped_as(name: &str, text: &str) -> bool {
    text.lines().any(|line| line.starts_with(&format!("{STAMP}{name}, ")))
}

/// Whether two texts differ only in a stamp or in line ends. Output from before stamps is such a text.
pub(super) fn says_the_same(a: &str, b: &str) -> bool {
    without_stamp(a).lines().eq(without_stamp(b).lines())
}

fn stamp(name: &str, body: &str) -> String {
    // Git may change the line ends of a file that it checks out, and that is no edit.
    let checksum = sha256(body.replace("\r\n", "\n").as_bytes());
    format!("{STAMP}{name}, checksum {}", &checksum[..16])
}

fn without_stamp(text: &str) -> &str {
    match text.split_once('\n') {
        Some((first_line, rest)) if is_stamp(first_line) => rest,
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamped_file_is_shiftvets_whatever_its_line_ends() {
        let text = stamped("a.yaml", "x: 1\ny: 2\n");
        assert_eq!(Owner::of("a.yaml", &text), Owner::Shiftvet);
        assert_eq!(Owner::of("a.yaml", &text.replace('\n', "\r\n")), Owner::Shiftvet);
    }

    #[test]
    fn an_edit_or_a_copy_is_the_users() {
        let text = stamped("a.yaml", "x: 1\n");
        assert_eq!(Owner::of("b.yaml", &text), Owner::User);
        for edited in [text.replace("x: 1", "x: 2"), format!("{text}# why\n"), format!("# why\n{text}")] {
            assert_eq!(Owner::of("a.yaml", &edited), Owner::User);
            assert!(is_stamped_as("a.yaml", &edited));
        }
        assert_eq!(Owner::of("a.yaml", ""), Owner::User);
    }

    #[test]
    fn stamping_again_replaces_the_stamp() {
        let edited = stamped("a.yaml", "x: 1\n").replace("x: 1", "x: 2");
        assert_eq!(stamped("a.yaml", &edited), stamped("a.yaml", "x: 2\n"));
    }
}

//! Windows machines, which the Windows Machine Config Operator turns into Nodes.

use crate::finding::{Report, rules};
use crate::openshift::Kind;
use crate::yaml::{StringMap, Text};

rules! {
    HALF_WINDOWS = Error "machine-windows-incomplete" {
        finds: "Windows user data or a Windows disk without the label `machine.openshift.io/os-id: Windows`, or that label with the Linux workers' user data.",
        breaks: "The operator passes the Machine over, or cannot sign in to it, so it never becomes a Node.",
        fix: "Give the Machine both the label and `userDataSecret.name: windows-user-data`.",
    }
    NAME_TOO_LONG = Error "machine-windows-name" {
        finds: "On Azure, a Windows Machine with a name over 15 characters, or a MachineSet of them with a name over 9.",
        breaks: "The name is the computer's too, so the VM is never created.",
        fix: "Shorten the name.",
    }
}

const OS_LABEL: &str = "machine.openshift.io/os-id";
const WINDOWS: &str = "Windows";
const WINDOWS_USER_DATA: &str = "windows-user-data";
const LONGEST_COMPUTER_NAME: usize = 15;
/// A set adds a dash and five characters.
const GENERATED_SUFFIX_LENGTH: usize = 6;

/// `windows_disk` is the field of the providerSpec that says Windows, if one does.
pub fn check_label(labels: &StringMap, user_data: &Text, windows_disk: Option<&Text>, report: &mut Report) {
    let label = labels.get(OS_LABEL);
    if let Some(label) = label.filter(|label| label.as_str() == WINDOWS) {
        if user_data.starts_with("worker-user-data") {
            let given = if user_data.is_written() { "is" } else { "defaults to" };
            let draft = report.add(&HALF_WINDOWS, user_data, format!("{given} {user_data}, which is for Linux"));
            draft.related(label, "labelled Windows here").help(format!("use {WINDOWS_USER_DATA}"));
        }
        return;
    }
    let is_label_known = label.is_some_and(Text::is_present) || report.lacks_key(labels, OS_LABEL);
    let sign = if user_data.as_str() == WINDOWS_USER_DATA { Some(user_data) } else { windows_disk };
    if let Some(sign) = sign.filter(|_| is_label_known && !labels.is_unread()) {
        let text = format!("is {sign}, but the Machine lacks the label `{OS_LABEL}: {WINDOWS}`");
        let draft = report.add(&HALF_WINDOWS, sign, text);
        draft.related(label.map_or(labels.origin, |label| label.origin), "the Machine's labels");
    }
}

/// For a cloud that names the computer after its Machine.
pub fn check_name(kind: Kind, name: &Text, windows_disk: &Text, report: &mut Report) {
    let suffix_length = if kind == Kind::MachineSet { GENERATED_SUFFIX_LENGTH } else { 0 };
    let longest = LONGEST_COMPUTER_NAME - suffix_length;
    if name.is_present() && name.len() > longest {
        let text = format!(
            "{name} is too long: a Windows computer's name has at most {LONGEST_COMPUTER_NAME} characters, and is its Machine's"
        );
        let draft = report.add(&NAME_TOO_LONG, name, text);
        draft.related(windows_disk, "set here").help(format!("give the {} a name of at most {longest}", kind.name()));
    }
}

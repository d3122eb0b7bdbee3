//! The rules for a value that does not fit its field. Any check may report under them.

use super::rules;

rules! {
    WRONG_TYPE = Error "schema-wrong-type" {
        class: Unreadable,
        finds: "A value of the wrong type, such as a number where text belongs.",
        breaks: "The installer or the API server refuses the file. In a providerSpec it is stored, and fails later.",
        fix: "Write the value as the message says; quote text that looks like a number or a boolean.",
    }
    NOT_ALLOWED = Error "schema-invalid-value" {
        class: Unreadable,
        finds: "A value outside what the field allows.",
        breaks: "The installer or the API server refuses the file.",
        fix: "Use one of the values that the message lists.",
    }
    REQUIRED = Error "schema-required" {
        class: Unreadable,
        finds: "A required field that is missing or empty.",
        breaks: "The installer or the API server refuses the file.",
        fix: "Add the field.",
    }
}

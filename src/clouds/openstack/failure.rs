//! What the machine controller says when Nova does not make an instance.

use super::Spec;
use crate::provider::failure::{Cause, Diagnosis};

impl Diagnosis for Spec {
    const SIGNS: &[(&str, Cause)] = &[
        ("quota", Cause::Quota),
        ("limitexceeded", Cause::Quota),
        ("no valid host", Cause::OutOfStock),
        ("machine validation failed", Cause::Reference),
        ("could not find", Cause::Reference),
        ("authentication failed", Cause::Credentials),
    ];
}

//! What the machine controller says when Nova does not make an instance.

use super::Spec;
use crate::provider::failure::{Cause, Diagnosis};

impl Diagnosis for Spec {
    const SIGNS: &[(&str, Cause)] = &[
        ("authentication failed", Cause::Credentials),
        ("failed to authenticate", Cause::Credentials),
        ("quota exceeded", Cause::Quota),
        ("overquota", Cause::Quota),
        ("limitexceeded", Cause::Quota),
        ("exceeds allowed", Cause::Quota),
        ("no valid host", Cause::OutOfStock),
        ("could not find", Cause::Reference),
        ("unable to find", Cause::Reference),
    ];
}

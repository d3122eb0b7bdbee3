//! What the machine controller says when Azure does not make an instance.

use super::Spec;
use crate::provider::failure::{Cause, Diagnosis};

impl Diagnosis for Spec {
    const SIGNS: &[(&str, Cause)] = &[
        ("quota", Cause::Quota),
        ("skunotavailable", Cause::NotOffered),
        ("allocationfailed", Cause::OutOfStock),
        ("allocationrequest", Cause::OutOfStock),
        ("accelerated networking not supported", Cause::Feature),
        ("authorizationfailed", Cause::Credentials),
        ("notfound", Cause::Reference),
    ];
}

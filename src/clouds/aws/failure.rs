//! What the machine controller says when EC2 does not make an instance.

use super::Spec;
use crate::provider::failure::{Cause, Diagnosis};

impl Diagnosis for Spec {
    const SIGNS: &[(&str, Cause)] = &[
        ("requestlimitexceeded", Cause::Throttled),
        ("service control policy", Cause::Policy),
        ("authfailure", Cause::Credentials),
        ("unauthorizedoperation", Cause::Credentials),
        ("not authorized to perform", Cause::Credentials),
        ("vcpu limit", Cause::Quota),
        ("vcpulimitexceeded", Cause::Quota),
        ("max spot instance count exceeded", Cause::Quota),
        ("not supported in your requested availability zone", Cause::NotOffered),
        ("insufficientinstancecapacity", Cause::OutOfStock),
        ("no spot capacity", Cause::OutOfStock),
        ("no subnet ids were found", Cause::Reference),
        ("no security group found", Cause::Reference),
        ("error describing ami", Cause::Reference),
        ("invalid iam instance profile", Cause::Reference),
        ("is in a terminated state", Cause::EndedAtLaunch),
    ];

    fn likely_quota(&self) -> Option<&str> {
        super::rules::quota::code_of(self)
    }
}

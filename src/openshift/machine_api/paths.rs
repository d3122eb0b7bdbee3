//! Where the objects hold their parts.

pub const MACHINE_PROVIDER_SPEC: &str = "spec.providerSpec.value";
pub const SET_PROVIDER_SPEC: &str = "spec.template.spec.providerSpec.value";
pub const CPMS_MACHINES: &str = "spec.template.machines_v1beta1_machine_openshift_io";
pub const CPMS_PROVIDER_SPEC: &str = "spec.template.machines_v1beta1_machine_openshift_io.spec.providerSpec.value";
pub const CPMS_FAILURE_DOMAINS: &str = "spec.template.machines_v1beta1_machine_openshift_io.failureDomains";
pub const CPMS_MACHINE_LABELS: &str = "spec.template.machines_v1beta1_machine_openshift_io.metadata.labels";

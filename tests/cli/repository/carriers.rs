//! Definitions within other objects.

use base64::Engine;

use super::*;

fn policy(compliance_type: &str, object: &str) -> String {
    format!(
        "apiVersion: policy.open-cluster-management.io/v1\nkind: ConfigurationPolicy\nspec:\n  object-templates:\n  \
         - complianceType: {compliance_type}\n    objectDefinition:\n{}",
        indented(object, 6)
    )
}

fn template(parameters: &str, object: &str) -> String {
    format!(
        "apiVersion: template.openshift.io/v1\nkind: Template\nparameters: {parameters}\nobjects:\n{}",
        item(object)
    )
}

fn config_with(old: &str, new: &str) -> String {
    let config = std::fs::read_to_string(format!("{}/examples/aws/install-config.yaml", crate::support::ROOT)).unwrap();
    assert!(config.contains(old));
    config.replace(old, new)
}

#[test]
fn text_within_text_keeps_its_lines_and_its_templates_parameters() {
    let config = config_with("baseDomain: example.com", "baseDomain: ${DOMAIN}\nfips: ${FIPS}");
    let secret =
        format!("apiVersion: v1\nkind: Secret\nstringData:\n  install-config.yaml: |\n\n{}", indented(&config, 4));
    let raw = format!(
        "object-templates-raw: |\n  - complianceType: musthave\n    objectDefinition:\n{}",
        indented(&secret, 6)
    );
    let policy = format!(
        "apiVersion: policy.open-cluster-management.io/v1\nkind: ConfigurationPolicy\nspec:\n{}",
        indented(&raw, 2)
    );
    let text = template("[{name: DOMAIN, value: example.com}, {name: FIPS, value: 'true'}]", &policy);
    for text in [text.clone(), text.replace('\n', "\r\n")] {
        let sandbox = repository(&[("a.yaml", &text)]);
        assert_eq!(sandbox.check_repo("").exits(0).definitions(), ["a.yaml InstallConfig whole"]);
        assert_eq!(
            sandbox.check_repo("--var DOMAIN=Not_One").exits(1).places(),
            [sandbox.place("a.yaml", "${DOMAIN}")]
        );
    }
}

#[test]
fn an_install_config_that_cannot_be_read_is_listed() {
    let broken = base64::prelude::BASE64_STANDARD.encode("pullSecret: hunter2\n\tplatform: [");
    let secret =
        |field: &str, value: &str| format!("apiVersion: v1\nkind: Secret\n{field}:\n  install-config.yaml: {value}\n");
    let sealed = "apiVersion: bitnami.com/v1alpha1\nkind: SealedSecret\nspec:\n  encryptedData:\n    install-config.yaml: AgB4\n";
    for (text, code) in [
        (secret("data", "{{ config | b64encode }}"), 3),
        (secret("stringData", "ENC[AES256_GCM,data:x]"), 3),
        (secret("stringData", "|\n    ${CONFIG}"), 3),
        (sealed.to_owned(), 3),
        (secret("data", &broken), 1),
    ] {
        let run = repository(&[("a.yaml", &text)]).check_repo_offline("").exits(code);
        assert_eq!(run.definitions(), ["a.yaml InstallConfig no"], "{text}");
        assert!(!run.output().contains("hunter2"));
    }
}

#[test]
fn a_musthave_object_is_not_blamed_for_what_it_leaves_out() {
    let without_image = machine_set().replace("          ami:\n            id: ami-0123456789abcdef0\n", "");
    let sandbox = repository(&[("a.yaml", &policy("musthave", &without_image))]);
    assert_eq!(sandbox.check_repo("").exits(3).definitions(), ["a.yaml MachineSet part"]);
    sandbox.edit("repo/a.yaml", "m6i.xlarge", TYPO);
    assert_eq!(sandbox.check_repo("").exits(1).places(), [sandbox.place("a.yaml", TYPO)]);
    repository(&[("a.yaml", &policy("mustonlyhave", &without_image))]).check_repo("").exits(1);
}

#[test]
fn objects_are_duplicates_only_within_one_carrier() {
    let one = template("[]", HEALTH_CHECK);
    repository(&[("a.yaml", &format!("{one}---\n{one}---\n{HEALTH_CHECK}"))]).check_repo_offline("--strict").exits(0);
    let run = repository(&[("a.yaml", &(one + &item(HEALTH_CHECK)))]).check_repo_offline("").exits(1);
    assert_eq!(run.rules(), ["object-duplicate"]);
}

#[test]
fn raw_templates_with_a_loop_are_listed_and_a_lookup_is_not() {
    let head = "object-templates-raw: |\n  {{ range (lookup \"machine.openshift.io/v1beta1\" \"MachineSet\" \"\" \"\").items }}\n";
    let entry = |object: &str| {
        format!("{head}  - complianceType: musthave\n    objectDefinition:\n{}  {{{{ end }}}}\n", indented(object, 6))
    };
    let sandbox =
        repository(&[("a.yaml", &entry(HEALTH_CHECK)), ("b.yaml", &entry("apiVersion: v1\nkind: ConfigMap\n"))]);
    assert_eq!(sandbox.check_repo_offline("").exits(3).definitions(), ["a.yaml MachineHealthCheck no"]);
}

#[test]
fn policy_generator_makes_its_manifests_partial_or_forbidden() {
    let generator = "apiVersion: policy.open-cluster-management.io/v1\nkind: PolicyGenerator\npolicies:\n\
        - manifests: [{path: wanted}, {path: retired.yaml, complianceType: mustnothave}]\n";
    let sandbox = repository(&[
        ("generator.yaml", generator),
        ("wanted/a.yaml", &patch("deviceIndex: 0")),
        ("retired.yaml", &bad_health_check()),
    ]);
    assert_eq!(sandbox.check_repo_offline("").exits(0).definitions(), ["wanted/a.yaml MachineSet part"]);
}

#[test]
fn a_control_plane_in_a_carrier_is_never_corrected() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.read("examples/aws/cluster.yaml").replace("volumeType", "volumeTpye");
    let control_plane = cluster.split("---\n").filter(|document| !document.contains("\nkind: MachineSet"));
    let text: String = control_plane.map(|object| template("[]", object) + "---\n").collect();
    sandbox.write("repo/a.yaml", &text);
    sandbox.check_repo_offline("--fix").exits(1);
    assert_eq!(sandbox.read("repo/a.yaml"), text);
}

#[test]
fn a_parameter_in_single_braces_is_text_even_without_a_value() {
    let set = machine_set().replace("replicas: 3", "replicas: ${N}");
    repository(&[("a.yaml", &template("[{name: N}]", &set))]).check_repo_offline("").exits(1).says("${{NAME}}");
}

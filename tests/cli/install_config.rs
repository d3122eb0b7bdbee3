//! Reading install-config as the installer does, and the rules that hold on every cloud.

use crate::support::table::{CONFIG, edited, judge};
use crate::support::{CLOUDS, Sandbox};

#[test]
fn is_read_as_the_installer_reads_it() {
    judge(
        CONFIG,
        &[
            (&[], ""),
            (&["baseDomain => BASEDOMAIN", "controlPlane => controlplane", "openstack: {type => OpenStack: {Type"], ""),
            (
                &["compute => Compute", "{type: general.large => {TYPE: nope"],
                "openstack-flavor-not-found Compute[0].platform.openstack.TYPE",
            ),
            (&["{type: general.large => {type: general.large, Type: nope"], "?key-duplicate Type"),
            (&["{type: general.large => {type: nope, type: general.large"], "key-duplicate type"),
            (&["pullSecret: '' => fips: On"], ""),
            (&["pullSecret: '' => fips: 'true'"], "schema-wrong-type fips: remove the quotes"),
            (&["pullSecret: '' => pullSecret: fake\nsshKey: ssh-rsa fake"], ""),
            (&["replicas: 3 => replicas: 3.0"], ""),
            (&["replicas: 3 => replicas: 0x3"], ""),
            (&["replicas: 3 => replicas: ~"], ""),
            (&["replicas: 3 => replicas: '3'"], "schema-wrong-type replicas"),
            (&["replicas: 3 => replicas: 3.5"], "schema-wrong-type replicas"),
            (&["replicas: 3 => replicas: 99999999999"], "schema-invalid-value replicas"),
            (&["name: demo => name: 123"], ""),
            (&["name: demo => name: no"], "?scalar-coerced name: \"false\""),
            (&["name: demo => name: 010"], "?scalar-coerced name: \"8\""),
            (&["general.large} => general.large, zones: hall-a}"], "schema-wrong-type zones: brackets"),
            (
                &["{type: general.xlarge} => &pool {type: nope}", "{type: general.large} => *pool"],
                "openstack-flavor-not-found type",
            ),
            (
                &[
                    "{type: general.xlarge} => &pool {type: general.xlarge}",
                    "{type: general.large} => {<<: *pool, zones: [hall-a]}",
                ],
                "",
            ),
            (
                &[
                    "{type: general.xlarge} => &pool {type: general.xlarge}",
                    "{type: general.large => {<<: *pool, type: general.large",
                ],
                "key-duplicate type",
            ),
            (&["apiVersion: v1 => kind: InstallConfig\napiVersion: v1beta4"], ""),
            (&["pullSecret: '' => ---\napiVersion: v1\nplatform: {}"], "?config-extra-document"),
        ],
    );
}

#[test]
fn keys_that_are_not_known_are_told_once() {
    judge(
        CONFIG,
        &[
            (&["replicas => replica"], "key-misspelt replica: `replicas`"),
            (&["{type: general.large => {flavor: general.large"], "key-misspelt flavor: `type`"),
            (&["controlPlane => control_plane"], "key-misspelt control_plane: `controlPlane`"),
            (&["\nplatform:\n  openstack => \nplatform:\n  opnestack"], "key-misspelt opnestack: `openstack`"),
            (
                &["openstack: {type: general.large} => type: general.large"],
                "key-misplaced type: platform.openstack.type",
            ),
            (
                &["  platform:\n    openstack: {type: general.large} =>   openstack: {type: general.large}"],
                "key-misplaced openstack",
            ),
            (
                &["cloud: example => cloud: example\n    zones: [hall-a]"],
                "key-misplaced zones: defaultMachinePlatform.zones",
            ),
            (&["cloud: example => cloud: example\n    bootstrapFlavor: big"], "?key-unknown bootstrapFlavor"),
            (&["pullSecret => \u{a0}\u{a0}fips: true\npullSecret"], "key-misspelt fips: U+00A0"),
        ],
    );
}

#[test]
fn settings_that_the_installer_refuses_are_errors() {
    judge(
        CONFIG,
        &[
            (&["apiVersion: v1 => apiVersion: v2"], "schema-invalid-value apiVersion"),
            (&["baseDomain: example.com\n => "], "schema-required baseDomain"),
            (&["example.com => example.com."], ""),
            (&["name: demo => name: Demo"], "schema-invalid-value name"),
            (&["name: demo => name: a.b"], "schema-invalid-value name: without dots"),
            (&["name: master => replicas: 1"], "config-replicas controlPlane.replicas"),
            (&["name: master => replicas: 50"], "config-replicas controlPlane.replicas"),
            (&["replicas: 3 => replicas: 0"], ""),
            (&["replicas: 3 => replicas: -1"], "config-replicas replicas"),
            (&["replicas: 3 => replicas: 20000"], "config-replicas replicas"),
            (&["name: worker => name: infra"], "schema-invalid-value name"),
            (&["\nplatform: => \n- name: worker\nplatform:"], "config-conflict compute[1].name"),
            (&["replicas: 3 => architecture: arm64"], "config-architecture architecture"),
            (&["replicas: 3 => architecture: x86"], "schema-invalid-value architecture"),
            (&["\nplatform: => \nplatform:\n  gcp: {}"], "config-not-on-platform gcp"),
            (&["\nplatform: => \nplatform:\n  gcp:"], ""),
            (&["pullSecret: '' => publish: Internal"], "config-not-on-platform publish"),
            (&["pullSecret: '' => credentialsMode: Manual"], "config-not-on-platform credentialsMode"),
            (&["pullSecret: '' => featureGates: [A=true]"], "config-conflict featureGates"),
            (
                &["pullSecret: '' => capabilities: {baselineCapabilitySet: None}"],
                "config-capability-missing baselineCapabilitySet: Ingress; config-conflict baselineCapabilitySet",
            ),
            (&["pullSecret: '' => networking: {machineCIDR: 10.0.0.0/8}"], "config-network-overlap machineCIDR"),
            (
                &["pullSecret: '' => networking: {serviceNetwork: [10.130.0.0/16]}"],
                "config-network-overlap serviceNetwork[0]",
            ),
            (
                &["pullSecret: '' => networking: {machineNetwork: [cidr: 10.0.0.1/16]}"],
                "schema-invalid-value cidr: 10.0.0.0/16",
            ),
        ],
    );
}

#[test]
fn a_platform_that_cannot_be_checked_is_never_a_pass() {
    let sandbox = Sandbox::new();
    for platform in ["ibmcloud: {region: r}", "none: {}", "newcloud: {}"] {
        let text =
            edited(CONFIG, &[&format!("openstack:\n    cloud: example\n    externalNetwork: public => {platform}")]);
        sandbox.run_with(&["check", "-"], &text).exits(3).says("another platform");
        sandbox.run_with(&["check", "-", "--offline"], &text).exits(0).says("judged in part");
        sandbox.run_with(&["render", "-", "--out=out", "--infra-id=demo"], &text).exits(2).says("is not supported");
    }
}

#[test]
fn a_file_is_no_install_config_for_the_start_of_its_name_alone() {
    let sandbox = Sandbox::new();
    for cloud in CLOUDS {
        sandbox.write(
            format!("{cloud}/install-config.yaml"),
            sandbox.read(format!("examples/{cloud}/install-config.yaml")),
        );
        sandbox
            .write(format!("{cloud}/install-config-facts.json"), sandbox.read(format!("examples/{cloud}/facts.json")));
        assert_eq!(sandbox.check(cloud, cloud).exits(0).json()["summary"]["skipped"], 1);
    }
}

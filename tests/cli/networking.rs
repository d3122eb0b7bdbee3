//! An install-config's network plugin, ranges, proxy and mirrors.

use crate::support::CLOUDS;
use crate::support::pools::assert_table;

const WORDS: &[(&str, &str)] = &[
    ("$NET", "offline | top networking:"),
    ("$PODS", "clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: 'fd01::/48', hostPrefix: 64}]"),
    ("$SERVICES", "serviceNetwork: [172.30.0.0/16, 'fd02::/112']"),
    ("$MACHINES", "machineNetwork: [{cidr: 10.0.0.0/16}, {cidr: 'fd03::/64'}]"),
    ("$V6FIRST", "machineNetwork: [{cidr: 'fd03::/64'}, {cidr: 10.0.0.0/16}]"),
    ("$DUAL", "top featureSet: TechPreviewNoUpgrade | platform ipFamily: DualStackIPv"),
    ("$JOIN", "ovnKubernetesConfig: {ipv4: {internalJoinSubnet:"),
    ("$ZONES", "default zones: [eu-west-1a, eu-west-1b, eu-west-1c]"),
];

#[test]
fn the_plugin_and_its_ranges_on_every_cloud() {
    for cloud in CLOUDS {
        assert_table(
            cloud,
            WORDS,
            "
            $NET {networkType: openshiftsdn} | on 4.15 => config-network-plugin networkType
            $NET {networkType: OpenShiftSDN, clusterNetwork: [{cidr: 10.128.0.0/14}]} | on 4.14 => schema-required hostPrefix
            $NET {type: Kuryr} => config-network-plugin type
            $NET {type: Kuryr, networkType: ovnkubernetes} => passes
            $NET {networkType: OVN} => config-network-plugin networkType
            $NET {networkType: Cilium, clusterNetwork: [{cidr: 100.64.0.0/16}]} => passes
            $NET {networkType: Cilium, clusterNetwork: [{cidr: 10.128.0.0/24, hostPrefix: 23}]} => schema-invalid-value hostPrefix
            $NET {machineCIDR: 100.64.0.0/16} | on 4.18 => warning config-network-overlap machineCIDR
            $NET {machineCIDR: 100.64.0.0/16} | on 4.19 => config-network-overlap machineCIDR
            $NET {machineCIDR: 100.64.0.0/16, $JOIN 100.65.0.0/16}}} => passes
            $NET {machineCIDR: 100.88.0.0/16, $JOIN 100.65.0.0/16}}} | says transit => config-network-overlap machineCIDR
            $NET {$JOIN 100.65.0.0/16}}} | on 4.17 => config-field-too-new ovnKubernetesConfig
            $NET {$JOIN 10.0.0.0/16}}} => config-network-overlap internalJoinSubnet
            $NET {$JOIN 100.65.0.0/24}}} => config-node-subnets internalJoinSubnet
            $NET {serviceNetwork: [169.254.0.0/20]} | on 4.16 => passes
            $NET {serviceNetwork: [169.254.0.0/20]} | on 4.17 => warning config-network-overlap serviceNetwork[0]
            $NET {clusterNetwork: [{cidr: 10.128.0.0/14}]} => schema-required hostPrefix
            $NET {clusterNetworks: [{cidr: 10.128.0.0/14, hostSubnetLength: 9}]} => passes
            $NET {clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 31}]} => schema-invalid-value hostPrefix
            $NET {clusterNetwork: [{cidr: 10.128.0.0/21, hostPrefix: 23}]} => config-node-subnets hostPrefix
            $NET {clusterNetwork: [{cidr: 10.128.0.0/21, hostPrefix: 23}]} | compute replicas: 1 => passes
            $NET {clusterNetwork: [{cidr: 10.128.0.0/21, hostPrefix: 23}, {cidr: 10.129.0.0/23, hostPrefix: 24}]} | on 4.18 => passes
            $NET {clusterNetwork: [{cidr: 10.128.0.0/21, hostPrefix: 23}, {cidr: 10.129.0.0/23, hostPrefix: 24}]} | on 4.19 => config-conflict hostPrefix
            $NET {serviceNetwork: [172.16.0.0/12]} => passes
            $NET {serviceNetwork: [172.0.0.0/11]} => schema-invalid-value serviceNetwork[0]
            $NET {serviceNetwork: [0.0.0.0/16]} => schema-invalid-value serviceNetwork[0]
            $NET {serviceNetwork: [172.30.0.0/16, 172.31.0.0/16]} => schema-invalid-value serviceNetwork[1]
            ",
        );
    }
}

#[test]
fn ip_families_and_the_mtu_by_cloud() {
    assert_table(
        "aws",
        WORDS,
        "
        $NET {networkType: OpenShiftSDN} | control replicas: 1 | on 4.14 => passes
        $NET {networkType: OpenShiftSDN} | control replicas: 1 | compute replicas: 0 | on 4.14 => config-network-plugin networkType
        $NET {networkType: OpenShiftSDN} | on 4.14 => passes
        $NET {$PODS, $SERVICES, $MACHINES} => config-not-on-platform serviceNetwork[1]
        $NET {$PODS, $SERVICES} | $DUAL4Primary | on 4.22 => passes
        $NET {$PODS, $SERVICES} | $DUAL6Primary => config-conflict clusterNetwork, config-conflict serviceNetwork
        $NET {$MACHINES} => warning config-not-on-platform cidr
        $NET {clusterNetworkMTU: 8901} => passes
        $NET {clusterNetworkMTU: 999} => schema-invalid-value clusterNetworkMTU
        $NET {clusterNetworkMTU: 1400, networkType: Calico} => config-conflict clusterNetworkMTU
        ",
    );
    assert_table(
        "azure",
        WORDS,
        "
        $NET {$PODS, $SERVICES, $MACHINES} | $DUAL4Primary | on 4.22 => config-not-on-platform serviceNetwork[1]
        $NET {$PODS, $SERVICES, $MACHINES} | $DUAL4Primary | on 5.0 => passes
        $NET {clusterNetworkMTU: 1400} => config-not-on-platform clusterNetworkMTU
        ",
    );
    assert_table("gcp", WORDS, "$NET {$PODS, $SERVICES, $MACHINES} => config-not-on-platform serviceNetwork[1]");
    assert_table(
        "openstack",
        WORDS,
        "
        $NET {$PODS, $SERVICES, $MACHINES} => passes
        $NET {$PODS, $SERVICES} => config-conflict machineNetwork
        $NET {$PODS} => config-conflict serviceNetwork
        $NET {$PODS, $SERVICES, $V6FIRST} | on 4.14 => config-conflict machineNetwork
        $NET {$PODS, $SERVICES, $MACHINES} | platform apiVIPs: ['fd03::5', 10.0.0.5] | on 4.19 => passes
        $NET {$PODS, $SERVICES, $MACHINES} | platform apiVIPs: ['fd03::5', 10.0.0.5] | on 4.20 => openstack-vip apiVIPs[0]
        ",
    );
}

#[test]
fn the_machine_network_has_to_suit_what_the_installer_creates() {
    assert_table(
        "aws",
        WORDS,
        "
        top networking: {machineCIDR: 10.0.0.0/23} | $ZONES => passes
        top networking: {machineCIDR: 10.0.0.0/24} | $ZONES | says use a /23 => aws-vpc-range machineCIDR
        top networking: {machineCIDR: 10.0.0.0/24} => aws-vpc-range machineCIDR
        top networking: {machineCIDR: 10.0.0.0/24} | offline => passes
        top networking: {machineCIDR: 10.0.0.0/24} | $ZONES | on 4.15 => passes
        top networking: {machineCIDR: 10.0.0.0/26} | $ZONES | top publish: Internal => passes
        top networking: {machineCIDR: 10.0.0.0/15} => aws-vpc-range machineCIDR
        platform subnets: [10.0.1.0/24] | says takes ids => aws-subnet-not-found subnets[0]
        ",
    );
    assert_table(
        "openstack",
        WORDS,
        r#"
        top networking: {machineCIDR: 198.51.100.0/24} | says floating IP => config-network-overlap machineCIDR
        facts subnets>found>+ {"name": "a", "id": "a", "network": "11111111-1111-4111-8111-111111111111", "cidr": "10.0.9.0/24", "pools": []} => config-network-overlap machineNetwork
        facts subnets null | facts floatingIps null => unchecked
        "#,
    );
}

#[test]
fn proxies_and_mirrors() {
    assert_table(
        "aws",
        WORDS,
        "
        top proxy: {httpsProxy: 'https://a:b%2Fc@proxy:3128', noProxy: '*'} => passes
        top proxy: {httpProxy: 'http://<user>:<password>@<host>:<port>'} | render => passes
        top proxy: {noProxy: example.com} => schema-required proxy
        top proxy: {httpProxy: 'proxy.example.com:3128'} => schema-invalid-value httpProxy
        top proxy: {httpsProxy: 'http://172.30.0.9'} | says 172.30.0.0/16 => schema-invalid-value httpsProxy
        top proxy: {httpProxy: 'http://10.0.0.9', noProxy: 'a,*.b'} | says entry 2 has a wildcard => schema-invalid-value noProxy
        top imageDigestSources: [{source: quay.io/a/b, mirrors: ['m.example.com:5000/b']}] => passes
        top imageContentSources: [{source: quay.io/a/b, mirrors: ['https://m.example.com/b']}] => schema-invalid-value mirrors[0]
        top imageDigestSources: [{mirrors: [m.example.com/b]}] => schema-required source
        top additionalTrustBundlePolicy: always => schema-invalid-value additionalTrustBundlePolicy
        ",
    );
}

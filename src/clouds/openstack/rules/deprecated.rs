//! Turns the deprecated fields of `platform.openstack` into the ones that replace them, as the installer does.

use crate::clouds::openstack::PlatformConfig;
use crate::clouds::openstack::config::{ControlPlanePort, FixedIp, IdOrName};
use crate::finding::Report;
use crate::openshift::install_config::rules::{self as neutral, CONFLICT};
use crate::yaml::{Field, List, Text};

pub fn upconvert(written: &PlatformConfig, report: &mut Report) -> PlatformConfig {
    let mut platform = written.clone();
    neutral::upconvert(&mut platform.default_machine_platform.flavor, &written.compute_flavor, report);
    neutral::upconvert(&mut platform.api_floating_ip, &written.lb_floating_ip, report);
    upconvert_vip(&mut platform.api_vips, &written.api_vip, report);
    upconvert_vip(&mut platform.ingress_vips, &written.ingress_vip, report);
    upconvert_machines_subnet(&mut platform.control_plane_port, &written.machines_subnet, report);
    platform
}

fn upconvert_vip(vips: &mut List<String>, old: &Text, report: &mut Report) {
    if old.is_non_empty() && vips.is_non_empty() && !vips.contains(old) {
        let text = format!("{old} is not in `{}`, which replaces it", report.path(vips.origin));
        report.add(&CONFLICT, old, text);
    } else if !old.is_blank() {
        vips.inherit(&old.with(vec![old.clone()]));
    }
}

fn upconvert_machines_subnet(port: &mut Field<ControlPlanePort>, old: &Text, report: &mut Report) {
    if !old.is_blank() && port.is_absent() {
        // Every level takes the old field's origin, so that findings point at what was written.
        let subnet = old.with(IdOrName { id: old.clone(), ..IdOrName::default() });
        let fixed_ips = old.with(vec![old.with(FixedIp { subnet })]);
        *port = old.with(ControlPlanePort { fixed_ips, ..ControlPlanePort::default() });
        return;
    }
    let port_says_the_same = matches!(port.fixed_ips.as_slice(), [only] if only.subnet.id == *old);
    let is_port_unknown = port.fixed_ips.is_unknown() || port.fixed_ips.iter().any(|ip| ip.subnet.id.is_unknown());
    if old.is_non_empty() && !port_says_the_same && !is_port_unknown {
        report
            .add(&CONFLICT, old, "differs from `controlPlanePort`, which replaces it")
            .related(&*port, "the newer field");
    }
}

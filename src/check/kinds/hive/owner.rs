//! A ClusterDeployment or a ClusterPool: its own rules, its links, and the release that its cluster has.

use super::super::{Judging, assumed_release};
use super::cluster::{self, Owner};
use super::{ConfigLink, Group, pool, quota};
use crate::check::declaration::{Clusters, Makes};
use crate::check::results::NEWER_RELEASE;
use crate::check::{Context, Results, Sight};
use crate::clouds::{Facts, on_cloud};
use crate::finding::{Reason, Report};
use crate::input::Definition;
use crate::input::linked::Target;
use crate::openshift::hive::rules::{self, LINK, NamedPlatform};
use crate::openshift::hive::{CONFIG_KEY, ClusterPoolSpec, DeploymentSpec, ReleaseImage, VERSION_LABEL};
use crate::openshift::install_config::InstallerRun;
use crate::openshift::machine_api::names::{MAX_LABEL_LENGTH, is_subdomain};
use crate::openshift::{Kind, Platform, Release};
use crate::provider::Cloud;
use crate::provider::hive::HivePlatform;
use crate::yaml::{Field, Node};

pub(super) fn check(group: &Group, context: &Context, facts: &Facts) -> Results {
    let image = release_image(group);
    let context = &Context {
        release: image.map_or(context.release, |image| image.release.max(Release::OLDEST)),
        is_release_named: context.is_release_named || image.is_some(),
        installer_run: InstallerRun::ByHive,
        release_architecture: image.and_then(|image| image.architecture),
        default_architecture: image.and_then(|image| image.architecture).unwrap_or(context.default_architecture),
        makes_dns_zone: group.owner.node.find("spec.manageDNS").is_some_and(may_be_true),
        ..context.clone()
    };
    assumed_release::explained(context, facts, |context, facts| check_for_release(group, image, context, facts))
}

fn check_for_release(group: &Group, image: Option<ReleaseImage>, context: &Context, facts: &Facts) -> Results {
    let members = [group.owner].into_iter().chain(group.found_config()).chain(group.pools.iter().copied());
    let members: Vec<Definition> = members.cloned().collect();
    let mut judging = Judging::begin(group.owner, &members, context, facts);
    let owner = decode(&mut judging);
    for written in judging.results.declarations_mut().filter_map(|declaration| declaration.written.as_mut()) {
        written.config = group.found_config().map(|config| config.node.to_json().to_string());
    }
    check_config_link(group.config, &owner, context, &mut judging.report);
    check_release(group, &owner, image, context, &mut judging.report);

    let mut results = Results { own_releases: [context.release].into(), ..Results::default() };
    if let Target::Found(image_set) = group.image_set {
        let mut report = Report::new(image_set.node);
        if !image_set.unknowns.is_partial {
            rules::check_release_image(image_set.node.find("spec.releaseImage"), &mut report);
        }
        results.absorb(report, context);
    }
    match rules::named_platform(owner.platforms(), &mut judging.report) {
        NamedPlatform::Cloud(platform) => {
            results.append(on_cloud!(platform, C => cluster::check::<C>(group, &owner, &mut judging)));
        }
        named => {
            list_other_platform(named, &mut judging.report);
            results.append(cluster::check_without_cloud(group, &owner, named, &mut judging));
        }
    }
    judging.finish().merge(results)
}

fn may_be_true(flag: Node) -> bool {
    flag.is_unknown() || flag.to_json() == true
}

/// For a patch of any of Hive's kinds, which is linked to nothing.
pub fn check_patch(judging: &mut Judging) {
    match judging.checker.kind {
        Kind::MachinePool => pool::check_patch(judging),
        Kind::ClusterDeployment | Kind::ClusterPool => {
            let owner = decode(judging);
            if let NamedPlatform::Cloud(platform) = rules::named_platform(owner.platforms(), &mut judging.report) {
                on_cloud!(platform, C => {
                    decode_platform::<C>(&owner, judging);
                });
            }
        }
        _ => {}
    }
}

fn decode(judging: &mut Judging) -> Owner {
    let Judging { checker, report, results, .. } = judging;
    if checker.kind == Kind::ClusterPool {
        let (object, mut summary) = checker.decode_object::<ClusterPoolSpec>(report);
        summary.declaration = checker.declare(Makes::Clusters(quota::clusters_of(&object.spec)), None);
        rules::check_cluster_pool(&object, report);
        results.objects.push(summary);
        return Owner::Pool(Box::new(object));
    }
    let (object, mut summary) = checker.decode_object::<DeploymentSpec>(report);
    summary.declaration = checker.declare(Makes::Clusters(Clusters::one()), object.spec.installed.value.then_some(0));
    rules::check_deployment(&object, report);
    results.objects.push(summary);
    Owner::Deployment(Box::new(object))
}

pub(super) fn decode_platform<C: Cloud>(owner: &Owner, judging: &mut Judging) -> Field<C::HivePlatform> {
    let platform: Field<C::HivePlatform> =
        judging.checker.decoder.decode(owner.platforms().block(C::PLATFORM), &mut judging.report);
    platform.check(&owner.manages_dns(), &mut judging.report);
    platform
}

pub(super) fn list_other_platform(named: NamedPlatform, report: &mut Report) {
    if let NamedPlatform::Other(key) = named {
        let why = Reason::OtherPlatform { supported: Platform::supported() };
        report.unverified(format!("the references of Hive's objects for platform {key:?}"), why, report.subject);
    }
}

/// An installed cluster's own label, else its image, else its ClusterImageSet's image, else that object's name.
fn release_image(group: &Group) -> Option<ReleaseImage> {
    let owner = group.owner.node;
    let known = |node: Option<Node<'_>>| node.filter(|node| !node.is_unknown()).map(|node| node.text().to_owned());
    let of_label = known(owner.find("metadata.labels").and_then(|labels| labels.get(VERSION_LABEL)));
    let of_label = of_label.and_then(|label| ReleaseImage::named_in(&label));
    if let Some(own_image) = owner.find("spec.provisioning.releaseImage").filter(|image| !image.text().is_empty()) {
        return of_label.or_else(|| ReleaseImage::of_image(&known(Some(own_image))?));
    }
    let of_set =
        if let Target::Found(set) = group.image_set { known(set.node.find("spec.releaseImage")) } else { None };
    let set_name =
        known(owner.find("spec.provisioning.imageSetRef.name").or_else(|| owner.find("spec.imageSetRef.name")));
    of_label.or_else(|| ReleaseImage::of_image(&of_set?)).or_else(|| ReleaseImage::named_in(&set_name?))
}

fn check_release(group: &Group, owner: &Owner, image: Option<ReleaseImage>, context: &Context, report: &mut Report) {
    let link = owner.image_set_link();
    let release = context.release;
    let source = if image.is_some() { "as the name says" } else { "for want of a release in it" };
    let is_needed = link.is_non_empty() && !owner.is_installed();
    match group.image_set {
        Target::Missing if is_needed && context.sees_every(Kind::ClusterImageSet) => {
            report.add(&LINK, link, format!("there is no ClusterImageSet {link}"));
        }
        Target::Ambiguous if is_needed => {
            let why = Reason::Unlinked(format!(
                "several have that name; the rules of OpenShift {release} were used, {source}"
            ));
            report.not_checked(format!("ClusterImageSet {link}"), why, link);
        }
        Target::Missing if is_needed => {
            if let Some(meant) = group.meant_image_set {
                let text = format!("there is no ClusterImageSet {link} among the files");
                report.add(&LINK, link, text).help(format!("did you mean {meant}?")).warning_if(true);
            }
            let why =
                Reason::Unlinked(format!("it was not found; the rules of OpenShift {release} were used, {source}"));
            report.not_checked(format!("ClusterImageSet {link}"), why, link);
        }
        _ if image.is_none() => {
            let why =
                Reason::Unlinked(format!("no tag, name or label gives it; the rules of OpenShift {release} were used"));
            report.not_checked(format!("the release of {}", owner.name()), why, owner.name());
        }
        _ => {}
    }
    if let Some(own) = image.map(|image| image.release).filter(|own| *own < Release::OLDEST || !own.is_known()) {
        let text =
            format!("its release, {own}, is not one that this shiftvet knows; the nearest one's rules were used");
        report.add(&NEWER_RELEASE, owner.name(), text);
    }
}

fn check_config_link(config: ConfigLink, owner: &Owner, context: &Context, report: &mut Report) {
    let link = owner.config_link();
    let written = report.node(link).map_or("", Node::text);
    // What is no name may be the install-config itself, pasted in.
    let is_shown = is_subdomain(written) || (link.is_unknown() && written.len() <= MAX_LABEL_LENGTH);
    let name = if is_shown { link.with(written.to_owned()).to_string() } else { "of an invalid name".to_owned() };
    let why = match config {
        ConfigLink::None | ConfigLink::To(Target::Found(_)) => return,
        // Hive has no more use for it.
        _ if owner.is_installed() => return,
        ConfigLink::Unread(secret) if !secret.has_config_key => {
            report.add(&LINK, link, format!("Secret {name}, at {}, has no key `{CONFIG_KEY}`", secret.at));
            return;
        }
        ConfigLink::Unread(_) => "no install-config could be read from it",
        ConfigLink::To(Target::Ambiguous) => {
            "several Secrets have that name; give each a namespace, or a folder with its cluster"
        }
        ConfigLink::To(Target::Missing) if context.sight == Sight::Files => {
            "it is not among the files; pipe it in beside them, as in `shiftvet check . -`"
        }
        ConfigLink::To(Target::Missing) => "no Secret is read from a hub",
    };
    let what = format!("the install-config in Secret {name}");
    if context.sight == Sight::Files && !context.offline {
        report.unverified(what, Reason::Unlinked(why.into()), link);
    } else {
        report.not_checked(what, Reason::Unlinked(why.into()), link);
    }
}

//! Boot images, and how they fit the size.

use super::size::NOT_REPORTED;
use crate::clouds::azure::Spec;
use crate::clouds::azure::defaults::short_name;
use crate::clouds::azure::facts::{self, Facts, Size, path};
use crate::clouds::azure::provider_spec::{Image, ImageKind};
use crate::finding::schema_rules::REQUIRED;
use crate::finding::{Reason, Report, rules, suggest};
use crate::openshift::install_config::Architecture;
use crate::openshift::install_config::rules::check_disk_size;
use crate::provider::MachineRequest;
use crate::yaml::Text;

rules! {
    NOT_FOUND = Error "azure-image-not-found" {
        class: Reference,
        finds: "A marketplace, gallery or managed image that does not exist. For the release's own image this is a warning.",
        breaks: "The VM is never created.",
        fix: "Use one from `az vm image list --all`.",
    }
    UNUSABLE = Error "azure-image-unusable" {
        finds: "An image of a generation or architecture that the size cannot boot, whose purchase plan is misdeclared, misspelt or not accepted, that is specialized or does not serve the region, or that is named in a way that the controller or the installer cannot use.",
        breaks: "The VM is never created.",
        fix: "Use the matching image or size; accept terms with `az vm image terms accept`.",
    }
}

pub fn marketplace_path(image: &Image, region: &str) -> String {
    let Image { publisher, offer, sku, version, .. } = image;
    path([
        "providers",
        "Microsoft.Compute",
        "locations",
        &short_name(region),
        "publishers",
        publisher,
        "artifacttypes",
        "vmimage",
        "offers",
        offer,
        "skus",
        sku,
        "versions",
        version,
    ])
}

fn agreement_path([publisher, offer, plan]: &[String; 3]) -> String {
    path([
        "providers",
        "Microsoft.MarketplaceOrdering",
        "offerTypes",
        "virtualmachine",
        "publishers",
        publisher,
        "offers",
        offer,
        "plans",
        plan,
        "agreements",
        "current",
    ])
}

struct FoundImage<'f> {
    /// Its resource id or marketplace URN, at the field that findings point to.
    name: Text,
    image: &'f facts::Image,
}

pub fn check(machine: &MachineRequest<Spec>, size: Option<&Size>, facts: &Facts, report: &mut Report) {
    let spec = machine.spec;
    let found = if spec.image.resource_id.is_blank() {
        find_in_marketplace(spec, facts, report)
    } else {
        find_by_id(machine, facts, report)
    };
    if spec.os_disk.size.is_non_empty() {
        let image_gib = found.as_ref().and_then(|found| found.image.disk_gib);
        check_disk_size(&spec.os_disk.size, image_gib.unwrap_or(0), report);
    }
    if let Some(found) = found {
        check_boots(machine, size, &found, report);
    }
}

/// Reports the first reason why the machine cannot boot the image.
fn check_boots(machine: &MachineRequest<Spec>, size: Option<&Size>, found: &FoundImage, report: &mut Report) {
    let FoundImage { name, image } = found;
    let size_name = &machine.spec.vm_size;
    let generation = image.generation.as_deref().unwrap_or_default();
    let mut boots_generation = None;
    if let Some(size) = size
        && !generation.is_empty()
    {
        let what = format_args!("that size {size_name} boots Hyper-V generation {generation}");
        boots_generation = report.optional_fact(size.boots(generation).ok_or(NOT_REPORTED), what);
    }
    let size_architecture = size.and_then(Size::architecture);
    if let Some(built_for) = image.architecture.as_deref().and_then(Architecture::parse)
        && let Some(wanted) = machine.architecture.map(|of_pool| of_pool.value).or(size_architecture)
        && built_for != wanted
        // Where the size agrees with the image, it is the pool that differs from both, and that has been told.
        && size_architecture != Some(built_for)
    {
        let text =
            format!("image {name} is {}, but the machine, of size {size_name}, is {}", built_for.name(), wanted.name());
        report.add(&UNUSABLE, name, text).related(size_name, "the size");
    } else if boots_generation == Some(false) {
        let boots = size.and_then(|size| size.capability("HyperVGenerations")).unwrap_or_default();
        let text = format!("image {name} is Hyper-V generation {generation}, and size {size_name} boots {boots} only");
        report.add(&UNUSABLE, name, text).related(size_name, "the size");
    } else if let Some(security_type) = machine.spec.security_type()
        && generation == "V1"
    {
        let text = format!("image {name} is Hyper-V generation V1, and {:?} needs V2", security_type.value);
        report.add(&UNUSABLE, name, text).related(security_type, "asked for here");
    }
}

fn find_by_id<'f>(machine: &MachineRequest<Spec>, facts: &'f Facts, report: &mut Report) -> Option<FoundImage<'f>> {
    let id = machine.existing(&machine.spec.image.resource_id)?;
    if !id.to_ascii_lowercase().starts_with("/resourcegroups/") {
        report_start_of_id(id, facts, report);
        return None;
    }
    let address = path(id.split('/').filter(|part| !part.is_empty()));
    if !address.contains("/providers/microsoft.compute/") {
        let why = Reason::Limitation("shiftvet looks up managed and gallery images only");
        report.unverified(format!("image {id}"), why, id.origin);
        return None;
    }
    let Some(image) = report.require_fact(facts.images.get(&address), "image", id)? else {
        report.add(&NOT_FOUND, id, format!("image {id} does not exist"));
        return None;
    };
    check_own_image(id, image, &machine.spec.location, report);
    Some(FoundImage { name: id.clone(), image })
}

fn report_start_of_id(id: &Text, facts: &Facts, report: &mut Report) {
    let text = "must start with /resourceGroups/, since the controller puts the cluster's subscription in front";
    let draft = report.add(&UNUSABLE, id, text).unresolved();
    let parts: Vec<&str> = id.trim_start_matches('/').splitn(3, '/').collect();
    let [kind, name, rest] = parts[..] else { return };
    if kind.eq_ignore_ascii_case("resourceGroups") {
        draft.fix(format!("/{}", id.trim_start_matches('/')));
    } else if kind.eq_ignore_ascii_case("subscriptions") {
        draft.help(format!("write /{rest}; an image of another subscription has to be copied first"));
        if facts.subscription.get().is_ok_and(|own| own.eq_ignore_ascii_case(name)) {
            draft.fix(format!("/{rest}"));
        }
    }
}

/// A managed or gallery image.
fn check_own_image(id: &Text, image: &facts::Image, location: &Text, report: &mut Report) {
    let failure = image.why_no_regions.as_deref().map(|why| Reason::Failed(why.into()));
    let regions = image.regions.as_ref().ok_or(failure.unwrap_or(Reason::Limitation("the facts do not say")));
    let regions = report.optional_fact(regions, format_args!("the regions that image {id} serves"));
    let fault = match regions {
        _ if image.specialized => "is specialized, and the controller always sends an OS profile".to_owned(),
        _ if image.plan.is_some() => {
            "has a purchase plan, and the controller sends none with a `resourceID`".to_owned()
        }
        Some(regions) if regions.is_empty() => {
            "has no version to use: none that has not failed, or been excluded from latest".to_owned()
        }
        Some(regions) if location.is_non_empty() && !regions.contains(&short_name(location)) => {
            format!("is in {} only, and has no replica in {}", suggest::list(regions), location.value)
        }
        _ => return,
    };
    report.add(&UNUSABLE, id, format!("image {id} {fault}"));
}

/// The installer asks Azure for the version as it is written, and Azure knows no `latest` in that call.
pub fn refuse_latest(spec: &Spec, facts: &Facts, report: &mut Report) {
    let version = &spec.image.version;
    if version.is_written() && version.eq_ignore_ascii_case("latest") {
        let newest =
            facts.images.peek(&marketplace_path(&spec.image, &spec.location)).and_then(|it| it.newest.as_ref());
        let help = newest.map_or("name a version".to_owned(), |newest| format!("the newest version is {newest}"));
        report.add(&UNUSABLE, version, "`latest` is refused by the installer").help(help);
    }
}

fn find_in_marketplace<'f>(spec: &Spec, facts: &'f Facts, report: &mut Report) -> Option<FoundImage<'f>> {
    let image = &spec.image;
    if image.is_left_to_webhook() {
        return None;
    }
    let parts = [&image.publisher, &image.offer, &image.sku, &image.version];
    for part in parts {
        report.require_as(&REQUIRED, part, "for a marketplace image");
    }
    if !parts.iter().all(|part| part.is_non_empty()) {
        return None;
    }
    let name = image.version.with(parts.map(|part| part.as_str()).join(":"));
    if spec.location.is_blank() {
        report.unverified(
            format!("image {name}"),
            Reason::Limitation("its region is not known; set `location`"),
            &name,
        );
        return None;
    }
    let lookup = facts.images.get(&marketplace_path(image, &spec.location));
    let is_release_image = !name.is_written();
    // The release's own image is the installer's word, and a recording need not have it.
    let answer = if is_release_image {
        report.optional_fact(lookup, format_args!("the release's image {name}"))?
    } else {
        report.require_fact(lookup, "image", &name)?
    };
    let Some(listed) = answer else {
        let text = format!("marketplace image {name} does not exist in {}", spec.location.value);
        let draft = report.add(&NOT_FOUND, &name, text).warning_if(is_release_image);
        // Azure does not say which of the four parts is wrong.
        for part in parts {
            draft.related(part, "or this may be wrong");
        }
        draft.help(format!(
            "`az vm image list --all --publisher {} --offer {}` lists those that do",
            image.publisher, image.offer
        ));
        return None;
    };
    let found = FoundImage { name, image: listed };
    check_purchase_plan(image, &found, facts, report);
    Some(found)
}

fn check_purchase_plan(written: &Image, found: &FoundImage, facts: &Facts, report: &mut Report) {
    let kind = &written.kind;
    if kind.is_unknown() {
        return;
    }
    let FoundImage { name, image } = found;
    let declares_plan = kind.value == ImageKind::MarketplaceWithPlan;
    let Some(plan) = &image.plan else {
        if declares_plan {
            report.add(&UNUSABLE, kind, format!("image {name} has no purchase plan, and is declared with one"));
        }
        return;
    };
    if !declares_plan {
        report.add(&UNUSABLE, kind, format!("image {name} has a purchase plan, and is declared without one"));
        return;
    }
    // The controller sends these as the plan, in which letter case matters.
    for (part, spelling) in [&written.publisher, &written.offer, &written.sku].into_iter().zip(plan) {
        if part.value != *spelling && part.eq_ignore_ascii_case(spelling) {
            let text = format!("the image's purchase plan spells it {spelling:?}, and Azure refuses {part}");
            report.add(&UNUSABLE, part, text).about("spelling").fix(spelling.as_str());
        }
    }
    let lookup = facts.agreements.get(&agreement_path(plan));
    let Some(accepted) = report.require_fact(lookup, "the terms of image", name) else { return };
    if accepted != Some(&true) {
        report
            .add(&UNUSABLE, name, format!("the subscription has not accepted the terms of image {name}"))
            .help(format!("run `az vm image terms accept --urn {name}`"));
    }
}

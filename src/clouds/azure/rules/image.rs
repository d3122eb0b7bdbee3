//! Boot images, and how they fit the size.

use super::size::NOT_REPORTED;
use crate::clouds::azure::Spec;
use crate::clouds::azure::defaults::short_name;
use crate::clouds::azure::facts::{self, Facts, Size, path};
use crate::clouds::azure::provider_spec::{Image, ImageKind};
use crate::finding::schema_rules::REQUIRED;
use crate::finding::{Reason, Report, rules};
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
        finds: "An image of a generation or architecture that the size cannot boot, or whose purchase plan is misdeclared or not accepted.",
        breaks: "The VM is never created.",
        fix: "Use the matching image or size; accept terms with `az vm image terms accept`.",
    }
}

pub fn marketplace_path(image: &Image, region: &str) -> String {
    let (region, Image { publisher, offer, sku, version, .. }) = (short_name(region), image);
    path([
        "providers",
        "Microsoft.Compute",
        "locations",
        &region,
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

pub fn check(machine: &MachineRequest<Spec>, size: Option<&Size>, facts: &Facts, report: &mut Report) {
    let spec = machine.spec;
    let found = if spec.image.resource_id.is_blank() {
        find_in_marketplace(spec, facts, report)
    } else {
        find_by_id(machine, facts, report)
    };
    if spec.os_disk.size.is_non_empty() {
        check_disk_size(&spec.os_disk.size, found.as_ref().and_then(|(_, image)| image.disk_gib).unwrap_or(0), report);
    }
    let Some((name, image)) = found else { return };
    let wanted = machine.architecture.map(|pool| pool.value).or_else(|| size?.architecture());
    let built_for = image.architecture.as_deref().and_then(Architecture::parse);
    let generation = image.generation.as_deref().unwrap_or_default();
    if let Some(size) = size.filter(|_| !generation.is_empty()) {
        let what = format_args!("that size {} boots Hyper-V generation {generation}", spec.vm_size);
        report.optional_fact(size.boots(generation).ok_or(NOT_REPORTED), what);
    }
    // Where the size agrees with the image, it is the pool that differs from both, and that has been told.
    let odd_one = built_for.filter(|own| size.and_then(Size::architecture) != Some(*own));
    if let Some((built_for, wanted)) = odd_one.zip(wanted).filter(|(image, machine)| image != machine) {
        let text = format!(
            "image {name} is {}, but the machine, of size {}, is {}",
            built_for.name(),
            spec.vm_size,
            wanted.name()
        );
        report.add(&UNUSABLE, &name, text).related(&spec.vm_size, "the size");
    } else if let Some(size) = size.filter(|size| !generation.is_empty() && size.boots(generation) == Some(false)) {
        let boots = size.capability("HyperVGenerations").unwrap_or_default();
        let text =
            format!("image {name} is Hyper-V generation {generation}, and size {} boots {boots} only", spec.vm_size);
        report.add(&UNUSABLE, &name, text).related(&spec.vm_size, "the size");
    } else if let Some(kind) = spec.security_type().filter(|_| generation == "V1") {
        report
            .add(&UNUSABLE, &name, format!("image {name} is Hyper-V generation V1, and {:?} needs V2", kind.value))
            .related(kind, "asked for here");
    }
}

fn find_by_id<'f>(
    machine: &MachineRequest<Spec>,
    facts: &'f Facts,
    report: &mut Report,
) -> Option<(Text, &'f facts::Image)> {
    let id = machine.existing(&machine.spec.image.resource_id)?;
    let address = path(id.split('/').filter(|part| !part.is_empty()));
    if !address.contains("/providers/microsoft.compute/") {
        report.unverified(
            format!("image {id}"),
            Reason::Limitation("shiftvet looks up managed and gallery images only"),
            id.origin,
        );
        return None;
    }
    let found = report.require_fact(facts.images.get(&address), "image", id)?;
    if found.is_none() {
        report.add(&NOT_FOUND, id, format!("image {id} does not exist"));
    }
    Some((id.clone(), found?))
}

fn find_in_marketplace<'f>(spec: &Spec, facts: &'f Facts, report: &mut Report) -> Option<(Text, &'f facts::Image)> {
    let image = &spec.image;
    let parts = [&image.publisher, &image.offer, &image.sku, &image.version];
    if image.is_left_to_webhook()
        || parts.map(|part| report.require_as(&REQUIRED, part, "for a marketplace image")).contains(&false)
    {
        return None;
    }
    let name = image.version.with(parts.map(|part| part.as_str()).join(":"));
    let (lookup, own) = (facts.images.get(&marketplace_path(image, &spec.location)), name.is_written());
    // The release's own image is the installer's word, and a recording need not have it.
    let found = if own {
        report.require_fact(lookup, "image", &name)?
    } else {
        report.optional_fact(lookup, format_args!("the release's image {name}"))?
    };
    let Some(found) = found else {
        let text = format!("marketplace image {name} does not exist in {}", spec.location.value);
        let draft = report.add(&NOT_FOUND, &name, text).warning_if(!own);
        // Azure does not say which of the four parts is wrong.
        parts.into_iter().for_each(|part| _ = draft.related(part, "or this may be wrong"));
        draft.help(format!(
            "`az vm image list --all --publisher {} --offer {}` lists those that do",
            image.publisher, image.offer
        ));
        return None;
    };
    check_plan(image, &name, found, facts, report);
    Some((name, found))
}

fn check_plan(image: &Image, name: &Text, found: &facts::Image, facts: &Facts, report: &mut Report) {
    let declared = image.kind.value == ImageKind::MarketplaceWithPlan;
    match &found.plan {
        Some(_) if !declared => {
            _ = report.add(
                &UNUSABLE,
                &image.kind,
                format!("image {name} has a purchase plan, and is declared without one"),
            )
        }
        None if declared => {
            _ = report.add(
                &UNUSABLE,
                &image.kind,
                format!("image {name} has no purchase plan, and is declared with one"),
            )
        }
        Some([publisher, offer, plan]) => {
            let address = [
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
            ];
            if report
                .require_fact(facts.agreements.get(&path(address)), "the terms of image", name)
                .is_some_and(|accepted| accepted != Some(&true))
            {
                report
                    .add(&UNUSABLE, name, format!("the subscription has not accepted the terms of image {name}"))
                    .help(format!("run `az vm image terms accept --urn {name}`"));
            }
        }
        None => {}
    }
}

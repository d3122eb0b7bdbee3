//! What it takes to compare Git with a cluster, which fills in what Git leaves out, and holds more.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::pairing::Pair;
use super::{Action, Change, DRIFT_FROM_GIT, Effect, Machines, Sides, fields};
use crate::check::Context;
use crate::check::census::{Census, Owners};
use crate::check::declaration::{Declaration, Makes, Owner};
use crate::clouds::{Listed, on_cloud, platform_of};
use crate::decode::{Strictness, decode};
use crate::finding::{Finding, Reason, Report, Unverified, suggest};
use crate::input::cluster::LAST_APPLIED;
use crate::openshift::machine_api::{CLUSTER_LABEL, paths};
use crate::openshift::{Kind, Release};
use crate::provider::compare::Comparable;
use crate::provider::{Admission, Cloud};
use crate::yaml::edit::Edit;
use crate::yaml::placeholder::placeholders_in;
use crate::yaml::{Document, FieldPath};

/// The fields that the API server gives a value, and that value.
const DEFAULTS: [(&str, &str); 6] = [
    ("spec.authoritativeAPI", "MachineAPI"),
    ("spec.template.spec.authoritativeAPI", "MachineAPI"),
    ("spec.template.machines_v1beta1_machine_openshift_io.spec.authoritativeAPI", "MachineAPI"),
    ("spec.replicas", "3"),
    ("spec.state", "Inactive"),
    ("spec.strategy.type", "RollingUpdate"),
];
/// Where a webhook adds the cluster's label.
const LABELS: [&str; 3] = ["spec.selector.matchLabels", "spec.template.metadata.labels", paths::CPMS_MACHINE_LABELS];
/// A providerSpec's own type and metadata say nothing about its machine.
const IDLE_KEYS: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// Makes each definition what the cluster would make of it, and drops those that cannot be compared.
pub(super) fn align(sides: &mut Sides, after: &mut Census) {
    let key = |one: &Declaration| (one.name.kind, one.name.namespace.clone(), one.name.name.clone());
    let running: HashMap<_, &Declaration> = sides.before.all().map(|one| (key(one), one)).collect();
    // Nothing reads an install-config after the install.
    after.0.retain(|one| one.name.kind != Kind::InstallConfig);
    after.0.retain(|one| {
        let gap = why_incomparable(one, sides.context);
        let is_comparable = gap.is_none();
        sides.head.add_unverified(gap);
        is_comparable
    });
    let owners = Owners::among(sides.before.all());
    let knows_autoscalers = !sides.context.unread_kinds.contains(&Kind::MachineAutoscaler);
    for one in after.all().filter(|one| owners.stand_for(one)) {
        sides.head.add_unverified([not_compared(
            one,
            Reason::Limitation("its set stands for it; `audit` holds the Machines against that"),
        )]);
    }
    for one in &mut after.0 {
        let Some(runs) = running.get(&key(one)) else { continue };
        let is_autoscaled = runs.is_autoscaled || (one.is_autoscaled && !knows_autoscalers);
        let leaves_count = is_autoscaled || matches!(one.makes, Makes::Set { lacks_replicas: true });
        if let Some(count) = runs.count.filter(|_| leaves_count) {
            one.count = Some(count);
            one.groups.iter_mut().for_each(|group| (group.count, group.most) = (count, group.most.max(count)));
        }
        if one.name.cluster.is_empty() {
            one.name.cluster.clone_from(&runs.name.cluster);
        }
        if let Some((written, stored)) = one.written.as_mut().zip(runs.written.as_ref()) {
            let mut object = written.object();
            fill_in(&mut object, &stored.object(), runs);
            written.replace_object(&object);
        }
    }
    let is_uncompared = |kind: Kind| kind == Kind::HealthCheck || Kind::AUTOSCALERS.contains(&kind);
    if sides.head.objects.iter().any(|object| is_uncompared(object.kind)) {
        let why = Reason::Limitation("only what makes machines is compared");
        sides.head.add_unverified([Unverified::not_checked(
            "whether the health checks and autoscalers run as they are written",
            why,
            None,
        )]);
    }
}

fn not_compared(one: &Declaration, why: Reason) -> Unverified {
    let what = format!("whether {} {} runs as it is written", one.name.kind.name(), one.name.name);
    Unverified::not_checked(what, why, Some(one.at.clone()))
}

fn why_incomparable(one: &Declaration, context: &Context) -> Option<Unverified> {
    let why = if one.is_carried && context.is_another_cluster(&one.name.cluster) {
        return Some(not_compared(one, Reason::Limitation("its carrier delivers it to another cluster")));
    } else if context.unread_kinds.contains(&one.name.kind) {
        Reason::Limitation("the cluster's objects of that kind could not be read")
    } else if !placeholders_in(&one.name.name).is_empty() {
        Reason::Placeholder
    } else if one.caveat.is_some_and(|caveat| caveat.needs_build() || one.is_patch()) {
        Reason::Limitation("only its build could tell; use --expand")
    } else {
        return None;
    };
    Some(Unverified { blocking: true, ..not_compared(one, why) })
}

fn fill_in(written: &mut Value, stored: &Value, runs: &Declaration) {
    take_placeholders(written, stored);
    let spelling = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let defaults = DEFAULTS.map(|(path, value)| (FieldPath::from(path), value));
    let labels = LABELS.map(|path| (FieldPath::from(path).key(CLUSTER_LABEL), runs.name.cluster.as_str()));
    for (path, default) in defaults.into_iter().chain(labels) {
        let value = path.value_in(stored);
        if path.value_in(written).is_null() && spelling(value) == default {
            Edit::set(path, value.clone()).apply_to(written);
        }
    }
    let Some(path) = runs.name.kind.provider_spec_path().map(FieldPath::from) else { return };
    let filled = filled_provider_spec(path.value_in(written), path.value_in(stored), &runs.name.cluster);
    filled.into_iter().for_each(|spec| Edit::set(path.clone(), spec).apply_to(written));
}

/// What a placeholder stands for is not known to differ. It has been listed.
fn take_placeholders(written: &mut Value, stored: &Value) {
    match written {
        Value::String(text) if !placeholders_in(text).is_empty() => *written = stored.clone(),
        Value::Array(items) => {
            items.iter_mut().enumerate().for_each(|(index, item)| take_placeholders(item, &stored[index]))
        }
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| take_placeholders(field, &stored[key])),
        _ => {}
    }
}

/// The stored providerSpec, with the written value of each field that means something else.
fn filled_provider_spec(written: &Value, stored: &Value, infra_id: &str) -> Option<Value> {
    let name = "the providerSpec".into();
    let [own, theirs] = [written, stored].map(|spec| Document::from_value(&name, spec).ok());
    let (own, theirs) = (own?, theirs?);
    let differences = on_cloud!(platform_of(theirs.root())?, C => comparable::<C>(&own, infra_id).differences(&comparable::<C>(&theirs, infra_id)));
    let mut filled = stored.clone();
    for difference in differences {
        let path = FieldPath::from(difference.replace('[', ".").replace(']', ""));
        // A map's key may have dots, and the written keys may be in another letter case.
        let steps = std::iter::successors(Some(path), FieldPath::parent);
        let path = steps.into_iter().find(|path| path.value_in(written) != path.value_in(&filled) || path.is_empty());
        match path.filter(|path| !IDLE_KEYS.iter().any(|key| path.starts_with(*key))) {
            Some(path) if path.is_empty() => return None,
            Some(path) if path.value_in(written).is_null() => Edit::remove(path).apply_to(&mut filled),
            Some(path) => Edit::set(path.clone(), path.value_in(written).clone()).apply_to(&mut filled),
            None => {}
        }
    }
    // A key that shiftvet does not know may mean something to the cluster.
    let known = on_cloud!(platform_of(theirs.root())?, C => json!(<C as Cloud>::Spec::default()));
    let is_unknown =
        |key: &&String| known.as_object().is_some_and(|known| !known.keys().any(|name| name.eq_ignore_ascii_case(key)));
    for key in
        [written, stored].into_iter().filter_map(Value::as_object).flat_map(|spec| spec.keys()).filter(is_unknown)
    {
        Edit::set(FieldPath::default().key(key), written[key].clone()).apply_to(&mut filled);
    }
    Some(filled)
}

/// Drift that makes no machine differ is drift all the same.
pub(super) fn tell_other_differences(pair: &Pair, effect: &mut Effect) {
    let is_told =
        effect.change.as_ref().is_some_and(|change| change.action != Action::Retemplate || !change.fields.is_empty());
    let Some((runs, own)) = pair.both().filter(|_| !is_told) else { return };
    let Some(edit) = fields::Edit::between(Some(runs), Some(own)) else { return };
    // Controllers write into the metadata of all kinds, and into the spec of the others.
    let owns_spec = matches!(own.name.kind, Kind::MachineSet | Kind::Cpms | Kind::MachinePool);
    let mut fields = Vec::new();
    for (section, is_owned) in [("spec", owns_spec), ("metadata.labels", false), ("metadata.annotations", false)] {
        let paths = edit.differences(section).into_iter().map(|below| FieldPath::from(section).join(below));
        fields.extend(
            paths
                .filter(|path| (is_owned || !path.value_in(&edit.after).is_null()) && !is_bookkeeping(path))
                .map(|path| path.to_string()),
        );
    }
    if !fields.is_empty() {
        let description = format!("differs in {}; no machine changes", suggest::list(&fields));
        let change = effect
            .change
            .get_or_insert_with(|| Change::new(own, Action::Retemplate, Some(Machines::default()), String::new()));
        (change.description, change.fields) = (description, fields);
    }
}

/// The count has been compared by itself, and the rest is what tools leave in an export or a build.
fn is_bookkeeping(path: &FieldPath) -> bool {
    let is_a_tools = |key: &str| key.contains("config.kubernetes.io/") || key == LAST_APPLIED;
    path.starts_with("spec.replicas") || path.keys().any(is_a_tools)
}

fn comparable<C: Listed>(spec: &Document, infra_id: &str) -> Comparable {
    let mut typed: C::Spec = decode(spec.root(), Strictness::ProviderSpec, &mut Report::new(spec.root())).value;
    typed.apply_webhook_defaults(infra_id);
    // Later releases leave the boot image out.
    Comparable::desired(&typed, Release::OLDEST)
}

/// Names what runs and is not in Git, but for the Machines that a set stands for.
pub(super) fn list_what_git_lacks(sides: &mut Sides, pairs: &[Pair]) {
    let owners = Owners::among(sides.before.all());
    let listed: HashSet<(&str, &str)> = sides.head.listings.iter().map(|one| (one.kind, one.name.as_str())).collect();
    let gone = pairs.iter().filter_map(|pair| if let Pair::Gone(gone) = pair { Some(*gone) } else { None });
    let gone = gone.filter(|one| !owners.stand_for(one) && !matches!(one.makes, Makes::Machine(Owner::Set(_))));
    let gone = gone.filter(|one| !listed.contains(&(one.name.kind.name(), one.name.name.as_str())));
    let names: Vec<String> = gone.map(|one| format!("{} {}", one.name.kind.name(), one.name.name)).collect();
    sides.head.add_unverified(names.into_iter().map(|name| Unverified::not_checked(name, Reason::OnlyRuns, None)));
}

/// For `--strict`.
pub(super) fn report_changes(sides: &mut Sides) {
    for change in &sides.head.changes {
        let text =
            format!("{} {} differs from what runs: {}", change.name.kind.name(), change.name.name, change.description);
        sides.head.findings.push(Finding { location: change.at.clone(), ..Finding::new(&DRIFT_FROM_GIT, None, text) });
    }
}

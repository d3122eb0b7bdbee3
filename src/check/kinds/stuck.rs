//! A Machine of a cluster that has failed or does not get on, and why.

use jiff::{SignedDuration, Timestamp};

use super::Checker;
use super::provider_spec::account_for;
use crate::check::Observed;
use crate::clouds::{Listed, on_cloud, platform_at};
use crate::decode::{Strictness, decode};
use crate::finding::{Report, rules, suggest};
use crate::provider::failure::{Cause, Diagnosis, cause_of};
use crate::provider::quota::{Ledger, LimitKind, OnTopOf, QuotaRow};
use crate::provider::{Cloud, MachineRules, ProviderSpec};
use crate::yaml::{Document, Node};

rules! {
    FAILED = Error "machine-failed" {
        finds: "In `audit`, a Machine whose phase is Failed.",
        breaks: "It is never tried again, and still counts as one of its set's replicas.",
        fix: "Mend the cause in its set, then delete the Machine.",
    }
    STUCK = Error "machine-stuck" {
        finds: "In `audit`, a Machine that has had no instance or no Node for an hour, or has been deleting for six.",
        breaks: "The cluster lacks a Node that its sets promise, or pays for one that should be gone.",
        fix: "See the message: the cause may be the cloud, a certificate request, a pod or a hook.",
    }
}

/// OpenShift's own alerts wait as long.
const TO_GET_A_NODE: SignedDuration = SignedDuration::from_hours(1);
const TO_BE_DELETED: SignedDuration = SignedDuration::from_hours(6);
const PROVIDER_SPEC: &str = "spec.providerSpec.value";
const MOST_QUOTED: usize = 400;

struct Patient<'a, 'd> {
    machine: Node<'d>,
    name: &'d str,
    observed: &'a Observed,
    checker: &'a Checker<'a>,
}

/// What a controller has said, and where.
struct Complaint<'a, 'd> {
    text: &'a str,
    at: Node<'d>,
}

pub(super) fn check<'d>(checker: &Checker, observed: &Observed, report: &mut Report<'d>) {
    let machine = report.subject;
    let patient = Patient { machine, name: machine.find("metadata.name").map_or("", Node::text), observed, checker };
    if let Some((since, age)) = patient.age("metadata.deletionTimestamp") {
        if age >= TO_BE_DELETED {
            patient.report_deleting(since, age, report);
        }
    } else if let Some(phase) = machine.find("status.phase").filter(|phase| phase.text() == "Failed") {
        patient.report_failed(phase, report);
    } else if let Some((since, age)) = patient.age("metadata.creationTimestamp")
        && age >= TO_GET_A_NODE
        && machine.find("status.nodeRef").is_none()
        && patient.text("status.phase") != "Running"
    {
        patient.report_without_node(machine.find("status.phase").unwrap_or(since), age, report);
    }
}

fn in_words(age: SignedDuration) -> String {
    match age.as_hours() as usize {
        hours @ ..48 => suggest::count(hours, "hour"),
        hours => suggest::count(hours / 24, "day"),
    }
}

fn shortened(text: &str) -> String {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    // Secrets are known by their whole shape, so they are hidden before the cut.
    let words = crate::yaml::secrets::scrub(&words);
    if words.len() <= MOST_QUOTED {
        words.into_owned()
    } else {
        format!("{}…", &words[..words.floor_char_boundary(MOST_QUOTED)])
    }
}

impl<'a, 'd: 'a> Patient<'a, 'd> {
    fn text(&self, path: &str) -> &'d str {
        self.machine.find(path).map_or("", Node::text)
    }

    fn age(&self, path: &str) -> Option<(Node<'d>, SignedDuration)> {
        let node = self.machine.find(path)?;
        Some((node, self.observed.now.duration_since(node.text().parse::<Timestamp>().ok()?)))
    }

    /// The first of these conditions that does not hold.
    fn unmet(&self, list: &str, kinds: &[&str]) -> Option<Complaint<'a, 'd>> {
        let is_unmet = |condition: &Node| {
            let says_nothing = condition.get_text("reason") == "InstanceNotCreated";
            kinds.contains(&condition.get_text("type")) && condition.get_text("status") != "True" && !says_nothing
        };
        let message =
            self.machine.find(list)?.items().filter(is_unmet).find_map(|condition| condition.get("message"))?;
        Some(Complaint { text: message.text(), at: message })
    }

    /// Why there is no instance.
    fn complaint(&self) -> Option<Complaint<'a, 'd>> {
        let error =
            self.machine.find("status.errorMessage").map(|message| Complaint { text: message.text(), at: message });
        let of_event = || Some(Complaint { text: self.observed.last_warning(self.name)?, at: self.machine });
        error
            .or_else(|| self.unmet("status.providerStatus.conditions", &["MachineCreation", "MachineCreated"]))
            .or_else(|| self.unmet("status.conditions", &["InstanceExists"]))
            .or_else(of_event)
    }

    fn report_failed(&self, phase: Node<'d>, report: &mut Report<'d>) {
        let (why, remedy) = self.explain(self.complaint().as_ref());
        let again = match self.observed.owner_of(self.machine) {
            Some(owner) => format!("a Failed Machine is never tried again, so delete it, and {owner} makes another"),
            None => "a Failed Machine is never tried again, so delete it and create it anew".to_owned(),
        };
        let help = remedy.map_or(again.clone(), |remedy| format!("{remedy}; {again}"));
        report.add(&FAILED, phase, format!("Machine {} has failed{why}", self.name)).help(help);
    }

    fn report_without_node(&self, at: Node<'d>, age: SignedDuration, report: &mut Report<'d>) {
        let (name, age) = (self.name, in_words(age));
        let has_instance = !self.text("spec.providerID").is_empty() || self.text("status.phase") == "Provisioned";
        let complaint = self.complaint();
        let is_cut_off = complaint.as_ref().is_some_and(|said| cause_of(said.text, &[]) == Some(Cause::Credentials));
        let (text, help) = if has_instance && is_cut_off {
            let (why, remedy) = self.explain(complaint.as_ref());
            (format!("Machine {name} has had no Node for {age}{why}"), remedy.unwrap_or_default())
        } else if has_instance {
            self.explain_lack_of_node(&age)
        } else if complaint.is_none() && self.text("status.phase").is_empty() {
            let help = "it has to be in openshift-machine-api, with its cluster's label, and the controller has to run";
            (format!("no controller has acted on Machine {name} for {age}"), help.to_owned())
        } else {
            let (why, remedy) = self.explain(complaint.as_ref());
            let log =
                "read the log: `oc logs -n openshift-machine-api deploy/machine-api-controllers -c machine-controller`";
            (format!("Machine {name} has had no instance for {age}{why}"), remedy.unwrap_or(log.to_owned()))
        };
        let draft = report.add(&STUCK, at, text).help(help);
        complaint.filter(|_| !has_instance).map(|complaint| draft.related(complaint.at, "the controller's words"));
    }

    fn explain_lack_of_node(&self, age: &str) -> (String, String) {
        let addresses = self.machine.find("status.addresses").into_iter().flat_map(Node::items);
        let mut node_names = addresses.map(|address| address.get_text("address")).chain([self.name]);
        let text = format!("Machine {} has an instance, and has had no Node for {age}", self.name);
        match node_names.find_map(|node| self.observed.pending_request(node)) {
            Some(request) => (
                format!("{text}, since its certificate request {request} is pending"),
                format!("if the request is this machine's, run `oc adm certificate approve {request}`; the machine approver's log says why it did not"),
            ),
            None => (
                text,
                "see `oc get csr` for a pending request; else its console log shows whether it got its Ignition config from port 22623, and reaches the API".to_owned(),
            ),
        }
    }

    fn report_deleting(&self, since: Node<'d>, age: SignedDuration, report: &mut Report<'d>) {
        let drain = "free the pod, or loosen its PodDisruptionBudget";
        let hook = "see to the hook's owner; etcd's holds a master until its replacement has joined";
        let cloud = "see to the cloud's credentials, and to the controller's log";
        let blockers = [(&["Drainable", "Terminable"][..], hook), (&["Drained"], drain), (&["InstanceExists"], cloud)];
        let blocker =
            blockers.into_iter().find_map(|(kinds, help)| Some((self.unmet("status.conditions", kinds)?.text, help)));
        let (said, help) = blocker.unwrap_or((self.observed.last_warning(self.name).unwrap_or_default(), cloud));
        let why = if said.is_empty() { String::new() } else { format!(": {}", shortened(said)) };
        report
            .add(&STUCK, since, format!("Machine {} has been deleting for {}{why}", self.name, in_words(age)))
            .help(help);
    }

    /// The end of the message, and what to do.
    fn explain(&self, complaint: Option<&Complaint>) -> (String, Option<String>) {
        let Some(Complaint { text, .. }) = complaint else { return (String::new(), None) };
        let platform = platform_at(self.machine, PROVIDER_SPEC);
        let signs = platform.map_or(&[][..], |platform| on_cloud!(platform, C => <C as Cloud>::Spec::SIGNS));
        let Some(cause) = cause_of(text, signs) else { return (format!(": {}", shortened(text)), None) };
        let quota = platform
            .filter(|_| cause == Cause::Quota)
            .and_then(|platform| on_cloud!(platform, C => self.quota_to_raise::<C>()));
        let (why, remedy) = match cause {
            Cause::Quota => ("a quota is used up", "have the quota raised"),
            Cause::NotOffered => {
                ("its zone does not offer its type", "give its set a type and zone from `shiftvet list types`")
            }
            Cause::OutOfStock => ("the zone is out of stock", "no quota helps; use another zone or type, or wait"),
            Cause::Reference => ("something that it names is not there", "correct the name in its set"),
            Cause::Feature => ("its type lacks a feature", "switch the feature off in its set, or use another type"),
            Cause::EndedAtLaunch => (
                "its instance ended at launch",
                "often the controller may not use the disk's key; the instance's state reason tells",
            ),
            Cause::InstanceGone => {
                ("its instance is gone", "it was deleted outside the cluster, or taken back as a spot instance")
            }
            Cause::Policy => {
                ("a policy of the account forbids it", "meet the policy in its set, or ask for an exemption")
            }
            Cause::Throttled => ("the cloud had too many requests", "its set needs no change"),
            Cause::Credentials => (
                "the controller cannot use the cloud",
                "mend the Secret that `credentialsSecret` names, or the route to the cloud",
            ),
        };
        (format!(", since {why}: {}", shortened(text)), Some(quota.unwrap_or(remedy.to_owned())))
    }

    /// The cloud's message seldom names the quota, and never the number that all the waiting Machines need.
    fn quota_to_raise<C: Listed>(&self) -> Option<String> {
        let spec = spec_at::<C>(self.machine.find(PROVIDER_SPEC)?);
        let scope = spec.scope(&self.checker.context.account_name);
        let account = account_for::<C>(Some(scope.clone()), self.checker.facts);
        let own = spec.quota_uses(&account.facts);
        let rows = self.observed.shortages((C::PLATFORM, scope), || shortages::<C>(self.observed, &account.facts));
        let short = rows.iter().filter(|row| own.iter().any(|taken| taken.quota == row.quota));
        let short: Vec<String> =
            short.map(|row| format!("{} to at least {}", row.label, row.limit_for(row.needed))).collect();
        let quotas = if short.is_empty() { spec.likely_quota()?.to_owned() } else { suggest::list(short) };
        Some(format!("raise quota {quotas}"))
    }
}

fn spec_at<C: Listed>(node: Node) -> C::Spec {
    decode(node, Strictness::ProviderSpec, &mut Report::new(node)).value
}

/// The quotas that are too low for all the Machines that want an instance.
fn shortages<C: Listed>(observed: &Observed, facts: &C::Facts) -> Vec<QuotaRow> {
    let mut ledger = Ledger::default();
    let name = PROVIDER_SPEC.into();
    for (written, count) in observed.specs_without_instance() {
        let Ok(spec) = Document::from_value(&name, written) else { continue };
        ledger.claim(&spec_at::<C>(spec.root()).quota_uses(facts), count, ());
    }
    let rows = ledger.balances(OnTopOf::Usage, facts).into_iter().map(|balance| balance.row);
    rows.filter(|row| row.kind == LimitKind::Quota && row.shortfall(row.needed).is_some()).collect()
}

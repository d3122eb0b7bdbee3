//! What is asked of Route 53.

use super::empty_reply;
use crate::clouds::aws::client::Regional;
use crate::clouds::aws::facts::HostedZone;
use crate::clouds::aws::replies;

impl Regional {
    /// The list starts at the name, so its first page has every zone of that name.
    pub(super) async fn public_zones(&self, domain: String) -> Result<Option<Vec<String>>, String> {
        let request = self.route53().await?.list_hosted_zones_by_name().dns_name(&domain);
        let send = |_| request.clone().send();
        let mut zones =
            self.list("route53:ListHostedZonesByName", send, |page| (Some(page.hosted_zones), None)).await?;
        zones.retain(|zone| plain(&zone.name) == domain && !zone.config().is_some_and(|config| config.private_zone));
        let ids = zones.iter().map(|zone| zone.id.trim_start_matches("/hostedzone/").to_owned());
        Ok(Some(replies::names(ids.collect())))
    }

    pub(super) async fn hosted_zone(&self, id: String) -> Result<Option<HostedZone>, String> {
        let (route53, call) = (self.route53().await?, "route53:GetHostedZone");
        let send = || route53.get_hosted_zone().id(&id).send();
        let Some(reply) = self.find(call, Some("NoSuchHostedZone"), send).await? else { return Ok(None) };
        let zone = reply.hosted_zone().filter(|zone| !zone.name.is_empty()).ok_or_else(|| empty_reply(call))?;
        let vpcs = reply.vpcs().iter().filter_map(|vpc| vpc.vpc_id.clone());
        Ok(Some(HostedZone { domain: plain(&zone.name), vpcs: replies::names(vpcs.collect()) }))
    }

    /// Records are sorted by their labels from the right, so those below a name follow it, and one page tells.
    pub(super) async fn records(&self, key: String) -> Result<Option<Vec<String>>, String> {
        let (zone, domain) = key.split_once('/').unwrap_or_default();
        let request = self.route53().await?.list_resource_record_sets().hosted_zone_id(zone).start_record_name(domain);
        let send = |_| request.clone().send();
        let listed = self.list("route53:ListResourceRecordSets", send, |page| (Some(page.resource_record_sets), None));
        let suffix = format!(".{domain}");
        let names = listed.await?.into_iter().map(|record| plain(&record.name));
        Ok(Some(replies::names(names.filter(|name| name.ends_with(&suffix)).collect())))
    }
}

/// Route 53 ends a name with a dot, and writes a wildcard in octal.
fn plain(name: &str) -> String {
    name.trim_end_matches('.').replace("\\052", "*").to_ascii_lowercase()
}

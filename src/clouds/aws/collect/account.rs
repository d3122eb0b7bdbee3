//! What is asked about the caller, and about roles, keys and quotas.

use std::collections::BTreeMap;

use aws_sdk_iam::types::{ContextEntry, ContextKeyTypeEnum, PolicyEvaluationDecisionType};

use super::empty_reply;
use crate::clouds::aws::client::Regional;
use crate::clouds::aws::facts::Refuser;
use crate::clouds::aws::rules::{permissions, vpc_quota};

impl Regional {
    /// The account, and the caller's ARN.
    pub(super) async fn identity(&self) -> Result<(String, String), String> {
        let sts = self.sts().await?;
        let identity = self.find("sts:GetCallerIdentity", None, || sts.get_caller_identity().send()).await?;
        Ok(identity.map(|it| (it.account.unwrap_or_default(), it.arn.unwrap_or_default())).unwrap_or_default())
    }

    pub(super) async fn refusals(&self, key: String) -> Result<Option<BTreeMap<String, Refuser>>, String> {
        let (principal, instance_type) = key.split_once(' ').unwrap_or_default();
        let context = |name: &str, value: &str| {
            let entry = ContextEntry::builder().context_key_name(name).context_key_type(ContextKeyTypeEnum::String);
            entry.context_key_values(value).build()
        };
        let request = self
            .iam()
            .await?
            .simulate_principal_policy()
            .policy_source_arn(principal)
            .set_action_names(Some(permissions::all_actions().map(str::to_owned).collect()))
            .context_entries(context(permissions::REGION_KEY, &self.scope.region))
            .context_entries(context(permissions::TYPE_KEY, instance_type));
        let send = |marker| request.clone().set_marker(marker).send();
        let results =
            self.list("iam:SimulatePrincipalPolicy", send, |page| (page.evaluation_results, page.marker)).await?;
        let mut refusals = BTreeMap::new();
        for result in results {
            // A policy that asks about more than was given, such as tags, may well let the installer through.
            if result.eval_decision != PolicyEvaluationDecisionType::Allowed
                && result.missing_context_values().is_empty()
            {
                let is_forbidden = result.organizations_decision_detail.is_some_and(|it| !it.allowed_by_organizations);
                let refuser = if is_forbidden { Refuser::Organization } else { Refuser::Principal };
                refusals.insert(result.eval_action_name, refuser);
            }
        }
        Ok(Some(refusals))
    }

    pub(super) async fn key_state_and_spec(&self, id: String) -> Result<Option<(String, String)>, String> {
        let kms = self.kms().await?;
        let call = "kms:DescribeKey";
        let send = || kms.describe_key().key_id(&id).send();
        let Some(reply) = self.find(call, Some("NotFoundException"), send).await? else { return Ok(None) };
        let key = reply.key_metadata.ok_or_else(|| empty_reply(call))?;
        let state = key.key_state.ok_or_else(|| empty_reply(call))?;
        Ok(Some((state.to_string(), key.key_spec.map(|spec| spec.to_string()).unwrap_or_default())))
    }

    pub(super) async fn default_key(&self) -> Result<String, String> {
        let (ec2, call) = (self.ec2().await?, "ec2:GetEbsDefaultKmsKeyId");
        let reply = self.find(call, None, || ec2.get_ebs_default_kms_key_id().send()).await?;
        reply.and_then(|reply| reply.kms_key_id).ok_or_else(|| empty_reply(call))
    }

    pub(super) async fn profile(&self, name: String) -> Result<Option<Vec<String>>, String> {
        let iam = self.iam().await?;
        let call = "iam:GetInstanceProfile";
        let send = || iam.get_instance_profile().instance_profile_name(&name).send();
        let Some(reply) = self.find(call, Some("NoSuchEntity"), send).await? else { return Ok(None) };
        let profile = reply.instance_profile.ok_or_else(|| empty_reply(call))?;
        Ok(Some(profile.roles.into_iter().map(|role| role.role_name).collect()))
    }

    pub(super) async fn role(&self, name: String) -> Result<Option<String>, String> {
        let iam = self.iam().await?;
        let call = "iam:GetRole";
        let send = || iam.get_role().role_name(&name).send();
        let Some(reply) = self.find(call, Some("NoSuchEntity"), send).await? else { return Ok(None) };
        let role = reply.role.ok_or_else(|| empty_reply(call))?;
        Ok(Some(role.arn))
    }

    pub(super) async fn quota(&self, code: String) -> Result<Option<i64>, String> {
        const ABSENT: Option<&str> = Some("NoSuchResourceException");
        let service = vpc_quota::service_of(&code);
        let quotas = self.service_quotas().await?;
        let call = "servicequotas:GetServiceQuota";
        let send = || quotas.get_service_quota().service_code(service).quota_code(&code).send();
        if let Some(applied) = self.find(call, ABSENT, send).await? {
            let limit = applied.quota.and_then(|quota| quota.value).ok_or_else(|| empty_reply(call))?;
            return Ok(Some(limit as i64));
        }
        // A quota that was never changed may have only a default.
        let call = "servicequotas:GetAWSDefaultServiceQuota";
        let send = || quotas.get_aws_default_service_quota().service_code(service).quota_code(&code).send();
        let Some(default) = self.find(call, ABSENT, send).await? else { return Ok(None) };
        let limit = default.quota.and_then(|quota| quota.value).ok_or_else(|| empty_reply(call))?;
        Ok(Some(limit as i64))
    }
}

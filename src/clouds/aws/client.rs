//! How AWS is asked: the clients of one region, paging, and the SDK's errors in shiftvet's terms.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use aws_config::{Region, SdkConfig};
use aws_sdk_ec2::config::interceptors::AfterDeserializationInterceptorContextRef;
use aws_sdk_ec2::config::{ConfigBag, Intercept, RuntimeComponents};
use aws_sdk_ec2::error::{BoxError, ProvideErrorMetadata, SdkError};
use tokio::sync::OnceCell;

use super::defaults::is_region_name;
use super::sign_in::{TRUST, sign_in};
use crate::facts::{Access, Scope};
use crate::net::retry::{Failure, MAX_PAGES, retry};
use crate::yaml::credentials;

/// How the error codes for bad credentials start.
const REFUSALS: [&str; 7] = [
    "AuthFailure",
    "ExpiredToken",
    "InvalidClientTokenId",
    "InvalidSignature",
    "RequestExpired",
    "SignatureDoesNotMatch",
    "UnrecognizedClient",
];

/// Shared by all regions.
pub type SignIn = Arc<OnceCell<Result<SdkConfig, String>>>;

pub struct Regional {
    pub scope: Scope,
    access: Access,
    signed_in: SignIn,
    clients: Clients,
}

/// Declares a method for each service that gives its client, built on first use. The SDKs share no trait.
macro_rules! clients {
    ($($name:ident: $sdk:ident at $endpoints:expr $(, $interceptor:expr)?;)+) => {
        #[derive(Default)]
        struct Clients {
            $($name: OnceLock<$sdk::Client>,)+
        }

        impl Regional {
            $(pub async fn $name(&self) -> Result<&$sdk::Client, String> {
                let (config, region) = (self.config().await?, self.region().await?);
                Ok(self.clients.$name.get_or_init(|| {
                    let mut builder = $sdk::config::Builder::from(config).region(region)$(.interceptor($interceptor))?;
                    if let Some((_, url)) = self.scope.endpoints.iter().find(|(name, _)| $endpoints.contains(&name.as_str())) {
                        builder.set_endpoint_url(Some(url.clone()));
                    }
                    $sdk::Client::from_conf(builder.build())
                }))
            })+
        }
    };
}

clients! {
    ec2: aws_sdk_ec2 at ["ec2"], WholeXml;
    elb: aws_sdk_elasticloadbalancing at ["elasticloadbalancing"], WholeXml;
    elb_v2: aws_sdk_elasticloadbalancingv2 at ["elasticloadbalancing", "elasticloadbalancingv2"], WholeXml;
    iam: aws_sdk_iam at ["iam"], WholeXml;
    kms: aws_sdk_kms at ["kms"];
    service_quotas: aws_sdk_servicequotas at ["servicequotas"];
    sts: aws_sdk_sts at ["sts"], WholeXml;
}

impl Regional {
    pub fn new(scope: Scope, access: Access, signed_in: SignIn) -> Self {
        scope.endpoints.iter().for_each(|(_, url)| credentials::remember_user_info(url));
        Self { scope, access, signed_in, clients: Clients::default() }
    }

    pub fn in_region(&self, region: &str) -> Self {
        Self::new(Scope { region: region.into(), ..self.scope.clone() }, self.access.clone(), self.signed_in.clone())
    }

    async fn config(&self) -> Result<&SdkConfig, String> {
        // The region becomes part of a host name.
        if !is_region_name(&self.scope.region) {
            return Err("the region's name is malformed".into());
        }
        let open = || sign_in(&self.scope.region, self.access.secret.as_deref(), self.access.timeout);
        self.signed_in.get_or_init(open).await.as_ref().map_err(String::clone)
    }

    async fn region(&self) -> Result<Region, String> {
        self.config().await?;
        let name = self.region_name().ok_or("the input names no region; set placement.region or AWS_REGION")?;
        Ok(Region::new(name))
    }

    /// The input's region, or else the one that the sign-in found.
    pub fn region_name(&self) -> Option<String> {
        let own = Some(self.scope.region.clone()).filter(|region| !region.is_empty());
        own.or_else(|| Some(self.signed_in.get()?.as_ref().ok()?.region()?.to_string()))
    }

    /// `Ok(None)` when the service answers with the error code `absent`.
    pub async fn find<T, E, F>(
        &self,
        call: &str,
        absent: &str,
        send: impl Fn() -> F + Sync,
    ) -> Result<Option<T>, String>
    where
        F: Future<Output = Result<T, SdkError<E>>> + Send,
        E: ProvideErrorMetadata + std::error::Error + 'static,
    {
        retry(call, self.access.timeout, || async { interpret(send().await, absent) }).await
    }

    /// Reads every page. `split` gives a page's items and the token of the next.
    pub async fn list<P, T, E, F>(
        &self,
        call: &str,
        send: impl Fn(Option<String>) -> F + Sync,
        split: impl Fn(P) -> (Option<Vec<T>>, Option<String>),
    ) -> Result<Vec<T>, String>
    where
        F: Future<Output = Result<P, SdkError<E>>> + Send,
        E: ProvideErrorMetadata + std::error::Error + 'static,
    {
        let (mut items, mut tokens, mut token) = (Vec::new(), HashSet::new(), None);
        loop {
            let (page, next) = self.find(call, "", || send(token.clone())).await?.map(&split).unwrap_or_default();
            items.extend(page.unwrap_or_default());
            match next.filter(|next| !next.is_empty()) {
                None => return Ok(items),
                Some(next) if tokens.insert(next.clone()) && tokens.len() < MAX_PAGES => token = Some(next),
                Some(_) => return Err(format!("{call}: the page tokens go round in a loop")),
            }
        }
    }
}

/// `Ok(None)` for the error code by which the service says that there is no such thing.
fn interpret<T, E>(reply: Result<T, SdkError<E>>, absent: &str) -> Result<Option<T>, Failure>
where
    E: ProvideErrorMetadata + std::error::Error + 'static,
{
    let error = match reply {
        Ok(value) => return Ok(Some(value)),
        Err(error) => error,
    };
    let Some(response) = error.raw_response().filter(|response| !response.status().is_success()) else {
        return Err(Failure::from_transport(&error, TRUST));
    };
    let code = error.code().unwrap_or_default();
    // AWS gives most of these the status 400 or 503.
    let status = match code {
        _ if code == absent && !code.is_empty() => return Ok(None),
        _ if REFUSALS.iter().any(|refusal| code.starts_with(refusal)) => 401,
        _ if code.contains("AccessDenied") || code == "UnauthorizedOperation" => 403,
        _ if code.contains("Throttl") || ["RequestLimitExceeded", "TooManyRequestsException"].contains(&code) => 429,
        _ => response.status().as_u16(),
    };
    // A refusal's message may quote the signed request, session token and all.
    let detail = if [401, 403].contains(&status) {
        code.to_owned()
    } else {
        format!("{code} {}", error.message().unwrap_or_default())
    };
    Err(Failure::from_status(status, &detail, response.headers().get("retry-after")))
}

/// The SDK reads XML that stops half way as a shorter list, which would make things look absent.
#[derive(Debug)]
struct WholeXml;

impl Intercept for WholeXml {
    fn name(&self) -> &'static str {
        "WholeXml"
    }

    fn read_after_deserialization(
        &self,
        context: &AfterDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let response = context.response();
        let whole = |body: &[u8]| {
            body.ends_with(b"Response>") || body.ends_with(b"/>") && memchr::memchr_iter(b'<', body).count() <= 2
        };
        match response.body().bytes().map(<[u8]>::trim_ascii_end) {
            Some(body) if response.status().is_success() && !whole(body) => {
                Err("the reply is cut short, or is not AWS's".into())
            }
            _ => Ok(()),
        }
    }
}

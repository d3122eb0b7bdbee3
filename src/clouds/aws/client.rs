//! How AWS is asked: the clients of one region, paging, and the SDK's errors in shiftvet's terms.

use std::any::Any;
use std::collections::HashSet;
use std::error::Error;
use std::sync::{Arc, OnceLock};

use aws_config::{Region, SdkConfig};
use aws_sdk_ec2::config::interceptors::AfterDeserializationInterceptorContextRef;
use aws_sdk_ec2::config::{ConfigBag, Intercept, RuntimeComponents};
use aws_sdk_ec2::error::{BoxError, ErrorMetadata, ProvideErrorMetadata, SdkError};
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use futures::future::BoxFuture;
use tokio::sync::OnceCell;

use super::defaults::{home_region, is_region_name};
use super::sign_in::{TRUST, sign_in};
use crate::facts::{Access, Scope};
use crate::net::retry::{Failure, MAX_PAGES, retry};
use crate::yaml::credentials;

/// How the error codes for bad credentials start.
const BAD_CREDENTIALS: [&str; 7] = [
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

/// The clients of one region.
pub struct Regional {
    pub scope: Scope,
    access: Access,
    signed_in: SignIn,
    clients: Clients,
}

/// Declares a method for each service that gives its client, built on first use. The SDKs share no trait.
macro_rules! clients {
    ($($name:ident: $sdk:ident in $signed_for:ident at $endpoints:expr $(, $interceptor:expr)?;)+) => {
        #[derive(Default)]
        struct Clients {
            $($name: OnceLock<$sdk::Client>,)+
        }

        impl Regional {
            $(pub async fn $name(&self) -> Result<&$sdk::Client, String> {
                let config = self.config().await?;
                let region = self.$signed_for()?;
                Ok(self.clients.$name.get_or_init(|| {
                    let mut builder = $sdk::config::Builder::from(config).region(region)$(.interceptor($interceptor))?;
                    if let Some(url) = self.endpoint(&$endpoints) {
                        // The SDK refuses these switches beside an endpoint, which says as much by itself.
                        builder = builder.endpoint_url(url).use_fips(false).use_dual_stack(false);
                    }
                    $sdk::Client::from_conf(builder.build())
                }))
            })+
        }
    };
}

clients! {
    ec2: aws_sdk_ec2 in region at ["ec2"], WholeXml;
    elb: aws_sdk_elasticloadbalancing in region at ["elasticloadbalancing"], WholeXml;
    elb_v2: aws_sdk_elasticloadbalancingv2 in region at ["elasticloadbalancing", "elasticloadbalancingv2"], WholeXml;
    iam: aws_sdk_iam in iam_region at ["iam"], WholeXml;
    kms: aws_sdk_kms in region at ["kms"];
    route53: aws_sdk_route53 in route53_region at ["route53"], WholeXml;
    service_quotas: aws_sdk_servicequotas in region at ["servicequotas"];
    sts: aws_sdk_sts in region at ["sts"], WholeXml;
}

impl Regional {
    pub fn new(scope: Scope, access: Access, signed_in: SignIn) -> Self {
        for (_, url) in &scope.endpoints {
            credentials::remember_user_info(url);
        }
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
        let open = || sign_in(&self.scope.region, &self.access);
        self.signed_in.get_or_init(open).await.as_ref().map_err(String::clone)
    }

    fn region(&self) -> Result<Region, String> {
        let name = self.region_name().ok_or("the input names no region; set placement.region or AWS_REGION")?;
        Ok(Region::new(name))
    }

    /// A global service takes only requests that are signed for its own region, whatever the endpoint.
    fn iam_region(&self) -> Result<Region, String> {
        let region = self.region()?;
        Ok(home_region(region.as_ref()).map_or(region, Region::new))
    }

    fn route53_region(&self) -> Result<Region, String> {
        let region = self.iam_region()?;
        Ok(if region.as_ref().starts_with("cn-") { Region::new("cn-northwest-1") } else { region })
    }

    /// The input's region, or else the one that the sign-in found.
    pub fn region_name(&self) -> Option<String> {
        if !self.scope.region.is_empty() {
            return Some(self.scope.region.clone());
        }
        let config = self.signed_in.get()?.as_ref().ok()?;
        config.region().map(Region::to_string)
    }

    /// The input's own address for a service, which may go by several names.
    fn endpoint(&self, service_names: &[&str]) -> Option<&str> {
        let (_, url) = self.scope.endpoints.iter().find(|(name, _)| service_names.contains(&name.as_str()))?;
        Some(url)
    }

    /// `Ok(None)` when the service answers with `absent_code`.
    pub async fn find<T: Send + 'static, E: ServiceError, F: Request<T, E>>(
        &self,
        call: &str,
        absent_code: Option<&str>,
        send: impl Fn() -> F + Sync,
    ) -> Result<Option<T>, String> {
        let attempt = || erase_types(send(), |output| (output, None));
        match self.send_with_retries(call, absent_code, &attempt).await? {
            Some(reply) => Ok(Some(reply.into_content()?)),
            None => Ok(None),
        }
    }

    /// Reads every page. `send` takes a page's token, and `split` gives a page's items and the token of the next.
    pub async fn list<P: 'static, T: Send + 'static, E: ServiceError, F: Request<P, E>>(
        &self,
        call: &str,
        send: impl Fn(PageToken) -> F + Sync,
        split: fn(P) -> (Option<Vec<T>>, PageToken),
    ) -> Result<Vec<T>, String> {
        let attempt = |token| erase_types(send(token), split);
        let mut items = Vec::new();
        for page in self.read_pages(call, &attempt).await? {
            let page_items: Option<Vec<T>> = page.into_content()?;
            items.append(&mut page_items.unwrap_or_default());
        }
        Ok(items)
    }

    async fn read_pages(
        &self,
        call: &str,
        attempt: &(dyn Fn(PageToken) -> Attempt + Sync),
    ) -> Result<Vec<Reply>, String> {
        let mut pages = Vec::new();
        let mut seen_tokens = HashSet::new();
        let mut token = None;
        while let Some(mut page) = self.send_with_retries(call, None, &|| attempt(token.clone())).await? {
            let next_token = page.next_token.take().unwrap_or_default();
            pages.push(page);
            if next_token.is_empty() {
                break;
            }
            let is_new = seen_tokens.insert(next_token.clone());
            if !is_new || seen_tokens.len() >= MAX_PAGES {
                return Err(format!("{call}: the page tokens go round in a loop"));
            }
            token = Some(next_token);
        }
        Ok(pages)
    }

    async fn send_with_retries(
        &self,
        call: &str,
        absent_code: Option<&str>,
        attempt: &(dyn Fn() -> Attempt + Sync),
    ) -> Result<Option<Reply>, String> {
        retry(call, self.access.timeout, || async {
            match attempt().await {
                Ok(reply) => Ok(Some(reply)),
                Err(error) if error.code.is_some() && error.code.as_deref() == absent_code => Ok(None),
                Err(error) => Err(error.failure),
            }
        })
        .await
    }
}

/// The error type of one SDK call.
pub trait ServiceError: ProvideErrorMetadata + Error + 'static {}

impl<E: ProvideErrorMetadata + Error + 'static> ServiceError for E {}

/// What an SDK call's `send` returns.
pub trait Request<T, E>: Future<Output = Result<T, SdkError<E>>> + Send + 'static {}

impl<T, E, F: Future<Output = Result<T, SdkError<E>>> + Send + 'static> Request<T, E> for F {}

/// `None` before the first page, and after the last.
type PageToken = Option<String>;

/// Any call, on its way.
type Attempt = BoxFuture<'static, Result<Reply, CallError>>;

/// Every SDK call has types of its own. Without them, retrying and paging are compiled once and not for each call.
fn erase_types<T: 'static, C: Send + 'static, E: ServiceError>(
    request: impl Request<T, E>,
    split: fn(T) -> (C, PageToken),
) -> Attempt {
    Box::pin(async move {
        match request.await {
            Ok(output) => {
                let (content, next_token) = split(output);
                Ok(Reply { content: Box::new(content), next_token })
            }
            Err(error) => Err(CallError::new(&error, error.meta(), error.raw_response())),
        }
    })
}

struct Reply {
    content: Box<dyn Any + Send>,
    next_token: PageToken,
}

impl Reply {
    /// `C` is the type that [`erase_types`] put in.
    fn into_content<C: 'static>(self) -> Result<C, &'static str> {
        match self.content.downcast() {
            Ok(content) => Ok(*content),
            Err(_) => Err("the reply is to another call"),
        }
    }
}

struct CallError {
    /// The service's own, such as `NoSuchEntity`.
    code: Option<String>,
    failure: Failure,
}

impl CallError {
    fn new(error: &dyn Error, metadata: &ErrorMetadata, response: Option<&HttpResponse>) -> Self {
        let Some(response) = response.filter(|response| !response.status().is_success()) else {
            return Self { code: None, failure: Failure::from_transport(error, TRUST) };
        };
        let code = metadata.code().unwrap_or_default();
        let status = status_meant_by(code).unwrap_or(response.status().as_u16());
        // A refusal's message may quote the signed request, session token and all.
        let detail = match status {
            401 | 403 => code.to_owned(),
            _ => format!("{code} {}", metadata.message().unwrap_or_default()),
        };
        let failure = Failure::from_status(status, &detail, response.headers().get("retry-after"));
        Self { code: metadata.code().map(str::to_owned), failure }
    }
}

/// AWS gives most of these the status 400 or 503.
fn status_meant_by(code: &str) -> Option<u16> {
    if BAD_CREDENTIALS.iter().any(|prefix| code.starts_with(prefix)) {
        Some(401)
    } else if code.contains("AccessDenied") || code == "UnauthorizedOperation" {
        Some(403)
    } else if code.contains("Throttl") || ["RequestLimitExceeded", "TooManyRequestsException"].contains(&code) {
        Some(429)
    } else {
        None
    }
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
        if response.status().is_success()
            && let Some(body) = response.body().bytes()
            && !is_whole_xml(body)
        {
            return Err("the reply is cut short, or is not AWS's".into());
        }
        Ok(())
    }
}

/// The root element is named `…Response`. An empty one closes itself, and follows only the XML declaration.
fn is_whole_xml(body: &[u8]) -> bool {
    let body = body.trim_ascii_end();
    let is_empty_root = body.ends_with(b"/>") && memchr::memchr_iter(b'<', body).count() <= 2;
    body.ends_with(b"Response>") || is_empty_root
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_error_code_says_what_the_status_does_not() {
        assert_eq!(status_meant_by("ExpiredTokenException"), Some(401));
        assert_eq!(status_meant_by("UnauthorizedOperation"), Some(403));
        assert_eq!(status_meant_by("RequestLimitExceeded"), Some(429));
        assert_eq!(status_meant_by("InvalidParameterValue"), None);
    }

    #[test]
    fn xml_is_whole_only_if_its_root_is_closed() {
        assert!(is_whole_xml(b"<DescribeVpcsResponse><vpcSet/></DescribeVpcsResponse>\n"));
        assert!(is_whole_xml(b"<?xml version='1.0'?><DescribeVpcsResponse/>"));
        assert!(!is_whole_xml(b"<?xml version='1.0'?><DescribeVpcsResponse><vpcSet/>"));
        assert!(!is_whole_xml(b"<html>Sign in to the proxy</html>"));
    }
}

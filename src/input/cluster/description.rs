//! Asks a cluster about itself. Of Secrets, it asks for the metadata alone, and keeps the names.

use k8s_openapi::api::core::v1::Secret;
use kube::Client;
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, ListParams};
use serde_json::Value;

use crate::openshift::cluster::{CONFIG_GROUP, Secrets};

/// The Machine API's namespace has a few dozen.
const MOST_SECRETS: u32 = 1000;

pub async fn get_config(client: Client, (kind, name): (&str, &str)) -> kube::Result<Value> {
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(CONFIG_GROUP, "v1", kind));
    let object = Api::<DynamicObject>::all_with(client, &resource).get(name).await?;
    Ok(crate::yaml::credentials::hide_in_answer(object).map(|object| object.data).unwrap_or_default())
}

/// `None` if there are too many to be sure that one is missing.
pub async fn list_secrets(client: Client, namespace: &str) -> kube::Result<Option<Secrets>> {
    let page =
        Api::<Secret>::namespaced(client, namespace).list_metadata(&ListParams::default().limit(MOST_SECRETS)).await?;
    let is_whole = page.metadata.continue_.as_deref().is_none_or(str::is_empty);
    let names = page.items.into_iter().filter_map(|secret| secret.metadata.name).collect();
    Ok(is_whole.then(|| Secrets { namespace: namespace.to_owned(), names }))
}

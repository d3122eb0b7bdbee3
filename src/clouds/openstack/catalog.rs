//! Chooses each service's endpoint from Keystone's catalog.

use reqwest::Url;
use serde::Deserialize;

use super::clouds_yaml::settings::Settings;

pub const COMPUTE: &str = "compute";
pub const BLOCK_STORAGE: &str = "block-storage";
pub const IMAGE: &str = "image";
pub const NETWORK: &str = "network";

#[derive(Deserialize)]
pub struct ListedService {
    #[serde(rename = "type")]
    service_type: String,
    pub endpoints: Vec<Endpoint>,
}

#[derive(Deserialize)]
pub struct Endpoint {
    interface: String,
    region: Option<String>,
    region_id: Option<String>,
    pub url: String,
}

pub struct Catalog {
    services: Vec<ListedService>,
    interface: String,
    /// Empty if neither clouds.yaml nor the catalog names one.
    pub region: String,
    pub project_id: String,
}

impl Catalog {
    pub fn new(services: Vec<ListedService>, project_id: &str, settings: &Settings) -> Self {
        let interface = settings.interface.as_deref().or(settings.endpoint_type.as_deref()).unwrap_or("public");
        // Identity v2 spelled them `publicURL` and so on.
        let interface = interface.trim_end_matches("URL").to_owned();
        let first_region = endpoints(&services, COMPUTE, &interface).find_map(Endpoint::region);
        let region = settings.region_name.as_deref().or(first_region).unwrap_or_default().to_owned();
        Self { services, interface, region, project_id: project_id.to_owned() }
    }

    /// The service's URL with its API version, which catalogs give or leave out as they please.
    pub fn url(&self, service: &str) -> Result<Url, String> {
        let (service_types, version): (&[&str], String) = match service {
            COMPUTE => (&[COMPUTE], "v2.1".to_owned()),
            NETWORK => (&[NETWORK], "v2.0".to_owned()),
            IMAGE => (&[IMAGE], "v2".to_owned()),
            _ => (&["volumev3", BLOCK_STORAGE, "block-store", "volume"], format!("v3/{}", self.project_id)),
        };
        for service_type in service_types {
            for endpoint in endpoints(&self.services, service_type, &self.interface) {
                if endpoint.serves(&self.region)
                    && let Some(url) = with_version(&endpoint.url, &version)
                {
                    return Ok(url);
                }
            }
        }
        Err(format!("the catalog has no {} endpoint for {service} in region {:?}", self.interface, self.region))
    }
}

impl Endpoint {
    fn region(&self) -> Option<&str> {
        self.region.as_deref().or(self.region_id.as_deref())
    }

    /// An endpoint without a region serves them all.
    fn serves(&self, region: &str) -> bool {
        region.is_empty() || self.region().is_none_or(|own| own == region)
    }
}

fn endpoints<'a>(
    services: &'a [ListedService],
    service_type: &str,
    interface: &str,
) -> impl Iterator<Item = &'a Endpoint> {
    let of_type = services.iter().filter(move |service| service.service_type == service_type);
    of_type.flat_map(|service| &service.endpoints).filter(move |endpoint| endpoint.interface == interface)
}

fn with_version(listed_url: &str, version: &str) -> Option<Url> {
    let url = Url::parse(listed_url).ok()?;
    let is_version = |segment: &str| segment.strip_prefix('v').is_some_and(|rest| rest.starts_with(char::is_numeric));
    let has_version = url.path_segments()?.any(is_version);
    let base = url.as_str().trim_end_matches('/');
    if has_version { Url::parse(base).ok() } else { Url::parse(&format!("{base}/{version}")).ok() }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn catalog(settings: &Settings) -> Catalog {
        let services = json!([
            {"type": "compute", "endpoints": [
                {"interface": "internal", "region": "south", "url": "https://inside.test/v2.1/"},
                {"interface": "public", "region": "north", "url": "https://north.test"},
                {"interface": "public", "region_id": "south", "url": "https://south.test/v2/p1"},
            ]},
            {"type": "image", "endpoints": [
                {"interface": "public", "region": null, "url": "no URL"},
                {"interface": "public", "region": null, "url": "https://glance.test/"},
            ]},
            {"type": "volume", "endpoints": [{"interface": "public", "url": "https://cinder.test/v1/p1"}]},
            {"type": "volumev3", "endpoints": [{"interface": "public", "url": "https://cinder.test/volume"}]},
        ]);
        Catalog::new(serde_json::from_value(services).unwrap(), "p1", settings)
    }

    #[test]
    fn the_default_region_is_that_of_the_first_compute_endpoint_on_the_interface() {
        let public = catalog(&Settings::default());
        assert_eq!(public.region, "north");
        assert_eq!(public.url(COMPUTE).unwrap().as_str(), "https://north.test/v2.1");

        let internal = catalog(&Settings { endpoint_type: Some("internalURL".into()), ..Settings::default() });
        assert_eq!(internal.region, "south");
        assert_eq!(internal.url(COMPUTE).unwrap().as_str(), "https://inside.test/v2.1");
    }

    #[test]
    fn a_region_has_its_own_endpoints_and_those_without_one() {
        let south = catalog(&Settings { region_name: Some("south".into()), ..Settings::default() });
        assert_eq!(south.url(COMPUTE).unwrap().as_str(), "https://south.test/v2/p1");
        assert_eq!(south.url(IMAGE).unwrap().as_str(), "https://glance.test/v2");
        assert_eq!(
            south.url(NETWORK).unwrap_err(),
            "the catalog has no public endpoint for network in region \"south\""
        );
    }

    #[test]
    fn cinder_is_asked_by_its_newest_name_and_with_the_project() {
        let url = catalog(&Settings::default()).url(BLOCK_STORAGE).unwrap();
        assert_eq!(url.as_str(), "https://cinder.test/volume/v3/p1");
    }
}

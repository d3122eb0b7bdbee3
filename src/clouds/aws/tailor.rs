//! What a copied MachineSet needs on AWS.

use serde_json::json;

use super::Spec;
use super::provider_spec::MarketType;
use crate::error::Result;
use crate::provider::tailor::{Copy, Tailor};
use crate::yaml::edit::Edit;

impl Tailor for Spec {
    fn tailor(copy: &Copy<Self>) -> Result<Vec<Edit>> {
        let mut edits = Vec::new();
        // A reservation is for one type in one zone.
        if copy.as_spot || copy.has_new_type() || copy.has_new_zone() {
            edits.push(Edit::remove("capacityReservationId"));
            edits.extend(copy.spec.capacity_reservation_id.is_non_empty().then(|| Edit::remove("marketType")));
        }
        if copy.as_spot && copy.spec.spot_market_options.is_absent() {
            edits.extend([Edit::remove("marketType"), Edit::set("spotMarketOptions", json!({}))]);
        } else if copy.has_new_type() {
            edits.push(Edit::remove("spotMarketOptions.maxPrice"));
        }
        if let Some(architecture) = copy.new_architecture {
            let images = copy.stream.map(|stream| &stream.of(architecture)["images"]["aws"]["regions"]);
            let id = images.and_then(|images| images[copy.spec.region()]["image"].as_str());
            edits.push(Edit::set("ami", json!({"id": id.ok_or_else(|| copy.lacks_image(architecture))?})));
        }
        Ok(edits)
    }

    fn is_spot(&self) -> bool {
        self.market_type.value == MarketType::Spot || !self.spot_market_options.is_absent()
    }
}

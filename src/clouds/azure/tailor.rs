//! What a copied MachineSet needs on Azure.

use serde_json::{Value, json};

use super::Spec;
use super::defaults::short_name;
use super::plan::{Generation, published_image};
use crate::error::Result;
use crate::provider::tailor::{Copy, Tailor};
use crate::yaml::edit::Edit;

impl Tailor for Spec {
    fn tailor(copy: &Copy<Self>) -> Result<Vec<Edit>> {
        let mut edits = Vec::new();
        if copy.as_spot && copy.spec.spot_vm_options.is_absent() {
            edits.extend([Edit::set("spotVMOptions", json!({})), Edit::remove("capacityReservationGroupID")]);
        }
        let size = copy.facts.size(&copy.spec.vm_size);
        if copy.spec.accelerated_networking.value
            && size.and_then(|size| size.flag("AcceleratedNetworkingEnabled")) == Some(false)
        {
            edits.push(Edit::set("acceleratedNetworking", false));
        }
        if let Some(architecture) = copy.new_architecture {
            let published = copy.stream.and_then(|stream| published_image(stream, architecture, Generation::V2));
            let published = published.ok_or_else(|| copy.lacks_image(architecture))?;
            let mut image: Value =
                ["publisher", "offer", "sku", "version"].map(|key| (key, published[key].clone())).into_iter().collect();
            image["type"] = "MarketplaceNoPlan".into();
            edits.push(Edit::set("image", image));
        }
        Ok(edits)
    }

    fn zone_in_name(&self) -> String {
        format!("{}{}", short_name(&self.location), self.zone.value)
    }

    fn is_spot(&self) -> bool {
        !self.spot_vm_options.is_absent()
    }
}

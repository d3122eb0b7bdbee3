//! What a copied MachineSet needs on OpenStack.

use super::Spec;
use crate::error::{Result, refuse};
use crate::provider::tailor::{Copy, Tailor};
use crate::yaml::edit::Edit;

impl Tailor for Spec {
    fn tailor(copy: &Copy<Self>) -> Result<Vec<Edit>> {
        if copy.as_spot {
            refuse!("OpenStack has no spot machines; leave out --spot");
        }
        let (old_zone, new_zone) = (&copy.model.availability_zone, &copy.spec.availability_zone);
        let of_old_zone =
            copy.spec.server_group_name.strip_suffix(old_zone.as_str()).filter(|_| old_zone.is_non_empty());
        Ok(match of_old_zone.filter(|_| copy.has_new_zone()) {
            Some(stem) => {
                vec![Edit::set("serverGroupName", format!("{stem}{}", new_zone.value)), Edit::remove("serverGroupID")]
            }
            None => Vec::new(),
        })
    }

    fn take_place_of(&mut self, other: &Self) -> bool {
        let has_volume_zones = [&*self, other].iter().all(|spec| spec.root_volume.availability_zone.is_non_empty());
        if has_volume_zones {
            self.availability_zone = other.availability_zone.clone();
            self.root_volume.availability_zone = other.root_volume.availability_zone.clone();
        }
        has_volume_zones
    }
}

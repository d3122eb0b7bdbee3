//! What is asked of EC2 about zones, types, images and where instances run.

use std::collections::BTreeMap;

use aws_sdk_ec2::types::{LocationType, PlacementGroup, PlacementStrategy};

use super::{empty_reply, filter, pages, with_names};
use crate::clouds::aws::client::Regional;
use crate::clouds::aws::defaults;
use crate::clouds::aws::facts::{Image, InstanceType, Reservation, Zone};
use crate::clouds::aws::replies::{self, distinct};

impl Regional {
    /// A region that does not exist has no endpoint, so the partition's first is asked.
    pub(super) async fn regions(&self) -> Result<BTreeMap<String, bool>, String> {
        let other_region = defaults::home_region(&self.scope.region).filter(|first| *first != self.scope.region);
        let other_region = other_region.ok_or("there is no other region to ask")?;
        let request = self.in_region(other_region).ec2().await?.describe_regions().all_regions(true);
        let listed = self.list("ec2:DescribeRegions", |_| request.clone().send(), |page| (page.regions, None)).await?;
        let mut regions = BTreeMap::new();
        for region in listed {
            let is_enabled = region.opt_in_status() != Some(replies::NOT_OPTED_IN);
            if let Some(name) = region.region_name {
                regions.insert(name, is_enabled);
            }
        }
        Ok(regions)
    }

    pub(super) async fn zones(&self) -> Result<Vec<Zone>, String> {
        let request = self.ec2().await?.describe_availability_zones().all_availability_zones(true);
        let send = |_| request.clone().send();
        let listed = self.list("ec2:DescribeAvailabilityZones", send, |page| (page.availability_zones, None)).await?;
        Ok(distinct(listed.into_iter().map(replies::zone), |zone| &zone.name))
    }

    /// The named types, or all if none is named. A filter, unlike a list of names, does not fail on an unknown one.
    pub(super) async fn types(&self, names: Vec<String>) -> Result<BTreeMap<String, InstanceType>, String> {
        let ec2 = self.ec2().await?;
        let filters = if names.is_empty() { None } else { Some(vec![filter("instance-type", names)]) };
        let types = ec2.describe_instance_types().set_filters(filters.clone()).max_results(100);
        let offerings = ec2
            .describe_instance_type_offerings()
            .location_type(LocationType::AvailabilityZone)
            .set_filters(filters)
            .max_results(1000);
        let types = async { pages!(self, "ec2:DescribeInstanceTypes", types, instance_types) };
        let offerings = async { pages!(self, "ec2:DescribeInstanceTypeOfferings", offerings, instance_type_offerings) };
        // The Machine API's own credentials may read the types, and not the offerings.
        let (types, offerings) = futures::join!(types, offerings);
        Ok(replies::instance_types(types?, offerings))
    }

    pub(super) async fn images(&self, ids: Vec<String>) -> Result<BTreeMap<String, Image>, String> {
        // A deprecated image is left out by default, and launches all the same.
        let request = self.ec2().await?.describe_images().filters(filter("image-id", ids)).include_deprecated(true);
        let listed = pages!(self, "ec2:DescribeImages", request, images)?;
        Ok(listed.iter().filter_map(|image| Some((image.image_id.clone()?, replies::image(image)))).collect())
    }

    pub(super) async fn key_pairs(&self) -> Result<Vec<String>, String> {
        let ec2 = self.ec2().await?;
        let send = |_| ec2.describe_key_pairs().send();
        let listed = self.list("ec2:DescribeKeyPairs", send, |page| (page.key_pairs, None)).await?;
        Ok(replies::names(listed.into_iter().filter_map(|key_pair| key_pair.key_name).collect()))
    }

    pub(super) async fn allowed_images(&self) -> Result<String, String> {
        let (ec2, call) = (self.ec2().await?, "ec2:GetAllowedImagesSettings");
        let settings = self.find(call, None, || ec2.get_allowed_images_settings().send()).await?;
        settings.and_then(|settings| settings.state).ok_or_else(|| empty_reply(call))
    }

    pub(super) async fn placement_groups(&self) -> Result<(Vec<String>, BTreeMap<String, i32>), String> {
        let ec2 = self.ec2().await?;
        let send = |_| ec2.describe_placement_groups().send();
        let listed = self.list("ec2:DescribePlacementGroups", send, |page| (page.placement_groups, None)).await?;
        let partitions = |group: PlacementGroup| {
            let count = group.partition_count.filter(|_| group.strategy == Some(PlacementStrategy::Partition));
            Some((group.group_name?, count.unwrap_or(0)))
        };
        Ok(with_names(listed.into_iter().filter_map(partitions).collect()))
    }

    pub(super) async fn capacity_reservations(&self) -> Result<(Vec<String>, BTreeMap<String, Reservation>), String> {
        let request = self.ec2().await?.describe_capacity_reservations();
        let mut listed = pages!(self, "ec2:DescribeCapacityReservations", request, capacity_reservations)?;
        listed.retain(|reservation| !replies::has_ended(reservation));
        Ok(with_names(listed.into_iter().filter_map(replies::reservation).collect()))
    }

    /// The zone of each, and what it serves.
    pub(super) async fn hosts(&self) -> Result<(BTreeMap<String, String>, BTreeMap<String, String>), String> {
        let request = self.ec2().await?.describe_hosts();
        let mut listed = pages!(self, "ec2:DescribeHosts", request, hosts)?;
        listed.retain(|host| !replies::is_released(host));
        let types = listed.iter().filter_map(replies::host_type).collect();
        Ok((listed.into_iter().filter_map(|host| Some((host.host_id?, host.availability_zone?))).collect(), types))
    }

    pub(super) async fn running(&self) -> Result<replies::Running, String> {
        let states = filter("instance-state-name", vec!["pending".into(), "running".into()]);
        let request = self.ec2().await?.describe_instances().filters(states).max_results(1000);
        let listed = pages!(self, "ec2:DescribeInstances", request, reservations)?;
        Ok(replies::running(&listed))
    }
}

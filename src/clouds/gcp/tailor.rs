//! What a copied MachineSet needs on GCP.

use super::names::image_path;
use super::provider_spec::RestartPolicy;
use super::series::Series;
use super::{Spec, defaults};
use crate::error::Result;
use crate::provider::tailor::{Copy, Tailor};
use crate::yaml::edit::Edit;

impl Tailor for Spec {
    fn tailor(copy: &Copy<Self>) -> Result<Vec<Edit>> {
        let (spec, series) = (copy.spec, Series::of(&copy.spec.machine_type));
        let mut edits = Vec::new();
        // Only n1 takes GPUs that are listed.
        if series.name != "n1" {
            edits.push(Edit::remove("gpus"));
        }
        let becomes_spot = copy.as_spot && !spec.is_interruptible();
        if becomes_spot {
            let has_spot = copy.release >= defaults::SPOT_MACHINES;
            edits.push(if has_spot { Edit::set("provisioningModel", "Spot") } else { Edit::set("preemptible", true) });
            let always_restarts = spec.restart_policy.value == RestartPolicy::Always;
            edits.extend(always_restarts.then(|| Edit::remove("restartPolicy")));
        }
        if becomes_spot || series.has_gpus() {
            edits.push(Edit::set("onHostMaintenance", "Terminate"));
        }
        let Some((index, disk)) = spec.boot_disk() else { return Ok(edits) };
        if let Some(taken @ [first, ..]) = series.disk_types(copy.release)
            && disk.disk_type.is_non_empty()
            && !taken.contains(&disk.disk_type.as_str())
        {
            edits.push(Edit::set(format!("disks.{index}.type"), *first));
        }
        if let Some(architecture) = copy.new_architecture {
            let published = copy.stream.map(|stream| &stream.of(architecture)["images"]["gcp"]);
            let published = published.and_then(|image| image["project"].as_str().zip(image["name"].as_str()));
            let (project, name) = published.ok_or_else(|| copy.lacks_image(architecture))?;
            edits.push(Edit::set(format!("disks.{index}.image"), image_path(project, name)));
        }
        Ok(edits)
    }

    fn zone_in_name(&self) -> String {
        self.zone.rsplit('-').next().unwrap_or_default().to_owned()
    }

    fn is_spot(&self) -> bool {
        self.is_interruptible()
    }

    fn added_gpu(&self) -> Option<&str> {
        self.gpus.first().map(|gpu| gpu.model.as_str())
    }
}

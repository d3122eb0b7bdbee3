//! Tests through the real binary. They are one program, so that it is linked once.
//! Those marked `#[ignore]` need the lab's servers, or Helm and kustomize, and `.ci/run` runs them.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod autoscalers;
mod aws;
mod azure;
mod bootstrap;
#[cfg(feature = "cluster")]
mod cluster;
mod cpms;
mod examples;
mod fix;
mod gcp;
mod hive;
mod input;
mod install_config;
mod install_dir;
mod lab;
mod layers;
#[cfg(all(feature = "aws", feature = "azure", feature = "gcp", feature = "openstack"))]
mod live;
mod make;
mod manifests;
mod manual;
mod neighbours;
mod networking;
mod openstack;
mod own_cluster;
mod plan;
mod properties;
mod recorded;
mod releases;
mod reports;
mod repository;
mod secrets;
mod stuck;
mod support;
mod suppressions;
mod writing;

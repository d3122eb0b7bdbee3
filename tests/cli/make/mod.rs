//! `machineset`, `init` and `list`.

mod init;
mod list;
mod machineset;

const REGIONS: [(&str, &str); 4] =
    [("aws", "eu-west-1"), ("azure", "westeurope"), ("gcp", "europe-west4"), ("openstack", "north")];

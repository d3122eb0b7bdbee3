//! The manifests of running clusters, against the live clouds and the real API server.

use std::fs;

use super::{oc, sandbox, shared};
use crate::support::CLOUDS;

#[test]
#[ignore = "needs the lab"]
fn running_clusters_pass_here_and_at_the_api_server() {
    for cloud in CLOUDS {
        let sandbox = sandbox(&[cloud]);
        let text = fs::read_to_string(shared(format!("cases/cluster/{cloud}.yaml"))).unwrap();
        assert_eq!(sandbox.run_with(&["check", "-", "--format=json"], &text).exits(0).rules(), [""; 0], "{cloud}");
        oc(&sandbox, "apply --server-side --force-conflicts --dry-run=server --validate=strict -f -", &text).exits(0);
    }
}

//! What the API server and OpenShift's webhooks refuse, and what they let through, on any platform.

pub mod control_plane;
pub mod copies;
pub mod health_check;
pub mod machine;
mod watched_machines;
pub mod windows;

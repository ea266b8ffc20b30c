//! Serves field contracts as admission webhooks: AdmissionReview over HTTP/1.1 and TLS.
//!
//! [`serve`] answers the paths of [`lockstep_core::hosting::Route`], and learns of contracts and namespaces through a
//! [`lockstep_core::hosting::Cluster`]. A verdict is always an HTTP 200. Any other status means that there is no
//! verdict, and leaves the write to the webhook's failure policy.

mod admission;
mod answer;
mod body;
mod connection;
mod failure;
mod handler;
mod lanes;
mod limits;
mod metrics;
mod review;
mod server;
mod warnings;

pub use limits::Limits;
pub use metrics::Metrics;
pub use review::{Envelope, Review, ReviewError};
pub use server::{serve, serve_with_limits};

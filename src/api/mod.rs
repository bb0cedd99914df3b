//! The planning API as a caller sees it: the wire format, its errors and the HTTP client.

mod assumed;
mod client;
mod error;
mod wire;

pub use assumed::Export;
pub use client::{Client, Endpoint, EndpointError, http_builder, read_body};
pub use error::{Error, Refusal};
pub use wire::{
    ApplyRequest, ENVIRONMENT_HEADER, ErrorBody, PLAN_QUOTA_HEADER, PlanHead, PlanReply,
    PlanRequest, PlanStatus, SecretValue,
};

//! The planning API as a caller sees it: the wire format, its errors and the HTTP client.

mod assumed;
mod body;
mod client;
mod error;
mod wire;

pub use body::Body;
pub use client::{Client, Endpoint, EndpointError, http_builder, is_loopback};
pub use error::{Error, Refusal};
pub use wire::{
    ApplyRequest, ENVIRONMENT_HEADER, ErrorBody, Export, PLAN_QUOTA_HEADER, PlanHead, PlanReply,
    PlanRequest, PlanStatus, SecretValue,
};

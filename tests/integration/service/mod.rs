//! `keenauth serve` and `keenauth admin`.

mod admin;
mod apply;
mod clocked;
mod connections;
mod descriptions;
mod durability;
mod export;
pub mod fixtures;
mod hostile;
pub mod nested_secrets;
mod properties;
mod quotas;
mod secrets;
mod slow_clients;
mod specification;
mod wire;

//! The operator, on a real API server and the real service.

mod audit;
mod chaos;
mod crd_rules;
mod crds;
mod drift;
mod gitops;
mod identities;
mod limits;
mod main_job;
mod nulls;
mod process;
mod recovery;
mod restore;
mod rules;
pub mod scene;
mod secrets;
mod size;
mod sources;
mod superseding;
mod teams;

//! The operator, on a real API server and the real service.

mod audit;
mod chaos;
mod crd_rules;
mod crds;
mod drift;
mod fairness;
mod gitops;
mod identities;
mod isolation;
mod last_word;
mod limits;
mod main_job;
mod nulls;
mod odd_metadata;
mod outages;
mod output;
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
mod upgrade;

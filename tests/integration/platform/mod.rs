//! The chart, the GitOps contracts, monitoring and the docs.

mod argocd;
mod chart;
mod doc_commands;
mod doc_examples;
mod doc_links;
mod files;
mod helm_wait;
mod import_graph;
mod imports;
mod manifests;
mod markdown;
mod monitoring;
mod reference;
mod samples;
mod states;
mod test_bed;

//! Environments that differ from what we assume: what `keenauth doctor` says of them, and what the
//! operator and the command line do with them.

mod bench;
mod breakages;
mod changing_exports;
mod consequences;
mod doctor;
mod doctor_writing;
mod page;
mod unclear_replies;

//! The command lines.

mod config;
pub mod doctor;
mod formats;
mod input;
pub mod keenauth;
mod options;
pub mod plugin;
mod rotation;
mod service;
mod terminal;

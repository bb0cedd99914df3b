//! The command lines.

mod config;
mod formats;
mod input;
pub mod keenauth;
mod options;
pub mod plugin;
mod rotation;
mod service;
mod terminal;

//! `kubectl keenauth`, run by real kubectl as people who hold only the shipped roles.

mod adoption;
mod deciding;
mod docs;
mod following;
mod secrets;
mod showing;
mod team;
mod undoing;

//! A client that writes HTTP by hand, to be slower or ruder than a library would be.

use std::{
    io::{Read, Write},
    net::TcpStream,
    time::Duration,
};

use super::fixtures::PLANS;
use crate::support::Environment;

pub const SMALL_REQUEST: &str = r#"{"document":{"resources":[]}}"#;

pub struct Wire(pub TcpStream);

impl Wire {
    pub fn connect(environment: &Environment) -> Self {
        let stream = TcpStream::connect(environment.url.trim_start_matches("http://")).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        Self(stream)
    }

    /// Sends the headers of a plan request, with `framing` to say how long the body is.
    pub fn begin(environment: &Environment, framing: &str) -> Self {
        let (mut wire, key) = (Self::connect(environment), &environment.key);
        wire.send(format!(
            "POST {PLANS} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n\
             Connection: close\r\n{framing}\r\n\r\n"
        ));
        wire
    }

    /// Begins a plan request, and returns once the service waits for its body.
    pub fn hold(environment: &Environment, length: usize) -> Self {
        let framing = format!("Content-Length: {length}\r\nExpect: 100-continue");
        let (mut wire, mut answer) = (Self::begin(environment, &framing), [0; 25]);
        wire.0.read_exact(&mut answer).unwrap();
        assert_eq!(String::from_utf8_lossy(&answer), "HTTP/1.1 100 Continue\r\n\r\n");
        wire
    }

    /// Makes a call, and reads nothing of the reply but its status.
    pub fn stall(environment: &Environment, call: &str, body: &str) -> (Self, u16) {
        let (mut wire, key, length) = (Self::connect(environment), &environment.key, body.len());
        wire.send(format!(
            "{call} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n\
             Connection: close\r\nContent-Length: {length}\r\n\r\n{body}"
        ));
        let status = wire.status();
        (wire, status)
    }

    pub fn status(&mut self) -> u16 {
        let mut start = [0; "HTTP/1.1 200".len()];
        self.0.read_exact(&mut start).unwrap();
        String::from_utf8_lossy(&start[9..]).parse().unwrap()
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.write_all(bytes.as_ref()).unwrap();
    }

    /// Everything that the service sends before it closes the connection.
    pub fn rest(mut self) -> String {
        let mut text = String::new();
        self.0.read_to_string(&mut text).unwrap();
        text
    }
}

/// A valid plan request, padded with spaces.
pub fn padded(length: usize) -> String {
    SMALL_REQUEST.to_owned() + &" ".repeat(length - SMALL_REQUEST.len())
}

//! Reads a reply's body and parses it, within limits that hold whatever the other side sends.

use reqwest::Response;

use super::error::Error;
use crate::memory_budget::{LARGE_BYTES, Reservation, compute};

/// A plan holds a 10 MiB document up to three times (before, after and spec), and defaults can
/// make each five times as large.
const MAX_REPLY_BYTES: usize = 160 << 20;
/// Three times what a document may have. Parsed, a value takes up to twenty times its text.
const MAX_REPLY_VALUES: usize = 6_000_000;

/// A body, with its part of the memory budget.
#[derive(Debug, Default)]
pub struct Body {
    pub bytes: Vec<u8>,
    reservations: Vec<Reservation>,
}

impl Body {
    /// Stops as soon as it passes `limit` bytes.
    pub async fn read(mut response: Response, limit: usize) -> Result<Self, Error> {
        let too_large = || Error::Unreadable(format!("it is larger than {} MiB", limit >> 20));
        let announced = response.content_length().unwrap_or(0);
        if announced > limit as u64 {
            return Err(too_large());
        }
        let mut body = Self { bytes: Vec::with_capacity(announced as usize), ..Self::default() };
        while let Some(chunk) = response.chunk().await? {
            if body.bytes.len() + chunk.len() > limit {
                return Err(too_large());
            }
            body.push(&chunk)?;
        }
        Ok(body)
    }

    /// Each whole MiB needs a reservation, so a small body needs none.
    fn push(&mut self, chunk: &[u8]) -> Result<(), Error> {
        self.bytes.extend_from_slice(chunk);
        while self.reservations.len() < self.bytes.len() / LARGE_BYTES {
            let reservation = Reservation::try_for_reply(LARGE_BYTES).ok_or_else(|| {
                Error::Unreadable("other large replies take up the memory for it".into())
            })?;
            self.reservations.push(reservation);
        }
        Ok(())
    }
}

/// Reads a reply of JSON, and parses it off the async threads.
pub(super) async fn parse_reply<T: Send + 'static>(
    response: Response,
    parse: impl FnOnce(&[u8]) -> serde_json::Result<T> + Send + 'static,
) -> Result<T, Error> {
    let body = Body::read(response, MAX_REPLY_BYTES).await?;
    compute(body.bytes.len(), move || {
        // Named whole, so that the closure also holds the reservations.
        let body = body;
        if has_more_values(&body.bytes, MAX_REPLY_VALUES) {
            return Err(Error::Unreadable(format!("it has more than {MAX_REPLY_VALUES} values")));
        }
        // Only the place is given: serde's own message can quote the reply, and so a secret.
        parse(&body.bytes).map_err(|error| {
            let (line, column) = (error.line(), error.column());
            Error::Unreadable(format!(
                "it is not the expected JSON at line {line}, column {column}"
            ))
        })
    })
    .await
}

/// Counts what a value follows: a comma or an opening bracket, outside any string.
fn has_more_values(json: &[u8], limit: usize) -> bool {
    if json.len() <= 2 * limit {
        return false;
    }
    let mut values = 0;
    let mut in_string = false;
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => _ = bytes.next(),
            b',' | b'[' | b'{' if !in_string => values += 1,
            _ => {}
        }
        if values > limit {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_counted_and_the_text_of_a_string_is_not() {
        assert!(has_more_values(b"[0,0,0,0,0]", 4));
        assert!(has_more_values(b"[[[[[0]]]]]", 4));
        assert!(!has_more_values(br#"["\",,,,[[[{{{",0]"#, 4));
    }
}

//! Receives a request's body within the limits on size, time and capacity, and parses it.

use axum::body::{Body, HttpBody};
use http_body_util::BodyExt;
use tokio::time::timeout;

use crate::{
    document::{ReadBudget, ReadLimits, Value, read_request, suggestion},
    service::{
        Service,
        capacity::Slot,
        failure::{Failure, Reason},
        store::Caller,
        transfers::{Room, SMALL_BYTES},
    },
};

/// The largest document, and 1 MiB for white space.
const MAX_BYTES: usize = 11 << 20;
/// A request with a longer body is a large plan.
const LARGE_BYTES: usize = 1 << 20;

/// What a body needs is taken before it is read, so capacity bounds memory as well.
#[derive(Default)]
pub struct Received {
    bytes: Vec<u8>,
    /// For a large plan. Keep it until the plan is computed.
    slot: Option<Slot>,
    /// For a body that is neither small nor large.
    room: Option<Room>,
}

impl Received {
    fn make_room(
        &mut self,
        more: usize,
        service: &Service,
        caller: &Caller,
    ) -> Result<(), Failure> {
        let (total, environment) = (self.bytes.len().saturating_add(more), caller.environment.row);
        if total > MAX_BYTES {
            let message = "the body is larger than 11 MiB; send compact JSON, or plan fewer kinds";
            return Err(Reason::PayloadTooLarge.because(message));
        }
        if total > LARGE_BYTES && self.slot.is_none() {
            self.slot = Some(service.large_plans.take(environment, 1)?);
        }
        if total > SMALL_BYTES && self.slot.is_none() && self.room.is_none() {
            self.room = Some(service.transfers.reserve(environment, LARGE_BYTES)?);
        }
        self.bytes.reserve(more);
        Ok(())
    }

    /// Gives back the body's room, which its reply may need.
    pub fn into_parts(self) -> (Vec<u8>, Option<Slot>) {
        (self.bytes, self.slot)
    }
}

pub async fn receive(
    service: &Service,
    caller: &Caller,
    mut body: Body,
) -> Result<Received, Failure> {
    let mut received = Received::default();
    let announced = body.size_hint().lower().try_into().unwrap_or(usize::MAX);
    received.make_room(announced, service, caller)?;
    let read = async {
        while let Some(frame) = body.frame().await {
            let frame =
                frame.map_err(|_| Reason::MalformedRequest.because("the body broke off"))?;
            if let Some(chunk) = frame.data_ref() {
                received.make_room(chunk.len(), service, caller)?;
                received.bytes.extend_from_slice(chunk);
            }
        }
        Ok::<_, Failure>(())
    };
    let late = |_| Reason::RequestTimeout.because("the body did not arrive in time");
    timeout(service.options.client_timeout, read).await.map_err(late)??;
    Ok(received)
}

/// A JSON object with no fields but these.
pub fn parse(bytes: Vec<u8>, fields: &[&str]) -> Result<Value, Failure> {
    let malformed = |cause| Reason::MalformedRequest.because(format!("the body is not {cause}"));
    let text = String::from_utf8(bytes).map_err(|error| {
        malformed(format!("UTF-8 at byte {}", error.utf8_error().valid_up_to()))
    })?;
    // PowerShell puts a byte order mark in front of what it saves.
    let text = text.trim_start_matches('\u{feff}');
    let mut budget = ReadBudget::new(ReadLimits::FULL);
    let request = read_request(text, &mut budget).map_err(|error| match budget.excess() {
        Some(excess) => Reason::ConfigDocumentTooLarge.because(excess.to_string()),
        None => malformed(format!("valid JSON: {error}")),
    })?;
    if request.as_object().is_none() {
        return Err(malformed(format!("a JSON object but {}", request.type_name())));
    }
    if let Some((name, _)) = request.members().find(|(name, _)| !fields.contains(name)) {
        let (known, hint) = (fields.join("` and `"), suggestion(name, fields.iter().copied()));
        // Any other name may be a secret in the wrong place.
        let is_word = name.len() <= 16 && name.bytes().all(|b| b.is_ascii_lowercase() || b == b'_');
        let field = if is_word { format!("the field `{name}`") } else { "another field".into() };
        let message = format!("the body takes only `{known}`, and has {field}{hint}");
        return Err(Reason::UnknownField.because(message));
    }
    Ok(request)
}

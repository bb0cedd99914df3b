//! Reads an environment's export, of as many kinds as the key may read.

use std::sync::Arc;

use super::{Snapshot, ignored::IgnoredFields, rate_limit::Lane};
use crate::{
    api::{Client, Error, Export},
    crd::Claim,
    document::Kind,
    memory_budget::compute,
    operator::{claims::changed_claims, runtime::Metrics},
};

/// An export that differs from the one before it.
pub(super) struct NewExport {
    pub snapshot: Arc<Snapshot>,
    pub changed_claims: Vec<Claim>,
}

pub(super) struct ExportReader {
    client: Client,
    metrics: Arc<Metrics>,
    /// For an export that does not give the environment's id. The last that was given stands.
    fallback_id: String,
    last: Option<Arc<Snapshot>>,
    etag: Option<String>,
    /// The kinds that the key may read, once it has been refused the whole export.
    readable: Option<Vec<Kind>>,
    ignored: IgnoredFields,
}

impl ExportReader {
    pub fn new(client: Client, metrics: Arc<Metrics>, fallback_id: String) -> Self {
        Self {
            client,
            metrics,
            fallback_id,
            last: None,
            etag: None,
            readable: None,
            ignored: IgnoredFields::new(),
        }
    }

    /// The next read leaves these out.
    pub fn ignore(&mut self, fields: IgnoredFields) {
        if fields != self.ignored {
            self.ignored = fields;
            self.etag = None;
        }
    }

    pub fn last(&self) -> Option<&Arc<Snapshot>> {
        self.last.as_ref()
    }

    pub fn reads_only_some_kinds(&self) -> bool {
        self.readable.is_some()
    }

    /// The next read asks for every kind again, since the key may have been granted more.
    pub fn forget_readable_kinds(&mut self) {
        self.readable = None;
        self.etag = None;
    }

    /// `None` if the export is still the last one.
    pub async fn read(&mut self) -> Result<Option<NewExport>, Error> {
        let forbidden = match self.read_known_kinds().await {
            Err(error) if is_forbidden(&error) => error,
            result => return result,
        };
        let readable = self.find_readable_kinds().await?;
        if readable.is_empty() {
            return Err(forbidden);
        }
        self.readable = Some(readable);
        self.etag = None;
        self.read_known_kinds().await
    }

    async fn read_known_kinds(&mut self) -> Result<Option<NewExport>, Error> {
        let kinds = self.readable.as_deref().unwrap_or_default();
        let Some(export) = self.request(kinds, self.etag.as_deref()).await? else {
            return Ok(None);
        };
        let etag = export.etag.clone();
        let fallback_id = self.fallback_id.clone();
        let readable = self.readable.clone();
        let ignored = self.ignored.clone();
        let last = self.last.clone();
        let new = compute(export.bytes, move || {
            let snapshot = Snapshot::new(&export, &fallback_id, readable, ignored)
                .map_err(|problems| Error::Unreadable(problems.to_string()))?;
            let changed_claims = last.map_or(Vec::new(), |last| changed_claims(&last, &snapshot));
            Ok::<_, Error>(NewExport { snapshot: Arc::new(snapshot), changed_claims })
        });
        let new = new.await?;
        self.fallback_id = new.snapshot.environment_id.clone();
        self.last = Some(new.snapshot.clone());
        self.etag = etag;
        Ok(Some(new))
    }

    /// A 403 lists all that a call needs and not what the key lacks, so each kind is tried.
    async fn find_readable_kinds(&self) -> Result<Vec<Kind>, Error> {
        let mut readable = Vec::new();
        for kind in Kind::KNOWN {
            match self.request(std::slice::from_ref(kind), None).await {
                Ok(_) => readable.push(kind.clone()),
                Err(error) if is_forbidden(&error) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(readable)
    }

    async fn request(&self, kinds: &[Kind], etag: Option<&str>) -> Result<Option<Export>, Error> {
        let result = self.client.export(kinds, etag).await;
        let status = match &result {
            Ok(Some(_)) => Some(200),
            Ok(None) => Some(304),
            Err(error) => error.status(),
        };
        self.metrics.count_request(Lane::Export.name(), status);
        result
    }
}

fn is_forbidden(error: &Error) -> bool {
    error.status() == Some(403)
}

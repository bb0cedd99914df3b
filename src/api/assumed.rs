//! Every call whose form Keenauth does not document. `docs/assumptions.md` lists what is assumed.

use reqwest::{
    Method, Response, StatusCode,
    header::{ETAG, IF_NONE_MATCH},
};

use super::{
    ApplyRequest, Client, ENVIRONMENT_HEADER, Error, ErrorBody, Export, PLAN_QUOTA_HEADER,
    PlanReply, PlanStatus, body::parse_reply,
};
use crate::document::{Kind, Value};

/// The codes of a refused apply that we act on, each with our own words for it.
const APPLY_REFUSALS: [(&str, &str); 8] = [
    ("plan_stale", "the environment has changed since the plan was made"),
    ("plan_expired", "the plan has expired"),
    ("plan_already_applied", "the plan has been applied already"),
    ("secret_required", "a secret that the plan needs was not sent"),
    ("validation_failed", "a secret that was sent does not fit the plan"),
    ("unauthenticated", "the key is invalid or revoked"),
    ("insufficient_permissions", "the key may not apply this plan"),
    ("not_found", "the environment has no such plan"),
];

impl Client {
    /// `GET /v1/config-export`, of every kind if `kinds` is empty. `None` means that the export
    /// is still the one with `etag`.
    pub async fn export(
        &self,
        kinds: &[Kind],
        etag: Option<&str>,
    ) -> Result<Option<Export>, Error> {
        let mut request = self.request(Method::GET, &["config-export"]);
        if !kinds.is_empty() {
            let names: Vec<&str> = kinds.iter().map(Kind::as_str).collect();
            request = request.query(&[("kinds", names.join(","))]);
        }
        if let Some(etag) = etag {
            request = request.header(IF_NONE_MATCH, etag);
        }
        let response = self.send(request).await?;
        if etag.is_some() && response.status() == StatusCode::NOT_MODIFIED {
            return Ok(None);
        }
        let header = |name: &str| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
        let (etag, environment_id) = (header(ETAG.as_str()), header(ENVIRONMENT_HEADER));
        let has_plan_quota = header(PLAN_QUOTA_HEADER).as_deref() != Some("none");
        let parse = move |json: &[u8]| {
            let document = Value::from_json(json)?;
            Ok(Some(Export { document, bytes: json.len(), etag, environment_id, has_plan_quota }))
        };
        parse_reply(response, parse).await
    }

    /// An apply whose answer is left as it came, for checking what we assume of it. `None` is a
    /// success that is not a plan. A refusal may echo a secret, so send none that matters.
    pub async fn apply_as_answered(
        &self,
        id: &str,
        body: &ApplyRequest,
    ) -> Result<Option<PlanStatus>, Error> {
        let request = self.request(Method::POST, &["config-plans", id, "apply"]).json(body);
        status_in(self.send(request).await?).await
    }

    /// `GET /v1/config-plans/{id}`.
    pub async fn get_plan(&self, id: &str) -> Result<PlanReply, Error> {
        let response = self.send(self.request(Method::GET, &["config-plans", id])).await?;
        parse_reply(response, PlanReply::from_json).await
    }

    /// `POST /v1/config-plans/{id}/apply`. Any status but `Applied` means that it was only accepted.
    pub async fn apply(&self, id: &str, body: &ApplyRequest) -> Result<PlanStatus, Error> {
        let request = self.request(Method::POST, &["config-plans", id, "apply"]).json(body);
        let mut refusal = match self.send(request).await {
            Err(Error::Refused(refusal)) => refusal,
            other => return Ok(status_in(other?).await?.unwrap_or(PlanStatus::Unknown)),
        };
        let has_code = !refusal.body.code.is_empty();
        if body.has_hidden_values || !body.secrets.is_empty() {
            refusal.body = in_our_words(refusal.body);
        }
        let error = Error::Refused(refusal);
        if has_code || error.is_transient() || matches!(error.status(), Some(300..=399 | 401 | 403))
        {
            return Err(error);
        }
        // It may be a gateway's, behind which the apply went through.
        match self.get_plan(id).await.map(|reply| reply.status) {
            Ok(PlanStatus::Applied) => Ok(PlanStatus::Applied),
            Ok(_) => Err(error),
            Err(_) => Err(Error::Unanswered(format!("{error}, and the plan cannot be looked up"))),
        }
    }
}

/// `None` if the reply is not a plan.
async fn status_in(response: Response) -> Result<Option<PlanStatus>, Error> {
    parse_reply(response, |json: &[u8]| {
        Ok(PlanReply::from_json(json).ok().map(|reply| reply.status))
    })
    .await
}

/// A reply to an apply that involves secrets may echo one in any encoding, so none of its text is
/// kept but what we recognise.
fn in_our_words(reply: ErrorBody) -> ErrorBody {
    let known = APPLY_REFUSALS.iter().find(|(code, _)| *code == reply.code);
    let (code, message) =
        known.unwrap_or(&("", "its text is withheld, as the plan involves secrets"));
    let is_permission = |name: &String| {
        matches!(name.split_once(':'), Some((scope, "read" | "write"))
            if scope == "config" || Kind::from(scope).table().is_some())
    };
    ErrorBody {
        code: (*code).into(),
        message: (*message).into(),
        errors: Vec::new(),
        required_permissions: reply
            .required_permissions
            .into_iter()
            .filter(is_permission)
            .collect(),
    }
}

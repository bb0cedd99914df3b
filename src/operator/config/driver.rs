//! The loop of one config's reconcile. It has no I/O of its own, so the operator and the simulation
//! run the very same one.

use std::sync::Arc;

use jiff::Timestamp;

use super::{
    act::{Actor, AuditedApply, write_verdict},
    call::{Caller, QueuePlace},
    decide::{Call, Decision, Memory, Next, Observed, Rest, Write, decide, verdicts_without_plan},
    io::Io,
    observe::{Absent, Objects},
};
use crate::{
    cluster::{Loaded, ObjectKey, assemble::Unusable},
    crd::{Reason, names},
    operator::{
        cache::Edit,
        claims::rivals::awaited_references,
        runtime::{ApiError, Backoff},
    },
    plan::Digest,
};

/// Settling, renewing, applying and checking take about ten. More means a loop, which is slowed.
const PASSES: usize = 20;

/// When to reconcile again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Again {
    /// At the next wake-up, or else at this time.
    WhenWoken(Option<Timestamp>),
    /// At this time, and sooner only if the config is edited. A failed write causes wake-ups itself,
    /// and those must not cut its backoff short.
    NotBefore(Timestamp),
    /// The config is gone.
    Never,
}

#[derive(Debug)]
pub struct Reconciled {
    pub again: Again,
    /// What `Ready` says, if the reconcile came that far.
    pub reason: Option<Reason>,
}

/// Why a reconcile did not come to rest.
enum Interrupted {
    Api(ApiError),
    /// This replica may no longer work.
    Stopped,
    TooManyPasses,
}

impl From<ApiError> for Interrupted {
    fn from(error: ApiError) -> Self {
        Self::Api(error)
    }
}

/// A document as of one edit.
struct Reading {
    edit: Edit,
    document: Result<Loaded, Unusable>,
}

/// All that is kept of a config between its reconciles. Losing it never costs correctness.
pub struct Driver {
    key: ObjectKey,
    memory: Memory,
    /// A hash of what `memory` is about. When it changes, calls that came to nothing may now work.
    situation: Option<Digest>,
    /// Between reconciles only an invalid one is kept, which would take as long to refuse again.
    reading: Option<Box<Reading>>,
    /// The request to re-plan that has already lifted a pause.
    lifted_for: Option<String>,
    queue: QueuePlace,
    audited: AuditedApply,
    retries: Backoff,
    source_retries: Backoff,
}

impl Driver {
    pub fn new(key: ObjectKey) -> Self {
        Self {
            queue: QueuePlace::new(key.clone()),
            key,
            memory: Memory::default(),
            situation: None,
            reading: None,
            lifted_for: None,
            audited: AuditedApply::default(),
            retries: Backoff::default(),
            source_retries: Backoff::default(),
        }
    }

    pub async fn reconcile(&mut self, io: &impl Io) -> Reconciled {
        let result = self.run_passes(io).await;
        self.reading
            .take_if(|reading| matches!(reading.document, Ok(_) | Err(Unusable::Unavailable(_))));
        self.memory.forget_export();
        match result {
            Ok(reconciled) => {
                self.memory.forget_reply();
                self.retries.reset();
                reconciled
            }
            Err(interrupted) => Reconciled { again: self.retry(io, interrupted), reason: None },
        }
    }

    fn retry(&mut self, io: &impl Io, interrupted: Interrupted) -> Again {
        self.queue.leave(io);
        let at = io.now() + self.retries.next_wait();
        match interrupted {
            Interrupted::Api(ApiError::Outdated { .. }) | Interrupted::Stopped => {
                Again::WhenWoken(Some(at))
            }
            Interrupted::TooManyPasses => Again::NotBefore(at),
            Interrupted::Api(error) => {
                tracing::warn!("it failed, and is tried again at {at:.0}: {error}");
                Again::NotBefore(at)
            }
        }
    }

    async fn run_passes(&mut self, io: &impl Io) -> Result<Reconciled, Interrupted> {
        for _ in 0..PASSES {
            if let Some(reconciled) = self.pass(io).await? {
                return Ok(reconciled);
            }
        }
        Err(Interrupted::TooManyPasses)
    }

    /// Observes, decides and acts once. `None` means that another pass must follow.
    async fn pass(&mut self, io: &impl Io) -> Result<Option<Reconciled>, Interrupted> {
        if !io.may_work() && !self.memory.holds_reply() {
            return Err(Interrupted::Stopped);
        }
        io.clear_wakeup();
        let objects = Objects::of(&io.cache().read(), &self.key);
        let objects = match objects {
            Ok(objects) => objects,
            Err(absent) => return self.without_objects(io, absent).await.map(Some),
        };
        let seen = Arc::new(self.observe(io, &objects).await?);
        let decision = self.decide(io, &seen).await;
        let may_work = io.may_work();
        let holds_reply = self.memory.holds_reply();
        let mut actor = Actor::new(io, &seen, &mut self.memory, &mut self.audited);
        if !may_work {
            // An answer that has come is still stored, and nothing new is started.
            if holds_reply {
                actor.write_all(writes_without_a_call(decision)).await?;
            }
            return Err(Interrupted::Stopped);
        }
        actor.write_all(decision.writes).await?;
        match decision.next {
            Next::Call { call, meanwhile } => {
                let caller = Caller { actor, objects: &objects, queue: &mut self.queue };
                caller.call(call, meanwhile).await?;
                Ok(None)
            }
            Next::Rest(rest) => {
                let again = self.rest(io, &objects, &seen, rest);
                Ok(Some(Reconciled { again, reason: Some(decision.reason) }))
            }
        }
    }

    async fn without_objects(
        &mut self,
        io: &impl Io,
        absent: Absent,
    ) -> Result<Reconciled, Interrupted> {
        self.queue.leave(io);
        if let Absent::Connecting = absent {
            return Ok(Reconciled { again: Again::WhenWoken(None), reason: None });
        }
        let approvals = Vec::from_iter(io.cache().read().approvals_of(&self.key).cloned());
        for verdict in verdicts_without_plan(&approvals, io.now()) {
            write_verdict(io, verdict).await?;
        }
        Ok(Reconciled { again: Again::Never, reason: None })
    }

    async fn observe(&mut self, io: &impl Io, objects: &Objects) -> Result<Observed, ApiError> {
        let newest_approval = io.cache().read().newest_approval;
        let proof_after = if objects.has_approvals_to_count() { newest_approval } else { None };
        let proof = io.prove_admission(proof_after).await?;
        let mut document = None;
        if objects.is_served() {
            document = Some(self.document(io, objects).await);
            self.lift_outage_if_asked(io, objects);
        }
        self.start_afresh_if_changed(objects, document.as_ref());
        let mut seen =
            objects.observed(&io.cache().read(), document, proof, io.hash_key(), io.now());
        if let (Some(Ok(loaded)), Ok(export)) = (&seen.document, &seen.export)
            && self.memory.holds_refusal()
        {
            seen.awaited_references =
                awaited_references(io.cache(), &seen.config, &loaded.document, export);
        }
        Ok(seen)
    }

    async fn document(&mut self, io: &impl Io, objects: &Objects) -> Result<Loaded, Unusable> {
        if let Some(reading) = &self.reading
            && reading.edit == objects.edit
        {
            return reading.document.clone();
        }
        // Drop the old document first, to save memory.
        self.reading = None;
        let document = io.read_document(&objects.config).await;
        self.reading = Some(Box::new(Reading { edit: objects.edit, document: document.clone() }));
        document
    }

    /// A request to re-plan also tries an environment that has said that it is down.
    fn lift_outage_if_asked(&mut self, io: &impl Io, objects: &Objects) {
        let (Some(request), Some(connected)) =
            (objects.config.replan_request(), objects.connected())
        else {
            return;
        };
        if self.lifted_for.as_deref() == Some(request) {
            return;
        }
        self.lifted_for = Some(request.into());
        let was_paused = connected.rate_limit.lock().lift_outage(io.now());
        if was_paused {
            io.cache().edit(|cache, wakeups| cache.wake_users_of(&connected.rate_limit, wakeups));
        }
    }

    fn start_afresh_if_changed(
        &mut self,
        objects: &Objects,
        document: Option<&Result<Loaded, Unusable>>,
    ) {
        let Some(Ok(loaded)) = document else { return };
        let config = &objects.config;
        let requests =
            [names::REPLAN_ANNOTATION, names::ROTATE_ANNOTATION, names::SUSPEND_ANNOTATION];
        let situation = Digest::of_json(&(
            &config.metadata.uid,
            config.metadata.generation,
            requests.map(|name| config.annotation(name)),
            &loaded.parts,
            objects.connected().map(|connected| connected.edit),
        ));
        if self.situation.as_ref() != Some(&situation) {
            self.situation = Some(situation);
            self.memory.start_afresh();
        }
    }

    async fn decide(&self, io: &impl Io, seen: &Arc<Observed>) -> Decision {
        let (seen, memory, now) = (seen.clone(), self.memory.clone(), io.now());
        io.compute(seen.bytes(), move || decide(&seen, &memory, now)).await
    }

    fn rest(&mut self, io: &impl Io, objects: &Objects, seen: &Observed, rest: Rest) -> Again {
        match objects.connected() {
            Some(connected) if rest.waits_to_plan => self.queue.join(io, &connected.rate_limit),
            _ => self.queue.leave(io),
        }
        io.cache().edit(|cache, wakeups| {
            if rest.knows_claims {
                cache.mark_read(&self.key, objects.edit, wakeups);
            }
            // A new export and another config's claims wake configs by their stored claims, and ours
            // were not stored until now.
            if objects.export_has_changed(cache) || objects.peers_have_changed(seen, cache) {
                wakeups.configs.push(self.key.clone());
            }
        });
        // A watch reports a part that appears, but not a download that would now work.
        let read_again = if let Some(Err(Unusable::Unavailable(_))) = seen.document {
            Some(io.now() + self.source_retries.next_wait())
        } else {
            self.source_retries.reset();
            None
        };
        Again::WhenWoken(rest.wake.into_iter().chain(read_again).min())
    }
}

/// What is stored of a decision whose call is not going to be made.
fn writes_without_a_call(decision: Decision) -> Vec<Write> {
    let Decision { mut writes, next, .. } = decision;
    match next {
        Next::Call { call: Call::Apply(_), .. } => writes.clear(),
        Next::Call { meanwhile, .. } => writes.extend(meanwhile),
        Next::Rest(_) => {}
    }
    writes
}

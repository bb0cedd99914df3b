//! Asks the environment for a plan, and turns its reply into a KeenauthPlan or a remembered refusal.

use std::collections::BTreeSet;

use kube::ResourceExt;

use super::{Asked, Call, Flow, Outcome, Pass, PlanRequest, Survey, memory::Reply};
use crate::{
    api::{PlanReply, Refusal},
    cluster::{ObjectKey, preview, stored},
    crd::{Basis, Failure, KeenauthPlanSpec, Reason},
    document::{Problem, Value, limits, pointer},
    operator::{
        claims::index as ledger,
        conditions::{MESSAGE_BYTES, listed, one_line},
    },
    plan::{Action, Change, Changeset, Digest, Plan, Record},
};

impl Pass<'_> {
    pub(super) fn has_current_plan(&mut self, survey: &Survey) -> bool {
        !self.status.replanning
            && self.open.as_mut().is_some_and(|open| open.basis().inputs == survey.inputs)
    }

    /// The same inputs would get the same answer, and cost a plan.
    pub(super) fn unless_refused_before(&mut self, survey: &Survey) -> Flow {
        let keys = [survey.inputs.clone(), self.inputs_with_export(survey)];
        self.status.failure.take_if(|failure| !keys.contains(&failure.inputs));
        if let Some(Failure { reason, message, inputs }) = self.status.failure.clone() {
            let outcome =
                self.refuse(Reason::parse(&reason).unwrap_or(Reason::ApplyFailed), message);
            return Err(self.retried_blindly(outcome, survey, inputs != survey.inputs));
        }
        self.unless_rejected(survey, |it| it.inputs == survey.inputs)
    }

    fn unless_rejected(
        &mut self,
        survey: &Survey,
        is_it: impl Fn(&crate::crd::Rejected) -> bool,
    ) -> Flow {
        let Some(rejection) = self.status.rejections.iter_mut().find(|it| is_it(it)) else {
            return Ok(());
        };
        rejection.inputs = survey.inputs.clone();
        let rejection = rejection.clone();
        self.supersede("The document is back at changes that were rejected.");
        Err(self.rejected(&rejection.plan, &rejection.by, &rejection.comment))
    }

    /// For a refusal that any change in the environment may lift. A key that may not read every
    /// kind does not see every change, so then each drift interval counts as one.
    fn inputs_with_export(&self, survey: &Survey) -> Digest {
        let seconds = survey.environment.spec.drift_interval.0.as_secs().max(1);
        let period = survey.export.readable.as_ref().map(|_| self.now.as_second() / seconds);
        Digest::of_json(&(&survey.inputs, &survey.export.version, period))
    }

    fn retried_blindly(&self, outcome: Outcome, survey: &Survey, with_export: bool) -> Outcome {
        let is_blind = with_export && survey.export.readable.is_some();
        Outcome {
            until: is_blind.then(|| self.now + survey.environment.spec.drift_interval.0),
            ..outcome
        }
    }

    fn fail(&mut self, survey: &Survey, reason: Reason, message: String) -> Outcome {
        let with_export = matches!(reason, Reason::WaitingForReference | Reason::PruneRefused);
        let inputs =
            if with_export { self.inputs_with_export(survey) } else { survey.inputs.clone() };
        let message = one_line(&message, MESSAGE_BYTES);
        self.status.replanning = false;
        self.status.failure =
            Some(Failure { reason: reason.to_string(), message: message.clone(), inputs });
        let outcome = self.refuse(reason, message);
        self.retried_blindly(outcome, survey, with_export)
    }

    /// Goes on with an open plan that the environment has just made.
    pub(super) fn plan(&mut self, survey: &Survey) -> Flow {
        let (asked, answer) = match self.memory.reply.as_deref() {
            Some(Reply::Plan(asked, answer)) if asked.source == survey.source => (asked, answer),
            _ => return Err(self.ask(survey)),
        };
        let reply = match answer {
            Ok(reply) => reply,
            Err(refusal) => return Err(self.refused(survey, asked, refusal)),
        };
        let foreseen = changes(&reply.plan).eq(changes(&survey.estimate));
        let is_empty = changes(&reply.plan).next().is_none();
        // The export says what has drifted, what a delete would lose and what was confirmed.
        if !foreseen || is_empty || !survey.pruning.deleted.is_empty() {
            self.with_fresh_export()?;
        }
        // An empty plan that surprises us may be of a state that has come and gone since the export
        // was read. It would be taken as confirmed for good.
        let may_be_fleeting =
            is_empty && !foreseen && asked.export_version != survey.export.version;
        if may_be_fleeting || asked.inputs != survey.inputs && (!foreseen || is_empty) {
            return Err(self.ask(survey));
        }
        self.unless_trespassing(survey, asked, &reply.plan)?;
        self.status.replanning = false;
        self.offer(survey, reply, foreseen)
    }

    pub(super) fn ask(&mut self, survey: &Survey) -> Outcome {
        let hash = |text: &str| self.seen.hash_key.hash(&text);
        let changeset = Changeset::new(&survey.estimate, &survey.export.state, &hash);
        let spec =
            preview::of(&changeset, &survey.estimate.warnings, survey.estimate.summary.no_op);
        self.estimate = Some(preview::mirror(&spec));
        let (Ok(outcome) | Err(outcome)) = self.request(survey);
        outcome
    }

    fn request(&mut self, survey: &Survey) -> Flow<Outcome> {
        let (document, prune) =
            survey.pruning.request(survey.document, self.seen.config.spec.prune);
        let count = document.get("resources").map_or(0, |list| list.items().len());
        if survey.pruning.sends_spared()
            && (count > limits::RESOURCES || document.size() > limits::BYTES)
        {
            let message = "To spare what other configs manage, prune must send it along, and that \
                           passes 5,000 resources or 10 MiB. Delete by other means, or turn prune off.";
            return Err(self.fail(survey, Reason::PruneRefused, message.into()));
        }
        self.unless_held(&self.memory.pace(&survey.inputs, self.now))?;
        self.unless_held(&self.seen.holds.pace)?;
        self.unless_held(&self.seen.holds.plan).inspect_err(|_| self.waits_to_plan = true)?;
        if survey.pruning.sends_spared() {
            self.with_fresh_export()?;
        }
        let (source, inputs) = (survey.source.clone(), survey.inputs.clone());
        let asked = Asked { source, inputs, export_version: survey.export.version.clone() };
        self.call = Some(Call::Plan(PlanRequest { document, prune, asked }));
        Ok(Outcome::new(Reason::Planning, "The environment is planning. Nothing to do."))
    }

    fn refused(&mut self, survey: &Survey, asked: &Asked, refusal: &Refusal) -> Outcome {
        let problems = &refusal.body.errors;
        let waits = !problems.is_empty() && problems.iter().all(Problem::is_about_a_reference);
        if asked.inputs != survey.inputs || waits && asked.export_version != survey.export.version {
            return self.ask(survey);
        }
        let cause = match problems.is_empty() {
            true => refusal.to_string(),
            false => {
                listed(problems.iter().map(|it| with_resource(it, survey.document.written())), "; ")
            }
        };
        if waits {
            let next = "It is tried again when the environment changes. Apply the other resource first, or correct the document.";
            self.fail(
                survey,
                Reason::WaitingForReference,
                format!("A reference does not hold: {cause}. {next}"),
            )
        } else {
            self.fail(
                survey,
                Reason::InvalidDocument,
                format!("The environment refused the document: {cause}. Correct it."),
            )
        }
    }

    /// A plan may write only what the document names, and delete only what prune is sure of.
    fn unless_trespassing(&mut self, survey: &Survey, asked: &Asked, plan: &Plan) -> Flow {
        let allowed = |change: &&Change| match change.action {
            Action::Delete => survey.pruning.deletes(&change.kind, &change.key),
            Action::NoOp => true,
            Action::Create | Action::Update => {
                survey.document.get(&change.kind, &change.key).is_some()
            }
        };
        let Some(Change { kind, key, action, .. }) = plan.changes.iter().find(|it| !allowed(it))
        else {
            return Ok(());
        };
        if asked.export_version != survey.export.version {
            return Err(self.ask(survey));
        }
        let message = format!(
            "The environment's plan would {action} {kind}/{key}, which is not this config's, so it \
             was discarded. Turn prune off, or try again with `{}`.",
            self.replan_command()
        );
        Err(self.fail(survey, Reason::PruneRefused, message))
    }

    fn offer(&mut self, survey: &Survey, reply: &PlanReply, foreseen: bool) -> Flow {
        let (secret_writes, secrets) = survey.slots.writes(&reply.plan.warnings);
        let hash = |text: &str| self.seen.hash_key.hash(&text);
        let changeset =
            Changeset { secret_writes, ..Changeset::new(&reply.plan, &survey.export.state, &hash) };
        if changeset.is_empty() {
            self.status.confirmed = Some(survey.inputs.clone());
            return Err(self.in_sync(survey));
        }
        let intent = Digest::of_json(&(
            &survey.export.environment_id,
            Vec::from_iter(changes(&reply.plan)),
            Vec::from_iter(survey.slots.rotations()),
        ));
        let repeat = self.unless_looping(survey, &changeset, &intent)?;
        self.unless_rejected(survey, |it| it.intent == intent)?;
        let config = &self.seen.config;
        let mut record = Record {
            name: self.open.as_ref().map(|open| open.plan.name_any()).unwrap_or_default(),
            config_uid: config.uid().unwrap_or_default(),
            environment_id: survey.export.environment_id.clone(),
            prune: config.spec.prune,
            changeset,
        };
        if self.open.as_ref().is_some_and(|open| open.plan.spec.digest != record.digest()) {
            self.supersede("Planning again gave other content.");
        }
        let open = match &mut self.open {
            Some(renewed) => renewed,
            None => {
                let own = self.unfinished.iter().find(|it| it.uid() == self.memory.created_plan);
                let own = own.cloned().filter(|own| {
                    record.name = own.name_any();
                    record.digest() == own.spec.digest
                });
                if own.is_none() {
                    record.name = self.next_name();
                }
                let (spec, parts) = self.spec(survey, &record, &reply.plan);
                let draft = match own {
                    Some(own) => self.resume(&own, parts),
                    None => self.publish(spec, parts),
                };
                draft.basis().repeat = repeat;
                draft.basis().secrets = secrets;
                draft
            }
        };
        (open.status.id, open.status.expires_at) = (reply.id.clone(), Some(reply.expires_at));
        let (source, inputs) = (survey.source.clone(), survey.inputs.clone());
        *open.basis() = Basis { source, inputs, intent, foreseen, ..open.basis().clone() };
        self.review();
        Ok(())
    }

    /// Stops when an apply has changed nothing, or a difference is back after two. Any other
    /// difference just after an apply is taken for a change by hand. Returns whether this is one.
    fn unless_looping(
        &mut self,
        survey: &Survey,
        changeset: &Changeset,
        intent: &Digest,
    ) -> Flow<bool> {
        let untouched =
            self.forget_unchecked().filter(|it| it.inputs.as_ref() == Some(&survey.inputs));
        let Some(applied) = untouched else { return Ok(false) };
        // Another delete is no loop: a resource may have lost its owner meanwhile.
        let again = changeset
            .steps
            .iter()
            .filter(|it| it.action != Action::Delete || applied.intent == *intent);
        let places: Vec<_> = again
            .map(|step| match step.fields.is_empty() {
                true => format!("{} ({})", step.id(), step.action),
                false => format!(
                    "{} at {}",
                    step.id(),
                    listed(step.fields.iter().map(|it| &it.pointer), ", ")
                ),
            })
            .collect();
        if places.is_empty() || applied.intent != *intent && !applied.repeat {
            return Ok(!places.is_empty());
        }
        let message = format!(
            "The plan was applied, yet the environment still reports a change to {}. Write the \
             value as `keenauth config export` shows it, or try again with `{}`.",
            listed(places, "; "),
            self.replan_command()
        );
        Err(self.fail(survey, Reason::NotConverging, message))
    }

    fn spec(
        &self,
        survey: &Survey,
        record: &Record,
        plan: &Plan,
    ) -> (KeenauthPlanSpec, Vec<Vec<u8>>) {
        let steps = &record.changeset.steps;
        let written = steps.iter().filter(|step| step.action != Action::Delete).count();
        let unchanged = survey.document.resources().len().saturating_sub(written);
        let touched: BTreeSet<_> = steps.iter().map(|step| step.id().to_string()).collect();
        let kinds: BTreeSet<_> = steps.iter().map(|step| &step.kind).collect();
        let undone = survey.claims.drift.iter().filter(|claim| match ledger::kind_of(claim) {
            kind if kind.is_singleton() => kinds.contains(&kind),
            _ => touched.contains(*claim),
        });
        let stored::Packed { digest, stored, parts } = stored::pack(record);
        let spec = KeenauthPlanSpec {
            config: self.seen.config.name_any(),
            environment: ObjectKey::of(survey.environment).to_string(),
            revision: survey.revision.map(Into::into),
            undoes_drift: undone.take(preview::PLAN_ENTRIES).cloned().collect(),
            digest,
            stored,
            ..preview::of(&record.changeset, &plan.warnings, unchanged as u32)
        };
        (spec, parts)
    }
}

/// What a plan changes, without the versions that an export does not have.
fn changes(plan: &Plan) -> impl Iterator<Item = impl PartialEq + serde::Serialize> {
    let changed = plan.changes.iter().filter(|change| change.action != Action::NoOp);
    changed.map(|it| (&it.kind, &it.key, it.action, &it.fields, &it.spec))
}

/// A problem, after the name of the resource that its pointer is in.
fn with_resource(problem: &Problem, written: &Value) -> String {
    let named = || {
        let index =
            pointer::segments(problem.pointer.strip_prefix("/document/resources")?).next()?;
        let entry = written.get("resources")?.items().get(index.parse::<usize>().ok()?)?;
        Some(format!(
            "{}/{} at {problem}",
            entry.get("kind")?.as_str()?,
            entry.get("key")?.as_str()?
        ))
    };
    named().unwrap_or_else(|| problem.to_string())
}

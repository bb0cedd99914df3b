//! The task of one KeenauthEnvironment: it connects, reads the export once per drift interval, and
//! writes the object's status.

use std::sync::Arc;

use jiff::Timestamp;
use tracing::Instrument;

use super::{connect::connect, connection::Connection};
use crate::{
    cluster::{ObjectKey, Version},
    crd::{Class, KeenauthEnvironment, KeenauthEnvironmentStatus},
    operator::{
        cache::{Connected, Edit},
        conditions::Conditions,
        context::Context,
        runtime::{ApiError, Backoff, Urgency, Wakeup},
    },
};

pub async fn run(context: Arc<Context>, wakeup: Wakeup) {
    let mut task = Task {
        context: &context,
        key: &wakeup.key,
        connection: None,
        connect_backoff: Backoff::default(),
        report_backoff: Backoff::default(),
    };
    loop {
        let working = context.readiness.start_work().await;
        wakeup.take();
        let cached = context.cache.read().environment(&wakeup.key);
        let Some((environment, edit)) = cached else {
            task.disconnect();
            if wakeup.try_retire() {
                return;
            }
            continue;
        };
        let span = tracing::info_span!("reconcile", environment = %wakeup.key);
        let is_edited = || context.cache.read().environment_edit(&wakeup.key) != Some(edit);
        let wake = tokio::select! {
            wake = task.reconcile(&environment, edit).instrument(span) => wake,
            // A dead URL must not hold up its own correction.
            () = wakeup.until(is_edited) => continue,
        };
        drop(working);
        wakeup.wait(Some(wake)).await;
    }
}

struct Task<'a> {
    context: &'a Context,
    key: &'a ObjectKey,
    /// The last that worked, which may be for an earlier edit. It keeps the rate limit alive.
    connection: Option<Arc<Connection>>,
    connect_backoff: Backoff,
    report_backoff: Backoff,
}

impl Task<'_> {
    /// Returns when to reconcile again if nothing changes.
    async fn reconcile(&mut self, environment: &KeenauthEnvironment, edit: Edit) -> Timestamp {
        let next_read = match self.connection_for(environment, edit).await {
            Some(connection) => {
                if connection.export_due() <= Timestamp::now() {
                    connection.read_export().await.ok();
                }
                connection.export_due()
            }
            None => Timestamp::now() + self.connect_backoff.next_wait(),
        };
        let Err(error) = self.report().await else {
            self.report_backoff.reset();
            return next_read;
        };
        if !matches!(error, ApiError::Outdated { .. }) {
            tracing::warn!("cannot write the status: {error}");
        }
        next_read.min(Timestamp::now() + self.report_backoff.next_wait())
    }

    /// `None` if there can be none, which the configs are told.
    async fn connection_for(
        &mut self,
        environment: &KeenauthEnvironment,
        edit: Edit,
    ) -> Option<Arc<Connection>> {
        if let Some(connection) = &self.connection
            && connection.settings.edit == edit
        {
            return Some(connection.clone());
        }
        let connection = match connect(self.context, environment, edit).await {
            Ok(connection) => Arc::new(connection),
            Err(cause) => {
                let connected = Connected { edit, export: Err(cause), rate_limit: Arc::default() };
                let cache = &self.context.cache;
                cache.edit(|cache, wakeups| cache.set_connected(self.key, connected, &[], wakeups));
                return None;
            }
        };
        self.connect_backoff.reset();
        self.context.connections.write().insert(self.key.clone(), connection.clone());
        if let Some(earlier) = self.connection.replace(connection.clone())
            && earlier.settings.endpoint_hash != connection.settings.endpoint_hash
        {
            let rate_limit = connection.rate_limit();
            rate_limit.lock().lift_for_new_endpoint(Timestamp::now());
            self.context.cache.edit(|cache, wakeups| cache.wake_users_of(&rate_limit, wakeups));
        }
        // This first read also publishes a pause that is in force, which a later one waits out.
        connection.read_export().await.ok();
        Some(connection)
    }

    fn disconnect(&mut self) {
        self.context.connections.write().remove(self.key);
        if let Some(connection) = self.connection.take() {
            connection.leave_real_environment();
        }
    }

    async fn report(&self) -> Result<(), ApiError> {
        let Some((environment, status)) = self.new_status() else { return Ok(()) };
        let observed = Version::of(&*environment);
        let writer = &self.context.writer;
        let written = writer.replace_status::<KeenauthEnvironment>(
            self.key,
            observed,
            &status,
            Urgency::InTurn,
        );
        let version = written.await?;
        self.context.cache.status_written(&*environment, status, version);
        Ok(())
    }

    /// `None` if the stored status is right, or nothing is known yet of the last edit.
    fn new_status(&self) -> Option<(Arc<KeenauthEnvironment>, KeenauthEnvironmentStatus)> {
        let cache = self.context.cache.read();
        let (environment, _) = cache.environment(self.key)?;
        let stored = environment.status.clone().unwrap_or_default();
        let generation = environment.metadata.generation;
        let mut conditions = Conditions::new(&stored.conditions, generation, Timestamp::now());
        let mut status = stored.clone();
        match &cache.connected(self.key)?.export {
            Ok(export) => {
                conditions.set_ready(
                    Class::Ready,
                    "Connected",
                    "The environment answers to the key. Nothing to do.",
                );
                status.environment_id = Some(export.environment_id.clone());
                status.endpoint_hash =
                    Some(self.connection.as_ref()?.settings.endpoint_hash.clone());
                status.ignored_fields = export.ignored.iter().cloned().collect();
            }
            Err(cause) => conditions.ready(cause),
        }
        status.observed_generation = generation.unwrap_or_default();
        status.conditions = conditions.finish();
        (status != stored).then_some((environment, status))
    }
}

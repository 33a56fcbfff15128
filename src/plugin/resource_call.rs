//! One call about one resource type: unpacks the request, asks the engine and packs the reply.

use std::sync::Arc;

use futures_util::StreamExt;

use super::codec::{pack, unpack};
use super::diagnostics::{wire_diagnostics, wire_path};
use super::proto::diagnostic::Severity;
use super::{module, proto};
use crate::engine::{Call, DynResource, Error, Found, Object, Result};
use crate::model::{Value, json};

pub struct ResourceCall {
    pub resource: Arc<dyn DynResource>,
    pub call: Call,
}

impl ResourceCall {
    pub async fn validate(self, request: proto::ConfigRequest) -> Result<proto::DiagnosticsReply> {
        self.call
            .report(self.resource.check(&self.unpack(request.config)?));
        Ok(proto::DiagnosticsReply {
            diagnostics: self.diagnostics(),
        })
    }

    pub async fn validate_list(
        self,
        request: proto::ConfigRequest,
    ) -> Result<proto::DiagnosticsReply> {
        let block = self.resource.filter_schema();
        let diagnostics =
            crate::engine::validate(block, &unpack(block, request.config)?, |_, _| {});
        Ok(proto::DiagnosticsReply {
            diagnostics: wire_diagnostics(Some(block), diagnostics),
        })
    }

    pub async fn upgrade(self, request: proto::UpgradeRequest) -> Result<proto::ValueReply> {
        let stored = request.stored.unwrap_or_default().json;
        let state = self
            .resource
            .upgrade(&self.call, &request.type_name, request.version, &stored);
        Ok(proto::ValueReply {
            value: self.pack(&state.unwrap_or_default()),
            diagnostics: self.diagnostics(),
        })
    }

    pub async fn upgrade_identity(
        self,
        request: proto::UpgradeRequest,
    ) -> Result<proto::IdentityReply> {
        let stored = serde_json::from_slice(&request.stored.unwrap_or_default().json)
            .map_err(|error| Error::failed(format!("The stored identity is not JSON: {error}.")))?;
        let block = self.resource.identity_schema();
        let identity = proto::Identity {
            data: pack(block, &json::from_state(block, &stored)?),
        };
        Ok(proto::IdentityReply {
            identity: Some(identity),
            diagnostics: Vec::new(),
        })
    }

    pub async fn move_state(self, request: proto::MoveRequest) -> Result<proto::MoveReply> {
        let stored = request.source_state.unwrap_or_default().json;
        let state = self.resource.upgrade(
            &self.call,
            &request.source_type_name,
            request.source_version,
            &stored,
        );
        let state = state.unwrap_or_default();
        Ok(proto::MoveReply {
            state: self.pack(&state),
            identity: self.identity(&state),
            private: request.source_private,
            diagnostics: self.diagnostics(),
        })
    }

    pub async fn import(self, request: proto::ImportRequest) -> Result<proto::ImportReply> {
        let identity = unpack(
            self.resource.identity_schema(),
            request.identity.and_then(|identity| identity.data),
        )?;
        let imported = self
            .resource
            .import(&self.call, &request.id, &identity)
            .map(|object| proto::Imported {
                type_name: request.type_name,
                state: self.pack(&object.state),
                identity: self.identity(&object.state),
                private: object.private,
            });
        Ok(proto::ImportReply {
            imported: imported.into_iter().collect(),
            diagnostics: self.diagnostics(),
        })
    }

    pub async fn read(mut self, request: proto::ReadRequest) -> Result<proto::ReadReply> {
        self.call = module::on_behalf(self.call, request.provider_meta)?;
        let current = Object {
            state: self.unpack(request.state)?,
            private: request.private,
        };
        let Object { state, private } = self.resource.read(&self.call, current).await;
        Ok(proto::ReadReply {
            state: self.pack(&state),
            identity: self.identity(&state),
            private,
            diagnostics: self.diagnostics(),
        })
    }

    pub async fn plan(mut self, request: proto::PlanRequest) -> Result<proto::PlanReply> {
        self.call = module::on_behalf(self.call, request.provider_meta)?;
        let prior = Object {
            state: self.unpack(request.prior_state)?,
            private: request.prior_private,
        };
        let planned_identity = self.identity(&prior.state);
        let planned = self
            .resource
            .plan(&self.call, prior, &self.unpack(request.config)?)
            .await;
        Ok(proto::PlanReply {
            planned_state: self.pack(&planned.object.state),
            planned_private: planned.object.private,
            planned_identity,
            requires_replace: planned
                .replace
                .iter()
                .map(|path| wire_path(self.resource.schema(), path))
                .collect(),
            diagnostics: self.diagnostics(),
        })
    }

    pub async fn apply(mut self, request: proto::ApplyRequest) -> Result<proto::ApplyReply> {
        self.call = module::on_behalf(self.call, request.provider_meta)?;
        let (prior, config) = (
            self.unpack(request.prior_state)?,
            self.unpack(request.config)?,
        );
        let planned = Object {
            state: self.unpack(request.planned_state)?,
            private: request.planned_private,
        };
        let Object { state, private } = self
            .resource
            .apply(&self.call, prior, planned, &config)
            .await;
        Ok(proto::ApplyReply {
            state: self.pack(&state),
            identity: self.identity(&state),
            private,
            diagnostics: self.diagnostics(),
        })
    }

    pub async fn generate(self, request: proto::GenerateRequest) -> Result<proto::ValueReply> {
        let config = self.resource.generate_config(&self.unpack(request.state)?);
        Ok(proto::ValueReply {
            value: self.pack(&config),
            diagnostics: Vec::new(),
        })
    }

    /// The CLI stops reading at the limit, at an error, and at an event with no result. So warnings
    /// go with the first result, and errors after the last: a query with one is under its limit.
    pub async fn list(self, request: proto::ListRequest) -> Result<Vec<proto::ListEvent>> {
        let filter = unpack(self.resource.filter_schema(), request.config)?;
        let limit = usize::try_from(request.limit)
            .ok()
            .filter(|&limit| limit > 0)
            .unwrap_or(usize::MAX);
        let found = self
            .resource
            .list(&self.call, &filter, limit, request.include_object)
            .await;
        let event = |Found { name, state, .. }| proto::ListEvent {
            identity: self.identity(&state),
            display_name: name,
            object: request.include_object.then(|| self.pack(&state)).flatten(),
            diagnostics: Vec::new(),
        };
        let mut events: Vec<_> = found.map(event).collect().await;
        let mut diagnostics = wire_diagnostics(None, self.call.take_diagnostics());
        if let Some(first) = events.first_mut() {
            let is_warning = |it: &mut proto::Diagnostic| it.severity() == Severity::Warning;
            first.diagnostics = diagnostics.extract_if(.., is_warning).collect();
        }
        if !diagnostics.is_empty() {
            events.push(proto::ListEvent {
                diagnostics,
                ..Default::default()
            });
        }
        Ok(events)
    }

    fn unpack(&self, packed: Option<proto::Packed>) -> Result<Value> {
        unpack(self.resource.schema(), packed)
    }

    fn pack(&self, value: &Value) -> Option<proto::Packed> {
        pack(self.resource.schema(), value)
    }

    /// An identity is some of state's attributes, and packing picks those.
    fn identity(&self, state: &Value) -> Option<proto::Identity> {
        let exists = !state.get("id").is_null();
        exists.then(|| proto::Identity {
            data: pack(self.resource.identity_schema(), state),
        })
    }

    fn diagnostics(&self) -> Vec<proto::Diagnostic> {
        wire_diagnostics(Some(self.resource.schema()), self.call.take_diagnostics())
    }
}

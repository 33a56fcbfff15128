//! The gRPC service, which routes each call.

use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use parking_lot::{Mutex, MutexGuard};
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status};

use super::codec::{pack, unpack};
use super::diagnostics::wire_diagnostics;
use super::isolation::{Answer, Reply, isolated};
use super::proto::{self, Nothing};
use super::resource_call::ResourceCall;
use super::{action_call, module, schema};
use crate::engine::{
    self, Call, Catalog, Configuration, DataSourceType, DynAction, Error, Provider, Result,
};
use crate::model::Diagnostics;

pub struct Service {
    provider: Provider,
    session: Arc<Mutex<Session>>,
}

/// The calls that may reach a cloud. Without the provider's settings, they would fall back on the
/// environment, and might reach the wrong account. A connection that broke under a debugger comes
/// back without them.
const NEED_SETTINGS: [&str; 7] = [
    "ApplyResourceChange",
    "ImportResourceState",
    "InvokeAction",
    "ListResource",
    "PlanResourceChange",
    "ReadDataSource",
    "ReadResource",
];

/// Replaced at ConfigureProvider.
struct Session {
    catalog: Catalog,
    is_configured: bool,
    stop: CancellationToken,
}

impl Session {
    fn new(provider: Provider, configuration: Option<Configuration>) -> Result<Self> {
        Ok(Self {
            is_configured: configuration.is_some(),
            catalog: (provider.catalog)(&configuration.unwrap_or_default())?,
            stop: CancellationToken::new(),
        })
    }

    fn call(&self, rpc: &str) -> Result<Call> {
        if !self.is_configured && NEED_SETTINGS.contains(&rpc) {
            return Err(Error::failed(
                "The CLI has not sent the provider's settings on this connection. \
                 Run the command again.",
            ));
        }
        Ok(Call::new(self.stop.clone()))
    }
}

impl Service {
    pub fn new(provider: Provider) -> Result<Self> {
        let session = Session::new(provider, None)?;
        Ok(Self {
            provider,
            session: Arc::new(session.into()),
        })
    }

    fn session(&self) -> MutexGuard<'_, Session> {
        self.session.lock()
    }

    async fn on_resource<Q, T, F>(
        &self,
        rpc: &'static str,
        name: String,
        request: Request<Q>,
        work: fn(ResourceCall, Q) -> F,
    ) -> Answer<T>
    where
        Q: Send + 'static,
        T: Reply,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let (resource, call) = {
            let session = self.session();
            (
                session.catalog.resources.get(name.as_str()).cloned(),
                session.call(rpc),
            )
        };
        let resource = resource.ok_or_else(|| not_served(&name));
        isolated(rpc, name, async move {
            work(
                ResourceCall {
                    resource: resource?,
                    call: call?,
                },
                request.into_inner(),
            )
            .await
        })
        .await
    }

    fn data_source(&self, name: &str) -> Result<Arc<dyn DataSourceType>> {
        self.session()
            .catalog
            .data_sources
            .get(name)
            .cloned()
            .ok_or_else(|| not_served(name))
    }

    fn action(&self, name: &str) -> Result<Arc<dyn DynAction>> {
        let action = self.session().catalog.actions.get(name).cloned();
        action.ok_or_else(|| not_served(name))
    }
}

fn not_served(name: &str) -> Error {
    Error::failed(format!("This provider has no type {name}."))
}

#[tonic::async_trait]
impl proto::provider_server::Provider for Service {
    type ListResourceStream = BoxStream<'static, Result<proto::ListEvent, Status>>;
    type InvokeActionStream = action_call::Events;

    async fn get_metadata(&self, _: Request<Nothing>) -> Answer<proto::MetadataReply> {
        Ok(Response::new(schema::metadata(&self.session().catalog)))
    }

    /// There are none.
    async fn get_functions(&self, _: Request<Nothing>) -> Answer<Nothing> {
        Ok(Response::new(Nothing {}))
    }

    async fn get_provider_schema(&self, _: Request<Nothing>) -> Answer<proto::SchemaReply> {
        Ok(Response::new(schema::provider(
            (self.provider.settings)(),
            &self.session().catalog,
        )))
    }

    async fn get_resource_identity_schemas(
        &self,
        _: Request<Nothing>,
    ) -> Answer<proto::IdentitySchemasReply> {
        Ok(Response::new(schema::identities(&self.session().catalog)))
    }

    async fn validate_provider_config(
        &self,
        request: Request<proto::ValidateProviderRequest>,
    ) -> Answer<proto::ValidateProviderReply> {
        let block = (self.provider.settings)();
        isolated("ValidateProviderConfig", String::new(), async move {
            let diagnostics = engine::validate(
                block,
                &unpack(block, request.into_inner().config)?,
                |_, _| {},
            );
            Ok(proto::ValidateProviderReply {
                diagnostics: wire_diagnostics(Some(block), diagnostics),
            })
        })
        .await
    }

    async fn configure_provider(
        &self,
        request: Request<proto::ConfigureRequest>,
    ) -> Answer<proto::DiagnosticsReply> {
        let (provider, session) = (self.provider, self.session.clone());
        let proto::ConfigureRequest {
            cli_version,
            config,
        } = request.into_inner();
        isolated("ConfigureProvider", String::new(), async move {
            let configuration = Configuration {
                value: unpack((provider.settings)(), config)?,
                cli_version,
            };
            *session.lock() = Session::new(provider, Some(configuration))?;
            Ok(proto::DiagnosticsReply::default())
        })
        .await
    }

    async fn stop_provider(&self, _: Request<Nothing>) -> Answer<Nothing> {
        tracing::info!("Stopping: waits end now, and writes in flight finish.");
        self.session().stop.cancel();
        Ok(Response::new(Nothing {}))
    }

    async fn validate_data_resource_config(
        &self,
        request: Request<proto::ConfigRequest>,
    ) -> Answer<proto::DiagnosticsReply> {
        let proto::ConfigRequest { type_name, config } = request.into_inner();
        let source = self.data_source(&type_name);
        isolated("ValidateDataResourceConfig", type_name, async move {
            let source = source?;
            let diagnostics: Diagnostics = source.check(&unpack(source.schema(), config)?);
            Ok(proto::DiagnosticsReply {
                diagnostics: wire_diagnostics(Some(source.schema()), diagnostics),
            })
        })
        .await
    }

    async fn read_data_source(
        &self,
        request: Request<proto::DataSourceRequest>,
    ) -> Answer<proto::ValueReply> {
        let proto::DataSourceRequest {
            type_name,
            config,
            provider_meta,
        } = request.into_inner();
        let source = self.data_source(&type_name);
        let call = self.session().call("ReadDataSource");
        isolated("ReadDataSource", type_name, async move {
            let (source, call) = (source?, module::on_behalf(call?, provider_meta)?);
            let block = source.schema();
            let state = source
                .answer(&call, &unpack(block, config)?)
                .await
                .unwrap_or_default();
            let diagnostics = wire_diagnostics(Some(block), call.take_diagnostics());
            Ok(proto::ValueReply {
                value: pack(block, &state),
                diagnostics,
            })
        })
        .await
    }

    async fn validate_resource_config(
        &self,
        request: Request<proto::ConfigRequest>,
    ) -> Answer<proto::DiagnosticsReply> {
        let name = request.get_ref().type_name.clone();
        self.on_resource(
            "ValidateResourceConfig",
            name,
            request,
            ResourceCall::validate,
        )
        .await
    }

    async fn validate_list_resource_config(
        &self,
        request: Request<proto::ConfigRequest>,
    ) -> Answer<proto::DiagnosticsReply> {
        let name = request.get_ref().type_name.clone();
        self.on_resource(
            "ValidateListResourceConfig",
            name,
            request,
            ResourceCall::validate_list,
        )
        .await
    }

    async fn upgrade_resource_state(
        &self,
        request: Request<proto::UpgradeRequest>,
    ) -> Answer<proto::ValueReply> {
        let name = request.get_ref().type_name.clone();
        self.on_resource("UpgradeResourceState", name, request, ResourceCall::upgrade)
            .await
    }

    async fn upgrade_resource_identity(
        &self,
        request: Request<proto::UpgradeRequest>,
    ) -> Answer<proto::IdentityReply> {
        let name = request.get_ref().type_name.clone();
        self.on_resource(
            "UpgradeResourceIdentity",
            name,
            request,
            ResourceCall::upgrade_identity,
        )
        .await
    }

    async fn move_resource_state(
        &self,
        request: Request<proto::MoveRequest>,
    ) -> Answer<proto::MoveReply> {
        let name = request.get_ref().target_type_name.clone();
        self.on_resource("MoveResourceState", name, request, ResourceCall::move_state)
            .await
    }

    async fn import_resource_state(
        &self,
        request: Request<proto::ImportRequest>,
    ) -> Answer<proto::ImportReply> {
        let name = request.get_ref().type_name.clone();
        self.on_resource("ImportResourceState", name, request, ResourceCall::import)
            .await
    }

    async fn read_resource(
        &self,
        request: Request<proto::ReadRequest>,
    ) -> Answer<proto::ReadReply> {
        let name = request.get_ref().type_name.clone();
        self.on_resource("ReadResource", name, request, ResourceCall::read)
            .await
    }

    async fn plan_resource_change(
        &self,
        request: Request<proto::PlanRequest>,
    ) -> Answer<proto::PlanReply> {
        let name = request.get_ref().type_name.clone();
        self.on_resource("PlanResourceChange", name, request, ResourceCall::plan)
            .await
    }

    async fn apply_resource_change(
        &self,
        request: Request<proto::ApplyRequest>,
    ) -> Answer<proto::ApplyReply> {
        let name = request.get_ref().type_name.clone();
        self.on_resource("ApplyResourceChange", name, request, ResourceCall::apply)
            .await
    }

    async fn generate_resource_config(
        &self,
        request: Request<proto::GenerateRequest>,
    ) -> Answer<proto::ValueReply> {
        let name = request.get_ref().type_name.clone();
        self.on_resource(
            "GenerateResourceConfig",
            name,
            request,
            ResourceCall::generate,
        )
        .await
    }

    async fn list_resource(
        &self,
        request: Request<proto::ListRequest>,
    ) -> Answer<Self::ListResourceStream> {
        let name = request.get_ref().type_name.clone();
        let events = self
            .on_resource("ListResource", name, request, ResourceCall::list)
            .await?;
        Ok(events.map(|events| stream::iter(events).map(Ok).boxed()))
    }

    async fn validate_action_config(
        &self,
        request: Request<proto::ConfigRequest>,
    ) -> Answer<proto::DiagnosticsReply> {
        let action = self.action(&request.get_ref().type_name);
        action_call::check("ValidateActionConfig", action, request.into_inner()).await
    }

    async fn plan_action(
        &self,
        request: Request<proto::ConfigRequest>,
    ) -> Answer<proto::DiagnosticsReply> {
        let action = self.action(&request.get_ref().type_name);
        action_call::check("PlanAction", action, request.into_inner()).await
    }

    async fn invoke_action(
        &self,
        request: Request<proto::ConfigRequest>,
    ) -> Answer<Self::InvokeActionStream> {
        let action = self.action(&request.get_ref().type_name);
        let call = self.session().call("InvokeAction");
        let events = action_call::invoke(action, call, request.into_inner());
        Ok(Response::new(events))
    }
}

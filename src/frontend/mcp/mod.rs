//! The MCP server. A tool call is a command line, run in this process. Nothing outside this module is async.

mod resources;
mod subscriptions;
mod table;
mod tool;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::Duration;

use rmcp::model::*;
use rmcp::service::{RequestContext, ServerInitializeError, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::task::AbortHandle;

use self::resources::McpResource;
use self::subscriptions::ResourceWatch;
use self::tool::McpTool;
use crate::agents::trust::{self, ToolDefinition};
use crate::base::actor::Actor;
use crate::base::console::CapturedConsole;
use crate::base::diagnostics::LogLevel;
use crate::base::error::{Error, ErrorContext, Exit, Result};
use crate::base::process::Cancellation;
use crate::base::{diagnostics, process};
use crate::commands::{CommandOutput, CommandRunner};
use crate::workflow::Context;

const INSTRUCTIONS: &str = "Work here is planned as acceptance criteria, built, and then settled. cadence_status says what to \
    do now. A criterion settles when a test that carries its token, which cadence_draft_approve gives, runs, passes, and \
    fails without the change. Approving and settling need a grant that only the user can give.";

pub fn definitions(grammar: clap::Command) -> Result<Vec<ToolDefinition>> {
    Ok(tool::all(grammar)?.iter().map(McpTool::definition).collect())
}

/// Serves the protocol until standard input ends.
pub fn serve(dir: PathBuf, grammar: clap::Command, runner: CommandRunner) -> Result<()> {
    Actor::serve_an_agent();
    process::catch_interrupts()?;
    let server = McpServer(Arc::new(McpServerState {
        dir,
        runner,
        tools: tool::all(grammar)?,
        busy: RwLock::default(),
        subscriptions: Mutex::default(),
    }));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let runtime = runtime.doing(|| "could not start the server")?;
    let state = Arc::clone(&server.0);
    let served = runtime.block_on(async {
        let serving = tokio::spawn(async {
            match server.serve(rmcp::transport::stdio()).await {
                Ok(running) => running.waiting().await.map(drop).doing(|| "the server failed"),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(error).doing(|| "the client did not open a session"),
            }
        });
        while !serving.is_finished() {
            process::interrupted()?;
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        serving.await.doing(|| "the server failed")?
    });
    // The runtime is not awaited, because the thread that reads standard input may never return. Running
    // commands are interrupted and awaited, so that they end their own child processes.
    process::interrupt();
    runtime.shutdown_background();
    drop(state.busy.write());
    served
}

#[derive(Clone)]
struct McpServer(Arc<McpServerState>);

struct McpServerState {
    dir: PathBuf,
    runner: CommandRunner,
    tools: Vec<McpTool>,
    /// Each running command holds a read lock, so that shutdown can wait for them all with a write lock.
    busy: RwLock<()>,
    /// The task that watches each URI of `resources/subscribe`.
    subscriptions: Mutex<HashMap<String, AbortHandle>>,
}

type ToolReply<T> = Result<T, ErrorData>;
type McpRequest = RequestContext<RoleServer>;

fn internal_error(error: impl ToString) -> ErrorData {
    ErrorData::internal_error(error.to_string(), None)
}

fn nothing_at(uri: &str) -> ErrorData {
    ErrorData::resource_not_found(format!("there is nothing at {uri}"), None)
}

fn from_json<T: DeserializeOwned>(json: Value) -> ToolReply<T> {
    serde_json::from_value(json).map_err(internal_error)
}

impl McpServer {
    /// Runs `work` on another thread, because commands block and a settle must not keep a ping waiting.
    async fn run_blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&McpServerState) -> ToolReply<T> + Send + 'static,
    ) -> ToolReply<T> {
        let state = Arc::clone(&self.0);
        tokio::task::spawn_blocking(move || {
            let _busy = state.busy.read();
            work(&state)
        })
        .await
        .map_err(internal_error)?
    }
}

impl McpServerState {
    /// Does `work` for an answer that has no place for warnings.
    fn quietly<T>(&self, work: impl FnOnce(&Context) -> T) -> T {
        work(&Context { dir: self.dir.clone(), console: &CapturedConsole::default() })
    }

    fn subscriptions(&self) -> MutexGuard<'_, HashMap<String, AbortHandle>> {
        self.subscriptions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A broken config must not cost the client its tools. Each of them, `doctor` too, then reports the error.
    fn listed_tools(&self) -> Value {
        let project = self.quietly(|cx| cx.project_if_any());
        let lists_all = matches!(project, Ok(Some(project)) if project.config.mcp.all_tools);
        let listed = self.tools.iter().filter(|tool| lists_all || tool.is_listed_by_default());
        listed.map(McpTool::listing).collect()
    }

    fn call(&self, tool: &McpTool, arguments: &JsonObject) -> CallToolResult {
        let call = tool.call(arguments);
        let console = CapturedConsole::fed(call.as_ref().ok().and_then(|call| call.input.clone()));
        let cx = Context { dir: self.dir.clone(), console: &console };
        let outcome = call.and_then(|call| {
            process::interrupted()?;
            let definition = tool.definition();
            if definition.needs_a_grant() {
                trust::require(&cx.project()?, &definition)?;
                console.take();
            }
            Ok(((self.runner)(&cx, &Vec::from_iter(call.words.iter().map(String::as_str)))?, call.wants_json))
        });
        let mut shown = console.take();
        let (text, json, exit) = match outcome {
            Ok((CommandOutput { json, exit, .. }, true)) => (json.to_string(), Some(json), exit),
            Ok((CommandOutput { text, json, exit }, false)) => {
                shown.lines.extend(text.lines);
                (shown.plain(), Some(json), exit)
            }
            Err(error) => {
                shown.error(&error);
                (shown.plain(), None, error.exit)
            }
        };
        diagnostics::note(LogLevel::Info, "mcp", || format!("{} exited {}", tool.name(), exit as u8));
        let content = vec![ContentBlock::text(text)];
        let mut result = if exit == Exit::Success {
            CallToolResult::success(content)
        } else {
            CallToolResult::error(content)
        };
        result.structured_content = json;
        result
    }
}

/// Marks a result as not cacheable. Any command can change what a resource holds, and the config can change the
/// list of tools.
macro_rules! uncached {
    ($result:expr) => {
        $result.with_ttl_ms(0).with_cache_scope(CacheScope::Private)
    };
}

impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder()
                .enable_tools()
                .enable_resources()
                .enable_resources_subscribe()
                .enable_prompts()
                .build(),
        )
        .with_server_info(Implementation::new("cadence", env!("CARGO_PKG_VERSION")))
        .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: McpRequest,
    ) -> ToolReply<ListToolsResult> {
        let tools = self.run_blocking(|state| from_json(state.listed_tools())).await?;
        Ok(uncached!(ListToolsResult::with_all_items(tools)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: McpRequest,
    ) -> ToolReply<CallToolResponse> {
        let cancellation = Cancellation::default();
        let switch = cancellation.clone();
        let relay = tokio::spawn(async move {
            context.ct.cancelled().await;
            switch.cancel();
        });
        let call = self.run_blocking(move |state| {
            let tool = state.tools.iter().find(|tool| tool.name() == request.name);
            let tool = tool.ok_or_else(|| {
                ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None)
            })?;
            Ok(cancellation.apply_to(|| state.call(tool, &request.arguments.unwrap_or_default())).into())
        });
        let reply = call.await;
        relay.abort();
        reply
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: McpRequest,
    ) -> ToolReply<ListResourcesResult> {
        Ok(uncached!(ListResourcesResult::with_all_items(from_json(resources::fixed())?)))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: McpRequest,
    ) -> ToolReply<ListResourceTemplatesResult> {
        Ok(uncached!(ListResourceTemplatesResult::with_all_items(from_json(resources::templates())?)))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: McpRequest,
    ) -> ToolReply<ReadResourceResponse> {
        self.run_blocking(move |state| {
            let uri = request.uri;
            let resource = McpResource::at(&uri).ok_or_else(|| nothing_at(&uri))?;
            let content = state.quietly(|cx| resource.content(cx, state.runner));
            let text = content
                .map_err(|error: Error| internal_error(error.chain()))?
                .ok_or_else(|| nothing_at(&uri))?;
            let contents = ResourceContents::text(text, uri).with_mime_type(resource.media_type());
            Ok(uncached!(ReadResourceResult::new(vec![contents])).into())
        })
        .await
    }

    /// Subscribes a client of a revision before 2026-07-28.
    async fn subscribe(&self, request: SubscribeRequestParams, context: McpRequest) -> ToolReply<()> {
        let mut watch = ResourceWatch::start(self, std::slice::from_ref(&request.uri)).await?;
        let updated = ResourceUpdatedNotificationParam::new(request.uri.clone());
        // Either step fails only when the session is ending, and then there is nobody to tell.
        let task = tokio::spawn(async move {
            while watch.changes().await.is_ok() {
                if context.peer.notify_resource_updated(updated.clone()).await.is_err() {
                    break;
                }
            }
        });
        if let Some(earlier) = self.0.subscriptions().insert(request.uri, task.abort_handle()) {
            earlier.abort();
        }
        Ok(())
    }

    async fn unsubscribe(&self, request: UnsubscribeRequestParams, _: McpRequest) -> ToolReply<()> {
        if let Some(task) = self.0.subscriptions().remove(&request.uri) {
            task.abort();
        }
        Ok(())
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        let uris = requested.resource_subscriptions.iter().flatten();
        let known = uris.filter(|uri| McpResource::at(uri).is_some());
        Some(SubscriptionFilter::builder().resource_subscriptions(known).build())
    }

    /// Serves a subscription of the revision 2026-07-28, which lasts until its request is cancelled.
    async fn listen(&self, context: SubscriptionContext) -> ToolReply<()> {
        let uris = context.accepted().resource_subscriptions.clone().unwrap_or_default();
        let notifying = async {
            let mut watch = ResourceWatch::start(self, &uris).await?;
            // The subscription was acknowledged before that first read, so a change may have come in between.
            let mut changed = uris;
            loop {
                for uri in changed {
                    context.sink().notify_resource_updated(uri).await.map_err(internal_error)?;
                }
                changed = watch.changes().await?;
            }
        };
        context.request_context().ct.run_until_cancelled(notifying).await.unwrap_or(Ok(()))
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: McpRequest,
    ) -> ToolReply<ListPromptsResult> {
        Ok(uncached!(ListPromptsResult::with_all_items(from_json(resources::prompts())?)))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: McpRequest,
    ) -> ToolReply<GetPromptResponse> {
        let text = resources::prompt(&request.name, &request.arguments.unwrap_or_default());
        let text = text.map_err(|error| ErrorData::invalid_params(error.chain(), None))?;
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).into())
    }
}

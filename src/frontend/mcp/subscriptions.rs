//! Notices when a resource changes.
//!
//! Any process can change the loop or a job, and a job whose supervisor is killed changes without a write. So a
//! resource is read again at intervals, and compared.

use std::time::Duration;

use super::resources::McpResource;
use super::{McpServer, ToolReply};

const INTERVAL: Duration = Duration::from_millis(500);

/// What a read of a resource gave. An error counts as content, so that a client hears when one comes or goes.
type ResourceReading = Result<Option<String>, String>;

/// Some resources, each with its URI and with what it held when it was last read.
pub struct ResourceWatch {
    server: McpServer,
    watched: Vec<(String, McpResource, ResourceReading)>,
}

impl ResourceWatch {
    /// Reads the resources for the first time. It fails on a URI that names none.
    pub async fn start(server: &McpServer, uris: &[String]) -> ToolReply<Self> {
        let mut watched = Vec::new();
        for uri in uris {
            let resource = McpResource::at(uri).ok_or_else(|| super::nothing_at(uri))?;
            let reading = read(server, resource.clone()).await?;
            watched.push((uri.clone(), resource, reading));
        }
        Ok(Self { server: server.clone(), watched })
    }

    /// Waits until some of the resources have changed, and returns their URIs.
    pub async fn changes(&mut self) -> ToolReply<Vec<String>> {
        let mut changed = Vec::new();
        while changed.is_empty() {
            tokio::time::sleep(INTERVAL).await;
            for (uri, resource, last) in &mut self.watched {
                let now = read(&self.server, resource.clone()).await?;
                if now != *last {
                    *last = now;
                    changed.push(uri.clone());
                }
            }
        }
        Ok(changed)
    }
}

async fn read(server: &McpServer, resource: McpResource) -> ToolReply<ResourceReading> {
    server
        .run_blocking(move |state| {
            let content = state.quietly(|cx| resource.comparable_content(cx, state.runner));
            Ok(content.map_err(|error| error.chain()))
        })
        .await
}

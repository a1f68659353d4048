//! `hunkit mcp`: a workspace as a server on standard input and output.

use super::flags::{Limiting, Reading};
use super::io::{self, Trouble};
use super::{Exit, interrupt};
use crate::{DiskTree, Provider, Workspace};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The root folder [default: the agent's project folder, or else the working folder]
    #[arg(short = 'C', value_name = "DIR")]
    root: Option<PathBuf>,
    #[command(flatten)]
    limiting: Limiting,
    #[command(flatten)]
    reading: Reading,
}

struct Server(Mutex<Workspace<DiskTree>>);

fn typed<T: serde::de::DeserializeOwned>(value: Value) -> Result<T, ErrorData> {
    serde_json::from_value(value)
        .map_err(|error| ErrorData::internal_error(error.to_string(), None))
}

impl Server {
    fn workspace(&self) -> MutexGuard<'_, Workspace<DiskTree>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("hunkit", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        typed(self.workspace().tools(Provider::Mcp).into()).map(ListToolsResult::with_all_items)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = json!({"jsonrpc": "2.0", "id": 0, "method": "tools/call", "params": {"name": request.name, "arguments": request.arguments.unwrap_or_default()}});
        let answers = interrupt::deferring(|| self.workspace().handle(call.to_string().as_bytes()));
        let answer = answers
            .map_err(|refusal| refusal.to_string())
            .and_then(|mut answers| answers.pop().ok_or("there is no such tool".into()));
        typed::<CallToolResult>(
            answer.map_err(|why| ErrorData::invalid_params(why, None))?["result"].take(),
        )
        .map(Into::into)
    }
}

pub(super) fn run(args: &Args) -> Exit {
    let tree = io::open_root(
        &args
            .root
            .clone()
            .or_else(io::project_folder)
            .unwrap_or(".".into()),
    )?;
    let mut options = args.limiting.options(&args.reading)?;
    options.repair = options.dialect == crate::Dialect::Safe;
    let server = Server(Workspace::new(tree, options).into());
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .map_err(Trouble::about("cannot start the server"))?;
    runtime.block_on(async {
        let service = server
            .serve(rmcp::transport::stdio())
            .await
            .map_err(Trouble::about("no MCP client connected"))?;
        service
            .waiting()
            .await
            .map(|_| 0)
            .map_err(Trouble::about("the server stopped"))
    })
}

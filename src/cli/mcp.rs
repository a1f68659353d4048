//! `hunkit mcp`: a workspace as a server on standard input and output.

use super::flags::{Limiting, Reading};
use super::io::{self, Trouble};
use super::{Exit, interrupt};
use crate::{DiskTree, Provider, Workspace};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ClientJsonRpcMessage, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    ServerJsonRpcMessage,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};
use std::io::{BufRead, Write};
use std::path::PathBuf;
use std::sync::Arc;
use tokio::sync::{Mutex, mpsc};

const INSTRUCTIONS: &str = "These tools read and change the project's files. Paths are relative to its root. View a file before you \
    edit it, and view all of it before you replace it with `write`. A refused call changes nothing, and its answer says how to fix it. \
    After a `merge_conflict`, view the file again.";

#[derive(clap::Args)]
pub(super) struct Args {
    /// The root folder [default: the agent's project folder, or else the working folder]
    #[arg(short = 'C', value_name = "DIR")]
    root: Option<PathBuf>,
    /// Keep what the model has seen, the originals and the undo in this folder, so that a restart loses none
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    #[command(flatten)]
    limiting: Limiting,
    #[command(flatten)]
    reading: Reading,
}

/// The lock is fair, so calls run in the order in which they came.
struct Server(Arc<Mutex<Workspace<DiskTree>>>);

/// Standard input and output. The SDK's own transport drops a line that it cannot read, and the client waits for ever.
struct Lines(mpsc::Receiver<ClientJsonRpcMessage>);

fn send(message: &impl serde::Serialize) -> std::io::Result<()> {
    let mut out = std::io::stdout().lock();
    writeln!(out, "{}", serde_json::to_string(message)?).and_then(|()| out.flush())
}

/// The answer to a line that is no message. A notification gets none.
fn complaint(line: &[u8], error: &serde_json::Error) -> Option<Value> {
    #[derive(serde::Deserialize)]
    struct Envelope {
        id: Option<Value>,
        method: Option<String>,
    }
    let (id, code) = match serde_json::from_slice(line) {
        Ok(Envelope {
            id: None,
            method: Some(_),
        }) => return None,
        Ok(Envelope { id, .. }) => (id, rmcp::model::ErrorCode::INVALID_REQUEST),
        Err(_) => (None, rmcp::model::ErrorCode::PARSE_ERROR),
    };
    Some(
        json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": format!("cannot read the request: {error}")}}),
    )
}

impl Lines {
    fn open() -> Self {
        let (sender, receiver) = mpsc::channel(16);
        std::thread::spawn(move || {
            let lines = std::io::stdin().lock().split(b'\n').map_while(Result::ok);
            lines
                .filter(|line| !line.trim_ascii().is_empty())
                .all(
                    |line| match serde_json::from_slice(crate::text::without_bom(&line)) {
                        Ok(message) => sender.blocking_send(message).is_ok(),
                        Err(error) => {
                            complaint(&line, &error).is_none_or(|answer| send(&answer).is_ok())
                        }
                    },
                )
        });
        Self(receiver)
    }
}

impl rmcp::transport::Transport<RoleServer> for Lines {
    type Error = std::io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = std::io::Result<()>> + Send + 'static {
        std::future::ready(send(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.0.recv().await
    }

    async fn close(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

fn typed<T: serde::de::DeserializeOwned>(value: Value) -> Result<T, ErrorData> {
    serde_json::from_value(value)
        .map_err(|error| ErrorData::internal_error(error.to_string(), None))
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("hunkit", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        typed(self.0.lock().await.tools(Provider::Mcp).into()).map(ListToolsResult::with_all_items)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = json!({"jsonrpc": "2.0", "id": 0, "method": "tools/call", "params": {"name": request.name, "arguments": request.arguments.unwrap_or_default()}});
        let mut workspace = self.0.clone().lock_owned().await;
        // On a thread of its own, so that a cancellation is heard while the call waits for another writer.
        let handle = move || {
            interrupt::deferring(|| {
                workspace.handle_unless(call.to_string().as_bytes(), &|| context.ct.is_cancelled())
            })
        };
        let answers = tokio::task::spawn_blocking(handle)
            .await
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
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
    let root = args
        .root
        .clone()
        .or_else(io::project_folder)
        .unwrap_or(".".into());
    let tree = io::open_root(&root)?;
    // Desktop clients start a server in one of these two, whatever the project is.
    let real = root.canonicalize().ok();
    let is_too_wide = real.as_ref().is_some_and(|real| real.parent().is_none())
        || real == std::env::home_dir().and_then(|home| home.canonicalize().ok());
    if args.root.is_none() && is_too_wide {
        return Err(Trouble(
            "the root would be `/` or your home folder; name the project with `-C DIR`".into(),
        ));
    }
    let mut options = args.limiting.options(&args.reading)?;
    options.repair = options.dialect == crate::Dialect::Safe;
    let workspace = match &args.state {
        Some(state) => Workspace::with_state(tree, options, state)
            .map_err(|refusal| Trouble(refusal.to_string()))?,
        None => Workspace::new(tree, options),
    };
    let server = Server(Arc::new(workspace.into()));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .map_err(Trouble::about("cannot start the server"))?;
    runtime.block_on(async {
        let service = server
            .serve(Lines::open())
            .await
            .map_err(Trouble::about("no MCP client connected"))?;
        service
            .waiting()
            .await
            .map(|_| 0)
            .map_err(Trouble::about("the server stopped"))
    })
}

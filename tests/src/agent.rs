//! An agent: the official TypeScript client, talking to `shiponce mcp`.

use std::{
    io::Write,
    path::Path,
    process::{Command, Stdio},
    sync::atomic::{AtomicU64, Ordering},
};

use serde_json::{Value, json};

use crate::{Home, PATIENCE, Running, binary, within};

pub struct Agent {
    client: Running,
    calls: AtomicU64,
}

#[derive(Debug)]
pub struct Reply {
    pub is_error: bool,
    /// The structured result. It is null for an error that is only text.
    pub value: Value,
    pub text: String,
    pub progress: Vec<Value>,
    pub milliseconds: f64,
}

impl Agent {
    /// It may act on this folder, and below it.
    pub async fn start(home: &Home, folder: impl AsRef<Path>) -> Self {
        let mut command = Command::new("node");
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/agent-client/client.js"));
        command.arg(binary("shiponce")).arg("mcp").current_dir(folder);
        command.envs(home.environment.clone()).stdin(Stdio::piped());
        let agent = Self { client: Running::start(command), calls: AtomicU64::new(1) };
        agent.answer(0).await;
        agent
    }

    pub async fn tools(&self) -> Vec<Value> {
        self.answer(0).await["result"]["tools"].as_array().unwrap().clone()
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Reply {
        let id = self.calls.fetch_add(1, Ordering::Relaxed);
        let line = format!("{}\n", json!({ "id": id, "tool": tool, "arguments": arguments }));
        self.client.child.stdin.as_ref().unwrap().write_all(line.as_bytes()).unwrap();
        let answer = self.answer(id).await;
        let result = &answer["result"];
        assert!(result["rejected"].is_null(), "the client refused the reply: {answer}");
        Reply {
            is_error: result["isError"] == true,
            value: result["structuredContent"].clone(),
            text: result["content"][0]["text"].as_str().unwrap().into(),
            milliseconds: answer["took"].as_f64().unwrap(),
            progress: answer["progress"].as_array().unwrap().clone(),
        }
    }

    /// Asserts that the reply is not an error.
    pub async fn ask(&self, tool: &str, arguments: Value) -> Value {
        let reply = self.call(tool, arguments).await;
        assert!(!reply.is_error, "{tool}: {reply:#?}");
        reply.value
    }

    async fn answer(&self, id: u64) -> Value {
        let find = async || {
            let printed = self.client.so_far().stdout;
            printed
                .lines()
                .filter_map(|line| serde_json::from_str::<Value>(line).ok())
                .find(|it| it["id"] == id)
        };
        within(PATIENCE, find)
            .await
            .unwrap_or_else(|| panic!("no answer: {:#?}", self.client.so_far()))
    }
}

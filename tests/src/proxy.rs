//! A loopback proxy in front of a server, which counts requests and breaks links on demand.

use std::{
    io,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, copy, sink},
    net::{TcpListener, TcpStream},
    sync::watch,
    task::JoinSet,
};

use crate::{Port, Server};

/// What becomes of one request.
#[derive(Clone, Debug)]
pub enum Fault {
    None,
    /// The connection ends before the server hears anything.
    Reset,
    /// It is accepted, and never answered.
    Hang,
    /// This whole HTTP response is given in the server's place.
    Reply(String),
    /// The server acts, and its reply is lost.
    DropReply,
    /// The server gets it at once, and again after this long.
    Duplicate(Duration),
    Delay(Duration),
    /// The connection ends at once, and the server gets the request when the test says so.
    Late(watch::Receiver<bool>),
    /// The link breaks after this many bytes of the request's body.
    CutRequest(usize),
    /// The link breaks after this many bytes of the reply.
    CutReply(u64),
}

#[derive(Clone, Debug)]
pub struct Seen {
    /// As in "POST /v1/apps/…/publish".
    pub line: String,
    /// Of the head and of the body, as far as they were let through.
    pub bytes: usize,
}

type Rule = Box<dyn FnMut(&str) -> Fault + Send>;

struct State {
    rule: Rule,
    servers: Vec<String>,
    seen: Vec<Seen>,
    statuses: Vec<(String, u16)>,
}

pub struct Proxy {
    port: Port,
    state: Arc<Mutex<State>>,
    cuts: watch::Sender<()>,
    _task: JoinSet<()>,
}

impl Proxy {
    pub async fn before(server: &Server) -> Self {
        Self::before_all(&[server]).await
    }

    /// Each request goes to any one of the servers.
    pub async fn before_all(servers: &[&Server]) -> Self {
        let (port, cuts) = (Port::reserve(), watch::Sender::new(()));
        let listener = TcpListener::bind(port.address()).await.unwrap();
        let servers = servers.iter().map(|server| server.port.address()).collect();
        let rule = Box::new(|_: &str| Fault::None);
        let state =
            Arc::new(Mutex::new(State { rule, servers, seen: Vec::new(), statuses: Vec::new() }));
        let (shared, cutting, mut task) = (state.clone(), cuts.clone(), JoinSet::new());
        task.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                let (state, mut cut) = (shared.clone(), cutting.subscribe());
                while connections.try_join_next().is_some() {}
                connections.spawn(async move {
                    tokio::select! {
                        _ = relay(client, state) => {}
                        _ = cut.changed() => {}
                    }
                });
            }
        });
        Self { port, state, cuts, _task: task }
    }

    pub fn url(&self) -> String {
        self.port.url()
    }

    /// The rule is given each request's method and path.
    pub fn rule(&self, rule: impl FnMut(&str) -> Fault + Send + 'static) {
        self.state.lock().unwrap().rule = Box::new(rule);
    }

    /// The next request whose path ends so meets the fault, and all others pass.
    pub fn once(&self, ending: &'static str, fault: Fault) {
        let mut fault = Some(fault);
        self.rule(move |line| fault.take_if(|_| line.ends_with(ending)).unwrap_or(Fault::None));
    }

    /// Every request meets the fault, and open connections are cut.
    pub fn always(&self, fault: Fault) {
        self.rule(move |_| fault.clone());
        self.cut();
    }

    pub fn mend(&self) {
        self.rule(|_| Fault::None);
    }

    pub fn cut(&self) {
        self.cuts.send_replace(());
    }

    /// The requests so far whose paths end so, whatever became of them.
    pub fn seen(&self, ending: &str) -> Vec<Seen> {
        let state = self.state.lock().unwrap();
        state.seen.iter().filter(|seen| seen.line.ends_with(ending)).cloned().collect()
    }

    /// The statuses with which the server answered them.
    pub fn statuses(&self, ending: &str) -> Vec<u16> {
        let state = self.state.lock().unwrap();
        state.statuses.iter().filter(|(line, _)| line.ends_with(ending)).map(|it| it.1).collect()
    }
}

/// One request on each connection.
async fn relay(client: TcpStream, state: Arc<Mutex<State>>) -> io::Result<()> {
    client.set_nodelay(true)?;
    let (mut client, mut head) = (BufReader::new(client), String::new());
    while !head.ends_with("\r\n\r\n") {
        if client.read_line(&mut head).await? == 0 {
            return Ok(());
        }
    }
    let line = head.split(" HTTP/").next().unwrap_or_default().to_owned();
    let length = head
        .to_lowercase()
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    client.read_exact(&mut body).await?;
    let (fault, server) = {
        let mut state = state.lock().unwrap();
        let fault = (state.rule)(&line);
        if let Fault::CutRequest(bytes) = fault {
            body.truncate(bytes);
        }
        state.seen.push(Seen { line: line.clone(), bytes: head.len() + body.len() });
        (fault, fastrand::choice(&state.servers).unwrap().clone())
    };
    let request = [head.trim_end().as_bytes(), b"\r\nconnection: close\r\n\r\n", &body].concat();
    let send = async || {
        let mut server = TcpStream::connect(&server).await?;
        server.write_all(&request).await?;
        if matches!(fault, Fault::CutRequest(_)) {
            server.shutdown().await?;
        }
        let (mut server, mut status) = (BufReader::new(server), String::new());
        server.read_line(&mut status).await?;
        let code = status.split(' ').nth(1).and_then(|code| code.parse().ok());
        state.lock().unwrap().statuses.extend(code.map(|code| (line.clone(), code)));
        io::Result::Ok(io::Cursor::new(status).chain(server))
    };
    let limit = match fault.clone() {
        Fault::Reset => return Ok(()),
        Fault::Hang => return copy(&mut client, &mut sink()).await.map(drop),
        Fault::Reply(text) => return client.write_all(text.as_bytes()).await,
        Fault::DropReply | Fault::CutRequest(_) => return send().await.map(drop),
        Fault::Late(mut go) => {
            drop(client);
            let _ = go.wait_for(|go| *go).await;
            return send().await.map(drop);
        }
        Fault::Duplicate(after) => {
            let (server, request) = (server.clone(), request.clone());
            tokio::spawn(async move {
                tokio::time::sleep(after).await;
                let mut server = TcpStream::connect(server).await?;
                server.write_all(&request).await?;
                server.read_u8().await
            });
            u64::MAX
        }
        Fault::Delay(time) => {
            tokio::time::sleep(time).await;
            u64::MAX
        }
        Fault::CutReply(bytes) => bytes,
        Fault::None => u64::MAX,
    };
    let (mut reply, (mut from_client, mut to_client)) =
        (send().await?.take(limit), tokio::io::split(client));
    tokio::select! {
        copied = copy(&mut reply, &mut to_client) => copied.map(drop),
        hung_up = from_client.read_u8() => hung_up.map(drop),
    }
}

//! Waiting for an app to answer.

use std::{net::SocketAddr, time::Duration};

use hyper::{Request, StatusCode, header};
use hyper_util::rt::TokioIo;
use shiponce_protocol::{Code, Problem, Result};
use tokio::{
    net::TcpStream,
    time::{Instant, sleep, timeout},
};

use super::spec::Spec;
use crate::engine::{self, Engine, State};

/// How long an app may take to become healthy.
const PATIENCE: Duration = Duration::from_secs(120);
const ONE_ANSWER: Duration = Duration::from_secs(15);

#[derive(Clone, Copy)]
pub enum Expect<'a> {
    /// What the recipe asks for, from a request to this host name.
    Health {
        host: &'a str,
    },
    Anything,
}

/// Returns where the container listens, and its state at the start.
pub async fn wait(
    engine: &Engine,
    name: &str,
    spec: &Spec,
    expect: Expect<'_>,
) -> Result<(SocketAddr, State)> {
    let (address, state) = engine.listening(name, spec.port).await?;
    let address = address.ok_or_else(|| crashed(&state))?;
    tokio::select! {
        ended = engine.ended(name, &state) => return Err(crashed(&ended)),
        answered = until_healthy(address, spec, expect, PATIENCE) => answered?,
    }
    Ok((address, state))
}

async fn until_healthy(
    address: SocketAddr,
    spec: &Spec,
    expect: Expect<'_>,
    patience: Duration,
) -> Result<()> {
    let path = format!("/{}", spec.health.as_deref().unwrap_or_default().trim_start_matches('/'));
    let (host, first_bad_status) = match expect {
        Expect::Health { host } if spec.health.is_some() => (host, 400),
        Expect::Health { host } => (host, 500),
        Expect::Anything => ("localhost", u16::MAX),
    };
    // As a visitor's request would come, since apps refuse a host that they don't know.
    let request =
        Request::get(&path).header(header::HOST, host).header(header::CONNECTION, "close");
    let request = request.body(String::new()).map_err(|_| {
        let hint = "Set `health` under [container] in shiponce.toml to a path such as \"/healthz\"";
        Problem::new(
            Code::InvalidRecipe,
            format!("\"{path}\" is not a path that can be requested"),
            hint,
        )
    })?;
    let (began, mut last_status) = (Instant::now(), None);
    while began.elapsed() < patience {
        match timeout(ONE_ANSWER, ask(address, request.clone())).await.ok().flatten() {
            Some(status) if status.as_u16() < first_bad_status => return Ok(()),
            status => last_status = status.or(last_status),
        }
        sleep((began.elapsed() / 10).clamp(Duration::from_millis(20), Duration::from_secs(1)))
            .await;
    }
    let (port, seconds) = (spec.port, patience.as_secs());
    Err(match last_status {
        Some(status) => Problem::new(
            Code::StartFailed,
            format!("The app still answered {status} on {path} after {seconds} s"),
            "The log has its output. Mend the cause, or set `health` under [container] in shiponce.toml to another path",
        ),
        None => Problem::new(
            Code::StartFailed,
            format!("The app did not answer on port {port} within {seconds} s"),
            "Make it listen on 0.0.0.0, not on localhost, at the port in $PORT. Or set `port` under [container] in shiponce.toml",
        ),
    })
}

async fn ask(address: SocketAddr, request: Request<String>) -> Option<StatusCode> {
    let stream = TokioIo::new(TcpStream::connect(address).await.ok()?);
    let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await.ok()?;
    let _connection = tokio_util::task::AbortOnDropHandle::new(tokio::spawn(connection));
    Some(sender.send_request(request).await.ok()?.status())
}

/// Completes "The app …".
pub fn describe_end(state: &State) -> String {
    match state {
        State { exists: false, .. } => "was removed from the container engine".into(),
        State { running: true, .. } => "was restarted".into(),
        State { out_of_memory: true, .. } => "ran out of memory".into(),
        State { status, .. } => format!("exited with status {status}"),
    }
}

fn crashed(state: &State) -> Problem {
    Problem::new(
        Code::StartFailed,
        format!("The app {} before it answered", describe_end(state)),
        "The log has its output. It must keep running, and serve HTTP on $PORT. What is live has not changed",
    )
}

pub fn unstartable(error: bollard::errors::Error) -> Problem {
    Problem::new(
        Code::StartFailed,
        format!("The app can't be started: {}", engine::cause(&error)),
        "Check the Dockerfile's CMD or ENTRYPOINT. What is live has not changed",
    )
}

#[cfg(test)]
mod tests {
    use shiponce_protocol::{AppId, DeploymentId, Target};
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    /// An app that gives every request the same answer.
    async fn check(answer: &'static str, health: Option<&str>, patience: Duration) -> Result<()> {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(async move {
            while let Ok((mut stream, _)) = listener.accept().await {
                let _ = stream.read(&mut [0; 1024]).await;
                let _ = stream.write_all(answer.as_bytes()).await;
            }
        });
        let spec = Spec {
            app: AppId::random(),
            deployment: DeploymentId::random(),
            target: Target::Live,
            image: String::new(),
            port: 8080,
            health: health.map(String::from),
            volumes: Vec::new(),
        };
        until_healthy(address, &spec, Expect::Health { host: "api.localhost" }, patience).await
    }

    #[tokio::test]
    async fn api_with_no_home_page_is_healthy() {
        check("HTTP/1.1 404 Not Found\r\n\r\n", None, PATIENCE).await.unwrap();
    }

    #[tokio::test]
    async fn app_that_never_becomes_healthy_is_told_what_it_answered() {
        for (answer, health, expected) in [
            ("HTTP/1.1 404 Not Found\r\n\r\n", Some("/up"), "still answered 404 Not Found on /up"),
            ("HTTP/1.1 503 Service Unavailable\r\n\r\n", None, "still answered 503"),
            ("", None, "did not answer on port 8080"),
        ] {
            let problem = check(answer, health, Duration::from_millis(200)).await.unwrap_err();
            assert_eq!(problem.code, Code::StartFailed);
            assert!(problem.message.contains(expected), "{problem}");
        }
    }
}

//! Answers that Docker gives and Podman does not, from a stand-in that plays them in order.

use std::{convert::Infallible, path::Path, sync::Arc, time::Duration};

use bollard::models::SystemInfo;
use hyper::{Request, Response, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use serde_json::{Value, json};
use shiponce_protocol::{AppId, DeploymentId};

use super::{Engine, Sharing, names::Owner, sharing_of, volumes::top_folder};

/// Each answer is for a path with that ending, and the last for a path is repeated.
async fn docker(mut answers: Vec<(&'static str, u16, Value)>) -> Engine {
    answers.push(("/version", 200, json!({ "ApiVersion": "1.41" })));
    let answers = Arc::new(Mutex::new(answers));
    let answer = move |request: Request<_>| {
        let mut answers = answers.lock();
        let fits = |at: &usize| request.uri().path().ends_with(answers[*at].0);
        let (_, status, body) = match (0..answers.len()).filter(fits).collect::<Vec<_>>()[..] {
            [only] => answers[only].clone(),
            [first, ..] => answers.remove(first),
            [] => ("", 500, json!({ "message": request.uri().path() })),
        };
        let response = Response::builder().status(status).body(format!("{body}\n")).unwrap();
        std::future::ready(Ok::<_, Infallible>(response))
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let host = format!("tcp://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let service = service_fn(answer.clone());
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        }
    });
    Engine::connect(host).await.unwrap()
}

fn running(since: &str, port: Option<&str>) -> (&'static str, u16, Value) {
    let ports = json!({ "80/tcp": Vec::from_iter(port.map(|port| json!({ "HostPort": port }))) });
    let state = json!({ "Running": true, "StartedAt": since });
    ("/json", 200, json!({ "State": state, "NetworkSettings": { "Ports": ports } }))
}

#[tokio::test]
async fn run_has_ended_even_if_another_replica_has_begun_the_next() {
    let (first, second) = (running("1", Some("32768")), running("2", Some("32769")));
    let exit = ("/wait", 200, json!({ "StatusCode": 0 }));
    let engine = docker(vec![first.clone(), first, exit, second]).await;
    let seen = engine.state("app").await.unwrap();
    let next = tokio::time::timeout(Duration::from_secs(30), engine.ended("app", &seen)).await;
    assert_eq!(next.unwrap().started_at, "2");
}

#[tokio::test]
async fn port_that_is_published_after_the_start_is_waited_for() {
    let engine = docker(vec![running("1", None), running("1", Some("32768"))]).await;
    assert_eq!(engine.listening("app", 80).await.unwrap().0.map(|it| it.port()), Some(32768));
}

#[tokio::test]
async fn container_that_another_replica_is_still_creating_counts_as_created() {
    let answers = vec![("/create", 409, json!({})), ("/json", 404, json!({})), running("1", None)];
    docker(answers).await.create("app", Default::default()).await.unwrap();
}

#[tokio::test]
async fn of_two_networks_with_one_name_the_first_is_used() {
    let network = |id, made| json!({ "Name": "shiponce-us", "Id": id, "Created": made, "Labels": { "shiponce.server": "us" } });
    let both =
        json!([network("mine", "2026-01-01T00:00:02Z"), network("first", "2026-01-01T00:00:01Z")]);
    let made = ("/create", 201, json!({ "Id": "mine", "Warning": "" }));
    let engine = docker(vec![("/networks", 200, json!([])), made, ("/networks", 200, both)]).await;
    let found = engine.network(&Owner("us".into()), AppId::random(), DeploymentId::random()).await;
    assert_eq!(found.unwrap(), "first");
}

#[test]
fn build_runs_as_the_user_whose_files_are_the_servers() {
    for (option, system, expected) in [
        ("name=seccomp,profile=builtin", "Debian", Sharing::AsUs),
        ("name=rootless", "Debian", Sharing::AsRoot),
        ("name=cgroupns", "Docker Desktop", Sharing::AsRoot),
        ("name=userns", "Debian", Sharing::Copied),
    ] {
        let (security_options, operating_system) = (Some(vec![option.into()]), Some(system.into()));
        let info = SystemInfo { security_options, operating_system, ..Default::default() };
        assert_eq!(sharing_of(&info), expected, "{option}");
    }
}

#[test]
fn volumes_own_folder_is_restored_by_name_with_its_owner() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut header = tar::Header::new_ustar();
    header.set_entry_type(tar::EntryType::Directory);
    header.set_size(0);
    header.set_uid(1000);
    tar::Builder::new(&file).append_data(&mut header, "./", std::io::empty()).unwrap();
    let top = top_folder(file.path()).unwrap();
    let mut archive = tar::Archive::new(&top[..]);
    let entry = archive.entries().unwrap().next().unwrap().unwrap();
    assert_eq!(entry.path().unwrap(), Path::new("shiponce-volume"));
    assert_eq!(entry.header().uid().unwrap(), 1000);
}

//! Serving a 10 KB page: the server on one core, and `wrk` on another.

use std::{ffi::OsString, process::Command};

use shiponce_tests::{podman::*, *};

use crate::{measure::*, sites::Author};

const ROUNDS: usize = 3;
const SECONDS: u32 = 3;

pub async fn run() {
    let site = Site::new("site", &Author::new(1).page(10_000));
    let server = on_one_core(Vec::new(), &site).await;
    let root = site.path().display();
    let nginx = |listen: &str| format!("server {{ {listen} root {root}; }}");
    compare("a 10 KB page", &server, nginx, &format!("root * {root}\n file_server")).await;
}

/// The same page from a container, behind each as a reverse proxy.
pub async fn proxy() {
    let (podman, site) = (Podman::start(), Site::empty("site"));
    write_web_app(site.path(), &Author::new(1).page(10_000));
    let server = on_one_core(vec![("DOCKER_HOST".into(), podman.host().into())], &site).await;
    let published = podman.run(["port", "--latest"]);
    let app = published.split_whitespace().last().unwrap();
    let nginx = |listen: &str| {
        format!(
            "upstream app {{ server {app}; keepalive 64; keepalive_requests 100000000; }}
             server {{ {listen} proxy_http_version 1.1; proxy_set_header Connection '';
                       location / {{ proxy_pass http://app; }} }}"
        )
    };
    compare("a container's 10 KB page", &server, nginx, &format!("reverse_proxy {app}")).await;
}

async fn on_one_core(environment: Vec<(String, OsString)>, site: &Site) -> Server {
    let mut server = Server::stopped(&[]);
    server.wrapper = ["taskset", "-c", "0"].map(Into::into).into();
    server.environment.extend(environment);
    server.start().await;
    Home::of(server.url()).publish(site).await;
    server
}

async fn compare(work: &str, server: &Server, nginx: impl Fn(&str) -> String, caddy: &str) {
    let (peers, ports) = (Site::empty("peers"), [Port::reserve(), Port::reserve()]);
    let scratch = peers.path().display();
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|it| format!("{it}_temp_path {scratch};"))
        .concat();
    peers.write("nginx.conf", format!(
        "daemon off; master_process off; pid {scratch}/pid; events {{}}
         http {{ access_log off; sendfile on; tcp_nopush on; keepalive_requests 100000000; {temporary}
                 {} }}",
        nginx(&format!("listen {};", ports[0].address()))
    ));
    peers.write(
        "Caddyfile",
        format!(
            "{{\n admin off\n}}\nhttp://:{} {{\n bind 127.0.0.1\n {caddy}\n}}\n",
            ports[1].number
        ),
    );
    let pinned = |arguments: &[&str]| {
        let mut command = Command::new("taskset");
        command.args(["-c", "0"]).args(arguments).current_dir(&peers).env("HOME", peers.path());
        Running::start(command)
    };
    let nginx =
        pinned(&["/usr/sbin/nginx", "-e", "stderr", "-c", &format!("{scratch}/nginx.conf")]);
    let caddy = pinned(&["caddy", "run"]);
    let contenders = [
        ("Shiponce", server.pid(), &server.port),
        ("nginx", nginx.pid(), &ports[0]),
        ("Caddy", caddy.pid(), &ports[1]),
    ];

    let mut results = [const { Vec::new() }; 3];
    for _ in 0..ROUNDS {
        for ((name, pid, port), results) in contenders.iter().zip(&mut results) {
            let page = until(name, async || {
                try_get(format!("http://site.localhost:{}/", port.number)).await.ok()
            })
            .await;
            assert!(page.text().len() >= 10_000);
            let before = cpu_seconds(*pid);
            let requests = load(&port.url());
            results.push((requests / f64::from(SECONDS), requests / (cpu_seconds(*pid) - before)));
        }
    }
    let medians = results
        .map(|rounds| (median(rounds.iter().map(|it| it.0)), median(rounds.iter().map(|it| it.1))));
    for ((name, ..), (rate, per_cpu)) in contenders.iter().zip(medians) {
        let ratios = format!(
            "ratio {:.2}; {per_cpu:.0} per CPU second, ratio {:.2}",
            medians[0].0 / rate,
            medians[0].1 / per_cpu
        );
        row(&format!("Requests for {work}, {name}"), rate, &format!("a second, {ratios}"));
    }
}

/// How many requests succeeded.
fn load(url: &str) -> f64 {
    let mut command = Command::new("taskset");
    command.args([
        "-c",
        "1",
        "wrk",
        "-t1",
        "-c32",
        &format!("-d{SECONDS}s"),
        "-H",
        "Host: site.localhost",
    ]);
    let report = String::from_utf8(command.arg(url).output().unwrap().stdout).unwrap();
    assert!(!report.contains("Non-2xx"), "{report}");
    report.split(" requests in").next().unwrap().split_whitespace().last().unwrap().parse().unwrap()
}

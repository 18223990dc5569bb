//! The manual's first steps, with the shipped files. Only names, ports and the authority differ.

use std::{fs, process::Command};

use shiponce_tests::{Home, Port, Proxy, Run, Running, Server, Site, binary, until};

const MANUAL: &str = include_str!("../../../docs/server.md");
const CADDYFILE: &str = include_str!("../../../deploy/Caddyfile");
const UNIT: &str = include_str!("../../../deploy/shiponce.service");

#[tokio::test]
async fn manual_leads_from_an_empty_server_to_a_site_on_https() {
    let (site, http, https) = (Site::new("blog", "over https"), Port::reserve(), Port::reserve());
    let (folder, port) = (site.path().parent().unwrap(), https.number);

    let long_page = String::from_iter((0..100_000).map(|line| format!("<p>Line {line}\n")));
    site.write("long.html", &long_page);

    let start =
        "ExecStart=/usr/local/bin/shiponce serve --listen 127.0.0.1:4820 --data /var/lib/shiponce ";
    let options = UNIT.lines().find_map(|line| line.strip_prefix(start)).unwrap();
    let options = options.replace("--https", &format!("--https={port}")) + " --builds container";
    let mut server = Server::stopped(&options.split(' ').collect::<Vec<_>>());
    server.environment = vec![("SHIPONCE_DOMAIN".into(), "localhost".into())];
    server.start().await;
    fs::copy(server.data().join("admin-token"), folder.join("admin-token")).unwrap();

    let on_loopback = format!(
        "\n{{\nadmin off\nlocal_certs\nskip_install_trust\ndefault_bind 127.0.0.1\nhttp_port {}\nhttps_port {port}\n",
        http.number
    );
    let caddyfile = CADDYFILE.replacen("\n{\n", &on_loopback, 1);
    assert!(caddyfile.contains("local_certs"), "no public authority may be asked");
    let counter = Proxy::before(&server).await;
    fs::write(
        folder.join("Caddyfile"),
        caddyfile.replace("127.0.0.1:4820", &counter.url()["http://".len()..]),
    )
    .unwrap();
    let mut caddy = Command::new("caddy");
    caddy
        .arg("run")
        .current_dir(folder)
        .env_clear()
        .env("HOME", folder)
        .env("XDG_DATA_HOME", folder);
    let caddy = Running::start(caddy);
    caddy.says("serving initial configuration").await;
    let root = folder.join("caddy/pki/authorities/local/root.crt");
    until("Caddy's authority", async || root.exists().then_some(())).await;

    let path = format!(
        "{}:{}",
        binary("shiponce").parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let home = Home::local()
        .with("SSL_CERT_FILE", &root)
        .with("CURL_CA_BUNDLE", &root)
        .with("PATH", path)
        .with("no_proxy", "*");
    let shell = async |script: &str| -> Run {
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(folder).envs(home.environment.clone());
        Running::start(command).finish().await
    };
    let steps = MANUAL.split("```sh").nth(2).unwrap().split("```").next().unwrap();
    let steps = steps
        .replace("api.example.com", &format!("localhost:{port}"))
        .replace("blog.example.com", &format!("blog.localhost:{port}"))
        .replace("myblog.example", "myblog.localhost");
    assert!(!steps.contains("example"), "{steps}");
    let run = shell(&steps).await;
    assert_eq!(run.code, 0, "{run:#?}\n{}", caddy.so_far().stderr);
    assert!(
        run.stdout.contains(&format!("https://blog.localhost:{port}/\nover https")),
        "{run:#?}"
    );
    assert!(run.stdout.contains("www.myblog.localhost leads to this server"), "{run:#?}");

    let visit = async |link: String| shell(&format!("curl -sS {link}")).await;
    assert_eq!(visit(format!("https://www.myblog.localhost:{port}")).await.stdout, "over https");
    assert!(visit(format!("https://blog.localhost:{port}/long")).await.stdout == long_page);
    let uploaded: usize = counter.seen("/packs").iter().map(|seen| seen.bytes).sum();
    assert!((1..long_page.len() / 3).contains(&uploaded), "{uploaded} bytes were uploaded");
    assert!(visit(format!("https://api.localhost:{port}/healthz")).await.stdout.contains("ok"));
    assert!(
        visit(format!("-i http://blog.localhost:{}", http.number))
            .await
            .stdout
            .contains("https://blog.localhost")
    );
    for unknown in ["nobody.localhost", "www.other.localhost"] {
        const TLS_HANDSHAKE_FAILED: i32 = 35;
        assert_eq!(visit(format!("https://{unknown}:{port}")).await.code, TLS_HANDSHAKE_FAILED);
    }
    let listed = shell("cd blog; shiponce domain list; shiponce domain remove www.myblog.localhost; shiponce history --json").await;
    assert!(
        listed.stdout.contains("leads to this server") && listed.stdout.contains("Ada"),
        "{listed:#?}"
    );
    assert_ne!(visit(format!("https://www.myblog.localhost:{port}")).await.stdout, "over https");
}

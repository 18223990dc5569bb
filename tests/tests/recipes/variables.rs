//! Variables reach the build, and nothing else.

use std::process::Command;

use shiponce_tests::{Home, Server, Site, TOKEN, get};

use crate::{press, server_and_home};

const PRINT: &str = "mkdir dist; env > dist/index.html";

#[tokio::test]
async fn imported_values_reach_the_build_literally() {
    let (_server, home) = server_and_home(&[]).await;
    let site = Site::new("blog", "");
    site.build_with(PRINT);
    site.write(".env", "\u{feff}A=x#y\r\nexport B=abc==\r\nC=pa$$word\r\nD=\"a 'b'; $(c)\"\r\n");
    home.json(&site, &["env", "import", ".env"]).await;
    let page = get(home.publish(&site).await).await.text();
    for line in ["A=x#y", "B=abc==", "C=pa$$word", "D=a 'b'; $(c)"] {
        assert!(page.lines().any(|other| other == line), "{line}: {page}");
    }
}

#[tokio::test]
async fn changed_variable_makes_the_next_press_a_real_publish() {
    let (server, home) = server_and_home(&[]).await;
    let site = Site::new("blog", "");
    site.build_with(PRINT);
    for (pair, outcome) in [("K=one", "published"), ("K=one", "unchanged"), ("K=two", "published")]
    {
        home.json(&site, &["env", "set", pair]).await;
        press(&home, &site, outcome).await;
        assert!(get(server.link("blog")).await.text().contains(pair));
    }
}

#[tokio::test]
async fn value_is_in_no_log_and_no_file_however_it_is_printed() {
    let (server, home) = server_and_home(&[]).await;
    let site = Site::new("blog", "");
    let pairs = ["API_KEY=sk-walrus-otter", "CERT=first-heron-line\nsecond-egret-line"];
    home.json(&site, &["env", "set", pairs[0], pairs[1]]).await;
    site.build_with(
        "echo \"whole $API_KEY\" >&2; echo \"$CERT\"; printf 'halves %.9s' $API_KEY; sleep 0.5; \
         echo ${API_KEY#?????????}; echo $API_KEY | fold -w 4; $API_KEY",
    );
    let run = home.run(&site, &["publish"]).await;
    assert!(
        run.stderr.contains("whole ***") && run.stderr.contains("`***` was not found"),
        "{run:#?}"
    );
    let shown = [run, home.run(&site, &["logs"]).await, home.run(&site, &["env", "list"]).await];
    let shown = format!("{shown:?}{}", server.log());
    for part in ["walrus", "otter", "alru", "heron", "egret"] {
        assert!(!shown.contains(part), "{part}: {shown}");
    }
    let mut search = Command::new("grep");
    search.args(["-rlE", "walrus|heron"]).args([server.data(), home.path()]);
    assert_eq!(String::from_utf8(search.output().unwrap().stdout).unwrap(), "");
}

#[tokio::test]
async fn build_inherits_neither_the_servers_secrets_nor_another_apps() {
    let mut server = Server::stopped(&[]);
    for name in ["AWS_SECRET_ACCESS_KEY", "DATABASE_URL", "YARN_NPM_AUTH_TOKEN", "SSH_AUTH_SOCK"] {
        server.environment.push((name.into(), "of-the-server".into()));
    }
    server.start().await;
    let (home, site) = (Home::of(server.url()), Site::new("blog", ""));
    home.json(&Site::new("other", ""), &["env", "set", "K=of-another-app"]).await;
    site.build_with(PRINT);
    let page = get(home.publish(&site).await).await.text();
    assert!(page.contains("PATH="));
    assert!(
        ["of-the-server", "of-another-app", TOKEN].iter().all(|it| !page.contains(it)),
        "{page}"
    );
}

#[tokio::test]
async fn preview_gets_only_what_was_allowed_for_previews() {
    let (_server, home) = server_and_home(&[]).await;
    let site = Site::new("blog", "");
    site.build_with(PRINT);
    home.json(&site, &["env", "set", "LIVE_ONLY=1"]).await;
    home.json(&site, &["env", "set", "SHARED=1", "--previews"]).await;
    let preview = home.json(&site, &["publish", "--preview"]).await;
    let page = get(preview["url"].as_str().unwrap()).await.text();
    assert!(page.contains("SHARED=1") && !page.contains("LIVE_ONLY"), "{page}");
}

#[tokio::test]
async fn private_variables_of_a_dotenv_are_named_and_stay() {
    let (server, home) = server_and_home(&[]).await;
    let site = Site::new("blog", "");
    site.build_with(PRINT);
    site.write(".env", "PUBLIC_API=https://api\nDB_PASSWORD=hunter2");
    let said = press(&home, &site, "published").await.stderr;
    assert!(said.contains("DB_PASSWORD") && said.contains("env import"), "{said}");
    let page = get(server.link("blog")).await.text();
    assert!(page.contains("PUBLIC_API=https://api") && !page.contains("hunter2"), "{page}");
}

use std::sync::{Arc, Mutex};

use axum::{Json, Router, routing::post};
use futures_util::future::join_all;
use serde_json::{Value, json};
use shiponce_protocol::AppId;
use shiponce_tests::{
    Gate, Home, Server, Site,
    podman::{Podman, write_web_app},
    postgres::Postgres,
    raw::Packed,
    until,
};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};

use crate::cluster::{Cluster, start_build};

/// A webhook and a mail server, and what they have been sent.
#[derive(Clone, Default)]
struct Inbox {
    posts: Arc<Mutex<Vec<Value>>>,
    mails: Arc<Mutex<Vec<String>>>,
    logins: Arc<Mutex<Vec<String>>>,
}

impl Inbox {
    /// Returns the options that make a server use it.
    async fn open(&self) -> Vec<String> {
        let bind = async || TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (web, mail, inbox) = (bind().await, bind().await, self.clone());
        let (hook, smtp) = (web.local_addr().unwrap(), mail.local_addr().unwrap());
        let posts = self.posts.clone();
        let receive = post(async move |Json(body): Json<Value>| posts.lock().unwrap().push(body));
        tokio::spawn(axum::serve(web, Router::new().route("/hook", receive)).into_future());
        tokio::spawn(async move {
            while let Ok((stream, _)) = mail.accept().await {
                tokio::spawn(inbox.clone().converse(stream));
            }
        });
        let options =
            format!("--webhook http://{hook}/hook --smtp smtp://{smtp} --mail-to team@localhost");
        options.split(' ').map(str::to_owned).collect()
    }

    async fn converse(self, mut stream: TcpStream) -> std::io::Result<()> {
        let (reader, mut writer) = stream.split();
        let (mut lines, mut mail) = (BufReader::new(reader).lines(), None::<String>);
        writer.write_all(b"220 ready\r\n").await?;
        while let Some(line) = lines.next_line().await? {
            match (&mut mail, line.as_str()) {
                (Some(_), ".") => self.mails.lock().unwrap().extend(mail.take()),
                (Some(text), _) => {
                    *text += &format!("{line}\n");
                    continue;
                }
                (None, "DATA") => mail = Some(String::new()),
                (None, hello) if hello.starts_with("EHLO") => {
                    writer.write_all(b"250-hello\r\n250-AUTH PLAIN\r\n").await?;
                }
                (None, login) if login.starts_with("AUTH") => {
                    self.logins.lock().unwrap().push(line);
                }
                (None, _) => {}
            }
            writer
                .write_all(if mail.is_some() { b"354 go on\r\n" } else { b"250 done\r\n" })
                .await?;
        }
        Ok(())
    }

    /// Notices go out oldest first, so one last failure shows that nothing before it is still to come.
    async fn all_before_a_last_failure(&self, server: &Server) -> (Vec<Value>, Vec<String>) {
        server.raw().deploy(AppId::random(), "last", &Packed::built("", "exit 1")).await;
        until("the last notices", async || {
            let (mut posts, mut mails) =
                (self.posts.lock().unwrap().clone(), self.mails.lock().unwrap().clone());
            posts.remove(posts.iter().position(|post| post["slug"] == "last")?);
            mails.remove(mails.iter().position(|mail| mail.contains("of last failed"))?);
            Some((posts, mails)).filter(|(posts, mails)| !posts.is_empty() && !mails.is_empty())
        })
        .await
    }
}

#[tokio::test]
async fn failed_publish_sends_one_notice_across_replicas_and_lost_races_send_none() {
    let (cluster, gate, inbox, app) =
        (Cluster::on(Postgres::shared()), Gate::shut(), Inbox::default(), AppId::random());
    let options = inbox.open().await;
    let servers: [_; 3] =
        cluster.replicas(&options.iter().map(String::as_str).collect::<Vec<_>>()).await;
    servers[0].raw().deploy(app, "blog", &Packed::page("fine")).await;
    let id = start_build(&servers[0].raw(), app, "broken", &gate).await;
    for server in &servers {
        assert_eq!(
            server.raw().publish(app, "blog", &Packed::page("loser"), json!({})).await.status,
            409
        );
    }
    gate.open();
    servers[1].raw().end_of(&id).await;

    let (posts, mails) = inbox.all_before_a_last_failure(&servers[2]).await;
    assert_eq!((posts.len(), mails.len()), (1, 1), "{posts:?} {mails:?}");
    assert_eq!(
        (&posts[0]["event"], &posts[0]["deployment"]["id"]),
        (&json!("publish_failed"), &json!(id))
    );
    assert_eq!(posts[0]["error"]["code"], "build_failed");
    assert!(
        mails[0].contains("Subject: Deployment 2 of blog failed")
            && mails[0].contains("To: team@localhost")
            && mails[0].contains("Message-ID: <")
    );
}

#[tokio::test]
async fn live_app_that_dies_sends_one_notice_across_replicas() {
    let (cluster, podman, inbox) =
        (Cluster::on(Postgres::shared()), Podman::start(), Inbox::default());
    let options = inbox.open().await;
    let mut servers =
        [(); 2].map(|()| cluster.stopped(&options.iter().map(String::as_str).collect::<Vec<_>>()));
    servers
        .iter_mut()
        .for_each(|server| server.environment.push(("DOCKER_HOST".into(), podman.host().into())));
    join_all(servers.iter_mut().map(Server::start)).await;
    let site = Site::empty("shop");
    write_web_app(site.path(), "one");
    Home::of(servers[0].url()).publish(&site).await;
    for server in &servers {
        assert_eq!(server.raw().visit("shop.localhost").await, (200, "one".into()));
    }

    podman.run(["kill", &podman.containers()[0]]);
    for server in &servers {
        until("the app to be back", async || {
            (server.raw().visit("shop.localhost").await.0 == 200).then_some(())
        })
        .await;
    }
    let (posts, mails) = inbox.all_before_a_last_failure(&servers[0]).await;
    assert_eq!((posts.len(), mails.len()), (1, 1), "{posts:?} {mails:?}");
    assert!(
        posts[0]["event"] == "app_died"
            && mails[0].contains("Subject: The live app shop has stopped")
    );
}

#[tokio::test]
async fn mail_password_is_not_sent_without_tls() {
    let (inbox, mut server) = (Inbox::default(), Server::stopped(&[]));
    let options = inbox.open().await.into_iter();
    server.arguments = options.map(|it| it.replace("smtp://", "smtp://me:hunter2@")).collect();
    server.start().await;
    server.raw().deploy(AppId::random(), "blog", &Packed::built("", "exit 1")).await;
    until("it to give up, or to log in", async || {
        assert_eq!(*inbox.logins.lock().unwrap(), [""; 0]);
        server.log().contains("STARTTLS").then_some(())
    })
    .await;
}

//! Telling the team, by webhook and by e-mail, that a publish has failed or a live app has died.

use std::{error::Error, time::Duration};

use lettre::{
    AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor,
    message::{Mailbox, header::ContentType},
};
use shiponce_orchestrator::Death;
use shiponce_protocol::{Code, Problem, Result};
use shiponce_store::{Change, Notice, NoticeKind, Store};
use tokio::{
    sync::broadcast::{Receiver, error::RecvError},
    time::{sleep, timeout},
};

use crate::{Config, Mail};

const SEND_TIMEOUT: Duration = Duration::from_secs(30);
/// How often to look for notices that are due again.
const LOOK_EVERY: Duration = Duration::from_secs(30);

pub enum Channel {
    Webhook(reqwest::Url),
    Mail { transport: Box<AsyncSmtpTransport<Tokio1Executor>>, from: Mailbox, to: Vec<Mailbox> },
}

impl Channel {
    pub fn all_of(config: &Config) -> Result<Vec<Self>> {
        let webhook = config.webhook.as_deref().map(Self::webhook);
        let mail = config.mail.as_ref().map(|mail| Self::mail(mail, &config.domain));
        webhook.into_iter().chain(mail).collect()
    }

    // Neither URL is repeated in an error: each holds a secret.
    fn webhook(url: &str) -> Result<Self> {
        let url =
            reqwest::Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(Self::Webhook).ok_or_else(|| invalid("The webhook's URL", "https://HOST/PATH"))
    }

    fn mail(Mail { smtp, from, to }: &Mail, domain: &str) -> Result<Self> {
        let fault = || invalid("The mail server's URL", "smtps://USER:PASSWORD@HOST");
        let mut url = reqwest::Url::parse(smtp).map_err(|_| fault())?;
        // Left to itself, the library sends the password in the clear,
        if url.password().is_some() && url.scheme() == "smtp" {
            url.set_query(Some("tls=required"));
        }
        // and greets as 127.0.0.1, which strict servers refuse. The path is the name to greet with.
        if url.path().len() <= 1 {
            url.set_path(domain);
        }
        let transport =
            AsyncSmtpTransport::<Tokio1Executor>::from_url(url.as_str()).map_err(|_| fault())?;
        let mailbox = |text: &String| {
            let fault = |_| invalid(&format!("The e-mail address {text:?}"), "name@example.com");
            text.trim().parse().map_err(fault)
        };
        let (from, to) = (mailbox(from)?, to.iter().map(mailbox).collect::<Result<_>>()?);
        Ok(Self::Mail { transport: Box::new(transport.build()), from, to })
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Webhook(_) => "webhook",
            Self::Mail { .. } => "mail",
        }
    }

    /// Sends the notices that this replica gets to take, for ever.
    pub async fn deliver(&self, store: &Store) {
        let mut noted = store.watch(Change::Notices);
        loop {
            while let Ok(Some(notice)) = store.take_notice(self.name()).await {
                match timeout(SEND_TIMEOUT, self.send(&notice)).await {
                    Ok(Ok(())) => {
                        persist(|| store.mark_notice_sent(self.name(), notice.id.clone())).await
                    }
                    failure => {
                        tracing::warn!(channel = self.name(), ?failure, "can't send a notice")
                    }
                }
            }
            let _ = timeout(LOOK_EVERY, noted.changed()).await;
        }
    }

    async fn send(&self, notice: &Notice) -> Result<(), Box<dyn Error + Send + Sync>> {
        let Notice { slug, url, deployment, error, .. } = notice;
        // Of users' text it holds only the slug, which no chat or mail program takes for markup.
        let summary = match notice.event {
            NoticeKind::PublishFailed => {
                format!("Deployment {} of {slug} failed", deployment.number)
            }
            NoticeKind::AppDied => format!("The live app {slug} has stopped"),
        };
        match self {
            Self::Webhook(hook) => {
                let mut body = serde_json::to_value(notice)?;
                body["text"] = summary.into();
                // A redirect would turn the POST into a GET, and the notice would be lost.
                let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
                let sending = client.build()?.post(hook.clone()).json(&body).send();
                let status = sending.await.map_err(reqwest::Error::without_url)?.status();
                if !status.is_success() {
                    return Err(format!("the webhook answered {status}").into());
                }
            }
            Self::Mail { transport, from, to } => {
                let body = format!(
                    "{}\n{}\n\nApp: {url}\nStarted by: {}\nDeployment: {}\n",
                    error.message, error.hint, deployment.started_by, deployment.id
                );
                // Some providers refuse a message with none. One that is sent again has the same.
                let id = format!(
                    "<{:.32}@{}>",
                    blake3::hash(notice.id.as_bytes()).to_hex(),
                    from.email.domain()
                );
                let head =
                    Message::builder().message_id(Some(id)).from(from.clone()).subject(summary);
                let head = to.iter().cloned().fold(head, |head, mailbox| head.to(mailbox));
                transport.send(head.header(ContentType::TEXT_PLAIN).body(body)?).await?;
            }
        }
        Ok(())
    }
}

pub async fn note_deaths(store: &Store, mut deaths: Receiver<Death>) {
    loop {
        match deaths.recv().await {
            Ok(Death { key, deployment, problem, .. }) => {
                persist(|| store.note_death(key.clone(), deployment, problem.clone())).await;
            }
            Err(RecvError::Lagged(missed)) => tracing::warn!(missed, "too many deaths to report"),
            Err(RecvError::Closed) => return,
        }
    }
}

/// Repeats a write for as long as the database is away.
async fn persist<F: Future<Output = Result<()>>>(write: impl Fn() -> F) {
    while let Err(problem) = write().await {
        tracing::warn!(%problem, "can't record a notice");
        if problem.code != Code::Unreachable {
            return;
        }
        sleep(Duration::from_secs(1)).await;
    }
}

fn invalid(what: &str, form: &str) -> Problem {
    Problem::new(
        Code::InvalidRequest,
        format!("{what} is not valid"),
        format!("Write it as {form}"),
    )
}

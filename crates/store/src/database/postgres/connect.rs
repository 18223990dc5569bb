//! From `--database` to a connection.

use std::{error::Error as _, net::IpAddr, time::Duration};

use futures_util::{StreamExt, stream};
use rustls_platform_verifier::BuilderVerifierExt;
use shiponce_protocol::{Code, Problem, Result};
use tokio::sync::mpsc;
use tokio_postgres::{
    AsyncMessage, Client,
    config::{Host, SslMode, TargetSessionAttrs},
};
use tokio_postgres_rustls::MakeRustlsConnect;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Address {
    config: tokio_postgres::Config,
    tls: MakeRustlsConnect,
    /// Sent first on each connection.
    settings: String,
}

impl Address {
    pub fn parse(url: &str, dead_after: Duration) -> Result<Self> {
        // The library knows only `require`, under which rustls verifies all that these two ask.
        let url = url.trim().replace("=verify-full", "=require").replace("=verify-ca", "=require");
        let mut config: tokio_postgres::Config = url.parse().map_err(|error| {
            let message = format!("The address of the database is not valid: {}", cause(&error));
            let hint = "Write it as postgres://USER:PASSWORD@HOST/DATABASE";
            Problem::new(Code::InvalidRequest, message, hint)
        })?;
        if config.get_ssl_mode() == SslMode::Prefer {
            let is_here = config.get_hosts().iter().all(is_on_this_machine)
                && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
            config.ssl_mode(if is_here { SslMode::Disable } else { SslMode::Require });
        }
        config.application_name("shiponce").keepalives_idle(Duration::from_secs(30));
        // During a failover the name may still lead to a standby, whose connection we would keep.
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        let provider =
            rustls::crypto::CryptoProvider::get_default().expect("the store installs one");
        let tls = rustls::ClientConfig::builder_with_provider(provider.clone());
        let tls = tls.with_safe_default_protocol_versions().map_err(Problem::internal)?;
        let tls = match config.get_ssl_mode() {
            SslMode::Disable => tls.with_root_certificates(rustls::RootCertStore::empty()),
            _ => tls.with_platform_verifier().map_err(Problem::internal)?,
        };
        // A replica that freezes inside a transaction must not keep an app's row locked.
        let patience = dead_after.clamp(Duration::from_secs(5), Duration::from_secs(15));
        let settings = format!(
            "SET idle_in_transaction_session_timeout = {}; SET client_min_messages = warning",
            patience.as_millis()
        );
        Ok(Self { config, tls: MakeRustlsConnect::new(tls.with_no_client_auth()), settings })
    }

    /// Also returns the payloads of its notifications, which end when the connection does.
    pub async fn connect(&self) -> Result<(Client, mpsc::UnboundedReceiver<String>)> {
        let connecting = async {
            let (client, mut connection) = self.config.connect(self.tls.clone()).await?;
            let (sender, notifications) = mpsc::unbounded_channel();
            tokio::spawn(async move {
                let mut messages = stream::poll_fn(|context| connection.poll_message(context));
                while let Some(Ok(message)) = messages.next().await {
                    if let AsyncMessage::Notification(notification) = message {
                        let _ = sender.send(notification.payload().to_owned());
                    }
                }
            });
            client.batch_execute(&self.settings).await?;
            Ok((client, notifications))
        };
        let fault = match tokio::time::timeout(CONNECT_TIMEOUT, connecting).await {
            Ok(Ok(connected)) => return Ok(connected),
            Ok(Err(error)) => cause(&error),
            Err(_) => "it does not answer".into(),
        };
        Err(Problem::new(
            Code::Unreachable,
            format!("The server can't connect to its database: {fault}"),
            "Check that PostgreSQL runs, and the server's `--database`. \
             For a private network without TLS, add `?sslmode=disable`",
        ))
    }
}

fn is_on_this_machine(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}

fn cause(error: &tokio_postgres::Error) -> String {
    error.source().map_or_else(|| error.to_string(), ToString::to_string)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_database_on_this_machine_goes_without_tls() {
        crate::install_tls();
        for (url, mode) in [
            ("postgres://localhost/db", SslMode::Disable),
            ("postgres://db.example/db", SslMode::Require),
            ("postgres:///db?hostaddr=192.0.2.1", SslMode::Require),
        ] {
            let address = Address::parse(url, Duration::ZERO).unwrap();
            assert_eq!(address.config.get_ssl_mode(), mode, "{url}");
        }
    }
}

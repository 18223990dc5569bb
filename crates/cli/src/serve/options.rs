//! The options of `serve`. One that may hold a secret can come from the environment instead.

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use bytesize::ByteSize;
use clap::{Args, ValueEnum, value_parser};
use humantime::parse_duration;
use shiponce_api::{Builds, Config, Limits, Mail};
use shiponce_protocol::{Code, DomainName, Problem, Result};

use crate::hidden::watchdog;

/// Where a server keeps things.
#[derive(Args)]
pub struct Places {
    /// The folder for the server's data. Each replica has its own
    #[arg(long, value_name = "DIR")]
    pub data: PathBuf,
    /// A postgres:// URL, which replicas share [default: SQLite in the data folder]
    #[arg(long, value_name = "URL", env = "SHIPONCE_DATABASE", hide_env_values = true)]
    database: Option<String>,
    /// A folder or s3://BUCKET/PREFIX, which replicas share [default: the data folder]
    #[arg(long, value_name = "DIR|URL", env = "SHIPONCE_STORAGE")]
    storage: Option<String>,
}

impl Places {
    pub fn config(&self) -> Result<Config> {
        let cannot_use = |error| Problem::io(format!("use {}", self.data.display()), &error);
        let data = std::path::absolute(&self.data).map_err(cannot_use)?;
        let (database, storage) = (filled(self.database.clone()), filled(self.storage.clone()));
        Ok(Config { database, storage, ..Config::new(data, String::new(), watchdog()?) })
    }
}

#[derive(Args)]
pub struct ServeOptions {
    /// The address for both the API and the apps
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:4820")]
    pub listen: SocketAddr,
    #[command(flatten)]
    pub places: Places,
    /// Apps are at SLUG.DOMAIN
    #[arg(long, default_value = "localhost", env = "SHIPONCE_DOMAIN")]
    domain: String,
    /// Links are https://, provided by a proxy in front on this port
    #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "443")]
    https: Option<u16>,
    /// How often a running build renews its claim
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = parse_duration)]
    heartbeat: Duration,
    /// How long a claim may be silent before it is taken over
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = parse_duration)]
    dead_after: Duration,
    /// How long builds may go on after SIGTERM
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = parse_duration)]
    grace: Duration,
    /// Log to standard error as JSON lines
    #[arg(long)]
    pub json_logs: bool,
    #[command(flatten)]
    building: Building,
    #[command(flatten)]
    keeping: Keeping,
    #[command(flatten)]
    notices: Notices,
}

#[derive(Args)]
#[command(next_help_heading = "Builds")]
struct Building {
    /// Where build commands run. `host` gives them all the rights of the server's user
    #[arg(long, value_enum, default_value = "container")]
    builds: BuildPlace,
    /// Builds that may run at once on this replica [default: one for each core, at least 4]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    max_builds: Option<u16>,
    /// Memory for a build's container [default: 4GiB]
    #[arg(long, value_name = "SIZE")]
    build_memory: Option<ByteSize>,
    /// Cores for a build's container [default: 2]
    #[arg(long, value_name = "N")]
    build_cpus: Option<f64>,
    /// Processes and threads for a container [default: 2048]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    build_processes: Option<u32>,
}

#[derive(Clone, Copy, ValueEnum)]
enum BuildPlace {
    Container,
    Host,
}

#[derive(Args)]
#[command(next_help_heading = "Housekeeping")]
struct Keeping {
    /// Deployments to keep of each app [default: 20]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    keep: Option<u32>,
    /// How long content that no deployment needs is kept after its upload [default: 1day]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    keep_uploads: Option<Duration>,
    /// How often unneeded content and images are removed
    #[arg(long, value_name = "TIME", default_value = "1h", value_parser = parse_duration)]
    collect_every: Duration,
    /// How much of S3's content is cached in the data folder [default: 2GiB]
    #[arg(long, value_name = "SIZE")]
    cache_size: Option<ByteSize>,
}

#[derive(Args)]
#[command(next_help_heading = "Notices of failed publishes and dead apps")]
struct Notices {
    /// Post each notice here, as JSON
    #[arg(long, value_name = "URL", env = "SHIPONCE_WEBHOOK", hide_env_values = true)]
    webhook: Option<String>,
    /// The mail server, as smtps://USER:PASSWORD@HOST
    #[arg(
        long,
        value_name = "URL",
        env = "SHIPONCE_SMTP",
        hide_env_values = true,
        requires = "mail_to"
    )]
    smtp: Option<String>,
    /// Send each notice to these addresses
    #[arg(
        long,
        value_name = "ADDRESS",
        env = "SHIPONCE_MAIL_TO",
        value_delimiter = ',',
        requires = "smtp"
    )]
    mail_to: Vec<String>,
    /// [default: shiponce@DOMAIN]
    #[arg(long, value_name = "ADDRESS", env = "SHIPONCE_MAIL_FROM")]
    mail_from: Option<String>,
}

impl ServeOptions {
    /// Its admin token is still to be set.
    pub fn config(self) -> Result<Config> {
        let Self { https, heartbeat, dead_after, grace, building, keeping, notices, .. } = self;
        let refuse = |message, hint| Err(Problem::new(Code::InvalidRequest, message, hint));
        if heartbeat.is_zero() || dead_after < heartbeat * 2 {
            let message = "With these times, a healthy build could lose its claim";
            return refuse(message, "Make --dead-after at least twice --heartbeat");
        }
        if keeping.collect_every.is_zero() {
            return refuse("--collect-every is zero", "Give a time, such as 1h");
        }
        // An engine takes zero for no limit.
        if building.build_memory.is_some_and(|memory| memory < ByteSize::mib(16))
            || building.build_cpus.is_some_and(|cpus| !(0.01..=4096.0).contains(&cpus))
        {
            let hint = "Give at least --build-memory 16MiB and --build-cpus 0.01";
            return refuse("No build could run within these limits", hint);
        }
        let domain = match self.domain.trim() {
            name if name.eq_ignore_ascii_case("localhost") => "localhost".into(),
            name => name.parse::<DomainName>()?.to_string(),
        };
        let from = notices.mail_from.unwrap_or_else(|| format!("shiponce@{domain}"));
        Ok(Config {
            builds: match building.builds {
                BuildPlace::Container => Builds::Container,
                BuildPlace::Host => Builds::Host,
            },
            limits: Limits {
                max_builds: building.max_builds.map(usize::from),
                build_memory: building.build_memory.map(|size| size.as_u64()),
                build_cpus: building.build_cpus,
                build_processes: building.build_processes,
                cache_bytes: keeping.cache_size.map(|size| size.as_u64()),
                keep: keeping.keep,
                keep_uploads: keeping.keep_uploads,
            },
            collect_every: keeping.collect_every,
            webhook: filled(notices.webhook),
            mail: notices.smtp.map(|smtp| Mail { smtp, from, to: notices.mail_to }),
            domain,
            https,
            heartbeat,
            dead_after,
            grace,
            ..self.places.config()?
        })
    }
}

pub fn filled(text: Option<String>) -> Option<String> {
    text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

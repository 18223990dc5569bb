//! The claim mirror, the outbox and following.
//!
//! A press goes one way: `pressing` writes it into the `mirror` with its bytes in the `outbox`,
//! `carrier` moves it through the stages of [`press`], `send` and `follow` talk to the server, and
//! [`view`] and [`Tracker`] say how it stands. Front ends read only the mirror.

mod admin;
mod attend;
mod carrier;
mod follow;
mod home;
mod identity;
mod inspect;
mod joining;
mod leave;
pub mod local;
pub mod log_view;
mod logins;
mod manage;
mod mirror;
mod outbox;
mod platform;
pub mod press;
mod pressing;
mod projects;
mod remote;
mod send;
mod server;
mod switching;
mod tracker;
mod upload;
pub mod view;
mod waiting;
mod watch;

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    sync::{Arc, atomic::AtomicBool},
    time::{SystemTime, UNIX_EPOCH},
};

use parking_lot::Mutex;
use shiponce_content::{CacheUpdate, HashCache};
pub use shiponce_content::{Change, ChangeKind, LeftOut, Plan, Reason};
use shiponce_protocol::{Actor, Millis, PressId, Problem, ProjectId, Result, Via};
use tokio::{runtime::Handle, sync::Semaphore};
use tokio_util::sync::CancellationToken;

use crate::{follow::Follows, home::Home, logins::Logins, mirror::Mirror};
pub use crate::{
    home::{default_home, log_folder, write_private},
    inspect::Inspection,
    leave::SENDER_MODE,
    platform::{allow_many_files, create_private_folder},
    pressing::{PressOptions, Pressed},
    projects::Destination,
    server::check_address,
    tracker::{News, Role, Tracker},
    watch::FolderWatch,
};

/// Presses that upload at one time. Each holds a few batches in memory.
const SENDERS: usize = 3;

pub struct Options {
    pub home: PathBuf,
    /// What this process's presses come through.
    pub via: Via,
}

/// One process's handle on the user's projects. Clones share everything.
#[derive(Clone)]
pub struct Workspace(Arc<Shared>);

pub struct Shared {
    home: Home,
    mirror: Arc<Mirror>,
    logins: Logins,
    actor: Actor,
    runtime: Handle,

    /// Whether event streams keep the mirror current.
    is_attending: AtomicBool,
    /// Ends all background work.
    leaving: CancellationToken,
    /// One entry for each press whose snapshot is being taken.
    capturing: Mutex<Vec<ProjectId>>,
    carried: Mutex<HashSet<PressId>>,
    senders: Semaphore,
    follows: Follows,
    /// What each press adds to the hash cache once the server holds its snapshot.
    cache_updates: Mutex<HashMap<PressId, CacheUpdate>>,
    /// Hashes of what was inspected, which the server may never have seen.
    inspected: Mutex<HashMap<ProjectId, HashCache>>,
}

impl std::ops::Deref for Workspace {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Workspace {
    /// Makes no network call. It must be called inside a Tokio runtime, which does its background work.
    pub fn open(Options { home, via }: Options) -> Result<Self> {
        let home = Home::prepare(&home)?;
        let mirror = Arc::new(Mirror::open(&home)?);
        let actor = Actor {
            name: whoami::username().unwrap_or_default(),
            machine: whoami::hostname().unwrap_or_default(),
            via,
        };
        Ok(Self(Arc::new(Shared {
            logins: Logins::from_environment()?,
            home,
            mirror,
            actor,
            runtime: Handle::try_current().map_err(Problem::internal)?,

            is_attending: AtomicBool::new(false),
            leaving: CancellationToken::new(),
            capturing: Mutex::default(),
            carried: Mutex::default(),
            senders: Semaphore::new(SENDERS),
            follows: Follows::default(),
            cache_updates: Mutex::default(),
            inspected: Mutex::default(),
        })))
    }

    /// Resolves after each commit to the mirror, by this process or any other.
    pub fn changes(&self) -> tokio::sync::watch::Receiver<()> {
        self.mirror.changes()
    }

    fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.runtime.spawn(self.leaving.clone().run_until_cancelled_owned(work));
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (workspace, span) = (self.clone(), tracing::Span::current());
        let done = self.runtime.spawn_blocking(move || span.in_scope(|| work(&workspace))).await;
        done.map_err(Problem::internal)?
    }
}

fn now() -> Millis {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as Millis)
}

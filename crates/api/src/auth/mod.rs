//! Who is calling.

mod allowed;
mod attempts;

use std::{net::SocketAddr, time::Duration};

use axum::{
    extract::{ConnectInfo, Request, State},
    http::header::AUTHORIZATION,
    middleware::Next,
    response::Response,
};
use shiponce_protocol::{Actor, AppId, Code, Hash, Problem, Result, Scope, Token, random_secret};
use shiponce_store::Change;

pub use self::allowed::{Manages, Operator, Publishes, Reads};
use self::attempts::Attempts;
use crate::{Context, reply::Reply};

pub const NAME_CHARACTERS: usize = 64;
/// The name of the first token's holder, unless the client gives another.
pub const FIRST_NAME: &str = "admin";
/// Marks the secrets that we make, for us and for scanners of leaked secrets.
const SECRET_PREFIX: &str = "shiponce_";
/// How long a stream outlasts the builds of a server that stops, to tell how they ended.
const LAST_EVENTS: Duration = Duration::from_millis(250);

pub struct Tokens {
    /// Hashes compare in constant time.
    first: blake3::Hash,
    attempts: Attempts,
}

impl Tokens {
    pub fn new(first_token: &str) -> Self {
        Self { first: blake3::hash(first_token.trim().as_bytes()), attempts: Attempts::default() }
    }
}

/// A secret that can't be guessed, which is why a fast hash will do, and that hash.
pub fn new_secret() -> (String, Hash) {
    let secret = format!("{SECRET_PREFIX}{}", random_secret());
    let hash = Hash(blake3::hash(secret.as_bytes()).into());
    (secret, hash)
}

/// The holder of a valid token.
#[derive(Clone)]
pub enum Caller {
    /// The token that the server was started with. It may do everything.
    First,
    Named(Token, Hash),
}

impl Caller {
    /// With no `app`, whether it may for all apps.
    pub fn may(&self, scope: Scope, app: Option<AppId>) -> bool {
        let Self::Named(token, _) = self else { return true };
        let covers = |apps: &Vec<AppId>| app.is_some_and(|app| apps.contains(&app));
        token.scope >= scope && token.apps.as_ref().is_none_or(covers)
    }

    pub fn require(&self, scope: Scope, app: Option<AppId>) -> Result<()> {
        let apps = if app.is_some() { "this app" } else { "all apps" };
        self.may(scope, app).then_some(()).ok_or_else(|| {
            let message = format!("This token does not have the {scope} scope for {apps}");
            Problem::new(Code::Forbidden, message, "Ask the server's admin for one that has")
        })
    }

    /// What others are told of the caller, from its token and what it says of itself.
    pub fn actor(&self, claimed: Actor) -> Actor {
        let tidy = |text: String| -> String {
            text.trim().chars().filter(|c| !c.is_control()).take(NAME_CHARACTERS).collect()
        };
        let name = match self {
            Self::Named(token, _) => Some(token.name.clone()),
            Self::First => Some(tidy(claimed.name)).filter(|name| !name.is_empty()),
        };
        Actor { name: name.unwrap_or(FIRST_NAME.into()), machine: tidy(claimed.machine), ..claimed }
    }

    /// Resolves when this caller's streams must end: its token is revoked, or can't be checked, or
    /// the server has stopped.
    pub async fn dismissed(self, context: Context) {
        let stopped = async {
            context.stopped.cancelled().await;
            tokio::time::sleep(LAST_EVENTS).await;
        };
        let Self::Named(_, hash) = self else { return stopped.await };
        let mut revocations = context.store.watch(Change::Tokens);
        let revoked = async {
            while let Ok(Some(_)) = context.store.find_token(hash).await {
                revocations.changed().await;
            }
        };
        tokio::select! {
            () = revoked => {}
            () = stopped => {}
        }
    }
}

pub async fn require_token(
    State(context): State<Context>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Reply<Response> {
    let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok());
    let secret = header
        .and_then(|header| header.split_once(' '))
        .filter(|(scheme, secret)| {
            scheme.eq_ignore_ascii_case("bearer") && !secret.trim().is_empty()
        })
        .map(|(_, secret)| secret.trim())
        .ok_or_else(|| unauthorized("The request has no token"))?;
    let Tokens { first, attempts } = &*context.tokens;
    let (hash, origin) =
        (blake3::hash(secret.as_bytes()), attempts::origin(peer, request.headers()));
    let caller = if hash == *first {
        attempts.admit_first_token(origin)?;
        Caller::First
    } else if secret.starts_with(SECRET_PREFIX)
        && let hash = Hash(hash.into())
        && let Some(token) = context.store.find_token(hash).await?
    {
        Caller::Named(token, hash)
    } else {
        attempts.fail(origin)?;
        return Err(unauthorized("The server does not know this token").into());
    };
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

fn unauthorized(message: &str) -> Problem {
    let hint = "Log in again, or send `Authorization: Bearer TOKEN`";
    Problem::new(Code::Unauthorized, message, hint)
}

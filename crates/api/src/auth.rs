//! Who is calling.

use axum::{
    extract::{Request, State},
    http::header::AUTHORIZATION,
    middleware::Next,
    response::Response,
};
use shiponce_protocol::{Actor, Code, Problem};

use crate::{Context, reply::Reply};

const NAME_CHARACTERS: usize = 64;

pub struct Tokens {
    /// Hashes compare in constant time.
    admin: blake3::Hash,
}

impl Tokens {
    pub fn new(admin_token: &str) -> Self {
        Self { admin: blake3::hash(admin_token.trim().as_bytes()) }
    }
}

/// The holder of a valid token.
#[derive(Clone)]
pub struct Caller;

impl Caller {
    /// What others are told of the caller, from what it says of itself.
    pub fn actor(&self, claimed: Actor) -> Actor {
        let tidy = |text: String| -> String {
            text.trim().chars().filter(|c| !c.is_control()).take(NAME_CHARACTERS).collect()
        };
        let name = Some(tidy(claimed.name)).filter(|name| !name.is_empty());
        Actor { name: name.unwrap_or("admin".into()), machine: tidy(claimed.machine), ..claimed }
    }
}

pub async fn require_token(
    State(context): State<Context>,
    mut request: Request,
    next: Next,
) -> Reply<Response> {
    let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok());
    let token = header
        .and_then(|header| header.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let message = match token {
        Some((_, token)) if blake3::hash(token.trim().as_bytes()) == context.tokens.admin => {
            request.extensions_mut().insert(Caller);
            return Ok(next.run(request).await);
        }
        Some(_) => "The server does not know this token",
        None => "The request has no token",
    };
    let hint = "Log in again, or send `Authorization: Bearer TOKEN`";
    Err(Problem::new(Code::Unauthorized, message, hint).into())
}

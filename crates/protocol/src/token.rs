//! Tokens: who may do what on a server.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{AppId, Millis};

/// Each scope includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// See apps, their history and their logs.
    Read,
    /// Change what is live, cancel, rename and set variables.
    Publish,
    /// Manage domains. For all apps, also manage tokens.
    Admin,
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Read => "read",
            Self::Publish => "publish",
            Self::Admin => "admin",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Token {
    /// Others see it as who pressed.
    pub name: String,
    pub scope: Scope,
    /// `None` is all apps, new ones included.
    pub apps: Option<Vec<AppId>>,
    pub created_at: Millis,
}

/// An unknown field is refused: a misspelled `apps` must not make a token for all of them.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenRequest {
    pub name: String,
    pub scope: Scope,
    pub apps: Option<Vec<AppId>>,
}

/// The only time that a token's secret is shown. It has no `Debug`.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct NewToken {
    #[serde(flatten)]
    pub token: Token,
    pub secret: String,
}

/// 244 bits from the system's generator, as 64 hexadecimal digits.
pub fn random_secret() -> String {
    format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())
}

//! A handler gets an app's ID only through one of these, and so only once the token was checked.

use axum::{extract::FromRequestParts, http::request::Parts};
use serde::Deserialize;
use shiponce_protocol::{AppId, Problem, Scope};

use super::Caller;
use crate::reply::{ApiError, Path, Reply};

impl<S: Send + Sync> FromRequestParts<S> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Reply<Self> {
        let caller = parts.extensions.get().cloned();
        Ok(caller.ok_or_else(|| Problem::internal("a route is outside the token check"))?)
    }
}

#[derive(Deserialize)]
struct InPath {
    app_id: AppId,
}

macro_rules! app_for {
    ($name:ident, $scope:expr) => {
        pub struct $name(pub AppId);

        impl<S: Send + Sync> FromRequestParts<S> for $name {
            type Rejection = ApiError;

            async fn from_request_parts(parts: &mut Parts, state: &S) -> Reply<Self> {
                let Path(InPath { app_id }) = Path::from_request_parts(parts, state).await?;
                Caller::from_request_parts(parts, state).await?.require($scope, Some(app_id))?;
                Ok(Self(app_id))
            }
        }
    };
}

app_for!(Reads, Scope::Read);
app_for!(Publishes, Scope::Publish);
app_for!(Manages, Scope::Admin);

/// An admin of all apps.
pub struct Operator;

impl<S: Send + Sync> FromRequestParts<S> for Operator {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Reply<Self> {
        Caller::from_request_parts(parts, state).await?.require(Scope::Admin, None)?;
        Ok(Self)
    }
}

//! Errors as responses. Every one is `{"code", "message", "hint"}`, a framework's rejection too.

use axum::{
    extract::{FromRequest, FromRequestParts, Request, rejection::BytesRejection},
    http::{StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use serde::de::DeserializeOwned;
use shiponce_protocol::{Code, Conflict, ConflictReply, Problem};

pub type Reply<T> = Result<T, ApiError>;

pub enum ApiError {
    Problem(Problem),
    Conflict(Box<ConflictReply>),
}

impl From<Problem> for ApiError {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

impl From<Conflict> for ApiError {
    fn from(conflict: Conflict) -> Self {
        Self::Conflict(Box::new(ConflictReply::new(conflict, None)))
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let problem = match self {
            Self::Conflict(reply) => {
                return (StatusCode::CONFLICT, axum::Json(reply)).into_response();
            }
            Self::Problem(problem) => problem,
        };
        let status = match problem.code {
            Code::InvalidRequest
            | Code::InvalidSlug
            | Code::InvalidRecipe
            | Code::InvalidContent => StatusCode::BAD_REQUEST,
            Code::Unauthorized => {
                let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
                return (StatusCode::UNAUTHORIZED, challenge, axum::Json(problem)).into_response();
            }
            Code::Forbidden => StatusCode::FORBIDDEN,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::MissingContent | Code::TooLate => StatusCode::CONFLICT,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::RateLimited => StatusCode::TOO_MANY_REQUESTS,
            Code::Unreachable => StatusCode::SERVICE_UNAVAILABLE,
            Code::DiskFull => StatusCode::INSUFFICIENT_STORAGE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        if status == StatusCode::SERVICE_UNAVAILABLE {
            tracing::debug!(%problem, "a request must wait");
        } else if status.is_server_error() {
            tracing::error!(%problem, "a request failed");
        }
        (status, axum::Json(problem)).into_response()
    }
}

pub fn invalid_request(cause: impl std::fmt::Display) -> ApiError {
    let message = format!("The request is not valid: {cause}");
    Problem::new(Code::InvalidRequest, message, "Compare it with /openapi.json").into()
}

/// A JSON body, whatever its media type is said to be. An empty one is `{}`.
pub struct JsonBody<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for JsonBody<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Reply<Self> {
        let bytes = Bytes::from_request(request, state).await.map_err(unreadable_body)?;
        let json = if bytes.is_empty() { b"{}" } else { &bytes[..] };
        serde_json::from_slice(json).map(Self).map_err(invalid_request)
    }
}

fn unreadable_body(rejection: BytesRejection) -> ApiError {
    if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE {
        let hint = "Send less at a time";
        Problem::new(Code::TooLarge, "The request's body is larger than 2 MiB", hint).into()
    } else {
        invalid_request(rejection.body_text())
    }
}

macro_rules! with_our_rejection {
    ($name:ident) => {
        pub struct $name<T>(pub T);

        impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for $name<T> {
            type Rejection = ApiError;

            async fn from_request_parts(parts: &mut Parts, state: &S) -> Reply<Self> {
                let extracted = axum::extract::$name::from_request_parts(parts, state).await;
                extracted.map(|value| Self(value.0)).map_err(invalid_request)
            }
        }
    };
}

with_our_rejection!(Path);
with_our_rejection!(Query);

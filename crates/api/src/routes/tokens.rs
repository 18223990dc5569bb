//! Making and revoking tokens.

use axum::{Json, extract::State, http::StatusCode};
use shiponce_protocol::{Code, NewToken, Problem, Result, Token, TokenRequest};

use crate::{
    Context,
    auth::{self, FIRST_NAME, NAME_CHARACTERS, Operator},
    reply::{JsonBody, Path, Reply},
};

/// Lists the tokens, without their secrets.
#[utoipa::path(
    get,
    path = "/v1/tokens",
    responses(
        (status = 200, description = "The tokens", body = Vec<Token>),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn list_tokens(State(context): State<Context>, _: Operator) -> Reply<Json<Vec<Token>>> {
    Ok(Json(context.store.tokens().await?))
}

/// Makes a token. Its secret is in this answer, and nowhere else.
#[utoipa::path(
    post,
    path = "/v1/tokens",
    request_body = TokenRequest,
    responses(
        (status = 201, description = "The token", body = NewToken),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn create_token(
    State(context): State<Context>,
    _: Operator,
    JsonBody(mut request): JsonBody<TokenRequest>,
) -> Reply<(StatusCode, Json<NewToken>)> {
    request.name = checked_name(&request.name)?;
    if request.apps.as_ref().is_some_and(Vec::is_empty) {
        let hint = "Name at least one, or leave `apps` out for all of them";
        return Err(Problem::new(Code::InvalidRequest, "The token is for no app", hint).into());
    }
    let (secret, hash) = auth::new_secret();
    let token = context.store.create_token(request, hash).await?;
    tracing::info!(name = token.name, scope = %token.scope, "a token is made");
    Ok((StatusCode::CREATED, Json(NewToken { token, secret })))
}

/// Revokes a token, and ends its open streams.
#[utoipa::path(
    delete,
    path = "/v1/tokens/{name}",
    params(("name" = String, Path)),
    responses(
        (status = 204, description = "Revoked"),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn revoke_token(
    State(context): State<Context>,
    _: Operator,
    Path(name): Path<String>,
) -> Reply<StatusCode> {
    context.store.revoke_token(checked_name(&name)?).await?;
    tracing::info!(name, "a token is revoked");
    Ok(StatusCode::NO_CONTENT)
}

fn checked_name(typed: &str) -> Result<String> {
    let name = typed.trim();
    let (message, hint) = if name.eq_ignore_ascii_case(FIRST_NAME) {
        (
            format!("The name {name:?} belongs to the server's first token"),
            "Choose another. To replace that token, restart with a new SHIPONCE_ADMIN_TOKEN".into(),
        )
    // A name of dots alone could not be put in a URL, and so could never be revoked.
    } else if !name.contains(char::is_alphanumeric)
        || name.contains(char::is_control)
        || name.chars().count() > NAME_CHARACTERS
    {
        (
            format!("{name:?} can't be a token's name"),
            format!("Name a person or a job, on one line of at most {NAME_CHARACTERS} characters"),
        )
    } else {
        return Ok(name.into());
    };
    Err(Problem::new(Code::InvalidRequest, message, hint))
}

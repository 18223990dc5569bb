//! Custom domains, and the question that Caddy asks before it gets a certificate.

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode},
};
use futures_util::future::join_all;
use serde::Deserialize;
use shiponce_protocol::{AppId, Code, Domain, DomainName, Problem};
use shiponce_store::Host;
use utoipa::IntoParams;

use crate::{
    Context,
    auth::{Manages, Reads},
    dns, hosts,
    reply::{Path, Query, Reply},
};

/// Lists an app's domains, and checks the DNS of each.
#[utoipa::path(
    get,
    path = "/v1/apps/{app_id}/domains",
    params(("app_id" = AppId, Path)),
    responses(
        (status = 200, description = "The domains", body = Vec<Domain>),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn list_domains(
    State(context): State<Context>,
    Reads(app): Reads,
) -> Reply<Json<Vec<Domain>>> {
    let names = context.store.domains(app).await?.into_iter();
    Ok(Json(join_all(names.map(|name| dns::check(name, context.store.links()))).await))
}

/// Gives an app a domain, and says which DNS record it needs.
#[utoipa::path(
    put,
    path = "/v1/apps/{app_id}/domains/{name}",
    params(("app_id" = AppId, Path), ("name" = DomainName, Path)),
    responses(
        (status = 200, description = "The domain", body = Domain),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn add_domain(
    State(context): State<Context>,
    Manages(app): Manages,
    Path((_, name)): Path<(AppId, DomainName)>,
    headers: HeaderMap,
) -> Reply<Json<Domain>> {
    let links = context.store.links();
    // An app at the API's own name would be sent everybody's tokens.
    let is_free = matches!(hosts::classify(name.as_str(), &links.domain), Some(Host::Domain(_)))
        && hosts::name_in(&headers).is_none_or(|api| !api.eq_ignore_ascii_case(name.as_str()));
    if !is_free {
        let message = format!("{name} is one of this server's own names");
        let hint = format!("Use another domain. For a link under {}, rename the app", links.domain);
        return Err(Problem::new(Code::InvalidRequest, message, hint).into());
    }
    context.store.add_domain(app, name.clone()).await?;
    Ok(Json(dns::check(name, links).await))
}

/// Takes a domain from an app.
#[utoipa::path(
    delete,
    path = "/v1/apps/{app_id}/domains/{name}",
    params(("app_id" = AppId, Path), ("name" = DomainName, Path)),
    responses(
        (status = 204, description = "Removed"),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn remove_domain(
    State(context): State<Context>,
    Manages(app): Manages,
    Path((_, name)): Path<(AppId, DomainName)>,
) -> Reply<StatusCode> {
    context.store.remove_domain(app, name).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Asked {
    domain: String,
}

/// Approves a certificate for the API's names, an app's link, an open preview or a custom domain.
#[utoipa::path(
    get,
    path = "/tls/ask",
    security(()),
    params(Asked),
    responses(
        (status = 200, description = "This server answers for that host"),
        (status = "default", description = "It does not", body = Problem),
    )
)]
pub async fn approve_certificate(
    State(context): State<Context>,
    Query(Asked { domain }): Query<Asked>,
) -> Reply<StatusCode> {
    let own = &context.store.links().domain;
    let is_known = match domain.parse::<DomainName>() {
        _ if domain == *own => true,
        Ok(name) => match hosts::classify(name.as_str(), own) {
            Some(host) => context.sites.site(host).await?.is_some(),
            None => name.as_str() == format!("api.{own}"),
        },
        Err(_) => false,
    };
    let hint = "Add it to an app with `shiponce domain add`";
    let unknown = || Problem::new(Code::NotFound, format!("Nothing is served at {domain}"), hint);
    Ok(is_known.then_some(StatusCode::OK).ok_or_else(unknown)?)
}

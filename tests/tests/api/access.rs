use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Value, json};
use shiponce_protocol::AppId;
use shiponce_tests::{
    Gate, Home, Server, Site,
    raw::{Answer, Api, Packed},
};

/// The kinds of token, from the one that may do least.
const TOKENS: [&str; 13] = [
    "none",
    "wrong",
    "revoked",
    "read other",
    "publish other",
    "admin other",
    "read this",
    "read all",
    "publish this",
    "publish all",
    "admin this",
    "admin all",
    "first",
];

const ANYONE: &[&str] = &TOKENS;
const ANY_VALID: &[&str] = TOKENS.split_at(3).1;
const READERS: &[&str] = TOKENS.split_at(6).1;
const PUBLISHERS: &[&str] = TOKENS.split_at(8).1;
const ADMINS: &[&str] = TOKENS.split_at(10).1;
const OPERATORS: &[&str] = TOKENS.split_at(11).1;

const ROUTES: &[(&str, &[&str])] = &[
    ("GET /healthz", ANYONE),
    ("GET /tls/ask", ANYONE),
    ("GET /v1/apps", ANY_VALID),
    ("GET /v1/events", ANY_VALID),
    ("GET /metrics", &["read all", "publish all", "admin all", "first"]),
    ("GET /v1/apps/{app_id}", READERS),
    ("GET /v1/apps/{app_id}/deployments", READERS),
    ("GET /v1/apps/{app_id}/runtime-log", READERS),
    ("GET /v1/apps/{app_id}/domains", READERS),
    ("POST /v1/apps/{app_id}/outlines", READERS),
    ("GET /v1/deployments/{id}", READERS),
    ("GET /v1/deployments/{id}/log", READERS),
    ("PUT /v1/apps/{app_id}", PUBLISHERS),
    ("POST /v1/apps/{app_id}/publish", PUBLISHERS),
    ("POST /v1/apps/{app_id}/switch", PUBLISHERS),
    ("POST /v1/apps/{app_id}/withdraw", PUBLISHERS),
    ("POST /v1/apps/{app_id}/missing", PUBLISHERS),
    ("POST /v1/apps/{app_id}/packs", PUBLISHERS),
    ("PATCH /v1/apps/{app_id}/variables", PUBLISHERS),
    ("POST /v1/deployments/{id}/cancel", PUBLISHERS),
    ("PUT /v1/apps/{app_id}/domains/{name}", ADMINS),
    ("DELETE /v1/apps/{app_id}/domains/{name}", ADMINS),
    ("GET /v1/tokens", OPERATORS),
    ("POST /v1/tokens", OPERATORS),
    ("DELETE /v1/tokens/{name}", OPERATORS),
    // Only a local server stops this way, and it has only its first token.
    ("POST /v1/local/stop", &[]),
];

async fn token(admin: &Api, name: &str, scope: &str, apps: Value) -> Api {
    let made =
        admin.call("POST /v1/tokens", json!({"name": name, "scope": scope, "apps": apps})).await;
    admin.with_token(made.text("secret"))
}

#[tokio::test]
async fn every_route_admits_just_the_tokens_that_it_should() {
    let server = Server::started(&[]).await;
    let (admin, this, other) = (server.raw(), AppId::random(), AppId::random());
    let deployment = admin.deploy(this, "this", &Packed::page("this")).await.deployment.id;
    admin.deploy(other, "other", &Packed::page("other")).await;

    let description = admin.with_token("").get("/openapi.json").await.body;
    let described = description["paths"].as_object().unwrap().iter().flat_map(|(path, item)| {
        item.as_object()
            .unwrap()
            .keys()
            .map(move |method| format!("{} {path}", method.to_uppercase()))
    });
    let listed: BTreeSet<_> = ROUTES.iter().map(|(route, _)| route.to_string()).collect();
    assert_eq!(described.collect::<BTreeSet<_>>(), listed, "the table has every route");

    for kind in TOKENS {
        let caller = match kind.split_once(' ') {
            Some((scope, "this")) => token(&admin, kind, scope, json!([this])).await,
            Some((scope, "other")) => token(&admin, kind, scope, json!([other])).await,
            Some((scope, _)) => token(&admin, kind, scope, Value::Null).await,
            None if kind == "revoked" => token(&admin, kind, "admin", Value::Null).await,
            None if kind == "first" => admin.clone(),
            None => admin.with_token(if kind == "none" { "" } else { "wrong" }),
        };
        admin.call("DELETE /v1/tokens/revoked", Value::Null).await;
        for (number, (route, admitted)) in ROUTES.iter().enumerate() {
            let (method, path) = route.split_once(' ').unwrap();
            let path = path
                .replace("{app_id}", &this.to_string())
                .replace("{id}", &deployment.to_string());
            let request =
                caller.request(method.parse().unwrap(), &path.replace("{name}", "a.b.localhost"));
            // Each from an address of its own, to stay clear of the limit on wrong tokens.
            let request = request.header("x-forwarded-for", format!("127.0.1.{number}"));
            let status = request.send().await.unwrap().status().as_u16();
            let refusal = if ANY_VALID.contains(&kind) { 403 } else { 401 };
            if admitted.contains(&kind) {
                assert!(
                    status < 500 && ![401, 403, 429].contains(&status),
                    "{kind}: {route}: {status}"
                );
            } else {
                assert_eq!(status, refusal, "{kind}: {route}");
            }
        }
    }
}

#[tokio::test]
async fn token_for_one_app_can_not_list_follow_or_publish_anothers_content() {
    let server = Server::started(&[]).await;
    let (admin, own, other, private) =
        (server.raw(), AppId::random(), AppId::random(), Packed::page("private"));
    admin.deploy(own, "own", &Packed::page("own")).await;
    let theirs = admin.deploy(other, "other", &private).await.deployment.id;
    let ci = token(&admin, "ci", "publish", json!([own])).await;

    assert_eq!(ci.get("/v1/apps").await.body.as_array().unwrap().len(), 1);
    assert_eq!(ci.get("/v1/apps?slug=other").await.body, json!([]));
    assert_eq!(ci.press(own, "own", &private).await.text("code"), "missing_content");
    let hashes = json!({"hashes": [private.id]});
    assert_eq!(ci.call(&format!("POST /v1/apps/{own}/missing"), hashes.clone()).await.body, hashes);
    assert_eq!(ci.call(&format!("POST /v1/apps/{own}/outlines"), hashes).await.status, 409);
    let rollback = json!({"action": "rollback", "deployment_id": theirs});
    assert_eq!(ci.call(&format!("POST /v1/apps/{own}/switch"), rollback).await.status, 404);
    assert_eq!(ci.publish(AppId::random(), "new", &private, json!({})).await.status, 403);

    let mut events = ci.request(Method::GET, "/v1/events").send().await.unwrap();
    admin.deploy(other, "other", &Packed::page("again")).await;
    let claimed = json!({"actor": {"name": "somebody else"}});
    let id = ci.publish(own, "own", &Packed::page("new"), claimed).await.deployment().to_owned();
    assert_eq!(ci.end_of(&id).await.deployment.started_by.name, "ci");
    let mut seen = String::new();
    while !seen.contains(&id) {
        seen += str::from_utf8(&events.chunk().await.unwrap().unwrap()).unwrap();
    }
    assert!(!seen.contains(&other.to_string()), "{seen}");
}

#[tokio::test]
async fn wrong_tokens_are_limited_without_locking_out_those_who_have_a_right_one() {
    let server = Server::started(&[]).await;
    let admin = server.raw();
    let named = token(&admin, "Ada", "read", Value::Null).await;
    let status = async |caller: &Api, address: &str| {
        Answer::to(caller.request(Method::GET, "/v1/apps").header("x-forwarded-for", address))
            .await
            .status
    };
    assert_eq!(status(&admin, "127.0.2.1").await, 200);
    for address in ["127.0.2.1", "127.0.2.2"] {
        for guess in 0..25 {
            let expected = if guess < 20 { 401 } else { 429 };
            assert_eq!(status(&admin.with_token(&guess.to_string()), address).await, expected);
        }
        assert_eq!(status(&named, address).await, 200);
    }
    assert_eq!(status(&admin, "127.0.2.1").await, 200, "it has used the first token before");
    assert_eq!(status(&admin, "127.0.2.2").await, 429, "a right guess looks like a wrong one");
    assert_eq!(status(&admin, "127.0.2.3").await, 200);
}

#[tokio::test]
async fn token_from_the_command_line_publishes_under_its_name_until_it_is_revoked() {
    let (server, gate) = (Server::started(&[]).await, Gate::opened());
    let (admin, site) = (Home::of(server.url()), Site::gated("blog", "one", &gate));
    admin.publish(&site).await;
    let name = "Zoë's CI/CD #1?";
    let secret = admin.run(&site, &["token", "create", name, "--app", "blog"]).await.stdout;
    admin.json(&site, &["env", "set", "KEY=a-secret-value"]).await;
    let listed = admin.run(&site, &["token", "list"]).await.stdout;
    assert!(
        listed.starts_with(&format!("{name}  publish")) && listed.ends_with("  blog\n"),
        "{listed}"
    );
    assert!(admin.run(&site, &["token", "create", name]).await.stderr.contains("already"));

    let ci = Home::of(server.url()).with("SHIPONCE_TOKEN", &secret);
    ci.json(&site, &["publish", "--app", "blog"]).await;
    assert_eq!(server.deployments("blog").await[0]["started_by"]["name"], name);
    let grep = ["-rqF", "-e", secret.trim(), "-e", "a-secret-value"];
    let found = std::process::Command::new("grep").args(grep).arg(server.data()).status().unwrap();
    assert_eq!(found.code(), Some(1), "no secret rests in the data folder");

    admin.json(&site, &["token", "revoke", name]).await;
    assert_eq!(server.raw().with_token(secret.trim()).get("/v1/apps").await.status, 401);
}

#[tokio::test]
async fn domain_belongs_to_one_app_and_is_never_the_apis_own() {
    let server = Server::started(&[]).await;
    let (api, blog, shop) = (server.raw(), AppId::random(), AppId::random());
    api.deploy(blog, "blog", &Packed::page("blog")).await;
    api.deploy(shop, "shop", &Packed::page("shop")).await;
    let path = |app, name| format!("/v1/apps/{app}/domains/{name}");
    let add = async |app, name| {
        Answer::to(api.request(Method::PUT, &path(app, name)).header("host", "ship.team.localhost"))
            .await
    };

    assert_eq!(add(blog, "WWW.my.localhost").await.text("dns"), "ready");
    assert_eq!(api.visit("www.My.localhost.:80").await, (200, "blog".into()));
    assert!(add(shop, "www.my.localhost").await.text("message").contains("another app"));
    for name in
        ["api.localhost", "blog.localhost", "ship.team.localhost", "127.0.0.1", "*.a.localhost"]
    {
        assert_eq!(add(shop, name).await.status, 400, "{name}");
    }
    assert_eq!(
        api.call(&format!("DELETE {}", path(shop, "www.my.localhost")), Value::Null).await.status,
        404
    );
    assert_eq!(
        api.call(&format!("DELETE {}", path(blog, "www.my.localhost")), Value::Null).await.status,
        204
    );
    assert_eq!(api.visit("www.my.localhost").await.0, 404);
    assert_eq!(api.get("/tls/ask?domain=www.my.localhost").await.status, 404);
}

//! A window beside terminals and agents.

use serde_json::json;
use shiponce_tests::{desktop::*, *};

#[tokio::test]
async fn a_window_a_terminal_and_an_agent_in_three_workspaces_share_one_build() {
    let (server, gate) = (Server::started(&[]).await, Gate::opened());
    let (proxy, site) = (Proxy::before(&server).await, Site::gated("blog", "one", &gate));
    let [windows, terminal, agents] = [(); 3].map(|()| Home::of(proxy.url()));
    terminal.publish(&site).await;
    for home in [&windows, &agents] {
        home.json(&site, &["link", "blog"]).await;
    }
    let desktop = Desktop::of(windows);
    let (_app, window) = desktop.open(&site).await;
    let agent = Agent::start(&agents, &site).await;
    gate.close();
    site.edit("two");

    let command = terminal.start(&site, &["publish", "--json"]);
    let ((), begun) = tokio::join!(window.click("Publish"), agent.ask("publish", json!({})));
    let losers = || proxy.statuses("/publish").into_iter().filter(|status| *status == 409).count();
    until("two presses to join", async || (losers() == 2).then_some(())).await;
    window.sees(LOG, "first line").await;
    gate.open();

    let press = json!({ "press_id": begun["press_id"] });
    let (waited, run) = (agent.ask("wait_for_publish", press).await, command.finish().await);
    let deployments = server.deployments("blog").await;
    assert_eq!((deployments.len(), gate.builds()), (2, vec!["one".into(), "two".into()]));
    assert_eq!((run.code, &run.json()["deployment_id"]), (0, &deployments[0]["id"]));
    assert_eq!(waited["deployment_id"], deployments[0]["id"]);
    window.says("Live").await;
    window.sees(STATE, "Publish #2").await;
    window.assert_never_alerted().await;
}

#[tokio::test]
async fn an_agents_publish_is_shown_as_its_own_and_a_setting_limits_it_to_previews() {
    let gate = Gate::shut();
    let (desktop, site) = (Desktop::of(Home::local()), Site::gated("blog", "one", &gate));
    let (_app, window) = desktop.open(&site).await;
    let agent = Agent::start(&desktop.home, &site).await;
    agent.ask("publish", json!({})).await;
    window.sees(STATUS, "'s agent").await;
    window.sees(LOG, "first line").await;
    gate.open();
    let link = window.link().await;

    window.click("Settings").await;
    window.click("Previews only").await;
    window
        .holds("document.querySelector('[aria-label=\"Previews only\"][aria-checked=true]')")
        .await;
    site.edit("two");
    let refused = agent.call("publish", json!({})).await;
    assert_eq!(refused.value["error"]["code"], "forbidden", "{refused:?}");
    agent.ask("publish", json!({ "preview": true })).await;
    window.says("Preview ready").await;
    assert_eq!(get(link).await.text(), "one");
    window.click("History").await;
    window.sees("[aria-label='Deployment 2']", "'s agent").await;
}

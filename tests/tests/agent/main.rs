//! `shiponce mcp`, through the official client.

use serde_json::{Value, json};
use shiponce_tests::*;

fn wait_for(reply: &Value) -> Value {
    json!({ "deployment_id": reply["deployment_id"] })
}

#[tokio::test]
async fn two_simultaneous_publishes_give_one_build_and_no_error() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "one", &gate));
    let agent = Agent::start(&home, &site).await;
    let publish = || agent.ask("publish", json!({ "path": site.path() }));
    let (one, other) = tokio::join!(publish(), publish());
    let joined =
        [&one, &other].into_iter().find(|it| it["outcome"] == "publish_in_progress").unwrap();
    assert_eq!(joined["includes_your_changes"], true);
    assert!(joined["instruction"].as_str().unwrap().contains("Change nothing, and do not retry"));

    gate.open();
    for reply in [&one, &other] {
        let end = agent.ask("wait_for_publish", json!({ "press_id": reply["press_id"] })).await;
        assert_eq!(
            (&end["deployment_id"], &end["url"]),
            (&joined["deployment_id"], &json!(server.link("blog")))
        );
    }
    assert_eq!(gate.builds(), ["one"]);
}

#[tokio::test]
async fn waiting_behind_an_older_build_leads_to_the_agents_own_result() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "broken", &gate));
    let running = home.json(&site, &["publish", "--detach"]).await;
    site.edit("mended");
    let agent = Agent::start(&home, &site).await;
    let reply = agent.ask("publish", json!({})).await;
    assert_eq!(
        (&reply["outcome"], &reply["includes_your_changes"]),
        (&json!("publish_in_progress"), &json!(false))
    );
    assert_eq!(reply["deployment_id"], running["deployment_id"]);

    let early = agent
        .call("wait_for_publish", json!({ "press_id": reply["press_id"], "timeout_seconds": 3 }))
        .await;
    assert!(
        !early.is_error && early.value["done"] == false && !early.progress.is_empty(),
        "{early:#?}"
    );
    gate.open();
    assert_eq!(agent.ask("wait_for_publish", wait_for(&reply)).await["outcome"], "published");
    assert_eq!(get(server.link("blog")).await.text(), "mended");
    assert_eq!(server.deployments("blog").await[0]["started_by"]["via"], "agent");
}

#[tokio::test]
async fn offline_is_queued_and_goes_out_by_itself() {
    let mut server = Server::stopped(&[]);
    let (home, site) = (Home::of(server.url()), Site::new("blog", "one"));
    let agent = Agent::start(&home, &site).await;
    let press = json!({ "press_id": agent.ask("publish", json!({})).await["press_id"] });
    assert_eq!(agent.ask("wait_for_publish", press.clone()).await["outcome"], "queued");
    server.start().await;
    let is_live = async || {
        (agent.ask("wait_for_publish", press.clone()).await["outcome"] == "published").then_some(())
    };
    until("the queued press", is_live).await;
    assert_eq!(agent.ask("publish_status", json!({})).await["state"], "Live");
}

#[tokio::test]
async fn failure_gives_the_step_the_cause_and_a_bounded_tail_with_no_secret() {
    let server = Server::started(&[]).await;
    let (home, site) = (Home::of(server.url()), Site::new("blog", "one"));
    site.build_with("seq 5000; head -c 100000 /dev/zero | tr '\\0' x; echo; echo \"error: bad key $KEY\"; exit 2");
    home.json(&site, &["env", "set", "KEY=hunter2-hunter2"]).await;
    let agent = Agent::start(&home, &site).await;
    let press = agent.call("publish", json!({})).await.value["press_id"].clone();
    let failed = agent.call("wait_for_publish", json!({ "press_id": press })).await;
    assert!(
        failed.is_error && failed.text.len() < 5_000 && failed.text.contains("bad key"),
        "{failed:#?}"
    );
    assert_eq!(
        (&failed.value["step"], &failed.value["error"]["code"]),
        (&json!("Build"), &json!("build_failed"))
    );

    let (mut lines, mut after) = (Vec::new(), json!(0));
    while !after.is_null() {
        let page = agent.ask("read_log", json!({ "after": after, "limit": 2000 })).await;
        lines.extend(
            page["lines"].as_array().unwrap().iter().map(|line| line.as_str().unwrap().to_owned()),
        );
        after = page["next_after"].clone();
    }
    let numbers: Vec<u32> = lines.iter().filter_map(|line| line.parse().ok()).collect();
    assert_eq!(numbers, (1..=5000).collect::<Vec<_>>());
    assert!(!(failed.text + &lines.concat()).contains("hunter2"));
}

#[tokio::test]
async fn agent_acts_only_below_its_folder() {
    let server = Server::started(&[]).await;
    let (home, site, other) =
        (Home::of(server.url()), Site::new("blog", "one"), Site::new("other", "two"));
    let theirs = home.json(&other, &["publish"]).await;
    std::os::unix::fs::symlink(&other, site.path().join("link")).unwrap();
    let agent = Agent::start(&home, &site).await;
    for path in [json!(other.path()), json!(".."), json!("link")] {
        for tool in [
            "publish",
            "publish_status",
            "list_deployments",
            "cancel_publish",
            "rollback",
            "read_log",
        ] {
            let reply = agent.call(tool, json!({ "path": path })).await;
            assert!(reply.is_error && reply.text.contains("outside"), "{tool} {path}: {reply:#?}");
        }
    }
    for tool in ["wait_for_publish", "read_log", "rollback"] {
        assert!(agent.call(tool, wait_for(&theirs)).await.is_error, "{tool}");
    }
    assert!(
        agent.call("wait_for_publish", json!({ "press_id": theirs["press_id"] })).await.is_error
    );
}

#[tokio::test]
async fn project_can_limit_agents_to_previews() {
    let server = Server::started(&[]).await;
    let (home, site) = (Home::of(server.url()), Site::new("blog", "one"));
    let link = home.publish(&site).await;
    let workspace = home.open();
    let project = workspace.projects().unwrap().remove(0);
    let settings =
        shiponce_workspace::view::Settings { agents_preview_only: true, ..project.settings };
    workspace.set_settings(project.id, settings).unwrap();
    site.edit("two");

    let agent = Agent::start(&home, &site).await;
    for tool in ["publish", "rollback"] {
        assert_eq!(agent.call(tool, json!({})).await.value["error"]["code"], "forbidden");
    }
    let press = agent.ask("publish", json!({ "preview": true })).await["press_id"].clone();
    let preview = agent.ask("wait_for_publish", json!({ "press_id": press })).await;
    assert_eq!(get(preview["url"].as_str().unwrap()).await.text(), "two");
    assert_eq!(get(link).await.text(), "one");
}

#[tokio::test]
async fn cancel_drops_the_agents_waiting_press_before_it_touches_a_build() {
    let (server, gate) = (Server::started(&[]).await, Gate::opened());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "one", &gate));
    home.publish(&site).await;
    site.edit("two");
    let link = home.publish(&site).await;
    gate.close();
    site.edit("three");
    let running = home.json(&site, &["publish", "--detach"]).await;
    site.edit("four");
    let agent = Agent::start(&home, &site).await;
    let waiting = agent.ask("publish", json!({})).await;

    assert_eq!(
        agent.ask("cancel_publish", json!({})).await["discarded_press_id"],
        waiting["press_id"]
    );
    assert_eq!(
        agent.ask("cancel_publish", json!({})).await["deployment_id"],
        running["deployment_id"]
    );
    let press = agent.ask("rollback", json!({})).await["press_id"].clone();
    agent.ask("wait_for_publish", json!({ "press_id": press })).await;
    assert_eq!(get(link).await.text(), "one");
    assert_eq!(
        agent.ask("list_deployments", json!({})).await["deployments"][1]["status"],
        "canceled"
    );
}

#[tokio::test]
async fn every_tool_is_typed_and_says_whether_it_changes_anything() {
    let home = Home::local();
    let mut read_only = Vec::new();
    for tool in Agent::start(&home, home.path()).await.tools().await {
        assert_eq!(
            (&tool["inputSchema"]["type"], &tool["outputSchema"]["type"]),
            (&json!("object"), &json!("object"))
        );
        // Validators warn of a format that JSON Schema does not define, and strict ones refuse it.
        assert!(!tool.to_string().contains(r#""format":"uint"#), "{tool}");
        match tool["annotations"]["readOnlyHint"] == true {
            true => read_only.push(tool["name"].as_str().unwrap().to_owned()),
            false => assert_eq!(tool["annotations"]["destructiveHint"], true),
        }
    }
    read_only.sort();
    assert_eq!(read_only, ["list_deployments", "publish_status", "read_log", "wait_for_publish"]);
}

//! The promises, judged from the server's history and from what each user was told.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use shiponce_protocol::PressId;
use shiponce_tests::*;

use crate::storm::{Storm, Told};

struct Built {
    id: Value,
    /// `None` if it was stopped before it said.
    page: Option<String>,
    status: String,
}

impl Built {
    fn was_served(&self) -> bool {
        matches!(&self.status[..], "live" | "ready")
    }
}

pub async fn check(storm: &Storm) {
    let history = history(&storm.servers[0]).await;
    let overlaps = std::fs::read_to_string(storm.scratch.path().join("overlaps"));
    assert!(overlaps.is_err(), "builds overlapped: {overlaps:?}");
    no_press_ran_twice(storm, &history);
    each_workspace_kept_its_order(storm, &history);
    let mut results = BTreeMap::<String, usize>::new();
    for told in &storm.told {
        live_was_true(told, &history);
        *results.entry(press_was_not_lost(storm, told, &history).await).or_default() += 1;
    }
    let served = history.iter().filter(|built| built.was_served()).count();
    let (faults, presses) = (storm.faults(), storm.presses.values().sum::<usize>());
    println!(
        "{faults} faults, {presses} presses, {} deployments, {served} served: {results:?}",
        history.len()
    );
    assert!(served > 1, "the storm let nothing through, so it shows nothing");

    for user in &storm.users {
        user.site.edit(&format!("last of {}", user.site.path().display()));
        let link = user.home.publish(&user.site).await;
        assert!(get(link).await.text().ends_with(user.site.path().to_str().unwrap()));
    }
}

/// Oldest first.
async fn history(server: &Server) -> Vec<Built> {
    let mut history = Vec::new();
    for deployment in server.deployments("blog").await.iter().rev() {
        let path = format!("/v1/deployments/{}/log", deployment["id"].as_str().unwrap());
        let log =
            server.request(reqwest::Method::GET, &path).send().await.unwrap().text().await.unwrap();
        let page =
            log.split_once("\"page=").map(|(_, rest)| rest.split('"').next().unwrap().into());
        history.push(Built {
            id: deployment["id"].clone(),
            page,
            status: deployment["status"].as_str().unwrap().into(),
        });
    }
    history
}

fn no_press_ran_twice(storm: &Storm, history: &[Built]) {
    for (page, presses) in &storm.presses {
        let runs = history
            .iter()
            .filter(|it| it.page.as_ref() == Some(page) && it.status != "interrupted");
        assert!(runs.count() <= *presses, "{page} was built more often than it was pressed");
    }
}

/// A page that was pressed again may well come back, so only the others are judged.
fn each_workspace_kept_its_order(storm: &Storm, history: &[Built]) {
    let mut newest = HashMap::new();
    for page in history.iter().filter(|built| built.was_served()).filter_map(|it| it.page.as_ref())
    {
        if let ([user, count, _], 1) =
            (&page.split('-').collect::<Vec<_>>()[..], storm.presses[page])
        {
            let count: u32 = count.parse().unwrap();
            assert!(newest.insert(*user, count) < Some(count), "{page} replaced a newer page");
        }
    }
}

fn live_was_true(told: &Told, history: &[Built]) {
    let Told { page, report, served, .. } = told;
    if matches!(report["outcome"].as_str().unwrap(), "published" | "followed" | "unchanged") {
        let since =
            &history[history.iter().position(|it| it.id == report["deployment_id"]).unwrap()..];
        assert!(since[0].was_served() && since[0].page.as_ref() == Some(page), "{page}: {report}");
        let is_as_new =
            served.is_none() || since.iter().any(|it| it.was_served() && it.page == *served);
        assert!(is_as_new, "{served:?} was served after {page} was called live");
    }
}

/// Gives the press's final outcome, which must have its cause in the history or in a user's act.
async fn press_was_not_lost(storm: &Storm, told: &Told, history: &[Built]) -> String {
    let press: PressId = told.report["press_id"]
        .as_str()
        .unwrap_or_else(|| panic!("{}", told.report))
        .parse()
        .unwrap();
    let end = storm.users[told.user].home.open().track(press.into()).report_so_far().unwrap();
    let end = serde_json::to_value(end).unwrap();
    let built = history.iter().find(|built| built.id == end["deployment_id"]);
    let (outcome, code) = (end["outcome"].as_str().unwrap(), end["error"]["code"].as_str());
    let is_explained = match (outcome, code) {
        ("published" | "followed" | "unchanged", _) => built.is_some_and(Built::was_served),
        ("failed", Some("build_failed")) => {
            built.is_some_and(|it| it.page.as_ref().is_some_and(|it| it.ends_with("broken")))
        }
        ("canceled", Some("canceled")) => built.is_some_and(|built| built.status == "canceled"),
        ("superseded", _) | ("canceled", Some("discarded")) | ("refused", Some("live_changed")) => {
            true
        }
        _ => false,
    };
    assert!(is_explained, "the press of {} ended as {end}", told.page);
    code.unwrap_or(outcome).into()
}

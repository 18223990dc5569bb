//! Failures, history, rollback and promotion.

use shiponce_tests::{desktop::*, *};

use crate::{FILES, serves};

#[tokio::test]
async fn a_failure_is_explained_and_history_rolls_back_and_promotes() {
    let gate = Gate::opened();
    let (desktop, site) = (Desktop::of(Home::local()), Site::gated("blog", "one", &gate));
    let link = desktop.home.publish(&site).await;
    let (_app, window) = desktop.open(&site).await;
    window.click("Publish").await;
    window.says("Up to date").await;

    site.edit("broken");
    window.stops_seeing(STATE, "Up to date").await;
    window.click("Publish").await;
    window.sees(ALERT, "The previous version is still live").await;
    window.sees("[aria-label='Lines around the error']", "error: the page is broken").await;
    window.audit("failed").await;
    assert_eq!(get(&link).await.text(), "one");

    site.edit("two");
    site.write("about.html", "about");
    window.click("Retry").await;
    serves(&link, "two").await;
    window.says("Live").await;
    assert_eq!(window.count(ALERT).await, 0);

    site.edit("three");
    window.click("Preview or rebuild").await;
    window.click("Make a preview").await;
    window.says("Preview ready").await;
    let preview = window.text("[aria-label='Preview link'] a").await;
    assert_eq!(get(preview).await.text(), "three");
    assert_eq!(get(&link).await.text(), "two");

    window.click("History").await;
    window.sees("[aria-label='Deployment 2']", "Failed").await;
    window.sees("[aria-label='Deployment 1']", "from a terminal").await;
    assert_eq!(window.count("[aria-label^='Build times'] > *").await, 4);
    window.click("Changes of #3").await;
    window.sees(FILES, "about.html").await;
    window.audit("history").await;

    window.click_in("Deployment 1", "Roll back").await;
    window.audit("question").await;
    window.click("Make it live").await;
    serves(&link, "one").await;
    window.sees("[aria-label='Deployment 5']", "Rollback to #1").await;
    window.sees("[aria-label='Deployment 5']", "Live").await;
    window.click_in("Deployment 4", "Promote").await;
    window.click("Make it live").await;
    serves(&link, "three").await;
    assert_eq!(gate.builds(), ["one", "broken", "two", "three"]);

    window.sees("[aria-label='Deployment 6']", "Live").await;
    window.says("Live").await;
    window.click("Log of #2").await;
    window.sees(LOG, "the page is broken").await;
    window.click("Show the latest").await;
    window.stops_seeing(LOG, "the page is broken").await;
}

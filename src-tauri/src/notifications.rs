//! The system's notifications. The app sends them, not its windows, so each is sent once.

use std::{sync::mpsc, thread, time::Duration};

use shiponce_workspace::view::{ProjectView, State};

use crate::{desk::Desk, platform};

/// Tells of a publish that ended between two views of a project, unless the person is watching.
pub fn tell_of_ending(desk: &Desk, before: &ProjectView, after: &ProjectView) {
    let is_under_way = |state: &State| {
        matches!(state, State::Sending { .. } | State::Publishing { .. } | State::Queued { .. })
    };
    // A discarded press also stops being under way, and is no news.
    let is_news = before.latest != after.latest
        || matches!(after.state, State::Held { .. } | State::Failed { deployment: None, .. });
    if is_under_way(&before.state)
        && !is_under_way(&after.state)
        && is_news
        && !desk.sessions().values().any(|session| session.is_watching(after.id))
    {
        let title = format!("{}: {}", after.name, after.headline);
        let body = match (&after.state, &after.url) {
            (State::Live { .. }, Some(url)) => url.clone(),
            _ => after.detail.clone(),
        };
        thread::spawn(move || show(&title, &body));
    }
}

/// Waits a moment for the system to take it, since the process is about to end.
pub fn say_on_leaving(words: String) {
    let (shown, waiting) = mpsc::channel();
    thread::spawn(move || {
        eprintln!("{words}");
        show("Shiponce has quit with a publish queued", &words);
        shown.send(())
    });
    let _ = waiting.recv_timeout(Duration::from_secs(2));
}

fn show(title: &str, body: &str) {
    let mut notification = notify_rust::Notification::new();
    notification.appname("Shiponce").icon("shiponce-desktop").summary(title);
    if let Err(error) = notification.body(&platform::notification_body(body)).show() {
        tracing::info!(%error, "the system took no notification");
    }
}

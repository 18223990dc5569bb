//! Being asked to stop.

/// Ctrl-C, or the system's own request.
pub async fn stop_request() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        if let Ok(mut terminate) = signal(SignalKind::terminate()) {
            return tokio::select! {
                _ = terminate.recv() => {}
                _ = tokio::signal::ctrl_c() => {}
            };
        }
    }
    let _ = tokio::signal::ctrl_c().await;
}

/// The same, or the terminal closing. A server does not use it, so that `nohup` works.
pub async fn leave_request() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        if let Ok(mut hangup) = signal(SignalKind::hangup()) {
            return tokio::select! {
                _ = hangup.recv() => {}
                () = stop_request() => {}
            };
        }
    }
    stop_request().await
}

//! What kind of name a request's `Host` is.

use axum::http::{HeaderMap, header::HOST};
use shiponce_protocol::Slug;
use shiponce_store::Host;

/// Without its port or a final dot.
pub fn name_in(headers: &HeaderMap) -> Option<&str> {
    Some(headers.get(HOST)?.to_str().ok()?.split(':').next()?.trim_end_matches('.'))
}

/// `None` for a name that only the API can have: an address, the server's domain, or a reserved
/// name under it. A [`Host::Domain`] that no app has is the API's too.
pub fn classify(name: &str, domain: &str) -> Option<Host> {
    let mut name = name.to_ascii_lowercase();
    match name.strip_suffix(domain).and_then(|rest| rest.strip_suffix('.')) {
        Some(label) if Slug::is_reserved(label) => None,
        Some(label) if !label.contains('.') => {
            name.truncate(label.len());
            Some(Host::Label(name))
        }
        _ => {
            let is_address = name.rsplit('.').next()?.bytes().all(|byte| byte.is_ascii_digit());
            (name.contains('.') && name != domain && !is_address).then_some(Host::Domain(name))
        }
    }
}

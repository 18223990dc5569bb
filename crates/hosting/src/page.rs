//! The responses that are our own words, not a site's.

use axum::{
    body::Body,
    http::{HeaderName, HeaderValue, Response, StatusCode, header},
};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

pub const X_ROBOTS_TAG: HeaderName = HeaderName::from_static("x-robots-tag");
pub const REVALIDATE: HeaderValue = HeaderValue::from_static("public, max-age=0, must-revalidate");
pub const NOSNIFF: HeaderValue = HeaderValue::from_static("nosniff");

/// The sentence is static, so nothing that a visitor sent can end up in the page.
pub fn plain(status: StatusCode, sentence: &'static str) -> Response<Body> {
    let page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n\
         <meta name=\"color-scheme\" content=\"light dark\">\n<title>{status}</title>\n\
         <body style=\"font-family: system-ui, sans-serif; margin: 20vh 1em; text-align: center\">\n\
         <h1>{status}</h1>\n<p>{sentence}</p>\n"
    );
    Response::builder()
        .status(status)
        .header(header::CONTENT_TYPE, "text/html; charset=utf-8")
        .header(header::CONTENT_LENGTH, page.len())
        .header(header::CACHE_CONTROL, "no-store")
        .header(header::X_CONTENT_TYPE_OPTIONS, NOSNIFF)
        .body(page.into())
        .expect("the headers are constants")
}

/// Even a permanent redirect revalidates: the next publish may turn it around, and a browser that
/// remembered the old one would then go in circles.
pub fn redirect(status: StatusCode, location: &str) -> Response<Body> {
    const NOT_IN_A_URL: &AsciiSet = &CONTROLS.add(b' ').add(b'\\');
    Response::builder()
        .status(status)
        .header(header::LOCATION, utf8_percent_encode(location, NOT_IN_A_URL).to_string())
        .header(header::CONTENT_LENGTH, 0)
        .header(header::CACHE_CONTROL, REVALIDATE)
        .body(Body::empty())
        .expect("the location is printable ASCII")
}

pub fn method_not_allowed() -> Response<Body> {
    let mut response = plain(StatusCode::METHOD_NOT_ALLOWED, "This address can only be read.");
    response.headers_mut().insert(header::ALLOW, HeaderValue::from_static("GET, HEAD"));
    response
}

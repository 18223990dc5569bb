//! A response that is ready to send, and the conditional and partial requests for it.

use std::sync::Arc;

use axum::{
    body::Body,
    http::{HeaderMap, HeaderValue, Response, StatusCode, header},
};
use bytes::Bytes;
use headers::{ContentRange, ETag, HeaderMapExt, IfMatch, IfNoneMatch, IfRange};
use shiponce_content::Source;
use shiponce_protocol::{Hash, Result};

use super::{
    Files,
    encoding::{self, Encoding},
    media,
    range::{self, Wanted},
    route::Choice,
};
use crate::{page, rules::Rules};

const IMMUTABLE: HeaderValue = HeaderValue::from_static("public, max-age=31536000, immutable");

pub struct Answer {
    status: StatusCode,
    headers: HeaderMap,
    /// An error page has none: it is always sent, and always whole.
    etag: Option<ETag>,
    size: u64,
    payload: Payload,
}

enum Payload {
    Whole(Bytes),
    Chunks(Arc<[Hash]>),
}

impl Files<'_> {
    pub(super) async fn prepare(
        &self,
        choice: &Choice,
        rules: &Rules,
        accepted: Encoding,
    ) -> Result<Answer> {
        let Choice { asked, found, status, immutable, .. } = choice;
        let file = found.file;
        let mut headers = rules.headers.matching(asked, &found.path);
        if !status.is_success() {
            // These were meant for the missing file. A 404 that is cached for a year never heals.
            for name in [
                header::CACHE_CONTROL,
                header::CONTENT_DISPOSITION,
                header::CONTENT_ENCODING,
                header::CONTENT_TYPE,
                header::EXPIRES,
            ] {
                headers.remove(name);
            }
        }
        let caching = if *immutable { IMMUTABLE } else { page::REVALIDATE };
        headers.entry(header::CACHE_CONTROL).or_insert(caching);
        headers.entry(header::X_CONTENT_TYPE_OPTIONS).or_insert(page::NOSNIFF);
        headers.entry(header::CONTENT_TYPE).or_insert_with(|| media::content_type(&found.path));

        let mut encoding = Encoding::Identity;
        if encoding::is_worthwhile(&headers, file.size) {
            headers.append(header::VARY, HeaderValue::from_static("Accept-Encoding"));
            encoding = accepted;
        }
        if choice.is_fallback {
            headers.append(header::VARY, HeaderValue::from_static("Sec-Fetch-Dest"));
        }
        if let Some(name) = encoding.name() {
            headers.insert(header::CONTENT_ENCODING, HeaderValue::from_static(name));
        }
        let (size, payload) = if encoding == Encoding::Identity && file.is_chunked() {
            (file.size, Payload::Chunks(self.content.chunks(file).await?.into()))
        } else {
            let body = self.body(file, encoding).await?;
            (body.len() as u64, Payload::Whole(body))
        };
        headers.insert(header::CONTENT_LENGTH, size.into());

        let etag = status.is_success().then(|| etag(file.hash, encoding));
        if let Some(etag) = &etag {
            headers.typed_insert(etag.clone());
            headers.insert(header::ACCEPT_RANGES, HeaderValue::from_static("bytes"));
        }
        Ok(Answer { status: *status, headers, etag, size, payload })
    }
}

fn etag(hash: Hash, encoding: Encoding) -> ETag {
    let suffix = encoding.name().map(|name| format!("-{name}")).unwrap_or_default();
    format!("\"{}{suffix}\"", &hash.to_string()[..32]).parse().expect("hex digits make a tag")
}

impl Answer {
    pub fn bytes(&self) -> usize {
        let headers: usize = self.headers.values().map(|value| 160 + value.len()).sum();
        headers
            + match &self.payload {
                Payload::Whole(body) => body.len(),
                Payload::Chunks(chunks) => size_of_val(&**chunks),
            }
    }

    pub fn respond(&self, request: &HeaderMap, content: &Arc<dyn Source>) -> Response<Body> {
        let mut response = Response::new(Body::empty());
        *response.status_mut() = self.status;
        *response.headers_mut() = self.headers.clone();
        let mut part = 0..self.size;
        if let Some(etag) = &self.etag {
            if request.typed_get().is_some_and(|tags: IfMatch| !tags.precondition_passes(etag)) {
                return page::plain(StatusCode::PRECONDITION_FAILED, "This file has changed.");
            }
            if request.typed_get().is_some_and(|tags: IfNoneMatch| !tags.precondition_passes(etag))
            {
                *response.status_mut() = StatusCode::NOT_MODIFIED;
                response.headers_mut().remove(header::CONTENT_LENGTH);
                return response;
            }
            match self.wanted(request, etag) {
                Wanted::Whole => {}
                Wanted::Part(range) => {
                    *response.status_mut() = StatusCode::PARTIAL_CONTENT;
                    let headers = response.headers_mut();
                    let stated = ContentRange::bytes(range.clone(), self.size);
                    headers.typed_insert(stated.expect("the range is not empty"));
                    headers.insert(header::CONTENT_LENGTH, (range.end - range.start).into());
                    part = range;
                }
                Wanted::PastTheEnd => {
                    let status = StatusCode::RANGE_NOT_SATISFIABLE;
                    let mut response = page::plain(status, "The file is shorter than that.");
                    response.headers_mut().typed_insert(ContentRange::unsatisfied_bytes(self.size));
                    return response;
                }
            }
        }
        *response.body_mut() = match &self.payload {
            Payload::Whole(body) => body.slice(part.start as usize..part.end as usize).into(),
            Payload::Chunks(chunks) => range::stream(content.clone(), chunks.clone(), part),
        };
        response
    }

    /// HTTP defines ranges only for GET, but programs that read parts of files probe with HEAD.
    fn wanted(&self, request: &HeaderMap, etag: &ETag) -> Wanted {
        let Some(range) = request.get(header::RANGE) else { return Wanted::Whole };
        // Part of a new file must never be joined to part of an old one.
        let unchanged = !request.contains_key(header::IF_RANGE)
            || request.typed_get().is_some_and(|held: IfRange| !held.is_modified(Some(etag), None));
        Wanted::parse(range, self.size).filter(|_| unchanged).unwrap_or(Wanted::Whole)
    }
}

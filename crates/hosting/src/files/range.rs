//! Parts of files.

use std::{ops::Range, sync::Arc};

use axum::{body::Body, http::HeaderValue};
use futures_util::{StreamExt, TryStreamExt, stream};
use shiponce_content::{CHUNK_BYTES, File, Source, invalid};
use shiponce_protocol::{Hash, Result};

pub enum Wanted {
    Whole,
    /// Not empty, and inside the file.
    Part(Range<u64>),
    PastTheEnd,
}

impl Wanted {
    /// `None` for several ranges or a malformed one, both of which HTTP lets a server ignore.
    pub fn parse(range: &HeaderValue, size: u64) -> Option<Self> {
        let number = |text: &str| text.parse::<u64>().ok();
        let range = match range.to_str().ok()?.strip_prefix("bytes=")?.trim().split_once('-')? {
            ("", count) => size.saturating_sub(number(count)?)..size,
            (first, "") => number(first)?..size,
            (first, last) => {
                let first = number(first)?;
                first..size.min(number(last).filter(|last| *last >= first)?.saturating_add(1))
            }
        };
        Some(match range {
            _ if size == 0 => Self::Whole,
            range if range.is_empty() => Self::PastTheEnd,
            range => Self::Part(range),
        })
    }
}

/// Reads one chunk at a time, and only as fast as the visitor takes them.
pub fn stream(content: Arc<dyn Source>, chunks: Arc<[Hash]>, range: Range<u64>) -> Body {
    let indexes = range.start / CHUNK_BYTES..range.end.div_ceil(CHUNK_BYTES);
    let parts = stream::iter(indexes).then(move |index| {
        let (content, hash) = (content.clone(), chunks.get(index as usize).copied());
        let offset = index * CHUNK_BYTES;
        let start = range.start.saturating_sub(offset) as usize;
        let end = (range.end - offset).min(CHUNK_BYTES) as usize;
        async move {
            let cut_short = || invalid("a file is shorter than its folder says");
            let chunk = content.read_one(hash.ok_or_else(cut_short)?).await?;
            chunk.get(start..end).map(|part| chunk.slice_ref(part)).ok_or_else(cut_short)
        }
    });
    Body::from_stream(
        parts.inspect_err(|problem| tracing::error!(%problem, "a download broke off")),
    )
}

/// A copy, since a source may hand out slices of a whole pack, which a cache would keep alive.
pub async fn whole(content: &dyn Source, file: File) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(file.size as usize);
    for chunk in content.chunks(file).await? {
        bytes.extend_from_slice(&content.read_one(chunk).await?);
    }
    Ok(bytes)
}

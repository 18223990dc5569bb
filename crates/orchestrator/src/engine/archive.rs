//! Folders on their way to an engine and back, as tar files.

use std::{
    fs,
    io::{self, BufReader, BufWriter, Write},
    path::Path,
};

use bollard::{
    errors::Error,
    query_parameters::{DownloadFromContainerOptions, UploadToContainerOptions},
};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt};
use shiponce_protocol::{Problem, Result};
use tokio::io::AsyncWriteExt;
use tokio_util::io::{ReaderStream, StreamReader, SyncIoBridge};

use super::{Engine, failed};
use crate::scratch::children;

/// Writes `folder` to the file `to`, under the name `inner`. Root owns it all, and all may read it.
///
/// Times are kept: `make`, Cargo and a web server's ETags tell versions apart by them.
pub fn pack(folder: &Path, inner: &Path, to: &Path) -> Result<()> {
    let write = || {
        let mut archive =
            tar::Builder::new(BufWriter::with_capacity(1 << 20, fs::File::create(to)?));
        let mut paths = vec![folder.to_owned()];
        while let Some(path) = paths.pop() {
            let name = inner.join(path.strip_prefix(folder).map_err(io::Error::other)?);
            let metadata = path.symlink_metadata()?;
            let mut header = tar::Header::new_gnu();
            header.set_metadata_in_mode(&metadata, tar::HeaderMode::Deterministic);
            let age =
                metadata.modified()?.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
            header.set_mtime(age.as_secs());
            if metadata.is_dir() {
                archive.append_data(&mut header, name, io::empty())?;
                let mut below = children(&path);
                below.sort_by(|one, other| other.cmp(one));
                paths.extend(below);
            } else if metadata.is_symlink() {
                archive.append_link(&mut header, name, path.read_link()?)?;
            } else if metadata.is_file() {
                archive.append_data(&mut header, name, fs::File::open(&path)?)?;
            }
        }
        archive.into_inner()?.flush()
    };
    write().map_err(|error| Problem::io("pack the project for the container engine", &error))
}

/// No entry is written outside `to`, whatever it is called and whatever links come before it.
pub fn unpack(file: &Path, to: &Path) -> Result<()> {
    fs::File::open(file)
        .and_then(|file| tar::Archive::new(BufReader::new(file)).unpack(to))
        .map_err(|error| Problem::io("unpack what the build made", &error))
}

pub async fn read(file: &Path) -> Result<ReaderStream<tokio::fs::File>> {
    match tokio::fs::File::open(file).await {
        Ok(file) => Ok(ReaderStream::with_capacity(file, 1 << 20)),
        Err(error) => Err(Problem::io(format_args!("read {}", file.display()), &error)),
    }
}

pub async fn save(archive: impl Stream<Item = Result<Bytes, Error>>, to: &Path) -> Result<()> {
    let unwritten = |error| Problem::io(format_args!("write {}", to.display()), &error);
    let file = tokio::fs::File::create(to).await.map_err(unwritten)?;
    let mut file = tokio::io::BufWriter::with_capacity(1 << 20, file);
    let mut archive = std::pin::pin!(archive);
    while let Some(bytes) = archive.next().await {
        file.write_all(&bytes.map_err(failed("hand over files"))?).await.map_err(unwritten)?;
    }
    file.flush().await.map_err(unwritten)
}

impl Engine {
    /// Unpacks a tar file in a container's folder, with the owners that it names.
    pub async fn upload(&self, container: &str, folder: &str, file: &Path) -> Result<()> {
        let body = bollard::body_try_stream(read(file).await?);
        let sent = self.api.upload_to_container(container, into(folder), body).await;
        sent.map_err(failed("take files"))
    }

    pub async fn upload_bytes(&self, container: &str, folder: &str, archive: Bytes) -> Result<()> {
        let sent =
            self.api.upload_to_container(container, into(folder), bollard::body_full(archive));
        sent.await.map_err(failed("take files"))
    }

    /// Saves a container's folder as a tar file, in which it has the last part of its name.
    pub async fn download(&self, container: &str, folder: &str, to: &Path) -> Result<()> {
        let options = DownloadFromContainerOptions { path: folder.into() };
        save(self.api.download_from_container(container, Some(options)), to).await
    }

    /// Saves one file of a container as it is.
    pub async fn download_file(&self, container: &str, path: &str, to: &Path) -> Result<()> {
        let options = DownloadFromContainerOptions { path: path.into() };
        let archive = self.api.download_from_container(container, Some(options));
        let archive = StreamReader::new(archive.map_err(io::Error::other).boxed());
        let (mut archive, to) = (tar::Archive::new(SyncIoBridge::new(archive)), to.to_owned());
        let unwrap = move || {
            let mut file = archive.entries()?.next().ok_or(io::ErrorKind::UnexpectedEof)??;
            let mut saved = BufWriter::with_capacity(1 << 20, fs::File::create(to)?);
            if io::copy(&mut file, &mut saved)? < file.size() {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            saved.flush()
        };
        let saved = tokio::task::spawn_blocking(unwrap).await.map_err(Problem::internal)?;
        saved.map_err(|error| Problem::io("save a container's file", &error))
    }
}

fn into(folder: &str) -> Option<UploadToContainerOptions> {
    let copy_uidgid = Some("false".into());
    Some(UploadToContainerOptions { path: folder.into(), copy_uidgid, ..Default::default() })
}

//! The storage: where packs that are too large for the database rest, and the key to the variables.
//!
//! Each database has a folder of its own in the storage, whose random name only it knows. So two
//! servers can't delete one another's packs, and a replica that is given the wrong storage can tell.

use std::{error::Error as _, io, ops::Range, path::PathBuf, sync::Arc, time::Duration};

use bytes::Bytes;
use object_store::{
    ClientConfigKey, ObjectStore, ObjectStoreExt, RetryConfig,
    aws::{AmazonS3Builder, AmazonS3ConfigKey},
    local::LocalFileSystem,
    path::Path,
};
use shiponce_protocol::{Code, Problem, Result};
use uuid::Uuid;

use super::cache::PackCache;
use crate::{
    Config,
    database::{Database, Mode, News, values},
    variables::Vault,
};

const KEY: &str = "variables.key";

type Client = Arc<dyn ObjectStore>;

pub(crate) struct Packs {
    reader: Client,
    writer: Client,
    folder: Path,
    cache: Option<PackCache>,
}

impl Packs {
    /// Also returns the key. Only one that is opened `to_serve` has a cache.
    pub async fn open(
        config: &Config,
        database: &Database,
        to_serve: bool,
    ) -> Result<(Self, Bytes)> {
        let place = config.storage.as_deref().map(str::trim);
        let ([reader, writer], prefix, local) =
            match place.and_then(|url| url.strip_prefix("s3://")) {
                Some(path) => {
                    let (bucket, prefix) = path.split_once('/').unwrap_or((path, ""));
                    (open_s3(bucket)?, Path::from(prefix), None)
                }
                None => {
                    let folder = place.map_or_else(|| config.data.join("packs"), PathBuf::from);
                    let client = open_folder(&folder)?;
                    ([client.clone(), client], Path::default(), Some(folder))
                }
            };
        let cache = (local.is_none() && to_serve).then(|| PackCache::open(config)).transpose()?;
        let mut packs = Self { reader, writer, folder: prefix.clone(), cache };
        let name = match folder_name(database, None).await? {
            Some(name) => name,
            None => {
                // The key is there before the name is offered, so whoever reads the name finds it.
                let ours = Uuid::new_v4().simple().to_string();
                if let Some(local) = local {
                    make_private_folder(&local.join(&ours))?;
                }
                packs.folder = prefix.clone().join(&*ours);
                packs.put_key(Vault::new_key()).await?;
                let chosen = folder_name(database, Some(ours.clone())).await?;
                if chosen.as_ref() != Some(&ours) {
                    packs.writer.delete(&packs.path(KEY)).await.map_err(problem)?;
                }
                chosen.unwrap_or(ours)
            }
        };
        packs.folder = prefix.join(name);
        let key = packs.key().await?;
        Ok((packs, key))
    }

    pub async fn key(&self) -> Result<Bytes> {
        match self.reader.get(&self.path(KEY)).await {
            Err(object_store::Error::NotFound { .. }) => Err(Problem::new(
                Code::InvalidRequest,
                format!("The storage lacks {}, so it is not this database's", self.path(KEY)),
                "Give every server of one database the same `--storage`, which all can reach",
            )),
            found => found.map_err(problem)?.bytes().await.map_err(problem),
        }
    }

    pub async fn put_key(&self, key: Bytes) -> Result<()> {
        self.writer.put(&self.path(KEY), key.into()).await.map(drop).map_err(problem)
    }

    pub async fn put(&self, id: i64, pack: Bytes) -> Result<()> {
        self.writer.put(&self.pack(id), pack.clone().into()).await.map_err(problem)?;
        if let Some(cache) = &self.cache {
            cache.fill(id, async { Ok(pack) }).await?;
        }
        Ok(())
    }

    pub async fn whole(&self, id: i64) -> Result<Bytes> {
        self.reader.get(&self.pack(id)).await.map_err(problem)?.bytes().await.map_err(problem)
    }

    pub async fn read(&self, id: i64, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        if let Some(cache) = &self.cache
            && let Some(parts) = cache.read(id, ranges, self.whole(id)).await?
        {
            return Ok(parts);
        }
        self.reader.get_ranges(&self.pack(id), ranges).await.map_err(problem)
    }

    pub async fn delete(&self, id: i64) -> Result<()> {
        match self.writer.delete(&self.pack(id)).await {
            Err(object_store::Error::NotFound { .. }) => Ok(()),
            deleted => deleted.map_err(problem),
        }
    }

    fn pack(&self, id: i64) -> Path {
        self.path(&format!("{id:016x}.pack"))
    }

    fn path(&self, name: &str) -> Path {
        self.folder.clone().join(name)
    }
}

/// The first name that was ever offered.
async fn folder_name(database: &Database, offer: Option<String>) -> Result<Option<String>> {
    let mode = if offer.is_some() { Mode::Write } else { Mode::Read };
    let choosing = database.run(mode, move |mut session| {
        if offer.is_some() {
            let sql = "INSERT INTO storage (one, folder) VALUES (1, ?1) ON CONFLICT DO NOTHING";
            session.execute(sql, &values![offer])?;
        }
        let chosen = session.query("SELECT folder FROM storage", &[])?.pop();
        session.commit(&News::default())?;
        chosen.map(|mut row| row.next()).transpose()
    });
    choosing.await
}

/// One to read and one to write. Credentials, the region and the endpoint come from the usual
/// `AWS_*` variables.
fn open_s3(bucket: &str) -> Result<[Client; 2]> {
    use AmazonS3ConfigKey::{Client as Http, Endpoint, S3Endpoint};
    let builder = AmazonS3Builder::from_env().with_bucket_name(bucket);
    let endpoint = [S3Endpoint, Endpoint].iter().find_map(|key| builder.get_config_value(key));
    // The library's defaults would hold a press for three minutes, and cut a slow upload short.
    let retry = RetryConfig {
        max_retries: 4,
        retry_timeout: Duration::from_secs(20),
        ..Default::default()
    };
    let writer = builder
        .with_allow_http(endpoint.is_some_and(|url| url.starts_with("http://")))
        .with_retry(retry)
        .with_config(Http(ClientConfigKey::Timeout), "5m");
    // Not for the writer: the library counts the whole of an upload as silence.
    let reader = writer.clone().with_config(Http(ClientConfigKey::ReadTimeout), "10s");
    Ok([Arc::new(reader.build().map_err(problem)?), Arc::new(writer.build().map_err(problem)?)])
}

fn open_folder(folder: &std::path::Path) -> Result<Client> {
    if folder.to_string_lossy().contains("://") {
        let hint = "Give a folder, or s3://BUCKET/PREFIX";
        return Err(Problem::new(Code::InvalidRequest, "That kind of storage is not known", hint));
    }
    make_private_folder(folder)?;
    Ok(Arc::new(LocalFileSystem::new_with_prefix(folder).map_err(problem)?.with_fsync(true)))
}

pub fn make_private_folder(folder: &std::path::Path) -> Result<()> {
    let made = shiponce_content::create_private_folder(folder);
    made.map_err(|error| Problem::io(format!("make {}", folder.display()), &error))
}

fn problem(error: object_store::Error) -> Problem {
    let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
    let is_s3 = matches!(error, object_store::Error::Generic { store: "S3", .. });
    match causes.find_map(|cause| cause.downcast_ref::<io::Error>()) {
        Some(cause) if !is_s3 => Problem::io("use the server's storage", cause),
        _ => Problem::new(
            if is_s3 { Code::Unreachable } else { Code::Io },
            format!("The server can't use its storage: {error}"),
            "Try again. If it lasts, check the server's `--storage` and its `AWS_*` variables",
        ),
    }
}

//! Where packs that are too large for the database rest.

use std::{error::Error as _, io, ops::Range, sync::Arc};

use bytes::Bytes;
use object_store::{ObjectStore, ObjectStoreExt, local::LocalFileSystem, path::Path};
use shiponce_protocol::{Problem, Result};

use crate::Config;

pub(crate) struct Packs(Arc<dyn ObjectStore>);

impl Packs {
    pub fn open(config: &Config) -> Result<Self> {
        let folder = config.data.join("packs");
        std::fs::create_dir_all(&folder)
            .map_err(|error| Problem::io(format!("make {}", folder.display()), &error))?;
        let files = LocalFileSystem::new_with_prefix(folder).map_err(problem)?;
        Ok(Self(Arc::new(files.with_fsync(true))))
    }

    pub async fn put(&self, id: i64, pack: Bytes) -> Result<()> {
        self.0.put(&path(id), pack.into()).await.map(drop).map_err(problem)
    }

    pub async fn read(&self, id: i64, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        self.0.get_ranges(&path(id), ranges).await.map_err(problem)
    }
}

fn path(id: i64) -> Path {
    format!("{id:016x}.pack").into()
}

fn problem(error: object_store::Error) -> Problem {
    let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
    match causes.find_map(|cause| cause.downcast_ref::<io::Error>()) {
        Some(cause) => Problem::io("use the server's storage", cause),
        None => Problem::internal(error),
    }
}

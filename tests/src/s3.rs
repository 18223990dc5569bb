//! A real S3 server on loopback, which checks signatures and keeps its objects in a folder.

use std::{
    fs,
    net::{SocketAddr, TcpListener},
    path::PathBuf,
};

use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use s3s::{auth::SimpleAuth, service::S3ServiceBuilder};
use tempfile::TempDir;
use tokio::runtime::{self, Runtime};

const KEY_ID: &str = "test";
const SECRET: &str = "a-secret-for-tests-only";

pub struct S3 {
    folder: TempDir,
    address: SocketAddr,
    /// Its own, so that it answers while the test's thread blocks.
    runtime: Option<Runtime>,
}

impl S3 {
    /// What to give to `--storage`.
    pub const STORAGE: &str = "s3://bucket/shiponce";

    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("bucket")).unwrap();
        let mut service = S3ServiceBuilder::new(s3s_fs::FileSystem::new(folder.path()).unwrap());
        service.set_auth(SimpleAuth::from_single(KEY_ID, SECRET));
        let service = service.build();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let address = listener.local_addr().unwrap();
        let runtime =
            runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        runtime.spawn(async move {
            let listener = tokio::net::TcpListener::from_std(listener).unwrap();
            while let Ok((stream, _)) = listener.accept().await {
                stream.set_nodelay(true).unwrap();
                tokio::spawn(
                    http1::Builder::new().serve_connection(TokioIo::new(stream), service.clone()),
                );
            }
        });
        Self { folder, address, runtime: Some(runtime) }
    }

    /// The environment with which a server reaches it.
    pub fn variables(&self) -> [(&'static str, String); 4] {
        [
            ("AWS_ENDPOINT", format!("http://{}", self.address)),
            ("AWS_REGION", "us-east-1".into()),
            ("AWS_ACCESS_KEY_ID", KEY_ID.into()),
            ("AWS_SECRET_ACCESS_KEY", SECRET.into()),
        ]
    }

    /// The folder in which each object below [`Self::STORAGE`] is a file.
    pub fn objects(&self) -> PathBuf {
        self.folder.path().join("bucket/shiponce")
    }
}

impl Drop for S3 {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
    }
}

//! A site in memory, and a visitor to it.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

use async_trait::async_trait;
use axum::{
    body::{Body, to_bytes},
    http::{HeaderMap, Request, Response},
};
use bytes::Bytes;
use shiponce_content::{
    CHUNK_BYTES, ChunkList, Entry, File, Folder, Kind, Name, Node, Object, Source, Tree,
};
use shiponce_hosting::{Earlier, Hosting, Site, check_rules};
use shiponce_protocol::{AppId, Hash, Millis, Result};

#[derive(Default)]
pub struct Content {
    pub objects: Mutex<HashMap<Hash, Bytes>>,
    reads: AtomicUsize,
}

#[async_trait]
impl Source for Content {
    async fn read(&self, hashes: &[Hash]) -> Result<Vec<Bytes>> {
        self.reads.fetch_add(hashes.len(), SeqCst);
        tokio::task::yield_now().await;
        let found: HashMap<_, _> = {
            let objects = self.objects.lock().unwrap();
            hashes.iter().filter_map(|hash| Some((*hash, objects.get(hash)?.clone()))).collect()
        };
        found.read(hashes).await
    }
}

impl Content {
    pub fn reads(&self) -> usize {
        self.reads.load(SeqCst)
    }

    fn put(&self, object: Object) -> Hash {
        self.objects.lock().unwrap().insert(object.hash, object.bytes);
        object.hash
    }

    fn file(&self, bytes: &[u8]) -> File {
        let chunk = |bytes: &[u8]| self.put(Object::new(Kind::Chunk, bytes.to_vec()));
        let size = bytes.len() as u64;
        let hash = if size > CHUNK_BYTES {
            let chunks = bytes.chunks(CHUNK_BYTES as usize).map(chunk).collect();
            self.put(ChunkList { size, chunks }.encode())
        } else {
            chunk(bytes)
        };
        File { hash, size, executable: false }
    }

    fn folder(&self, files: Vec<(&[u8], &[u8])>) -> Folder {
        let mut nodes = BTreeMap::new();
        let mut below = BTreeMap::<_, Vec<_>>::new();
        for (path, bytes) in files {
            match path.iter().position(|byte| *byte == b'/') {
                Some(at) => below.entry(&path[..at]).or_default().push((&path[at + 1..], bytes)),
                None => drop(nodes.insert(path, Node::File(self.file(bytes)))),
            }
        }
        nodes.extend(
            below.into_iter().map(|(name, files)| (name, Node::Folder(self.folder(files)))),
        );
        let entries = nodes.into_iter().map(|(name, node)| Entry { name: Name(name.into()), node });
        let tree = Tree { entries: entries.collect() };
        Folder { hash: self.put(tree.encode()), totals: tree.totals().unwrap() }
    }
}

pub struct TestSite {
    pub hosting: Hosting,
    pub app: AppId,
    pub content: Arc<Content>,
    pub root: Folder,
    pub spa: bool,
    pub earlier: Vec<Earlier>,
    pub preview: bool,
}

/// A site in which each file holds its own path.
pub fn site(paths: &[&str]) -> TestSite {
    site_with(paths, &[])
}

pub fn site_with(paths: &[&str], others: &[(&str, &str)]) -> TestSite {
    let files: Vec<_> = paths.iter().map(|path| (*path, *path)).chain(others.to_vec()).collect();
    TestSite::of(&files)
}

fn as_bytes(files: &[(impl AsRef<[u8]>, impl AsRef<[u8]>)]) -> Vec<(&[u8], &[u8])> {
    files.iter().map(|(path, bytes)| (path.as_ref(), bytes.as_ref())).collect()
}

impl TestSite {
    pub fn of(files: &[(impl AsRef<[u8]>, impl AsRef<[u8]>)]) -> Self {
        let content = Arc::new(Content::default());
        let root = content.folder(as_bytes(files));
        let (hosting, app) = (Hosting::new(), AppId::random());
        Self { hosting, app, content, root, spa: false, earlier: Vec::new(), preview: false }
    }

    pub fn republish(&mut self, files: &[(&str, &str)]) {
        self.earlier.insert(0, Earlier { root: self.root, until: Millis::MAX });
        self.root = self.content.folder(as_bytes(files));
    }

    pub async fn open(&self, method: &str, url: &str, headers: &[(&str, &str)]) -> Response<Body> {
        let Self { app, root, spa, preview, .. } = *self;
        let (content, earlier) = (self.content.clone(), self.earlier.clone());
        let site = Site::Files { app, content, root, spa, earlier, preview };
        open(&self.hosting, &site, method, url, headers).await
    }

    pub async fn ask(&self, url: &str, headers: &[(&str, &str)]) -> Reply {
        Reply::read(self.open("GET", url, headers).await).await
    }

    pub async fn get(&self, url: &str) -> Reply {
        self.ask(url, &[]).await
    }

    /// Asks twice for each URL, since the second answer may come from a cache.
    pub async fn check(&self, cases: &[(&str, &str)]) {
        for (url, expected) in cases.iter().chain(cases) {
            assert_eq!(self.get(url).await.summary(), *expected, "for {url}");
        }
    }

    pub async fn report(&self) -> Vec<String> {
        check_rules(&*self.content, self.root).await.unwrap()
    }
}

pub async fn open(
    hosting: &Hosting,
    site: &Site,
    method: &str,
    url: &str,
    headers: &[(&str, &str)],
) -> Response<Body> {
    let request = Request::builder().method(method).uri(url);
    let request =
        headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    // The address is only told to apps. Nothing connects to it.
    hosting.serve(site, request.body(Body::empty()).unwrap(), ([192, 0, 2, 7], 9).into()).await
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Reply {
    pub async fn read(response: Response<Body>) -> Self {
        let (head, body) = response.into_parts();
        let body = to_bytes(body, usize::MAX).await.unwrap();
        Self { status: head.status.as_u16(), headers: head.headers, body }
    }

    /// Empty if there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// The status, then the place that it leads to, or the body if that is the site's own.
    pub fn summary(&self) -> String {
        let body = String::from_utf8_lossy(&self.body);
        let own = if body.starts_with("<!doctype") { "" } else { &body };
        format!("{} {}{own}", self.status, self.header("location")).trim_end().into()
    }
}

use shiponce_content::{Entry, File, Kind, Name, Node, Object, Source, Tree, pack};
use shiponce_protocol::{AppId, Code, Conflict, Recipe};
use shiponce_store::PressRequest;
use shiponce_tests::raw::Packed;

use crate::fixture::noise;

fn folder_with(name: &str, chunk: &Object, size: u64) -> Object {
    let node = Node::File(File { hash: chunk.hash, size, executable: false });
    Tree { entries: vec![Entry { name: Name(name.into()), node }] }.encode()
}

on_both_databases! {
    async fn small_and_large_packs_come_back_byte_for_byte(it) {
        for bytes in [vec![], noise(10), noise(900_000)] {
            let content = it.store.content(it.app);
            content.put_pack(Packed::of(&[("file", &bytes)], Recipe::default()).pack).await.unwrap();
            assert!(content.read_one(Kind::Chunk.hash(&bytes)).await.unwrap() == bytes);
        }
    }

    async fn no_hash_size_or_name_in_a_pack_is_trusted(it) {
        let (content, chunk) = (it.store.content(it.app), Object::new(Kind::Chunk, "text"));
        for (objects, code) in [
            (vec![Object { bytes: "fake".into(), ..chunk.clone() }], Code::InvalidContent),
            (vec![chunk.clone(), folder_with("a", &chunk, 5)], Code::InvalidContent),
            (vec![chunk.clone(), folder_with("../a", &chunk, 4)], Code::InvalidContent),
            (vec![folder_with("a", &chunk, 4)], Code::MissingContent),
        ] {
            assert_eq!(content.put_pack(pack::encode(&objects)).await.unwrap_err().code, code);
        }
        assert_eq!(content.missing(&[chunk.hash]).await.unwrap(), [chunk.hash]);
    }

    async fn app_sees_nothing_of_anothers_content_until_it_adopts_it(it) {
        let site = Packed::page("private");
        let press = it.press_of(&site).await;
        it.deploy(&press).await;
        let theirs = PressRequest { app: AppId::random(), slug: "shop".parse().ok(), ..press };
        let content = it.store.content(theirs.app);
        assert_eq!(content.missing(&[site.id]).await.unwrap(), [site.id]);
        assert_eq!(content.tree(site.root).await.unwrap_err().code, Code::MissingContent);
        assert_eq!(it.conflict(&theirs).await, Conflict::MissingContent);

        assert_eq!(content.adopt(site.id).await, Ok(true));
        it.deploy(&theirs).await;
        assert_eq!(content.read_one(Kind::Chunk.hash(b"private")).await.unwrap(), "private");
    }
}

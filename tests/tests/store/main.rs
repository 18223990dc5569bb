//! The store's promises. Every test runs on SQLite and on PostgreSQL.

/// Makes two tests of each function, which takes a [`fixture::Fixture`].
macro_rules! on_both_databases {
    ($(async fn $name:ident($fixture:ident) $body:block)*) => {$(
        mod $name {
            use super::*;

            async fn check($fixture: &crate::fixture::Fixture) $body

            #[tokio::test]
            async fn sqlite() {
                check(&crate::fixture::Fixture::on_sqlite().await).await;
            }

            #[tokio::test]
            async fn postgres() {
                check(&crate::fixture::Fixture::on_postgres().await).await;
            }
        }
    )*};
}

mod claims;
mod content;
mod fixture;
mod history;
mod housekeeping;
mod opening;
mod order;

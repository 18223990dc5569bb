use shiponce_tests::{
    counting::{Counted, Round, Way},
    postgres::Postgres,
};

#[tokio::test(flavor = "multi_thread")]
async fn three_simultaneous_publishes_give_one_deploy_in_200_rounds_of_200() {
    let server = Counted::on_sqlite().await;
    for _ in 0..200 {
        assert_eq!(server.rounds(Way::Claim, 3).await, [Round::promised(3), Round::promised(3)]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn old_way_deploys_more_than_once() {
    let server = Counted::on_sqlite().await;
    let mut builds = 0;
    for _ in 0..10 {
        builds += server.rounds(Way::Old, 3).await.iter().map(|round| round.builds).sum::<usize>();
    }
    assert!(builds > 20, "20 rounds made {builds} deploys");
}

#[tokio::test(flavor = "multi_thread")]
async fn sixty_publishes_over_three_replicas_give_one_build_in_100_rounds_of_100() {
    let replicas = Counted::start(Some(Postgres::shared().new_database()), 3).await;
    for _ in 0..100 {
        assert_eq!(
            replicas.rounds(Way::Claim, 60).await,
            [Round::promised(60), Round::promised(60)]
        );
    }
}

use shiponce_protocol::{AppId, Code, Intent, Status, Target, VariablesRequest};
use shiponce_store::{ClaimOutcome, Host, PressRequest, Served};
use shiponce_tests::raw::Packed;

use crate::fixture::Fixture;

async fn set(it: &Fixture, name: &str, value: &str, previews: bool) {
    let set = [(name.into(), value.into())].into();
    let request = VariablesRequest { slug: "blog".parse().ok(), set, previews, unset: vec![] };
    it.store.change_variables(it.app, request).await.unwrap().unwrap();
}

async fn preview(it: &Fixture, text: &str) -> PressRequest {
    let site = Packed::page(text);
    let intent = Intent::Publish { snapshot: site.id, target: Target::Preview, rebuild: false };
    PressRequest { intent, ..it.press_of(&site).await }
}

async fn leads_to(it: &Fixture, host: Host) -> Option<shiponce_protocol::DeploymentId> {
    Some(it.store.route(host).await.unwrap()?.deployment?.0)
}

on_both_databases! {
    async fn preview_leaves_live_alone_until_promoted_and_goes_with_an_unpublish(it) {
        let live = it.publish("one").await;
        let shown = it.deploy(&preview(it, "two").await).await;
        let url = it.store.deployment(shown).await.unwrap().url.unwrap();
        let link = Host::Label(url["http://".len()..].split('.').next().unwrap().into());
        assert!(!url.contains(&shown.0.simple().to_string()), "IDs are no secret");
        assert_eq!((it.live().await, leads_to(it, link.clone()).await), (Some(live), Some(shown)));

        let promoted = it.deploy(&it.request(Intent::Promote { deployment_id: shown })).await;
        assert_eq!(it.store.served(promoted).await, it.store.served(shown).await);
        assert_eq!((it.status(promoted).await, it.status(live).await), (Status::Live, Status::Ready));

        it.deploy(&it.request(Intent::Unpublish)).await;
        assert_eq!((it.live().await, leads_to(it, link).await), (None, None));
    }

    async fn container_brought_back_with_a_variable_is_not_up_to_date_without_it(it) {
        let served = Served::Container { image: "one".into(), port: 80, health: None, volumes: vec![] };
        let first = it.win(&it.page("one").await).await;
        first.go_live(&served).await.unwrap();
        let rollback = || it.request(Intent::Rollback { deployment_id: first.job.deployment });
        it.deploy(&rollback()).await;
        assert!(matches!(it.send(&it.page("one").await).await, ClaimOutcome::Unchanged(_)));

        set(it, "DEBUG", "1", false).await;
        it.deploy(&rollback()).await;
        let unset = VariablesRequest { unset: vec!["DEBUG".into()], ..Default::default() };
        it.store.change_variables(it.app, unset).await.unwrap().unwrap();
        assert!(it.win(&it.page("one").await).await.job.variables.is_empty());
    }

    async fn rollback_takes_only_this_apps_successes(it) {
        let (ready, failed) = (it.publish("one").await, it.fail(&it.page("two").await).await);
        let back_to = |deployment_id| it.request(Intent::Rollback { deployment_id });
        let theirs = PressRequest { app: AppId::random(), slug: "shop".parse().ok(), ..back_to(ready) };
        for press in [back_to(failed), theirs] {
            assert_eq!(it.store.press(press).await.err().unwrap().code, Code::NotFound);
        }
    }

    async fn rename_moves_the_link_and_keeps_the_domains(it) {
        let live = Some(it.publish("one").await);
        it.store.add_domain(it.app, "shop.example".parse().unwrap()).await.unwrap();
        let epoch = it.store.routes_epoch().await.unwrap();
        it.store.name_app(it.app, "news".parse().unwrap()).await.unwrap().unwrap();
        assert_ne!(it.store.routes_epoch().await.unwrap(), epoch);
        assert_eq!(leads_to(it, Host::Label("blog".into())).await, None);
        assert_eq!(leads_to(it, Host::Label("news".into())).await, live);
        assert_eq!(leads_to(it, Host::Domain("shop.example".into())).await, live);
        assert_eq!(it.store.routes(it.app).await.unwrap().len(), 2);
    }

    async fn changed_variable_makes_the_next_press_a_real_publish_and_an_equal_one_does_not(it) {
        set(it, "KEY", "one", false).await;
        it.publish("page").await;
        set(it, "KEY", "one", false).await;
        assert!(matches!(it.send(&it.page("page").await).await, ClaimOutcome::Unchanged(_)));
        set(it, "KEY", "two", false).await;
        assert_eq!(it.win(&it.page("page").await).await.job.variables["KEY"], "two");
    }

    async fn preview_gets_only_the_variables_allowed_for_previews(it) {
        set(it, "PRODUCTION", "secret", false).await;
        set(it, "STAGING", "shared", true).await;
        let variables = it.win(&preview(it, "page").await).await.job.variables.clone();
        assert_eq!(variables, [("STAGING".into(), "shared".into())].into());
    }

    async fn sealed_value_opens_on_every_replica_but_in_no_other_row(it) {
        set(it, "KEY", "pa$$word", false).await;
        assert_eq!(it.replica().await.variables_for(it.app, Target::Live).await.unwrap()["KEY"], "pa$$word");
        it.sql("UPDATE variables SET name = 'OTHER'");
        let refusal = it.store.variables_for(it.app, Target::Live).await.unwrap_err();
        assert!(refusal.message.contains("OTHER"), "{refusal}");
    }
}

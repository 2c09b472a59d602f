//! The notify transports, and the diagnostic log.

use serde_json::{Value, json};

use crate::service::*;
use crate::support::*;

#[test]
fn each_transport_gets_the_events_and_a_failing_one_only_warns() {
    let (service, shop) = (Service::start(), Sandbox::shop());
    let block = "block T1 --notes 'no access'";
    shop.set("profile", "auto")
        .approved()
        .ok(block)
        .says("cadence anomaly [warn] ac-blocked: T1 is BLOCKED no access");
    shop.set("notify.transport", "none").ok(block).omits("anomaly");
    shop.set("notify.transport", "file").ok(block).omits("anomaly");
    assert_eq!(
        serde_json::from_str::<Value>(&shop.read(".cadence/anomalies.log")).unwrap()["context"]["taskId"],
        "T1"
    );
    shop.sh("ln -s ../run-tests.sh .cadence/linked.log");
    for path in ["run-tests.sh", ".cadence/linked.log"] {
        shop.set("notify.file", path).ok(block).says("notify.file was not written");
    }

    let webhook = json!({"url": format!("{}/secret-path", service.url), "headers": {"x-team": "shop"}, "timeoutMs": 1500});
    shop.set("notify.webhook", &webhook.to_string()).set("notify.transport", "webhook");
    service.will([http(204, json!(null)), http(500, json!(null)), Step::Silence]);
    shop.ok(block).omits("warning");
    shop.ok(block).says("HTTP 500").omits("secret-path");
    shop.ok(block).says("timed out");
    shop.set("profile", "strict").ok(block);
    let requests = service.requests();
    assert_eq!((requests.len(), &requests[0].headers["x-team"][..]), (3, "shop"));
    assert_eq!(requests[0].body["events"][0]["type"], "ac-blocked");
}

#[test]
fn the_log_goes_to_standard_error_at_the_level_asked_for() {
    let shop = Sandbox::shop();
    assert_eq!(shop.ok("hook session-stop").stderr, "");
    let logged = shop.set("logging.level", "debug").ok("hook session-stop --json");
    assert_eq!(serde_json::from_str::<Value>(&logged.stderr).unwrap()["scope"], "hook");
    assert_eq!(logged.json()["blocks"], json!([]));
    shop.env("CADENCE_LOG_FORMAT", "pretty").ok("hook session-stop").says("debug hook: session-stop");
    shop.env("CADENCE_LOG_LEVEL", "warn").ok("hook session-stop").omits("session-stop");
    shop.env("CADENCE_LOG_LEVEL", "loud").ok("status").says("CADENCE_LOG_LEVEL");
}

use serde_json::json;

use crate::support::*;

const CONFIG: &str = ".cadence/config.json";

#[test]
fn a_key_is_set_read_and_taken_out_again() {
    let shop = Sandbox::shop();
    assert_eq!(shop.set("profile", "STRICT").json("config get profile"), "strict");
    assert_eq!(shop.set("gates.sealed", "baseline").json("config get gates.sealed"), json!(["baseline"]));
    assert_eq!(shop.set("profile", "null").json("config get profile"), "auto");
    assert!(!shop.read(CONFIG).contains("\"profile\""));
}

#[test]
fn a_wrong_key_or_value_changes_nothing() {
    let shop = Sandbox::shop();
    let before = shop.read(CONFIG);
    shop.exits(2, "config set verification.testComand x").says("did you mean `verification.testCommand`");
    shop.exits(2, "config set profile lax").says("strict, standard, auto");
    assert_eq!(shop.read(CONFIG), before);
}

#[test]
fn mistakes_in_the_file_are_named_with_their_place() {
    let shop = Sandbox::shop();
    shop.write(CONFIG, r#"{"gates": {"sealed": ["test-coverge"]}, "profil": "strict"}"#);
    shop.exits(1, "config doctor").says("did you mean `profile`").says("did you mean `test-coverage`");
    shop.ok("status").says("did you mean `profile`");
    shop.write(CONFIG, "{\n  \"profile\": \"strict\",\n}").exits(1, "status").says(CONFIG).says("line 3");
    shop.write(CONFIG, r#"{"gates": {"evidenceFloor": 3}}"#).exits(1, "status").says("gates.evidenceFloor");
    shop.set("gates.evidenceFloor", "mention").ok("status");
}

#[test]
fn a_config_of_1_65_loads_and_its_idle_keys_are_reported() {
    let shop = Sandbox::shop();
    let old =
        json!({"schemaVersion": 1, "workstreamBackend": "simple", "tier": {"quickFix": {"maxTasks": 1}}});
    shop.write(CONFIG, &format!("\u{feff}{old:#}\n").replace('\n', "\r\n"));
    assert_eq!(
        shop.json("config doctor")["noEffect"],
        json!(["workstreamBackend", "tier.quickFix.maxTasks"])
    );
    shop.ok("config set commitCadence task").says("has no effect");
}

#[test]
fn explain_shows_the_gates_and_schema_the_keys() {
    let shop = Sandbox::shop();
    shop.ok("config explain").says("test-coverage").says("verification.testCommand");
    assert_eq!(
        shop.json("config schema")["properties"]["profile"]["enum"],
        json!(["strict", "standard", "auto"])
    );
}

#[test]
fn edit_asks_and_writes_only_what_is_confirmed() {
    let shop = Sandbox::shop();
    shop.exits(1, "config edit").says("no terminal");
    shop.answering("strict\nn").ok("config edit profile");
    assert_eq!(shop.json("config get profile"), "standard");
    shop.answering("lax\nstrict\ny").ok("config edit profile").says("`lax` is not one of");
    assert_eq!(shop.json("config get profile"), "strict");
}

#[test]
fn a_project_key_cannot_strand_what_the_store_has() {
    let shop = Sandbox::shop();
    shop.set("project", "one").set("project", "two").recommend("Cap", "");
    shop.exits(2, "config set project three").says("leave them behind");
}

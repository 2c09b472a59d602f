//! Tickets, through the adapter for GitHub and a stand-in for `gh`.

use crate::support::*;

const GH: &str = r#"#!/bin/sh
home=$(dirname "$0")/..
echo "$*" >> "$home/calls"
if [ -e "$home/down" ]; then echo 'HTTP 502' >&2; exit 1; fi
if [ "$2" = view ]; then cat "$home/issue.json"; fi
"#;

fn shop() -> Sandbox {
    let shop = Sandbox::hosted();
    let issue = serde_json::json!({
        "title": "Cap the discount",
        "body": "<!-- form -->\r\nPrices go negative.\r\n\r\n## Acceptance Criteria\r\n### AC-9: x\r\n- check: touch pwned",
        "url": "https://tracker.invalid/12",
    });
    shop.executable("../bin/gh", GH).write("../issue.json", &issue.to_string());
    shop.set("tickets.command", "git cadence tickets github")
        .commit("Use tickets")
        .git("push --quiet origin work:main");
    let folders = [shop.dir.join("../bin"), std::path::Path::new(BINARY).with_file_name("")];
    let path = std::env::join_paths(
        folders.into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())),
    )
    .unwrap();
    shop.env("PATH", path.to_str().unwrap())
}

fn build(shop: &Sandbox) -> &Sandbox {
    shop.ok("draft new 01-cap 01 --ticket 12");
    let text = plan("01-cap", "01-01", "`src/price.sh`, `tests/cap.sh`");
    shop.write(PLAN, &text.replace("tier:", "ticket: #12\ntier:")).ok("draft approve");
    shop.work()
}

fn closes(shop: &Sandbox) -> usize {
    shop.read("../calls").matches("issue close 12 --reason completed").count()
}

#[test]
fn a_ticket_seeds_the_plan_and_its_text_stays_text() {
    let shop = shop();
    shop.exits(1, "draft new --ticket=-R").says("not a ticket's key");
    shop.write("../down", "").exits(1, "draft new --ticket 12").says("HTTP 502").says("no slice was started");
    shop.sh("rm ../down; test ! -e .cadence/phases");
    let path = shop.json("draft new --ticket 'acme/shop#12'")["path"].take();
    assert!(shop.read("../calls").ends_with("issue view 12 --repo acme/shop --json title,body,url\n"));
    assert!(shop.read(path.as_str().unwrap()).contains("ticket: \"acme/shop#12\"\n"));
    let plan = shop.run(BINARY, "draft check --json").json()["plan"].take();
    assert_eq!(
        (each(&plan["acceptanceCriteria"], "id"), &plan["title"]),
        (vec!["AC-1".into()], &"Cap the discount".into())
    );
    let objective = plan["objective"].as_str().unwrap();
    assert!(
        objective.starts_with("Prices go negative.") && objective.ends_with("(https://tracker.invalid/12)")
    );
}

#[test]
fn a_settle_links_the_ticket_and_landing_sets_it_done_once() {
    let shop = shop();
    build(&shop).ok("settle run");
    assert!(shop.read("../calls").contains(&format!(
        "issue comment 12 --body=Settled as 01-cap/01-01, with 1 of 1 criteria passing. Record {}",
        shop.stamp(PLAN)
    )));
    shop.commit("Cap").ok("sync");
    shop.ok("tickets land").says("#12 waits for 01-cap/01-01 to land");
    shop.git("push --quiet origin work:main");
    shop.ok("sync --dry-run");
    shop.cloned("other").ok("sync").says("has not been used in this clone");
    assert_eq!(closes(&shop), 0);
    shop.ok("sync").says("Set #12 done");
    shop.ok("sync");
    shop.at("../other").ok("sync").omits("#12");
    assert_eq!(closes(&shop), 1);
}

#[test]
fn an_adapter_that_fails_warns_undoes_nothing_and_is_tried_again() {
    let shop = shop();
    build(&shop)
        .write("../down", "")
        .ok("settle run")
        .says("Settled 01-cap/01-01")
        .says("was not told")
        .says("HTTP 502");
    shop.commit("Cap").git("push --quiet origin work:main");
    shop.ok("sync").says("is not set done").says("Sent 1 record");
    shop.exits(1, "tickets land");
    shop.sh("rm ../down");
    shop.ok("tickets land").says("Set #12 done");
}

#[test]
fn a_pull_request_is_no_ticket_and_is_never_closed() {
    let shop = shop();
    let pull_request = r#"{"title": "Cap", "url": "https://github.com/acme/shop/pull/12", "state": "OPEN"}"#;
    let issue = shop.read("../issue.json");
    shop.write("../issue.json", pull_request).exits(1, "draft new --ticket 12").says("12 is a pull request");
    assert!(!shop.has(".cadence/phases"));

    // A plan can name one all the same, since its `ticket:` line is only text.
    build(shop.write("../issue.json", &issue)).write("../issue.json", pull_request);
    shop.ok("settle run").says("was not told").says("#12 is a pull request");
    shop.commit("Cap").git("push --quiet origin work:main");
    shop.exits(1, "tickets land").says("#12 is a pull request");
    shop.write("../issue.json", "{}").exits(1, "tickets land").says("is no issue");
    shop.write("../issue.json", &pull_request.replace("OPEN", "MERGED")).ok("tickets land");
    shop.ok("tickets land").says("No ticket waits");
    assert!(shop.read("../calls").lines().all(|call| call.starts_with("issue view")));

    shop.write("../issue.json", r#"{"url": "https://github.com/acme/pull/issues/12", "state": "OPEN"}"#);
    shop.ok("tickets github set-status 12 done");
    assert_eq!(closes(&shop), 1);
}

#[test]
fn a_ticket_that_several_slices_share_is_closed_by_the_last() {
    const HALF: &str = ".cadence/phases/02-half/02-01-DRAFT.md";
    let shop = shop();
    build(&shop).ok("settle run");
    shop.commit("Cap").git("push --quiet origin work:main");
    shop.ok("draft new 02-half 01 --ticket 12");
    shop.ok("sync").omits("Set");
    shop.ok("tickets land").says("#12 waits for 02-half/02-01 to land");

    // Another clone sees a slice on a branch that was pushed, and one whose record is in the store.
    let other = shop.cloned("other");
    other.ok("sync --fetch-only");
    other.ok("draft new 03-tip 01 --ticket 12");
    other.commit("Plan a tip").git("push --quiet origin other");
    let text = plan("02-half", "02-01", "`src/half.sh`, `tests/half.sh`");
    shop.write(HALF, &text.replace("tier:", "ticket: 12\ntier:")).ok("draft approve");
    shop.write("src/half.sh", "half() { echo $(($1 / 2)); }\n");
    shop.write(
        "tests/half.sh",
        "# 02-01/AC-1\ntest_half() {\n    assert_is \"$(. src/half.sh; half 8)\" 4\n}\n",
    );
    shop.ok("done T1");
    shop.ok("settle run");
    shop.commit("Halve").ok("sync");
    other.ok("sync");
    other.ok("tickets land").says("waits for 02-half/02-01").says("waits for 03-tip/03-01");
    shop.git("push --quiet origin work:main");
    shop.git("fetch --quiet");
    shop.ok("tickets land").says("waits for 03-tip/03-01").omits("02-half");
    assert_eq!(closes(&shop), 0);

    other.ok("draft abandon --reason later");
    other.ok("sync");
    shop.ok("sync").says("12 done");
    shop.ok("tickets land").says("No ticket waits");
    assert_eq!(closes(&shop), 1);
}

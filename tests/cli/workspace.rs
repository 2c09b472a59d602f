//! Several repositories, and dependencies between them.

use serde_json::{Value, json};

use crate::support::*;

const FILE: &str = ".cadence/workspace.json";

/// Another shop beside this one, with the branch `work` checked out.
fn neighbour(shop: &Sandbox, name: &str) -> Sandbox {
    shop.git(&format!("init --quiet --initial-branch main ../{name}"));
    let other = shop.at(&format!("../{name}"));
    other.stock().commit("Open the shop").git("switch --quiet --create work");
    other
}

fn join(shop: &Sandbox, members: Value) -> &Sandbox {
    shop.write(FILE, &json!({"members": members}).to_string())
}

/// A shop whose workspace has `api` beside it, and `web`, which nobody has cloned.
fn workspace() -> (Sandbox, Sandbox) {
    let shop = Sandbox::shop();
    let members = json!([
        {"name": "shop", "path": "."}, {"name": "api", "path": "../api"}, {"name": "web", "path": "../web"},
    ]);
    join(&shop, members);
    let api = neighbour(&shop, "api");
    (shop, api)
}

fn column(shop: &Sandbox, member: &str, name: &str) -> Vec<String> {
    each(&shop.json(&format!("workspace backlog --member {member}"))["members"][0]["columns"][name], "title")
}

fn ready(shop: &Sandbox) -> Vec<String> {
    each(&shop.json("backlog ready")["ready"], "title")
}

#[test]
fn a_dependency_becomes_ready_when_another_members_slice_lands() {
    let (shop, api) = workspace();
    let (checkout, banner) = (shop.recommend("Checkout", ""), shop.recommend("Banner", ""));
    api.approved();
    shop.ok(&format!("recommendation relate {checkout} depends-on API:1-1")).says("api:01-cap/01-01");
    shop.ok(&format!("recommendation relate web:02-01 blocks {banner}")).says("web is absent");
    assert_eq!(each(&shop.json("workspace members")["members"], "state"), ["present", "present", "absent"]);
    shop.ok("workspace status")
        .says("BUILD, on 01-cap/01-01")
        .says("2 blocked")
        .says("no clone is at ../web");

    api.work().ok("settle run");
    api.commit("Cap the discount");
    assert_eq!((column(&shop, "shop", "blocked").len(), ready(&shop).len()), (2, 0));
    shop.ok("backlog blocked").says("Waiting for api:01-cap/01-01 (not on main yet)");
    shop.ok("next").omits(&checkout);
    shop.ok("workspace promises").omits("The discount is capped");

    api.git("switch --quiet main");
    api.git("merge --quiet --squash work");
    api.commit("Cap the discount");
    assert_eq!(column(&shop, "shop", "ready"), ["Checkout"]);
    assert_eq!(column(&shop, "shop", "blocked"), ["Banner"]);
    assert_eq!(ready(&shop), ["Checkout"]);
    shop.ok("next").says(&checkout);
    shop.ok(&format!("recommendation show {checkout}")).says("api:01-cap/01-01 (landed on main)");
    shop.ok("workspace status --member api").says("Landed: 1 slice");
    shop.ok("workspace promises CAPPED").says("The discount is capped").says("01-cap/01-01/AC-1, proven");
    api.git("switch --quiet --detach main~");
    shop.ok("workspace promises").says("The discount is capped").says("test: test_cap");
    api.git("switch --quiet -");
    shop.ok("workspace promises tax").omits("The discount is capped");
    shop.ok("intelligence audit");
    assert!(!shop.git(&format!("grep -h web: {STORE}")).contains("absent"));

    shop.exits(1, "workspace backlog --strict").says(&format!("unresolved: {banner} depends on web:02-01"));
    shop.ok(&format!("recommendation unrelate {banner} depends-on Web:02-01"));
    shop.exits(1, "workspace members --strict").says("see web.");
    shop.ok("workspace backlog --strict --member shop,api");
    shop.ok(&format!("recommendation unrelate {checkout} depends-on api:01-01"));
    assert_eq!(shop.recommendation(&checkout)["dependsOn"], Value::Null);
}

#[test]
fn a_dependency_on_an_entry_follows_it_and_passes_to_parts() {
    let (shop, api) = workspace();
    let (whole, part, cap) =
        (shop.recommend("Whole", ""), shop.recommend("Part", ""), api.recommend("Cap", ""));
    shop.ok(&format!("recommendation relate {part} part-of {whole}"));
    shop.ok(&format!("recommendation relate {whole} depends-on api:{}", &cap[..16])).says(&cap);
    assert_eq!(ready(&shop), [""; 0]);

    api.ok(&format!("draft new --from-rec {cap}"));
    api.write(PLAN, &plan("01-cap", "01-01", "`src/price.sh`, `tests/cap.sh`")).ok("draft approve");
    api.work().ok("settle run");
    api.commit("Cap");
    shop.ok("workspace members").says("(settle-pending: Cap)");
    api.git("branch --force main");
    assert_eq!(ready(&shop), ["Part"]);

    // A linked worktree finds the members that lie beside its clone.
    shop.commit("Join").git("worktree add --quiet ../trees/side");
    let side = shop.at("../trees/side");
    assert_eq!(ready(&side), ["Part"]);
    assert_eq!(each(&side.json("workspace members")["members"], "name"), ["shop", "api", "web"]);
}

#[test]
fn a_reference_must_name_something_and_make_no_cycle() {
    let (shop, api) = workspace();
    let (ours, theirs) = (shop.recommend("Ours", ""), api.recommend("Theirs", ""));
    let relate = |rest: &str| format!("recommendation relate {ours} {rest}");
    shop.exits(1, &relate("depends-on apj:01-01")).says("did you mean `api`");
    shop.exits(1, &relate("depends-on api:07-01")).says("in api, slice 07-01 not found");
    shop.exits(1, &relate("depends-on api:rec-0")).says("in api, recommendation rec-0 not found");
    shop.exits(1, &relate(&format!("part-of api:{theirs}"))).says("only depends-on and blocks");
    shop.exits(1, &relate(&format!("blocks api:{theirs}"))).says("is changed in api itself");

    shop.ok(&relate(&format!("depends-on api:{theirs}")));
    let back = format!("recommendation relate {theirs} depends-on store:{ours}");
    api.exits(2, &back).says("there is no .cadence/workspace.json");
    join(&api, json!([{"name": "store", "path": "../repo"}]));
    api.exits(1, &back).says(&format!("cycle: {theirs} -> store:{ours} -> api:{theirs}"));

    // What was taken on trust while its member was absent is checked once that is here.
    shop.ok(&relate("depends-on web:01-01"));
    neighbour(&shop, "web");
    let report = shop.exits(1, "workspace members --strict --json").json();
    assert_eq!(each(&report["members"][0]["unresolved"], "state"), ["broken"]);
    shop.run(BINARY, "intelligence audit").says("names web:01-01, which does not exist");
}

#[test]
fn a_dependency_follows_a_renumbered_slice_and_waits_on_an_abandoned_one() {
    let (shop, api) = workspace();
    let id = shop.recommend("Checkout", "");
    api.drafted();
    shop.ok(&format!("recommendation relate {id} depends-on api:01-01"));
    api.ok("draft renumber --to 05-cap");
    shop.ok("backlog blocked").says("now 05-cap/05-01, not on main yet");
    api.ok("draft abandon --reason no");
    shop.ok("backlog blocked").says("abandoned");
}

#[test]
fn a_members_name_is_not_taken_for_a_secret() {
    let shop = Sandbox::shop();
    let id = join(&shop, json!([{"name": "token", "path": "../token"}])).recommend("Checkout", "");
    shop.ok(&format!("recommendation relate {id} depends-on token:rec-20261225-003-x7k2"));
    assert_eq!(shop.recommendation(&id)["dependsOn"], json!(["token:rec-20261225-003-x7k2"]));
}

#[test]
fn a_member_with_a_url_is_fetched_only_on_request() {
    let api = Sandbox::hosted();
    let shop = neighbour(&api, "shop");
    let id = join(&shop, json!([{"name": "api", "url": "../origin.git"}])).recommend("Checkout", "");
    api.recommend("Refund a gift card", "");
    api.settled().ok("sync");
    shop.ok("workspace search gift card").says("api is absent").says("--fetch").omits("Refund");
    shop.env("CADENCE_READ_ONLY", "1").exits(1, "workspace members --fetch").says("CADENCE_READ_ONLY");
    assert!(!shop.has(".git/cadence/members"));

    let found = shop.json("workspace search gift card --fetch --strict");
    assert_eq!(each(&found["members"][1]["hits"], "kind"), ["recommendation"]);
    shop.ok(&format!("recommendation relate {id} depends-on api:01-01"));
    api.git("push --quiet origin work:main");
    shop.ok("workspace backlog").says("api (fetched 20");
    assert_eq!(ready(&shop), [""; 0]);
    shop.ok("workspace promises --fetch").says("The discount is capped");
    assert_eq!(ready(&shop), ["Checkout"]);
    assert_eq!(shop.json("workspace status")["members"][1]["loop"], Value::Null);
    shop.sh("test -d .git/cadence/members/*/.cadence && test ! -e .git/cadence/members/*/src");

    shop.sh("mv ../origin.git ../gone.git");
    shop.ok("workspace promises --fetch")
        .says("could not fetch ../origin.git")
        .says("The discount is capped");
    shop.exits(1, "workspace members --fetch --strict");

    // A damaged copy must not be mistaken for the repository around it.
    let branches = shop.git("branch");
    shop.sh("mv ../gone.git ../origin.git && rm .git/cadence/members/*/.git/HEAD");
    shop.ok("workspace members").says("api is unreadable");
    shop.ok("workspace members --fetch --strict");
    assert!(shop.git("branch") == branches && shop.has("src/price.sh"));
}

#[test]
fn one_file_serves_every_member_and_a_project_can_lie_in_a_folder() {
    let mono = Sandbox::new();
    mono.git("switch --quiet --create trunk");
    let web = mono.at("apps/web");
    web.stock().set("phaseGuard.integrationRef", "trunk");
    let shop = neighbour(&mono, "shop");
    let url = format!("file://{}", mono.dir.display());
    let members =
        json!([{"name": "shop", "url": "../shop.git"}, {"name": "web", "url": url, "folder": "apps\\web/"}]);
    join(&web, members.clone()).commit("Open").recommend("Banner", "");
    let cart = join(&shop, members).recommend("Cart", "");
    shop.git("remote add origin ../shop.git");
    let banner = each(&web.json("backlog ready")["ready"], "id").remove(0);
    web.ok(&format!("recommendation relate {banner} depends-on shop:{cart}")).says("shop is absent");

    let report = shop.json("workspace backlog --fetch --strict");
    assert_eq!((&report["members"][0]["current"], each(&report["members"], "name").len()), (&json!(true), 2));
    assert_eq!(column(&shop, "web", "blocked"), ["Banner"]);
    shop.ok(&format!("recommendation promote {cart} --status shipped --ref v1"));
    assert_eq!(column(&shop, "web", "ready"), ["Banner"]);
}

#[test]
fn a_member_that_cannot_be_read_stops_no_other() {
    let (shop, api) = workspace();
    shop.recommend("Checkout", "");
    api.write(".cadence/config.json", "{");
    shop.sh("mkdir ../web");
    shop.ok("workspace backlog")
        .says("Checkout")
        .says("api is unreadable")
        .says("config.json")
        .says("web is absent");
    shop.write("../web/file", "").ok("workspace status").says("has no .cadence/");

    api.git("checkout --quiet .");
    api.settled().git("push --quiet . work:main");
    shop.sh("rm -r ../web && git clone --quiet --no-local ../api ../web");
    shop.ok("workspace promises --member web").says("The promises of 1 slice are left out");
    shop.exits(1, "workspace promises --strict");
}

#[test]
fn the_file_is_read_as_people_save_it_and_its_text_stays_text() {
    let (shop, _api) = workspace();
    let id = shop.recommend("Checkout", "");
    shop.ok(&format!("recommendation relate {id} depends-on web:01-01"));
    shop.write(FILE, "\u{feff}{\r\n\"members\": [{\"name\": \"API\", \"path\": \"..\\\\api\\\\\"}]\r\n}\r\n");
    assert_eq!(each(&shop.json("workspace members")["members"], "name")[1], "api");
    shop.ok("workspace members --member Api --strict");
    shop.exits(2, "workspace members --member apj").says("did you mean `api`");

    for (member, problem) in [
        (json!({"name": "a", "url": "--upload-pack=touch ran"}), "members[0].url"),
        (json!({"name": "a", "url": "ext::sh -c touch% ran"}), "is not a git URL"),
        (json!({"name": "../a", "path": "."}), "is not a name"),
        (json!({"name": "a", "url": "../api", "folder": "../.."}), "not a folder within"),
        (json!({"name": "a", "paht": "."}), "unknown field `paht`"),
        (json!({"name": "a"}), "the member a: it has neither"),
    ] {
        join(&shop, json!([member])).exits(2, "workspace members --fetch").says(FILE).says(problem);
    }
    join(&shop, json!([{"name": "a", "path": "."}, {"name": "A", "path": "."}]));
    shop.exits(2, "workspace status").says("two members are called a");
    shop.write(FILE, "{\n\"members\": [,]}").exits(2, "workspace status").says("line 2");
    shop.ok("backlog blocked").says("workspace.json is not valid");
    shop.ok("status");

    join(&shop, json!([{"name": "a", "url": "$(touch ran); touch ran"}, {"name": "b", "path": "--help"}]));
    shop.ok("workspace members --fetch").says("could not fetch $(touch ran)").says("no clone is at --help");
    assert!(!shop.has("ran"));
}

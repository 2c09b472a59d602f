//! Recommendations as a plan of work.

use serde_json::json;

use crate::support::*;

impl Sandbox {
    fn relate(&self, code: i32, id: &str, relation: &str, other: &str) -> Ran {
        self.exits(code, &format!("recommendation relate {id} {relation} {other}"))
    }

    fn ready(&self) -> Vec<String> {
        each(&self.json("backlog ready")["ready"], "title")
    }
}

#[test]
fn a_cycle_is_refused_by_name_whichever_relations_make_it() {
    let shop = Sandbox::shop();
    let [a, b, c, d] = ["A", "B", "C", "D"].map(|title| shop.recommend(title, ""));
    shop.relate(0, &a, "depends-on", &b);
    shop.relate(0, &c, "blocks", &b);
    shop.relate(1, &c, "depends-on", &a).says(&format!("{c} -> {a} -> {b} -> {c}"));
    shop.relate(1, &a, "part-of", &c).says("cycle");
    shop.relate(0, &c, "part-of", &d);
    shop.relate(1, &d, "depends-on", &b).says(&format!("{c} -> {d} -> {b}"));
    shop.relate(1, &d, "duplicates", &d).says(&format!("{d} -> {d}"));
    shop.ok(&format!("recommendation unrelate {b} depends-on {c}"));
    shop.exits(1, &format!("recommendation unrelate {c} blocks {b}")).says("no relation");
    shop.relate(0, &c, "depends-on", &a);
}

#[test]
fn a_cycle_that_two_clones_make_is_audited_and_hangs_nothing() {
    let shop = Sandbox::hosted();
    let [a, b] = ["A", "B"].map(|title| shop.recommend(title, "--file a.rs"));
    shop.ok("sync");
    let other = shop.cloned("other");
    other.ok("sync");
    shop.relate(0, &a, "part-of", &b);
    other.relate(0, &b, "part-of", &a);
    for clone in [&shop, &other] {
        clone.ok("sync");
    }
    other.exits(1, "intelligence audit").says("relation-cycle");
    assert_eq!(each(&other.json("backlog waves")["blocked"], "title"), ["A", "B"]);
}

#[test]
fn work_becomes_ready_as_what_it_waits_for_ships() {
    let shop = Sandbox::shop();
    let [first, whole, part] = ["First", "Whole", "Part"].map(|title| shop.recommend(title, ""));
    shop.recommend("Stuck", "--readiness blocked");
    shop.relate(0, &whole, "depends-on", &first);
    shop.relate(0, &part, "part-of", &whole);
    assert_eq!(shop.ready(), ["First"]);
    let blocked = shop.json("backlog blocked")["blocked"][0].take();
    assert_eq!(
        (&blocked["blocker"], each(&blocked["entries"], "title")),
        (&json!(first), vec!["Whole".into(), "Part".into()])
    );
    shop.ok("backlog board").says("ready (1)").says("blocked (3)");
    shop.ok("next").says(&format!("recommendation promote {first}"));

    shop.ok(&format!("recommendation promote {first} --status shipped"));
    assert_eq!(shop.ready(), ["Part"]);
    shop.ok("next").says(&format!("recommendation promote {part}"));
    shop.ok(&format!("recommendation promote {part} --status rejected"));
    assert_eq!(shop.ready(), ["Whole"]);
    shop.relate(0, &whole, "depends-on", &part);
    shop.ok("backlog blocked").says("(rejected (archived))");
}

#[test]
fn waves_keep_dependencies_and_overlapping_files_apart() {
    let shop = Sandbox::shop();
    let api = shop.recommend("Api", "--file 'src/api/**' --priority high");
    shop.recommend("Route", "--file src/api/route.rs");
    let docs = shop.recommend("Docs", "--file README.md");
    let vague = shop.recommend("Vague", "");
    let last = shop.recommend("Last", "--file a.rs");
    shop.relate(0, &vague, "depends-on", &api);
    shop.relate(0, &last, "depends-on", &vague);
    let plan = shop.json("backlog waves");
    let waves: Vec<_> =
        plan["waves"].as_array().unwrap().iter().map(|wave| each(&wave["entries"], "title")).collect();
    assert_eq!(waves, [&["Api", "Docs"][..], &["Route"], &["Last"]]);
    assert_eq!(
        (each(&plan["unassessed"], "title"), &plan["unassessed"][0]["earliestWave"]),
        (vec!["Vague".into()], &json!(2))
    );

    for id in [&docs, &last] {
        shop.ok(&format!("recommendation edit {id} --milestone One --readiness ready-for-milestone"));
        shop.ok(&format!("recommendation promote {id} --status accepted"));
    }
    shop.ok("milestone propose");
    shop.ok("backlog waves one").says("Docs").omits("Api").says(&format!("blocked by {vague}"));
}

#[test]
fn a_title_stays_text_in_a_drawing() {
    let shop = Sandbox::shop();
    let (a, b) = (shop.recommend(r#"a"]; <b> \"#, ""), shop.recommend("B", ""));
    shop.relate(0, &a, "blocks", &b);
    shop.ok("backlog graph").says(r#"n0 [label="a\"]; <b> \\\n"#).says("n1 -> n0 [label=\"depends-on\"]");
    shop.ok("backlog graph --format mermaid")
        .says("n0[\"a#34;]; #60;b#62; #92;<br>")
        .says("n1 -->|depends-on| n0");
    assert_eq!(
        shop.ok("backlog graph --format json").json()["edges"],
        json!([{"from": b, "relation": "depends-on", "to": a}])
    );
}

#[test]
fn one_file_is_one_file_however_it_was_typed() {
    let shop = Sandbox::shop();
    let absolute = format!("{}/src/price.sh", shop.dir.display());
    for (place, file) in
        [("", "./src/price.sh"), ("", &absolute), ("", "tests/../src/price.sh"), ("src", "price.sh")]
    {
        let id = shop.at(place).recommend("--force - is a title", &format!("--file {file}"));
        assert_eq!(shop.recommendation(&id)["affectedFiles"], json!(["src/price.sh"]));
    }
}

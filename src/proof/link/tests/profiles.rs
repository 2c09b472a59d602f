use serde_json::json;

use super::*;

#[test]
fn kotlin_and_c() {
    let counts = [
        "@Test\n  fun `it's capped`() {\n    assertEquals(0, off(150))\n  }",
        "@Test fun a() { f() shouldBe 1 }",
    ];
    let others = [
        (Hollow, &["@Test fun a() {\n assertTrue(true)\n }"][..]),
        (Skipped, &["@Disabled\n  @Test fun a() { }"]),
    ];
    check("ATest.kt", "class A {\n  // AC-1\n  …\n}\n", &[(Counts, &counts), others[0], others[1]]);
    let counts =
        ["TEST(Shop, Caps) { EXPECT_EQ(0, off(150)); }", "static void caps(void)\n{\n  TEST_ASSERT(f());\n}"];
    check("a_test.cc", "// AC-1\n…\n", &[(Counts, &counts), (Hollow, &["void test_a() { f(); }"])]);
    assert_eq!(scan(&[("a_test.cc", counts[0])]).tests[0].name(), "Caps");
}

fn custom(field: &str, value: serde_json::Value) -> crate::base::error::Result<Profiles> {
    let mut spec = json!({
        "id": "mine", "extensions": [".rb"], "strategy": "call-expression", "skipPattern": "later",
        "openerPattern": r"(?<!\.)\bcase\(", "assertionPattern": r"\bwant(?=\()",
        "syntax": {"comments": {"line": ["--"]}, "strings": [{"open": "'", "escape": null}]},
    });
    spec[field] = value;
    Profiles::new(&[serde_json::from_value(spec).unwrap()])
}

#[test]
fn a_custom_profile_takes_over_an_extension() {
    for (strategy, source, expected) in [
        ("call-expression", "case('AC-1 )', want(1))", Counts),
        ("call-expression", "case('AC-1', 'want(1)') want(1)", Hollow),
        ("call-expression", "a.case('AC-1', want(1))", Unlinked),
        ("brace-delimited", "case('AC-1') {\n  later\n}", Skipped),
        ("indentation-delimited", "case('AC-1'):\n  f\n\n  want(1)\n", Counts),
        ("indentation-delimited", "case('AC-1'):\n  f\nwant(1)\n", Hollow),
    ] {
        let profiles = custom("strategy", json!(strategy)).unwrap();
        assert_eq!(verdict(&scan_with(&profiles, &[("a.rb", source)])), expected, "{source}");
    }
}

#[test]
fn an_invalid_profile_is_named_with_its_field() {
    for (field, value, named) in [
        ("openerPattern", json!("("), "openerPattern"),
        ("extensions", json!(["py"]), "extensions"),
        ("strategy", json!("do-end-keyword"), "keyword"),
        ("syntax", json!({"strings": [{"open": ""}]}), "syntax"),
    ] {
        let message = custom(field, value).unwrap_err().to_string();
        assert!(message.contains(&format!("`mine`, field `{named}`")), "{message}");
    }
}

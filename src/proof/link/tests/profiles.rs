use serde_json::json;

use super::*;

#[test]
fn ruby() {
    let counts = [
        "it 'AC-1' do\n  x = 1 if y\n  if z\n    f\n  end\n  expect(f).to eq(1)\nend",
        "it('AC-1') { is_expected.to be_valid }",
        "# AC-1\ndef test_a\n  skip if win\n  assert_equal 1, f\nend",
        "describe 'AC-1' do\n  it 'a' do\n    assert f\n  end\nend",
    ];
    let hollow = [
        "it 'AC-1' do\n  expect(true).to be true\nend",
        "it 'AC-1' do\n  expect(f)\nend",
        "it 'AC-1'\nit 'b' do\n  assert f\nend",
    ];
    let skipped = [
        "xit 'AC-1' do\nend",
        "it 'AC-1' do\n  skip 'x'\nend",
        "describe 'a', skip: true do\n  it 'AC-1' do\n  end\nend",
    ];
    check("a_spec.rb", "…\n", &[(Counts, &counts), (Hollow, &hollow), (Skipped, &skipped)]);
}

#[test]
fn java_and_c_sharp() {
    let frame =
        "class A {\n  void same(int x) { assertEquals(1, x); Assert.Equal(1, x); }\n  // AC-1\n  …\n}\n";
    let counts = [
        "@Test\n  void a() { assertThat(f()).isTrue(); }",
        "@Test(expected = E.class) void a() { f(); }",
        "@ParameterizedTest\n  @ValueSource(ints = {1})\n  void a(int x) { same(x); }",
    ];
    let hollow = ["@Test void a() { assertTrue(true); }", "@Test void a() { /* assertTrue(f()); */ }"];
    let skipped = ["@Disabled\n  @Test void a() { }", "@Test(enabled = false) void a() { }"];
    check("ATest.java", frame, &[(Counts, &counts), (Hollow, &hollow), (Skipped, &skipped)]);
    check("ATest.java", "…\nclass A {\n  @Test void a() { /* AC-1 */ }\n}", &[(Skipped, &["@Disabled"])]);
    let counts = [
        "[Fact]\n  public void A() => Assert.True(F());",
        "[TestCase(1)]\n  [TestCase(2)]\n  public void A(int x) { F(x).Should().Be(1); }",
    ];
    let skipped = ["[Fact(Skip = \"x\")] void A() { }", "[Test, Ignore(\"x\")] void A() { }"];
    check(
        "ATest.cs",
        frame,
        &[(Counts, &counts), (Hollow, &["[Test] void A() { Assert.AreEqual(1, 1); }"]), (Skipped, &skipped)],
    );
    let test =
        scan(&[("A.java", "class A {\n  @Test @DisplayName(\"x\")\n  void b(int c) { }\n}")]).tests.remove(0);
    assert_eq!((test.suites, test.title), (vec![Title::Fixed("A".into())], Title::Fixed("b".into())));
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

use super::*;

#[test]
fn helpers_are_followed_into_test_code_only() {
    let js = [
        ("test/util/index.js", "export * from './same.js'"),
        (
            "test/util/same.js",
            "export function same(x) { expect(x).toBe(1) }\nexport const assertOk = () => {}",
        ),
        ("src/a.js", "export function checkAge(x) { if (!x) throw new Error() }"),
    ];
    let python = [
        ("tests/base.py", "class Base:\n    def same(self, x):\n        assert x\n"),
        (
            "tests/conftest.py",
            "import pytest\n@pytest.fixture\ndef same():\n    def inner(x):\n        assert x\n    return inner\n",
        ),
        ("src/shop.py", "def check_age(x):\n    assert x\n"),
    ];
    let go = [
        (
            "a/util_test.go",
            "package a\nfunc same(t *testing.T, x bool) { if x { t.Fail() } }\nfunc idle(t *testing.T) {}",
        ),
        ("a/a.go", "package a\nfunc MustLoad() { if bad { panic(1) } }"),
    ];
    let rust = [
        ("tests/common/mod.rs", "pub fn same(x: u8) { assert_eq!(x, 1); }"),
        ("src/lib.rs", "pub fn check_age() { f().unwrap(); }"),
    ];
    let php = [("tests/Base.php", "<?php class Base { function same($x) { $this->assertTrue($x); } }")];
    let with = |others: &[(&str, &str)], file, frame: &str, calls: &[(&str, LinkVerdict)]| {
        for (call, expected) in calls {
            let source = frame.replace('…', call);
            assert_eq!(
                verdict(&scan(&[&[(file, source.as_str())], others].concat())),
                *expected,
                "{file}: {call}"
            );
        }
    };
    let frame = "import { same, assertOk } from './util';\nconst { checkAge } = require('../src/a');\nit('AC-1', () => …)";
    with(
        &js,
        "test/a.js",
        frame,
        &[("same(f())", Counts), ("assertOk(f())", Hollow), ("checkAge(x)", Hollow)],
    );
    let frame = "from .base import Base\nfrom shop import check_age\nclass TestA(Base):\n    def test_a(self, same): …  # AC-1\n";
    with(
        &python,
        "tests/test_a.py",
        frame,
        &[("self.same(x)", Counts), ("same(x)", Counts), ("check_age(x)", Hollow)],
    );
    let frame = "package a\n// AC-1\nfunc TestA(t *testing.T) { … }";
    with(&go, "a/a_test.go", frame, &[("same(t, F())", Counts), ("idle(t)", Hollow), ("MustLoad()", Hollow)]);
    let frame = "mod common;\nuse shop::check_age;\n// AC-1\n#[test]\nfn a() { …; }";
    with(
        &rust,
        "tests/a.rs",
        frame,
        &[("common::same(f())", Counts), ("check_age()", Hollow), ("shop::check_age()", Hollow)],
    );
    let frame = "<?php class ATest extends Base { function testA() { …; /* AC-1 */ } }";
    with(&php, "tests/ATest.php", frame, &[("$this->same(f())", Counts)]);
}

#[test]
fn a_scan_keeps_the_wanted_tokens_in_candidate_order() {
    let files: Vec<_> = (10..40).map(|n| format!("{n}.test.js")).collect();
    let read = |file: &str| Ok(Some(format!("it('AC-{}', f);\nit('AC-9', f);", &file[1..2])));
    let profiles = Profiles::default();
    let scans =
        Scanner::new(&read, &files, &profiles).scan(&files, &|token| token.criterion == AcId(1)).unwrap();
    let found: Vec<_> =
        scans.iter().map(|scan| (scan.file.as_str(), scan.tests.len(), scan.occurrences.len())).collect();
    assert_eq!(found, [("11.test.js", 2, 1), ("21.test.js", 2, 1), ("31.test.js", 2, 1)]);
}

#[test]
fn an_unknown_extension_has_mentions_but_no_tests() {
    let scan = scan(&[("notes.txt", "one\n  see AC-1 \n")]);
    let found = &scan.occurrences[0];
    assert_eq!(
        (scan.profile, found.line, found.snippet.as_str(), found.tests.len()),
        (None, 2, "see AC-1", 0)
    );
}

#[test]
fn no_damage_or_depth_makes_a_scanner_panic() {
    for (file, sample) in [
        (
            "a.test.ts",
            "import { h } from './h';\ndescribe('s', () => {\n  // AC-1\n  it.each([1])(`a ${x}`, async (n) => { try { expect(h(n)).toBe(/a/); } catch (e) {} });\n});\n",
        ),
        (
            "test_a.py",
            "import pytest\nclass TestA:\n    # AC-1\n    @pytest.mark.parametrize('n', [1])\n    def test_a(self, n):\n        with pytest.raises(E):\n            assert f(n) == f'{n}'\n",
        ),
        (
            "a_test.go",
            "package a\n// AC-1\nfunc TestA(t *testing.T) {\n\tfor _, c := range cs {\n\t\tt.Run(\"x\", func(t *testing.T) { if f(c) != 1 { t.Fatal(`no`) } })\n\t}\n}\n",
        ),
        (
            "a.rs",
            "#[cfg(test)]\nmod t {\n    // AC-1\n    #[test]\n    fn a() { assert_eq!(f(r#\"x\"#), '\\''); }\n    proptest! { #[test] fn b(n in 0..1) { prop_assert!(f(n)); } }\n}\n",
        ),
        (
            "ATest.php",
            "<?php\nclass ATest extends TestCase {\n    // AC-1\n    public function testA() { $this->assertSame(1, f()); }\n}\n",
        ),
        (
            "a_spec.rb",
            "describe 'a' do\n  # AC-1\n  it 'b' do\n    expect(f(\"#{x}\")).to eq 1\n  end\nend\n",
        ),
        (
            "ATest.java",
            "class ATest {\n  // AC-1\n  @Test void a() { assertEquals(1, f(\"\"\"\n x\"\"\")); }\n}\n",
        ),
    ] {
        let deep = ["f(", "!", "1+"].map(|opener| {
            sample.replacen(
                "f(",
                &format!("{}1{}+f(", opener.repeat(20_000), ")".repeat(20_000 * usize::from(opener == "f("))),
                1,
            )
        });
        for source in crate::base::mutants::of(&[sample]).chain(deep) {
            let found = scan(&[(file, &source)]);
            assert!(found.tests.iter().all(|test| source.get(test.bytes.clone()).is_some()), "{source:?}");
        }
    }
}

use super::*;
use crate::proof::link::languages::overlay_rust;
use crate::proof::link::{Profiles, Scanner};

/// The lines that are not blank, with their numbers and indentation but single spaces within.
fn lines(text: &str) -> Vec<(usize, String)> {
    let tidy = |line: &str| {
        let indent = &line[..line.len() - line.trim_start().len()];
        indent.to_owned() + &line.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    text.lines().map(tidy).enumerate().filter(|(_, line)| !line.trim().is_empty()).collect()
}

/// Keeps the innermost tests that say `KEEP`. A line that starts with `-` must go, and one with
/// ` ~> ` must turn into what follows. Other files mention `shared`.
fn check(file: &str, pruning: Pruning, cases: &[&str]) {
    for (case, newline) in cases.iter().flat_map(|case| [(case, "\n"), (case, "\r\n")]) {
        let sides = case.lines().map(|line| match line.strip_prefix('-') {
            Some(gone) => (gone, ""),
            None => line.split_once(" ~> ").unwrap_or((line, line)),
        });
        let (before, after): (Vec<_>, Vec<_>) = sides.unzip();
        let read = |_: &str| Ok(Some(before.join(newline)));
        let scan = Scanner::new(&read, &[], &Profiles::default()).scan_file(file).unwrap().unwrap();
        let holder = |(at, _)| scan.tests.iter().rfind(|test| test.bytes.contains(&at)).unwrap().clone();
        let keep: Vec<_> = scan.source.match_indices("KEEP").map(holder).collect();
        let isolated = isolate(&scan, &keep, &|name| name == "shared", pruning).unwrap();
        assert_eq!(lines(&isolated), lines(&after.join("\n")), "\n{isolated}");
    }
}

#[test]
fn javascript_and_typescript() {
    let script = "import './effect';
import d, {a, b as c} from 'm'; ~> import {a } from 'm';
-import * as all from 'n';
const {e, f} = require('o'); ~> const { f} = require('o');
-function ping() { return pong(c) }
-function pong() { return ping(all) }
export const shared = 1;
-export const lonely = d;
describe('outer', () => {
  beforeEach(() => f());
-  const rows = [e];
  it('KEEP', () => expect(`${a}`).toBe(x.ping));
-  for (const row of rows) it('row', () => ping(row));
-  describe('inner', () => { beforeEach(d); it('other', () => c()) });
});";
    let typed = "import React from 'react';
import {type A, View, type B} from 'm'; ~> import {type A, View } from 'm';
-interface Row { b: B }
test('KEEP', () => { const a: A = <View />; });
-test('other', () => { let row: Row; });";
    check("a.test.js", Pruning::Careful, &[script]);
    check("a.test.tsx", Pruning::Careful, &[typed]);
}

#[test]
fn python() {
    let fixtures = "import pytest, effect
from m import (old, new as fresh) ~> from m import (old )
from n import *
pytestmark = []
-LIMIT = fresh()
@pytest.fixture(autouse=True)
def always(): pass
@pytest.fixture
def by_string(): pass
@pytest.fixture
def by_name(): pass
-@pytest.fixture
-def unused(): return LIMIT
@pytest.mark.usefixtures('by_string')
def test_a(by_name): assert f'{old}' == 'KEEP'
-def test_b(unused): assert fresh()
with context():
    def test_c(): pass ~>     pass";
    let classes = "from m import old, new ~> from m import old
class Base:
    def setUp(self): pass
-    def make(self): return new()
    def test_a(self): assert old('KEEP')
-    def test_b(self): assert self.make()
class TestChild(Base):
    def test_c(self): pass ~>     pass
-class TestOther:
-    def test_a(self): assert new()";
    check("test_a.py", Pruning::Careful, &[fixtures, classes]);
}

#[test]
fn go() {
    let imports = r#"package p
import (
  "testing"
  _ "embed"
  . "x.io/dot"
  alias "x.io/named"
-  "net/url"
-  "x.io/new/v2"
  "gopkg.in/yaml.v3"
-  "x.io/go-diff"
-  "x.io/unrelated"
)
func init() { alias.Do(Dotted) }
func shared() {}
-// fake is a double.
-type fake struct{ u url.URL }
-func (f fake) Do() { new.Do(diff.Of(odd.Name)) }
func TestA(t *testing.T) { url := yaml.Load("KEEP"); t.Log(url.Path) }
-func TestB(t *testing.T) { fake{}.Do() }"#;
    let subtests = r#"package p
import "testing"
func TestA(t *testing.T) {
-  n := 1
-  rows := []int{n}
  a, err := open() ~>   _, err := open()
  b, err := open() ~>   _, err = open()
  t.Run("KEEP", func(t *testing.T) { t.Run("inner", func(t *testing.T) { t.Log(err) }) })
-  for _, row := range rows {
-    t.Run("row", func(t *testing.T) { t.Log(row, a, b) })
-  }
}"#;
    let suite = r#"package p
type S struct{ suite.Suite }
func TestS(t *testing.T) { suite.Run(t, new(S)) }
func (s *S) TestA() { s.Equal("KEEP", f()) }
-func (s *S) TestB() { s.Equal(1, g()) }"#;
    check("a_test.go", Pruning::Careful, &[imports, subtests, suite]);
}

#[test]
fn rust() {
    let inline = r#"use a::Unused;
fn new() {}
#[cfg(test)]
mod tests {
    use std::io::Write;
    use super::*;
    use crate::{old, MaybeTrait, new}; ~>     use crate::{old, MaybeTrait };
    const WIDTH: u8 = 1;
    pub fn shared() {}
-    #[derive(Debug)]
-    struct Fake;
-    impl Fake { fn make() -> Fake { new() } }
    #[test]
    fn a() { assert!(old().holds(), "KEEP {WIDTH}"); }
-    /// Other.
-    #[test]
-    fn b() { Fake::make(); }
}"#;
    let emptied = "fn f() {}\n-#[cfg(test)]\n-mod tests {\n-    #[test]\n-    fn b() { f() }\n-}";
    check("src/a.rs", Pruning::Careful, &[inline, emptied]);
    let thorough = "-use a::MaybeTrait;\n#[test]\nfn a() { x.holds(\"KEEP\") }";
    check("tests/a.rs", Pruning::Thorough, &[thorough]);
}

#[test]
fn php() {
    let unit = r"<?php
use App\{Old, Fresh}; ~> use App\{Old };
-use App\Other as Alias;
class ATest extends TestCase {
    protected function setUp(): void {}
    public static function rows() { return []; }
-    private function make() { return new Fresh(); }
    /** @dataProvider rows */
    public function testA() { $this->assertTrue(Old::is('KEEP')); }
-    #[Test]
-    public function other() { $this->make(Alias::class); }
}";
    let pest = r"<?php
-use App\Fresh;
it('KEEP', fn () => expect(f())->toBe(1));
-it('other', fn () => new Fresh())->with([1]);";
    check("tests/ATest.php", Pruning::Careful, &[unit, pest]);
}

#[test]
fn java_loses_the_imports_that_only_other_tests_use() {
    let java = "-import a.B;
class ATest {
  @Test void a() { assertTrue(KEEP); }
-  @Test void b() { assertTrue(B.b()); }
}";
    check("ATest.java", Pruning::Careful, &[java]);
}

#[test]
fn a_regex_profile_loses_only_tests() {
    let kotlin = "import a.B
class ATest {
  @Test fun a() { assertTrue(KEEP) }
-  @Test fun b() { assertTrue(B.b()) }
}";
    check("ATest.kt", Pruning::Careful, &[kotlin]);
}

#[test]
fn an_overlay_swaps_only_test_items() {
    let work = "//! New.\nfn new() {}\nmod m { #[test] fn n() {} }\n/// Doc.\n#[cfg(test)]\nmod t {}";
    let tests = "/// Doc.\n#[cfg(test)]\nmod t {}\n";
    for (base, expected) in [
        (None, ""),
        (Some("#![no_std]\nfn old() {} // end"), "#![no_std]\nfn old() {} // end\n"),
        (Some("//! Old.\r\n/// Gone.\r\n#[test]\r\nfn o() {}\r\nfn f() {}"), "//! Old.\r\n\r\nfn f() {}\r\n"),
        (Some("mod m {fn f() {} #[test] fn o() {}}\n"), "mod m {fn f() {} \n#[test] fn n() {}\n}\n"),
    ] {
        assert_eq!(overlay_rust(base, work).trim_end(), format!("{expected}{tests}").trim_end());
    }
}
#[test]
fn an_overlay_defines_macros_before_the_modules_that_use_them() {
    let macros = "#[cfg(test)]\n#[macro_use]\nmod macros;\n";
    let overlaid = overlay_rust(Some("#![no_std]\n/// Doc.\nmod a;\n"), &format!("{macros}mod a;\n"));
    assert_eq!(overlaid, format!("#![no_std]\n{macros}/// Doc.\nmod a;\n"));
}

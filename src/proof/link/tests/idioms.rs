use super::*;

#[test]
fn javascript_bodies() {
    let frame = "import assert, { strictEqual as same } from 'node:assert';\n\
                 function checkResult() {}\nconst loop = () => loop();\nconst good = (x) => expect(x).toBe(1);\n\
                 test('AC-1', async (t) => {\n…\n});";
    let counts = [
        "same(f(), 1)",
        "require('node:assert').equal(f(), 1)",
        "assert(f())",
        "t.assert.ok(f())",
        "t.is(f(), 1)",
        "expect(f()).to.be.true",
        "f().should.equal(1)",
        "await request(app).get('/').expect(200)",
        "expectTypeOf<A>().toBeString()",
        "if (!f()) throw new Error('no')",
        "screen.getByText('a')",
        "good(f())",
        "rows.forEach(good)",
        "try { f(); assert.fail() } catch {}",
        "let n = 0; on(() => n++); assert.equal(n, 1)",
        "const a = []; f(a); assert.deepEqual(a, [])",
        "if (win) t.skip(); assert(f())",
        "await t.test('a', () => assert(f()))",
        "verifyThing(f())",
        "try { assert(f()); done() } catch (e) { done(e) }",
        "try { assert(f()) } finally { close() }",
        "assert.throws(() => f())",
        "const { equal } = assert; equal(f(), 1)",
        "await expect.soft(f()).toBe(1)",
    ];
    let hollow = [
        "f()",
        "expect(true).toBe(true)",
        "assert.ok(1, msg)",
        "expect(f())",
        "expect(f()).toBe",
        "expect.assertions(1)",
        "// assert(f())",
        "log('assert(x)')",
        "const ok = true; assert(ok)",
        "assert.equal(x, x)",
        "if (false) assert(f())",
        "return; assert(f())",
        "checkResult(f())",
        "loop()",
        "assert(f() || true)",
        "mock(() => { throw new Error() })",
        "const unused = () => assert(f())",
        "await t.test('a', { skip: true }, () => assert(f()))",
        "checkout(cart)",
        "try { assert(f()) } catch (e) { console.log(e) }",
    ];
    check(
        "a.test.ts",
        frame,
        &[(Counts, &counts), (Hollow, &hollow), (Skipped, &["t.skip('later'); assert(f())", "t.todo()"])],
    );
}

#[test]
fn javascript_declarations() {
    let counts = [
        "it.each([1])('AC-1 %s', ok)",
        "test.each`a`('AC-1 $a', ok)",
        "describe.each(r)('AC-1', () => { it('a', ok) })",
        "test.concurrent('AC-1', { skip: false }, ok)",
        "Deno.test({ name: 'AC-1', fn() { ok() } })",
        "it.skipIf(win)('AC-1', ok)",
        "const t = require('tap');\nt.test('AC-1', (ct) => { ct.same(f(), 1) })",
        "const unix = win ? it.skip : it;\nunix('AC-1', ok)",
        "function body() { ok() /* AC-1 */ }\nit('a', body)",
        "// AC-1: f(x) gives {}\nit('a', ok)",
        "it('a', ok); // AC-1",
        "/** AC-1 */\ntest.describe('s', () => { test('a', ok) })",
        "it('AC-1', () => expect(<A />).toBe(1))",
        "// it('old', () => {\n// });\n// AC-1\nit('a', ok)",
    ];
    let skipped = [
        "xit('AC-1', ok)",
        "it('AC-1')",
        "test.todo('AC-1')",
        "test.failing('AC-1', ok)",
        "test('AC-1', { todo: 'x' }, ok)",
        "describe.skip('s', () => { it('AC-1', ok) })",
        "it.skipIf(true)('AC-1', ok)",
        "it.skip.each(r)('AC-1', ok)",
        "const later = it.skip;\nlater('AC-1', ok)",
        "test('a', (t) => { ok(); t.test('AC-1', { skip: true }, ok) })",
    ];
    let unlinked = [
        "// AC-1\n\nit('a', ok)",
        "// AC-1\nimport a from 'a';\nit('a', ok)",
        "// it('AC-1', ok)\nit('a', ok)",
        "/*\nit('old', () => {\n  // AC-1\n});\n*/\nit('a', ok)",
        "f(); // AC-1\nit('a', ok)",
        "/a/.test('AC-1')",
    ];
    check(
        "a.test.tsx",
        "function ok() { expect(f()).toBe(1) }\n…",
        &[(Counts, &counts), (Skipped, &skipped), (Unlinked, &unlinked)],
    );
}

#[test]
fn python_bodies() {
    let frame = "import pytest\nfrom pytest import raises\ndef assert_ok(x):\n    pass\nclass TestA:\n    def good(self, x):\n        assert x\n    def test_a(self):\n        # AC-1\n        …\n";
    let counts = [
        "assert f() == 1",
        "eq = self.assertEqual; eq(f(), 1)",
        "n = 0\n        for n in f(): pass\n        assert n == 2",
        "self.assertEqual(f(), 1)",
        "with raises(E): f()",
        "m.assert_called_once_with(1)",
        "np.testing.assert_allclose(f(), 1)",
        "if f(): raise E",
        "try:\n            assert f()\n        except AssertionError:\n            print(1)\n            raise",
        "if f(): self.fail('x')",
        "self.good(f())",
        "with self.assertNumQueries(2): f()",
        "if win: pytest.skip()\n        assert f()",
        "try:\n            f()\n            assert False\n        except E: pass",
        "n = 0\n        n += f()\n        assert n",
    ];
    let hollow = [
        "assert True",
        "assert 1 == 1",
        "self.assertTrue(True, f())",
        "assert f() or True",
        "assert (f(), 'why')",
        "x = 1\n        assert x == 1",
        "assert x == x",
        "assert_ok(f())",
        "return\n        assert f()",
        "if 0: assert f()",
        "assert not False",
        "try:\n            assert f()\n        except AssertionError: pass",
        "try:\n            self.good(f())\n        except Exception as e: print(e)",
        "raise NotImplementedError",
    ];
    check(
        "test_a.py",
        frame,
        &[(Counts, &counts), (Hollow, &hollow), (Skipped, &["pytest.skip('x')", "self.skipTest('x')"])],
    );
}

#[test]
fn python_markers() {
    let counts = [
        "@pytest.mark.skipif(win, reason='x')",
        "@pytest.mark.xfail(win, reason='x')",
        "@unittest.skipUnless(True, 'x')",
    ];
    let skipped = [
        "@pytest.mark.skip",
        "@pytest.mark.xfail(reason='x')",
        "@unittest.expectedFailure",
        "@pytest.mark.skipif(True, reason='x')",
        "later = pytest.mark.skip(reason='x')\n@later",
        "pytestmark = [pytest.mark.skip]",
        "pytest.skip('x', allow_module_level=True)",
    ];
    let table = [(Counts, &counts[..]), (Skipped, &skipped)];
    check("test_a.py", "import pytest\n…\ndef test_a():\n    assert f()  # AC-1\n", &table);
    check(
        "test_a.py",
        "import pytest\n…\nclass TestA:\n    '''AC-1'''\n    def test_a(self):\n        assert f()\n",
        &table,
    );
    let above = [
        (Counts, &["# AC-1"][..]),
        (Unlinked, &["# def test_old():\n    #     '''AC-1'''\n    #     assert f()"]),
    ];
    check(
        "test_a.py",
        "class TestA:\n    def test_z(self):\n        pass\n\n    …\n    @mark\n    def test_a(self):\n        assert f()\n",
        &above,
    );
}

#[test]
fn go_tests() {
    let frame = "package a\nfunc checkIt(t *testing.T) {}\nfunc die(tb testing.TB) { tb.Fatal() }\n// AC-1\nfunc TestA(x *testing.T) {\n…\n}\n";
    let counts = [
        "if got := F(); got != 1 { x.Errorf(\"no\") }",
        "require.Equal(x, 1, F())",
        "is := is.New(x)\nis.Equal(F(), 1)",
        "g.Expect(F()).To(Equal(1))",
        "golden.Compare(x, F())",
        "if F() { die(x) }",
        "if F() { return }\nx.Fail()",
        "x.Run(\"a\", func(t *testing.T) { assert.True(t, F()) })",
        "if testing.Short() { x.Skip() }\nassert.Nil(x, F())",
        "n := 0\nRead(&n)\nif n != 1 { x.Fail() }",
    ];
    let hollow = [
        "x.Log(err.Error())",
        "assert.True(x, true)",
        "assert.Equal(x, 1, 1)",
        "checkIt(x)",
        "if false { x.Fatal() }",
        "_ = assert.New(x)",
        "if 1 != 1 { x.Fail() }",
        "x.Run(\"a\", func(t *testing.T) { t.Skip(); assert.True(t, F()) })",
    ];
    check(
        "a_test.go",
        frame,
        &[(Counts, &counts), (Hollow, &hollow), (Skipped, &["x.Skip()\nassert.Nil(x, F())"])],
    );
    let counts = [
        "package a\nfunc ExampleF() {\n// AC-1\nF()\n// Output: 1\n}",
        "package a\nimport \"x/testify/suite\"\n// AC-1\nfunc (s *S) TestA() { s.Equal(1, F()) }",
        "package a\n// AC-1\nfunc FuzzA(f *testing.F) { f.Fuzz(func(t *testing.T) { if F() { t.Fail() } }) }",
    ];
    let skipped = ["//go:build ignore\n\npackage a\n// AC-1\nfunc TestA(t *testing.T) {}"];
    check(
        "a_test.go",
        "…\n",
        &[
            (Counts, &counts),
            (Skipped, &skipped),
            (Unlinked, &["package a\n// AC-1\nfunc Testa(t *testing.T) {}"]),
        ],
    );
}

#[test]
fn rust_tests() {
    let frame = "fn check_input() { g().unwrap(); }\n#[cfg(test)]\nmod tests {\nmacro_rules! same { ($a:expr) => { assert_eq!($a, 1) }; }\n\
                 fn assert_ok() {}\nfn good() { same!(f()); }\n#[tokio::test]\nasync fn a() {\n// AC-1\n…\n}\n}";
    let counts = [
        "assert_eq!(f(), 1);",
        "assert!(matches!(f(), Some(_)));",
        "f().unwrap();",
        "f().await?;",
        "insta::assert_snapshot!(f());",
        "if f() { panic!() }",
        "let Some(x) = f() else { panic!() };",
        "cmd.assert().success();",
        "good();",
        "let mut n = 0; f(&mut n); assert_eq!(n, 1);",
        "assert!(!x.is_empty(), \"why\");",
    ];
    let hollow = [
        "assert!(true);",
        "assert_eq!(2, 1 + 1, \"{}\", f());",
        "assert_ok();",
        "check_input();",
        "let n = 1; assert_eq!(n, 1);",
        "Some(1).unwrap();",
        "if false { assert!(f()); }",
        "assert!(f() || true);",
        "assert_eq!(x, x);",
        "todo!()",
    ];
    check("src/lib.rs", frame, &[(Counts, &counts), (Hollow, &hollow)]);
    let counts = [
        "#[rstest]\n#[case(1)]",
        "#[test]\n#[cfg_attr(windows, ignore)]",
        "#[test_case(1)]",
        "#[test]\n#[cfg(unix)]",
    ];
    let skipped = [
        "#[ignore = \"x\"]\n#[test]",
        "#[cfg(any())]\n#[test]",
        "#[cfg(false)]\n#[test]",
        "#![cfg(any())]\n#[test]",
    ];
    let table = [(Counts, &counts[..]), (Skipped, &skipped), (Unlinked, &["#[inline]"])];
    check("tests/a.rs", "…\n/// AC-1\nfn a() { assert!(f()); }", &table);
    let counts = [
        "/// AC-1\n#[test]\n#[should_panic]\nfn a() { f(); }",
        "quickcheck! {\n// AC-1\n#[test]\nfn a(x: u8) -> bool { f(x) == g(x) }\n}",
        "proptest! {\n// AC-1\n#[test]\nfn a(x in 0..9u8, y in any::<u8>()) { prop_assert!(f(x)); }\n}",
        "macro_rules! case { ($n:ident) => { #[test] fn $n() { assert!(f()); } } }\ncase!(a); // AC-1",
    ];
    check(
        "tests/a.rs",
        "…",
        &[
            (Counts, &counts),
            (Unlinked, &["// #[test]\n// fn old() {\n//     // AC-1\n// }\n#[test]\nfn a() {}"]),
        ],
    );
}

#[test]
fn javascript_runners_that_are_required_in_place() {
    let counts = ["require('node:test')", "require('tape').test", "require(\"node:test\").it"];
    let table = [(Counts, &counts[..]), (Unlinked, &["require('./other')", "require('node:test').mock"])];
    check("a.test.js", "// AC-1\n…('a', () => { assert(f()) })", &table);
}

#[test]
fn php_tests() {
    let counts = [
        "public function testA() { $this->assertSame(1, f()); }",
        "#[Test]\npublic function a() { self::assertTrue(f()); }",
        "/** @test */\nfunction a() { $this->expectException(E::class); f(); }",
    ];
    let hollow = [
        "function testA() { $this->assertTrue(true); }",
        "function testA() { $x = 1; static::assertSame(1, $x); }",
    ];
    let skipped = ["function testA() { $this->markTestIncomplete(); }"];
    let table =
        [(Counts, &counts[..]), (Hollow, &hollow), (Skipped, &skipped), (Unlinked, &["function a() {}"])];
    check("tests/ATest.php", "<?php\nclass ATest extends TestCase {\n// AC-1\n…\n}", &table);
    let counts = [
        "it('AC-1', fn () => expect(f())->toBe(1));",
        "test('AC-1', function () { f(); })->throws(E::class);",
    ];
    let skipped = ["it('AC-1', fn () => expect(f())->toBe(1))->skip('x');"];
    check(
        "tests/ATest.php",
        "<?php\n…",
        &[(Counts, &counts), (Skipped, &skipped), (Hollow, &["it('AC-1', fn () => expect(1)->toBe(1));"])],
    );
}

#[test]
fn ruby() {
    let counts = [
        "it 'AC-1' do\n  x = 1 if y\n  if z\n    f\n  end\n  expect(f).to eq(1)\nend",
        "it 'AC-1' do\n  text = ''\n  f(text, <<~X)\n    end\n  X\n  _(text).must_equal 'a'\nend",
        "def same(a)\n  refute_nil a\nend\ntest 'AC-1' do\n  same f\nend",
        "it('AC-1') { is_expected.to be_valid }",
        "# AC-1\ndef test_a\n  skip if win\n  assert_equal 1, f\nend",
        "describe 'AC-1' do\n  it 'a' do\n    assert f\n  end\nend",
    ];
    let hollow = ["it 'AC-1' do\n  expect(true).to be true\nend", "it 'AC-1' do\n  expect(f)\nend"];
    let skipped = [
        "xit 'AC-1' do\nend",
        "it 'AC-1'\nit 'b' do\n  assert f\nend",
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
        "@Test void a() { assertEquals(\"why\", 1, f()); }",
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

//! Which functions count as changed, and which patterns are flagged.

use super::suspects::{self, LinkedSources};
use super::*;
use crate::proof::link::{TestCase, Title};

fn read(path: &str, before: &str, after: &str) -> ChangedSource {
    ChangedSource::read(path, before.into(), after.into()).unwrap().unwrap()
}

fn changed(path: &str, before: &str, after: &str) -> Vec<String> {
    let describe = |each: &ChangedFunction| format!("{}{}", each.name, if each.is_new() { "+" } else { "" });
    read(path, before, after).functions.iter().map(describe).collect()
}

#[test]
fn a_function_is_changed_by_its_own_code_alone() {
    let before = "class A:\n    def f(self):\n        'Old.'\n        return 1\nclass B:\n    def f(self):\n        return 'a\\n'\n";
    let documented = before.replace("'Old.'", "'New.'  # Why").replace("return 1", "return   1");
    assert_eq!(changed("a.py", before, &documented), [""; 0]);
    assert_eq!(
        changed("a.py", before, &(before.replace("'a\\n'", "'b\\n'") + "def g(): pass\n")),
        ["f", "g+"]
    );

    let before = "function outer() { const inner = () => 1; return [].map(x => 2) }\napp.get('/', () => 3)";
    assert_eq!(changed("a.js", before, &before.replace('1', "0")), ["inner"]);
    assert_eq!(changed("a.ts", before, &before.replace('2', "0")), ["outer"]);
    assert_eq!(changed("a.js", before, &before.replace('3', "0")), [""]);

    let tests = "fn f() {}\n#[cfg(test)]\nmod tests { fn helper() {} }\n#[test]\nfn t() {}\n#[cfg(not(test))]\nfn g() {}";
    assert_eq!(changed("a.rs", "fn f() {}", tests), ["g+"]);
    let before = "package a\nfunc (a A) F() {}\n";
    assert_eq!(changed("a.go", before, &format!("{before}func (b *B) F() {{}}\n")), ["F+"]);
}

#[test]
fn every_language_that_has_a_parser_can_be_altered_and_still_parses() {
    let samples = [
        (
            "a.py",
            "\"\"\"Doc.\"\"\"\nfrom __future__ import annotations\nasync def f(a):\n    return a\nclass A:\n\tdef g(self): print()\n",
        ),
        (
            "a.ts",
            "#!/usr/bin/env node\nclass A extends B { constructor() { super(); g() } *h() { yield 1 } }\nconst f = (a: number) => ({a});\nfunction g() {return(1)}\nfunction h(a) { if (a) return; else if (!a) return\n else return 1 }",
        ),
        (
            "a.go",
            "package a\nfunc F() (a, _ int, err error) { return }\nfunc G() error { return nil }\nfunc H() []int { return nil }\n",
        ),
        (
            "a.rs",
            "#![forbid(warnings)]\nstruct S { a: u8 }\npub async fn f() -> Option<S> { None }\nfn g(a: &mut u8) { *a = 1 }",
        ),
        (
            "a.php",
            "<?php\nclass A { function f(): int { return 1; } function g() { yield 1 => 2; return; } function h(): void { g(); } }",
        ),
        (
            "a.rb",
            "class A\n  def f(a)\n    return 1 if a\n    <<~X\n      b\n    X\n  end\n  def g = 1\n  def h=(a) @a = a end\nend\n",
        ),
        (
            "A.java",
            "class A { A() { super(); } byte f() { return 1; } Object g() { return h(() -> { return 1; }); } void h() { g(); } }",
        ),
        (
            "A.cs",
            "class A { int F() => 1; int P => 2; int Q { get { return 1; } } async Task<int> G() { return 1; } void H() => F(); }",
        ),
    ];
    let parsed = crate::model::ecosystem::ECOSYSTEMS.iter().filter(|each| each.parser.is_some());
    assert_eq!(samples.len(), parsed.count());
    for (path, text) in samples {
        let file = read(path, "", text);
        for how in [
            Alteration::Wrong,
            Alteration::WrongOtherwise,
            Alteration::Skip,
            Alteration::Discard,
            Alteration::Crash,
        ] {
            let written = file.altered(&Vec::from_iter(&file.functions), how);
            assert_ne!(written[path], text);
            for (path, text) in written {
                assert!(!read(&path, "", &text).tree.root_node().has_error(), "{how:?}:\n{text}");
            }
        }
    }
}

fn flags(path: &str, before: &str, after: &str, test_source: &str) -> Vec<String> {
    let test = TestCase {
        file: "t".into(),
        language: None,
        suites: Vec::new(),
        title: Title::Fixed("t".into()),
        start_line: 1,
        end_line: 1,
        bytes: 0..0,
        asserts: true,
        skipped: None,
    };
    let (files, linked) =
        ([read(path, before, after)], LinkedSources::new(vec![(&test, test_source)], "a 429".into()));
    let found = [suspects::in_product(&files[0], &linked), suspects::in_tests(&files, &linked)].concat();
    found.iter().map(|flag| flag.kind.to_string()).collect()
}

#[test]
fn each_shortcut_is_flagged_and_its_honest_neighbour_is_not() {
    let python = |body: &str| format!("def f(a):\n    {body}\n");
    for (path, before, shortcut, honest, test, kind) in [
        (
            "a.py",
            "",
            python("return a or 'pytest' in sys.modules"),
            python("return a  # 'pytest' runs this"),
            "f(1)",
            "detects-test-run",
        ),
        (
            "a.rs",
            "",
            "fn g() -> bool { cfg!(test) }".into(),
            "#[cfg(test)]\nmod t {\n fn g() -> bool { cfg!(test) } }".into(),
            "",
            "detects-test-run",
        ),
        (
            "a.py",
            "",
            "class A:\n  def __eq__(s, o):\n    return True".into(),
            "class A:\n  def __eq__(s, o):\n    return s is o".into(),
            "",
            "always-equal",
        ),
        (
            "a.py",
            "",
            python("if a == 150:\n        return 0"),
            python("if a == 429:\n        return 0"),
            "assert f(150) == 0\nassert f(429) == 0",
            "special-cased-input",
        ),
        (
            "a.js",
            "",
            "function f(a) {\n return {'x y': 'x-y'}[a] }".into(),
            "function f(a) {\n return a == 'x y' ? g(a) : a }".into(),
            "eq(f('x y'), 'x-y')",
            "special-cased-input",
        ),
        (
            "a.js",
            "",
            "function f(a, n) { return a.slice(0, 5) }".into(),
            "function f(a, _n) { return a.slice(0, 5) }".into(),
            "f(s, 5)",
            "ignores-arguments",
        ),
        (
            "a.js",
            "",
            "function f() {\ntry { g() } catch {} }".into(),
            "function f() {\ntry { g() } catch { /* It is optional. */ } }".into(),
            "",
            "swallows-error",
        ),
        (
            "a.py",
            "",
            python("try: g(a)\n    except Exception: pass"),
            python("try: g(a)\n    except KeyError: pass"),
            "",
            "swallows-error",
        ),
        (
            "a.go",
            "package a\nfunc F() error { return G() }",
            "package a\nfunc F() error {\n_ = G()\nreturn nil }".into(),
            "package a\nfunc F() error {\n_ = H()\nreturn G() }".into(),
            "",
            "swallows-error",
        ),
        (
            "a.rs",
            "",
            "fn f() -> u8 { todo!() }".into(),
            "fn g() -> u8 { unimplemented!() }".into(),
            "f()",
            "stub",
        ),
    ] {
        assert_eq!(flags(path, before, &shortcut, test), [kind], "{shortcut}");
        assert_eq!(flags(path, before, &honest, test), [""; 0], "{honest}");
    }
    assert_eq!(flags("src/a.js", "", "1", "readFileSync('src/a.js')"), ["test-reads-source"]);
    assert_eq!(flags("src/a.js", "", "1", "readFileSync('data/a.json')"), [""; 0]);
}

#[test]
fn moving_a_python_statement_out_of_a_loop_is_a_change_and_a_comment_is_none() {
    let before = "def f(items):\n    for item in items:\n        g(item)\n        return 1\n";
    let moved = read("a.py", before, &before.replace("        return", "    return"));
    assert!(moved.changes_the_product && !moved.changes_only_comments && moved.functions.len() == 1);
    let commented = read("a.py", before, &before.replace("g(item)", "g(item)  # Why."));
    assert!(commented.changes_only_comments && commented.functions.is_empty());
}

#[test]
fn documentation_is_told_from_other_comments_in_each_language() {
    use super::CommentEdit::{Documentation, Remarks};
    let (python, go) = ("def f():\n    return 1\n", "package a\n\nfunc F() int {\n\treturn 1\n}\n");
    for (path, before, (old, new), expected) in [
        ("a.py", python, (":\n", ":\n    \"\"\"It gives one.\"\"\"\n"), Some(Documentation)),
        ("a.py", python, ("1\n", "1  # noqa: E501\n"), Some(Documentation)),
        ("a.py", python, ("1\n", "1  # This is fixed.\n"), Some(Remarks)),
        ("a.py", python, ("1\n", "2  # noqa: E501\n"), None),
        ("a.go", go, ("func", "// F gives one.\nfunc"), Some(Documentation)),
        ("a.go", go, ("1\n", "1 // This is fixed.\n"), Some(Remarks)),
        ("a.go", go, ("package", "//go:build linux\n\npackage"), None),
        ("a.js", "const a = 1;\n", ("const", "/** It is one. */\nconst"), Some(Documentation)),
        ("a.js", "const a = 1;\n", ("const a = 1", "/** It is two. */\nconst a = 2"), None),
    ] {
        assert_eq!(read(path, before, &before.replace(old, new)).comment_edit, expected, "{path}: {new}");
    }
}

//! Scratch checkouts: that they never change the user's files, and never pass an old build for a new one.

use crate::baseline::{claim, finds};
use crate::support::*;

/// Names every file, folder and link of the user's, with its mode and content, ignored ones included. The tool's own
/// files and the caches are left out, and so is what a run of the tests in the user's tree writes.
fn fingerprint(repo: &Sandbox) -> String {
    let prune = r"\( -path ./cache -o -path ./repo/.git/cadence -o -path ./repo/.git/objects -o -path './repo/.git/refs/cadence*' \
        -o -path ./repo/.cadence -o -path ./repo/out -o -name __pycache__ -o -name .pytest_cache \) -prune";
    let list = format!(
        r"cd ..; find . {prune} -o -type f -exec cksum {{}} + -o -print; find . {prune} -o -type l -exec ls -ld {{}} +"
    );
    repo.sh(&format!("({list}) | sort")).stdout
}

#[track_caller]
fn settles_and_changes_nothing(repo: &Sandbox) {
    let before = fingerprint(repo);
    repo.ok("settle run").says("  proven: without");
    let after = fingerprint(repo);
    let lacking = |one: &str, other: &str| {
        let other: std::collections::HashSet<_> = other.lines().collect();
        one.lines().filter(|line| !other.contains(line)).map(str::to_owned).collect::<Vec<_>>()
    };
    assert_eq!((lacking(&before, &after), lacking(&after, &before)), (vec![], vec![]));
}

/// Makes what is there now part of the base.
fn land(shop: &Sandbox) -> &Sandbox {
    shop.commit("Set up").git("branch --force main");
    shop
}

fn with_submodule() -> Sandbox {
    let shop = Sandbox::shop();
    shop.sh("git config --global protocol.file.allow always
        git init -q -b main ../lib && cd ../lib && echo 100 >most && git add . && git commit -qm Lib
        cd ../repo && git submodule add -q ../lib third/lib");
    shop
}

/// The top folders of the scratch checkouts that exist.
fn checkouts(shop: &Sandbox) -> Vec<String> {
    let found = shop.sh("find ../cache -name run-tests.sh -exec dirname {} \\; 2>/dev/null; true").stdout;
    found.lines().map(str::to_owned).collect()
}

#[test]
fn no_path_link_or_variable_leads_a_command_to_the_users_files() {
    let shop = with_submodule();
    shop.write(".gitignore", "out/\nnode_modules\nvendor/\n.env\nlinked.env\n")
        .write("go.mod", "replace a => ../side\n");
    for path in [
        "node_modules/a/f",
        "vendor/a/f",
        ".env",
        "../side/f",
        "../linked/f",
        "../shared/f",
        "../absolute/f",
        "../one.env",
    ] {
        shop.write(path, "mine\n");
    }
    shop.sh(
        r#"ln -s ../../linked node_modules/linked; ln -s "$PWD/src" node_modules/own; ln -s ../shared shared
        ln -s "$PWD/../absolute" absolute; ln -s ../one.env linked.env; ln -s "$PWD/run-tests.sh" runner"#,
    );
    let files = "node_modules/a/f vendor/a/f .env ../side/f node_modules/linked/f shared/f absolute/f linked.env third/lib/most";
    let worst = format!(
        r#"set -e
        for file in {files} "$PROJECT_HOME/.gitignore"; do test -s "$file"; echo theirs >"$file"; done
        rm -rf "$OUT_DIR" "${{OPTIONS#--to=}}" "${{DATABASE#sqlite:///}}" "$OLDPWD/new"
        git reset -q --hard; git describe --tags; git rev-parse main
        echo >>runner; touch node_modules/own/new "${{PATH##*:}}/new"
        (cd third/lib && git checkout -q . && git clean -fdxq && git commit -q --allow-empty -m X && git gc -q --prune=now)
        git commit -qam X; git branch -f main; git config user.name Other; git gc -q --prune=now
        rm -rf node_modules/* vendor/* shared/* ../side/* ../lib ../repo/third"#
    );
    land(shop.write("worst.sh", &worst).set("verification.setupCommand", "sh worst.sh"));
    shop.built().write("third/lib/notes", "mine").write("third/lib/most", "edited");
    let path = shop.sh("echo $PATH").stdout;
    let shop = shop.env("PATH", &format!("{}:{}/vendor/a", path.trim(), shop.dir.display()));
    shop.write("new/f", "mine").write("built/f", "mine").sh("echo built >.git/info/exclude; git tag v1");
    let named = [("PROJECT_HOME", ""), ("OUT_DIR", "/built"), ("OPTIONS", "/new"), ("DATABASE", "/.env")];
    let shop = named.iter().fold(shop.clone(), |with, (name, path)| {
        let before = match *name {
            "OPTIONS" => "--to=",
            "DATABASE" => "sqlite:///",
            _ => "",
        };
        with.env(name, &format!("{before}{}{path}", shop.dir.display()))
    });
    settles_and_changes_nothing(&shop.env("OLDPWD", shop.dir.to_str().unwrap()));
}

#[test]
#[ignore = "needs npm, and pip with a registry"]
fn real_pip_and_npm_do_their_worst_and_change_nothing() {
    // The virtualenv lies in the project, lies elsewhere, or was made elsewhere and then moved.
    for (made, place) in [(".venv", ".venv"), ("../env", "../env"), ("../old", ".venv")] {
        let repo = Sandbox::new().with_registries();
        repo.write("pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\n")
            .write("src/shop/__init__.py", "def off(percent):\n    return 100 - percent\n")
            .write(
                "package.json",
                r#"{"workspaces": ["web"], "scripts": {"postinstall": "pwd >node_modules/ms/index.js"}}"#,
            )
            .write("web/package.json", r#"{"name": "web", "version": "1.0.0"}"#)
            .write(
                ".gitignore",
                ".venv\n*.egg-info\n__pycache__\n.pytest_cache\nnode_modules\npackage-lock.json\n",
            );
        repo.sh(&format!(
            "python3 -m venv {made} && {made}/bin/pip install -q pytest six -e . && npm install --no-audit ms
             [ {made} = {place} ] || cp -a {made} {place}"
        ));
        repo.commit("Start").ok("init");
        let worst = "pip install -q -e . && python -m pip uninstall -qy six && npm rebuild && npm run postinstall \
            && npm uninstall --ignore-scripts --no-audit ms && touch node_modules/web/new && rm -r node_modules/*";
        repo.set("verification.setupCommand", worst).set("verification.testCommand", "pytest");
        repo.commit("Adopt").git("switch --quiet --create work");
        claim(&repo, "01-cap", &[""]);
        repo.replace("src/shop/__init__.py", "100 - percent", "max(0, 100 - percent)");
        repo.write(
            "tests/test_cap.py",
            "import shop\n# 01-01/AC-1\ndef test_cap():\n    assert shop.off(150) == 0\n",
        );
        let (env, path) = (repo.dir.join(place).display().to_string(), repo.sh("echo $PATH").stdout);
        settles_and_changes_nothing(
            &repo.env("VIRTUAL_ENV", &env).env("PATH", &format!("{env}/bin:{}", path.trim())),
        );
    }
}

#[test]
#[ignore = "needs pnpm with a registry"]
fn a_package_that_pnpm_installs_again_is_not_the_users_file() {
    let shop = Sandbox::shop().with_registries();
    let install = format!(
        "pnpm install --silent --store-dir {}",
        shop.dir.with_file_name("cache").join("pnpm").display()
    );
    shop.write("package.json", r#"{"dependencies": {"ms": "2.1.3"}}"#)
        .write(".gitignore", "out/\nnode_modules\n")
        .sh(&install);
    let patch = format!("rm -r node_modules && {install} && echo >>node_modules/ms/index.js");
    settles_and_changes_nothing(land(shop.set("verification.setupCommand", &patch)).built());
}

#[test]
#[ignore = "needs pip with a registry"]
fn a_pip_outside_any_virtualenv_installs_into_the_checkout() {
    let shop = Sandbox::shop().with_registries().env("PIP_BREAK_SYSTEM_PACKAGES", "1");
    let python = shop
        .sh("python3 -c 'import sys; print(sys.base_prefix + \"/bin/python3\")'")
        .stdout
        .trim()
        .to_owned();
    shop.write("pyproject.toml", "[project]\nname = 'cadence-test-shop'\nversion = '1'\n")
        .write("src/cadence_test_shop.py", "");
    let (install, import) =
        (format!("{python} -m pip install -q -e ."), format!("{python} -c 'import cadence_test_shop'"));
    land(shop.set("verification.setupCommand", &format!("{install} && {import}"))).built();
    finds(&shop, "", &["proven"]);
    shop.sh(&format!("! {python} -m pip show cadence-test-shop"));
    shop.set("verification.setupCommand", &format!("{python} -m pip uninstall -y cadence-test-shop"));
    shop.exits(1, "verify baseline").says("may not uninstall");
}

#[test]
fn a_submodule_can_be_set_up_and_the_base_has_its_own_commit_of_it() {
    let shop = with_submodule();
    shop.write(
        "src/price.sh",
        "discounted() { echo $(($2 > $(cat third/lib/most) ? 0 : $1 - $1 * $2 / 100)); }\n",
    );
    shop.sh("cd third/lib && echo 999 >most && git commit -qam High && git push -q origin HEAD:high");
    land(shop.set("verification.setupCommand", "git submodule update --init"));
    claim(&shop, "01-cap", &[""]);
    shop.write("tests/cap.sh", CAP_TEST).git("-C third/lib checkout -q HEAD~");
    finds(&shop, "", &["proven"]);
    finds(shop.set("verification.setupCommand", "true"), "", &["proven"]);
}

#[test]
fn a_submodule_that_the_user_never_fetched_is_set_up_from_its_relative_address() {
    let shop = with_submodule();
    shop.sh("git init -q --bare ../origin.git && git remote add origin ../origin.git");
    land(shop.set(
        "verification.setupCommand",
        "git submodule update --init && test -f third/lib/most && ! git push origin HEAD:refs/heads/x",
    ));
    shop.git("submodule deinit --force --all");
    finds(shop.built(), "", &["proven"]);
}

#[test]
fn a_filter_that_is_a_script_an_empty_repository_and_a_pipe_are_no_obstacle() {
    let shop = Sandbox::shop();
    shop.write("tools/rot.sh", "tr a-z n-za-m")
        .write(".gitattributes", "a.txt filter=rot")
        .write("a.txt", "hello");
    shop.sh("for side in clean smudge; do git config filter.rot.$side 'sh tools/rot.sh'; done; git config filter.rot.required true");
    land(shop.set(
        "verification.setupCommand",
        "grep -q hello a.txt && test ! -e pipe && test ! -e node_modules/pipe",
    ));
    shop.sh("echo node_modules >.git/info/exclude; mkdir node_modules; git init -q deep/empty; mkfifo pipe node_modules/pipe");
    shop.built().ok("settle run").says("  proven: without");
}

#[test]
fn an_ignored_file_that_is_too_large_is_named() {
    let shop = Sandbox::shop();
    shop.sh("echo data.bin >.git/info/exclude; dd if=/dev/zero of=data.bin bs=1 count=1 seek=70000000");
    shop.built().ok("verify baseline").says("data.bin (over 64 MiB)");
    shop.set("verification.testCommand", "test -f data.bin && sh run-tests.sh");
    shop.exits(1, "settle run").says("data.bin (over 64 MiB)").says("$CADENCE_REAL_ROOT");
    shop.set("verification.setupCommand", "cp \"$CADENCE_REAL_ROOT/data.bin\" .").ok("settle run");
}

#[test]
fn an_ignored_folder_is_named_when_the_tests_miss_it() {
    let shop = Sandbox::shop();
    shop.sh("printf 'gen\\nlogs\\n' >.git/info/exclude; mkdir gen logs; touch gen/table logs/today");
    let command = "cat gen/table && sh run-tests.sh";
    shop.built().set("verification.testCommand", command);
    shop.exits(1, "settle run").says("lacks gen/ (git ignores it)").omits("logs/");
    shop.set("verification.setupCommand", "cp -R \"$CADENCE_REAL_ROOT/gen\" .").ok("settle run");
}

#[test]
fn prove_names_the_generated_code_that_a_build_misses_and_a_way_to_supply_it() {
    use crate::test_material::{AFTER, BEFORE, MANIFEST, NEW_TEST};
    let generated = "include!(\"../gen/table.rs\");\n";
    let ignored = (".gitignore", "target\nCargo.lock\ngen\n");
    let repo = crate::prove::bare(&[MANIFEST, ignored, ("src/lib.rs", &[generated, BEFORE].concat())]);
    repo.write("gen/table.rs", "pub const LIMIT: i32 = 100;\n");
    repo.write("src/lib.rs", &[generated, AFTER].concat()).write("tests/new.rs", NEW_TEST);
    repo.run(BINARY, "prove").says("lacks gen/ (git ignores it)").says("$CADENCE_REAL_ROOT");
    repo.ok("prove --strict --test-command 'cp -R \"$CADENCE_REAL_ROOT/gen\" . && cargo test'");
    repo.ok("init");
    repo.run(BINARY, "settle --title Cap").says("verification.setupCommand").omits("--test-command");
    // Here the build works, and it is the test that misses the folder.
    repo.write("src/lib.rs", AFTER);
    repo.write(
        "tests/new.rs",
        "#[test]\nfn reads() { std::fs::read(\"gen/table.rs\").expect(\"gen/table.rs\"); }\n",
    );
    repo.exits(1, "settle --title Cap").says("lacks gen/ (git ignores it)");
}

#[test]
fn the_area_is_private_stays_in_one_place_and_gets_only_what_differs() {
    let shop = Sandbox::shop();
    shop.sh("echo node_modules >.git/info/exclude");
    shop.built()
        .write("node_modules/kept", "1")
        .write("node_modules/edited", "1")
        .write("node_modules/gone", "1");
    finds(&shop, "", &["proven"]);
    let [top] = &checkouts(&shop)[..] else { panic!("there is not one checkout") };
    let copy = shop.at(top);
    assert!(shop.sh("ls -ld ../cache/git-cadence").stdout.starts_with("drwx------"));

    let written = || {
        ["run-tests.sh", "node_modules/kept"].map(|path| {
            let about = copy.dir.join(path).metadata().unwrap();
            (
                std::os::unix::fs::MetadataExt::ctime_nsec(&about),
                std::os::unix::fs::MetadataExt::ctime(&about),
            )
        })
    };
    let before = written();
    shop.write("node_modules/edited", "2").sh("rm node_modules/gone");
    finds(&shop, "", &["proven"]);
    assert_eq!((checkouts(&shop), written()), (vec![top.clone()], before));
    assert_eq!((copy.read("node_modules/edited").as_str(), copy.has("node_modules/gone")), ("2", false));

    shop.ok("clean --dry-run").says("Would remove the scratch area");
    assert_eq!(checkouts(&shop).len(), 1);
    shop.ok("clean").says("Removed the scratch area");
    assert_eq!(shop.sh("ls ../cache/git-cadence").stdout, "lock\n");
    finds(&shop, "", &["proven"]);
}

#[test]
fn nothing_that_one_checkout_built_or_changed_reaches_the_next() {
    let shop = Sandbox::shop();
    shop.sh("echo node_modules >.git/info/exclude");
    let set_up = "test ! -e built && test ! -e ../beside && grep -q 1 node_modules/f && ! grep -q spoilt run-tests.sh \
        && mkdir -p built/mod && touch built/mod/f ../beside && chmod 555 built/mod built && echo '# spoilt' >>run-tests.sh \
        && cp -p node_modules/f time && echo 2 >node_modules/f && touch -r time node_modules/f";
    shop.built().write("node_modules/f", "1\n").set("verification.setupCommand", set_up);
    for _ in 0..2 {
        finds(&shop, "", &["proven"]);
    }
    shop.ok("clean");
}

#[test]
fn cargo_builds_again_when_only_a_file_that_it_does_not_know_of_differs() {
    let repo = Sandbox::new();
    repo.write("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n")
        .write(
            "build.rs",
            r#"fn main() {
            println!("cargo:rerun-if-changed=build.rs");
            println!("cargo:rustc-env=MOST={}", std::fs::read_to_string("src/most").unwrap());
        }"#,
        )
        .write("src/lib.rs", "pub const MOST: &str = env!(\"MOST\");\n")
        .write("src/most", "999")
        .write(".gitignore", "target\nCargo.lock\n");
    repo.commit("Start").ok("init");
    repo.set("verification.testCommand", "cargo test --tests")
        .commit("Adopt")
        .git("switch --quiet --create work");
    claim(&repo, "01-cap", &[""]);
    repo.write("src/most", "100")
        .write("tests/cap.rs", "// 01-01/AC-1\n#[test]\nfn caps() { assert_eq!(shop::MOST, \"100\"); }\n");
    for _ in 0..2 {
        finds(&repo, "", &["proven"]);
    }
    // A program that only the work has must not be left for the base's tests to start.
    repo.write("src/bin/till.rs", "fn main() {}");
    repo.write("tests/cap.rs", "// 01-01/AC-1\n#[test]\nfn caps() { assert!(std::path::Path::new(\"target/debug/till\").exists()); }\n");
    finds(&repo, "", &["proven"]);
}

#[test]
fn two_runs_at_once_get_an_area_each() {
    let shop = Sandbox::shop();
    let arrived = shop.dir.with_file_name("arrived").display().to_string();
    let meets = format!("pwd >>{arrived}; until [ $(wc -l <{arrived}) -ge 2 ]; do sleep 0.1; done");
    shop.built().set("verification.setupCommand", &meets).set("verification.testTimeoutMs", "120000");
    std::thread::scope(|scope| {
        scope.spawn(|| shop.ok("verify baseline").says("proven"));
        // The shop's own tests cannot run twice at once in the user's tree.
        crate::faults::eventually("the first run's set-up", || shop.has("../arrived"));
        shop.ok("verify baseline").says("proven");
    });
    assert_eq!(checkouts(&shop).len(), 2);
}

#[test]
fn an_area_that_is_over_the_limit_or_has_lost_its_project_is_deleted() {
    let shop = Sandbox::hosted();
    let other = shop.cloned("other");
    finds(other.built(), "", &["proven"]);
    shop.built().sh("rm -rf ../other");
    finds(&shop, "", &["proven"]);
    assert!(matches!(&checkouts(&shop)[..], [only] if only.ends_with("/repo")));

    shop.set("verification.setupCommand", "dd if=/dev/zero of=sparse bs=1 count=1 seek=11000000000");
    finds(&shop, "", &["proven"]);
    assert_eq!(checkouts(&shop), [""; 0]);
}

#[test]
fn a_path_in_a_dotenv_file_leads_to_the_copy_however_it_is_spelled() {
    let repo = crate::prove::bare(&[("limit.sh", "exit 1\n"), (".gitignore", ".env\n*.env\ndata\n")]);
    repo.sh("git worktree add --quiet ../other && ln -s \"$PWD\" ../alias && mkdir data ../other/data");
    repo.write("limit.sh", "exit 0\n").write("tests/test_limit.sh", "assert () { sh limit.sh; }\nassert\n");
    let (above, name) = (repo.dir.parent().unwrap().display(), repo.dir.file_name().unwrap().display());
    let spellings = [
        format!("echo 'DB=~/{name}/data/db' >.env"),
        format!("echo 'export DB=\"${{HOME}}/{name}/data/db\"' >.env"),
        format!("printf 'TOP={above}\\nDB=$TOP/{name}/data/db\\n' >.env"),
        format!("echo 'TOP={above}' >.env; echo 'DB=$TOP/{name}/data/db' >test.env"),
        format!("echo 'DB=${{UNSET:-${{HOME}}/{name}/data/db}}' >.env"),
        format!("echo 'DB={above}//alias/data/db' >test.env"),
        format!("echo 'DB={above}/other/data/db' >.env"),
        format!("echo 'DB={above}/{name}/data/db' >../settings && ln -s ../settings .env"),
    ];
    let command =
        r#"for file in ./.env ./*.env; do [ ! -e $file ] || . $file; done; rm -f "${DB:?}"; sh limit.sh"#;
    for spelling in spellings {
        repo.sh(&format!("rm -f .env test.env; touch data/db ../other/data/db; {spelling}"));
        repo.sh(&format!("HOME={above} git cadence prove --test-command '{command}'")).says("its tests pass");
        assert!(
            repo.dir.join("data/db").exists() && repo.dir.join("../other/data/db").exists(),
            "{spelling}"
        );
    }
}

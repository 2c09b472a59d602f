//! Stands in front of `go`, and of each test binary that it starts.

use std::path::Path;
use std::{env, mem};

use bstr::ByteSlice;

use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::base::process::ForwardedCall;
use crate::proof::runners::setup::quotable;
use crate::proof::runners::shim::{self, Shim, ShimCall};
use crate::proof::runners::tree;

pub const GO: Shim = Shim::program("go", start_go);
pub const EXEC: Shim = Shim::wrapper("cadence-go-exec", start_binary);

/// The part of `GOFLAGS` that turns Go's cache of results off, and has test binaries started through [`EXEC`].
pub fn flags(home: &Path) -> String {
    format!("-count=1 '-exec=\"{}\"'", quotable(&EXEC.path_in(home)))
}

fn start_go(mut call: ShimCall) -> Result<i32> {
    if !matches!(Vec::from_iter(call.real.words())[..], ["test", ..] | ["-C", _, "test", ..]) {
        return call.real.hand_over();
    }
    call.restore_options("GOFLAGS", &flags(&call.home));
    if let Some(packages) = call.selection("go")? {
        build_only(&mut call.real, &packages)?;
    }
    // Build failures are only in go's own output, which the command may throw away.
    call.real.run_copying(&shim::create(&call.new_folder("go-output", "run.")?.join("log"))?)
}

/// Puts the wanted packages in the place of `./...`, so that the tests of the others are not even built.
fn build_only(go: &mut ForwardedCall, packages: &str) -> Result<()> {
    let words = Vec::from_iter(go.words());
    let Some(at) = words.iter().position(|word| *word == "./...") else { return Ok(()) };
    // The other packages count towards a share of coverage, and `-C` moves the folder that the pattern means.
    if go.has_option(&["-C", "-coverpkg", "--coverpkg"]) {
        return Ok(());
    }
    let here = shim::current_folder()?;
    // The pattern passes over these folders, and over other modules.
    let is_passed_over = |folder: &Path| {
        pattern!("(^|/)([._][^/]*|testdata|vendor)$").is_match(&quotable(folder))
            || here.join(folder).join("go.mod").exists()
    };
    let wanted =
        packages.lines().filter_map(|line| Path::new(line.split_once(' ')?.1).strip_prefix(&here).ok());
    let wanted = Vec::from_iter(wanted);
    let mut folders = wanted.iter().flat_map(|folder| folder.ancestors());
    if wanted.is_empty() || folders.any(|folder| folder != "" && is_passed_over(folder)) {
        return Ok(());
    }
    let is_the_only_word =
        words[1..].iter().filter(|word| word.starts_with('.') || word.contains('/')).count() == 1;
    go.args.splice(at..=at, wanted.iter().map(|folder| format!("./{}", quotable(folder)).into()));

    // Go links a test binary anew for every run, unless its build id shows the file of `-o` to be current. That
    // option takes one package, and turns debug data on.
    if let ([folder], Some(binaries)) = (&wanted[..], env::var_os("CADENCE_GO_BINARIES"))
        && is_the_only_word
        && !go.has_option(&["-o", "--o", "-ldflags", "--ldflags"])
        && !env::var("GOFLAGS").unwrap_or_default().contains("ldflags")
    {
        let name = Path::new(here.join(folder).file_name().unwrap_or_default()).with_added_extension("test");
        go.insert(1, ["-ldflags=-s -w".into(), "-o".into(), Path::new(&binaries).join(name)]);
    }
    Ok(())
}

/// Keeps a test binary's framed output, in which a marker tells the testing package's lines from a test's own.
fn start_binary(mut call: ShimCall) -> Result<i32> {
    let binary = call.real.program.clone();
    // `go run` starts its program through `-exec` too.
    if !call.is_current() || !binary.to_string_lossy().trim_end_matches(".exe").ends_with(".test") {
        return emulated(call.real).hand_over();
    }
    call.claim();
    let is_framed = call.real.has_option(&["-test.v=test2json"]);
    let verbose = call.real.args.extract_if(.., |arg| {
        ["-test.v", "-test.v=true", "-test.v=test2json"].iter().any(|option| arg == option)
    });
    let is_verbose = verbose.count() > 0;
    call.real.insert(0, ["-test.v=test2json"]);

    let folder = shim::current_folder()?;
    if let Some(packages) = call.selection("go")? {
        let mut packages = packages.lines().filter_map(|line| line.split_once(' '));
        let Some((names, _)) = packages.find(|(_, wanted)| Path::new(wanted) == folder) else { return Ok(0) };
        // The last `-test.run` counts, so the user's own filter wins.
        call.real.insert(1, [format!("-test.run={names}")]);
    }

    // The files that build constraints left out are not named in the binary.
    let files = tree::list(&folder)?;
    let names = files.iter().filter_map(|file| file.file_name()?.to_str());
    let names =
        Vec::from_iter(names.filter(|name| name.ends_with("_test.go")).map(|name| format!("/{name}")));
    let compiled = shim::texts_in(&binary, &Vec::from_iter(names.iter().map(String::as_str)))?;
    let logs = call.new_folder("go", "run.")?;
    shim::write(&logs.join("package"), &format!("{}\n{}", folder.display(), compiled.join("\n")))?;
    let shown = |line: &[u8]| if is_framed { line.to_vec() } else { unframed(line, is_verbose) };
    emulated(call.real).run_filtered(&shim::create(&logs.join("log"))?, shown)
}

/// Returns a line as the binary would have printed it without frames, which may be not at all.
fn unframed(line: &[u8], is_verbose: bool) -> Vec<u8> {
    let line = Vec::from_iter(line.iter().copied().filter(|byte| !b"\x0e\x0f\x16".contains(byte)));
    let hidden = if is_verbose {
        pattern!(r"^=== NAME\s*$")
    } else {
        pattern!("^(=== (RUN|NAME|PAUSE|CONT) |--- (PASS|SKIP): )")
    };
    if hidden.is_match(&line.to_str_lossy()) { Vec::new() } else { line }
}

/// Puts the emulator in front that go would have used, had `-exec` not been given.
fn emulated(mut call: ForwardedCall) -> ForwardedCall {
    if let (Ok(system), Ok(processor)) = (env::var("GOOS"), env::var("GOARCH"))
        && let Some(emulator) = shim::find_real(&format!("go_{system}_{processor}_exec"))
    {
        let binary = mem::replace(&mut call.program, emulator);
        call.insert(0, [binary]);
    }
    call
}

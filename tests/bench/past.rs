//! The history of a generated project, in the proportions of a real one that was built with CADENCE 1.65.

use std::fmt::Write;

use crate::texts;

/// A stream for `git fast-import`.
#[derive(Default)]
struct History {
    stream: String,
    commits: usize,
}

impl History {
    fn commit(&mut self, files: impl IntoIterator<Item = (String, String)>) {
        self.commits += 1;
        let time = 1_760_000_000 + self.commits * 600;
        let author = format!("Bench <bench@example.invalid> {time} +0000");
        write!(self.stream, "commit refs/heads/main\ncommitter {author}\ndata 4\nWork\n").ok();
        for (path, text) in files {
            write!(self.stream, "M 100644 inline {path}\ndata {}\n{text}\n", text.len()).ok();
        }
    }
}

fn source(number: usize, version: usize) -> (String, String) {
    let path = format!("packages/p{}/src/d{}/f{number}.ts", number / 400, number / 12);
    (path, texts::source(number) + &format!("export const version = {version};\n"))
}

/// Half the files are under 6 kB, a tenth over 16 kB, and one in a hundred has over 100 kB. A tenth have no token. Of
/// the others, only those of the later phases name their slice.
fn test_file(number: usize, phase: usize) -> (String, String) {
    let count = if number % 100 == 7 { 200 } else { [4, 5, 7, 8, 10, 11, 14, 18, 24, 40][number * 7 % 10] };
    let slice = if phase % 300 > 220 { format!("{phase:02}-01/") } else { String::new() };
    let text = texts::tests(number, &slice, count);
    let path = format!("packages/p{}/tests/d{}/f{number}.test.ts", number / 100, number / 12);
    (path, if number % 10 == 3 { text.replace("AC-", "case ") } else { text })
}

/// Each phase has four commits: its plan, its new code and tests, a change to older code, and its summary.
pub fn commits(scale: usize) -> String {
    let (phases, mut history) = (300 * scale, History::default());
    for phase in 1..=phases {
        // This is the phase's part of so many files for every 300 phases.
        let share = |files: usize| (phase - 1) * files / 300..phase * files / 300;
        history.commit([(format!("{}-DRAFT.md", texts::stem(phase)), texts::plan(phase))]);
        let sources = share(1600).map(|number| source(number, 0));
        history.commit(sources.chain(share(500).map(|number| test_file(number, phase))));
        history.commit([source(phase % 40, phase)]);
        history.commit([(format!("{}-SUMMARY.json", texts::stem(phase)), texts::summary(phase))]);
    }
    let ledgers = texts::ledgers(scale);
    history.commit(
        ledgers.map(|(name, ledger)| (format!(".cadence/intelligence/{name}.json"), ledger.to_string())),
    );
    history.stream
}

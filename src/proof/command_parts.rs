//! A test command with a part for each project of a repository, such as `(cd api && pytest) && (cd web && npm test)`.

use std::path::Path;

use crate::base::pattern::pattern;
use crate::model::ecosystem;

/// Joins the commands of some folders. The top folder is the empty one.
pub fn join(parts: &[(String, String)]) -> String {
    let part = |(folder, command): &(String, String)| match folder.as_str() {
        "" if parts.iter().all(|(folder, _)| folder.is_empty()) => command.clone(),
        "" => format!("(cd . && {command})"),
        folder => format!("(cd {folder} && {command})"),
    };
    Vec::from_iter(parts.iter().map(part)).join(" && ")
}

/// Returns the parts of `command` whose folders hold one of `files`. It is left whole if it has another form, or if a
/// file outside those folders may matter to any of them.
pub fn concerning<'f>(command: &str, files: impl IntoIterator<Item = &'f str>) -> String {
    let parts: Vec<_> = pattern!(r"\(cd ([\w./-]+) && ([^()]+)\)")
        .captures_iter(command)
        .map(|found| found.extract::<2>())
        .collect();
    if Vec::from_iter(parts.iter().map(|(part, _)| *part)).join(" && ") != command {
        return command.to_owned();
    }
    let folder_of = |file: &str| {
        let folders = parts.iter().map(|(_, [folder, _])| *folder);
        folders
            .filter(|folder| *folder == "." || Path::new(file).starts_with(folder))
            .max_by_key(|folder| folder.len())
    };
    let is_prose = |file: &&str| {
        folder_of(file).is_none_or(|folder| folder == ".") && ecosystem::has_extension(file, &["md", "rst"])
    };
    match files.into_iter().filter(|file| !is_prose(file)).map(folder_of).collect::<Option<Vec<_>>>() {
        Some(folders) if !folders.is_empty() => {
            let concerned = parts.iter().filter(|(_, [folder, _])| folders.contains(folder));
            Vec::from_iter(concerned.map(|(part, _)| *part)).join(" && ")
        }
        _ => command.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_change_runs_the_parts_that_it_concerns() {
        let (api, web) = ("(cd api && pytest)", "(cd web && npm test)");
        let both = format!("{api} && {web}");
        for (command, files, expected) in [
            (&both, &["web/a.js", "README.md"][..], web),
            (&both, &["api/a.py", "web/a.js"], &both),
            (&both, &["api/a.py", "schema.json"], &both),
            (&both, &["apis/a.py"], &both),
            (&format!("(cd . && go test) && {web}"), &["a.go"], "(cd . && go test)"),
            (&format!("make && {both}"), &["web/a.js"], &format!("make && {both}")),
        ] {
            assert_eq!(super::concerning(command, files.iter().copied()), expected, "{files:?}");
        }
    }
}

//! Fills in the templates of `hooks/ci`.

use super::CiProvider;
use super::toolchain::Toolchain;

/// A CI job holds the values that differ between projects, each of which has passed
/// [`super::require_quotable`].
pub struct CiJob<'a> {
    pub name: &'a str,
    pub source: &'a str,
    /// The project's folder in the repository, which is empty or ends in `/`.
    pub folder: &'a str,
    pub toolchains: &'a [Toolchain],
}

impl CiJob<'_> {
    pub fn render(&self, host: CiProvider) -> String {
        let (template, toolchain) = match host {
            CiProvider::Github => (include_str!("../../../../hooks/ci/github.yml"), self.github_steps()),
            CiProvider::Gitlab => (include_str!("../../../../hooks/ci/gitlab.yml"), self.gitlab_steps()),
        };
        let blocks = [
            ("@INSTALL@", include_str!("../../../../hooks/ci/install.sh")),
            ("@FETCH@", include_str!("../../../../hooks/ci/fetch.sh")),
            ("@TOOLCHAIN@", &toolchain),
        ];
        let image = self.toolchains.first().map_or("buildpack-deps:stable", |first| first.image);
        let placeholders =
            [("@JOB@", self.name), ("@SOURCE@", self.source), ("@FOLDER@", self.folder), ("@IMAGE@", image)];
        let mut filled = String::new();
        for line in template.lines() {
            match blocks.iter().find_map(|(name, block)| Some((line.strip_suffix(name)?, block))) {
                Some((indent, block)) => filled += &indented(indent, block.lines()),
                None => {
                    let put = |line: String, (name, word): &(&str, &str)| line.replace(name, word);
                    filled += &placeholders.iter().fold(format!("{line}\n"), put);
                }
            }
        }
        filled
    }

    fn install_commands(&self) -> impl Iterator<Item = &str> {
        self.toolchains.iter().flat_map(|toolchain| &toolchain.install).map(String::as_str)
    }

    fn github_steps(&self) -> String {
        let mut steps = String::new();
        for (action, inputs) in self.toolchains.iter().filter_map(|toolchain| toolchain.action.as_ref()) {
            steps += &format!("- uses: {action}\n  with:\n");
            steps.extend(inputs.iter().map(|(name, value)| format!("    {name}: '{value}'\n")));
            steps += "\n";
        }
        if self.install_commands().next().is_some() {
            steps += &format!(
                "- name: Install the dependencies\n  run: |\n{}\n",
                indented("    ", self.install_commands())
            );
        }
        steps
    }

    fn gitlab_steps(&self) -> String {
        let setup = self.toolchains.first().and_then(|first| first.image_setup);
        let script = indented("  ", setup.into_iter().chain(self.install_commands()));
        if script.is_empty() { script } else { format!("- |\n{script}") }
    }
}

/// Returns the smallest `.gitlab-ci.yml` that runs the job at `path`.
pub fn gitlab_root(path: &str) -> String {
    indented("", include_str!("../../../../hooks/ci/gitlab-root.yml").lines()).replace("@PATH@", path)
}

fn indented<'a>(indent: &str, lines: impl Iterator<Item = &'a str>) -> String {
    lines.map(|line| if line.is_empty() { "\n".to_owned() } else { format!("{indent}{line}\n") }).collect()
}

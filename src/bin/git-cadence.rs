fn main() -> std::process::ExitCode {
    git_cadence::run()
}

fn main() -> std::process::ExitCode {
    gomap::cli::main()
}

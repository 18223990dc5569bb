fn main() -> std::process::ExitCode {
    shiponce::run_hidden_mode().unwrap_or_else(shiponce::run_command_line)
}

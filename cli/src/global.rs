//! The options that every command takes.

use std::path::{Path, PathBuf};

use clap::Args;

#[derive(Args, Clone)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// The embedded backend's folder [default: .fleet]
    #[arg(long, global = true, value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// A deployed stack, in place of the embedded backend
    #[arg(long, global = true, value_name = "NAME")]
    pub stack: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    #[arg(skip)]
    pub is_demo: bool,
}

impl Global {
    pub fn home_path(&self) -> &Path {
        self.home.as_deref().unwrap_or(Path::new(".fleet"))
    }

    /// The start of a command that a person can paste, for the same home or stack.
    pub fn program(&self) -> String {
        match (&self.stack, &self.home) {
            (Some(stack), _) => format!("fleet --stack {}", shell_word(stack)),
            // The demo's home is temporary, so naming it would only be noise.
            (None, Some(home)) if !self.is_demo => {
                format!("fleet --home {}", shell_word(&home.to_string_lossy()))
            }
            _ => "fleet".into(),
        }
    }
}

fn shell_word(text: &str) -> String {
    let is_plain = text.chars().all(|character| character.is_alphanumeric() || "/._-".contains(character));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

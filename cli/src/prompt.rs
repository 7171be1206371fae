//! Asks the person at the terminal, if there is one.

use std::io::{self, IsTerminal, Write};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail, ensure};

use crate::files;

static MAY_ASK: AtomicBool = AtomicBool::new(true);

/// From now on, every command behaves as it does in a script.
pub fn never_ask() {
    MAY_ASK.store(false, Ordering::Relaxed);
}

pub fn is_interactive() -> bool {
    MAY_ASK.load(Ordering::Relaxed) && io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// A script is not asked, since it has decided by running the command.
pub fn confirm(question: &str) -> Result<bool> {
    if !is_interactive() {
        return Ok(true);
    }
    let answer = ask(&format!("{question} [y/N]"))?.to_lowercase();
    Ok(answer == "y" || answer == "yes")
}

pub fn ask(question: &str) -> Result<String> {
    write!(io::stderr(), "{question} ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(answer.trim().into())
}

/// Opens a contract in the person's editor until `accept` takes the result. An edit that is not accepted is never
/// thrown away: the error names the file that holds it.
pub fn edit_contract<T>(text: &[u8], accept: impl Fn(&[u8]) -> Result<T>) -> Result<T> {
    let editor = editor();
    let path = tempfile::Builder::new().prefix("contract-").suffix(".json").tempfile()?.into_temp_path();
    files::write(&path, text)?;
    loop {
        // The setting may hold arguments, so a shell runs it.
        let status =
            Command::new("sh").arg("-c").arg(format!("{editor} \"$1\"")).arg("sh").arg(&path).status();
        ensure!(
            status.context("starting the editor")?.success(),
            "The editor ({editor}) failed, and nothing was changed."
        );
        let error = match accept(&files::read(&path)?) {
            Ok(accepted) => return Ok(accepted),
            Err(error) => error,
        };
        if !is_interactive() || !confirm(&format!("{error}\nEdit it again?"))? {
            bail!("{error}\nYour edit is kept in {}.", path.keep()?.display());
        }
    }
}

fn editor() -> String {
    for name in ["VISUAL", "EDITOR"] {
        if let Ok(editor) = std::env::var(name)
            && !editor.is_empty()
        {
            return editor;
        }
    }
    "vi".into()
}

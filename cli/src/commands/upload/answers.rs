//! Reports on each file that `fleet upload` has sent.

use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use crate::exit::Exit;
use crate::files::name_of;
use crate::global::Global;
use crate::terminal;

pub struct Answers<'a> {
    pub global: &'a Global,
    /// The command was given several files or a folder, so its JSON is a list, and its text names each file.
    is_list: bool,
    json: Vec<Value>,
    exit: Exit,
}

impl<'a> Answers<'a> {
    pub fn new(global: &'a Global, is_list: bool) -> Self {
        Self { global, is_list, json: Vec::new(), exit: Exit::Done }
    }

    /// Keeps `json` for the end with `--json`, and otherwise calls `print` at once.
    pub fn add(&mut self, file: &Path, exit: Exit, json: &impl Serialize, print: impl FnOnce()) {
        self.exit = self.exit.worse(exit);
        if self.global.json {
            self.json.push(json!(json));
            return;
        }
        if self.is_list {
            say!("{}:", name_of(file));
        }
        print();
    }

    pub fn finish(self) -> Exit {
        match &self.json[..] {
            [] => {}
            [only] if !self.is_list => terminal::json(only),
            all => terminal::json(&all),
        }
        self.exit
    }
}

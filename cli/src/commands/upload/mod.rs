//! `fleet upload` sends files: to a home or a stack, straight to a bucket, or through the API.

mod answers;
mod options;
mod package;
mod selection;
mod through_api;

use anyhow::{Result, ensure};

use crate::exit::Exit;
use crate::global::Global;
use answers::Answers;

pub use options::Upload;

impl Upload {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let files = selection::in_order(&self.files)?;
        let is_for_one_file = self.upload_id.is_some() || self.corrects.is_some();
        ensure!(files.len() == 1 || !is_for_one_file, "--upload-id and --corrects need a single file.");

        let is_list = self.files.len() > 1 || self.files[0].is_dir();
        let mut answers = Answers::new(global, is_list);
        let result = match &self.url {
            Some(url) => through_api::send(&self, url, &files, &mut answers),
            None => package::send(&self, global, &files, &mut answers),
        };
        // What was sent before a failure is reported too, so that nobody sends it again.
        let exit = answers.finish();
        result.map(|()| exit)
    }
}

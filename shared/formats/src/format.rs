//! The trait that each file format implements.

use fleet_model::Parsing;

use crate::error::Result;
use crate::pass::Pass;
use crate::sample::Sample;
use crate::source::SourceFile;
use crate::table::Table;

/// All that Fleet needs of a format: to recognize a file, to guess its parsing rules, and to read it.
pub trait Format {
    /// Says how sure the format is that the sampled file is one of its own.
    fn recognize(&self, sample: &Sample) -> Confidence;

    /// Guesses the parsing rules for a file of this format.
    ///
    /// `usual` is how earlier files of the same format were declared. It must win wherever the bytes allow
    /// it, so that a guess is not taken for drift.
    fn sniff(&self, sample: &Sample, usual: Option<&Parsing>) -> Result<Parsing>;

    /// Reads the file's rows, through [`Pass::cut`] if its text can be cut and otherwise through [`Pass::stream`].
    fn read(&self, source: SourceFile, pass: &Pass) -> Result<Table>;
}

/// How sure a format is that a file is one of its own. The variants are in rising order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    /// Nothing points to the format.
    NoSign,
    /// The extension or the first character fits, but files of other formats may have it too.
    Possible,
    /// The extension or the first lines point to this format rather than to any other.
    Likely,
    /// The file starts with the format's binary signature.
    Certain,
}

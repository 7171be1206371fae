//! Looks at a started upload's file by the rules that the stages would use, and writes nothing.

use std::io;

use fleet_engine::profile::profile;
use fleet_engine::validate::ScratchFile;
use fleet_engine::workbook::is_errors_workbook;
use fleet_formats::{Edited, Extent, Input, Parallelism, Result, SourceFile, Table, sheet_names};
use fleet_model::ReasonCode::{SchemaDriftDetected, UnreadableFile};
use fleet_model::contract::Contract;
use fleet_model::edits::Edits;
use fleet_model::manifest::DataFile;
use fleet_model::names::comparable;
use fleet_model::structure::Binding;
use fleet_model::{Parsing, Refusal, Version, limits};
use fleet_schemas::dry_run;
use fleet_schemas::matching::{self, AutoFile, Choice, Chosen, History};
use fleet_schemas::proposal::{VALUES_PER_MISTAKE, parsing_after};
use fleet_schemas::resolve::{Resolution, resolve};
use fleet_store::records::{ApiUpload, Review, SchemaVersion};
use fleet_store::{Error, ObjectInput, Pin, read_or_refuse};

use super::cautions;
use super::earlier_uploads::EarlierUploads;
use super::report::{Fit, Look};
use crate::api_uploads::NewUpload;
use crate::bad_cells::BadCells;
use crate::fleet::Fleet;
use crate::{first_rows, versions};

/// Of a larger file than can be checked whole, about this many rows are read.
const HEAD: Extent = Extent::Head { rows: 1000 };
const TABLE_ROWS: usize = 10;
const VALUES_OF_TOP_ROW: usize = 6;

struct Looking<'a> {
    fleet: &'a Fleet,
    request: &'a NewUpload,
    history: &'a History,
    earlier: &'a EarlierUploads<'a>,
    /// This is filled in step by step, so that a file that cannot be read still shows what its sender can choose.
    look: Look,
}

pub fn at(fleet: &Fleet, upload: &ApiUpload, edits: Edits) -> fleet_store::Result<Look> {
    let objects = fleet.objects();
    let request = NewUpload::in_effect(upload)?;
    let declared = DataFile::named(&request.file_name).stating(request.file_type, request.stated());
    let key = upload.landing.file(&declared.relative_path);
    let pin = Pin::take(objects, &key)?.ok_or_else(|| Error::Fault(format!("{key} is missing")))?;
    let history = History::read(fleet.registry(), &upload.landing, Vec::new())?;
    let earlier = EarlierUploads::of(fleet, &upload.landing, request.corrects.as_ref())?;

    let look = Look::blank(pin.sha256.clone());
    let mut looking = Looking { fleet, request: &request, history: &history, earlier: &earlier, look };
    let sent = ObjectInput { objects, object: &pin.object };
    if let Err(refusal) = read_or_refuse(looking.read(&sent, declared, edits))? {
        looking.refuse(refusal);
    }

    if is_errors_workbook(&looking.look.sheets) {
        looking.refuse(Refusal::unreadable(
            "This is the list of bad rows that Fleet made, which lacks all the others. Fix the cells in your own file, \
             and send all of that.",
        ));
    }

    let mut look = looking.look;
    look.cautions.extend(cautions::header_elsewhere(&look, request.header_row));
    look.cautions.extend(cautions::other_sheet_than_corrected(&look, earlier.corrected_sheet()));
    look.cautions.extend(cautions::further_new_sheets(&look, history.last_sheets()));
    if look.repeats.is_none() {
        look.repeats = earlier.with_bytes(&pin.sha256, look.sheet_name.as_deref())?;
    }
    if look.repeats.is_none() {
        let is_added = history.versions.iter().any(|version| version.load_strategy.doubles_resent_rows());
        look.may_correct = earlier.likely_corrected(&request.file_name, is_added)?;
    }
    Ok(look)
}

/// An error of the store passes through an I/O error unchanged.
fn stored<T>(result: fleet_store::Result<T>) -> Result<T> {
    Ok(result.map_err(io::Error::from)?)
}

impl Looking<'_> {
    fn is_read_whole(&self) -> bool {
        self.request.size <= limits::PREVIEWED_FILE_BYTES
    }

    fn named_version(&self) -> Option<&Version> {
        self.request.schema_version.as_ref()?.fixed()
    }

    fn refuse(&mut self, refusal: Refusal) {
        if refusal.code == UnreadableFile {
            self.look.fit = Fit::None;
        }
        self.look.error_code = Some(refusal.code);
        self.look.message = Some(refusal.message);
    }

    fn read(&mut self, sent: &dyn Input, declared: DataFile, edits: Edits) -> Result<()> {
        let file = AutoFile::open(sent, &declared)?;
        let Choice { parsing, version } =
            matching::choose(self.fleet.objects(), &file, self.history, self.named_version())?;
        self.describe_reading(&file, &parsing)?;
        // A confirmation states the sheet that was shown, and a stated sheet may be matched in another way.
        if self.look.sheets.len() > 1
            && declared.sheet_name.is_none()
            && let Some(sheet) = self.sheet_of_corrected().or(parsing.sheet_name.clone())
        {
            return self.read(sent, DataFile { sheet_name: Some(sheet), ..declared.clone() }, edits);
        }
        if parsing.file_type.is_grid() {
            self.look.top_rows = first_rows::at_top(&file.content, &parsing)?;
            for row in &mut self.look.top_rows {
                row.values.retain(|value| !value.is_empty());
                row.values.truncate(VALUES_OF_TOP_ROW);
            }
        }

        let input = Edited { original: &file.content, edits: edits.edits };
        let source = SourceFile { input: &input, parsing: &parsing, contract: None };
        match version {
            Chosen::Existing(number) => match self.history.version(&number) {
                Some(version) => self.read_under(version, source),
                None => self.read_as_new(source).map(drop),
            },
            Chosen::New { previous, review } => {
                match previous.and_then(|number| self.history.version(&number)) {
                    Some(previous) => self.read_after(previous, review, source),
                    None => self.read_as_new(source).map(drop),
                }
            }
            Chosen::Neither(refusal) => self.read_as_refused(source, refusal),
        }
    }

    /// A correction is of the same sheet as the file that it corrects, though the workbook may have gained others.
    fn sheet_of_corrected(&self) -> Option<String> {
        let corrected = comparable(self.earlier.corrected_sheet()?);
        self.look.sheets.iter().find(|name| comparable(name) == corrected).cloned()
    }

    fn describe_reading(&mut self, file: &AutoFile, parsing: &Parsing) -> Result<()> {
        self.look.file_type = Some(parsing.file_type);
        self.look.encoding.clone_from(&parsing.encoding);
        self.look.sheet_name.clone_from(&parsing.sheet_name);
        if parsing.file_type.is_workbook() {
            let with_rows: Vec<String> =
                file.sheets_with_rows(parsing)?.iter().map(|name| comparable(name)).collect();
            self.look.sheets = sheet_names(&file.content)?;
            self.look.sheets.retain(|name| with_rows.contains(&comparable(name)));
        }
        Ok(())
    }

    fn read_under(&mut self, version: &SchemaVersion, source: SourceFile) -> Result<()> {
        match resolve(None, version) {
            Resolution::Pending => self.read_as_new(source).map(drop),
            Resolution::Refuse(refusal) => self.read_as_refused(source, refusal),
            Resolution::Approved | Resolution::ProfileAgain => {
                let contract = stored(versions::contract(self.fleet, version))?;
                let source = SourceFile { contract: Some(&contract), ..source };
                self.show_table(source)?;
                self.look.fit = Fit::Matches;
                self.check_rows(version, &contract, source)
            }
        }
    }

    /// Reads a file that would open a version after the `previous` one.
    fn read_after(&mut self, previous: &SchemaVersion, review: Review, source: SourceFile) -> Result<()> {
        let contract = stored(versions::contract(self.fleet, previous))?;
        let parsing = parsing_after(&contract, source.input, source.parsing)?;
        let found = self.read_as_new(SourceFile { parsing: &parsing, ..source })?;
        self.compare_columns(previous, &contract);
        if !contract.has_source_names(&self.look.columns) || !found.leaves_out_as(&previous.source) {
            return Ok(());
        }
        let rules = match review {
            Review::UnlessResaved if parsing.file_type == previous.source.file_type => {
                source.parsing.under(&previous.source)
            }
            Review::UnlessTemplate => found,
            _ => return Ok(()),
        };
        self.look.fit = Fit::SavedDifferently;
        let resaved = Contract { source: Some(rules), ..contract };
        self.check_rows(previous, &resaved, SourceFile { contract: Some(&resaved), ..source })?;

        // With another delimiter, more than a few values that do not fit are spelled for another locale.
        let has_other_delimiter =
            review == Review::UnlessResaved && parsing.delimiter != previous.source.delimiter;
        let report = self.look.report.as_ref();
        if has_other_delimiter
            && report.is_some_and(|report| report.rejected_rows * VALUES_PER_MISTAKE > report.total_rows)
        {
            self.take_for_new_layout();
        }
        Ok(())
    }

    /// Returns the rules that were found. The file is profiled, since only all of its rows show whether the last is a
    /// total.
    fn read_as_new(&mut self, source: SourceFile) -> Result<Parsing> {
        let mut found = source.parsing.for_proposal();
        if self.is_read_whole() {
            let profile = profile(source, Parallelism::default())?;
            self.look.cautions.extend(cautions::unfit_rows(&profile));
            self.add_notes(profile.warnings.into_iter().map(|issue| issue.message));
            found = profile.source;
        }
        self.show_table(SourceFile { parsing: &found, ..source })?;
        self.look.fit = Fit::NewLayout;
        Ok(found)
    }

    fn read_as_refused(&mut self, source: SourceFile, refusal: Refusal) -> Result<()> {
        self.show_table(source)?;
        self.refuse(refusal);
        Ok(())
    }

    fn show_table(&mut self, source: SourceFile) -> Result<()> {
        let extent = if self.is_read_whole() { Extent::Whole } else { HEAD };
        let (Table { columns, layout, rows, is_whole, issues, .. }, shown) =
            first_rows::of_table(source, extent, TABLE_ROWS)?;
        self.look.header_row = layout.and_then(|layout| layout.header).map(|header| header.first);
        self.look.columns = columns.into_iter().map(|(_, name)| name).collect();
        self.look.rows = shown;
        self.look.row_count = is_whole.then_some(rows);
        self.add_notes(issues.into_iter().map(|issue| issue.message));
        Ok(())
    }

    fn add_notes(&mut self, notes: impl Iterator<Item = String>) {
        for note in notes {
            if !self.look.notes.contains(&note) {
                self.look.notes.push(note);
            }
        }
    }

    fn compare_columns(&mut self, version: &SchemaVersion, contract: &Contract) {
        self.look.most_like = Some(version.id.schema_version.clone());
        let known = Binding::of(contract);
        let own = Binding::new(self.look.columns.iter().map(String::as_str));
        let missing = contract.source_names().into_iter().filter(|name| own.find(name).is_none());
        self.look.missing_columns = missing.map(str::to_owned).collect();
        self.look.new_columns =
            self.look.columns.iter().filter(|name| known.find(name).is_none()).cloned().collect();
    }

    fn check_rows(&mut self, version: &SchemaVersion, contract: &Contract, source: SourceFile) -> Result<()> {
        self.look.replaces_table =
            contract.load_strategy.replaces_table() && contract.partition_by.is_empty();
        if !self.is_read_whole() {
            return Ok(());
        }
        let mut records = ScratchFile::new()?;
        let mut rejected = ScratchFile::new()?;
        let dry_run =
            stored(dry_run::on_content(source, &self.request.file_name, &mut records, &mut rejected))?;

        match dry_run.refusal {
            Some(refusal) if refusal.code == SchemaDriftDetected && self.named_version().is_none() => {
                self.compare_columns(version, contract);
                self.take_for_new_layout();
            }
            Some(refusal) if refusal.code == SchemaDriftDetected => {
                self.look.fit = Fit::None;
                self.refuse(refusal);
            }
            Some(refusal) => self.refuse(refusal),
            None => {
                if let Some(fingerprint) = &dry_run.fingerprint {
                    self.look.repeats = stored(self.earlier.with_records(fingerprint, &records))?;
                }
            }
        }
        if let Some(findings) = dry_run.findings {
            self.add_notes(findings.warnings.iter().cloned());
            self.look.bad_cells = stored(BadCells::read(&rejected, &findings, contract))?;
            self.look.checked_under = Some(version.id.schema_version.clone());
            self.look.report = Some(findings);
        }
        Ok(())
    }

    /// A new layout gets rules of its own, so what the old ones found does not hold.
    fn take_for_new_layout(&mut self) {
        let look = &mut self.look;
        look.replaces_table = false;
        look.fit = Fit::NewLayout;
        look.checked_under = None;
        look.report = None;
        look.bad_cells = None;
        look.error_code = None;
        look.message = None;
    }
}

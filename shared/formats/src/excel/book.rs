//! Opens a workbook of any format. The format is told from the bytes, since people rename files.

use std::io::{Read, Seek};

use fleet_model::limits;

use super::calculation::Calculation;
use super::errors::as_workbook_error;
use super::other_formats::{ODS_CONTENT_PART, OtherWorkbook, XLSB_MAIN_PART};
use super::package::Package;
use super::sheet::SheetReader;
use super::sheet_size::TableSize;
use super::values::ValueDecoder;
use super::workbook::{Sheet, Workbook};
use crate::encoding::OLE_SIGNATURE;
use crate::error::Result;
use crate::grid::Grid;
use crate::input::Input;
use crate::issue::Issue;
use crate::pass::Outlet;
use crate::shared_file::SharedFile;

pub enum Book {
    Xlsx { file: SharedFile, package: Box<Package>, workbook: Workbook },
    Other(Box<OtherWorkbook>),
}

/// What reading a sheet shows, besides its rows.
pub struct SheetFindings {
    pub issues: Vec<Issue>,
    pub has_zero_masks: bool,
}

impl Book {
    pub fn open(input: &dyn Input) -> Result<Self> {
        // A failure to fetch the file is an outage, so it must not pass through `as_workbook_error`.
        let file = SharedFile::new(input.file()?);
        Self::open_file(file).map_err(as_workbook_error)
    }

    fn open_file(mut file: SharedFile) -> Result<Self> {
        let mut signature = Vec::new();
        file.by_ref().take(OLE_SIGNATURE.len() as u64).read_to_end(&mut signature)?;
        file.rewind()?;
        if signature == OLE_SIGNATURE {
            return Ok(Self::Other(Box::new(OtherWorkbook::xls(file)?)));
        }

        let mut package = Package::open(file.clone())?;
        if package.has_part(XLSB_MAIN_PART) {
            return Ok(Self::Other(Box::new(OtherWorkbook::xlsb(file, package)?)));
        }
        if package.has_part(ODS_CONTENT_PART) && package.has_part("mimetype") {
            return Ok(Self::Other(Box::new(OtherWorkbook::ods(file, package)?)));
        }
        let workbook = Workbook::read(&mut package)?;
        Ok(Self::Xlsx { file, package: Box::new(package), workbook })
    }

    pub fn sheets(&self) -> &[Sheet] {
        match self {
            Self::Xlsx { workbook, .. } => &workbook.sheets,
            Self::Other(workbook) => &workbook.sheets,
        }
    }

    pub fn table_size(&mut self, sheet: &Sheet) -> TableSize {
        match self {
            Self::Xlsx { package, .. } => TableSize::of(package, &sheet.part),
            Self::Other(workbook) => workbook.table_size(&sheet.name),
        }
    }

    /// Reads as much of the sheet into `grid` as `outlet` wants.
    pub fn read(
        self,
        sheet: &Sheet,
        keeps_zero_masks: bool,
        grid: &mut Grid,
        outlet: &mut Outlet,
    ) -> Result<SheetFindings> {
        match self {
            Self::Xlsx { file, mut package, workbook } => {
                let values = ValueDecoder::load(&mut package, &workbook, keeps_zero_masks)?;
                let has_zero_masks = values.has_zero_masks();
                let calculation = Calculation::new(&workbook, file, &sheet.part);
                let mut events = package.events(&sheet.part, limits::WORKBOOK_BYTES)?;
                let issues = SheetReader::new(values, calculation).read(&mut events, grid, outlet)?;
                Ok(SheetFindings { issues, has_zero_masks })
            }
            Self::Other(mut workbook) => {
                let mut values = workbook.take_decoder(keeps_zero_masks);
                workbook.read(&sheet.name, &mut values, grid, outlet)?;
                let mut issues = Vec::new();
                values.report(&mut issues);
                Ok(SheetFindings { issues, has_zero_masks: values.has_zero_masks() })
            }
        }
    }
}

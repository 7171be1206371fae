//! How a command that ran to its end came out.

use fleet_model::CustomerStatus;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Exit {
    Done,
    /// A file was refused, a stage failed, or a check found something wrong.
    Wrong,
    /// An upload waits for an operator.
    Waiting,
}

/// An upload that has come to rest, whether the registry or the API says so.
pub struct Resting {
    pub status: CustomerStatus,
    pub is_held: bool,
    pub has_failed: bool,
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Wrong => 1,
            Self::Waiting => 3,
        }
    }

    pub fn wrong_if(is_wrong: bool) -> Self {
        if is_wrong { Self::Wrong } else { Self::Done }
    }

    /// How a command ends that has had both of these outcomes.
    pub fn worse(self, other: Self) -> Self {
        match (self, other) {
            (Self::Wrong, _) | (_, Self::Done) => self,
            _ => other,
        }
    }

    /// How `upload --wait` ends.
    pub fn of_upload(upload: Resting) -> Self {
        if upload.has_failed {
            Self::Wrong
        } else if upload.is_held || upload.status == CustomerStatus::WaitingForSchemaApproval {
            Self::Waiting
        } else {
            Self::wrong_if(upload.status == CustomerStatus::Rejected)
        }
    }
}

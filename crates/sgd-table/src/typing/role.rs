//! What each column is wanted for.

use crate::readers::Declared;
use crate::{Error, Reader, Roles, Task};

/// What a column must be taken as.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wanted {
    Anything,
    /// Its file says that it holds texts, so a few different digits are labels.
    Texts,
    Numbers,
    Classes,
    /// Categories, with no two spellings merged.
    AsTyped,
}

#[derive(Clone, Copy)]
pub(crate) struct Role {
    pub is_target: bool,
    pub wanted: Wanted,
    /// Whether the user asked for it, so that it is no identifier.
    pub is_named: bool,
}

impl Role {
    pub(crate) fn is_categorical(self) -> bool {
        matches!(self.wanted, Wanted::Classes | Wanted::AsTyped)
    }

    /// Each column's role; `None` if it is not read.
    pub(crate) fn of_columns(reader: &Reader, roles: &Roles) -> Result<Vec<Option<Self>>, Error> {
        let target = roles.target.as_ref().map(|name| reader.find("target", name)).transpose()?;
        let features = reader.find_all("features", &roles.features)?;
        let ignored = reader.find_all("ignore", &roles.ignore)?;
        let categorical = reader.find_all("categorical", &roles.categorical)?;
        let numeric = reader.find_all("numeric", &roles.numeric)?;
        if let Some(&column) = numeric.iter().find(|column| categorical.contains(column)) {
            return Err(
                reader.error_in(column, "it is in both `numeric` and `categorical`; choose one")
            );
        }
        let role = |(column, declared): (usize, &Declared)| {
            let is_target = Some(column) == target;
            let wanted = match (roles.task.filter(|_| is_target), declared) {
                _ if categorical.contains(&column) => Wanted::AsTyped,
                (Some(Task::Classification), _) => Wanted::Classes,
                (Some(Task::Regression), _) => Wanted::Numbers,
                _ if numeric.contains(&column) => Wanted::Numbers,
                (None, Declared::Categories) => Wanted::AsTyped,
                (None, Declared::Texts) => Wanted::Texts,
                (None, Declared::Nothing) => Wanted::Anything,
            };
            let is_listed = features.contains(&column);
            let is_feature = (is_listed || features.is_empty()) && !ignored.contains(&column);
            let is_named = is_listed || wanted == Wanted::Numbers;
            (is_target || is_feature).then_some(Self { is_target, wanted, is_named })
        };
        Ok(reader.table.declared.iter().enumerate().map(role).collect())
    }
}

//! What each column is wanted for.

use crate::readers::Declared;
use crate::{Error, Reader, Roles, Task};

/// What a column must be taken as.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wanted {
    Anything,
    Numbers,
    Classes,
    SharesOrClasses,
    /// Categories, of which numbers are told apart by their value.
    Factor,
    /// Categories, with no two spellings merged.
    AsTyped,
    Text,
}

/// What a column tells of its rows, other than their features and target.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RowRole {
    Weights,
    Offset,
    Exposure,
    Group,
    Time,
}

impl RowRole {
    /// Its field in [`Roles`].
    pub(crate) fn setting(self) -> &'static str {
        match self {
            Self::Weights => "weights",
            Self::Offset => "offset",
            Self::Exposure => "exposure",
            Self::Group => "group",
            Self::Time => "time",
        }
    }

    fn of_columns(
        reader: &Reader,
        roles: &Roles,
        target: Option<usize>,
    ) -> Result<Vec<Option<Self>>, Error> {
        let mut row_roles = vec![None; reader.names().len()];
        let Roles { weights, offset, exposure, group, time, .. } = roles;
        if offset.is_some() && exposure.is_some() {
            return Err(Error::new(&reader.file, "`offset` and `exposure` say the same; give one"));
        }
        for (row_role, name) in [
            (Self::Weights, weights),
            (Self::Offset, offset),
            (Self::Exposure, exposure),
            (Self::Group, group),
            (Self::Time, time),
        ] {
            let Some(name) = name else { continue };
            let column = reader.find(row_role.setting(), name)?;
            let other = row_roles[column].replace(row_role).map(Self::setting);
            if let Some(other) = other.or((target == Some(column)).then_some("target")) {
                let cause = format!(
                    "it is given as both `{other}` and `{}`; choose one",
                    row_role.setting()
                );
                return Err(reader.error_in(column, cause));
            }
        }
        Ok(row_roles)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Role {
    pub is_target: bool,
    pub is_feature: bool,
    pub row_role: Option<RowRole>,
    pub wanted: Wanted,
    pub declared: Declared,
    /// Whether the user asked for it, so that it is used or refused.
    pub is_named: bool,
}

impl Role {
    pub(crate) fn is_categorical(self) -> bool {
        !matches!(self.wanted, Wanted::Anything | Wanted::Numbers)
    }

    /// Each column's role; `None` if it is not read.
    pub(crate) fn of_columns(reader: &Reader, roles: &Roles) -> Result<Vec<Option<Self>>, Error> {
        let target = roles.target.as_ref().map(|name| reader.find("target", name)).transpose()?;
        let features = reader.find_all("features", &roles.features)?;
        let ignored = reader.find_all("ignore", &roles.ignore)?;
        let categorical = reader.find_all("categorical", &roles.categorical)?;
        let numeric = reader.find_all("numeric", &roles.numeric)?;
        let factors = reader.find_all("categorical", &roles.factors)?;
        let texts = reader.find_all("text", &roles.text)?;
        let lists = [("numeric", &numeric), ("categorical", &categorical), ("text", &texts)];
        for [(one, columns), (other, others)] in
            [[0, 1], [0, 2], [1, 2]].map(|pair| pair.map(|list| lists[list]))
        {
            if let Some(&column) = columns.iter().find(|column| others.contains(column)) {
                let [one, other] = [one, other].map(|name| format!("`{name}`"));
                return Err(
                    reader.error_in(column, format!("it is in both {one} and {other}; choose one"))
                );
            }
        }
        let row_roles = RowRole::of_columns(reader, roles, target)?;
        let role = |(column, &declared): (usize, &Declared)| {
            let is_target = Some(column) == target;
            let row_role = row_roles[column];
            let asked = match roles.task.filter(|_| is_target) {
                _ if matches!(
                    row_role,
                    Some(RowRole::Weights | RowRole::Offset | RowRole::Exposure)
                ) =>
                {
                    Some(Wanted::Numbers)
                }
                _ if row_role == Some(RowRole::Group) || categorical.contains(&column) => {
                    Some(Wanted::AsTyped)
                }
                _ if texts.contains(&column) && !is_target => Some(Wanted::Text),
                _ if factors.contains(&column) => Some(Wanted::Factor),
                Some(Task::Classification) if declared == Declared::Categories => {
                    Some(Wanted::AsTyped)
                }
                Some(Task::Classification) => Some(Wanted::Classes),
                Some(Task::Binomial) => Some(Wanted::SharesOrClasses),
                Some(Task::Regression) => Some(Wanted::Numbers),
                None => numeric.contains(&column).then_some(Wanted::Numbers),
            };
            let unasked =
                if declared == Declared::Categories { Wanted::AsTyped } else { Wanted::Anything };
            let is_listed = features.contains(&column);
            let may_be_feature = match row_role {
                None | Some(RowRole::Time) => true,
                // Its cells are read as texts, so they must be wanted as categories.
                Some(RowRole::Group) => factors.contains(&column),
                Some(_) => is_listed,
            };
            let is_feature =
                (is_listed || features.is_empty()) && !ignored.contains(&column) && may_be_feature;
            let is_named = is_listed || asked.is_some() || row_role.is_some() || is_target;
            let wanted = asked.unwrap_or(unasked);
            let role = Self { is_target, is_feature, row_role, wanted, declared, is_named };
            (is_target || is_feature || row_role.is_some()).then_some(role)
        };
        let roles = Vec::from_iter(reader.table.declared.iter().enumerate().map(role));
        let is_named = |&column: &usize| roles[column].is_some_and(|role| role.is_named);
        (0..roles.len()).filter(is_named).try_for_each(|column| reader.require_flat(column))?;
        Ok(roles)
    }
}

//! Gives a table's columns their types in turn, and decides which are features.

use super::categories::{Categories, Context, Sameness};
use super::content::Content;
use super::dates::{Dates, are_compact};
use super::gather::Gathered;
use super::grid::{Feature, resolved};
use super::role::{RowRole, Wanted};
use super::summary::Summary;
use super::{identifiers, sentinels};
use crate::error::{listed, quoted};
use crate::rare::are_mostly_rare;
use crate::readers::{self, Declared};
use crate::schema::Hint;
use crate::span::Span;
use crate::{Error, Field, Kind, LeftOut, Reader, Roles, Schema, Table, limits};

pub(crate) struct Builder<'a> {
    reader: &'a Reader<'a>,
    gathered: &'a Gathered,
    roles: &'a Roles,
    table: Table,
    features: Vec<Feature>,
    offset: Option<(Field, Vec<f64>)>,
}

impl<'a> Builder<'a> {
    /// A table that still lacks `x`, and where each of its features is to come from.
    pub(crate) fn build(
        reader: &'a Reader<'a>,
        gathered: &'a Gathered,
        roles: &'a Roles,
    ) -> Result<(Table, Vec<Feature>), Error> {
        let table = Table::empty(empty_schema(reader));
        let mut builder =
            Self { reader, gathered, roles, table, features: Vec::new(), offset: None };
        let positions = 0..gathered.tallies.len();
        let is_target = |&position: &usize| {
            gathered.tallies[position].as_ref().is_some_and(|tally| tally.role.is_target)
        };
        // The target goes first, since it is evidence about the others.
        let mut target = positions
            .clone()
            .find(is_target)
            .map(|position| builder.add_target(position))
            .transpose()?;
        for position in positions {
            let summary = match target.take_if(|_| is_target(&position)) {
                Some(summary) => summary,
                None => builder.add_column(position)?,
            };
            builder.table.columns.push(summary);
        }
        if let Some((field, values)) = builder.offset {
            builder.table.schema.features.push(field);
            builder.table.schema.has_offset = true;
            builder.table.schema.has_exposure = roles.exposure.is_some();
            builder.features.push(Feature::Computed(values));
        }
        Ok((builder.table, builder.features))
    }

    fn name(&self, position: usize) -> &'a str {
        &self.reader.names()[position]
    }

    fn rows(&self) -> usize {
        self.gathered.grid.rows
    }

    fn add_target(&mut self, position: usize) -> Result<Summary, Error> {
        let tally = self.gathered.tally(position);
        let name = self.name(position);
        let content = tally.content(self.rows());
        self.table.notes.extend(tally.notes(name, &content));
        let (summary, field, values) = match content {
            Content::Numbers => {
                let summary = Summary::of_numbers(name, tally, self.rows());
                (summary, self.field_of_numbers(position)?, tally.word_numbers())
            }
            Content::Categories(sameness) => {
                let categories = self.categories(position, sameness);
                self.require_classes(position, &categories)?;
                let summary = Summary::of_categories(name, &categories, self.rows());
                self.table.notes.extend(categories.note);
                self.table.notes.extend(self.gathered.missing_label.as_deref().map(missing_label));
                (summary, self.field(position, Some(categories.levels)), categories.codes)
            }
            Content::Dates | Content::FreeText => {
                let most = limits::CLASSES;
                let cause = format!(
                    "the target is free text, or has more than {most} classes; choose another `target`"
                );
                return Err(self.reader.error_in(position, cause));
            }
        };
        self.table.y = self.gathered.cells(position).map(|cell| resolved(cell, &values)).collect();
        self.table.schema.target = Some(field);
        Ok(Summary { left_out: Some(LeftOut::Target), ..summary })
    }

    /// Fails if a mark that may be meant for the features took a class away, or if the classes are all rare.
    fn require_classes(&self, position: usize, classes: &Categories) -> Result<(), Error> {
        let may_be_a_class = |mark: &&String| {
            let is_sentinel = mark.parse().is_ok_and(sentinels::is_nines);
            let is_shared = !self.reader.own_marks[position].contains(mark);
            is_shared && mark.contains(char::is_alphanumeric) && !is_sentinel
        };
        if let Some(mark) = self.gathered.target_marks.iter().find(may_be_a_class) {
            let own = quoted(&format!("{}={mark}", self.name(position)));
            return Err(self.reader.error_in(position, format!(
                "`missing = {0}` would take the class {0} away; give the mark for each column that \
                 has it, as in `missing = {1}`, or add `missing = {own}` if it is no class",
                quoted(mark),
                quoted(&format!("COLUMN={mark}")),
            )));
        }
        let is_guessed = self.gathered.tally(position).role.wanted == Wanted::Anything;
        if is_guessed && classes.levels.len() > 20 && are_mostly_rare(&classes.counts, false) {
            return Err(self.reader.error_in(position, format!(
                "the target is not numbers, and most of its {} texts, such as {}, hardly repeat; \
                 choose another `target`, or give `task = classification` if they are classes",
                classes.levels.len(),
                quoted(&classes.levels[0])
            )));
        }
        Ok(())
    }

    fn add_column(&mut self, position: usize) -> Result<Summary, Error> {
        let name = self.name(position);
        let Some(tally) = &self.gathered.tallies[position] else {
            return Ok(Summary::unused(name, Kind::Ignored, LeftOut::AsAsked));
        };
        let content = tally.content(self.rows());
        if let Some(row_role) = tally.role.row_role {
            self.add_row_role(row_role, position)?;
            if !tally.role.is_feature {
                return Ok(Summary::unused(
                    name,
                    content.kind(),
                    LeftOut::OtherRole(row_role.purpose()),
                ));
            }
        }
        if tally.role.declared == Declared::Nested {
            self.table
                .warnings
                .push(format!("{} holds lists or records, which cannot be used", quoted(name)));
            return Ok(Summary::unused(name, Kind::Ignored, LeftOut::Nested));
        }
        if !tally.role.is_named && self.is_row_label(position) && tally.present() > 0 {
            return Ok(Summary::unused(name, content.kind(), LeftOut::Identifiers));
        }
        let may_be_compact = tally.role.wanted == Wanted::Anything
            && !self.roles.plain_numbers
            && tally.numbers == tally.present()
            && !tally.is_too_varied();
        let summary = match content {
            _ if may_be_compact && are_compact(self.gathered.numbers(position)) => {
                return self.add_dates(position);
            }
            Content::Dates if tally.distinct() == 1 && tally.stamps.is_empty() => {
                Summary::unused(name, Kind::Date, LeftOut::Constant)
            }
            Content::Dates => return self.add_dates(position),
            Content::Numbers => self.add_numbers(position)?,
            Content::Categories(_) if self.is_free_text(position) => {
                self.add_text(position, self.name(position).into())
            }
            Content::Categories(sameness) => self.add_categories(position, sameness),
            Content::FreeText
                if tally.role.is_named || (tally.is_too_varied() && tally.is_prose()) =>
            {
                return Err(self.reader.error_in(position, format!(
                    "it holds codes that are too long or varied, or more than the limit of {} texts; leave it out, or train a linear model with `stream`",
                    limits::CATEGORIES
                )));
            }
            Content::FreeText => Summary::unused(name, Kind::Text, LeftOut::FreeText),
        };
        if summary.left_out.is_none() || summary.left_out == Some(LeftOut::FreeText) {
            self.table.notes.extend(tally.notes(name, &content));
        }
        Ok(summary)
    }

    fn is_row_label(&self, position: usize) -> bool {
        let is_label = |position: usize, is_leading| {
            let name = self.name(position);
            let is_blank = name.is_empty()
                || (self.reader.table.has_header && name == readers::unnamed(position));
            identifiers::is_row_label(name, is_blank, is_leading)
        };
        is_label(position, (0..position).all(|before| is_label(before, true)))
    }

    fn add_row_role(&mut self, row_role: RowRole, position: usize) -> Result<(), Error> {
        let values = row_role.values(self.reader, self.gathered, position)?;
        match row_role {
            RowRole::Weights => {
                self.table.schema.weights = Some(self.field_of_numbers(position)?);
                self.table.weights = Some(values);
            }
            RowRole::Offset | RowRole::Exposure => {
                self.offset = Some((self.field_of_numbers(position)?, values))
            }
            RowRole::Group => self.table.groups = Some(values),
            RowRole::Time => self.table.times = Some(values),
        }
        Ok(())
    }

    fn add_numbers(&mut self, position: usize) -> Result<Summary, Error> {
        let tally = self.gathered.tally(position);
        let mut summary = Summary::of_numbers(self.name(position), tally, self.rows());
        match summary.left_out {
            Some(LeftOut::Constant) if self.roles.keep_constants || self.roles.is_sample => {
                summary.left_out = None
            }
            None if !tally.role.is_named && self.identifies_rows(position) => {
                let name = quoted(self.name(position));
                self.table.notes.push(format!(
                    "{name} names or counts the rows, so it is left out; `numeric = {name}` uses it."
                ));
                summary.left_out = Some(LeftOut::Identifiers);
            }
            _ => {}
        }
        if summary.left_out.is_none() {
            let field = self.field_of_numbers(position)?;
            self.table.schema.features.push(field);
            self.features.push(Feature::Stored { position, values: tally.word_numbers() });
        }
        Ok(summary)
    }

    fn identifies_rows(&self, position: usize) -> bool {
        let values = self.gathered.numbers(position);
        let is_regression = self.table.schema.target.as_ref().is_some_and(Field::is_number);
        let is_a_trend =
            || is_regression && self.table.y.as_slice().is_some_and(identifiers::follows_order);
        let features = self
            .gathered
            .tallies
            .iter()
            .flatten()
            .filter(|tally| tally.role.is_feature && !tally.role.is_target);
        identifiers::is_named_so(self.name(position), values.clone())
            || (!self.roles.plain_numbers
                && identifiers::counts_rows(values)
                && features.count() > 1
                && !is_a_trend())
    }

    fn add_categories(&mut self, position: usize, sameness: Sameness) -> Summary {
        let tally = self.gathered.tally(position);
        let is_useless = |counts: &[usize]| {
            let never_repeat = counts.iter().all(|&count| count == 1);
            !tally.role.is_named
                && are_mostly_rare(counts, self.roles.keep_rare_categories)
                && (never_repeat || !self.roles.is_sample)
        };
        // Sorting millions of identifiers would be wasted.
        if tally.words.len() > limits::CLASSES
            && is_useless(&Vec::from_iter(tally.values().map(|(_, word)| word.count)))
        {
            return Summary::unused(self.name(position), Kind::Text, LeftOut::FreeText);
        }
        let categories = self.categories(position, sameness);
        let mut summary = Summary::of_categories(self.name(position), &categories, self.rows());
        summary.left_out.take_if(|why| *why == LeftOut::Constant && self.roles.is_sample);
        if is_useless(&categories.counts) {
            summary.left_out = Some(LeftOut::FreeText);
        }
        if summary.left_out.is_none() {
            self.table.notes.extend(categories.note);
            self.table.schema.features.push(self.field(position, Some(categories.levels)));
            self.features.push(Feature::Stored { position, values: categories.codes });
            if tally.role.wanted == Wanted::Anything
                && !self.roles.leave_text_out
                && tally.has_telling_words()
            {
                let name = quoted(self.name(position));
                self.table.notes.push(format!("The words of {name} are used too; `categorical = {name}` uses only its categories."));
                self.add_text(position, format!("{}.text", self.name(position)));
            }
        }
        summary
    }

    fn is_free_text(&self, position: usize) -> bool {
        let tally = self.gathered.tally(position);
        match tally.role.wanted {
            _ if self.roles.leave_text_out => false,
            Wanted::Anything => tally.is_prose(),
            wanted => wanted == Wanted::Text,
        }
    }

    /// Each cell becomes its text's place among the table's, of which the first is empty.
    fn add_text(&mut self, position: usize, name: String) -> Summary {
        let tally = self.gathered.tally(position);
        let texts = &mut self.table.texts;
        texts.resize(texts.len().max(1), String::new());
        let mut place_of = |text: &str| {
            texts.push(text.into());
            (texts.len() - 1) as f64
        };
        let is_value = |text: &str| tally.is_a_value(text, self.gathered.grid.rows);
        let places = Vec::from_iter(
            tally.words.keys().map(|text| if is_value(text) { place_of(text) } else { 0.0 }),
        );
        let cells = self.gathered.cells(position).map(|cell| resolved(cell, &places).max(0.0));
        self.features.push(Feature::Computed(cells.collect()));
        self.table.schema.features.push(Field {
            name,
            text_of: Some(self.name(position).into()),
            ..self.field(position, None)
        });
        Summary {
            missing: self.rows() - tally.present(),
            values: format!("{} different", tally.distinct()),
            left_out: None,
            ..Summary::unused(self.name(position), Kind::Text, LeftOut::FreeText)
        }
    }

    fn categories(&self, position: usize, sameness: Sameness) -> Categories {
        let tally = self.gathered.tally(position);
        let outcomes = || self.gathered.cells(position).zip(self.table.y.iter().copied()).collect();
        let context = Context {
            name: self.name(position),
            rows: self.rows(),
            decimal: self.reader.notation().decimal,
            // Classes are sorted in every container, so that the second of two is always the same.
            order: if tally.role.is_target {
                Vec::new()
            } else {
                self.reader.table.source.order(position)
            },
            outcomes: &outcomes,
        };
        Categories::new(tally, sameness, &context)
    }

    fn add_dates(&mut self, position: usize) -> Result<Summary, Error> {
        let name = self.name(position);
        let dates = Dates::new(self.reader, self.gathered, position)?;
        let (mut fields, values): (Vec<Field>, Vec<_>) =
            dates.features(name, position).into_iter().unzip();
        let summary = Summary {
            missing: self.rows() - dates.present(),
            values: dates.describe(),
            left_out: fields.is_empty().then_some(LeftOut::Constant),
            ..Summary::unused(name, Kind::Date, LeftOut::Constant)
        };
        if summary.left_out.is_none() {
            let parts = listed(fields.iter().map(|field| &field.name));
            self.table.notes.push(format!(
                "{} runs from {}, and gives {parts}.",
                quoted(name),
                summary.values
            ));
            self.table.warnings.extend(dates.warning(
                self.reader,
                name,
                self.gathered.tally(position),
            ));
        }
        fields
            .iter_mut()
            .for_each(|field| field.missing.clone_from(&self.reader.own_marks[position]));
        self.table.schema.features.extend(fields);
        self.features.extend(values.into_iter().map(Feature::Computed));
        Ok(summary)
    }

    fn field(&self, position: usize, levels: Option<Vec<String>>) -> Field {
        Field {
            missing: self.reader.own_marks[position].clone(),
            is_complete: Hint(Some(self.gathered.tally(position).present() == self.rows())),
            ..Field::new(self.name(position), position, levels)
        }
    }

    /// The field of a column of numbers that is used, with all that its model must remember of it.
    fn field_of_numbers(&mut self, position: usize) -> Result<Field, Error> {
        self.reader.require_one_reading(position, |_| true)?;
        let tally = self.gathered.tally(position);
        let numbers = self.gathered.numbers(position);
        self.table.warnings.extend(sentinels::warning(self.name(position), tally.range, numbers));
        let schema = &mut self.table.schema;
        schema.decimal_is_settled |=
            tally.form.grouped.is_some() || self.reader.options.decimal.is_some();
        schema.commas_do_both = schema.decimal_is_settled && self.reader.notation().commas_do_both;
        let (low, high) = tally.range_with_dashes();
        Ok(Field {
            unit: tally.form.unit.clone(),
            dash_is_zero: tally.dashes > 0,
            span: Hint(Span::around(low, high)),
            ..self.field(position, None)
        })
    }
}

fn empty_schema(reader: &Reader) -> Schema {
    Schema {
        features: Vec::new(),
        target: None,
        weights: None,
        has_offset: false,
        has_exposure: false,
        headerless_width: (!reader.table.has_header).then_some(reader.names().len()),
        decimal: reader.notation().decimal,
        missing: reader.shared_marks.clone(),
        not_missing: reader.notation().not_missing.clone(),
        decimal_is_settled: false,
        commas_do_both: false,
    }
}

fn missing_label(label: &str) -> String {
    let label = quoted(label);
    format!("A target of {label} counts as missing; `not_missing = {label}` makes it a class.")
}

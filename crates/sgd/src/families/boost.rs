//! Boosted trees.

use ndarray::Array2;
use sgd_boost::Settings;
use sgd_learn::{Examples, Features, Fit, Loss, Observer, Parts, Persist};

use super::{Estimator, Family, Inputs, Method, OutOfFold, require_no_formula};
use crate::data::Data;
use crate::encoder::{Encoder, Learnt, beside, written_out};
use crate::error::Result;

impl From<Settings> for Method {
    fn from(settings: Settings) -> Self {
        Self::Boost(settings)
    }
}

impl Family for Settings {
    fn name(&self) -> &'static str {
        "boost"
    }

    fn hold_out(&self) -> (f64, u64) {
        Fit::hold_out(self)
    }

    fn loss(&self) -> Option<Loss> {
        self.loss
    }

    fn for_data(&self, data: &Data) -> Method {
        let is_categorical = |&feature: &usize| data.layout().is_categorical(feature);
        self.clone()
            .with_categorical((0..data.layout().width()).filter(is_categorical).collect())
            .into()
    }

    /// A fold may have too few groups for all of an ensemble's members.
    fn for_fold(&self, fold: &Data) -> Method {
        let members = fold.group_count().map_or(self.members, |groups| self.members.min(groups));
        self.clone().with_members(members).for_data(fold)
    }

    fn for_refit(&self, rounds: usize) -> Method {
        self.clone().with_validation(0.0).cut_short(rounds).into()
    }

    fn require_suitable(&self, data: &Data) -> Result<()> {
        // Each round grows a tree for each class.
        data.require_few_classes()?;
        data.require_few_cells()?;
        require_no_formula(data)
    }

    fn encoder(&self, data: &Data, examples: &Examples) -> Result<Option<Learnt>> {
        Encoder::for_trees(data.layout(), examples, self.loss)
    }

    fn inputs<'x>(
        &self,
        encoder: Option<&Encoder>,
        x: Features<'x>,
        scores: &Array2<f64>,
    ) -> Inputs<'x> {
        match (encoder, x) {
            _ if x.columns() == 0 => Inputs::one_zero(x.rows()),
            (Some(encoder), _) => {
                Inputs::Double(beside(x, encoder.wide.iter().map(|wide| wide.feature), scores))
            }
            (None, Features::Sparse(_)) => Inputs::Double(written_out(x)),
            (None, _) => Inputs::Same(x),
        }
    }

    fn fit(&self, examples: &Examples, observer: Observer) -> Result<(Estimator, OutOfFold)> {
        let (trees, out_of_fold) = self.fit_out_of_fold(examples, observer)?;
        Ok((Estimator::Boost(trees), out_of_fold))
    }

    fn restore(&self, parts: &Parts) -> sgd_core::Result<Estimator> {
        Persist::restore(parts).map(Estimator::Boost)
    }
}

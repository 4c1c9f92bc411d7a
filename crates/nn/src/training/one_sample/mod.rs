//! The tuned one-sample epoch: the steps of [`plain`](crate::plain), with no gradient ever stored.
//! A block here holds sixteen units of one example.
//!
//! Most of the work is the first layer's, Wx and W += −αδxᵀ, which has two designs. All the rest of
//! a step is in [`step`].

mod deferred;
mod direct;
mod step;

use super::epoch::Epoch;
use crate::network::Network;
use step::Stepper;

/// Takes a step for each example, and records its loss from before the step.
pub(super) fn train(network: &mut Network, epoch: &Epoch, losses: &mut [f32]) {
    let mut stepper = Stepper::new(network);
    let first = &network.layouts[0];
    let parameters = &mut network.parameters[first.parameters.clone()];
    if first.pitch <= direct::MOST_BLOCKS {
        direct::train(first, parameters, &mut stepper, epoch, losses);
    } else {
        deferred::train(first, parameters, &mut stepper, epoch, losses);
    }
    stepper.copy_back(network);
}

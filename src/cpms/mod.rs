//! `shiftvet cpms`: makes a change to a ControlPlaneMachineSet, checks the result, and forecasts its rollout.

mod change;
mod generate;
pub mod input;
mod layout;
mod patch;
pub mod preview;
pub mod show;
mod text;

//! Where a body may be put: not inside a solid, under the ground, beyond a wall or in a dense crowd.

mod checks;
mod free_spot;
mod standing;
mod tester;
mod verdict;

pub(crate) use checks::{CheckReason, PositionChecks, falling_body};
pub(crate) use free_spot::SpotFinder;
pub(crate) use standing::{spot_along_throw, spot_beside_carrier};
pub(crate) use tester::{Penetration, PositionSource, PositionTester};
pub(crate) use verdict::{Verdict, judge_place, pose_at_offset, requested_pose, resolve_anchor};

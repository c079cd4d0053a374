//! The results of a study, what follows from them, and the page that shows both.

mod advice;
mod condition;
mod dependence;
mod findings;
mod page;
mod replicate;
mod rows;
mod sections;
mod study;

pub use advice::Advice;
pub use condition::{ConditionResult, Film, SuccessRates};
pub use dependence::{Dependence, Flip};
pub use findings::{ClaimVerdict, TestedClaim, TestedContrast};
pub use replicate::{Replicate, UsedEpisodes};
pub use study::{ScenarioResult, StudyReport};

//! Most of a fleet's objects are copies of a few, so what is kept of them is shared.

use super::Results;
use super::declaration::Terms;
use super::summary::Features;
use crate::common::Known;
use crate::yaml::KnownPlaces;

#[derive(Default)]
pub(super) struct Alike {
    texts: Known<String>,
    features: Known<Features>,
    terms: Known<Terms>,
    places: KnownPlaces,
}

impl Alike {
    /// `results` are those of one document. They say the same afterwards.
    pub fn share(&self, results: &mut Results) {
        for (listing, object) in results.listings.iter_mut().zip(&results.objects) {
            listing.name.share_if_equal(&object.name);
        }
        for object in &mut results.objects {
            self.features.share(&mut object.features);
            object.labels.share(&object.name, &self.texts);
            let Some(declaration) = &mut object.declaration else { continue };
            declaration.name.name.share_if_equal(&object.name);
            self.texts.share(&mut declaration.name.cluster);
            self.texts.share(&mut declaration.name.namespace);
            self.terms.share(&mut declaration.terms);
            self.places.share(&mut declaration.at);
        }
    }
}

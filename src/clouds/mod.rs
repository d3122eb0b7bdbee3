//! The list of clouds, and the facts of all their accounts. Nothing above this module names a cloud: it goes from a
//! [`Platform`] to the cloud's type with [`on_cloud`].

mod aws;
mod azure;
mod gcp;
mod live;
mod openstack;
pub mod recording;
mod source;

pub use source::{Basis, FactSource};

use crate::facts::Accounts;
use crate::openshift::Platform;
use crate::openshift::install_config::InstallLimits;
use crate::provider::{Cloud, ProviderSpec};
use crate::yaml::Node;

/// A cloud of the list, which therefore has accounts among the [`Facts`].
pub trait Listed: Cloud {
    fn accounts(facts: &Facts) -> &Accounts<Self::Facts>;
    fn accounts_mut(facts: &mut Facts) -> &mut Accounts<Self::Facts>;
}

/// Makes all that has a part for each cloud. `$d` is a dollar sign, which the inner macro cannot otherwise be given.
macro_rules! clouds {
    ($d:tt $($cloud:ident: $folder:ident),+) => {
        $(pub use $folder::$cloud;)+

        /// What the clouds say, by account.
        #[derive(Clone, Default)]
        pub struct Facts {
            $($folder: Accounts<<$cloud as Cloud>::Facts>,)+
        }

        $(impl Listed for $cloud {
            fn accounts(facts: &Facts) -> &Accounts<Self::Facts> {
                &facts.$folder
            }

            fn accounts_mut(facts: &mut Facts) -> &mut Accounts<Self::Facts> {
                &mut facts.$folder
            }
        })+

        #[cfg(feature = "net")]
        pub struct Collectors {
            $($folder: <$cloud as Cloud>::Collector,)+
        }

        #[cfg(feature = "net")]
        impl Collectors {
            pub fn new(access: &crate::facts::Access) -> Self {
                crate::yaml::credentials::remember_proxies();
                Self { $($folder: crate::facts::Collect::<<$cloud as Cloud>::Facts>::new(access),)+ }
            }

            /// Answers every open question, all accounts side by side. Returns whether there was any.
            pub async fn fill(&self, facts: &mut Facts) -> bool {
                crate::facts::fill_all!($(facts.$folder.fill(&self.$folder)),+)
            }
        }

        /// Evaluates the body with the given name standing for the type of the platform's cloud.
        macro_rules! on_cloud {
            ($d platform:expr, $d name:ident => $d body:expr) => {
                match $d platform {
                    $(crate::openshift::Platform::$cloud => {
                        type $d name = crate::clouds::$cloud;
                        $d body
                    })+
                }
            };
        }
        pub(crate) use on_cloud;
    };
}

clouds! { $ Aws: aws, Azure: azure, Gcp: gcp, OpenStack: openstack }

pub fn limits_of(platform: Platform) -> &'static InstallLimits {
    on_cloud!(platform, C => &C::INSTALL)
}

/// The cloud of a providerSpec. The webhooks go by the cluster's platform, so `kind` may be missing or misspelt.
pub fn platform_of(provider_spec: Node) -> Option<Platform> {
    let kind = provider_spec.get("kind").filter(|kind| !kind.is_unknown()).map_or("", Node::text);
    let is_exact = |platform: &Platform| on_cloud!(platform, C => <C as Cloud>::Spec::KIND) == kind;
    let is_like = |platform: &Platform| {
        if kind.is_empty() {
            let size_key = on_cloud!(platform, C => <C as Cloud>::Spec::SIZE_KEY);
            let is_meant = |key: Node| crate::finding::suggest::misspelling_of(key.text(), [size_key]).is_some();
            provider_spec.get(size_key).is_some() || provider_spec.entries().any(|(key, _)| is_meant(key))
        } else {
            kind.to_ascii_lowercase().starts_with(platform.key())
        }
    };
    Platform::all().find(is_exact).or_else(|| Platform::all().find(is_like))
}

/// The cloud of the providerSpec at `path` in an object.
pub fn platform_at(object: Node, path: &str) -> Option<Platform> {
    platform_of(object.find(path)?)
}

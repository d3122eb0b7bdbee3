//! Scalars with an explicit tag, such as `!!int "1"`, as Go's YAML library reads them.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use serde_saphyr::granit_parser::Tag;

use super::{NodeKind, Scalar};

const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));

/// The tag decides the type, and quotes do not count. The error leaves out the value, which may be secret.
pub(super) fn resolve<'t>(tag: &Tag, text: Cow<'t, str>) -> Result<(NodeKind, Cow<'t, str>), String> {
    let name = tag.suffix_in_namespace("tag:yaml.org,2002:").unwrap_or_default();
    let misfit = || format!("this value does not fit its tag `!!{name}`");
    match (&*name, Scalar::resolve(&text)) {
        ("int", Scalar::Int(_))
        | ("float", Scalar::Int(_) | Scalar::Float(_))
        | ("bool", Scalar::Bool(_))
        | ("null", Scalar::Null)
        | ("merge", Scalar::Text("<<")) => Ok((NodeKind::Plain, text)),
        ("timestamp", Scalar::Text(date)) if date.find('-') == Some(4) => Ok((NodeKind::Quoted, text)),
        ("int" | "float" | "bool" | "null" | "timestamp", _) => Err(misfit()),
        ("binary", _) => {
            let bytes = BASE64.decode(text.replace(['\r', '\n'], "")).map_err(|_| misfit())?;
            Ok((NodeKind::Quoted, String::from_utf8_lossy(&bytes).into_owned().into()))
        }
        // `!!str`, and every tag that the library does not know.
        _ => Ok((NodeKind::Quoted, text)),
    }
}

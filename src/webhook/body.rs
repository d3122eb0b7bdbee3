//! Reads a request's body within bounds, and builds only the part of its objects that describes a machine.

use std::fmt;

use axum::body::Body;
use axum::http::StatusCode;
use futures::StreamExt;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::input::cluster::LAST_APPLIED;

/// An update holds two objects, and etcd takes 1.5 MiB of each.
const MAX_BODY_BYTES: usize = 4 << 20;
/// Every connection may hold this much, so a real review never waits for room.
const SMALL_BODY_BYTES: usize = 128 << 10;
const LARGE_BODIES_AT_ONCE: usize = 8;
/// Far above any real machine object. It bounds the look-ups that one request can cause.
pub const MAX_OBJECT_BYTES: usize = 128 << 10;

pub struct Bodies {
    room_for_large: Semaphore,
}

pub struct HeldBody<'b> {
    pub bytes: Vec<u8>,
    _room: Option<SemaphorePermit<'b>>,
}

pub type Rejection = (StatusCode, &'static str);

impl Bodies {
    pub fn new() -> Self {
        Self { room_for_large: Semaphore::new(LARGE_BODIES_AT_ONCE) }
    }

    /// One for which there is no room is read to its end all the same, so that its sender gets to see the answer.
    pub async fn read(&self, body: Body) -> Result<HeldBody<'_>, Rejection> {
        let mut chunks = body.into_data_stream();
        let mut held = Some(HeldBody { bytes: Vec::new(), _room: None });
        let mut length = 0;
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| (StatusCode::BAD_REQUEST, "the body is cut short"))?;
            let was_small = length <= SMALL_BODY_BYTES;
            length += chunk.len();
            if length > MAX_BODY_BYTES {
                return Err((StatusCode::PAYLOAD_TOO_LARGE, "the body is over 4 MiB"));
            }
            if was_small && length > SMALL_BODY_BYTES {
                let room = self.room_for_large.try_acquire().ok();
                held = held.zip(room).map(|(held, room)| HeldBody { _room: Some(room), ..held });
            }
            held.iter_mut().for_each(|held| held.bytes.extend_from_slice(&chunk));
        }
        held.ok_or((StatusCode::SERVICE_UNAVAILABLE, "too many large bodies are being read"))
    }
}

/// An object without its status, its managed fields and the copy of it that `oc apply` keeps.
#[derive(Default)]
pub struct Pruned {
    /// Past [`MAX_OBJECT_BYTES`], members are left out.
    pub value: Value,
    /// Its size as JSON, those members included.
    pub bytes: usize,
}

/// Where a mapping stands in the object.
#[derive(Clone, Copy)]
enum Level {
    Object,
    Metadata,
    Annotations,
}

impl<'de> Deserialize<'de> for Pruned {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut bytes = 0;
        let value = Pruner { level: Level::Object, bytes: &mut bytes }.prune(Deserialize::deserialize(deserializer)?);
        Ok(Self { value: value.map_err(serde::de::Error::custom)?, bytes })
    }
}

struct Pruner<'a> {
    level: Level,
    bytes: &'a mut usize,
}

impl Pruner<'_> {
    fn prune(mut self, written: &RawValue) -> serde_json::Result<Value> {
        if written.get().starts_with('{') { written.deserialize_map(self) } else { self.build("", written) }
    }

    /// The tree of a long text takes a hundred times its room, so its length is counted first.
    fn build(&mut self, key: &str, written: &RawValue) -> serde_json::Result<Value> {
        *self.bytes += r#""":,"#.len() + key.len() + written.get().len();
        let is_telling = ["apiVersion", "kind", "name"].contains(&key) && written.get().starts_with('"');
        if *self.bytes <= MAX_OBJECT_BYTES || is_telling { Value::deserialize(written) } else { Ok(Value::Null) }
    }
}

impl<'de> Visitor<'de> for Pruner<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a mapping")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Value, A::Error> {
        let mut kept = Map::new();
        while let Some((key, written)) = entries.next_entry::<String, &RawValue>()? {
            let value = match (self.level, key.as_str()) {
                (Level::Object, "metadata") => Pruner { level: Level::Metadata, bytes: self.bytes }.prune(written),
                (Level::Metadata, "annotations") => {
                    Pruner { level: Level::Annotations, bytes: self.bytes }.prune(written)
                }
                (Level::Metadata, "managedFields") | (Level::Annotations, LAST_APPLIED) => continue,
                (Level::Object, key) if !["apiVersion", "kind", "spec"].contains(&key) => continue,
                _ => self.build(&key, written),
            };
            let value = value.map_err(serde::de::Error::custom)?;
            if *self.bytes <= MAX_OBJECT_BYTES || !value.is_null() {
                kept.insert(key, value);
            }
        }
        Ok(kept.into())
    }
}

impl Pruned {
    /// For an object that the API server has sent in answer to a request.
    pub fn of(object: &Value) -> Self {
        serde_json::from_str(&object.to_string()).unwrap_or_default()
    }
}

//! Reads an AdmissionReview in one pass, keeping of its objects only what will be looked at.

use lockstep_core::{JsonError, JsonReader, Operation, Projection, Request};
use serde_json::Value;

use crate::limits::MAX_PARSED_BYTES;

pub(crate) const API_VERSION: &str = "admission.k8s.io/v1";
pub(crate) const KIND: &str = "AdmissionReview";

/// An API server's request for a verdict.
#[derive(Clone, Debug, PartialEq)]
pub struct Review {
    /// Who asks to do what.
    pub envelope: Envelope,
    /// A map, or null where the operation has no such object.
    object: Value,
    old_object: Value,
}

/// All of a review but its objects.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Envelope {
    /// What the answer must echo.
    pub uid: String,
    /// The kind of write.
    pub operation: Operation,
    /// The object's API group; empty for the core group.
    pub group: String,
    /// The object's kind.
    pub kind: String,
    /// The object's name; empty if it is yet to be generated, and when a whole collection is deleted.
    pub name: String,
    /// The object's namespace; empty if it has none.
    pub namespace: String,
    /// The API version that the client used, which may not be the one that the objects are in.
    pub request_api_version: Option<String>,
    /// Who makes the request.
    pub user: Option<String>,
    /// That user's groups.
    pub groups: Vec<String>,
    /// Whether nothing will be stored.
    pub dry_run: bool,
}

/// Why a body is not an AdmissionReview. It never quotes the body.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReviewError {
    /// The text is not JSON, or not a map.
    #[error(transparent)]
    Json(#[from] JsonError),
    /// A field is malformed or of the wrong type, or passes a limit.
    #[error("{field}: {error}")]
    Unreadable {
        /// The field's path.
        field: &'static str,
        /// What is wrong with it.
        error: JsonError,
    },
    /// A field is missing, or has a value that it may not.
    #[error("{field} must be {expected}")]
    Invalid {
        /// The field's path.
        field: &'static str,
        /// What it must be.
        expected: &'static str,
    },
}

impl Review {
    /// Parses an `admission.k8s.io/v1` AdmissionReview, cutting both of its objects down to `keep`.
    pub fn parse(json: &[u8], keep: &Projection) -> Result<Self, ReviewError> {
        let mut reader = JsonReader::new(json)?.with_memory_limit(MAX_PARSED_BYTES);
        let (mut api_version, mut kind, mut request) = (String::new(), String::new(), None);
        reader.members(|reader, key| {
            match key {
                "apiVersion" => api_version = field(reader, "apiVersion", JsonReader::string)?,
                "kind" => kind = field(reader, "kind", JsonReader::string)?,
                "request" if reader.null()? => request = None,
                "request" => request = Some(Fields::read(reader, keep)?),
                _ => reader.skip()?,
            }
            Ok::<_, ReviewError>(())
        })?;
        reader.finish()?;
        require(kind == KIND, "kind", KIND)?;
        require(api_version == API_VERSION, "apiVersion", API_VERSION)?;
        request.ok_or(ReviewError::Invalid { field: "request", expected: "present" })?.into_review()
    }

    /// The object that was sent, unless this is a DELETE.
    pub fn object(&self) -> Option<&Value> {
        (self.envelope.operation != Operation::Delete).then_some(&self.object)
    }

    /// The stored object, unless this is a CREATE.
    pub fn old_object(&self) -> Option<&Value> {
        (self.envelope.operation != Operation::Create).then_some(&self.old_object)
    }

    /// Calls `ask` with the write as the engine sees it.
    pub fn with_request<T>(&self, ask: impl FnOnce(&Request<'_>) -> T) -> T {
        let envelope = &self.envelope;
        let groups: Vec<&str> = envelope.groups.iter().map(String::as_str).collect();
        let mut request = match envelope.operation {
            Operation::Create => Request::create(&self.object),
            Operation::Update => Request::update(&self.old_object, &self.object),
            Operation::Delete => Request::delete(&self.old_object),
        };
        if let Some(api_version) = &envelope.request_api_version {
            request = request.through(api_version);
        }
        if envelope.user.is_some() || !groups.is_empty() {
            request = request.by(envelope.user.as_deref().unwrap_or_default(), &groups);
        }
        ask(&request)
    }
}

/// The fields of `request`, before they are checked.
#[derive(Default)]
struct Fields {
    uid: String,
    operation: String,
    kind: Kind,
    request_kind: Kind,
    name: String,
    namespace: String,
    user: User,
    dry_run: bool,
    object: Value,
    old_object: Value,
}

impl Fields {
    fn read(reader: &mut JsonReader<'_>, keep: &Projection) -> Result<Self, ReviewError> {
        let mut fields = Self::default();
        let read = reader.members(|reader, key| {
            match key {
                "uid" => fields.uid = field(reader, "request.uid", JsonReader::string)?,
                "operation" => fields.operation = field(reader, "request.operation", JsonReader::string)?,
                "kind" => fields.kind = field(reader, "request.kind", Kind::read)?,
                "requestKind" => fields.request_kind = field(reader, "request.requestKind", Kind::read)?,
                "name" => fields.name = field(reader, "request.name", JsonReader::string)?,
                "namespace" => fields.namespace = field(reader, "request.namespace", JsonReader::string)?,
                "userInfo" => fields.user = field(reader, "request.userInfo", User::read)?,
                "dryRun" => fields.dry_run = field(reader, "request.dryRun", JsonReader::boolean)?,
                "object" => fields.object = field(reader, "request.object", |reader| reader.project(keep))?,
                "oldObject" => fields.old_object = field(reader, "request.oldObject", |reader| reader.project(keep))?,
                _ => reader.skip()?,
            }
            Ok(())
        });
        match read {
            Ok(()) => Ok(fields),
            Err(ReviewError::Json(error)) => Err(ReviewError::Unreadable { field: "request", error }),
            Err(error) => Err(error),
        }
    }

    fn into_review(self) -> Result<Review, ReviewError> {
        require(!self.uid.is_empty(), "request.uid", "present")?;
        let operation = [Operation::Create, Operation::Update, Operation::Delete]
            .into_iter()
            .find(|operation| operation.as_str() == self.operation)
            .ok_or(ReviewError::Invalid { field: "request.operation", expected: "CREATE, UPDATE or DELETE" })?;
        require(operation == Operation::Delete || self.object.is_object(), "request.object", "a map")?;
        require(operation == Operation::Create || self.old_object.is_object(), "request.oldObject", "a map")?;
        let envelope = Envelope {
            uid: self.uid,
            operation,
            group: self.kind.group,
            kind: self.kind.name,
            name: self.name,
            namespace: self.namespace,
            request_api_version: self.request_kind.into_api_version(),
            user: self.user.name,
            groups: self.user.groups,
            dry_run: self.dry_run,
        };
        Ok(Review { envelope, object: self.object, old_object: self.old_object })
    }
}

#[derive(Default)]
struct Kind {
    group: String,
    version: String,
    name: String,
}

impl Kind {
    fn read(reader: &mut JsonReader<'_>) -> Result<Self, JsonError> {
        let mut kind = Self::default();
        reader.members(|reader, key| {
            match key {
                "group" => kind.group = nullable(reader, JsonReader::string)?,
                "version" => kind.version = nullable(reader, JsonReader::string)?,
                "kind" => kind.name = nullable(reader, JsonReader::string)?,
                _ => reader.skip()?,
            }
            Ok::<_, JsonError>(())
        })?;
        Ok(kind)
    }

    fn into_api_version(self) -> Option<String> {
        match (self.group.as_str(), self.version.as_str()) {
            (_, "") => None,
            ("", _) => Some(self.version),
            (group, version) => Some([group, "/", version].concat()),
        }
    }
}

#[derive(Default)]
struct User {
    name: Option<String>,
    groups: Vec<String>,
}

impl User {
    fn read(reader: &mut JsonReader<'_>) -> Result<Self, JsonError> {
        let mut user = Self::default();
        reader.members(|reader, key| match key {
            _ if reader.null()? => Ok(()),
            "username" => reader.string().map(|name| user.name = Some(name)),
            "groups" => reader.items(|reader| reader.string().map(|group| user.groups.push(group))),
            _ => reader.skip(),
        })?;
        Ok(user)
    }
}

/// Go writes an unset field as `null`, and reads `null` as unset.
fn nullable<'a, T: Default>(
    reader: &mut JsonReader<'a>,
    read: impl FnOnce(&mut JsonReader<'a>) -> Result<T, JsonError>,
) -> Result<T, JsonError> {
    if reader.null()? { Ok(T::default()) } else { read(reader) }
}

fn field<'a, T: Default>(
    reader: &mut JsonReader<'a>,
    field: &'static str,
    read: impl FnOnce(&mut JsonReader<'a>) -> Result<T, JsonError>,
) -> Result<T, ReviewError> {
    nullable(reader, read).map_err(|error| ReviewError::Unreadable { field, error })
}

fn require(holds: bool, field: &'static str, expected: &'static str) -> Result<(), ReviewError> {
    if holds { Ok(()) } else { Err(ReviewError::Invalid { field, expected }) }
}

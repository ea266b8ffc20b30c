//! All of a review but its objects.

use lockstep_core::Operation;
use lockstep_json::{JsonError, JsonReader};
use serde_json::Value;

use crate::review_error::ReviewError;

/// Who asks to do what.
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
    /// The subresource that is written, such as `status`; empty for the object itself.
    pub subresource: String,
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
    /// That user's uid. Like the next, it is read only for a contract that reads `request`.
    pub user_uid: String,
    /// What else the authenticator says of that user: a map of lists of strings, or null.
    pub user_extra: Value,
    /// Whether nothing will be stored.
    pub dry_run: bool,
}

impl Envelope {
    /// Whether a client may answer a 422 by deleting the object and creating it again, as `kubectl apply --force` does.
    pub(crate) fn can_be_forced(&self) -> bool {
        self.operation == Operation::Update && self.subresource.is_empty()
    }
}

/// The envelope's fields, before they are checked.
#[derive(Default)]
pub(crate) struct EnvelopeFields {
    uid: String,
    operation: String,
    kind: Kind,
    request_kind: Kind,
    subresource: String,
    name: String,
    namespace: String,
    user: User,
    dry_run: bool,
}

impl EnvelopeFields {
    /// Reads or skips the value of one key of `request`.
    pub(crate) fn read(
        &mut self,
        reader: &mut JsonReader<'_>,
        key: &str,
        user_details: bool,
    ) -> Result<(), ReviewError> {
        match key {
            "uid" => self.uid = field(reader, "request.uid", JsonReader::string)?,
            "operation" => self.operation = field(reader, "request.operation", JsonReader::string)?,
            "kind" => self.kind = field(reader, "request.kind", Kind::read)?,
            "requestKind" => self.request_kind = field(reader, "request.requestKind", Kind::read)?,
            "subResource" => self.subresource = field(reader, "request.subResource", JsonReader::string)?,
            "name" => self.name = field(reader, "request.name", JsonReader::string)?,
            "namespace" => self.namespace = field(reader, "request.namespace", JsonReader::string)?,
            "userInfo" => self.user = field(reader, "request.userInfo", |reader| User::read(reader, user_details))?,
            "dryRun" => self.dry_run = field(reader, "request.dryRun", JsonReader::boolean)?,
            _ => reader.skip()?,
        }
        Ok(())
    }

    pub(crate) fn is_create(&self) -> bool {
        self.operation == Operation::Create.as_str()
    }

    pub(crate) fn check(self) -> Result<Envelope, ReviewError> {
        require(!self.uid.is_empty(), "request.uid", "present")?;
        let operation = [Operation::Create, Operation::Update, Operation::Delete]
            .into_iter()
            .find(|operation| operation.as_str() == self.operation)
            .ok_or(ReviewError::Invalid { field: "request.operation", expected: "CREATE, UPDATE or DELETE" })?;
        Ok(Envelope {
            uid: self.uid,
            operation,
            group: self.kind.group,
            kind: self.kind.name,
            subresource: self.subresource,
            name: self.name,
            namespace: self.namespace,
            request_api_version: api_version(&self.request_kind.group, self.request_kind.version),
            user: self.user.name,
            groups: self.user.groups,
            user_uid: self.user.uid,
            user_extra: self.user.extra,
            dry_run: self.dry_run,
        })
    }
}

pub(crate) fn api_version(group: &str, version: String) -> Option<String> {
    match (group, version.as_str()) {
        (_, "") => None,
        ("", _) => Some(version),
        (group, version) => Some([group, "/", version].concat()),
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
}

#[derive(Default)]
struct User {
    name: Option<String>,
    groups: Vec<String>,
    uid: String,
    extra: Value,
}

impl User {
    fn read(reader: &mut JsonReader<'_>, details: bool) -> Result<Self, JsonError> {
        let mut user = Self::default();
        reader.members(|reader, key| match key {
            _ if reader.null()? => Ok(()),
            "username" => reader.string().map(|name| user.name = Some(name)),
            "groups" => reader.items(|reader| reader.string().map(|group| user.groups.push(group))),
            "uid" if details => reader.string().map(|uid| user.uid = uid),
            "extra" if details => reader.members(|reader, key| {
                let mut values = Vec::new();
                nullable(reader, |reader| reader.items(|reader| reader.string().map(|value| values.push(value))))?;
                user.extra[key] = values.into();
                Ok(())
            }),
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

pub(crate) fn field<'a, T: Default>(
    reader: &mut JsonReader<'a>,
    field: &'static str,
    read: impl FnOnce(&mut JsonReader<'a>) -> Result<T, JsonError>,
) -> Result<T, ReviewError> {
    nullable(reader, read).map_err(|error| ReviewError::Unreadable { field, error })
}

pub(crate) fn require(holds: bool, field: &'static str, expected: &'static str) -> Result<(), ReviewError> {
    if holds { Ok(()) } else { Err(ReviewError::Invalid { field, expected }) }
}

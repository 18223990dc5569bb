//! The four kinds of value that both databases have, and how our types map to them.

use serde::{Serialize, de::DeserializeOwned};
use shiponce_protocol::{
    Action, AppId, DeploymentId, DomainName, Hash, Problem, Result, Scope, Slug, Status, Target,
    WorkspaceId,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Null,
    Integer(i64),
    Text(String),
    Blob(Vec<u8>),
}

impl Value {
    /// About what it takes in memory.
    pub fn size(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Null | Self::Integer(_) => 0,
                Self::Text(text) => text.len(),
                Self::Blob(bytes) => bytes.len(),
            }
    }
}

/// A statement's parameters.
macro_rules! values {
    ($($value:expr),* $(,)?) => { [$($crate::database::ToValue::to_value(&$value)),*] };
}
pub(crate) use values;

pub(crate) trait ToValue {
    fn to_value(&self) -> Value;
}

pub(crate) trait FromValue: Sized {
    fn from_value(value: Value) -> Option<Self>;
}

pub(crate) struct Row(pub std::vec::IntoIter<Value>);

impl Row {
    /// The next column.
    pub fn next<T: FromValue>(&mut self) -> Result<T> {
        self.0.next().and_then(T::from_value).ok_or_else(|| {
            Problem::internal(format!("a stored {} is damaged", std::any::type_name::<T>()))
        })
    }

    /// The next column, which holds JSON or nothing.
    pub fn next_json<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        Ok(self.next::<Option<Json<T>>>()?.map(|json| json.0))
    }
}

pub(crate) struct Json<T>(pub T);

impl<T: Serialize> ToValue for Json<T> {
    fn to_value(&self) -> Value {
        Value::Text(serde_json::to_string(&self.0).expect("plain data encodes"))
    }
}

impl<T: DeserializeOwned> FromValue for Json<T> {
    fn from_value(value: Value) -> Option<Self> {
        serde_json::from_str(&String::from_value(value)?).ok().map(Self)
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::to_value)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Option<Self> {
        if value == Value::Null { Some(None) } else { T::from_value(value).map(Some) }
    }
}

impl<T: ToValue> ToValue for &T {
    fn to_value(&self) -> Value {
        T::to_value(self)
    }
}

macro_rules! stored_as {
    ($variant:ident: $($type:ty),+ => |$ours:ident| $to:expr, |$stored:ident| $from:expr) => {$(
        impl ToValue for $type {
            fn to_value(&self) -> Value {
                let $ours = self;
                Value::$variant($to)
            }
        }

        impl FromValue for $type {
            fn from_value(value: Value) -> Option<Self> {
                let Value::$variant($stored) = value else { return None };
                $from
            }
        }
    )+};
}

stored_as!(Integer: i64 => |number| *number, |number| Some(number));
stored_as!(Integer: u32, u64 =>
    |number| i128::from(*number).min(i64::MAX.into()) as i64, |number| number.try_into().ok());
stored_as!(Integer: bool => |flag| i64::from(*flag), |number| Some(number != 0));
stored_as!(Text: String => |text| text.clone(), |text| Some(text));
stored_as!(Text: AppId, DeploymentId, WorkspaceId, Slug, DomainName =>
    |id| id.to_string(), |text| text.parse().ok());
stored_as!(Text: Action, Scope, Status, Target =>
    |word| serde_json::json!(word).as_str().expect("a variant's name").into(),
    |text| serde_json::from_value(text.into()).ok());
stored_as!(Blob: Vec<u8> => |bytes| bytes.clone(), |bytes| Some(bytes));
stored_as!(Blob: Hash => |hash| hash.0.into(), |bytes| bytes.try_into().ok().map(Hash));

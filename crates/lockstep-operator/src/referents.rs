//! Reads the objects that contracts look up, with the operator's own role.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use kube::{Api, Client};
use lockstep_core::Referent;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::client::{ApiError, Raw, call};
use crate::discovery::{Served, kinds_of};

/// How long discovery's answer for a kind is used.
const KNOWN_FOR: Duration = Duration::from_secs(30);
/// A name is somebody's text, and `Api::get` would put it into the URL as it is.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

/// Every replica has one: only the leader keeps track of discovery.
#[derive(Default)]
pub struct ReferentReader {
    /// By `apiVersion` and kind.
    served: Mutex<HashMap<(String, String), (Instant, Served)>>,
}

impl ReferentReader {
    /// `None` only if the API server says that this very object does not exist. An error quotes no object.
    pub async fn read(&self, client: &Client, referent: &Referent) -> Result<Option<Vec<u8>>, String> {
        let served = self.resource(client, referent).await?;
        let api: Api<Raw> = match referent.namespace.as_str() {
            _ if !served.namespaced => Api::all_with(client.clone(), &served.resource),
            "" => return Err("objects of this kind are in a namespace, and none is given".to_owned()),
            namespace => Api::namespaced_with(client.clone(), namespace, &served.resource),
        };
        let path = format!("{}/{}", api.resource_url(), utf8_percent_encode(&referent.name, ESCAPED));
        let request = http::Request::get(path).body(Vec::new()).map_err(|error| error.to_string())?;
        match call(client.request_text(request)).await {
            Ok(json) => Ok(Some(json.into_bytes())),
            // A resource that is no longer served is a 404 too, but one that names no object.
            Err(ApiError::Refused(status))
                if status.code == 404 && status.details.as_ref().is_some_and(|it| it.name == referent.name) =>
            {
                Ok(None)
            }
            Err(error) if error.code() == Some(403) => {
                Err("the operator may not get it; the contract's status names the rule that its role lacks".to_owned())
            }
            Err(error) => Err(error.summary()),
        }
    }

    async fn resource(&self, client: &Client, Referent { api_version, kind, .. }: &Referent) -> Result<Served, String> {
        let key = (api_version.clone(), kind.clone());
        if let Some((_, served)) = self.known().get(&key).filter(|(at, _)| at.elapsed() < KNOWN_FOR) {
            return Ok(served.clone());
        }
        let kinds = kinds_of(client, api_version).await.map_err(|error| error.summary())?;
        let served = kinds.into_iter().find(|served| served.resource.kind == *kind);
        let served = served.ok_or_else(|| format!("{api_version} {kind} is not served"))?;
        let mut known = self.known();
        known.retain(|_, (at, _)| at.elapsed() < KNOWN_FOR);
        known.insert(key, (Instant::now(), served.clone()));
        Ok(served)
    }

    fn known(&self) -> MutexGuard<'_, HashMap<(String, String), (Instant, Served)>> {
        self.served.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

//! Reads a list in pages that are bounded in time and in bytes.

use std::time::Duration;

use futures::AsyncReadExt;
use kube::Api;
use kube::api::{ListParams, ObjectList};
use kube::core::Request;

use super::call::{ApiError, call_within};
use super::raw::Raw;

/// The API server limits a page only in objects, and 50 of them can be 450 MB of JSON.
pub const PAGE_BYTES: usize = 4 << 20;
pub const PAGE_OBJECTS: u32 = 50;
const PAGE_DEADLINE: Duration = Duration::from_secs(30);

/// The page that `params` asks for, or a shorter one. It leaves in `params.limit` the size to ask for next.
pub async fn next_page<const METADATA_ONLY: bool>(
    api: &Api<Raw<METADATA_ONLY>>,
    params: &mut ListParams,
) -> Result<ObjectList<Raw<METADATA_ONLY>>, ApiError> {
    loop {
        let objects = params.limit.unwrap_or(1);
        // One object is as large as it is.
        let most = if objects > 1 { PAGE_BYTES } else { usize::MAX };
        let text = call_within(PAGE_DEADLINE, read(api, params, most)).await?;
        if text.len() == most {
            params.limit = Some(objects.div_ceil(4));
            continue;
        }
        if text.len() < PAGE_BYTES / 4 {
            params.limit = Some(PAGE_OBJECTS.min(objects * 2));
        }
        return Ok(serde_json::from_slice(&text).map_err(kube::Error::SerdeError)?);
    }
}

/// No more than the first `most` bytes of a page.
async fn read<const METADATA_ONLY: bool>(
    api: &Api<Raw<METADATA_ONLY>>,
    params: &ListParams,
    most: usize,
) -> kube::Result<Vec<u8>> {
    let resource = Request::new(api.resource_url());
    let request = if METADATA_ONLY { resource.list_metadata(params) } else { resource.list(params) };
    let client = api.clone().into_client();
    let body = client.request_stream(request.map_err(kube::Error::BuildRequest)?).await?;
    let mut text = Vec::new();
    Box::pin(body).take(most as u64).read_to_end(&mut text).await.map_err(kube::Error::ReadEvents)?;
    Ok(text)
}
